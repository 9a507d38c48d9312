/* A binary logistic regression for each label, on dense rows. */
#ifndef KITH_EVAL_ONE_VS_REST_H
#define KITH_EVAL_ONE_VS_REST_H

#include "base/sparse_matrix.h"
#include "kith/status.h"

/* The logits of a row x are x weights + bias. */
typedef struct {
    kith_matrix weights; /* features x labels */
    float *bias;         /* infinite for a label that all rows have, or none */
} kith_one_vs_rest;

/* Minimises half the squared weights plus the sum of the log-losses, as scikit-learn does with
 * C = 1. `members` has a row for each label, which lists the rows of x that have it. x is
 * overwritten, and the result lives in `arena`. */
kith_status kith_fit_one_vs_rest(const kith_matrix *x, const kith_sparse_matrix *members,
                                 kith_arena *arena, kith_one_vs_rest *out,
                                 const kith_monitor *monitor, kith_error *error);

#endif
