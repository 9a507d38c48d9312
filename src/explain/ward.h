/* Hierarchical clustering by Ward's method (1963). */
#ifndef KITH_EXPLAIN_WARD_H
#define KITH_EXPLAIN_WARD_H

#include "base/matrix.h"
#include "kith/status.h"

/* A child below `leaves` is that leaf. Any other is merges[child - leaves]. */
typedef struct {
    int32_t left, right; /* the left one has the higher mean value */
    int32_t size;        /* leaves below it */
    float height;        /* as in SciPy: of two leaves, their distance */
} kith_merge;

typedef struct {
    int32_t leaves;
    kith_merge *merges; /* leaves - 1, lowest first: the last is the root */
    int32_t *order;     /* the leaves from left to right */
} kith_dendrogram;

/* Clusters the rows of `points`, of which there is at least one. The result lives in `arena`.
 * If `kinds` is not NULL, rows of different kinds are joined last, a little above all other merges.
 * Time O(rows^2 x columns), memory O(rows^2). */
kith_status kith_ward(const kith_matrix *points, const int32_t *kinds, kith_arena *arena,
                      kith_dendrogram *out, const kith_monitor *monitor, kith_error *error);

/* Writes each leaf's group, once the highest count - 1 merges are undone. Groups are numbered from
 * 0, from left to right. */
void kith_cut(const kith_dendrogram *tree, int32_t count, int32_t *groups);

#endif
