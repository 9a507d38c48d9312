/* Every split of a grown tree against a search of all the cuts, and both ways down a tree. */
#include <math.h>

#include "models/trees/ensemble.h"
#include "models/trees/grow.h"
#include "support/check.h"
#include "support/matrices.h"

enum { ROWS = 300, COLUMNS = 19, VALUES = 8 };
static const kith_tree_settings SETTINGS = {
    .most_leaves = 12, .tried_columns = COLUMNS, .least_weight = 2, .ridge = 0.5f, .rate = 1};

static double worth_of(double pull, double weight) {
    return pull * pull / (weight + SETTINGS.ridge);
}

/* Of both sides, for the rows that are `at` a node; 0 if a side is too light. */
static double worth_of_cut(const kith_grower *grower, const int32_t *at, int32_t node,
                           int32_t column, float threshold) {
    double pulls[2] = {0}, weights[2] = {0};
    for (int32_t i = 0; i < ROWS; i++) {
        const bool side = kith_row(&grower->samples.values, column)[i] > threshold;
        pulls[side] += at[i] == node ? grower->efforts[i].pull : 0;
        weights[side] += at[i] == node ? grower->efforts[i].weight : 0;
    }
    if (fmin(weights[0], weights[1]) < SETTINGS.least_weight) return 0;
    return worth_of(pulls[0], weights[0]) + worth_of(pulls[1], weights[1]);
}

static void each_split_is_the_best_and_rows_reach_their_leaves(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_random random = {.key = 4};
    int32_t features[COLUMNS], at[ROWS] = {0};
    const kith_samples samples = {kith_new_matrix(&arena, COLUMNS, ROWS), features,
                                  kith_new_matrix(&arena, COLUMNS, KITH_KNOTS)};
    for (int32_t c = 0; c < COLUMNS; c++) {
        features[c] = c;
        for (int32_t k = 0; k < KITH_KNOTS; k++) kith_row(&samples.knots, c)[k] = (float)k / 16;
        for (int32_t i = 0; i < ROWS; i++)
            kith_row(&samples.values, c)[i] = (float)kith_below(&random, VALUES);
    }
    kith_grower grower;
    kith_error error;
    assert_ok(kith_start_grower(&samples, &SETTINGS, 0, &arena, &grower, &error), error);
    for (int32_t i = 0; i < ROWS; i++)
        grower.efforts[i] = (kith_effort){(float)kith_uniform(&random) - 0.5f,
                                          0.1f + (float)kith_uniform(&random) / 4};
    kith_grow_tree(&grower, ROWS);
    assert_int_equal(grower.node_count, 23);

    const kith_matrix due = kith_new_matrix(&arena, COLUMNS, ROWS),
                      credits = kith_new_matrix(&arena, COLUMNS, ROWS);
    for (int32_t n = 0; n < grower.node_count; n++) {
        const kith_node node = grower.nodes[n];
        if (!node.step) continue;
        double best = 0;
        for (int32_t c = 0; c < COLUMNS; c++)
            for (int32_t v = 0; v < VALUES; v++)
                best = fmax(best, worth_of_cut(&grower, at, n, c, (float)v));
        assert_near(worth_of_cut(&grower, at, n, node.feature, node.threshold), best, 1e-4);
        assert_near(node.threshold - floorf(node.threshold), 0.5, 0.1); /* amid the gap */
        for (int32_t i = 0; i < ROWS; i++)
            if (at[i] == n) {
                at[i] += node.step + (kith_row(&samples.values, node.feature)[i] > node.threshold);
                kith_row(&due, node.feature)[i] += grower.nodes[at[i]].value - node.value;
            }
    }
    float scores[ROWS] = {0};
    const kith_ensemble tree = {grower.nodes, (size_t)grower.node_count};
    kith_add_ensemble(&tree, &samples.values, scores);
    for (int32_t i = 0; i < ROWS; i++) assert_true(scores[i] == grower.nodes[at[i]].value);
    kith_credit_ensemble(&tree, &samples.values, &credits);
    for (int32_t c = 0; c < COLUMNS; c++)
        assert_memory_equal(kith_row(&credits, c), kith_row(&due, c), ROWS * sizeof(float));
    kith_arena_free(&arena);
}

/* A comb of 200 teeth is too large to sweep. The tooth at k gives k to the values up to k. */
static void a_large_tree_is_walked(void **state) {
    (void)state;
    enum { TEETH = 200 };
    kith_node nodes[2 * TEETH + 1] = {{0, 1, 0, -1}};
    for (int32_t k = 0; k < TEETH; k++) {
        nodes[2 * k + 1] = (kith_node){0, 0, INFINITY, (float)k};
        nodes[2 * k + 2] = k + 1 < TEETH ? (kith_node){0, 1, (float)k + 1, -1}
                                         : (kith_node){0, 0, INFINITY, TEETH};
    }
    kith_arena arena = {0};
    const kith_matrix values = kith_new_matrix(&arena, 1, ROWS),
                      credits = kith_new_matrix(&arena, 1, ROWS);
    for (int32_t i = 0; i < ROWS; i++) values.values[i] = (float)i - 0.5f;
    const kith_ensemble comb = {nodes, 2 * TEETH + 1};
    float scores[ROWS] = {0};
    assert_true(kith_is_sound_ensemble(&comb, 1));
    kith_add_ensemble(&comb, &values, scores);
    kith_credit_ensemble(&comb, &values, &credits);
    for (int32_t i = 0; i < ROWS; i++) {
        assert_near(scores[i], fmin(i, TEETH), 0);
        assert_near(credits.values[i], scores[i] + 1, 0);
    }
    kith_arena_free(&arena);
}

int main(void) {
    require_cpu_level();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_split_is_the_best_and_rows_reach_their_leaves),
        cmocka_unit_test(a_large_tree_is_walked),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
