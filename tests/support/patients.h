/* A made-up cohort in memory, prepared for `diffusion` and `auto`. */
#ifndef KITH_TESTS_PATIENTS_H
#define KITH_TESTS_PATIENTS_H

#include "models/model.h"

typedef struct {
    kith_arena arena;
    kith_matrix features;
    int32_t class_count, *classes, *everyone;
    kith_model_settings settings;
    kith_store prepared;
    kith_model_data data;
} test_cohort;

/* Independent normal columns, two classes with a positive one, and no row yet of class 1. */
void start_cohort(test_cohort *cohort, int32_t rows, int32_t columns, uint64_t seed);
/* Draws each row's class from its log-odds. */
void diagnose(test_cohort *cohort, double (*log_odds)(const float *values));
/* Standardises the features, and does the label-free work. `graph` may be NULL. */
void prepare_cohort(test_cohort *cohort, const kith_csr *graph);
void free_cohort(test_cohort *cohort);

/* The labels of the rows in [first, first + count). */
kith_labels labels_of(const test_cohort *cohort, int32_t first, int32_t count);

/* Fits a model, and returns every row's logits. `fitted` may be NULL. */
float *fit_and_score(test_cohort *cohort, const char *name, const kith_labels *labels,
                     kith_store *fitted);

/* Over the rows from `first` on. */
double auc_from(test_cohort *cohort, const float *logits, int32_t first);

#endif
