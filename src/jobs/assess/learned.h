/* Which rows of a new table are patients whose labels the model learned: docs/validation.md. */
#ifndef KITH_JOBS_ASSESS_LEARNED_H
#define KITH_JOBS_ASSESS_LEARNED_H

#include "cohort/copies.h"
#include "jobs/predict/results.h"

/* For fit: stores with the model which rows' labels it knew, with the rest of their groups, and a
 * hash of their ids. */
kith_status kith_store_learned_rows(kith_run *run, kith_results *results);

/* It lives in the run's arena. */
typedef struct {
    const bool *of_member; /* whether each row of the fitted cohort was learned */
    kith_matrix features;  /* of those that were, before imputation */
    kith_sparse_matrix sparse;
    kith_originals originals;
    double twin_rate; /* how often a new patient would equal one of them */
    int32_t seen;
    struct kith_clues *clues; /* for each row that was seen */
} kith_recognition;

/* For a table of so many kept rows. */
kith_status kith_start_recognition(kith_run *run, const kith_predictor *predictor, int32_t rows,
                                   kith_recognition *self);

/* Looks at the table's next rows. They need be placed only if the graph is the user's. */
kith_status kith_recognise_rows(kith_run *run, const kith_results *part, kith_recognition *self);

/* Then marks each row that is such a patient's, or in one's group, and tells the summary. `all`
 * needs only its classes and groups. */
kith_status kith_find_learned(kith_run *run, const kith_cohort *all, const kith_recognition *self,
                              bool **learned);

#endif
