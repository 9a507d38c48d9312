/* Dividing a symmetric graph's nodes, in time O(nodes + links). Check arena->failed before use. */
#ifndef KITH_GRAPH_REGIONS_H
#define KITH_GRAPH_REGIONS_H

#include "base/memory.h"
#include "graph/csr.h"

typedef struct {
    int32_t count;
    int32_t *of_nodes; /* -1 for a node in none, such as one without links */
} kith_regions;

kith_regions kith_find_components(const kith_csr *graph, kith_arena *arena);

/* Divides the components that `nodes` lists. Regions grow at once from `most` random nodes, and a
 * component that has none of those is one more region. */
kith_regions kith_grow_regions(const kith_csr *graph, const int32_t *nodes, int32_t count,
                               int32_t most, uint64_t key, kith_arena *arena);

#endif
