/* The value labels of SPSS and Stata: named sets of codes, each with its text. */
#ifndef KITH_IO_VALUE_LABELS_H
#define KITH_IO_VALUE_LABELS_H

#include "io/table.h"

/* Start from {0}. */
typedef struct {
    kith_dictionary codes; /* a set's name, a line end, and the code */
    kith_buffer texts;     /* const char *, for each code */
    kith_buffer key;
    kith_arena arena;
} kith_value_labels;

/* False when out of memory. */
bool kith_add_value_label(kith_value_labels *labels, const char *set, const char *code,
                          const char *text);

/* Turns the codes of a settled table into their texts. A measurement with a few labelled values,
 * such as 80 for "80 and over", stays one, and loses those that stand for no answer. A column that
 * has a survey adds its codes to it, and is judged on all that it holds. */
kith_status kith_apply_value_labels(kith_value_labels *labels, kith_table *table,
                                    kith_error *error);

void kith_code_survey_free(kith_code_survey *survey);
void kith_value_labels_free(kith_value_labels *labels);

#endif
