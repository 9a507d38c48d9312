/* How much more often than by chance a short random walk from each node visits each region of a
 * symmetric graph. It is computed exactly, with no walk drawn, for KITH_PAD regions at a time. */
#ifndef KITH_EMBED_VISITS_H
#define KITH_EMBED_VISITS_H

#include "base/sparse_matrix.h"
#include "graph/regions.h"

typedef struct {
    kith_sparse_matrix steps; /* times `factors`, the chances of a step */
    float *factors;
    kith_sparse_matrix members; /* regions x nodes: 1 over the region's share of all visits */
    float *panel, *spare;
} kith_visits;

/* Check arena->failed before use. */
kith_visits kith_prepare_visits(const kith_csr *graph, kith_regions regions, kith_arena *arena);

/* log(1 + 2 visits / chance) for the regions from `first` on, as nodes x KITH_PAD. It lasts until
 * the next call. */
kith_matrix kith_measure_visits(const kith_visits *visits, int32_t first);

/* Adds to each row its means over walks of one step, and of two. */
void kith_smooth_rows(const kith_visits *visits, const kith_matrix *rows);

/* Replaces each row by its mean over walks of two steps. */
void kith_step_twice(const kith_visits *visits, const kith_matrix *rows);

#endif
