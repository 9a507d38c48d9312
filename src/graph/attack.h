/* Damaging a graph on purpose, to see how far a model depends on its edges being true. */
#ifndef KITH_GRAPH_ATTACK_H
#define KITH_GRAPH_ATTACK_H

#include "base/memory.h"
#include "graph/csr.h"
#include "kith/status.h"

/* How many pairs of distinct rows have no edge. */
static inline int64_t kith_unjoined_pairs(const kith_csr *graph) {
    return ((int64_t)graph->rows * (graph->rows - 1) - graph->offsets[graph->rows]) / 2;
}

/* The graph with `count` more edges, at most kith_unjoined_pairs(), drawn evenly from those pairs.
 * Each weighs as much as a random true edge. With one key, a larger count adds to the edges of a
 * smaller one. The graph lives in `arena`. */
kith_status kith_add_false_edges(const kith_csr *graph, int64_t count, uint64_t key,
                                 kith_arena *arena, kith_csr *out, kith_error *error);

#endif
