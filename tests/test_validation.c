/* predict --label, --compare and --shareable. */
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/random.h"
#include "support/reasons.h"

#define FIT "fit t.csv --label y --id id --threads 1 -o fitted"
#define VALIDATE "predict fitted/%s.kith new.csv --id id --label y --threads 1 -o out"

enum { ROWS = 300, NEW_ROWS = 400 };
static const double Z = 1.959964;

/* A weak score in whole points, so with ties, and the same upside down. Few have the second. */
static const char *scores(int32_t patient, bool ill) {
    const int points = (int)round(2 * kith_normal(&(kith_random){.key = patient}) + ill);
    return patient % 4 ? spelled("%d,,", points) : spelled("%d,%d,", points, -points);
}

static const table_recipe COHORT = {ROWS,
                                    6,
                                    .shift = 0.8,
                                    .prevalence = 0.4,
                                    .labelled = 200,
                                    .extra_names = "score,upturned,",
                                    .extra = scores};

static void write_new_cohort(table_recipe recipe, int32_t first, int32_t rows) {
    recipe.first = first;
    recipe.rows = recipe.labelled = rows;
    write_table("new.csv", recipe);
}

/* DeLong's placements: the share of the other class that each row is ranked rightly against. */
static double place(const char *const *values, const char *const *labels, double *placements) {
    double auc = 0, cases = 0;
    for (int32_t i = 0; labels[i]; i++) {
        double right = 0, others = 0;
        for (int32_t j = 0; labels[j]; j++) {
            if (*labels[j] == *labels[i]) continue;
            const double gap = number_in(values[i]) - number_in(values[j]);
            right += gap == 0 ? 0.5 : (gap > 0) == (*labels[i] == '1');
            others++;
        }
        placements[i] = right / others;
        if (*labels[i] == '1') auc += placements[i], cases++;
    }
    return auc / cases;
}

static void a_new_cohorts_figures_follow_from_its_risks(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --compare score --drop upturned --no-report");
    assert_int_equal(summary_number("fitted", "features"), 6);
    assert_near(summary_number("fitted", "comparison.auc"), summary_number("fitted", "metrics.auc"),
                1e-9);

    write_new_cohort(COHORT, 1000, NEW_ROWS);
    assert_runs(VALIDATE " --compare score --no-report", "model");
    const char *const *risks = column_of("out/predictions.csv", "risk");
    const char *const *labels = column_of("new.csv", "y");
    double own[NEW_ROWS], other[NEW_ROWS], cases = 0, expected = 0, brier = 0, variance = 0;
    const double auc = place(risks, labels, own);
    const double difference = auc - place(column_of("new.csv", "score"), labels, other);
    for (int32_t i = 0; i < NEW_ROWS; i++) {
        cases += number_in(labels[i]);
        expected += number_in(risks[i]);
        brier += pow(number_in(risks[i]) - number_in(labels[i]), 2) / NEW_ROWS;
    }
    for (int32_t i = 0; i < NEW_ROWS; i++)
        variance += pow(
            (own[i] - other[i] - difference) / (*labels[i] == '1' ? cases : NEW_ROWS - cases), 2);
    assert_string_equal(json_string_value(summary_value("out", "metrics.source")), "external");
    assert_near(summary_number("out", "metrics.auc"), auc, 1e-6);
    assert_near(summary_number("out", "metrics.brier"), brier, 1e-6);
    assert_near(summary_number("out", "metrics.observed_over_expected"), cases / expected, 1e-5);
    assert_near(summary_number("out", "comparison.difference"), difference, 1e-6);
    assert_near(summary_number("out", "comparison.difference_low"), difference - Z * sqrt(variance),
                1e-6);

    assert_contains(assert_runs(VALIDATE " --compare upturned --no-report", "model"),
                    "lower is worse");
    assert_int_equal(summary_number("out", "comparison.rows"), NEW_ROWS / 4);
    assert_true(summary_number("out", "comparison.its_auc") > 0.5);
}

static void a_rarer_condition_shows_as_risks_that_are_too_high(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --no-report");
    table_recipe rare = COHORT;
    rare.prevalence = 0.1;
    write_new_cohort(rare, 1000, NEW_ROWS);
    assert_runs(VALIDATE " --no-report", "model");
    assert_true(summary_number("out", "metrics.observed_over_expected_high") < 0.7);
}

static void patients_whom_the_model_learned_from_are_left_out(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --no-report");
    write_new_cohort(COHORT, 150, 200); /* 50 were labelled, 100 were not, and 50 are new */
    assert_contains(assert_runs(VALIDATE " --no-report", "model"), "leave out 50 rows");
    assert_int_equal(summary_number("out", "metrics.rows"), 150);
    write_new_cohort(COHORT, 0, 200);
    assert_runs(VALIDATE " --no-report", "model");
    assert_null(summary_value("out", "metrics.auc"));
}

/* Patients 0 to 199 of t.csv, as `spell` exports each cell, and then 200 others. */
static void export_again(const char *id_prefix, int32_t first_id,
                         const char *(*spell)(double value, int32_t row, int32_t column)) {
    write_new_cohort(COHORT, 1000, 200);
    FILE *file = fopen("again.csv", "w");
    fputs("id,x0,x1,x2,x3,x4,x5,y\n", file);
    for (int32_t first = 0; first <= 200; first += 200) {
        const char *source = first ? "new.csv" : "t.csv", *const * cells[7];
        for (int32_t c = 0; c < 7; c++)
            cells[c] = column_of(source, c < 6 ? spelled("x%d", c) : "y");
        for (int32_t row = 0; row < 200; row++) {
            fprintf(file, "%s%d,", id_prefix, (first_id + first + row) % 400);
            for (int32_t c = 0; c < 6; c++)
                fprintf(file, "%s,", *cells[c][row] ? spell(number_in(cells[c][row]), row, c) : "");
            fprintf(file, "%s\n", cells[6][row]);
        }
    }
    fclose(file);
    assert_int_equal(rename("again.csv", "new.csv"), 0);
}

static const char *rounded(double value, int32_t row, int32_t column) {
    (void)row, (void)column;
    return spelled("%.2f", value);
}

static const char *corrected(double value, int32_t row, int32_t column) {
    return spelled("%.4f", row % 6 == column ? value / 2 : value);
}

static const char *measured_again(double value, int32_t row, int32_t column) {
    return spelled("%.4f", value + 0.4 * kith_normal(&(kith_random){.key = 6 * row + column}));
}

static void assert_only_the_new_are_judged(void) {
    assert_runs(VALIDATE " --no-report", "model");
    const char *const *risks = column_of("out/predictions.csv", "cv_risk");
    for (int32_t row = 0; risks[row]; row++) assert_int_equal(*risks[row] != 0, row >= 200);
}

static void a_learned_patient_is_known_with_changed_values(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --drop score,upturned --folds 1 --no-report");
    /* The new patients have the ids of the learned ones. */
    export_again("patient-", 200, rounded);
    assert_only_the_new_are_judged();
    assert_contains(read_whole("out/summary.json", NULL), "count as new 200 rows with the id");
    export_again("other-", 0, corrected);
    assert_only_the_new_are_judged();
    export_again("patient-", 0, measured_again);
    assert_only_the_new_are_judged();

    export_again("patient-", 0, rounded);
    assert_int_equal(rename("new.csv", "rounded.csv"), 0);
    assert_runs("fit rounded.csv --label y --id id --exclude id=patient-399 --folds 1 --no-report "
                "-o fitted");
    export_again("other-", 0, corrected);
    assert_contains(assert_runs(VALIDATE " --no-report", "model"), "leave out 399 rows");
}

/* Twelve answers that go together, so that many patients give the same. */
static void write_answers(const char *path, uint64_t seed) {
    FILE *file = fopen(path, "w");
    fputs("id,a,b,c,d,e,f,g,h,i,j,k,l,y\n", file);
    kith_random random = {.key = seed};
    for (int32_t row = 0; row < 300; row++) {
        const int32_t usual = kith_below(&random, 5), odd = kith_below(&random, 24);
        fprintf(file, "%d,", row + 1);
        for (int32_t c = 0; c < 12; c++) fprintf(file, "%d,", (usual + (c == odd)) % 5);
        fprintf(file, "%d\n", kith_below(&random, 5) < usual);
    }
    fclose(file);
}

static void shared_ids_and_coarse_values_make_no_patient_old(void **state) {
    (void)state;
    write_answers("t.csv", 1);
    assert_runs(FIT " --folds 1 --no-report");
    write_answers("new.csv", 2);
    assert_contains(assert_runs(VALIDATE " --no-report", "model"), "others may have those values");
    assert_int_equal(summary_number("out", "metrics.rows"), 300);
    write_answers("new.csv", 1);
    assert_contains(assert_runs(VALIDATE " --no-report", "model"), "leave out 300 rows");
}

static void another_rule_for_the_label_is_named(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    const char *predict = "predict fitted/model.kith t.csv --no-report -o out --label";
    assert_runs("fit t.csv --label x0>=10.5 --id id --folds 1 --no-report -o fitted");
    assert_null(strstr(assert_runs("%s X0≥10.50", predict), "same diagnosis"));
    assert_contains(assert_runs("%s x0>10.5", predict), "same diagnosis");
    assert_runs("%s x0>=11", predict);
    assert_contains(json_string_value(json_array_get(summary_value("out", "warnings"), 0)),
                    "fitted to --label 'x0>=10.5', and is judged on 'x0>=11'");
    assert_runs(FIT " --positive 0 --folds 1 --no-report");
    assert_runs("%s y", predict);
    assert_refused(1, "positive class is '0', and this table's is '1'", "%s y --positive 1",
                   predict);
}

static const char *three_sites(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%c,", 'a' + patient % 3);
}

static void sites_stay_apart_where_a_row_was_entered_at_each(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){180, 4, .shift = 1, .prevalence = 0.4, .labelled = 180,
                                        .extra_names = "site,", .extra = three_sites});
    FILE *file = fopen("t.csv", "a");
    assert_non_null(file);
    fputs("p,9,9,9,9,a,0\nq,9,9,9,9,b,0\nr,9,9,9,9,c,0\n", file);
    fclose(file);
    assert_runs(FIT " --group site --model lr --epochs 20 --no-report");
    assert_int_equal(summary_number("fitted", "metrics.rows"), 181);

    write_table("new.csv", (table_recipe){180, 4, 1000, 1, 0.4, 180, .extra_names = "site,",
                                          .extra = three_sites});
    assert_contains(assert_runs(VALIDATE " --group site --exclude site!=a --no-report", "model"),
                    "one or two groups");
    assert_true(summary_number("out", "metrics.brier_low") <
                summary_number("out", "metrics.brier") - 0.01);
}

/* The labels are noise, so only a row's own copy could tell them. */
static void no_row_is_tested_on_its_copy_at_another_site(void **state) {
    (void)state;
    enum { PATIENTS = 150, SITES = 5 };
    FILE *file = fopen("t.csv", "w");
    assert_non_null(file);
    fputs("id,a,b,c,d,e,f,site,y\n", file);
    for (int32_t row = 0; row < 2 * PATIENTS; row++) {
        kith_random random = {.key = row % PATIENTS};
        fprintf(file, "p%d,", row);
        for (int column = 0; column < 6; column++) fprintf(file, "%.2f,", kith_normal(&random));
        fprintf(file, "s%d,%d\n", (row + row / PATIENTS) % SITES, kith_below(&random, 2));
    }
    fclose(file);
    assert_contains(assert_runs(FIT " --group site --no-report"), "leaves out 150 rows");
    assert_int_equal(summary_number("fitted", "metrics.rows"), PATIENTS);
    assert_true(summary_number("fitted", "metrics.auc") < 0.62);
    assert_contains(assert_runs("study t.csv --label y --id id --group site --models diffusion "
                                "--repeats 1 --threads 1 -o out"),
                    "leave out 150 rows");
    assert_contains(assert_runs("advise t.csv --label y --id id --group site -o advice"),
                    "on 150 labels");
    assert_true(summary_number("advice", "metrics.both.auc") < 0.62);
}

static void a_comparison_that_cannot_be_made_is_named(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_refused(1, "'score'", FIT " --compare scor");
    assert_runs(FIT " --no-report");
    assert_refused(2, "--compare needs --label",
                   "predict fitted/model.kith t.csv --compare score -o out");
    write_new_cohort(COHORT, 1000, 100);
    assert_contains(assert_runs(VALIDATE " --compare score", "model"), "itself reads 'score'");
    write_string("t.csv", "id,x,score,y\na,1,3,0\nb,2,high,1\nc,3,4,1\n");
    assert_refused(1, "--compare needs numbers, and 'high'", FIT " --compare score");
}

static void fits_options_serve_study_and_suggest_too(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    static const char *const COMMANDS[] = {"study --models lr --repeats 1 --labels-per-class 2",
                                           "suggest"};
    for (int c = 0; c < 2; c++) {
        assert_contains(assert_runs("%s t.csv --label y --id id --compare score --drop upturned "
                                    "--by x0 --prevalence 0.2 --threshold 0.3 --folds 2 "
                                    "--shareable --write-graph -o out",
                                    COMMANDS[c]),
                        "changes nothing here");
        assert_int_equal(summary_number("out", "features"), 6);
    }
}

static const char *job(int32_t patient, bool ill) {
    return patient == 7 ? "astronaut," : patient % 3 + ill > 1 ? "farmer," : "teacher,";
}

static bool file_holds(const char *path, const char *text) {
    size_t size;
    const char *bytes = read_whole(path, &size);
    return memmem(bytes, size, text, strlen(text)) != NULL;
}

static void a_shareable_model_holds_no_patient(void **state) {
    (void)state;
    table_recipe recipe = {
        ROWS,        6, .shift = 0.8, .prevalence = 0.4, .labelled = 200, .extra_names = "job,",
        .extra = job};
    size_t sizes[2];
    for (int larger = 0; larger < 2; larger++) {
        recipe.rows = ROWS << 2 * larger;
        write_table("t.csv", recipe);
        const mode_t mask = umask(022);
        assert_runs(FIT " --shareable --no-report");
        umask(mask);
        read_whole("fitted/shareable.kith", &sizes[larger]);
    }
    assert_int_equal(sizes[0], sizes[1]);
    assert_true(file_holds("fitted/model.kith", "astronaut"));
    assert_false(file_holds("fitted/shareable.kith", "astronaut"));
    assert_true(file_holds("fitted/shareable.kith", "farmer"));
    struct stat facts;
    assert_int_equal(stat("fitted/shareable.kith", &facts), 0);
    assert_int_equal(facts.st_mode & 0777, 0644);

    /* No value of any patient is in it, at any offset. Extremes and medians are in model.kith. */
    const char *bytes = read_whole("fitted/shareable.kith", NULL);
    const char *const *cells = column_of("t.csv", "x0");
    for (int32_t row = 0; cells[row]; row++) {
        if (!*cells[row] || cells[row][strlen(cells[row]) - 1] == '0') continue;
        const float value = (float)number_in(cells[row]);
        assert_null(memmem(bytes, sizes[1], &value, sizeof value));
    }

    recipe.rows = ROWS;
    recipe.labelled = 12;
    write_table("t.csv", recipe);
    assert_refused(1, "needs 10 patients of each class", FIT " --shareable");

    recipe.rows = 99;
    write_table("t.csv", recipe);
    assert_refused(1, "--shareable needs 100 different patients", FIT " --shareable");
}

static void a_shareable_model_works_at_its_stated_cost(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    write_new_cohort(COHORT, 1000, 2000);
    static const char *const MODELS[] = {"auto", "gcn --epochs 30"};
    for (int m = 0; m < 2; m++) {
        assert_contains(assert_runs(FIT " --model %s --shareable --no-report", MODELS[m]), "cost");
        assert_runs(VALIDATE " --no-report", "model");
        const double auc = summary_number("out", "metrics.auc");
        const double mean_risk = summary_number("out", "mean_risk");
        assert_contains(assert_runs(VALIDATE, "shareable"), "cannot recognise");
        const double cost = auc - summary_number("out", "metrics.auc");
        assert_true(cost < 0.02);
        /* The new cohort's figure has an error of its own. */
        assert_true(cost > summary_number("fitted", "shareable.cost_low") - 0.01);
        assert_true(cost < summary_number("fitted", "shareable.cost_high") + 0.01);
        assert_near(summary_number("out", "mean_risk"), mean_risk, 0.03);
        assert_near(assert_reasons_add_up("out"), 0, 1e-3);
        assert_true(summary_number("out", "cautions") < 20); /* of 2,000 ordinary patients */
    }
    write_string("new.csv", "id,x0,x1,x2,x3,x4,x5,score,upturned\na,10,100,10,10,10,10,0,0\n");
    assert_contains(assert_runs("predict fitted/shareable.kith new.csv -o out"),
                    "x1 is 100 where most had");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_new_cohorts_figures_follow_from_its_risks),
        scratch_test(a_rarer_condition_shows_as_risks_that_are_too_high),
        scratch_test(patients_whom_the_model_learned_from_are_left_out),
        scratch_test(a_learned_patient_is_known_with_changed_values),
        scratch_test(shared_ids_and_coarse_values_make_no_patient_old),
        scratch_test(another_rule_for_the_label_is_named),
        scratch_test(sites_stay_apart_where_a_row_was_entered_at_each),
        scratch_test(no_row_is_tested_on_its_copy_at_another_site),
        scratch_test(a_comparison_that_cannot_be_made_is_named),
        scratch_test(fits_options_serve_study_and_suggest_too),
        scratch_test(a_shareable_model_holds_no_patient),
        scratch_test(a_shareable_model_works_at_its_stated_cost),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
