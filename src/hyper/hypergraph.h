/* A set of tuples, each with one node from every column. The nodes of all columns are numbered in
 * one range, column after column. */
#ifndef KITH_HYPER_HYPERGRAPH_H
#define KITH_HYPER_HYPERGRAPH_H

#include <string.h>

#include "base/sparse_matrix.h"
#include "io/limits.h"

typedef struct {
    int32_t arity;
    int32_t first[KITH_MAX_ARITY + 1]; /* column c has the nodes first[c] to first[c + 1] - 1 */
} kith_node_ranges;

static inline int32_t kith_column_size(const kith_node_ranges *ranges, int32_t column) {
    return ranges->first[column + 1] - ranges->first[column];
}

static inline int32_t kith_node_count(const kith_node_ranges *ranges) {
    return ranges->first[ranges->arity];
}

static inline int32_t kith_column_of(const kith_node_ranges *ranges, int32_t node) {
    int32_t column = 0;
    while (node >= ranges->first[column + 1]) column++;
    return column;
}

/* A list, which may have repeats. It does not own its nodes. */
typedef struct {
    int32_t arity, count;
    int32_t *nodes; /* count x arity */
} kith_tuples;

static inline int32_t *kith_tuple(const kith_tuples *tuples, int64_t number) {
    return tuples->nodes + number * tuples->arity;
}

static inline void kith_copy_tuple(int32_t arity, const int32_t *from, int32_t *to) {
    for (int32_t c = 0; c < arity; c++) to[c] = from[c];
}

/* The list must have room. */
static inline void kith_push_tuple(kith_tuples *tuples, const int32_t *tuple) {
    kith_copy_tuple(tuples->arity, tuple, kith_tuple(tuples, tuples->count++));
}

/* An empty list. Check arena->failed. */
static inline kith_tuples kith_new_tuples(kith_arena *arena, int32_t arity, int64_t room) {
    const int64_t nodes = room * arity;
    return (kith_tuples){arity, 0, KITH_NEW(arena, int32_t, nodes)};
}

/* A copy in random order. Check arena->failed. */
kith_tuples kith_shuffled_tuples(const kith_tuples *tuples, uint64_t key, kith_arena *arena);

/* Distinct tuples, in the order they were first added. */
typedef struct {
    kith_tuples list;
    int32_t *slots; /* 1 + a tuple's number, or 0 */
    uint64_t mask;
} kith_tuple_set;

/* Check arena->failed. */
kith_tuple_set kith_new_tuple_set(kith_arena *arena, int32_t arity, int64_t room);

/* The tuple's number, or -1. */
int32_t kith_find_tuple(const kith_tuple_set *set, const int32_t *tuple);

/* False if it was there already. The set must have room. */
bool kith_add_tuple(kith_tuple_set *set, const int32_t *tuple);

typedef struct {
    kith_node_ranges ranges;
    kith_tuple_set known;
    kith_sparse_matrix incidence; /* nodes x tuples, without values */
    kith_sparse_matrix pairs;     /* the clique expansion: how many tuples each two nodes share */
} kith_hypergraph;

/* A repeated tuple counts once. The result lives in `arena`. */
kith_status kith_build_hypergraph(const kith_node_ranges *ranges, const kith_tuples *tuples,
                                  kith_arena *arena, kith_hypergraph *out, kith_error *error);

static inline int32_t kith_tuple_degree(const kith_hypergraph *graph, int32_t node) {
    return (int32_t)(graph->incidence.offsets[node + 1] - graph->incidence.offsets[node]);
}

/* The part of a node's row of `pairs` that lies in one column. */
kith_sparse_row kith_partners(const kith_hypergraph *graph, int32_t node, int32_t column);

/* How many tuples hold both nodes. */
float kith_shared_tuples(const kith_hypergraph *graph, int32_t a, int32_t b);

#endif
