/* The eigenvectors of the balanced links whose values are largest in size. So classes that shun
 * their own kind stand out as well as communities do; the methods of src/embed keep neighbours
 * close, and would miss them. */
#include "models/trust/places.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "graph/eigen.h"
#include "graph/panels.h"
#include "kernels/principal.h"

static const char PLACES[] = "trust.places";
/* A direction counts by how much of it survives so many steps along the links. */
enum { DIMENSIONS = 64, STEPS = 4 };

/* A classifier needs only the vectors' span, and that roughly. */
static const double tolerance = 0.1;

/* Without it, small components and dangling paths take the leading directions (Qin and Rohe 2013).
 */
static const double extra_strength = 1;

kith_sparse_matrix kith_balanced_links(const kith_csr *graph, double extra, kith_arena *arena) {
    const int64_t count = graph->offsets[graph->rows];
    const kith_sparse_matrix links = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                                      KITH_NEW(arena, float, count)};
    double *strengths = KITH_NEW(arena, double, graph->rows), total = 0;
    if (arena->failed) return links;
    for (int32_t node = 0; node < graph->rows; node++) {
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++)
            strengths[node] += graph->weights ? graph->weights[link] : 1;
        total += strengths[node];
    }
    const double added = extra * total / graph->rows;
    for (int32_t node = 0; node < graph->rows; node++)
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++)
            links.values[link] = (float)((graph->weights ? graph->weights[link] : 1) /
                                         sqrt((strengths[node] + added) *
                                              (strengths[graph->neighbors[link]] + added)));
    return links;
}

static kith_status find_places(const kith_csr *graph, uint64_t seed, const kith_matrix *places,
                               kith_arena *arena, const kith_monitor *monitor, kith_error *error) {
    kith_sparse_matrix links = kith_balanced_links(graph, extra_strength, arena);
    if (arena->failed) return kith_out_of_memory(error);
    const kith_eigen_problem problem = {.size = graph->rows,
                                        .apply = kith_apply_sparse,
                                        .user = &links,
                                        .count = DIMENSIONS,
                                        .by_magnitude = true,
                                        .tolerance = tolerance,
                                        .key = kith_derive_named(seed, "places")};
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&problem, arena, &pairs, monitor, error));
    float scales[DIMENSIONS];
    for (int32_t c = 0; c < pairs.count; c++) scales[c] = (float)pow(pairs.values[c], STEPS);
    kith_eigenvectors(&pairs, pairs.count, NULL, scales, places);
    kith_set_lengths(places, 1);
    return KITH_OK;
}

kith_status kith_prepare_places(const kith_csr *graph, uint64_t seed, kith_store *prepared,
                                const kith_monitor *monitor, kith_error *error) {
    const kith_matrix places = kith_store_add_matrix(prepared, PLACES, graph->rows, DIMENSIONS);
    if (!places.values) return kith_out_of_memory(error);
    kith_arena arena = {0};
    const kith_status status = find_places(graph, seed, &places, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

kith_matrix kith_stored_places(const kith_store *prepared, int32_t nodes) {
    return kith_store_get_matrix(prepared, PLACES, nodes, DIMENSIONS);
}
