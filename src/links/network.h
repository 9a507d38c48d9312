/* A graph whose missing links are sought, and sets of its pairs. */
#ifndef KITH_LINKS_NETWORK_H
#define KITH_LINKS_NETWORK_H

#include "base/error.h"
#include "base/memory.h"
#include "graph/csr.h"

typedef struct {
    kith_csr graph; /* symmetric, and without isolated nodes */
    /* Not 0: the nodes below this are one side and the rest the other, and only a pair that
     * crosses can be a link. */
    int32_t second_side;
} kith_network;

/* A pair of nodes, linked or not. The lower one lies in the upper half, so a pair equals its
 * reverse. */
typedef uint64_t kith_link;

typedef struct {
    int32_t count;
    kith_link *items;
} kith_links;

/* What a step needs beside its data. Its results live in `arena`. */
typedef struct {
    kith_arena *arena;
    const kith_monitor *monitor;
    kith_error *error;
} kith_link_context;

static inline kith_link kith_link_of(int32_t a, int32_t b) {
    return a < b ? (uint64_t)a << 32 | (uint32_t)b : (uint64_t)b << 32 | (uint32_t)a;
}

/* End 0 is the lower node. */
static inline int32_t kith_end(kith_link link, int32_t end) {
    return (int32_t)(end ? link & INT32_MAX : link >> 32);
}

/* The end with more links. */
static inline int32_t kith_busier_end(const kith_csr *graph, kith_link link) {
    return kith_degree(graph, kith_end(link, 1)) > kith_degree(graph, kith_end(link, 0));
}

static inline int64_t kith_link_count(const kith_network *network) {
    return network->graph.offsets[network->graph.rows] / 2;
}

/* The pairs that could be linked, with those that are. */
static inline int64_t kith_pair_count(const kith_network *network) {
    const int64_t nodes = network->graph.rows, first = network->second_side;
    return first ? first * (nodes - first) : nodes * (nodes - 1) / 2;
}

static inline int64_t kith_unlinked_count(const kith_network *network) {
    return kith_pair_count(network) - kith_link_count(network);
}

static inline bool kith_may_link(const kith_network *network, int32_t a, int32_t b) {
    return network->second_side ? (a < network->second_side) != (b < network->second_side) : a != b;
}

bool kith_is_linked(const kith_csr *graph, int32_t a, int32_t b);

/* Whether the pair may be a link, and is none. */
static inline bool kith_is_candidate(const kith_network *network, int32_t a, int32_t b) {
    return kith_may_link(network, a, b) && !kith_is_linked(&network->graph, a, b);
}

/* Sorts the links, and drops repeats. False when out of memory. */
bool kith_sort_links(kith_links *links);

bool kith_has_link(const kith_links *sorted, kith_link link);

/* A copy of the parts, one after another. Check arena->failed. */
kith_links kith_join_links(kith_arena *arena, int32_t count, const kith_links *parts);

#endif
