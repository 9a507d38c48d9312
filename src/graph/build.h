/* Making, storing and describing graphs. */
#ifndef KITH_GRAPH_BUILD_H
#define KITH_GRAPH_BUILD_H

#include "base/store.h"
#include "graph/csr.h"
#include "kith/status.h"

typedef struct {
    int64_t count;
    const int32_t *from, *to;
    const float *weights; /* NULL when all are 1 */
} kith_pairs;

/* The symmetric graph over `rows` rows, of which any may stay isolated. A pair that is repeated, in
 * either direction, is one edge with the largest of its weights. Self-loops and pairs of weight 0
 * are left out; a negative or infinite weight is an error. The graph lives in `arena`. */
kith_status kith_graph_from_pairs(int32_t rows, const kith_pairs *pairs, kith_arena *arena,
                                  kith_csr *out, kith_error *error);

/* The same for one-way links from `rows` rows to `targets` others, such as guests to members. */
kith_status kith_links_from_pairs(int32_t rows, int32_t targets, const kith_pairs *pairs,
                                  kith_arena *arena, kith_csr *out, kith_error *error);

/* The neighbour lists of some rows. Check arena->failed. */
kith_csr kith_pick_links(kith_arena *arena, const kith_csr *graph, const int32_t *rows,
                         int32_t count);

/* Copies a graph into a store, which holds one at most. */
kith_status kith_store_graph(const kith_csr *graph, kith_store *store, kith_error *error);

/* Points `out` at the store's graph, after checking it. */
kith_status kith_stored_graph(const kith_store *store, int32_t rows, kith_csr *out,
                              kith_error *error);

typedef struct {
    int64_t edges; /* each counted once */
    int32_t isolated, largest_degree;
    double mean_degree;
} kith_graph_statistics;

kith_graph_statistics kith_describe_graph(const kith_csr *graph);

#endif
