/* The leading eigenvectors of the regularised, normalised adjacency matrix, as unit rows. */
#include <math.h>

#include "base/error.h"
#include "embed/method.h"
#include "graph/eigen.h"
#include "graph/panels.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"

static void apply(void *user, const kith_matrix *x, const kith_matrix *y) {
    kith_spread_panel(user, NULL, x->values, y->values);
}

static kith_status decompose(const kith_embed_problem *problem, kith_arena *scratch,
                             const kith_matrix *out, kith_error *error) {
    const kith_csr *graph = problem->graph;
    const int64_t links = graph->offsets[graph->rows];
    kith_sparse_matrix a = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                            KITH_NEW(scratch, float, links)};
    float *scales = KITH_NEW(scratch, float, out->columns);
    if (scratch->failed) return kith_out_of_memory(error);
    for (int32_t r = 0; r < a.rows; r++)
        for (int64_t at = a.offsets[r]; at < a.offsets[r + 1]; at++)
            a.values[at] = 1 / sqrtf((kith_degree(graph, r) + 2.0f) *
                                     (kith_degree(graph, a.indices[at]) + 2.0f));
    const kith_eigen_problem eigen = {
        a.rows, apply, &a, out->columns, .lowest = -1, .tolerance = 1e-2, .key = problem->key};
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&eigen, scratch, &pairs, problem->monitor, error));
    for (int32_t c = 0; c < pairs.count; c++) scales[c] = (float)pow(fmax(pairs.values[c], 0), 3);
    kith_eigenvectors(&pairs, pairs.count, NULL, scales, out);
    for (int32_t r = 0; r < out->rows; r++) {
        float *row = kith_row(out, r);
        kith_scale(out->columns, 3 / sqrtf(kith_dense()->dot(out->columns, row, row) + 1e-12f),
                   row);
    }
    return KITH_OK;
}

static kith_status embed(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error) {
    *out = (kith_embedding){
        kith_new_matrix(arena, problem->graph->rows, problem->settings.dimensions)};
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = decompose(problem, &scratch, &out->vectors, error);
    kith_arena_free(&scratch);
    return status;
}

const kith_embed_method kith_embed_auto = {"auto", "a factorisation of the graph's random walks",
                                           false, embed};
