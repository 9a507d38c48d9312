/* The eigensolver and AROPE, against spectra that are known in closed form. */
#include <math.h>
#include <stdlib.h>

#include "embed/method.h"
#include "graph/build.h"
#include "graph/eigen.h"
#include "graph/panels.h"
#include "support/check.h"

enum { MOST_NODES = 700, MOST_EDGES = 4000 };

/* A union of components, and the eigenvalues of its adjacency matrix. */
typedef struct {
    kith_arena arena;
    int32_t nodes, edges;
    int32_t from[MOST_EDGES], to[MOST_EDGES];
    float weights[MOST_EDGES];
    double spectrum[MOST_NODES];
    kith_csr graph;
} known_graph;

static void join(known_graph *g, int32_t a, int32_t b, float weight) {
    g->from[g->edges] = g->nodes + a;
    g->to[g->edges] = g->nodes + b;
    g->weights[g->edges++] = weight;
}

static void add_cycle(known_graph *g, int32_t size) {
    for (int32_t i = 0; i < size; i++) join(g, i, (i + 1) % size, 1);
    for (int32_t i = 0; i < size; i++) g->spectrum[g->nodes++] = 2 * cos(2 * M_PI * i / size);
}

static void add_cube(known_graph *g, int32_t sides) {
    for (int32_t i = 0; i < 1 << sides; i++)
        for (int32_t bit = 0; bit < sides; bit++)
            if (i >> bit & 1) join(g, i, i ^ 1 << bit, 1);
    for (unsigned i = 0; i < 1u << sides; i++)
        g->spectrum[g->nodes++] = sides - 2 * __builtin_popcount(i);
}

/* With a left side of 1, a star. */
static void add_bipartite(known_graph *g, int32_t left, int32_t right, float weight) {
    for (int32_t i = 0; i < left * right; i++) join(g, i % left, left + i / left, weight);
    g->spectrum[g->nodes] = weight * sqrt(left * right);
    g->spectrum[g->nodes + 1] = -g->spectrum[g->nodes];
    g->nodes += left + right;
}

static void add_clique(known_graph *g, int32_t size) {
    for (int32_t a = 0; a < size; a++)
        for (int32_t b = 0; b < a; b++) join(g, a, b, 1);
    for (int32_t i = 0; i < size; i++) g->spectrum[g->nodes++] = i ? -1 : size - 1;
}

static void finish(known_graph *g) {
    kith_error error;
    assert_ok(kith_graph_from_pairs(g->nodes, &(kith_pairs){g->edges, g->from, g->to, g->weights},
                                    &g->arena, &g->graph, &error),
              error);
}

static int by_falling_value(const void *a, const void *b) {
    return (*(const double *)a < *(const double *)b) - (*(const double *)a > *(const double *)b);
}

/* In double precision, by plain loops. */
static void check_vectors(const kith_sparse_matrix *a, const kith_eigen_pairs *pairs,
                          kith_arena *arena) {
    const kith_matrix x = kith_new_matrix(arena, a->rows, pairs->count);
    kith_eigenvectors(pairs, pairs->count, NULL, NULL, &x);
    for (int32_t c = 0; c < x.columns; c++) {
        double residual = 0, along_next = 0, length = 0, largest = 0;
        for (int32_t r = 0; r < x.rows; r++) {
            const double own = kith_row(&x, r)[c];
            double image = -pairs->values[c] * own;
            for (int64_t at = a->offsets[r]; at < a->offsets[r + 1]; at++)
                image += (double)a->values[at] * kith_row(&x, a->indices[at])[c];
            residual += image * image;
            length += own * own;
            if (c > 0) along_next += own * kith_row(&x, r)[c - 1];
            if (fabs(own) > fabs(largest)) largest = own;
        }
        assert_near(sqrt(residual), 0, 1e-4 * fabs(pairs->values[0]));
        assert_near(length, 1, 1e-4);
        assert_near(along_next, 0, 1e-4);
        assert_true(largest > 0);
    }
}

/* By value and by magnitude. It frees the graph. */
static void check_spectrum(known_graph *g, int32_t count) {
    finish(g);
    double unit;
    kith_sparse_matrix a = kith_adjacency(&g->graph, &g->arena, &unit);
    for (int by_magnitude = 0; by_magnitude < 2; by_magnitude++) {
        for (int32_t i = 0; by_magnitude && i < g->nodes; i++)
            g->spectrum[i] = fabs(g->spectrum[i]);
        qsort(g->spectrum, (size_t)g->nodes, sizeof(double), by_falling_value);
        const kith_eigen_problem problem = {
            g->nodes, kith_apply_sparse, &a, count, by_magnitude, g->spectrum[g->nodes - 1] / unit,
            .key = 1};
        kith_eigen_pairs pairs;
        kith_error error;
        assert_ok(kith_find_eigenpairs(&problem, &g->arena, &pairs, NULL, &error), error);
        assert_true(pairs.converged);
        assert_int_equal(pairs.count, kith_min(count, g->nodes));
        for (int32_t i = 0; i < pairs.count; i++)
            assert_near(unit * (by_magnitude ? fabs(pairs.values[i]) : pairs.values[i]),
                        g->spectrum[i], 4e-6 * (g->spectrum[0] + 2 * fabs(g->spectrum[i])));
        check_vectors(&a, &pairs, &g->arena);
    }
    kith_arena_free(&g->arena);
    *g = (known_graph){0};
}

static known_graph g;

static int forget_graph(void **state) {
    (void)state;
    kith_arena_free(&g.arena);
    g = (known_graph){0};
    return 0;
}

static void close_values_are_told_apart(void **state) {
    (void)state;
    add_cycle(&g, 401);
    check_spectrum(&g, 15);
}

static void repeated_values_are_all_found(void **state) {
    (void)state;
    add_cube(&g, 9); /* 9, 7 nine times, 5 thirty-six times, and their negatives */
    check_spectrum(&g, 33);
    for (int32_t i = 0; i < 40; i++) add_clique(&g, 5);
    add_cycle(&g, 99);
    check_spectrum(&g, 44);
}

static void more_equal_values_than_the_basis_holds(void **state) {
    (void)state;
    for (int32_t i = 0; i < 200; i++) add_bipartite(&g, 1, 1, 1);
    check_spectrum(&g, 20);
    for (int32_t i = 0; i < 200; i++) add_bipartite(&g, 1, i < 3 ? 9 : 1 + i % 2, 1);
    check_spectrum(&g, 20);
    add_clique(&g, 85);
    check_spectrum(&g, 10);
}

static void a_low_rank_leaves_zeros(void **state) {
    (void)state;
    add_bipartite(&g, 1, 500, 1);
    check_spectrum(&g, 20);
    add_bipartite(&g, 20, 150, 1);
    g.nodes += 30; /* isolated */
    check_spectrum(&g, 5);
}

static void heavy_edges_do_not_swamp_the_rest(void **state) {
    (void)state;
    for (int32_t i = 0; i < 100; i++) add_bipartite(&g, 1, 2, i ? 1 + 0.05f * (float)i : 5000);
    check_spectrum(&g, 24);
}

static void tiny_graphs_give_all_their_pairs(void **state) {
    (void)state;
    for (int32_t size = 3; size < 40; size += 7) {
        add_cycle(&g, size);
        check_spectrum(&g, 20);
    }
    add_bipartite(&g, 1, 1, 3);
    check_spectrum(&g, 128);
}

static double proximity_of(const kith_proximity *proximity, double value) {
    double sum = proximity->katz > 0 ? value / (1 - proximity->katz * value) : 0;
    for (int32_t i = 0; i < proximity->order; i++) sum += proximity->weights[i] * pow(value, i + 1);
    return sum;
}

static void arope_keeps_the_largest_proximities(void **state) {
    (void)state;
    enum { DIMENSIONS = 24 };
    static const kith_proximity proximities[] = {
        {1, {1}}, {2, {1, 0.2}}, {3, {0, 0, 1}}, {4, {1, 0.1, 0.01, 0.001}}, {.katz = 0.1}};
    for (int32_t i = 0; i < 60; i++) add_bipartite(&g, 2, 3, 1 + 0.04f * (float)i);
    add_clique(&g, 9);
    finish(&g);
    for (int32_t i = 0; i < KITH_COUNT(proximities); i++) {
        const kith_embed_problem problem = {&g.graph,
                                            .settings = {DIMENSIONS, .proximity = proximities[i]}};
        kith_embedding out;
        kith_error error;
        assert_ok(kith_find_embed_method("arope")->embed(&problem, &g.arena, &out, &error), error);
        double expected[MOST_NODES];
        for (int32_t node = 0; node < g.nodes; node++)
            expected[node] = fabs(proximity_of(&proximities[i], g.spectrum[node]));
        qsort(expected, (size_t)g.nodes, sizeof(double), by_falling_value);
        for (int32_t c = 0; c < DIMENSIONS; c++) {
            double trace = 0;
            for (int32_t r = 0; r < g.nodes; r++)
                trace += copysign(pow(kith_row(&out.vectors, r)[c], 2), out.proximities[c]);
            assert_near(fabs(trace), expected[c], 1e-4 * expected[c]);
            assert_near(trace, proximity_of(&proximities[i], out.eigenvalues[c]),
                        1e-4 * expected[c]);
        }
    }
}

static void at_full_rank_arope_gives_the_count_of_paths(void **state) {
    (void)state;
    add_cycle(&g, 7);
    finish(&g);
    const kith_embed_problem problem = {&g.graph, .settings = {10, .proximity = {2, {1, 0.25}}}};
    kith_error error;
    kith_embedding out;
    assert_ok(kith_find_embed_method("arope")->embed(&problem, &g.arena, &out, &error), error);
    static const double from_first[] = {0.5, 1, 0.25, 0, 0, 0.25, 1};
    for (int32_t node = 0; node < 7; node++) {
        double score = 0;
        for (int32_t c = 0; c < 10; c++)
            score += out.vectors.values[c] * kith_row(&out.vectors, node)[c] *
                     copysign(1, out.proximities[c]);
        assert_near(score, from_first[node], 1e-5);
    }
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_teardown(close_values_are_told_apart, forget_graph),
        cmocka_unit_test_teardown(repeated_values_are_all_found, forget_graph),
        cmocka_unit_test_teardown(more_equal_values_than_the_basis_holds, forget_graph),
        cmocka_unit_test_teardown(a_low_rank_leaves_zeros, forget_graph),
        cmocka_unit_test_teardown(heavy_edges_do_not_swamp_the_rest, forget_graph),
        cmocka_unit_test_teardown(tiny_graphs_give_all_their_pairs, forget_graph),
        cmocka_unit_test_teardown(arope_keeps_the_largest_proximities, forget_graph),
        cmocka_unit_test_teardown(at_full_rank_arope_gives_the_count_of_paths, forget_graph)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
