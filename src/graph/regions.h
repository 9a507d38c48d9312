/* Dividing a symmetric graph's nodes, in time O(nodes + links). Check arena->failed before use. */
#ifndef KITH_GRAPH_REGIONS_H
#define KITH_GRAPH_REGIONS_H

#include "base/matrix.h"
#include "base/memory.h"
#include "graph/csr.h"

typedef struct {
    int32_t count;
    int32_t *of_nodes; /* -1 for a node in none, such as one without links */
} kith_regions;

kith_regions kith_find_components(const kith_csr *graph, kith_arena *arena);

/* Eigenvectors are 0 on a component that none of them belongs to, but a solver leaves noise there,
 * which a cosine would take for a direction. This clears the rows of those components, and of the
 * nodes in none. No column loses as much as 1e-4 of its square to the former. */
void kith_clear_faint_components(kith_regions components, const kith_matrix *columns,
                                 kith_arena *scratch);

/* Divides the components that `nodes` lists. Regions grow at once from `most` random nodes, and a
 * component that has none of those is one more region. */
kith_regions kith_grow_regions(const kith_csr *graph, const int32_t *nodes, int32_t count,
                               int32_t most, uint64_t key, kith_arena *arena);

#endif
