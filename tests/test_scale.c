/* What changes with size: the search that a fit chooses, and tables that are read in parts. */
#include <readstat.h>
#include <stdio.h>
#include <string.h>
#include <zlib.h>

#include "base/random.h"
#include "io/parts.h"
#include "io/repeats.h"
#include "support/tables.h"

static void a_fit_reports_its_search_and_predict_follows_it(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){500, 8, .shift = 1, .prevalence = 0.4, .labelled = 60});
    assert_runs("fit t.csv --label y --id id --folds 1 --no-report -o exact");
    assert_string_equal(json_string_value(summary_value("exact", "search.method")), "exact");
    assert_contains(assert_runs("fit t.csv --label y --id id --folds 1 --search approximate -o m"),
                    "searched for approximately");
    assert_near(summary_number("m", "search.graph_recall"), 0.97, 0.03);
    assert_contains(read_whole("m/report.html", NULL), "found by an approximate search");
    assert_runs("predict m/model.kith t.csv --id id --no-report -o p");
    assert_near(summary_number("p", "recognised"), 500, 0);
    assert_near(summary_number("p", "search.graph_recall"),
                summary_number("m", "search.graph_recall"), 0);
}

/* Past 50,000 rows without a label, the folds' fits score only a sample of those. */
static void a_large_cohort_is_still_calibrated(void **state) {
    (void)state;
    write_table("t.csv",
                (table_recipe){60000, 2, .shift = 1.5, .prevalence = 0.3, .labelled = 500});
    assert_runs("fit t.csv --label y --id id --model diffusion --graph none --no-report -o m");
    assert_string_equal(json_string_value(summary_value("m", "search.method")), "approximate");
    assert_near(summary_number("m", "mean_risk"), 0.3, 0.03);
    assert_near(summary_number("m", "metrics.auc"), 0.933, 0.03); /* Phi(1.5) */
    assert_near(summary_number("m", "metrics.calibration_slope"), 1, 0.15);
}

typedef struct {
    kith_table whole;
    int32_t parts, rows;
} comparison;

static kith_status compare_part(void *user, kith_table *part) {
    comparison *self = user;
    self->parts++;
    assert_int_equal(part->column_count, self->whole.column_count);
    for (int32_t c = 0; c < part->column_count; c++) {
        const kith_column *a = &part->columns[c], *b = &self->whole.columns[c];
        assert_string_equal(a->description ? a->description : "",
                            b->description ? b->description : "");
        assert_int_equal(a->single_precision, b->single_precision);
    }
    for (int32_t row = 0; row < part->rows; row++, self->rows++) {
        const int32_t place = part->file_rows ? part->file_rows[row] : row;
        assert_int_equal(kith_table_line(part, 0, row), kith_table_line(&self->whole, 0, place));
        for (int32_t c = 0; c < part->column_count; c++) {
            const kith_meaning a = kith_cell(&part->columns[c], row);
            const kith_meaning b = kith_cell(&self->whole.columns[c], place);
            assert_true(a.kind == b.kind && (a.number == b.number || isnan(b.number)));
            kith_spelling rooms[2];
            assert_string_equal(kith_cell_text(&part->columns[c], row, &rooms[0]),
                                kith_cell_text(&self->whole.columns[c], place, &rooms[1]));
        }
    }
    return KITH_OK;
}

/* Each column but the last, which fills the file, would be read otherwise from one part alone. */
static void write_awkward_table(const char *path, int32_t rows, bool totals) {
    FILE *file = fopen(path, "w");
    fputs("A title\nid;late_mark;slip;weight;two_units;coded;sum;once_empty;padding\n", file);
    for (int32_t row = 0; row < rows; row++) {
        const bool late = row > rows - 20;
        fprintf(file, "p%d;%s;%s;%d kg;%d %s;%d;2;%s;%0900d\n", row, late ? "1.5" : "1.250",
                row == 7 ? "1.020"
                : late   ? "2,5"
                         : "",
                50 + row % 40, row % 9, row < 3000 ? "kg" : "lb", row % 1000 ? 1 : 999,
                row == 3 ? "" : "1", 0);
    }
    if (totals) fprintf(file, "everyone;;;;;;%d;;\n", 2 * rows);
    fclose(file);
}

static kith_status choose_all(void *user, const kith_table *part, bool *chosen) {
    (void)user;
    for (int32_t c = 0; c < part->column_count; c++) chosen[c] = true;
    return KITH_OK;
}

static void assert_read_as_whole(kith_long_table *file, int32_t rows) {
    kith_error error;
    comparison self = {0};
    kith_table table = {0};
    assert_ok(kith_table_read(STRINGS(file->path), &file->options, &self.whole, NULL, &error),
              error);
    assert_ok(kith_survey_table(file, &table, NULL, &error), error);
    assert_int_equal(self.whole.rows, rows);
    assert_int_equal(file->rows, rows);
    assert_ok(kith_read_parts(file, compare_part, &self, NULL, NULL, &error), error);
    assert_true(self.parts >= 3 && self.rows == rows);
    assert_ok(kith_read_columns(file, choose_all, NULL, &table, NULL, &error), error);
    compare_part(&self, &table);
    kith_table_free(&table);

    const int32_t chosen[] = {0, 7, rows / 2, rows - 1};
    assert_ok(kith_read_rows(file, chosen, 4, &table, NULL, &error), error);
    compare_part(&self, &table);
    const kith_note *note = table.notes.first;
    for (const kith_note *wanted = self.whole.notes.first; wanted; wanted = wanted->next) {
        assert_string_equal(note ? note->text : "", wanted->text);
        note = note ? note->next : NULL;
    }
    assert_null(note);
    kith_table_free(&table);
    kith_table_free(&self.whole);
}

static kith_status skip_part(void *user, kith_table *part) {
    (void)user, (void)part;
    return KITH_OK;
}

static void assert_seen_as_changed(kith_long_table *file) {
    kith_error error;
    assert_int_equal(kith_read_parts(file, skip_part, NULL, NULL, NULL, &error), KITH_ERR_INPUT);
    assert_contains(error.message, "changed while it was being read");
}

static void parts_are_read_as_the_whole_is(void **state) {
    (void)state;
    enum { ROWS = 7000 };
    write_awkward_table("t.csv", ROWS, true);
    kith_long_table file = {"t.csv", {.id = "id", .missing = STRINGS("coded=999")}, {1, 1}, {1, 1}};
    assert_read_as_whole(&file, ROWS);
    write_awkward_table("t.csv", ROWS, false);
    assert_seen_as_changed(&file);
    kith_long_table_free(&file);
}

static ssize_t write_bytes(const void *bytes, size_t length, void *file) {
    return (ssize_t)gzfwrite(bytes, 1, length, file);
}

typedef readstat_error_t stat_format(readstat_writer_t *writer, void *file, long rows);

/* In each labelled column the first ten rows, or the last, would be read otherwise alone. */
static void write_labelled_table(const char *path, stat_format *begin, int32_t rows) {
    gzFile file = gzopen(path, strstr(path, ".gz") ? "w1" : "wT");
    readstat_writer_t *writer = readstat_writer_init();
    readstat_set_data_writer(writer, write_bytes);
    readstat_label_set_t *labels = readstat_add_label_set(writer, READSTAT_TYPE_INT32, "answers");
    const char *texts[] = {"low", "high", "high", "top"};
    for (int32_t i = 0; i < 4; i++)
        readstat_label_int32_value(labels, i < 3 ? i + 1 : 99, texts[i]);
    const char *names[] = {"measured", "named", "off_scale", "on_scale", "twins"};
    readstat_variable_t *id = readstat_add_variable(writer, "id", READSTAT_TYPE_STRING, 8),
                        *coded[5];
    for (int c = 0; c < 5; c++) {
        coded[c] = readstat_add_variable(writer, names[c], READSTAT_TYPE_DOUBLE, 8);
        readstat_variable_set_label_set(coded[c], labels);
    }
    readstat_variable_t *dose = readstat_add_variable(writer, "dose", READSTAT_TYPE_FLOAT, 8);
    readstat_variable_set_label(dose, "Daily dose");
    assert_int_equal(begin(writer, file, rows), READSTAT_OK);
    for (int32_t row = 0; row < rows; row++) {
        const double first[] = {1, 7, 99, row ? row + 10 : 99, 2};
        const double later[] = {row, row % 3 + 1, row, row == 35 ? 150 : row, 3};
        readstat_begin_row(writer);
        readstat_insert_string_value(writer, id, spelled("%03d", row));
        for (int c = 0; c < 5; c++)
            readstat_insert_double_value(writer, coded[c], row < 10 ? first[c] : later[c]);
        readstat_insert_float_value(writer, dose, row % 2 ? 9.9f : 1);
        readstat_end_row(writer);
    }
    assert_int_equal(readstat_end_writing(writer), READSTAT_OK);
    readstat_writer_free(writer);
    gzclose(file);
}

static void sas_spss_and_stata_are_read_in_parts_too(void **state) {
    (void)state;
    const char *paths[] = {"t.dta", "t.sav", "t.xpt", "t.sas7bdat", "t.dta.gz"};
    stat_format *formats[] = {readstat_begin_writing_dta, readstat_begin_writing_sav,
                              readstat_begin_writing_xport, readstat_begin_writing_sas7bdat,
                              readstat_begin_writing_dta};
    for (int i = 0; i < KITH_COUNT(paths); i++) {
        write_labelled_table(paths[i], formats[i], 50);
        kith_long_table file = {paths[i],
                                {.id = "id", .missing = STRINGS("dose=9.9", "measured=low")},
                                {10, 100},
                                {10, 100}};
        assert_read_as_whole(&file, 50);
        write_labelled_table(paths[i], formats[i], 70);
        if (!strstr(paths[i], ".gz")) assert_seen_as_changed(&file);
        kith_long_table_free(&file);
    }
}

static void the_first_repeat_is_found_in_any_memory(void **state) {
    (void)state;
    kith_error error;
    kith_repeats repeats = {0};
    int32_t places[2];
    for (int32_t i = 0; i < 5000; i++) {
        char text[16];
        snprintf(text, sizeof text, "%d", i < 4000 ? i : i - 3983);
        assert_ok(kith_add_text(&repeats, text, &error), error);
    }
    for (int32_t held = 100; held <= 10000; held *= 10) {
        assert_ok(kith_find_repeat(&repeats, held, places, NULL, &error), error);
        assert_true(places[0] == 17 && places[1] == 4000);
    }
    kith_repeats_free(&repeats);
}

/* The last 2 MB never start a part, so a long table has that much past 100,000 rows. */
enum { LONG_ROWS = 103000, PADDED_ROWS = 2500 };

static void write_long_table(const char *path, const char *last_line) {
    gzFile file = gzopen(path, strstr(path, ".gz") ? "w1" : "wT");
    kith_random random = {.key = 1};
    gzputs(file, "id,family,x0,x1,sex,y,remark\n");
    for (int32_t row = 0; row < LONG_ROWS; row++) {
        gzprintf(file, "p%d,f%d,%d,", row, row % 2910, kith_below(&random, 5) + 8);
        gzprintf(file,
                 row % 5000 == 1 ? "<%d"
                 : row % 50      ? "%de-2"
                                 : "",
                 1000 + kith_below(&random, 99));
        gzprintf(file, ",%s,%s,%s%*s\n",
                 row % 40000 == 9 ? "x"
                 : row % 2        ? "f"
                                  : "m",
                 row % 97  ? ""
                 : row % 3 ? "0"
                           : "1",
                 row % 3   ? "quite well"
                 : row % 7 ? "very ill"
                           : "",
                 row < LONG_ROWS - PADDED_ROWS ? 0 : 2000, "");
    }
    gzputs(file, last_line);
    gzclose(file);
}

static const char *sex_of(int32_t patient, bool ill) {
    (void)ill;
    return patient % 2 ? "f," : "m,";
}

static void fit_small_model(void) {
    write_table("t.csv", (table_recipe){24, 2, .shift = 1, .prevalence = 0.5, .labelled = 12,
                                        .extra_names = "sex,", .extra = sex_of});
    assert_runs("fit t.csv --label y --id id --neighbors 2 --no-report -o m");
}

/* The folder `whole` is from a run with --edges, which these models pass over after a whole read.
 */
static void assert_as_if_whole(void) {
    const char *files[] = {"predictions.csv",    "explanations.csv",  "explanations_neighbors.csv",
                           "patient_groups.csv", "column_groups.csv", "group_profiles.csv"};
    for (int i = 0; i < KITH_COUNT(files); i++)
        if (strstr(listing("whole"), files[i]))
            assert_true(!strcmp(read_whole(spelled("parts/%s", files[i]), NULL),
                                read_whole(spelled("whole/%s", files[i]), NULL)));
    const char *keys[] = {"rows",         "missing_cells", "predicted",  "mean_risk",
                          "classes",      "cautions",      "recognised", "explanations",
                          "dropped_rows", "metrics",       "comparison", "decisions",
                          "subgroups",    "text",          "population"};
    json_t *parts = json_load_file("parts/summary.json", 0, NULL),
           *whole = json_load_file("whole/summary.json", 0, NULL);
    assert_true(parts && whole);
    for (int i = 0; i < KITH_COUNT(keys); i++) {
        const json_t *a = json_object_get(parts, keys[i]), *b = json_object_get(whole, keys[i]);
        if ((a || b) && !json_equal(a, b))
            fail_msg("%s: %s and %s", keys[i], json_dumps(a, JSON_ENCODE_ANY),
                     json_dumps(b, JSON_ENCODE_ANY));
    }
    json_decref(parts);
    json_decref(whole);
}

/* Every other card is there for its risk. A random sample would hold a quarter of those. */
static void assert_has_first_cards(const char *page, const char *whole_page, int count) {
    const char *card = whole_page;
    int found = 0;
    for (int i = 0; i < count; i++, card++) {
        assert_non_null(card = strstr(card, "[\"p"));
        found += strstr(page, spelled("%.*s", (int)strcspn(card, ","), card)) != NULL;
    }
    assert_true(2 * found >= count);
}

static void a_long_table_gets_the_results_of_one_read_whole(void **state) {
    (void)state;
    fit_small_model();
    /* The last row is of a learned patient, whose family is all over the file. */
    write_long_table("long.csv.gz", spelled("last,f97,%s,%s,m,,\n", column_of("t.csv", "x0")[0],
                                            column_of("t.csv", "x1")[0]));
    const char *options = "--id id --label y --group family --compare x1 --by sex --exclude x0=9 "
                          "--exclude y=7 --correct-only";
    assert_non_null(freopen("long.csv.gz", "rb", stdin));
    const char *told = assert_runs("predict m/model.kith - %s -o parts", options);
    assert_contains(told, "describes a random 20000 of its 82");
    assert_contains(told, "the figures leave out");
    assert_runs("predict m/model.kith long.csv.gz %s --edges t.csv -o whole", options);
    assert_as_if_whole();
    assert_true(summary_number("parts", "comparison.rows") > 700);
    assert_contains(read_whole("parts/summary.json", NULL), "values are limits");
    assert_contains(read_whole("parts/summary.json", NULL), "a category that the model has not");
    assert_contains(read_whole("parts/summary.json", NULL), "'y=7' removed no row");
    assert_contains(read_whole("parts/report.html", NULL), "describes a random 20000 of them");
    assert_contains(read_whole("parts/report.html", NULL), "Rows left out by the rule");
    assert_has_first_cards(read_whole("parts/patients.html", NULL),
                           read_whole("whole/patients.html", NULL), 200);
}

static const char *remark_on(int32_t patient, bool ill) {
    (void)patient;
    return ill ? "very ill," : "quite well,";
}

static void long_tables_of_texts_are_read_in_parts_too(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){24, 1, .prevalence = 0.5, .labelled = 12,
                                        .extra_names = "remark,", .extra = remark_on});
    assert_runs("fit t.csv --label y --id id --text remark --no-report -o m");
    write_long_table("long.csv", "");
    assert_runs("predict m/model.kith long.csv --no-report -o parts");
    assert_runs("predict m/model.kith long.csv --no-report --edges t.csv -o whole");
    assert_as_if_whole();
    assert_near(summary_number("parts", "text.empty"), 4905, 0); /* every 21st */
}

static void parts_may_be_excluded_entirely(void **state) {
    (void)state;
    fit_small_model();
    write_long_table("long.csv", "");
    assert_runs("predict m/model.kith long.csv --id id --exclude id!=p50002 -o out");
    assert_near(summary_number("out", "rows"), 1, 0);
    assert_contains(read_whole("out/patients.html", NULL), "[\"p50002\"");
    assert_null(strstr(read_whole("out/summary.json", NULL), "are row numbers"));
}

static void a_fault_at_the_end_of_a_long_table_leaves_nothing(void **state) {
    (void)state;
    fit_small_model();
    const char *cases[][2] = {{"p5,,1,1,f,,\n", "line 7"}, {"q,,1,high,f,,\n", "'high' is not a"}};
    for (int i = 0; i < KITH_COUNT(cases); i++) {
        write_long_table("long.csv", cases[i][0]);
        const char *message =
            assert_refused(1, cases[i][1], "predict m/model.kith long.csv --id id -o out");
        assert_string_equal(listing("out"), "absent");
        assert_refused(1, message, "predict m/model.kith long.csv --id id --edges t.csv -o out");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_fit_reports_its_search_and_predict_follows_it),
        scratch_test(a_large_cohort_is_still_calibrated),
        scratch_test(parts_are_read_as_the_whole_is),
        scratch_test(sas_spss_and_stata_are_read_in_parts_too),
        scratch_test(the_first_repeat_is_found_in_any_memory),
        scratch_test(a_long_table_gets_the_results_of_one_read_whole),
        scratch_test(long_tables_of_texts_are_read_in_parts_too),
        scratch_test(parts_may_be_excluded_entirely),
        scratch_test(a_fault_at_the_end_of_a_long_table_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
