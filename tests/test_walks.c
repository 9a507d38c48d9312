/* Alias tables, random walks and the Huffman tree, against frequencies and a worked case. */
#include <math.h>

#include "base/numbers.h"
#include "base/random.h"
#include "embed/huffman.h"
#include "graph/build.h"
#include "graph/walks.h"
#include "support/check.h"

enum { NODES = 6, DRAWS = 20000 };

static void check_frequency(int32_t seen, int32_t draws, double chance) {
    assert_near(seen, draws * chance, 4.5 * sqrt(draws * chance * (1 - chance)) + (chance > 0));
}

static void an_alias_table_draws_by_weight(void **state) {
    (void)state;
    const double weights[] = {0, 16, 1, 0, 81, 1e-30, 256, 0}, roots[] = {0, 2, 1, 0, 3, 0, 4, 0};
    kith_arena arena = {0};
    const kith_alias *table = kith_new_alias(&arena, KITH_COUNT(weights), weights, 0.25);
    int32_t seen[KITH_COUNT(weights)] = {0};
    for (uint64_t i = 0; i < DRAWS; i++)
        seen[kith_draw_alias(table, KITH_COUNT(weights), kith_derive(1, i))]++;
    for (int i = 0; i < KITH_COUNT(weights); i++) check_frequency(seen[i], DRAWS, roots[i] / 10);
    kith_arena_free(&arena);
}

/* Read one way, node 5 is a dead end, and only 0 and 1 link to each other. */
static const int32_t FROM[] = {0, 1, 0, 1, 1, 1, 2, 3, 4, 0}, TO[] = {1, 0, 2, 2, 3, 4, 3, 0, 5, 5};
static const float WEIGHTS[] = {3, 2, 1, 0.5f, 4, 1, 2, 1, 1, 0.25f};

static void check_steps(const kith_csr *graph, double p, double q) {
    double weight[NODES][NODES] = {{0}};
    for (int32_t a = 0; a < NODES; a++)
        for (int64_t link = graph->offsets[a]; link < graph->offsets[a + 1]; link++)
            weight[a][graph->neighbors[link]] = graph->weights ? graph->weights[link] : 1;
    kith_arena arena = {0};
    kith_error error;
    kith_walker walker;
    assert_ok(kith_new_walker(graph, p, q, &arena, &walker, &error), error);

    /* By the last node, or NODES at the first step; the present one; and the next. */
    int32_t seen[NODES + 1][NODES][NODES] = {{{0}}}, walk[5];
    for (int32_t i = 0; i < DRAWS; i++) {
        const int32_t length = kith_walk(&walker, i % NODES, KITH_COUNT(walk), (uint64_t)i, walk);
        assert_int_equal(walk[0], i % NODES);
        assert_true(length == KITH_COUNT(walk) || kith_degree(graph, walk[length - 1]) == 0);
        for (int s = 1; s < length; s++) seen[s > 1 ? walk[s - 2] : NODES][walk[s - 1]][walk[s]]++;
    }
    for (int last = 0; last <= NODES; last++)
        for (int node = 0; node < NODES; node++) {
            double biased[NODES], total = 0;
            int32_t steps = 0;
            for (int x = 0; x < NODES; x++) {
                const double divisor = last == NODES || weight[last][x] > 0 ? 1 : x == last ? p : q;
                total += biased[x] = weight[node][x] / divisor;
                steps += seen[last][node][x];
            }
            for (int x = 0; steps && x < NODES; x++)
                check_frequency(seen[last][node][x], steps, biased[x] / total);
        }
    kith_arena_free(&arena);
}

static void steps_have_the_frequencies_of_node2vec(void **state) {
    (void)state;
    const double biases[][2] = {{1, 1}, {0.25, 4}, {4, 0.25},   {0.25, 0.5},
                                {3, 1}, {50, 100}, {1e6, 1e-6}, {1e-6, 1e6}};
    for (int kind = 0; kind < 4; kind++) {
        const kith_pairs pairs = {KITH_COUNT(FROM), FROM, TO, kind & 1 ? WEIGHTS : NULL};
        kith_arena arena = {0};
        kith_error error;
        kith_csr graph;
        assert_ok(kind & 2 ? kith_links_from_pairs(NODES, NODES, &pairs, &arena, &graph, &error)
                           : kith_graph_from_pairs(NODES, &pairs, &arena, &graph, &error),
                  error);
        for (int i = 0; i < KITH_COUNT(biases); i++)
            check_steps(&graph, biases[i][0], biases[i][1]);
        kith_arena_free(&arena);
    }
}

static void the_tree_is_huffmans(void **state) {
    (void)state;
    const double counts[] = {45, 13, 0, 12, 16, 9, 5};
    const int32_t depths[] = {1, 3, 0, 3, 3, 4, 4};
    kith_arena arena = {0};
    const kith_huffman tree = kith_new_huffman(&arena, KITH_COUNT(counts), counts);
    assert_int_equal(tree.forks, 5);
    assert_int_equal(tree.depth, 4);
    uint32_t taken = 0;
    for (int leaf = 0; leaf < KITH_COUNT(counts); leaf++) {
        int32_t depth = 0;
        for (int32_t branch = tree.to_leaf[leaf]; branch >= 0; branch = tree.to_fork[branch / 2]) {
            taken |= 1u << branch;
            depth++;
        }
        assert_int_equal(depth, depths[leaf]);
    }
    assert_int_equal(taken, (1 << 10) - 1);
    kith_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(an_alias_table_draws_by_weight),
                                       cmocka_unit_test(steps_have_the_frequencies_of_node2vec),
                                       cmocka_unit_test(the_tree_is_huffmans)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
