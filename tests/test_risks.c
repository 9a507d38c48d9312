/* Calibration, prevalence and performance, against cases whose answer is known. */
#include <math.h>

#include "base/random.h"
#include "eval/calibration.h"
#include "eval/folds.h"
#include "eval/performance.h"
#include "eval/selection.h"
#include "eval/softmax.h"
#include "support/check.h"

static const int32_t EACH_ALONE[] = {0, 1, 2, 3, 4, 5, 6, 7};

static kith_performance judge(const double *positive_risks, const int32_t *classes,
                              const int32_t *folds, double prevalence) {
    double risks[16];
    for (int i = 0; i < 8; i++) risks[2 * i] = 1 - (risks[2 * i + 1] = positive_risks[i]);
    const kith_judged_risks judged = {8,     2,
                                      risks, {8, EACH_ALONE, classes, EACH_ALONE},
                                      folds, (const double[]){1 - prevalence, prevalence}};
    kith_performance figures;
    kith_error error;
    assert_ok(kith_measure_performance(&judged, &figures, &error), error);
    return figures;
}

static void figures_match_a_hand_worked_case(void **state) {
    (void)state;
    const double risks[] = {0.1, 0.1, 0.1, 0.1, 0.9, 0.9, 0.9, 0.9};
    const kith_performance figures = judge(risks, (int32_t[]){0, 0, 0, 1, 0, 1, 1, 1}, NULL, 0.2);
    assert_near(figures.auc.value, (9 + 6 * 0.5) / 16, 1e-12);
    assert_near(figures.brier, (3 * 0.01 + 0.81) / 4, 1e-12);
    assert_near(figures.baseline_brier, 0.16, 1e-12);
    assert_near(figures.slope, log(3) / log(9), 1e-4); /* odds of 3 where 9 were claimed */

    const kith_performance perfect = judge(risks, (int32_t[]){0, 0, 0, 0, 1, 1, 1, 1}, NULL, 0.2);
    assert_near(perfect.auc.value, 1, 0);
    assert_true(perfect.auc.low < 0.7 && isnan(perfect.slope));
}

static void only_one_folds_risks_are_ranked_together(void **state) {
    (void)state;
    const double risks[] = {0.1, 0.2, 0.3, 0.4, 0.6, 0.7, 0.8, 0.9};
    const int32_t classes[] = {0, 1, 1, 1, 0, 0, 0, 1}, folds[] = {0, 0, 0, 0, 1, 1, 1, 1};
    assert_near(judge(risks, classes, NULL, 0.5).auc.value, 7.0 / 16, 1e-12);
    const kith_performance figures = judge(risks, classes, folds, 0.25);
    assert_near(figures.auc.value, 1, 0);
    assert_near(figures.brier, (0.75 * (0.01 + 0.36 + 0.49 + 0.64) + 0.25 * 1.5) / 4, 1e-12);
}

/* Each site has its own rate of cases around the 50% that the risks give. Returns how many of 200
 * intervals of observed over expected hold 1. */
static int covered_with_sites(int32_t sites, double spread) {
    enum { PATIENTS = 240 };
    static double risks[2 * PATIENTS];
    static int32_t rows[PATIENTS], classes[PATIENTS], groups[PATIENTS];
    int covered = 0;
    for (uint64_t draw = 0; draw < 200; draw++) {
        kith_random random = {.key = draw};
        double rate = 0;
        for (int32_t i = 0; i < PATIENTS; i++) {
            if (i % (PATIENTS / sites) == 0) rate = 0.5 + spread * kith_normal(&random);
            risks[2 * i] = risks[2 * i + 1] = 0.5;
            rows[i] = i;
            groups[i] = i / (PATIENTS / sites);
            classes[i] = kith_uniform(&random) < rate;
        }
        const kith_judged_risks judged = {
            PATIENTS, 2, risks, {PATIENTS, rows, classes, groups}, NULL, (double[]){0.5, 0.5}};
        kith_performance figures;
        kith_error error;
        assert_ok(kith_measure_performance(&judged, &figures, &error), error);
        const kith_interval ratio = figures.observed_over_expected;
        covered += ratio.low < 1 && ratio.high > 1;
    }
    return covered;
}

static void intervals_hold_with_few_groups(void **state) {
    (void)state;
    assert_in_range(covered_with_sites(1, 0), 182, 198);
    assert_in_range(covered_with_sites(3, 0.12), 182, 199);
    assert_in_range(covered_with_sites(8, 0.12), 182, 198);
}

static void shares_are_matched_where_the_classes_are_far_apart(void **state) {
    (void)state;
    const float values[] = {9, 0, 0, 8, 0, 0, 0, 9, 0, 0, 0, 9};
    const double shares[] = {0.05, 0.7, 0.25};
    double offsets[3] = {0}, scratch[15], risks[3], means[3] = {0};
    kith_match_shares(&(kith_scores){4, 3, values}, 3, shares, offsets, scratch);
    for (int row = 0; row < 4; row++) {
        kith_softmax(3, values + 3 * row, 3, offsets, risks);
        for (int k = 0; k < 3; k++) means[k] += risks[k] / 4;
    }
    for (int k = 0; k < 3; k++) assert_near(means[k], shares[k], 1e-4);
}

enum { ROWS = 1500, FEATURES = 12, MOST_CLASSES = 3 };

/* In feature k, class k lies `shift` above the others. That feature is also its logit, times 7. */
typedef struct {
    int32_t class_count;
    double shares[MOST_CLASSES], shift;
    int32_t per_class; /* labels; or 0 for the first `at_random` rows */
    int32_t at_random;
    double stated, least; /* no row is labelled whose last feature is below a `least` above 0 */
} scenario;

typedef struct {
    double share, mean_risk, slope; /* of class 1; the slope is 1 when it is right */
    kith_interval estimate;
    bool differs;
} finding;

static finding simulate(const scenario *plan, uint64_t seed) {
    kith_arena arena = {0};
    kith_random random = {.key = seed};
    const int64_t classes = plan->class_count;
    const kith_matrix features = kith_new_matrix(&arena, ROWS, FEATURES);
    static float logits[ROWS * MOST_CLASSES], scores[ROWS * MOST_CLASSES];
    static int32_t rows[ROWS], labels[ROWS], witness[ROWS];
    int32_t count = 0, taken[MOST_CLASSES] = {0};
    finding found = {0};
    for (int32_t row = 0; row < ROWS; row++) {
        int32_t k = 0;
        for (double lot = kith_uniform(&random); (lot -= plan->shares[k]) > 0;) k++;
        float *values = kith_row(&features, row);
        for (int32_t f = 0; f < FEATURES; f++)
            values[f] = (float)(kith_normal(&random) +
                                (f < classes ? plan->shift * ((f == k) - plan->shares[f]) : 0));
        for (int32_t j = 0; j < classes; j++)
            scores[row * classes + j] = logits[row * classes + j] = 7 * values[j];
        found.share += (k == 1) / (double)ROWS;
        if (plan->least > 0 && values[FEATURES - 1] < plan->least) continue;
        if (plan->per_class ? taken[k]++ >= plan->per_class : row >= plan->at_random) continue;
        rows[count] = row;
        labels[count++] = k;
    }

    double shifts[MOST_CLASSES], risks[MOST_CLASSES];
    kith_scoring fit = {.scores = scores, .shifts = shifts};
    kith_standardise(&fit, ROWS, plan->class_count);
    const kith_calibration_input input = {ROWS, plan->class_count,           &fit,    &fit,
                                          1,    {count, rows, labels, rows}, witness, plan->stated};
    kith_calibration result;
    kith_selection selection;
    kith_error error;
    assert_ok(kith_calibrate(&input, &arena, &result, &error), error);
    assert_ok(kith_test_selection(&features, &input.known, plan->class_count, result.in_unlabelled,
                                  &selection, &error),
              error);
    for (int32_t row = 0; row < ROWS; row++) {
        kith_softmax(plan->class_count, logits + row * classes, result.slope, result.offsets,
                     risks);
        found.mean_risk += risks[1] / ROWS;
    }
    found.slope = plan->shift / (7 * result.slope);
    found.estimate = result.in_cohort[1];
    found.differs = selection.differs;
    kith_arena_free(&arena);
    return found;
}

/* Over many draws, with no false alarm. */
static void assert_calibrated(scenario plan, double most_error) {
    enum { DRAWS = 30 };
    double error = 0, slope = 0;
    int covered = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        const finding found = simulate(&plan, (uint64_t)draw);
        error += fabs(found.mean_risk - found.share) / DRAWS;
        slope += found.slope / DRAWS;
        covered +=
            found.estimate.low - 1e-9 <= found.share && found.share <= found.estimate.high + 1e-9;
        assert_false(found.differs);
    }
    assert_near(error, 0, most_error);
    assert_near(slope, 1, 0.15);
    assert_true(covered >= DRAWS - 4);
}

static void balanced_labels_find_a_rarer_condition(void **state) {
    (void)state;
    assert_calibrated((scenario){2, {0.8, 0.2}, 1, .per_class = 100}, 0.055);
    assert_calibrated((scenario){2, {0.8, 0.2}, 1, .per_class = 100, .stated = 0.2}, 0.015);
    assert_calibrated((scenario){3, {0.6, 0.15, 0.25}, 1.5, .per_class = 100}, 0.035);
}

static void a_random_sample_keeps_its_own_share(void **state) {
    (void)state;
    /* The scores alone would miss by 0.07. */
    assert_calibrated((scenario){2, {0.7, 0.3}, 0.5, .at_random = 300}, 0.025);
    assert_calibrated((scenario){2, {0.7, 0.3}, 0.5, .at_random = ROWS - 50}, 0.003);
    assert_calibrated((scenario){2, {0.7, 0.3}, 0.5, .at_random = ROWS}, 1e-6);
}

static void referral_is_noticed(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 5; seed++)
        assert_true(
            simulate(&(scenario){2, {0.7, 0.3}, 1, .per_class = 25, .least = 0.3}, seed).differs);
}

static void a_rare_flag_among_few_labels_is_no_selection(void **state) {
    (void)state;
    kith_arena arena = {0};
    const kith_matrix features = kith_new_matrix(&arena, ROWS, 1);
    const int32_t rows[] = {0, 1, 100, 2}, classes[] = {1, 0, 1, 0};
    const kith_interval shares[] = {{0.5, 0.4, 0.6}, {0.5, 0.4, 0.6}};
    for (int32_t row = 0; row < ROWS; row++) *kith_row(&features, row) = row % 100 ? -0.1f : 9.9f;
    for (int32_t count = 2; count <= 4; count += 2) {
        const kith_examples known = {count, rows, classes, rows};
        kith_selection selection;
        kith_error error;
        assert_ok(kith_test_selection(&features, &known, 2, shares, &selection, &error), error);
        assert_false(selection.differs);
    }
    kith_arena_free(&arena);
}

/* Every row is as far out as any other, and no feature's mean tells the labelled ones apart. */
static void rows_that_stand_for_many_are_noticed(void **state) {
    (void)state;
    enum { COLUMNS = 16, LABELS = 40 };
    kith_arena arena = {0};
    const kith_matrix features = kith_new_matrix(&arena, ROWS, COLUMNS);
    kith_random random = {.key = 1};
    for (int32_t row = 0; row < ROWS; row++)
        for (int32_t c = 0; c < COLUMNS; c++)
            kith_row(&features, row)[c] = (row % 5 ? kith_below(&random, 2) : row % 2) ? 1 : -1;
    const kith_interval shares[] = {{0.5, 0.4, 0.6}, {0.5, 0.4, 0.6}};
    for (int32_t step = 1; step <= 5; step += 4) {
        int32_t rows[LABELS], classes[LABELS];
        for (int32_t i = 0; i < LABELS; i++) {
            rows[i] = i * step;
            classes[i] = i < LABELS / 2;
        }
        const kith_examples known = {LABELS, rows, classes, rows};
        kith_selection selection;
        kith_error error;
        assert_ok(kith_test_selection(&features, &known, 2, shares, &selection, &error), error);
        assert_int_equal(selection.differs, step == 5);
        assert_true(!selection.differs || selection.feature == KITH_CONFORMITY);
    }
    kith_arena_free(&arena);
}

static void folds_keep_groups_whole_and_classes_even(void **state) {
    (void)state;
    enum { COUNT = 90, FOLDS = 5 };
    int32_t classes[COUNT], groups[COUNT], folds[COUNT], held[FOLDS][2] = {{0}};
    for (int32_t i = 0; i < COUNT; i++) {
        groups[i] = i < 60 ? i % 20 : i;
        classes[i] = i >= 80;
    }
    kith_error error;
    assert_ok(kith_assign_folds(&(kith_examples){COUNT, NULL, classes, groups}, 2, FOLDS, 1, folds,
                                &error),
              error);
    for (int32_t i = 0; i < COUNT; i++) {
        assert_int_equal(folds[i], folds[groups[i]]);
        held[folds[i]][classes[i]]++;
    }
    for (int fold = 0; fold < FOLDS; fold++) assert_true(held[fold][0] == 16 && held[fold][1] == 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(figures_match_a_hand_worked_case),
        cmocka_unit_test(only_one_folds_risks_are_ranked_together),
        cmocka_unit_test(intervals_hold_with_few_groups),
        cmocka_unit_test(shares_are_matched_where_the_classes_are_far_apart),
        cmocka_unit_test(balanced_labels_find_a_rarer_condition),
        cmocka_unit_test(a_random_sample_keeps_its_own_share),
        cmocka_unit_test(referral_is_noticed),
        cmocka_unit_test(rows_that_stand_for_many_are_noticed),
        cmocka_unit_test(a_rare_flag_among_few_labels_is_no_selection),
        cmocka_unit_test(folds_keep_groups_whole_and_classes_even),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
