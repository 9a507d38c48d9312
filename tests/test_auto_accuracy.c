/* `diffusion` and `auto` on made-up cohorts whose best possible score is known. */
#include <math.h>

#include "base/random.h"
#include "support/check.h"
#include "support/patients.h"

static double isolated(const float *x) {
    return 2.5 * x[0] - 1;
}

static double product(const float *x) {
    return 2.5 * x[1] * x[2];
}

static double thresholds(const float *x) {
    return 5 * (x[1] > 0 && x[2] < 0.5f && x[3] > -1) - 3;
}

static double three_columns(const float *x) {
    return 1.5 * (x[0] + x[1] - x[2]);
}

/* The AUC of the true log-odds. */
static double best_auc(test_cohort *cohort, double (*truth)(const float *), int32_t first) {
    float *logits = KITH_NEW(&cohort->arena, float, 2 * cohort->features.rows);
    for (int32_t r = 0; r < cohort->features.rows; r++)
        logits[2 * r + 1] = (float)truth(kith_row(&cohort->features, r));
    return auc_from(cohort, logits, first);
}

static double part_of(const kith_store *fitted, const char *candidate) {
    json_t *description = kith_find_model("auto")->describe(fitted);
    const double part =
        json_real_value(json_object_get(json_object_get(description, "blend"), candidate));
    json_decref(description);
    return part;
}

/* Columns 4 and on share a factor, so the prior favours the very columns that do not matter. */
static void expect_near_best(double (*truth)(const float *), int32_t columns, int32_t labelled,
                             const char *leading) {
    test_cohort cohort;
    start_cohort(&cohort, labelled + 800, columns, 1);
    for (int32_t r = 0; r < cohort.features.rows; r++)
        for (int32_t c = 5; c < columns; c++)
            kith_row(&cohort.features, r)[c] += 0.6f * kith_row(&cohort.features, r)[4];
    diagnose(&cohort, truth);
    const double best = best_auc(&cohort, truth, labelled);
    prepare_cohort(&cohort, NULL);
    kith_store fitted = {0};
    const kith_labels labels = labels_of(&cohort, 0, labelled);
    const float *logits = fit_and_score(&cohort, "auto", &labels, &fitted);
    assert_near(auc_from(&cohort, logits, labelled), best, 0.025);
    assert_true(!leading || part_of(&fitted, leading) > 0.5);

    /* At the right scale, the log-likelihood is level in the slope. */
    double pull = 0, curvature = 0;
    for (int32_t r = labelled; r < cohort.features.rows; r++) {
        const double log_odds = logits[2 * r + 1] - logits[2 * r], risk = 1 / (1 + exp(-log_odds));
        pull += (cohort.classes[r] - risk) * log_odds;
        curvature += risk * (1 - risk) * log_odds * log_odds;
    }
    assert_near(pull / curvature, 0, 0.35);
    kith_store_free(&fitted);
    free_cohort(&cohort);
}

static void one_isolated_column_is_found(void **state) {
    (void)state;
    expect_near_best(isolated, 30, 120, NULL);
}

static void a_product_is_found(void **state) {
    (void)state;
    expect_near_best(product, 20, 500, "sparse");
}

static void joint_thresholds_are_found(void **state) {
    (void)state;
    expect_near_best(thresholds, 10, 800, "boosted");
}

static void a_wide_table_keeps_its_telling_columns(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 900, 1100, 2);
    for (int32_t r = 0; r < 900; r++) cohort.classes[r] = kith_row(&cohort.features, r)[1099] > 0;
    prepare_cohort(&cohort, NULL);
    const kith_labels many = labels_of(&cohort, 0, 600), few = labels_of(&cohort, 0, 60);
    assert_true(auc_from(&cohort, fit_and_score(&cohort, "diffusion", &many, NULL), 600) > 0.97);
    assert_true(auc_from(&cohort, fit_and_score(&cohort, "auto", &few, NULL), 600) > 0.97);
    free_cohort(&cohort);
}

static void several_classes_are_told_apart(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 600, 12, 3);
    cohort.class_count = 4;
    for (int32_t r = 0; r < 600; r++) {
        cohort.classes[r] = r % 4;
        kith_row(&cohort.features, r)[r % 4] += 2;
    }
    prepare_cohort(&cohort, NULL);
    /* A class's own column alone gives Phi(2 / sqrt 2) = 0.921. */
    const kith_labels labels = labels_of(&cohort, 0, 120), one_each = labels_of(&cohort, 0, 4);
    assert_true(auc_from(&cohort, fit_and_score(&cohort, "auto", &labels, NULL), 120) > 0.91);
    assert_true(auc_from(&cohort, fit_and_score(&cohort, "auto", &one_each, NULL), 120) > 0.6);
    free_cohort(&cohort);
}

/* The small classes learn from a sample of the rest, and the large one from all. */
static void each_of_many_classes_keeps_its_odds(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 1200, 3, 5);
    cohort.class_count = 31;
    for (int32_t r = 0; r < 1200; r++) cohort.classes[r] = r % 2 ? 30 : r / 2 % 30;
    prepare_cohort(&cohort, NULL);
    const kith_labels labels = labels_of(&cohort, 0, 1200);
    const float *logits = fit_and_score(&cohort, "diffusion", &labels, NULL);
    for (int32_t k = 0; k < 31; k++) {
        double mean = 0;
        for (int32_t r = 0; r < 1200; r++) mean += logits[r * 31 + k] / 1200;
        assert_near(mean, k == 30 ? 0 : -log(59), 0.15);
    }
    free_cohort(&cohort);
}

/* The mean over disjoint sets of labels from the first half, on the second half. */
static double mean_auc(test_cohort *cohort, int32_t labelled) {
    const int32_t half = cohort->features.rows / 2, sets = (int32_t)kith_min(half / labelled, 40);
    double sum = 0;
    for (int32_t set = 0; set < sets; set++) {
        const kith_labels labels = labels_of(cohort, set * labelled, labelled);
        sum += auc_from(cohort, fit_and_score(cohort, "diffusion", &labels, NULL), half);
    }
    return sum / sets;
}

/* Puts a control and a case in each pair of rows, as far as both last. */
static void alternate_classes(test_cohort *cohort) {
    const kith_matrix *features = &cohort->features;
    for (int32_t r = 0; r < features->rows / 2; r++) {
        int32_t other = r;
        while (other < features->rows / 2 && cohort->classes[other] != r % 2) other++;
        if (other == features->rows / 2) return;
        for (int32_t c = 0; c < features->columns; c++) {
            const float value = kith_row(features, r)[c];
            kith_row(features, r)[c] = kith_row(features, other)[c];
            kith_row(features, other)[c] = value;
        }
        cohort->classes[other] = cohort->classes[r];
        cohort->classes[r] = r % 2;
    }
}

static void directions_help_and_labels_overrule_them(void **state) {
    (void)state;
    static const int8_t right[20] = {1, 1, -1}, wrong[20] = {-1, -1, 1};
    test_cohort cohort;
    start_cohort(&cohort, 1200, 20, 4);
    diagnose(&cohort, three_columns);
    alternate_classes(&cohort);
    const double best = best_auc(&cohort, three_columns, 600);
    prepare_cohort(&cohort, NULL);
    assert_true(mean_auc(&cohort, 2) < best - 0.2);
    cohort.settings.directions = right;
    assert_near(mean_auc(&cohort, 2), best, 0.04);
    cohort.settings.directions = wrong;
    assert_true(mean_auc(&cohort, 2) < 0.5);
    assert_near(mean_auc(&cohort, 200), best, 0.04);
    free_cohort(&cohort);
}

static void the_long_tails_are_taken_for_the_disease_until_labels_say_otherwise(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 1600, 30, 5);
    kith_random random = {.key = 5};
    for (int32_t r = 0; r < 1600; r++) {
        const double illness = kith_normal(&random);
        float *row = kith_row(&cohort.features, r);
        for (int32_t c = 0; c < 12; c++)
            row[c] = (float)((c % 2 ? -1 : 1) * exp(0.5 * (row[c] + 0.5 * illness)));
        cohort.classes[r] = illness + 0.7 * kith_normal(&random) > 0.5;
    }
    alternate_classes(&cohort);
    prepare_cohort(&cohort, NULL);
    const double knowing = mean_auc(&cohort, 2);
    cohort.settings.has_positive = false;
    const double unknowing = mean_auc(&cohort, 2), ample = mean_auc(&cohort, 100);
    assert_true(knowing > unknowing + 0.03);

    /* Without a positive class, the names of the classes mean nothing. */
    for (int32_t r = 0; r < 1600; r++) cohort.classes[r] = !cohort.classes[r];
    assert_near(mean_auc(&cohort, 2), unknowing, 1e-4);
    cohort.settings.has_positive = true;
    assert_near(mean_auc(&cohort, 100), ample, 0.02);
    free_cohort(&cohort);
}

/* Every patient comes eight times, with a diagnosis that is pure chance. Trees can recall it. */
static void a_group_never_vouches_for_itself(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 640, 10, 6);
    int32_t *groups = KITH_NEW(&cohort.arena, int32_t, 640);
    for (int32_t r = 0; r < 640; r++) {
        groups[r] = r % 80;
        cohort.classes[r] = r % 2;
        for (int32_t c = 0; c < 10; c++)
            kith_row(&cohort.features, r)[c] = kith_row(&cohort.features, r % 80)[c];
    }
    prepare_cohort(&cohort, NULL);
    kith_labels labels = labels_of(&cohort, 0, 640);
    const float *deceived = fit_and_score(&cohort, "auto", &labels, NULL);
    labels.train.groups = groups;
    const float *warned = fit_and_score(&cohort, "auto", &labels, NULL);
    double boldness[2] = {0};
    for (int32_t r = 0; r < 640; r++) {
        boldness[0] += fabsf(deceived[2 * r + 1]) / 640;
        boldness[1] += fabsf(warned[2 * r + 1]) / 640;
    }
    assert_true(boldness[0] > 3 && boldness[1] < 1);
    free_cohort(&cohort);
}

static void val_rows_choose_the_blend_and_teach_nothing_else(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 600, 10, 7);
    diagnose(&cohort, product);
    prepare_cohort(&cohort, NULL);
    kith_labels labels = labels_of(&cohort, 0, 300);
    const float *alone = fit_and_score(&cohort, "diffusion", &labels, NULL);
    labels.val = labels_of(&cohort, 300, 300).train;
    assert_memory_equal(alone, fit_and_score(&cohort, "diffusion", &labels, NULL),
                        1200 * sizeof(float));
    kith_store agreeing = {0}, denying = {0};
    fit_and_score(&cohort, "auto", &labels, &agreeing);
    for (int32_t r = 300; r < 600; r++) cohort.classes[r] = !cohort.classes[r];
    fit_and_score(&cohort, "auto", &labels, &denying);
    assert_true(part_of(&agreeing, "sparse") > 0.5 && part_of(&denying, "sparse") == 0);
    kith_store_free(&agreeing);
    kith_store_free(&denying);
    free_cohort(&cohort);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_isolated_column_is_found),
        cmocka_unit_test(a_product_is_found),
        cmocka_unit_test(joint_thresholds_are_found),
        cmocka_unit_test(a_wide_table_keeps_its_telling_columns),
        cmocka_unit_test(several_classes_are_told_apart),
        cmocka_unit_test(each_of_many_classes_keeps_its_odds),
        cmocka_unit_test(directions_help_and_labels_overrule_them),
        cmocka_unit_test(the_long_tails_are_taken_for_the_disease_until_labels_say_otherwise),
        cmocka_unit_test(a_group_never_vouches_for_itself),
        cmocka_unit_test(val_rows_choose_the_blend_and_teach_nothing_else),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
