#include "graph/build.h"

#include <float.h>
#include <string.h>

#include "base/error.h"

static kith_csr new_graph(kith_arena *arena, int32_t rows, int64_t links, bool weighted) {
    return (kith_csr){rows, KITH_NEW(arena, int64_t, (int64_t)rows + 2),
                      KITH_NEW(arena, int32_t, links),
                      weighted ? KITH_NEW(arena, float, links) : NULL};
}

/* A counting sort fills a graph: count each link, start the rows, then place each link. Counts lie
 * two places on, so that placing leaves the offsets where they belong. */
static void count_link(const kith_csr *graph, int32_t row) {
    graph->offsets[(int64_t)row + 2]++;
}

static void start_rows(const kith_csr *graph) {
    for (int64_t r = 0; r < graph->rows; r++) graph->offsets[r + 2] += graph->offsets[r + 1];
}

static void place_link(const kith_csr *graph, int32_t row, int32_t neighbor, const float *weights,
                       int64_t weight) {
    const int64_t at = graph->offsets[row + 1]++;
    graph->neighbors[at] = neighbor;
    if (weights) graph->weights[at] = weights[weight];
}

static bool is_link(const kith_pairs *pairs, int64_t p, bool two_way) {
    return !(two_way && pairs->from[p] == pairs->to[p]) && !(pairs->weights && !pairs->weights[p]);
}

static void group_by_target(const kith_pairs *pairs, bool two_way, const kith_csr *incoming) {
    for (int64_t p = 0; p < pairs->count; p++) {
        if (!is_link(pairs, p, two_way)) continue;
        count_link(incoming, pairs->to[p]);
        if (two_way) count_link(incoming, pairs->from[p]);
    }
    start_rows(incoming);
    for (int64_t p = 0; p < pairs->count; p++) {
        if (!is_link(pairs, p, two_way)) continue;
        place_link(incoming, pairs->to[p], pairs->from[p], pairs->weights, p);
        if (two_way) place_link(incoming, pairs->from[p], pairs->to[p], pairs->weights, p);
    }
}

/* Leaves each row's neighbours in rising order. */
static void transpose(const kith_csr *from, const kith_csr *to) {
    for (int64_t at = 0; at < from->offsets[from->rows]; at++) count_link(to, from->neighbors[at]);
    start_rows(to);
    for (int32_t r = 0; r < from->rows; r++)
        for (int64_t at = from->offsets[r]; at < from->offsets[r + 1]; at++)
            place_link(to, from->neighbors[at], r, from->weights, at);
}

static void merge_repeats(const kith_csr *graph) {
    float *weights = graph->weights;
    for (int64_t r = 0, at = 0, kept = 0; r < graph->rows; r++) {
        for (int32_t last = -1; at < graph->offsets[r + 1]; at++) {
            const bool repeat = graph->neighbors[at] == last;
            kept += !repeat;
            last = graph->neighbors[kept - 1] = graph->neighbors[at];
            if (weights && (!repeat || weights[at] > weights[kept - 1]))
                weights[kept - 1] = weights[at];
        }
        graph->offsets[r + 1] = kept;
    }
}

static kith_status check_pairs(int32_t rows, int32_t targets, const kith_pairs *pairs,
                               kith_error *error) {
    for (int64_t p = 0; p < pairs->count; p++) {
        if (pairs->from[p] < 0 || pairs->from[p] >= rows || pairs->to[p] < 0 ||
            pairs->to[p] >= targets)
            return kith_fail(error, KITH_ERR_INPUT, "edge %lld joins a row that does not exist",
                             (long long)p + 1);
        if (pairs->weights && !(pairs->weights[p] >= 0 && pairs->weights[p] <= FLT_MAX))
            return kith_fail(error, KITH_ERR_INPUT,
                             "edge %lld has weight %g; a weight must be finite and not negative",
                             (long long)p + 1, pairs->weights[p]);
    }
    return KITH_OK;
}

static kith_status from_pairs(int32_t rows, int32_t targets, const kith_pairs *pairs, bool two_way,
                              kith_arena *arena, kith_csr *out, kith_error *error) {
    KITH_TRY(check_pairs(rows, targets, pairs, error));
    const int64_t links = two_way ? 2 * pairs->count : pairs->count;
    kith_arena scratch = {0};
    const kith_csr incoming = new_graph(&scratch, targets, links, pairs->weights);
    *out = new_graph(arena, rows, links, pairs->weights);
    const bool failed = scratch.failed || arena->failed;
    if (!failed) {
        group_by_target(pairs, two_way, &incoming);
        transpose(&incoming, out);
        merge_repeats(out);
    }
    kith_arena_free(&scratch);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_graph_from_pairs(int32_t rows, const kith_pairs *pairs, kith_arena *arena,
                                  kith_csr *out, kith_error *error) {
    return from_pairs(rows, rows, pairs, true, arena, out, error);
}

kith_status kith_links_from_pairs(int32_t rows, int32_t targets, const kith_pairs *pairs,
                                  kith_arena *arena, kith_csr *out, kith_error *error) {
    return from_pairs(rows, targets, pairs, false, arena, out, error);
}

static void store_copy(kith_store *store, const char *name, kith_item_type type, int64_t count,
                       const void *items) {
    void *copy = kith_store_add(store, name, type, count);
    if (copy && count > 0) memcpy(copy, items, (size_t)count * kith_item_size(type));
}

kith_csr kith_pick_links(kith_arena *arena, const kith_csr *graph, const int32_t *rows,
                         int32_t count) {
    int64_t links = 0;
    for (int32_t i = 0; i < count; i++) links += kith_degree(graph, rows[i]);
    const kith_csr picked = {count, KITH_NEW(arena, int64_t, count + 1),
                             KITH_NEW(arena, int32_t, links),
                             graph->weights ? KITH_NEW(arena, float, links) : NULL};
    for (int32_t i = 0; !arena->failed && i < count; i++) {
        const int64_t from = graph->offsets[rows[i]], to = picked.offsets[i];
        const size_t degree = (size_t)kith_degree(graph, rows[i]);
        memcpy(picked.neighbors + to, graph->neighbors + from, degree * sizeof(int32_t));
        if (picked.weights)
            memcpy(picked.weights + to, graph->weights + from, degree * sizeof(float));
        picked.offsets[i + 1] = to + (int64_t)degree;
    }
    return picked;
}

kith_status kith_store_graph(const kith_csr *graph, kith_store *store, kith_error *error) {
    const int64_t links = graph->offsets[graph->rows];
    store_copy(store, "graph.offsets", KITH_INT64, (int64_t)graph->rows + 1, graph->offsets);
    store_copy(store, "graph.neighbors", KITH_INT32, links, graph->neighbors);
    if (graph->weights) store_copy(store, "graph.weights", KITH_FLOAT, links, graph->weights);
    return store->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

static bool is_well_formed(const kith_csr *graph) {
    if (graph->offsets[0] != 0) return false;
    for (int32_t r = 0; r < graph->rows; r++)
        if (graph->offsets[r] > graph->offsets[r + 1]) return false;
    for (int32_t r = 0; r < graph->rows; r++) {
        int32_t last = -1;
        for (int64_t at = graph->offsets[r]; at < graph->offsets[r + 1]; at++) {
            const int32_t neighbor = graph->neighbors[at];
            if (neighbor <= last || neighbor >= graph->rows || neighbor == r) return false;
            if (graph->weights && !(graph->weights[at] > 0 && graph->weights[at] <= FLT_MAX))
                return false;
            last = neighbor;
        }
    }
    return true;
}

kith_status kith_stored_graph(const kith_store *store, int32_t rows, kith_csr *out,
                              kith_error *error) {
    *out = (kith_csr){.rows = rows};
    out->offsets = kith_store_get(store, "graph.offsets", KITH_INT64, (int64_t)rows + 1);
    if (out->offsets) {
        out->neighbors = kith_store_get(store, "graph.neighbors", KITH_INT32, out->offsets[rows]);
        out->weights = kith_store_get(store, "graph.weights", KITH_FLOAT, out->offsets[rows]);
    }
    const bool lost_weights = !out->weights && kith_store_find(store, "graph.weights", KITH_FLOAT);
    if (!out->offsets || !out->neighbors || lost_weights || !is_well_formed(out))
        return kith_fail(error, KITH_ERR_INPUT, "the stored graph is missing or damaged");
    return KITH_OK;
}

kith_graph_statistics kith_describe_graph(const kith_csr *graph) {
    const int64_t links = graph->offsets[graph->rows];
    kith_graph_statistics statistics = {.edges = links / 2};
    if (graph->rows > 0) statistics.mean_degree = (double)links / graph->rows;
    for (int32_t r = 0; r < graph->rows; r++) {
        const int32_t degree = kith_degree(graph, r);
        statistics.isolated += degree == 0;
        if (degree > statistics.largest_degree) statistics.largest_degree = degree;
    }
    return statistics;
}
