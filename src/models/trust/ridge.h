/* Many ridge regressions at once, each a column with examples of its own, by conjugate gradients.
 * A step takes time in proportion to the values, however many or sparse the columns are. */
#ifndef KITH_MODELS_TRUST_RIDGE_H
#define KITH_MODELS_TRUST_RIDGE_H

#include "models/trust/smoothing.h"

/* Some of the columns that describe the examples. */
typedef struct {
    kith_matrix dense;                     /* examples x columns, unless they are sparse */
    kith_sparse_matrix sparse, transposed; /* of the examples, or with a smoother of all nodes */
    /* NULL, or the examples are what the nodes `rows` see of `sparse`. */
    const kith_smoother *smoother;
    kith_sight sight;
    const int32_t *rows;
    const float *divisors; /* kith_mean_divisor() of each node */
    float scale;
} kith_term;

static inline int32_t kith_term_width(const kith_term *term) {
    return term->sparse.columns ? term->sparse.columns : term->dense.columns;
}

/* Sets the scale at which the term's variances add up to about 1, or 0 if it is constant. */
kith_status kith_scale_term(kith_term *term, int32_t examples, kith_error *error);

enum { KITH_MOST_TERMS = 3 };

typedef struct {
    int32_t term_count;
    const kith_term *terms[KITH_MOST_TERMS];
    float penalty; /* the noise's variance, over what each term is expected to explain */
    /* examples x regressions: 1 where it learns from that example, and otherwise 0. */
    kith_matrix counted;
    kith_matrix targets; /* the same shape; they are used up */

    /* The results. The constants are free, and left out. */
    kith_matrix slopes[KITH_MOST_TERMS]; /* columns x regressions, on the unscaled terms */
    kith_matrix scores;                  /* of every example */
} kith_ridge;

/* A regression's result does not depend on the others. The results live in `arena`. */
kith_status kith_fit_ridge(kith_ridge *ridge, kith_arena *arena, const kith_monitor *monitor,
                           kith_error *error);

#endif
