/* The leading eigenpairs of a large symmetric operator. */
#ifndef KITH_GRAPH_EIGEN_H
#define KITH_GRAPH_EIGEN_H

#include "base/matrix.h"
#include "kith/status.h"

/* y = A x, for size x KITH_PAD matrices. Several threads may call it at once, each with its own
 * scratch. Its bits must not depend on their number, and A's entries should be about 1 at most. */
typedef void kith_operator(const void *user, const float *x, float *y, void *scratch);

/* For a `user` that is a kith_sparse_matrix. */
kith_operator kith_apply_sparse;

typedef struct {
    int32_t size;
    kith_operator *apply;
    const void *user;

    int32_t count;     /* of pairs; one above the size stands for all */
    bool by_magnitude; /* else the largest values lead */
    double lowest;     /* unless by magnitude: no eigenvalue lies below it */
    /* NULL, or how many pairs are needed if the first `known` values are these: above `known` if
     * they do not suffice. `count` is then a first guess. */
    int32_t (*needed)(const void *user, const double *values, int32_t known);
    /* On |Ax - value x| / |value|. 0: 2e-5, which gives the values to single precision. */
    double tolerance;
    uint64_t key;
    size_t scratch_bytes;
} kith_eigen_problem;

typedef struct {
    int32_t size, count;
    double *values; /* leading first; a repeated one is there as often as it occurs */
    float **panels; /* the vectors; read them through kith_eigenvectors() */
    int32_t *columns;
    bool converged; /* false if the limit on the work came first, which leaves them rough */
} kith_eigen_pairs;

/* The pairs live in `arena`, and take about 5 x size x count bytes. */
kith_status kith_find_eigenpairs(const kith_eigen_problem *problem, kith_arena *arena,
                                 kith_eigen_pairs *out, const kith_monitor *monitor,
                                 kith_error *error);

/* Column c of `out`, for c below `count`, becomes vector picks[c] at length scales[c], with its
 * largest entry positive if that is. NULL picks the first ones, and NULL scales are 1. */
void kith_eigenvectors(const kith_eigen_pairs *pairs, int32_t count, const int32_t *picks,
                       const float *scales, const kith_matrix *out);

#endif
