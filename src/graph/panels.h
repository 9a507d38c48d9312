/* A tall matrix kept as panels of KITH_PAD columns. A panel's row is one cache line, which suits a
 * product with a graph, and the matrix can widen without a copy. All of this runs on all threads,
 * with the same bits at any number of them. */
#ifndef KITH_GRAPH_PANELS_H
#define KITH_GRAPH_PANELS_H

#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

typedef struct {
    int32_t rows, count;
    float **panels;
} kith_panels;

/* The graph's adjacency matrix over its largest weight, which goes to *unit. It shares the graph's
 * links, and has no values if that has no weights. Check arena->failed. */
kith_sparse_matrix kith_adjacency(const kith_csr *graph, kith_arena *arena, double *unit);

/* y = diag(factors) A x, for single panels. NULL factors, or values of A, are 1. */
void kith_spread_panel(const kith_sparse_matrix *a, const float *factors, const float *x, float *y);

/* The doubles of scratch that kith_panel_overlaps() needs for each panel. */
enum { KITH_PANEL_SEGMENTS = 16, KITH_OVERLAP_SCRATCH = KITH_PANEL_SEGMENTS * KITH_PAD * KITH_PAD };

/* X' y for one panel y, with rows of KITH_PAD. It lies at the start of `scratch`. */
const double *kith_panel_overlaps(const kith_panels *x, const float *y, double *scratch);

/* y += X weights, for one panel y and weights with rows of KITH_PAD. */
void kith_add_panels(const kith_panels *x, const float *weights, float *y);

/* y = a x + b y + c z, for single panels with one a for each column. `z` may be NULL. */
void kith_mix_panels(int32_t rows, const float *a, const float *x, float b, float *y, float c,
                     const float *z);

/* X = X turn, in place. The turn is square, and as wide as X. */
kith_status kith_turn_panels(const kith_panels *x, const kith_matrix *turn, kith_error *error);

#endif
