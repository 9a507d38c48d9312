#include <math.h>
#include <string.h>

#include "eval/draw.h"
#include "eval/estimate.h"
#include "support/check.h"

/* Every fifth row is unlabelled, and a quarter of the others are ill. */
static kith_cohort make_cohort(int32_t rows, int32_t group_size) {
    static const char *names[] = {"well", "ill"};
    kith_cohort cohort = {.rows = rows, .class_count = 2, .class_names = names};
    cohort.classes = KITH_NEW(&cohort.arena, int32_t, rows);
    if (group_size) cohort.groups = KITH_NEW(&cohort.arena, int32_t, rows);
    for (int32_t row = 0; row < rows; row++) {
        cohort.classes[row] = row % 5 == 4 ? KITH_UNLABELLED : row % 5 == 3;
        if (group_size) cohort.groups[row] = row / group_size;
    }
    return cohort;
}

static kith_draw draw_of(kith_cohort *cohort, bool with_val, uint64_t seed, int32_t repeat) {
    kith_draw draw;
    kith_error error;
    assert_ok(kith_draw_split(cohort, with_val, seed, repeat, &cohort->arena, &draw, &error),
              error);
    return draw;
}

static int32_t count_ill(const kith_examples *examples) {
    int32_t count = 0;
    for (int32_t i = 0; i < examples->count; i++) count += examples->classes[i];
    return count;
}

/* No row is drawn twice, no group lies in two parts, and each row has its own label. */
static void check_parts(kith_cohort *cohort, const kith_draw *draw) {
    const kith_examples *parts[] = {&draw->pool, &draw->val, &draw->test};
    bool *drawn = KITH_NEW(&cohort->arena, bool, cohort->rows);
    int *sides = KITH_NEW(&cohort->arena, int, cohort->rows);
    for (int p = 0; p < 3; p++)
        for (int32_t i = 0; i < parts[p]->count; i++) {
            const int32_t row = parts[p]->rows[i];
            assert_false(drawn[row]);
            drawn[row] = true;
            assert_in_range(cohort->classes[row], 0, 1);
            assert_int_equal(parts[p]->classes[i], cohort->classes[row]);
            if (!cohort->groups) continue;
            assert_int_equal(parts[p]->groups[i], cohort->groups[row]);
            int *side = &sides[cohort->groups[row]];
            assert_true(*side == 0 || *side == p + 1);
            *side = p + 1;
        }
}

static void a_large_cohort_gets_the_papers_sizes(void **state) {
    (void)state;
    kith_cohort cohort = make_cohort(5000, 0);
    const kith_draw paper = draw_of(&cohort, true, 1, 0), plain = draw_of(&cohort, false, 1, 0);
    check_parts(&cohort, &paper);
    assert_int_equal(paper.test.count, 1000);
    assert_int_equal(count_ill(&paper.test), 250);
    assert_int_equal(paper.val.count, 500);
    assert_int_equal(paper.most_per_class, 1000 - 250 - 125);
    assert_int_equal(plain.val.count, 0);
    const kith_labels labels = kith_drawn_labels(&paper, 7);
    assert_int_equal(labels.train.count, 14);
    assert_int_equal(count_ill(&labels.train), 7);

    const size_t size = 1000 * sizeof(int32_t);
    assert_memory_equal(paper.test.rows, plain.test.rows, size);
    assert_memory_not_equal(paper.test.rows, draw_of(&cohort, true, 1, 1).test.rows, size);
    assert_memory_not_equal(paper.test.rows, draw_of(&cohort, true, 2, 0).test.rows, size);
    kith_arena_free(&cohort.arena);
}

/* Of the 32 ill rows, 8 are drawn for training, and a third for testing. */
static void every_row_has_the_same_chance(void **state) {
    (void)state;
    kith_cohort cohort = make_cohort(160, 0);
    int trained[160] = {0}, tested[160] = {0};
    for (int32_t repeat = 0; repeat < 1000; repeat++) {
        const kith_draw draw = draw_of(&cohort, false, 0, repeat);
        assert_int_equal(draw.test.count, 42);
        for (int32_t i = 0; i < 16; i++) trained[draw.pool.rows[i]]++;
        for (int32_t i = 0; i < 42; i++) tested[draw.test.rows[i]]++;
    }
    for (int row = 3; row < 160; row += 5) {
        assert_near(trained[row], 250, 60);
        assert_near(tested[row], 330, 70);
    }
    kith_arena_free(&cohort.arena);
}

static void groups_stay_on_one_side(void **state) {
    (void)state;
    const int32_t sizes[] = {3, 7, 40, 200};
    for (int32_t trial = 0; trial < 40; trial++) {
        kith_cohort cohort = make_cohort(600, sizes[trial % 4]);
        const kith_draw draw = draw_of(&cohort, true, 0, trial);
        check_parts(&cohort, &draw);
        assert_int_equal(draw.test.count, 160);
        assert_int_equal(draw.val.count, 80);
        kith_arena_free(&cohort.arena);
    }
}

static void too_few_rows_or_groups_are_named(void **state) {
    (void)state;
    kith_draw draw;
    kith_error error;
    kith_cohort sites = make_cohort(600, 300), tiny = make_cohort(7, 0);
    assert_int_equal(draw_of(&sites, false, 0, 0).most_per_class, 60);
    assert_int_equal(kith_draw_split(&sites, true, 0, 0, &sites.arena, &draw, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "too few groups");
    assert_int_equal(kith_draw_split(&tiny, false, 0, 0, &tiny.arena, &draw, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "'ill' has too few labelled rows");
    kith_arena_free(&sites.arena);
    kith_arena_free(&tiny.arena);
}

static void a_cohorts_own_split_is_kept(void **state) {
    (void)state;
    kith_cohort cohort = make_cohort(100, 0);
    cohort.splits = KITH_NEW(&cohort.arena, kith_split, 100);
    for (int32_t row = 0; row < 90; row++)
        cohort.splits[row] = row < 50   ? KITH_SPLIT_TRAIN
                             : row < 60 ? KITH_SPLIT_VAL
                                        : KITH_SPLIT_TEST;
    kith_draw draw = draw_of(&cohort, false, 0, 3);
    check_parts(&cohort, &draw);
    assert_int_equal(draw.most_per_class, 10);
    assert_int_equal(draw.val.count, 8);
    assert_int_equal(draw.test.count, 24);
    for (int32_t i = 0; i < draw.pool.count; i++) assert_in_range(draw.pool.rows[i], 0, 49);
    memset(cohort.splits + 60, 0, 30 * sizeof *cohort.splits);
    kith_error error;
    assert_int_equal(kith_draw_split(&cohort, false, 0, 0, &cohort.arena, &draw, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "as test");
    kith_arena_free(&cohort.arena);
}

/* Student's sleep data, whose paired interval is 0.7001 to 2.4599, and t from printed tables. */
static void intervals_match_the_textbook(void **state) {
    (void)state;
    const double first[] = {0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0};
    const double second[50] = {1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4};
    const kith_estimate gap = kith_estimate_mean(10, second, first);
    assert_near(gap.mean - gap.margin, 0.7001, 1e-4);
    assert_near(gap.mean + gap.margin, 2.4599, 1e-4);
    const int32_t counts[] = {2, 3, 5, 50};
    const double critical[] = {12.7062, 4.3027, 2.7764, 2.0096};
    for (int i = 0; i < 4; i++) {
        const kith_estimate estimate = kith_estimate_mean(counts[i], second, NULL);
        assert_near(estimate.margin / estimate.standard_error, critical[i], 1e-4);
    }
    assert_true(isnan(kith_estimate_mean(1, second, NULL).margin));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_large_cohort_gets_the_papers_sizes),
        cmocka_unit_test(every_row_has_the_same_chance),
        cmocka_unit_test(groups_stay_on_one_side),
        cmocka_unit_test(too_few_rows_or_groups_are_named),
        cmocka_unit_test(a_cohorts_own_split_is_kept),
        cmocka_unit_test(intervals_match_the_textbook),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
