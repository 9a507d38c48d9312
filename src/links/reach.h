/* The paths of two links from one node. Those of three follow from them: a pair's are the paths of
 * two from one end to the neighbours of the other. */
#ifndef KITH_LINKS_REACH_H
#define KITH_LINKS_REACH_H

#include "links/network.h"

/* Sums over the paths to one node, of a term for each path's middle. */
typedef struct {
    float count;
    float rare;   /* 1 / its degree: resource allocation */
    float damped; /* 1 / the root of its degree */
    float heavy;  /* the two links' weights, over the sum of its own */
} kith_tally;

/* A tally as one vector, or any four numbers. */
typedef float kith_quad __attribute__((vector_size(sizeof(kith_tally)), may_alias));

typedef struct {
    const kith_network *network;
    /* A node with more links is no path's middle. The work is the sum of the middles' squared
     * degrees, so this keeps it linear. It spares every node unless hubs are very large. */
    int32_t most_degree;
    bool whole;         /* it spares every node */
    float *roots;       /* 1 / the root of each node's degree */
    float *strengths;   /* the sum of each node's weights, in units of the mean weight */
    kith_quad *middles; /* what each node adds to a tally as a path's middle, at the mean weight */
    float per_mean_weight;
} kith_paths;

kith_status kith_prepare_paths(const kith_network *network, kith_paths *out,
                               kith_link_context context);

/* One thread's view from one node. It starts as kith_reach_bytes() of zeros. */
typedef struct {
    _Alignas(sizeof(kith_tally)) int32_t source; /* the tallies follow */
    int32_t count;
    int32_t *reached;    /* `count` nodes, without the source */
    kith_tally *tallies; /* for each node */
    bool *near;          /* for each node: whether it is a neighbour */

    bool summed;            /* kith_sum_up_reach() has set the rest */
    float *likes;           /* for each node: its likeness, negated if it is a neighbour */
    float paths, closed;    /* how many there are, and how many end at a neighbour */
    float closest, kinship; /* the greatest likeness, and the sum of its fourth powers */
} kith_reach;

size_t kith_reach_bytes(const kith_paths *paths);

/* Turns the view in `scratch` to a node, unless it is there. */
kith_reach *kith_reach_from(const kith_paths *paths, int32_t source, void *scratch);

void kith_sum_up_reach(const kith_paths *paths, kith_reach *reach);

/* The cosine of the source's links and another node's. */
static inline float kith_likeness(const kith_paths *paths, const kith_reach *reach, int32_t node) {
    return reach->tallies[node].count * paths->roots[node] * paths->roots[reach->source];
}

/* Sees link `index` from `reach->source`, which is one of its ends; `other` is the other. */
typedef void kith_link_visitor(kith_reach *reach, int32_t other, int32_t index, void *user);

/* Visits each link from its busier end, or from both, on all threads. */
kith_status kith_visit_links(const kith_paths *paths, const kith_links *links, bool both_ends,
                             kith_link_visitor *visit, void *user, kith_link_context context);

#endif
