/* What kith fit learns from, what it leaves out, and what it claims. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "support/program.h"

#define FIT "fit t.csv --label y --id id"

static const table_recipe USUAL = {400, 8, .shift = 0.7, .prevalence = 0.4, .labelled = 120};

static table_recipe with_extra(const char *names, const char *(*extra)(int32_t, bool)) {
    table_recipe recipe = USUAL;
    recipe.extra_names = names;
    recipe.extra = extra;
    return recipe;
}

static double noise(int32_t patient) {
    return kith_normal(&(kith_random){.key = (uint64_t)patient});
}

static bool is_kept(const char *name) {
    const json_t *columns = summary_value("out", "columns");
    for (size_t i = 0; i < json_array_size(columns); i++)
        if (strcmp(json_string_value(json_array_get(columns, i)), name) == 0) return true;
    return false;
}

static void assert_same_column(const char *name) {
    const char *const *before = column_of("before/predictions.csv", name);
    const char *const *after = column_of("out/predictions.csv", name);
    for (; *before; before++, after++) assert_string_equal(*before, *after);
}

static void risks_follow_the_prevalence_and_the_threshold(void **state) {
    (void)state;
    write_table("t.csv", USUAL);
    assert_contains(assert_runs(FIT " --prevalence 0.4 --threshold 0.3 -o out"), "40.0%, as given");
    const char *const *risks = column_of("out/predictions.csv", "risk");
    const char *const *predicted = column_of("out/predictions.csv", "predicted");
    const char *const *roles = column_of("out/predictions.csv", "role");
    const char *const *held_out = column_of("out/predictions.csv", "cv_risk");
    double mean = 0;
    for (int row = 0; row < USUAL.rows; row++) {
        mean += number_in(risks[row]) / USUAL.rows;
        assert_string_equal(predicted[row], number_in(risks[row]) >= 0.3 ? "1" : "0");
        assert_string_equal(roles[row], row < USUAL.labelled ? "train" : "unlabelled");
        assert_int_equal(*held_out[row] != '\0', row < USUAL.labelled);
    }
    assert_null(risks[USUAL.rows]);
    assert_near(mean, 0.4, 0.02);
    assert_near(summary_number("out", "metrics.baseline_brier"), 0.4 * 0.6, 1e-9);
    /* The best that can be done is Phi(2 x 0.7 / sqrt 2). */
    assert_true(summary_number("out", "metrics.auc_low") < 0.839);
    assert_true(summary_number("out", "metrics.auc_high") > 0.8);
}

/* A table of cases and controls alone says nothing of the clinic, so Bayes' rule moves its odds. */
static void a_prevalence_for_another_population_shifts_the_odds(void **state) {
    (void)state;
    table_recipe recipe = USUAL;
    recipe.rows = recipe.labelled;
    write_table("t.csv", recipe);
    assert_contains(assert_runs(FIT " -o before"), "as in this table");
    assert_runs(FIT " --prevalence 0.05 -o out");
    const double share = summary_number("before", "classes.1") / recipe.rows;
    assert_near(summary_number("before", "prevalence.assumed"), share, 1e-9);
    const double before = number_in(column_of("before/predictions.csv", "risk")[0]);
    const double after = number_in(column_of("out/predictions.csv", "risk")[0]);
    assert_near(after / (1 - after), before / (1 - before) * (0.05 / 0.95) / (share / (1 - share)),
                1e-6);
}

static void a_direction_is_never_guessed(void **state) {
    (void)state;
    write_string("t.csv", "id,x,y\na,1.5,1\nb,2.5,2\nc,4.5,\n");
    assert_refused(2, "--positive", FIT " --prevalence 0.2 -o out");
    const char *text = assert_runs(FIT " -o out");
    assert_contains(text, "the labels are too few");
    assert_contains(text, "trust their order");
    assert_null(summary_value("out", "metrics.auc"));
    const double first = number_in(column_of("out/predictions.csv", "p_1")[2]);
    assert_near(first + number_in(column_of("out/predictions.csv", "p_2")[2]), 1, 1e-8);
    assert_runs(FIT " --positive 1 -o out");
    assert_near(number_in(column_of("out/predictions.csv", "risk")[2]), first, 1e-3);
}

static bool at_random(int32_t patient, bool ill) {
    (void)ill;
    return noise(patient) > 0;
}

static void shuffled_labels_score_one_half(void **state) {
    (void)state;
    enum { DRAWS = 40 };
    double mean = 0;
    for (int draw = 0; draw < DRAWS; draw++) {
        write_table("t.csv",
                    (table_recipe){90, 8, 100 * draw, .labelled = 70, .relabel = at_random});
        assert_runs(FIT " --threads 1 -o out");
        mean += summary_number("out", "metrics.auc") / DRAWS;
    }
    assert_near(mean, 0.5, 0.04); /* three standard errors */
}

/* Five visits for each patient, whose label is noise and whose values hardly change. */
static void write_visits(double change) {
    FILE *file = fopen("t.csv", "w");
    assert_non_null(file);
    fputs("id,patient,y", file);
    for (int c = 0; c < 40; c++) fprintf(file, ",x%d", c);
    for (int row = 0; row < 200; row++) {
        fprintf(file, "\nv%d,p%d,%d", row, row % 40, row % 2);
        for (int c = 0; c < 40; c++)
            fprintf(file, ",%.4f", noise(row % 40 * 40 + c) + change * noise(9000 + row * 40 + c));
    }
    fclose(file);
}

static void a_patients_rows_never_test_each_other(void **state) {
    (void)state;
    write_visits(0.05);
    assert_runs(FIT " --drop patient --model lr --epochs 40 -o out");
    assert_true(summary_number("out", "metrics.auc_low") > 0.8);
    assert_runs(FIT " --group patient --model lr --epochs 40 -o out");
    assert_true(summary_number("out", "metrics.auc_low") < 0.5);

    write_visits(0); /* identical rows need no --group, and share a risk */
    assert_runs(FIT " --drop patient --model gcn --neighbors 2 --epochs 20 -o out");
    assert_true(summary_number("out", "metrics.auc_low") < 0.5);
    const char *const *risks = column_of("out/predictions.csv", "risk");
    for (int row = 40; row < 200; row++) assert_string_equal(risks[row], risks[row % 40]);
}

/* `hint` gives away the label of every row but the test rows' flipped ones. */
static const char *split_and_hint(int32_t patient, bool ill) {
    return spelled("%s,%d,", patient < 80 ? "train" : patient < 120 ? "val" : "test", ill);
}

static bool flip_test_rows(int32_t patient, bool ill) {
    return ill != (patient >= 120);
}

static void test_labels_change_the_figures_alone(void **state) {
    (void)state;
    static const char *const MODELS[] = {"", "--model gcn --epochs 20"};
    for (int m = 0; m < 2; m++) {
        table_recipe recipe = with_extra("split,hint,", split_and_hint);
        recipe.labelled = recipe.rows;
        write_table("t.csv", recipe);
        assert_runs(FIT " --split split %s -o before", MODELS[m]);
        assert_int_equal(summary_number("before", "metrics.rows"), 280);

        recipe.relabel = flip_test_rows;
        write_table("t.csv", recipe);
        assert_runs(FIT " --split split %s -o out", MODELS[m]);
        assert_same_column("risk");
        assert_near(summary_number("out", "metrics.auc"),
                    1 - summary_number("before", "metrics.auc"), 1e-9);

        recipe.labelled = 120;
        write_table("t.csv", recipe);
        assert_runs(FIT " --split split %s -o out", MODELS[m]);
        assert_same_column("risk");
        assert_same_column("cv_risk");
    }
}

static const char *leaks(int32_t patient, bool ill) {
    static const char *const WARDS[] = {"a", "b", "c", "d"};
    return spelled("%.3f,%s,%s,%.3f,", ill * 20 + noise(patient), WARDS[patient % 2 * 2 + ill],
                   ill ? "" : spelled("%.3f", noise(patient)), ill * 3 + noise(patient));
}

static void leaks_are_left_out_or_named(void **state) {
    (void)state;
    write_table("t.csv", with_extra("score,ward,skipped,strong,", leaks));
    const char *text = assert_runs(FIT " -o out");
    assert_false(is_kept("score") || is_kept("ward") || is_kept("skipped"));
    assert_true(is_kept("strong") && is_kept("x0"));
    assert_true(strncmp(text, "Warning: ", 9) == 0);
    assert_contains(text, "Warning: the column 'strong' alone nearly gives");
    assert_int_equal(json_array_size(summary_value("out", "suspected_leaks")), 1);

    assert_contains(assert_runs(FIT " --keep score -o out"), "'score' alone gives");
    assert_true(is_kept("score"));

    table_recipe many = with_extra("score,ward,skipped,strong,", leaks);
    many.rows = many.labelled = 1200;
    write_table("t.csv", many);
    assert_contains(assert_runs(FIT " --model lr --epochs 1 -o out"), "'strong' alone nearly");
    assert_false(is_kept("score") || is_kept("ward") || is_kept("skipped"));
}

static void chance_separation_is_no_leak(void **state) {
    (void)state;
    /* With 6 labels, about one column in ten separates them. */
    write_table("t.csv", (table_recipe){60, 50, .prevalence = 0.5, .labelled = 6});
    assert_runs(FIT " -o out");
    assert_int_equal(summary_number("out", "features"), 50);
    assert_int_equal(json_array_size(summary_value("out", "suspected_leaks")), 0);
}

static const char *whole_numbers(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%d,%d,%lld,%d,%d,%.0f,%.0f,", patient + 1, patient * 7 % 401,
                   4000000000 + (long long)(kith_derive(1, (uint64_t)patient) % 999999999),
                   patient / 2, 20 + patient / 6, 250 + 60 * noise(patient),
                   3400 + 500 * noise(patient));
}

static void ids_are_no_features(void **state) {
    (void)state;
    write_table("t.csv", with_extra("a,b,c,d,age,platelets,grams,", whole_numbers));
    assert_contains(assert_runs(FIT " -o out"), "'a': it looks like an id");
    assert_false(is_kept("a") || is_kept("b") || is_kept("c") || is_kept("d"));
    assert_true(is_kept("age") && is_kept("platelets") && is_kept("grams"));
    assert_runs(FIT " --keep b -o out");
    assert_true(is_kept("b"));
}

static const char *referral(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%.3f,", noise(patient) + (patient < USUAL.labelled ? 1.2 : 0));
}

static void figures_from_referred_patients_are_withheld(void **state) {
    (void)state;
    write_table("t.csv", with_extra("alt,", referral));
    assert_contains(assert_runs(FIT " -o out"), "their alt is");
    assert_true(json_is_true(summary_value("out", "labelled_rows_differ")));
    assert_null(summary_value("out", "metrics.auc"));
    assert_true(json_is_null(summary_value("out", "prevalence.low")));
    assert_runs(FIT " --prevalence 0.3 -o out");
    assert_near(summary_number("out", "mean_risk"), 0.3, 0.02);
}

enum { MOST_LABELLED = 510 };

static const char *most_referred(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%.3f,", noise(patient) + (patient < MOST_LABELLED ? 4 : 0));
}

static void figures_stand_when_most_patients_are_labelled(void **state) {
    (void)state;
    table_recipe recipe = with_extra("alt,", most_referred);
    recipe.rows = 600;
    recipe.labelled = MOST_LABELLED;
    write_table("t.csv", recipe);
    assert_runs(FIT " --model diffusion --no-report -o out");
    assert_true(json_is_true(summary_value("out", "labelled_rows_differ")));
    assert_true(summary_number("out", "metrics.auc") > 0.6);
}

static void a_guessed_prevalence_is_called_one(void **state) {
    (void)state;
    table_recipe recipe = USUAL;
    recipe.labelled = 6;
    write_table("t.csv", recipe);
    assert_contains(assert_runs(FIT " --no-report -o out"), "say little about the prevalence");
    assert_null(strstr(assert_runs(FIT " --no-report --prevalence 0.4 -o out"), "say little"));
}

static void a_class_of_one_does_not_stop_the_folds(void **state) {
    (void)state;
    write_table("t.csv", USUAL);
    FILE *file = fopen("t.csv", "a");
    assert_non_null(file);
    fputs("rare,9.5,9,9,9,9,9,9,9,2\n", file);
    fclose(file);
    assert_runs(FIT " -o out");
    assert_int_equal(summary_number("out", "metrics.rows"), USUAL.labelled);
    assert_true(summary_number("out", "metrics.auc") > 0.7);
    assert_true(summary_number("out", "prevalence.classes.2.assumed") < 0.1);
    assert_string_equal(column_of("out/predictions.csv", "cv_p_2")[USUAL.rows], "");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(risks_follow_the_prevalence_and_the_threshold),
        scratch_test(a_prevalence_for_another_population_shifts_the_odds),
        scratch_test(a_direction_is_never_guessed),
        scratch_test(shuffled_labels_score_one_half),
        scratch_test(a_patients_rows_never_test_each_other),
        scratch_test(test_labels_change_the_figures_alone),
        scratch_test(leaks_are_left_out_or_named),
        scratch_test(chance_separation_is_no_leak),
        scratch_test(ids_are_no_features),
        scratch_test(figures_from_referred_patients_are_withheld),
        scratch_test(figures_stand_when_most_patients_are_labelled),
        scratch_test(a_guessed_prevalence_is_called_one),
        scratch_test(a_class_of_one_does_not_stop_the_folds),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
