/* The pages in a real browser. The tests share one fit, one scratch folder and one browser. */
#include <stdio.h>
#include <string.h>

#include "support/browser.h"
#include "support/networks.h"

enum { LAPTOP = 1280, PHONE = 375 };

#define MARKUP "</script><script>console.log(1)</script><img/src=x>"

/* The first two columns, and patients 100 and 101, have names that try to be run. */
static void write_hostile_table(void) {
    write_table("t.csv", (table_recipe){120, 5, .shift = 0.6, .prevalence = 0.4, .labelled = 80});
    static const char *const CHANGES[][2] = {
        {"x0", "<script>"}, {"x1", "=1+1"}, {"patient-100", MARKUP}, {"patient-101", "=1+1"}};
    for (size_t i = 0; i < sizeof CHANGES / sizeof *CHANGES; i++) {
        const char *table = read_whole("t.csv", NULL), *at = strstr(table, CHANGES[i][0]);
        FILE *file = fopen("t.csv", "w");
        fprintf(file, "%.*s%s%s", (int)(at - table), table, CHANGES[i][1],
                at + strlen(CHANGES[i][0]));
        fclose(file);
    }
}

static const char *text_of(const char *selector) {
    return evaluate(spelled("document.querySelector('%s').textContent", selector));
}

static void search_for(const char *text) {
    click("#search");
    evaluate("document.activeElement.select()");
    type_text(text);
}

static void the_harness_sees_errors_and_requests(void **state) {
    (void)state;
    write_string("bad.html", "<img src=absent.png><script>undefined.field</script>");
    open_page("bad.html", LAPTOP);
    assert_contains(page_incidents(), "request file:");
    assert_contains(page_incidents(), "exceptionThrown");
}

static void every_page_is_quiet_and_fits_a_phone(void **state) {
    (void)state;
    assert_runs(
        "fit t.csv --label y --id id --model gcn --epochs 3 --folds 1 -o neural --no-report");
    assert_runs("explain neural/model.kith t.csv --id id --method gnnexplainer --steps 2 -o masks");
    assert_runs("study t.csv --label y --id id --models lr --labels-per-class 2 --repeats 2 "
                "--epochs 3 -o study");
    static const char *const PAGES[] = {"out/report.html", "out/patients.html", "masks/report.html",
                                        "masks/patients.html", "study/report.html"};
    for (size_t i = 0; i < sizeof PAGES / sizeof *PAGES; i++) {
        open_page(PAGES[i], PHONE);
        assert_contains(text_of("h1"), "y");
        assert_true(number_in(evaluate("document.documentElement.scrollWidth")) <= PHONE);
        assert_string_equal(evaluate("/NaN|undefined|null/.exec(document.body.innerText)"), "null");
        assert_string_equal(page_incidents(), "");
    }
    open_page("out/heatmap.svg", LAPTOP);
    assert_string_equal(evaluate("document.querySelector('parsererror, script')"), "null");
    assert_contains(text_of("svg"), "<script>");
}

static void search_and_sorting_open_the_right_card(void **state) {
    (void)state;
    const char *const *ids = column_of("out/predictions.csv", "id"), *const *risks = column_of(
                                                                         "out/predictions.csv",
                                                                         "risk");
    int lowest = 0, highest = 0;
    for (int row = 0; ids[row]; row++) {
        if (number_in(risks[row]) < number_in(risks[lowest])) lowest = row;
        if (number_in(risks[row]) > number_in(risks[highest])) highest = row;
    }
    open_page("out/patients.html", LAPTOP);
    assert_contains(text_of(".confidential"), "Confidential");
    assert_string_equal(text_of("#card h2"), ids[highest]);
    evaluate("(order.value = 'rising', order.dispatchEvent(new Event('change')))");
    assert_string_equal(text_of("#card h2"), ids[lowest]);

    search_for("PATIENT-9");
    assert_string_equal(text_of("#count"), "11 of 120 patients");
    assert_string_equal(text_of("#card h2"), "patient-9");
    click("#list button:last-child");
    assert_contains(text_of("#list button:last-child"), text_of("#card h2"));
    assert_string_not_equal(text_of("#card h2"), "patient-9");

    const char *neighbour = text_of(".similar button");
    click(".similar button");
    assert_string_equal(text_of("#card h2"), neighbour);
    click("#cells");
    assert_contains(text_of("#pointed"), spelled("%s: ", text_of("#card h2")));
    search_for("nobody");
    assert_contains(text_of("#card"), "No patient");
    assert_string_equal(page_incidents(), "");
}

static void a_card_adds_up_and_marks_what_was_imputed(void **state) {
    (void)state;
    const char *const *values = column_of("t.csv", "x2");
    int lacking = 0;
    while (*values[lacking]) lacking++;
    open_page("out/patients.html", LAPTOP);
    const int rows[] = {lacking, lacking + 1};
    for (int i = 0; i < 2; i++) {
        search_for(spelled("patient-%d", rows[i]));
        const double risk = number_in(column_of("out/predictions.csv", "risk")[rows[i]]);
        assert_near(number_in(text_of(".waterfall tr:last-child") + strlen("This patient: ")),
                    100 * risk, 0.051);
        const char *cell = "[...document.querySelectorAll('.values tr')].find((row) => "
                           "row.cells[0].textContent === 'x2').cells[1].firstChild";
        const double shown = number_in(evaluate(spelled("%s.textContent", cell)));
        assert_string_equal(evaluate(spelled("%s.className", cell)), i ? "" : "imputed");
        assert_near(shown, i ? number_in(values[rows[i]]) : 10.5, i ? 1e-4 : 2);
    }
}

static void names_stay_text(void **state) {
    (void)state;
    open_page("out/report.html", LAPTOP);
    assert_contains(text_of("table:has(.bar)"), "<script>");
    assert_contains(text_of("table:has(.bar)"), "=1+1");
    assert_string_equal(evaluate("document.scripts.length"), "0");

    open_page("out/patients.html", LAPTOP);
    search_for("<img");
    assert_string_equal(text_of("#card h2"), MARKUP);
    assert_contains(text_of(".waterfall"), "<script>: ");
    search_for("=1+1");
    assert_string_equal(text_of("#card h2"), "=1+1");
    assert_string_equal(evaluate("[document.scripts.length, document.images.length]"), "2,0");
    assert_string_equal(page_incidents(), "");

    assert_contains(read_whole("out/explanations.csv", NULL), "baseline,<script>,'=1+1,");
    assert_contains(read_whole("out/explanations.csv", NULL), "\n'=1+1,");
    assert_contains(read_whole("out/column_groups.csv", NULL), "\n'=1+1,");
}

static void a_card_names_its_sparse_features(void **state) {
    (void)state;
    write_network("g", 60);
    assert_runs("fit " LABELLED_NETWORK("g") " --model sgc -o sparse");
    open_page("sparse/patients.html", LAPTOP);
    search_for("n4");
    assert_contains(text_of("#card"), "feature 2");
    assert_contains(text_of("#card"), "All other features");
    const char *risk = text_of("#card .tiles b");
    assert_contains(text_of("#card tr.total:last-child"), risk);
    evaluate(
        "(byId('search').value = '', order.value = 2, order.dispatchEvent(new Event('change')))");
    assert_contains(text_of("#list button"), "predicted: c");
    assert_string_equal(page_incidents(), "");
}

static int start(void **state) {
    find_browser();
    if (enter_scratch_folder(state) != 0) return -1;
    start_browser("profile");
    write_hostile_table();
    assert_runs("fit t.csv --label y --id id --by <script> -o out");
    return 0;
}

static int stop(void **state) {
    stop_browser();
    return leave_scratch_folder(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_harness_sees_errors_and_requests),
        cmocka_unit_test(every_page_is_quiet_and_fits_a_phone),
        cmocka_unit_test(search_and_sorting_open_the_right_card),
        cmocka_unit_test(a_card_adds_up_and_marks_what_was_imputed),
        cmocka_unit_test(names_stay_text),
        cmocka_unit_test(a_card_names_its_sparse_features),
    };
    return cmocka_run_group_tests(tests, start, stop);
}
