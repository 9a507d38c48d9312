#include "hyper/hypergraph.h"

#include "base/random.h"

kith_tuples kith_shuffled_tuples(const kith_tuples *tuples, uint64_t key, kith_arena *arena) {
    kith_tuples copy = kith_new_tuples(arena, tuples->arity, tuples->count);
    for (kith_random random = {key}; copy.nodes && copy.count < tuples->count; copy.count++) {
        int32_t *place = kith_tuple(&copy, kith_below(&random, copy.count + 1));
        kith_copy_tuple(copy.arity, place, kith_tuple(&copy, copy.count));
        kith_copy_tuple(copy.arity, kith_tuple(tuples, copy.count), place);
    }
    return copy;
}

kith_tuple_set kith_new_tuple_set(kith_arena *arena, int32_t arity, int64_t room) {
    int64_t slots = 16;
    while (slots < 2 * room) slots *= 2;
    return (kith_tuple_set){kith_new_tuples(arena, arity, room), KITH_NEW(arena, int32_t, slots),
                            (uint64_t)slots - 1};
}

/* The tuple's slot, or the empty one where it belongs. */
static int32_t *slot_of(const kith_tuple_set *set, const int32_t *tuple) {
    const int32_t arity = set->list.arity;
    uint64_t hash = 0;
    for (int32_t c = 0; c < arity; c++) hash = kith_derive(hash, (uint64_t)tuple[c]);
    for (;; hash++) {
        int32_t *slot = &set->slots[hash & set->mask];
        if (!*slot || !memcmp(kith_tuple(&set->list, *slot - 1), tuple, arity * sizeof *tuple))
            return slot;
    }
}

int32_t kith_find_tuple(const kith_tuple_set *set, const int32_t *tuple) {
    return *slot_of(set, tuple) - 1;
}

bool kith_add_tuple(kith_tuple_set *set, const int32_t *tuple) {
    int32_t *slot = slot_of(set, tuple);
    if (*slot) return false;
    kith_push_tuple(&set->list, tuple);
    *slot = set->list.count;
    return true;
}

/* Visits the nodes in order and enters each in its partners' rows, which so come out sorted.
 * Without indices it only counts. `ends` starts as each row's first place. */
static void enter_pairs(const kith_hypergraph *graph, int64_t *ends, int32_t *latest) {
    const kith_sparse_matrix *pairs = &graph->pairs, *incidence = &graph->incidence;
    memset(latest, -1, (size_t)incidence->rows * sizeof *latest);
    for (int32_t node = 0; node < incidence->rows; node++)
        for (int64_t at = incidence->offsets[node]; at < incidence->offsets[node + 1]; at++)
            for (int32_t c = 0; c < graph->ranges.arity; c++) {
                const int32_t other = kith_tuple(&graph->known.list, incidence->indices[at])[c];
                if (other == node) continue;
                ends[other] += latest[other] != node;
                latest[other] = node;
                if (!pairs->indices) continue;
                pairs->indices[ends[other] - 1] = node;
                pairs->values[ends[other] - 1]++;
            }
}

static void index_tuples(kith_hypergraph *graph, kith_arena *arena, kith_arena *scratch) {
    const kith_tuples *list = &graph->known.list;
    const int32_t nodes = kith_node_count(&graph->ranges);
    const kith_sparse_matrix members = {list->count, nodes,
                                        KITH_NEW(scratch, int64_t, list->count + 1), list->nodes};
    int64_t *ends = KITH_NEW(scratch, int64_t, nodes);
    int32_t *latest = KITH_NEW(scratch, int32_t, nodes);
    if (scratch->failed) return;
    for (int64_t t = 0; t <= list->count; t++) members.offsets[t] = t * list->arity;
    graph->incidence = kith_transpose_sparse(arena, &members);
    if (arena->failed) return;

    enter_pairs(graph, ends, latest);
    int64_t entries = 0;
    for (int32_t i = 0; i < nodes; i++) entries += ends[i];
    graph->pairs = kith_new_sparse(arena, nodes, nodes, entries);
    if (arena->failed) return;
    for (int32_t i = 0; i < nodes; i++) {
        graph->pairs.offsets[i + 1] = graph->pairs.offsets[i] + ends[i];
        ends[i] = graph->pairs.offsets[i];
    }
    enter_pairs(graph, ends, latest);
}

kith_status kith_build_hypergraph(const kith_node_ranges *ranges, const kith_tuples *tuples,
                                  kith_arena *arena, kith_hypergraph *out, kith_error *error) {
    *out = (kith_hypergraph){*ranges, kith_new_tuple_set(arena, ranges->arity, tuples->count)};
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t t = 0; t < tuples->count; t++) kith_add_tuple(&out->known, kith_tuple(tuples, t));
    kith_arena scratch = {0};
    index_tuples(out, arena, &scratch);
    const bool failed = arena->failed || scratch.failed;
    kith_arena_free(&scratch);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

static int32_t count_below(kith_sparse_row row, int32_t node) {
    int32_t low = 0;
    for (int32_t left = row.count; left > 0;) {
        const int32_t half = left / 2;
        const bool below = row.indices[low + half] < node;
        low += below ? half + 1 : 0;
        left = below ? left - half - 1 : half;
    }
    return low;
}

kith_sparse_row kith_partners(const kith_hypergraph *graph, int32_t node, int32_t column) {
    const kith_sparse_row row = kith_sparse_row_of(&graph->pairs, node);
    const int32_t first = count_below(row, graph->ranges.first[column]);
    return (kith_sparse_row){count_below(row, graph->ranges.first[column + 1]) - first,
                             row.indices + first, row.values + first};
}

float kith_shared_tuples(const kith_hypergraph *graph, int32_t a, int32_t b) {
    const bool from_a = kith_tuple_degree(graph, a) < kith_tuple_degree(graph, b);
    const kith_sparse_row row = kith_sparse_row_of(&graph->pairs, from_a ? a : b);
    const int32_t other = from_a ? b : a, at = count_below(row, other);
    return at < row.count && row.indices[at] == other ? row.values[at] : 0;
}
