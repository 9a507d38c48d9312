/* Where each row that is to be scored stands in the fitted cohort. */
#ifndef KITH_JOBS_PREDICT_PLACEMENT_H
#define KITH_JOBS_PREDICT_PLACEMENT_H

#include "jobs/predict/predictor.h"

enum { KITH_GUEST = -1 };

/* The arrays live in the run's arena, or in the predictor. */
typedef struct {
    kith_matrix features;                     /* every row's, prepared as the cohort's were */
    kith_sparse_matrix sparse, sparse_guests; /* with --features; see kith_basis */
    int32_t *members; /* for each row, the cohort's row whose risk it takes; or KITH_GUEST */
    kith_matrix
        guests; /* the features of the guests alone, in their order, as the model reads them */
    kith_csr guest_links; /* their neighbours among the members, if the model reads a graph */
} kith_placement;

/* Prepares new rows, recognises the cohort's own among them, and links the others into it. */
kith_status kith_place_rows(kith_run *run, const kith_predictor *predictor, const kith_cohort *rows,
                            kith_placement *placement);

/* Each row's logits, in the run's arena. */
kith_status kith_score_placed(kith_run *run, const kith_predictor *predictor,
                              const kith_placement *placement, float **logits);

#endif
