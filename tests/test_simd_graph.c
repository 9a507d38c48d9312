#include <math.h>
#include <omp.h>

#include "graph/build.h"
#include "graph/nearest.h"
#include "graph/similarity.h"
#include "support/check.h"
#include "support/matrices.h"

#define assert_array(actual, type, ...)                                                            \
    assert_memory_equal((actual), ((type[]){__VA_ARGS__}), sizeof((type[]){__VA_ARGS__}))

static bool linked(const kith_csr *graph, int32_t row, int32_t other) {
    for (int64_t at = graph->offsets[row]; at < graph->offsets[row + 1]; at++)
        if (graph->neighbors[at] == other) return true;
    return false;
}

static void pairs_lose_repeats_and_self_loops(void **state) {
    (void)state;
    kith_store store = {0};
    kith_error error;
    kith_csr graph;
    float weights[] = {1, 5, 2, 9, 3, 0};
    int32_t from[] = {3, 0, 1, 1, 3, 2}, to[] = {0, 3, 0, 1, 0, 4};
    kith_pairs pairs = {6, from, to, weights};
    assert_ok(kith_graph_from_pairs(5, &pairs, &store.arena, &graph, &error), error);
    assert_ok(kith_store_graph(&graph, &store, &error), error);
    assert_ok(kith_stored_graph(&store, 5, &graph, &error), error);
    assert_array(graph.offsets, int64_t, 0, 2, 3, 3, 4, 4);
    assert_array(graph.neighbors, int32_t, 1, 3, 0, 0);
    assert_array(graph.weights, float, 2, 5, 2, 5);
    const kith_graph_statistics statistics = kith_describe_graph(&graph);
    assert_int_equal(statistics.edges, 2);
    assert_int_equal(statistics.isolated, 2);
    assert_int_equal(statistics.largest_degree, 2);
    assert_near(statistics.mean_degree, 0.8, 0);

    graph.neighbors[1] = 5;
    assert_int_equal(kith_stored_graph(&store, 5, &graph, &error), KITH_ERR_INPUT);
    assert_int_equal(kith_graph_from_pairs(4, &pairs, &store.arena, &graph, &error),
                     KITH_ERR_INPUT);
    weights[2] = -1;
    assert_int_equal(kith_graph_from_pairs(5, &pairs, &store.arena, &graph, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "edge 3");
    assert_ok(kith_graph_from_pairs(3, &(kith_pairs){0}, &store.arena, &graph, &error), error);
    assert_int_equal(kith_describe_graph(&graph).isolated, 3);
    kith_store_free(&store);
}

static void nearest_links_worked_by_hand(void **state) {
    (void)state;
    kith_store store = {0};
    kith_error error;
    kith_csr graph, links;
    const kith_matrix cohort = matrix_of(&store.arena, 4, 1, (float[]){0, 1, 3, 10});
    const kith_similarity_options options = {.neighbors = 1};
    assert_ok(kith_similarity_graph(&cohort, &options, &store, &graph, NULL, &error), error);
    assert_array(graph.offsets, int64_t, 0, 1, 3, 5, 6);
    assert_array(graph.neighbors, int32_t, 1, 0, 2, 1, 3, 2);
    assert_near(kith_kernel_mu(&store), 0, 0);

    /* The row at 10 would prefer a guest at 4 to its own nearest, but not one at 3. */
    const kith_matrix guests = matrix_of(&store.arena, 3, 1, (float[]){4, 3, -50});
    assert_ok(kith_link_guests(&cohort, &store, &guests, &store.arena, &links, NULL, &error),
              error);
    assert_array(links.offsets, int64_t, 0, 2, 3, 4);
    assert_array(links.neighbors, int32_t, 2, 3, 2, 0);
    kith_store_free(&store);
}

static void guests_join_their_nearest_and_those_who_would_pick_them(void **state) {
    (void)state;
    kith_random random = {.key = 1};
    kith_store store = {0};
    kith_arena *arena = &store.arena;
    kith_error error;
    kith_csr graph, links;
    kith_nearest own, theirs;
    const kith_matrix cohort = lattice_matrix(arena, &random, 450, 9, 6);
    const kith_matrix guests = lattice_matrix(arena, &random, 200, 9, 6);
    const kith_similarity_options options = {0};
    assert_ok(kith_similarity_graph(&cohort, &options, &store, &graph, NULL, &error), error);
    assert_ok(kith_link_guests(&cohort, &store, &guests, arena, &links, NULL, &error), error);
    assert_ok(kith_find_nearest(&cohort, 20, arena, &own, NULL, &error), error);
    assert_ok(kith_find_nearest_to(&cohort, &guests, 20, arena, &theirs, NULL, &error), error);
    for (int32_t g = 0; g < guests.rows; g++)
        for (int32_t m = 0; m < cohort.rows; m++) {
            bool expected = plain_distance(&guests, g, &cohort, m) < own.distances[m * 20 + 19];
            for (int32_t n = 0; n < 20; n++) expected |= theirs.neighbors[g * 20 + n] == m;
            assert_int_equal(linked(&links, g, m), expected);
        }
    kith_store_free(&store);
}

static double spread(const kith_nearest *nearest, int32_t row) {
    double sum = 0;
    for (int32_t n = 0; n < nearest->k; n++) sum += nearest->distances[row * nearest->k + n];
    return sum / nearest->k;
}

/* The paper's formula, as it stands, for every pair. */
static void check_kernel(const kith_matrix *cohort, const kith_matrix *guests, int32_t k, double mu,
                         const kith_csr *graph) {
    kith_arena arena = {0};
    kith_error error;
    kith_nearest own, theirs;
    assert_ok(kith_find_nearest(cohort, k, &arena, &own, NULL, &error), error);
    theirs = own;
    if (guests)
        assert_ok(kith_find_nearest_to(cohort, guests, k, &arena, &theirs, NULL, &error), error);
    for (int32_t g = 0; g < graph->rows; g++)
        for (int32_t m = 0; m < cohort->rows; m++) {
            const double rho = plain_distance(guests ? guests : cohort, g, cohort, m);
            const double sigma = mu * (spread(&theirs, g) + spread(&own, m) + rho) / 3;
            const double weight = exp(-rho * rho / (2 * sigma * sigma)) / (sigma * sqrt(2 * M_PI));
            assert_int_equal(linked(graph, g, m), weight > 1e-9 && (guests || g != m));
        }
    kith_arena_free(&arena);
}

static void the_kernel_meets_its_budget_or_keeps_its_width(void **state) {
    (void)state;
    const kith_similarity_options cases[] = {{KITH_RULE_KERNEL, 20, 0, 0},
                                             {KITH_RULE_KERNEL, 1, 0, 0},
                                             {KITH_RULE_KERNEL, 5, 0, 9000},
                                             {KITH_RULE_KERNEL, 20, 0.2, 0}};
    const int64_t edges[] = {408, 408, 9000, 0};
    kith_random random = {.key = 2};
    for (int trial = 0; trial < KITH_COUNT(cases); trial++) {
        kith_store store = {0};
        kith_error error;
        kith_csr graph, links;
        const kith_matrix cohort = lattice_matrix(&store.arena, &random, 400, 10, 1000);
        const kith_matrix guests = lattice_matrix(&store.arena, &random, 70, 10, 1000);
        omp_set_num_threads(1 + trial);
        assert_ok(kith_similarity_graph(&cohort, &cases[trial], &store, &graph, NULL, &error),
                  error);
        assert_ok(kith_link_guests(&cohort, &store, &guests, &store.arena, &links, NULL, &error),
                  error);
        const double mu = kith_kernel_mu(&store);
        if (cases[trial].mu > 0)
            assert_near(mu, cases[trial].mu, 0);
        else /* two rows that are each other's only neighbour nearly tie with all such pairs */
            assert_in_range(kith_describe_graph(&graph).edges, edges[trial] - 1, edges[trial]);
        assert_true(links.offsets[links.rows] > 0);
        check_kernel(&cohort, NULL, cases[trial].neighbors, mu, &graph);
        check_kernel(&cohort, &guests, cases[trial].neighbors, mu, &links);
        kith_store_free(&store);
    }
}

static kith_status try_kernel(int32_t rows, int32_t levels, double mu, int64_t *edges,
                              kith_error *error) {
    kith_random random = {.key = 3};
    kith_store store = {0};
    kith_csr graph;
    const kith_matrix cohort = lattice_matrix(&store.arena, &random, rows, 3, levels);
    const kith_similarity_options options = {.rule = KITH_RULE_KERNEL, .mu = mu};
    const kith_status status =
        kith_similarity_graph(&cohort, &options, &store, &graph, NULL, error);
    if (status == KITH_OK) *edges = kith_describe_graph(&graph).edges;
    kith_store_free(&store);
    return status;
}

static void the_kernel_takes_tiny_cohorts_and_refuses_dense_graphs(void **state) {
    (void)state;
    kith_error error;
    const int64_t expected[] = {0, 1, 3, 4, 5};
    int64_t edges = -1;
    for (int32_t rows = 1; rows <= 5; rows++) {
        assert_ok(try_kernel(rows, 100, 0, &edges, &error), error);
        assert_int_equal(edges, expected[rows - 1]);
    }
    assert_int_equal(try_kernel(500, 100, 1, &edges, &error), KITH_ERR_USAGE);
    assert_contains(error.message, "200 edges for each patient");
    assert_int_equal(try_kernel(500, 2, 0, &edges, &error), KITH_ERR_INPUT);
    assert_contains(error.message, "alike in every feature");
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_lose_repeats_and_self_loops),
        cmocka_unit_test(nearest_links_worked_by_hand),
        cmocka_unit_test(guests_join_their_nearest_and_those_who_would_pick_them),
        cmocka_unit_test(the_kernel_meets_its_budget_or_keeps_its_width),
        cmocka_unit_test(the_kernel_takes_tiny_cohorts_and_refuses_dense_graphs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
