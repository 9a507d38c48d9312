/* PageRank: how much of its time a walker spends at each node, who follows links and now and then
 * starts afresh. */
#ifndef KITH_GRAPH_PAGERANK_H
#define KITH_GRAPH_PAGERANK_H

#include "kith/status.h"

#include <stdint.h>

/* The weights of repeated links add up, and a self-loop is a link like any other. */
typedef struct {
    int32_t nodes;
    int64_t links;
    const int32_t *from, *to;
    const double *weights; /* positive; NULL when all are 1 */
    bool undirected;       /* each link also leads back */
    double damping;        /* the chance of following a link: below 1 */
    const bool *starts;    /* for each node, whether the walker may start there; NULL for all */
} kith_walk_problem;

typedef struct {
    int32_t sweeps, dead_ends;
    bool converged;
} kith_walk_outcome;

/* Fills `scores`, one for each node, which sum to 1. From a dead end the walker starts afresh.
 * Time O(sweeps x links), memory O(links). The result does not depend on the number of threads. */
kith_status kith_pagerank(const kith_walk_problem *problem, double *scores,
                          kith_walk_outcome *outcome, const kith_monitor *monitor,
                          kith_error *error);

#endif
