/* Spectral hypergraph embedding (Zhou, Huang and Schölkopf 2006): the leading eigenvectors of
 * D^-1/2 H H' D^-1/2 / arity, where H is the incidence matrix and D holds the degrees. H H' is the
 * clique expansion plus D. */
#include <math.h>

#include "graph/eigen.h"
#include "graph/regions.h"
#include "hyper/pairwise.h"
#include "kernels/sparse_product.h"

/* Each connected part has a trivial eigenvector, the root of its degrees, with the value 1. The
 * operator gives those the value 0. */
typedef struct {
    kith_sparse_matrix links;
    float own;
    kith_regions parts;
    float *trivial;   /* each node's entry in that of its part */
    double *overlaps; /* KITH_PAD for the nodes in no tuple, and then for each part */
} laplacian;

static void apply(void *user, const kith_matrix *x, const kith_matrix *y) {
    const laplacian *a = user;
    kith_multiply_sparse(&a->links, x, y);
    memset(a->overlaps, 0, ((size_t)a->parts.count + 1) * KITH_PAD * sizeof(double));
    for (int32_t i = 0; i < x->rows; i++) {
        double *overlap = a->overlaps + ((int64_t)a->parts.of_nodes[i] + 1) * KITH_PAD;
        const float *from = kith_row(x, i), trivial = a->trivial[i];
#pragma omp simd
        for (int32_t c = 0; c < KITH_PAD; c++) overlap[c] += trivial * from[c];
    }
    for (int32_t i = 0; i < x->rows; i++) {
        const double *overlap = a->overlaps + ((int64_t)a->parts.of_nodes[i] + 1) * KITH_PAD;
        const float *from = kith_row(x, i), trivial = a->trivial[i], own = trivial > 0 ? a->own : 0;
        float *to = kith_row(y, i);
#pragma omp simd
        for (int32_t c = 0; c < KITH_PAD; c++) to[c] += own * from[c] - trivial * (float)overlap[c];
    }
}

static void find_trivial_vectors(const kith_hypergraph *graph, double *volumes, laplacian *a) {
    const int32_t *parts = a->parts.of_nodes;
    for (int32_t i = 0; i < a->links.rows; i++)
        if (parts[i] >= 0) volumes[parts[i]] += kith_tuple_degree(graph, i);
    for (int32_t i = 0; i < a->links.rows; i++)
        if (parts[i] >= 0)
            a->trivial[i] = (float)sqrt(kith_tuple_degree(graph, i) / volumes[parts[i]]);
}

static void build_operator(const kith_hypergraph *graph, kith_arena *scratch, laplacian *a) {
    const kith_sparse_matrix *pairs = &graph->pairs;
    const kith_csr cliques = kith_clique_expansion(graph);
    *a =
        (laplacian){*pairs, 1 / (float)graph->ranges.arity, kith_find_components(&cliques, scratch),
                    KITH_NEW(scratch, float, pairs->rows)};
    a->links.values = KITH_NEW(scratch, float, kith_entry_count(pairs));
    double *volumes = KITH_NEW(scratch, double, a->parts.count);
    if (scratch->failed) return;
    for (int32_t i = 0; i < pairs->rows; i++)
        for (int64_t at = pairs->offsets[i]; at < pairs->offsets[i + 1]; at++)
            a->links.values[at] = (float)(a->own * pairs->values[at] /
                                          sqrt((double)kith_tuple_degree(graph, i) *
                                               kith_tuple_degree(graph, pairs->indices[at])));
    find_trivial_vectors(graph, volumes, a);
    a->overlaps = KITH_NEW(scratch, double, ((int64_t)a->parts.count + 1) * KITH_PAD);
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    const int32_t nodes = kith_node_count(&problem->graph->ranges);
    const kith_matrix vectors = kith_new_matrix(arena, nodes, kith_hyper_dimensions(problem));
    laplacian a;
    build_operator(problem->graph, scratch, &a);
    if (arena->failed || scratch->failed) return kith_out_of_memory(error);
    const kith_eigen_problem eigen = {
        nodes, apply, &a, vectors.columns, .tolerance = 1e-3, .key = problem->key};
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&eigen, scratch, &pairs, problem->monitor, error));
    /* Past the operator's rank the vectors would be arbitrary, and are left at 0. */
    int32_t count = 0;
    while (count < kith_min(pairs.count, vectors.columns) && pairs.values[count] > 1e-4) count++;
    kith_eigenvectors(&pairs, count, NULL, NULL, &vectors);
    kith_clear_faint_components(a.parts, &vectors, scratch);
    if (scratch->failed) return kith_out_of_memory(error);
    *out = kith_cosine_model(vectors, arena);
    out->rough = !pairs.converged;
    return KITH_OK;
}

const kith_hyper_method kith_she_method = {
    "she", "eigenvectors of the tuples' Laplacian (Zhou et al. 2006)", fit, .by_pairs = true};
