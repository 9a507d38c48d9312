/* What `diffusion` and `auto` promise whatever the data: exactness, independence and safety. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "graph/build.h"
#include "models/auto/choose.h"
#include "models/auto/formula.h"
#include "support/check.h"
#include "support/matrices.h"
#include "support/patients.h"

static double mixed(const float *x) {
    return x[0] + 2.5 * x[1] * x[2] + 3 * (x[3] > 0.5f) - 1;
}

static void start_usual(test_cohort *cohort) {
    start_cohort(cohort, 500, 6, 1);
    diagnose(cohort, mixed);
    prepare_cohort(cohort, NULL);
}

static kith_status score(const test_cohort *cohort, const kith_store *fitted, kith_query query,
                         float *logits) {
    const kith_model *model = kith_find_model("auto");
    return model->score(model, &cohort->data, fitted, 2, &query, logits, NULL, NULL);
}

static kith_patients view_everyone(test_cohort *cohort) {
    const kith_query query = {.count = cohort->features.rows, .members = cohort->everyone};
    kith_space space;
    kith_patients patients;
    kith_error error;
    assert_ok(kith_load_space(&cohort->data, &space, &error), error);
    assert_ok(kith_view_patients(&space, &query, &cohort->arena, &patients, NULL, &error), error);
    return patients;
}

static void ranks_undo_a_skew(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 3000, 2, 2);
    for (int32_t r = 0; r < 3000; r++)
        kith_row(&cohort.features, r)[1] = expf(2 * kith_row(&cohort.features, r)[0]);
    cohort.settings.unlinked = true;
    prepare_cohort(&cohort, NULL);
    const kith_patients patients = view_everyone(&cohort);
    for (int32_t r = 0; r < 3000; r++) {
        const float normal = kith_row(&cohort.features, r)[0];
        if (fabsf(normal) < 2) assert_near(kith_row(&patients.own, r)[1], normal, 0.1);
        assert_true(kith_row(&patients.near, r)[1] == 0);
    }
    free_cohort(&cohort);
}

static void a_users_graph_gives_weighted_means(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 4, 1, 3);
    const kith_pairs pairs = {2, (int32_t[]){0, 0}, (int32_t[]){1, 2}, (float[]){100, 300}};
    kith_csr graph;
    kith_error error;
    assert_ok(kith_graph_from_pairs(4, &pairs, &cohort.arena, &graph, &error), error);
    prepare_cohort(&cohort, &graph);
    const kith_patients patients = view_everyone(&cohort);
    double x[4];
    for (int32_t r = 0; r < 4; r++) x[r] = kith_row(&patients.own, r)[0];
    const double means[] = {x[0] / 3 + x[1] / 6 + x[2] / 2, (x[0] + x[1]) / 2, (x[0] + x[2]) / 2,
                            x[3]};
    const double middle = (means[0] + means[1] + means[2] + means[3]) / 4;
    for (int32_t r = 0; r < 4; r++)
        assert_near(kith_row(&patients.near, r)[0], means[r] - middle, 1e-5);
    free_cohort(&cohort);
}

static void threads_change_no_bit(void **state) {
    (void)state;
    const int threads = omp_get_max_threads();
    test_cohort cohorts[2];
    const float *logits[2];
    for (int i = 0; i < 2; i++) {
        omp_set_num_threads(1 + 2 * i);
        start_usual(&cohorts[i]);
        const kith_labels labels = labels_of(&cohorts[i], 0, 300);
        logits[i] = fit_and_score(&cohorts[i], "auto", &labels, NULL);
    }
    omp_set_num_threads(threads);
    assert_memory_equal(logits[0], logits[1], 1000 * sizeof(float));
    for (int i = 0; i < 2; i++) free_cohort(&cohorts[i]);
}

static void a_guest_is_scored_by_itself(void **state) {
    (void)state;
    test_cohort cohort;
    start_usual(&cohort);
    kith_store fitted = {0};
    const kith_labels labels = labels_of(&cohort, 0, 400);
    const float *members = fit_and_score(&cohort, "auto", &labels, &fitted);
    const kith_matrix guests = kith_new_matrix(&cohort.arena, 300, 6);
    memcpy(guests.values, cohort.features.values, (size_t)guests.stride * 300 * sizeof(float));
    kith_row(&guests, 299)[0] = 1e12f;
    float together[600], alone[2];
    assert_int_equal(score(&cohort, &fitted, (kith_query){300, NULL, &guests}, together), KITH_OK);
    assert_true(fabsf(together[599]) < 30);
    for (int32_t g = 0; g < 299; g += 7) {
        const kith_matrix guest = row_of(&guests, g);
        assert_int_equal(score(&cohort, &fitted, (kith_query){1, NULL, &guest}, alone), KITH_OK);
        assert_true(alone[1] == together[2 * g + 1]);
        /* It has nearly the neighbours of the member that it copies. */
        assert_near(alone[1], members[2 * g + 1], 0.1);
    }
    kith_store_free(&fitted);
    free_cohort(&cohort);
}

static void a_damaged_tree_is_refused(void **state) {
    (void)state;
    test_cohort cohort;
    start_usual(&cohort);
    kith_store fitted = {0};
    const kith_labels labels = labels_of(&cohort, 0, 400);
    fit_and_score(&cohort, "auto", &labels, &fitted);
    const kith_array *stored = kith_store_find(&fitted, "formula.0.nodes", KITH_INT32);
    assert_true(stored->count > 0);
    kith_node *root = stored->items;
    const kith_node faults[] = {{6, 1}, {-1, 1}, {0, -1}, {0, INT32_MAX}, {0, 0, .threshold = 0}};
    for (int32_t f = 0; f < KITH_COUNT(faults); f++) {
        float logits[2];
        *root = faults[f];
        assert_int_equal(score(&cohort, &fitted, (kith_query){1, cohort.everyone}, logits),
                         KITH_ERR_INPUT);
    }
    kith_store_free(&fitted);
    free_cohort(&cohort);
}

/* Tiny, repeated, constant and flag columns, with any labels. fit_and_score() checks each logit. */
static void odd_cohorts_get_finite_scores(void **state) {
    (void)state;
    kith_random random = {.key = 4};
    for (uint64_t trial = 0; trial < 60; trial++) {
        const int32_t rows = 2 + kith_below(&random, 50), columns = 1 + kith_below(&random, 20);
        test_cohort cohort;
        start_cohort(&cohort, rows, columns, trial);
        cohort.class_count = 2 + (int32_t)(trial % 3);
        for (int32_t r = 0; r < rows; r++) {
            float *row = kith_row(&cohort.features, r);
            for (int32_t c = 0; c < columns; c++) {
                const float kinds[] = {row[c], row[0], (float)(row[c] > 1.5f), 0, (float)(r % 2)};
                row[c] = kinds[kith_derive(trial, (uint64_t)c) % KITH_COUNT(kinds)];
            }
            cohort.classes[r] = trial % 4 ? r % cohort.class_count : r == 0;
        }
        prepare_cohort(&cohort, NULL);
        const kith_labels labels = labels_of(&cohort, 0, trial % 2 ? rows : 2);
        fit_and_score(&cohort, "auto", &labels, NULL);
        free_cohort(&cohort);
    }
}

static void suggest(const test_cohort *cohort, int32_t labelled, int32_t count,
                    kith_choice *choices) {
    const kith_labels labels = labels_of(cohort, 0, labelled);
    const kith_query open = {cohort->features.rows - labelled, cohort->everyone + labelled};
    kith_error error;
    assert_ok(kith_suggest_patients(&cohort->data, &labels, &cohort->settings, &open, count,
                                    choices, NULL, &error),
              error);
}

/* Six kinds of patient, in runs of 50 rows. */
static void suggestions_cover_what_the_labels_do_not(void **state) {
    (void)state;
    test_cohort cohort;
    start_cohort(&cohort, 300, 6, 5);
    for (int32_t r = 0; r < 300; r++)
        for (int32_t c = 0; c < 6; c++) kith_row(&cohort.features, r)[c] = (float)(c == r / 50);
    prepare_cohort(&cohort, NULL);
    for (int32_t labelled = 0; labelled <= 70; labelled += 70) {
        const int32_t first_kind = labelled ? 2 : 0;
        kith_choice choices[6];
        bool covered[6] = {0};
        suggest(&cohort, labelled, 6 - first_kind, choices);
        for (int32_t i = 0; i < 6 - first_kind; i++) {
            covered[choices[i].row / 50] = true;
            assert_true(choices[i].feature == choices[i].row / 50 && choices[i].high);
        }
        for (int32_t kind = first_kind; kind < 6; kind++) assert_true(covered[kind]);
    }
    free_cohort(&cohort);
}

static double linear(const float *x) {
    return x[0] + x[1] - x[2] + x[3] - x[4];
}

static void suggested_labels_teach_more_than_random_ones(void **state) {
    (void)state;
    enum { ROWS = 400, LABELS = 20, TRIALS = 20 };
    double gain = 0;
    for (uint64_t trial = 0; trial < TRIALS; trial++) {
        test_cohort cohort;
        start_cohort(&cohort, ROWS, 10, trial);
        diagnose(&cohort, linear);
        prepare_cohort(&cohort, NULL);
        kith_choice choices[LABELS];
        int32_t rows[LABELS], classes[LABELS];
        suggest(&cohort, 0, LABELS, choices);
        for (int32_t i = 0; i < LABELS; i++) {
            rows[i] = choices[i].row;
            classes[i] = cohort.classes[rows[i]];
        }
        const kith_labels chosen = {2, {LABELS, rows, classes}},
                          random = labels_of(&cohort, 0, LABELS);
        gain += auc_from(&cohort, fit_and_score(&cohort, "diffusion", &chosen, NULL), 0) -
                auc_from(&cohort, fit_and_score(&cohort, "diffusion", &random, NULL), 0);
        free_cohort(&cohort);
    }
    assert_true(gain / TRIALS > 0.025);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranks_undo_a_skew),
        cmocka_unit_test(a_users_graph_gives_weighted_means),
        cmocka_unit_test(threads_change_no_bit),
        cmocka_unit_test(a_guest_is_scored_by_itself),
        cmocka_unit_test(a_damaged_tree_is_refused),
        cmocka_unit_test(odd_cohorts_get_finite_scores),
        cmocka_unit_test(suggestions_cover_what_the_labels_do_not),
        cmocka_unit_test(suggested_labels_teach_more_than_random_ones),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
