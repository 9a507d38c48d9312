#include "graph/attack.h"

#include "base/error.h"
#include "base/random.h"
#include "graph/build.h"
#include "io/dictionary.h"

/* The true edges and then the false ones, each with its lower row first. */
typedef struct {
    kith_dictionary joined;
    int32_t *from, *to;
    float *weights;
} edge_set;

/* Adds the pair unless it is there. False when out of memory. */
static bool join(edge_set *edges, int32_t a, int32_t b, float weight) {
    const int32_t pair[2] = {a < b ? a : b, a < b ? b : a}, place = edges->joined.count;
    const int32_t found = kith_dictionary_add(&edges->joined, (const char *)pair, sizeof pair);
    if (found != place) return found >= 0;
    edges->from[place] = pair[0];
    edges->to[place] = pair[1];
    edges->weights[place] = weight;
    return true;
}

static bool draw_edges(const kith_csr *graph, int64_t total, uint64_t key, edge_set *edges) {
    for (int32_t row = 0; row < graph->rows; row++)
        for (int64_t at = graph->offsets[row]; at < graph->offsets[row + 1]; at++)
            if (row < graph->neighbors[at] &&
                !join(edges, row, graph->neighbors[at], graph->weights ? graph->weights[at] : 1))
                return false;
    const int32_t true_edges = edges->joined.count;
    kith_random random = {.key = key};
    while (edges->joined.count < total) {
        const int32_t a = kith_below(&random, graph->rows), b = kith_below(&random, graph->rows);
        const float weight = true_edges ? edges->weights[kith_below(&random, true_edges)] : 1;
        if (a != b && !join(edges, a, b, weight)) return false;
    }
    return true;
}

kith_status kith_add_false_edges(const kith_csr *graph, int64_t count, uint64_t key,
                                 kith_arena *arena, kith_csr *out, kith_error *error) {
    const int64_t total = graph->offsets[graph->rows] / 2 + count;
    if (total > INT32_MAX / 2) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    edge_set edges = {.from = KITH_NEW(&scratch, int32_t, total),
                      .to = KITH_NEW(&scratch, int32_t, total),
                      .weights = KITH_NEW(&scratch, float, total)};
    const bool drawn = !scratch.failed && draw_edges(graph, total, key, &edges);
    kith_dictionary_free(&edges.joined);
    const kith_pairs pairs = {total, edges.from, edges.to, graph->weights ? edges.weights : NULL};
    const kith_status status = drawn ? kith_graph_from_pairs(graph->rows, &pairs, arena, out, error)
                                     : kith_out_of_memory(error);
    kith_arena_free(&scratch);
    return status;
}
