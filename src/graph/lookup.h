/* Finding one link of a graph. */
#ifndef KITH_GRAPH_LOOKUP_H
#define KITH_GRAPH_LOOKUP_H

#include "graph/csr.h"

/* The link's position, or -1. The search does not branch on what it reads. */
static inline int64_t kith_find_link(const kith_csr *graph, int32_t from, int32_t to) {
    int64_t link = graph->offsets[from];
    int32_t left = kith_degree(graph, from);
    for (; left > 1; left -= left / 2)
        link += graph->neighbors[link + left / 2] <= to ? left / 2 : 0;
    return left && graph->neighbors[link] == to ? link : -1;
}

#endif
