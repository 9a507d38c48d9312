#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/chart.h"
#include "report/figures.h"
#include "report/markup.h"
#include "support/check.h"

static char *draw(const kith_chart *chart) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    kith_write_chart(stream, chart);
    fclose(stream);
    return text;
}

/* The plot runs from x = 84 to 520, and from y = 422 up to 62. */
static void points_land_where_the_axes_say(void **state) {
    (void)state;
    const kith_point points[] = {{1, 50, NAN, NAN}, {10, 70, 10, 5}, {100, 90}};
    const kith_series series = {"<script>&", 3, points, false};
    char *text = draw(&(kith_chart){
        "a \"title\"", "", {"x", true, 3, (double[]){1, 10, 100}}, {.title = "y"}, 1, &series});
    assert_contains(text, "M84.0 422.0L302.0 242.0L520.0 62.0");
    assert_contains(text, "M302.0 332.0V197.0");
    assert_contains(text, "&#60;script&#62;&#38;");
    assert_null(strstr(text, "<script"));
    assert_null(strstr(text, "nan"));
    free(text);
}

static void a_single_point_sits_in_the_middle(void **state) {
    (void)state;
    const kith_series series = {"one", 1, &(kith_point){10, 100, 0}, false};
    char *text =
        draw(&(kith_chart){"", "", {"x", true, 1, (double[]){10}}, {.title = "y"}, 1, &series});
    assert_contains(text, "M302.0 242.0");
    assert_null(strstr(text, "nan"));
    free(text);
}

static void check_table(void (*write)(FILE *, const kith_figure_table *), const char *expected) {
    kith_figure figures[] = {{71.257, 1.5, NULL, true},
                             {-3, NAN, NULL, false},
                             {0, 0, "best", false},
                             {-0.001, 12, NULL, false}};
    const kith_figure_table table = {
        "At 95%", "n", 2, 2, (const char *[]){"a_b", "c"}, (const char *[]){"1", "20"}, figures};
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    write(stream, &table);
    fclose(stream);
    assert_contains(text, expected);
    free(text);
}

static void tables_in_three_formats(void **state) {
    (void)state;
    check_table(kith_write_plain_table, "At 95%\n"
                                        "n           1         20 \n"
                                        "a_b 71.3 ±1.5*      -3.0 \n"
                                        "c        best  0.0 ±12.0 \n");
    check_table(kith_write_markdown_table, "| n | 1 | 20 |\n"
                                           "|:---|---:|---:|\n"
                                           "| a_b | **71.26 ± 1.50** | −3.00 |\n"
                                           "| c | best | 0.00 ± 12.00 |\n");
    check_table(kith_write_latex_table, "\\caption{At 95\\%}");
    check_table(kith_write_latex_table, "a\\_b & \\textbf{71.26 $\\pm$ 1.50} & $-$3.00 \\\\\n");
}

static void no_conversion_writes_markup(void **state) {
    (void)state;
    char text[64] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    kith_markup(stream, "<i>%c%c%c%c %.1s %d</i>", '<', '"', "é"[0], "é"[1], "&b", 7);
    fclose(stream);
    assert_string_equal(text, "<i>&#60;&#34;é &#38;… 7</i>");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(points_land_where_the_axes_say),
        cmocka_unit_test(a_single_point_sits_in_the_middle),
        cmocka_unit_test(tables_in_three_formats),
        cmocka_unit_test(no_conversion_writes_markup),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
