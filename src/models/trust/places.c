/* Block power iteration on the balanced links. It finds the eigenvalues that are largest in size,
 * so classes that shun their own kind stand out as well as communities do, and an embedding that
 * keeps neighbours close would miss them. A classifier needs only their span, and that roughly. */
#include "models/trust/places.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/sparse_product.h"

static const char PLACES[] = "trust.places";
enum { DIMENSIONS = 64, ROUNDS = 6, STEPS = 4 };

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

/* `across` is room for the transpose. */
static void orthonormalise(const kith_matrix *places, const kith_matrix *across,
                           kith_arena *arena) {
    kith_dense()->transpose(places->rows, places->columns, places->values, places->stride,
                            across->values, across->stride);
    const kith_matrix products = kith_gram(arena, across, NULL);
    if (arena->failed) return;
    float trace = 0;
    for (int32_t d = 0; d < products.rows; d++) trace += kith_row(&products, d)[d];
    kith_cholesky(&products, 1e-6f * trace + 1e-20f);
    kith_solve_lower(&products, across);
    kith_dense()->transpose(across->rows, across->columns, across->values, across->stride,
                            places->values, places->stride);
}

static kith_status iterate(const kith_csr *graph, uint64_t seed, const kith_matrix *places,
                           kith_arena *arena, const kith_monitor *monitor, kith_error *error) {
    const kith_sparse_matrix links = kith_balanced_links(graph, extra_strength, arena);
    const kith_matrix other = kith_new_matrix(arena, graph->rows, DIMENSIONS);
    const kith_matrix across = kith_new_matrix(arena, DIMENSIONS, graph->rows);
    if (arena->failed) return kith_out_of_memory(error);
    kith_random random = {.key = kith_derive_named(seed, "places")};
    for (int64_t i = 0; i < (int64_t)places->rows * places->stride; i++)
        places->values[i] = (float)(kith_uniform(&random) - 0.5);

    /* The last round leaves each direction weighted by a power of its eigenvalue. */
    for (int32_t round = 0; round < ROUNDS; round++) {
        KITH_TRY(kith_progress(monitor, "embedding", (double)round / ROUNDS, error));
        if (round > 0) orthonormalise(places, &across, arena);
        for (int32_t step = 0; step < STEPS; step += 2) {
            kith_multiply_sparse(&links, places, &other);
            kith_multiply_sparse(&links, &other, places);
        }
    }
    for (int32_t node = 0; node < places->rows; node++) {
        float *place = kith_row(places, node);
        const float squares = kith_dense()->dot(DIMENSIONS, place, place);
        kith_scale(DIMENSIONS, squares > 1e-30f ? 1 / sqrtf(squares) : 0, place);
    }
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_prepare_places(const kith_csr *graph, uint64_t seed, kith_store *prepared,
                                const kith_monitor *monitor, kith_error *error) {
    const kith_matrix places = kith_store_add_matrix(prepared, PLACES, graph->rows, DIMENSIONS);
    if (!places.values) return kith_out_of_memory(error);
    kith_arena arena = {0};
    const kith_status status = iterate(graph, seed, &places, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

kith_matrix kith_stored_places(const kith_store *prepared, int32_t nodes) {
    return kith_store_get_matrix(prepared, PLACES, nodes, DIMENSIONS);
}
