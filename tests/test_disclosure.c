/* The summaries behind report.html: right by hand, and never about a few patients. */
#include <math.h>

#include "eval/bands.h"
#include "eval/disclosure.h"
#include "graph/layout.h"
#include "support/check.h"
#include "support/matrices.h"

static void no_small_part_follows_by_subtraction(void **state) {
    (void)state;
    bool shown[4];
    assert_int_equal(kith_choose_shown(4, (int32_t[]){12, 3, 50, 30}, 10, 4, shown), 15);
    assert_memory_equal(shown, ((bool[]){false, false, true, true}), sizeof shown);
    assert_int_equal(kith_choose_shown(2, (int32_t[]){99, 1}, 10, 4, shown), 100);
    assert_int_equal(kith_choose_shown(3, (int32_t[]){10, 0, 10}, 10, 4, shown), 0);
    assert_int_equal(kith_choose_shown(3, (int32_t[]){20, 30, 40}, 10, 1, shown), 50);
}

/* Nine patients can have 5 + 3 + 7 rows. The group of 400 is a site. */
static void visits_raise_the_least_count_of_rows(void **state) {
    (void)state;
    assert_int_equal(kith_least_rows(0, NULL), 10);
    assert_int_equal(kith_least_rows(5, (int32_t[]){1, 5, 400, 3, 1}), 16);
}

static void a_quantile_is_no_single_value(void **state) {
    (void)state;
    float values[40];
    for (int i = 0; i < 40; i++) values[i] = (float)(i * i);
    assert_near(kith_pooled_quantile(40, values, 0.25, 10), 98.5, 1e-9); /* 5 to 14 */
    assert_true(isnan(kith_pooled_quantile(39, values, 0.25, 10)));
    assert_true(isnan(kith_pooled_quantile(19, values, 0.5, 10)));
}

static void bands_are_large_and_keep_the_figures(void **state) {
    (void)state;
    enum { MOST = 300 };
    for (uint64_t seed = 0; seed < 50; seed++) {
        kith_random random = {.key = seed};
        const int32_t count = 60 + (int32_t)kith_below(&random, MOST - 60);
        double risks[MOST][2];
        int32_t rows[MOST], classes[MOST], cases = 0, found = 0, alarms = 0;
        for (int32_t i = 0; i < count; i++) {
            const double risk = seed % 2 ? kith_uniform(&random) : 0.1 + 0.2 * (i % 5);
            risks[i][0] = 1 - (risks[i][1] = risk);
            rows[i] = i;
            cases += classes[i] = kith_uniform(&random) < risk;
            *(classes[i] ? &found : &alarms) += risk >= 0.4;
        }
        const kith_judged_risks judged = {
            count, 2, risks[0], {count, rows, classes, rows}, .prevalence = (double[]){0.9, 0.1}};
        kith_arena arena = {0};
        const kith_question question = kith_ask_about(&judged, 1, &arena);
        const kith_bands bands = kith_cut_bands(&question, 10, 0.4, &arena);
        kith_band flagged = {0}, cleared = {0};
        for (int32_t i = 0; i < bands.count; i++) {
            assert_true(bands.items[i].size >= 10);
            kith_band *side = bands.items[i].cut > 0.4 - 1e-9 ? &flagged : &cleared;
            *side = kith_joined(*side, bands.items[i]);
        }
        assert_int_equal(flagged.size, found + alarms);
        assert_int_equal(flagged.size + cleared.size, count);

        const double hits = 0.1 * found / cases, misses = 0.1 - hits,
                     wrong = 0.9 * alarms / (count - cases);
        const kith_decisions figures = kith_judge_decisions(&question, flagged, cleared);
        assert_near(figures.positive_value.value, hits / (hits + wrong), 1e-9);
        assert_near(figures.negative_value.value, 1 - misses / (1 - hits - wrong), 1e-9);
        assert_near(kith_net_benefit(flagged, kith_joined(flagged, cleared), 0.4),
                    hits - wrong * 0.4 / 0.6, 1e-9);
        kith_arena_free(&arena);
    }
}

static void each_dot_of_the_map_is_a_group(void **state) {
    (void)state;
    for (int32_t rows = 40; rows < 4000; rows = rows * 2 + 19) {
        kith_arena arena = {0};
        kith_random random = {.key = (uint64_t)rows};
        const kith_matrix features = normal_matrix(&arena, &random, rows, 5);
        for (int32_t row = 0; row < rows; row++) {
            kith_row(&features, row)[3] *= -4;
            kith_row(&features, row)[1] *= 2;
        }
        const kith_csr graph = random_graph(&arena, &random, rows, 3 * rows);
        const kith_group_layout layout = kith_lay_out_groups(&features, &graph, 10, &arena);
        int32_t *sizes = KITH_NEW(&arena, int32_t, layout.count);
        for (int32_t row = 0; row < rows; row++) sizes[layout.groups[row]]++;
        assert_in_range(layout.count, 4, 150);
        assert_true(layout.leading[0] == 3 && layout.leading[1] == 1);
        for (int32_t group = 0; group < layout.count; group++) assert_true(sizes[group] >= 10);
        kith_arena_free(&arena);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(no_small_part_follows_by_subtraction),
        cmocka_unit_test(visits_raise_the_least_count_of_rows),
        cmocka_unit_test(a_quantile_is_no_single_value),
        cmocka_unit_test(bands_are_large_and_keep_the_figures),
        cmocka_unit_test(each_dot_of_the_map_is_a_group),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
