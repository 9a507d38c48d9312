/* Spectral hypergraph embedding (Zhou, Huang and Schölkopf 2006): the leading eigenvectors of
 * D^-1/2 H H' D^-1/2 / arity, where H is the incidence matrix and D holds the degrees. H H' is the
 * clique expansion plus D. */
#include <math.h>

#include "graph/eigen.h"
#include "graph/panels.h"
#include "graph/regions.h"
#include "hyper/pairwise.h"

/* Each connected part has a trivial eigenvector, the root of its degrees, with the value 1. The
 * operator gives those the value 0. */
typedef struct {
    kith_sparse_matrix links;
    float own;
    kith_regions parts;
    float *trivial; /* each node's entry in that of its part */
} laplacian;

/* KITH_PAD overlaps for the nodes in no tuple, and then for each part. */
static size_t overlap_bytes(const laplacian *a) {
    return ((size_t)a->parts.count + 1) * KITH_PAD * sizeof(double);
}

static void apply(const void *user, const float *x, float *y, void *scratch) {
    const laplacian *a = user;
    double *overlaps = memset(scratch, 0, overlap_bytes(a));
    kith_spread_panel(&a->links, NULL, x, y);
    for (int64_t i = 0; i < a->links.rows; i++) {
        double *overlap = overlaps + ((int64_t)a->parts.of_nodes[i] + 1) * KITH_PAD;
        const float *from = x + i * KITH_PAD, trivial = a->trivial[i];
#pragma omp simd
        for (int32_t c = 0; c < KITH_PAD; c++) overlap[c] += trivial * from[c];
    }
    for (int64_t i = 0; i < a->links.rows; i++) {
        const double *overlap = overlaps + ((int64_t)a->parts.of_nodes[i] + 1) * KITH_PAD;
        const float *from = x + i * KITH_PAD, trivial = a->trivial[i];
        const float own = trivial > 0 ? a->own : 0;
        float *to = y + i * KITH_PAD;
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
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    const int32_t nodes = kith_node_count(&problem->graph->ranges);
    const kith_matrix vectors = kith_new_matrix(arena, nodes, kith_hyper_dimensions(problem));
    laplacian a;
    build_operator(problem->graph, scratch, &a);
    if (arena->failed || scratch->failed) return kith_out_of_memory(error);
    const kith_eigen_problem eigen = {nodes,
                                      apply,
                                      &a,
                                      vectors.columns,
                                      .tolerance = 1e-3,
                                      .key = problem->key,
                                      .scratch_bytes = overlap_bytes(&a)};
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
