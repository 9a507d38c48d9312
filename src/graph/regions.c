#include "graph/regions.h"

#include <math.h>

#include "base/random.h"

/* Breadth-first search, a layer at a time. */
typedef struct {
    const kith_csr *graph;
    int32_t *region, *queue;
    float *claims; /* on a node of the next layer; infinite once it is settled */
    int32_t done, queued;
} growth;

static growth start_growth(const kith_csr *graph, kith_arena *arena, kith_arena *scratch) {
    const growth g = {graph, KITH_NEW(arena, int32_t, graph->rows),
                      KITH_NEW(scratch, int32_t, graph->rows),
                      KITH_NEW(scratch, float, graph->rows)};
    arena->failed |= scratch->failed;
    for (int32_t node = 0; !arena->failed && node < graph->rows; node++) g.region[node] = -1;
    return g;
}

static void plant(growth *g, int32_t node, int32_t region) {
    g->region[node] = region;
    g->queue[g->queued++] = node;
}

/* A link's claim is its weight over its source's degree, so that hubs do not gather everything. */
static void claim_neighbors(growth *g, int32_t node) {
    const kith_csr *graph = g->graph;
    const float share = 1.0f / (float)kith_degree(graph, node);
    for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
        const int32_t other = graph->neighbors[at];
        const float claim = graph->weights ? share * graph->weights[at] : share;
        if (g->region[other] < 0) plant(g, other, g->region[node]);
        if (claim <= g->claims[other]) continue;
        g->claims[other] = claim;
        g->region[other] = g->region[node];
    }
}

static void grow(growth *g) {
    while (g->done < g->queued) {
        const int32_t end = g->queued;
        for (int32_t i = g->done; i < end; i++) g->claims[g->queue[i]] = INFINITY;
        while (g->done < end) claim_neighbors(g, g->queue[g->done++]);
    }
}

static bool is_unreached(const growth *g, int32_t node) {
    return g->region[node] < 0 && kith_degree(g->graph, node) > 0;
}

kith_regions kith_find_components(const kith_csr *graph, kith_arena *arena) {
    kith_arena scratch = {0};
    growth g = start_growth(graph, arena, &scratch);
    int32_t count = 0;
    for (int32_t node = 0; !arena->failed && node < graph->rows; node++) {
        if (is_unreached(&g, node)) plant(&g, node, count++);
        grow(&g);
    }
    kith_arena_free(&scratch);
    return (kith_regions){count, g.region};
}

void kith_clear_faint_components(kith_regions components, const kith_matrix *columns,
                                 kith_arena *scratch) {
    double *units = KITH_NEW(scratch, double, columns->columns);
    double *shares = KITH_NEW(scratch, double, components.count);
    if (scratch->failed) return;
    const int32_t *of_nodes = components.of_nodes;
    for (int32_t node = 0; node < columns->rows; node++) {
        const float *row = kith_row(columns, node);
        for (int32_t c = 0; c < columns->columns; c++) units[c] += (double)row[c] * row[c];
    }
    for (int32_t c = 0; c < columns->columns; c++) units[c] = units[c] > 0 ? 1 / units[c] : 0;
    const double faint = 1e-4 / components.count;
    for (int32_t node = 0; node < columns->rows; node++) {
        if (of_nodes[node] < 0 || shares[of_nodes[node]] >= faint) continue;
        const float *row = kith_row(columns, node);
        for (int32_t c = 0; c < columns->columns; c++)
            shares[of_nodes[node]] += units[c] * row[c] * row[c];
    }
    for (int32_t node = 0; node < columns->rows; node++)
        if (of_nodes[node] < 0 || shares[of_nodes[node]] < faint)
            memset(kith_row(columns, node), 0, (size_t)columns->columns * sizeof(float));
}

kith_regions kith_grow_regions(const kith_csr *graph, const int32_t *nodes, int32_t count,
                               int32_t most, uint64_t key, kith_arena *arena) {
    kith_arena scratch = {0};
    growth g = start_growth(graph, arena, &scratch);
    kith_random random = {key};
    for (int32_t i = 0; !arena->failed && i < count; i++)
        if (kith_below(&random, count - i) < most - g.queued) plant(&g, nodes[i], g.queued);
    int32_t regions = g.queued;
    grow(&g);
    for (int32_t i = 0; !arena->failed && i < count; i++) {
        if (is_unreached(&g, nodes[i])) plant(&g, nodes[i], regions++);
        grow(&g);
    }
    kith_arena_free(&scratch);
    return (kith_regions){regions, g.region};
}
