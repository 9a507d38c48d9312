#include "graph/walks.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "graph/lookup.h"

/* Refusals after which a step reads its whole row, unless the row is longer still. */
enum { PATIENCE = 8 };

static double weight_of(const kith_csr *graph, int64_t link) {
    return graph->weights ? graph->weights[link] : 1;
}

kith_status kith_new_walker(const kith_csr *graph, double p, double q, kith_arena *arena,
                            kith_walker *out, kith_error *error) {
    const int32_t rows = graph->rows;
    double *strengths = KITH_NEW(arena, double, rows);
    kith_alias *tables = graph->weights ? KITH_NEW(arena, kith_alias, graph->offsets[rows]) : NULL;
    int64_t longest = 0;
    for (int32_t row = 0; row < rows; row++) longest = kith_max(longest, kith_degree(graph, row));
    double *weights = KITH_ALLOCATE(double, longest);
    int32_t *spare = KITH_ALLOCATE(int32_t, longest);

    const bool failed = arena->failed || !weights || !spare;
    for (int32_t row = 0; !failed && row < rows; row++) {
        const int64_t first = graph->offsets[row];
        const int32_t degree = kith_degree(graph, row);
        for (int32_t i = 0; i < degree; i++) {
            weights[i] = weight_of(graph, first + i);
            strengths[row] += weights[i];
        }
        if (tables) kith_fill_alias(degree, weights, spare, tables + first);
    }
    free(spare);
    free(weights);
    *out = (kith_walker){*graph, tables, strengths, 1 / p, 1 / q};
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

static double bias(const kith_walker *walker, int32_t last, int32_t next) {
    if (next == last) return walker->back;
    return walker->away == 1 || kith_find_link(&walker->graph, last, next) >= 0 ? 1 : walker->away;
}

/* One pass, in which each neighbour replaces the choice with its share of the weight so far. */
static int32_t step_directly(const kith_walker *walker, int32_t last, int32_t node,
                             kith_random *random) {
    const kith_csr *graph = &walker->graph;
    int32_t chosen = graph->neighbors[graph->offsets[node]];
    double total = 0;
    for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
        const double weight = weight_of(graph, link) * bias(walker, last, graph->neighbors[link]);
        total += weight;
        if (kith_uniform(random) * total < weight) chosen = graph->neighbors[link];
    }
    return chosen;
}

/* Rejection sampling under a ceiling that covers every neighbour but the last node. What that one
 * has above the ceiling is drawn apart, so that a small p causes no refusals. */
static int32_t step_with_bias(const kith_walker *walker, int32_t last, int32_t node, uint64_t key) {
    const double ceiling = walker->away > 1 ? walker->away : 1;
    const double certain = walker->away < 1 ? walker->away : 1;
    double apart = 0;
    if (walker->back > ceiling) {
        const int64_t link = kith_find_link(&walker->graph, node, last);
        if (link >= 0)
            apart = (walker->back - ceiling) * weight_of(&walker->graph, link) /
                    walker->strengths[node];
    }
    kith_random random = {.key = key};
    for (int64_t left = PATIENCE + (int64_t)kith_degree(&walker->graph, node); left > 0; left--) {
        const double height = kith_uniform(&random) * (ceiling + apart);
        if (height > ceiling) return last;
        const int32_t next = kith_draw_neighbor(walker, node, kith_derive(key, random.drawn++));
        if ((next != last && height < certain) || height < bias(walker, last, next)) return next;
    }
    return step_directly(walker, last, node, &random);
}

int32_t kith_walk(const kith_walker *walker, int32_t start, int32_t length, uint64_t key,
                  int32_t *nodes) {
    const bool biased = walker->back != 1 || walker->away != 1;
    nodes[0] = start;
    int32_t count = 1;
    for (; count < length && kith_degree(&walker->graph, nodes[count - 1]) > 0; count++) {
        const uint64_t bits = kith_derive(key, (uint64_t)count);
        nodes[count] = biased && count > 1
                           ? step_with_bias(walker, nodes[count - 2], nodes[count - 1], bits)
                           : kith_draw_neighbor(walker, nodes[count - 1], bits);
    }
    return count;
}
