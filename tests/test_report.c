/* What report.html says, and what it must never say. test_pages.c opens the pages in a browser. */
#include <math.h>
#include <readstat.h>
#include <stdio.h>
#include <string.h>

#include "base/numbers.h"
#include "support/program.h"

#define FIT "fit t.csv --label y --id id -o out"
#define QUICK " --model lr --epochs 30 --folds 3"

/* Patient 7 alone has the site Ruritania and the huge dose; three lack a sex. */
static const char *sex_site_dose_score(int32_t patient, bool ill) {
    const char *sex = patient % 50 == 9 ? "" : patient % 3 ? "female" : "male";
    return spelled("%s,%s,%d,%d,", sex,
                   patient == 7  ? "Ruritania"
                   : patient % 2 ? "north"
                                 : "south",
                   patient == 7 ? 987654 : patient % 17, patient * 7 % 10 + 3 * ill);
}

static const table_recipe COHORT = {300,
                                    6,
                                    .shift = 1,
                                    .prevalence = 0.4,
                                    .labelled = 150,
                                    .extra_names = "sex,site,dose,score,",
                                    .extra = sex_site_dose_score};

static const char *report(void) {
    return read_whole("out/report.html", NULL);
}

static void assert_lacks(const char *text, const char *part) {
    const char *found = strstr(text, part);
    if (found) fail_msg("found %.100s", found);
}

static void assert_shareable(const char *folder) {
    static const char *const NEVER[] = {"patient-", "Ruritania", "98765", "9.88e", "smith",
                                        ">nan",     " nan",      "-nan",  "inf ",  "(null)"};
    char *names = (char *)listing(folder);
    assert_contains(names, "report.html");
    for (const char *name; *(name = strsep(&names, " "));)
        for (int32_t i = 0; i < KITH_COUNT(NEVER); i++)
            if (strstr(name, ".svg") || strcmp(name, "report.html") == 0)
                assert_lacks(read_whole(spelled("%s/%s", folder, name), NULL), NEVER[i]);
}

static void no_patient_shows_in_what_is_passed_on(void **state) {
    (void)state;
    write_table("smith.csv", COHORT);
    write_string("smith-links.csv", "patient-0,patient-1\n");
    assert_runs("fit smith.csv --label y --id id --exclude id=patient-3 --exclude dose=16 "
                "--by site --edges smith-links.csv -o smith" QUICK);
    assert_shareable("smith");
    const char *page = read_whole("smith/report.html", NULL);
    assert_contains(page, "<code>id=…</code></th><td class=\"number\">fewer than 10<");
    assert_contains(page, "<code>dose=16</code></th><td class=\"number\">17<");
    assert_contains(page, "1 warning that this page leaves out");
    assert_contains(read_whole("smith/patients.html", NULL), "Ruritania");

    assert_runs("explain smith/model.kith smith.csv --id id --patients patient-7 "
                "--exclude site=Ruritania2 -o why");
    assert_shareable("why");
    assert_runs(
        "predict smith/model.kith smith.csv --id id --exclude dose<987654 -o one --allow-units");
    assert_shareable("one");
    assert_contains(read_whole("one/report.html", NULL), "Too few patients were scored");
    assert_lacks(listing("one"), ".svg");
}

/* Of the judged patients of one sex, or of all: the share of a class that reaches the threshold. */
static double share_flagged(const char *label, const char *sex, double threshold) {
    const char *const *risks = column_of("out/predictions.csv", "cv_risk"),
                      *const *labels = column_of("t.csv", "y"),
                      *const *sexes = column_of("t.csv", "sex");
    double flagged = 0, all = 0;
    for (int32_t row = 0; risks[row]; row++) {
        if (strcmp(labels[row], label) != 0 || (sex && strcmp(sexes[row], sex) != 0)) continue;
        flagged += number_in(risks[row]) >= threshold;
        all++;
    }
    return flagged / all;
}

static double figure_of(const char *list, size_t place, const char *key) {
    return json_number_value(
        json_object_get(json_array_get(summary_value("out", list), place), key));
}

static void decisions_come_from_the_held_out_risks(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --threshold 0.3 --prevalence 0.2 --by sex --drop sex");
    const double found = share_flagged("1", NULL, 0.3), alarms = share_flagged("0", NULL, 0.3);
    assert_near(figure_of("decisions", 0, "sensitivity"), found, 1e-5);
    assert_near(figure_of("decisions", 0, "specificity"), 1 - alarms, 1e-5);
    assert_near(figure_of("decisions", 0, "ppv"), 0.2 * found / (0.2 * found + 0.8 * alarms), 1e-5);
    assert_contains(report(), spelled("risk ≥ 30%%</th><td class=\"number\">%.0f%%", 100 * found));
    assert_contains(report(), "near the prevalence");
    assert_contains(report(), spelled("The area under the ROC curve was %.3f",
                                      summary_number("out", "metrics.auc")));
    assert_contains(report(), "kith fit TABLE --output DIR --label y --id id");

    /* The three without a sex could otherwise be had by subtraction. */
    assert_contains(report(), "female <small>and a few others</small>");
    assert_int_equal(figure_of("subgroups", 0, "rows") + figure_of("subgroups", 1, "rows"), 150);
    assert_near(figure_of("subgroups", 1, "sensitivity"), share_flagged("1", "male", 0.3), 1e-5);
    assert_contains(listing("out"), "calibration.svg column_groups.csv decision_curve.svg ");
    assert_shareable("out");

    assert_runs(FIT " --no-report" QUICK);
    assert_string_equal(listing("out"), "model.kith predictions.csv summary.json ");
    assert_refused(2, "--no-report skips", FIT " --by sex --no-report");
    assert_refused(2, "names the id", FIT " --by id");
}

static void a_new_cohort_and_the_clinics_score(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs("fit t.csv --label y --id id --compare score --shareable -o fitted");
    assert_contains(read_whole("fitted/report.html", NULL), "AUC lost by the shareable model");
    table_recipe other = COHORT;
    other.first = 1000;
    other.labelled = other.rows;
    other.prevalence = 0.8;
    write_table("new.csv", other);
    assert_runs(
        "predict fitted/model.kith new.csv --id id --label y --compare score --by sex -o out");
    assert_contains(report(), "external validation, on 300 patients");
    assert_contains(report(), "the risks are <b>too low</b>");
    assert_contains(report(), "<b>better than score</b>");
    assert_contains(report(), spelled("Difference</th><td class=\"number\">%.3f <small>(%.3f to",
                                      summary_number("out", "comparison.difference"),
                                      summary_number("out", "comparison.difference_low")));
    assert_contains(read_whole("out/roc.svg", NULL),
                    spelled("score, AUC %.2f", summary_number("out", "comparison.its_auc")));
    assert_shareable("out");

    assert_runs("predict fitted/shareable.kith new.csv --id id -o out");
    assert_contains(report(), "<h1>Risk of y</h1>");
    assert_contains(report(), "No figure or curve is given");
    assert_lacks(listing("out"), "roc.svg");
    assert_shareable("out");
}

static void few_patients_and_few_labels(void **state) {
    (void)state;
    static const int32_t SIZES[][2] = {{6, 6}, {12, 12}, {35, 30}, {45, 6}, {120, 14}};
    for (int32_t i = 0; i < KITH_COUNT(SIZES); i++) {
        table_recipe recipe = COHORT;
        recipe.rows = SIZES[i][0];
        recipe.labelled = SIZES[i][1];
        write_table("t.csv", recipe);
        assert_runs(FIT " --by sex");
        assert_shareable("out");
        assert_contains(read_whole("out/patients.html", NULL), "\"patient-5\"");
    }
    assert_contains(report(), "does not show how good");
    assert_contains(report(), "14 have a diagnosis; a class is too small");
    assert_lacks(report(), "With the condition");
    assert_lacks(listing("out"), "roc.svg");
    assert_contains(listing("out"), "heatmap.svg map.svg");
}

static const char *stage(int32_t patient, bool ill) {
    return patient == 7 ? "Ruritania," : !ill ? "none," : patient % 2 ? "mild," : "severe,";
}

static void several_classes_without_a_graph(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){200, 5, .shift = 2, .prevalence = 0.5,
                                        .extra_names = "stage,", .extra = stage});
    assert_runs("fit t.csv --label stage --id id --graph none --by x0 -o out" QUICK);
    assert_shareable("out");
    assert_contains(report(), "‘none’ is likeliest");
    assert_contains(report(), "each group to its nearest");
    assert_lacks(report(), "was linked");
    assert_lacks(listing("out"), "decision_curve.svg");
    /* One of the two smaller classes hides the single patient. */
    assert_contains(report(), "of other classes");
}

static void sparse_features_get_a_report(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){60, 1, .prevalence = 0.5, .labelled = 60});
    FILE *file = fopen("x.mtx", "w");
    fputs("%%MatrixMarket matrix coordinate real general\n60 7 60\n", file);
    for (int row = 1; row <= 60; row++) fprintf(file, "%d %d 1\n", row, 1 + row % 7);
    fclose(file);
    assert_runs(FIT " --features x.mtx" QUICK);
    assert_contains(report(), "described by 7 sparse features");
    assert_shareable("out");
}

static void the_opening_names_the_links_where_they_lead(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){80, 2, .prevalence = 0.5, .labelled = 80});
    const char *const *labels = column_of("t.csv", "y");
    FILE *file = fopen("links.csv", "w");
    for (int a = 0; a < 80; a++)
        for (int b = a + 1; b < kith_min(a + 9, 80); b++)
            if (*labels[a] == *labels[b]) fprintf(file, "patient-%d,patient-%d\n", a, b);
    fclose(file);
    assert_runs(FIT " --edges links.csv --epochs 5 --folds 1");
    assert_contains(report(), "rest most on <b>the graph&#39;s links</b>");
    assert_contains(report(), "<b>100%</b> join two of one class");
}

static void words_speak_for_both_classes(void **state) {
    (void)state;
    FILE *file = fopen("t.csv", "w");
    fputs("id,y,note\n", file);
    for (int row = 0; row < 60; row++)
        fprintf(file, "patient-%d,%d,%s w%d v%d\n", row, row % 2,
                row % 2 == (row % 11 > 0) ? "fever" : "calm", row % 7, row % 9);
    fclose(file);
    assert_runs(FIT " --text note --model lr");
    assert_contains(report(), "‘0’</th><td>calm ");
    assert_contains(report(), "‘1’</th><td>fever ");
    assert_lacks(report(), "mutual information");
}

static void low_risks_can_be_read(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){300, 4, .shift = 0.5, .prevalence = 0.4, .labelled = 200});
    assert_runs(FIT " --prevalence 0.01" QUICK);
    assert_lacks(read_whole("out/calibration.svg", NULL), ">100<");
    assert_contains(read_whole("out/roc.svg", NULL), ">100<");
    const double risk = number_in(column_of("out/group_profiles.csv", "mean_risk")[0]);
    assert_contains(report(), spelled(">%.1f%%<", 100 * risk));
}

static ssize_t write_bytes(const void *bytes, size_t size, void *file) {
    return (ssize_t)fwrite(bytes, 1, size, file);
}

static void variable_labels_name_the_columns(void **state) {
    (void)state;
    static const char *const NAMES[][2] = {{"ILL", "Steatosis on ultrasound"},
                                           {"BMXWAIST", "Waist <cm>"},
                                           {"LBXGH", "Glycohaemoglobin"}};
    enum { ROWS = 60 };
    FILE *file = fopen("t.sav", "wb");
    readstat_writer_t *writer = readstat_writer_init();
    readstat_set_data_writer(writer, write_bytes);
    for (int c = 0; c < 3; c++)
        readstat_variable_set_label(
            readstat_add_variable(writer, NAMES[c][0], READSTAT_TYPE_DOUBLE, 0), NAMES[c][1]);
    assert_int_equal(readstat_begin_writing_sav(writer, file, ROWS), READSTAT_OK);
    for (int row = 0; row < ROWS; row++) {
        const double values[] = {row % 2, 90 + 8 * (row % 2) + 10 * sin(row), 5 + cos(3 * row)};
        readstat_begin_row(writer);
        for (int c = 0; c < 3; c++)
            readstat_insert_double_value(writer, readstat_get_variable(writer, c), values[c]);
        readstat_end_row(writer);
    }
    readstat_end_writing(writer);
    readstat_writer_free(writer);
    fclose(file);

    assert_runs("fit t.sav --label ill -o fitted" QUICK);
    assert_contains(read_whole("fitted/report.html", NULL),
                    "<h1>Risk of Steatosis on ultrasound</h1>");
    assert_runs("predict fitted/model.kith t.sav -o out");
    assert_contains(report(), "<h1>Risk of Steatosis on ultrasound</h1>");
    assert_contains(report(), "Waist &#60;cm&#62; <small>BMXWAIST</small>");
    assert_contains(read_whole("out/heatmap.svg", NULL), ">Glycohaemoglobin<");
    assert_contains(read_whole("out/patients.html", NULL), "Glycohaemoglobin");
}

static void a_large_cohort_is_shown_as_a_sample(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){2100, 800, .shift = 1, .prevalence = 0.4, .labelled = 60});
    assert_runs(FIT " --model lr --epochs 2 --folds 1");
    size_t size;
    const char *page = read_whole("out/patients.html", &size);
    assert_in_range(size, 9000000, 9999999);
    assert_contains(page, "This page shows a sample");
    assert_contains(read_whole("out/report.html", &size), "A sample of 2000 of 2100 patients");
    assert_in_range(size, 1, 1000000);

    const char *const *risks = column_of("out/predictions.csv", "risk");
    int32_t highest = 0;
    for (int32_t row = 0; risks[row]; row++)
        if (number_in(risks[row]) > number_in(risks[highest])) highest = row;
    assert_contains(page, spelled("\n[[\"patient-%d\"", highest));
}

static void a_study_has_its_report(void **state) {
    (void)state;
    table_recipe recipe = COHORT;
    recipe.labelled = recipe.rows;
    write_table("smith.csv", recipe);
    assert_runs("study smith.csv --label y --id id --models lr,diffusion --labels-per-class 2,10 "
                "--repeats 2 --epochs 20 -o out");
    assert_contains(report(), "With 10 labels per class, <b>");
    assert_contains(report(), read_whole("out/label_curve.svg", NULL));
    assert_contains(report(), "kith study TABLE");
    assert_shareable("out");
    assert_runs("study smith.csv --label y --id id --models lr --labels-per-class 2 --repeats 1 "
                "--epochs 1 --no-report -o bare");
    assert_lacks(listing("bare"), "report.html");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(no_patient_shows_in_what_is_passed_on),
        scratch_test(decisions_come_from_the_held_out_risks),
        scratch_test(a_new_cohort_and_the_clinics_score),
        scratch_test(few_patients_and_few_labels),
        scratch_test(several_classes_without_a_graph),
        scratch_test(sparse_features_get_a_report),
        scratch_test(the_opening_names_the_links_where_they_lead),
        scratch_test(words_speak_for_both_classes),
        scratch_test(low_risks_can_be_read),
        scratch_test(variable_labels_name_the_columns),
        scratch_test(a_large_cohort_is_shown_as_a_sample),
        scratch_test(a_study_has_its_report),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
