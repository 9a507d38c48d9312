/* The labels that a model is given. It has no other way to reach one. */
#ifndef KITH_EVAL_LABELS_H
#define KITH_EVAL_LABELS_H

#include <stdint.h>

typedef struct {
    int32_t count;
    const int32_t *rows;    /* distinct rows of the cohort */
    const int32_t *classes; /* from 0; of two classes, 1 is the positive one */
    const int32_t *groups;  /* NULL, or an id for each: equal ids stay on one side of every fold */
} kith_examples;

typedef struct {
    int32_t class_count;
    kith_examples train;
    kith_examples val; /* chooses the epoch and settings; often empty */
} kith_labels;

#endif
