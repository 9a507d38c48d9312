/* The part that each labelled row plays. Only `test` holds the labels of test rows. */
#ifndef KITH_JOBS_FIT_EXAMPLES_H
#define KITH_JOBS_FIT_EXAMPLES_H

#include "cohort/cohort.h"
#include "eval/folds.h"
#include "jobs/fit/prepare.h"

/* The arrays live in the run's arena. Groups join --group and identical rows. */
typedef struct {
    kith_labels labels;  /* for the model */
    kith_examples known; /* the train rows, then the val rows */
    kith_examples test;
    int32_t *twins; /* for each row, the first that is identical to it and shares its risk */
} kith_label_sets;

kith_split kith_role_of(const kith_cohort *cohort, int32_t row);

/* Whether the row's label may be learned from, or choose anything. */
bool kith_is_known(const kith_cohort *cohort, int32_t row);

/* Fails unless every class has a row to learn from. */
kith_status kith_check_training_rows(kith_run *run, const kith_cohort *cohort);

kith_status kith_sort_labels(kith_run *run, const kith_cohort *cohort, const kith_basis *basis,
                             kith_label_sets *sets);

#endif
