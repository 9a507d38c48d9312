/* What a node sees of the values around it. */
#ifndef KITH_MODELS_TRUST_SMOOTHING_H
#define KITH_MODELS_TRUST_SMOOTHING_H

#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

/* The share of a node's own value in each step of personalised PageRank. */
#define KITH_RESTART 0.1f

/* A node's own value; the mean over its neighbours; the mean of their means; and that PageRank. */
typedef enum { KITH_OWN_SIGHT, KITH_NEAR_SIGHT, KITH_FAR_SIGHT, KITH_WIDE_SIGHT } kith_sight;
enum { KITH_SIGHT_COUNT = KITH_WIDE_SIGHT + 1 };

/* A sight is this share of the own value, and for the rest the mean of what neighbours pass on. */
static inline float kith_own_share(kith_sight sight) {
    return sight == KITH_OWN_SIGHT ? 1 : sight == KITH_WIDE_SIGHT ? KITH_RESTART : 0;
}

typedef struct {
    kith_sparse_matrix means; /* nodes x nodes: see kith_mean_links */
    int32_t steps;            /* of the PageRank */
} kith_smoother;

/* The sum of the weights of a row's links, or 1 without any. */
double kith_mean_divisor(const kith_csr *links, int32_t row);

/* For each of `rows` (NULL: the first `count`), the weights of the mean over its links. A row
 * without links has a mean of 0. Check arena->failed. */
kith_sparse_matrix kith_mean_links(const kith_csr *links, const int32_t *rows, int32_t count,
                                   int32_t nodes, kith_arena *arena);

/* The links' weights over the root of both ends' strengths, to each of which `extra` times the mean
 * strength is added. Check arena->failed. */
kith_sparse_matrix kith_balanced_links(const kith_csr *graph, double extra, kith_arena *arena);

/* What every node sees of `values`, and what it passes on for its neighbours to see. Each returns
 * `values` or one of the spares, which have its shape. */
const kith_matrix *kith_seen(const kith_smoother *smoother, kith_sight sight,
                             const kith_matrix *values, const kith_matrix spares[2]);
const kith_matrix *kith_passed_on(const kith_smoother *smoother, kith_sight sight,
                                  const kith_matrix *values, const kith_matrix spares[2]);

/* For each row of `means`, the mean of what its neighbours pass on of a table of any width. Its
 * scratch is only a few columns wide. */
kith_status kith_gather_passed(const kith_smoother *smoother, kith_sight sight,
                               const kith_matrix *table, const kith_sparse_matrix *means,
                               const kith_matrix *out, const kith_monitor *monitor,
                               kith_error *error);

#endif
