/* Random walks: by weight, and with node2vec's bias. Memory is linear in the links. */
#ifndef KITH_GRAPH_WALKS_H
#define KITH_GRAPH_WALKS_H

#include "base/alias.h"
#include "graph/csr.h"
#include "kith/status.h"

typedef struct {
    kith_csr graph;
    const kith_alias
        *tables;             /* a table for each row, laid out as its links; NULL without weights */
    const double *strengths; /* the sum of each row's weights */
    double back, away;       /* 1/p and 1/q */
} kith_walker;

/* A step back to the last node has its weight divided by p, and one to a node that the last node
 * has no link to by q. Both are positive. The walker lives in `arena`, and borrows the graph. */
kith_status kith_new_walker(const kith_csr *graph, double p, double q, kith_arena *arena,
                            kith_walker *out, kith_error *error);

/* A neighbour, by weight alone, of a node that has one. */
static inline int32_t kith_draw_neighbor(const kith_walker *walker, int32_t node, uint64_t bits) {
    const int64_t first = walker->graph.offsets[node];
    const int32_t degree = kith_degree(&walker->graph, node);
    const int32_t place = walker->tables ? kith_draw_alias(walker->tables + first, degree, bits)
                                         : kith_draw_evenly(degree, bits);
    return walker->graph.neighbors[first + place];
}

/* Writes a walk of `length` nodes, `start` included, or fewer if it meets a dead end. Returns how
 * many. The same key gives the same walk. */
int32_t kith_walk(const kith_walker *walker, int32_t start, int32_t length, uint64_t key,
                  int32_t *nodes);

#endif
