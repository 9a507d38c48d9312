/* kith suggest, --higher and --lower, and the default model's graph, as a user meets them. */
#include <math.h>
#include <string.h>

#include "support/program.h"

#define TABLE "t.csv --label y --id id"

static const table_recipe USUAL = {200, 8, .shift = 0.8, .prevalence = 0.4, .labelled = 30};

static void write_with_labels(int32_t labelled) {
    table_recipe recipe = USUAL;
    recipe.labelled = labelled;
    write_table("t.csv", recipe);
}

/* Checks that the suggestions are distinct patients without a label, each with a reason. */
static void assert_suggested(int32_t count, int32_t labelled) {
    const char *const *ids = column_of("t.csv", "id");
    const char *text = read_whole("out/suggestions.csv", NULL);
    assert_memory_equal(text, "id,reason\n", 10);
    int32_t found = 0, reasons = 0;
    for (int32_t row = 0; ids[row]; row++) {
        const bool named = strstr(text, spelled("\n%s,", ids[row])) != NULL;
        assert_false(named && row < labelled);
        found += named;
    }
    for (const char *at = text; (at = strstr(at, "would teach about patients with")); at++)
        reasons++;
    assert_int_equal(found, count);
    assert_int_equal(reasons, count);
    assert_near(summary_number("out", "suggested"), count, 0);
}

static void suggestions_start_from_any_number_of_labels(void **state) {
    (void)state;
    const int32_t counts[] = {0, 1, 30};
    for (int i = 0; i < 3; i++) {
        write_with_labels(counts[i]);
        assert_contains(assert_runs("suggest " TABLE " --count 12 --higher x0 -o out"),
                        "no random sample");
        assert_suggested(12, counts[i]);
    }
    assert_runs("suggest t.csv --id id --drop y -o out");
    assert_suggested(10, 0);
}

static void suggestions_run_out(void **state) {
    (void)state;
    write_with_labels(197);
    assert_contains(assert_runs("suggest " TABLE " -o out"), "only 3 patients have no diagnosis");
    assert_suggested(3, 197);
    write_with_labels(200);
    assert_refused(1, "nobody to suggest", "suggest " TABLE " -o none");
    assert_refused(2, "--count", "suggest " TABLE " --count 0 -o none");
}

/* How much more risk the upper half of a column has than the lower. Its values centre on 10. */
static double tilt(const char *name) {
    const char *const *values = column_of("t.csv", name);
    const char *const *risks = column_of("out/predictions.csv", "risk");
    double sums[2] = {0}, counts[2] = {0};
    for (int32_t row = 0; row < USUAL.rows; row++) {
        if (!*values[row]) continue;
        sums[number_in(values[row]) > 10] += number_in(risks[row]);
        counts[number_in(values[row]) > 10]++;
    }
    return sums[1] / counts[1] - sums[0] / counts[0];
}

/* A column is dropped before them, so a direction that went astray would show. */
static void directions_reach_their_columns(void **state) {
    (void)state;
    write_with_labels(8);
    assert_runs("fit " TABLE " --drop x4 --higher X5 --lower x6 -o out");
    const double raised = tilt("x5"), lowered = tilt("x6");
    assert_true(raised > 0 && lowered < 0);
    assert_runs("fit " TABLE " --drop x4 --lower x5 --higher x6 -o out");
    assert_true(tilt("x5") < raised - 0.03 && tilt("x6") > lowered + 0.03);
}

static const char *words(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%s,%s,%d,", patient % 3 ? "no" : "Yes", patient % 5 ? "left" : "right",
                   1 + patient % 2);
}

static void unclear_directions_are_refused(void **state) {
    (void)state;
    table_recipe recipe = USUAL;
    recipe.extra_names = "smokes,side,arm,";
    recipe.extra = words;
    write_table("t.csv", recipe);
    assert_runs("fit " TABLE " --higher smokes -o out");
    assert_refused(2, "'side' have no order", "fit " TABLE " --higher side -o out");
    assert_refused(1, "Did you mean 'smokes'", "fit " TABLE " --lower smoks -o out");
    assert_refused(2, "both name 'x1'", "fit " TABLE " --higher x* --lower x1 -o out");
    assert_refused(2, "--positive", "fit t.csv --label arm --id id --higher x1 -o out");
    assert_contains(assert_runs("fit " TABLE " --drop x1 --higher x1 -o out"), "no effect on 'x1'");
    assert_contains(assert_runs("fit " TABLE " --model lr --higher x1 -o out"), "do not change");
}

static double distance_of_risks(const char *first, const char *second) {
    const char *const *a = column_of(spelled("%s/predictions.csv", first), "risk");
    const char *const *b = column_of(spelled("%s/predictions.csv", second), "risk");
    double sum = 0;
    for (int32_t row = 0; a[row]; row++) sum += fabs(number_in(a[row]) - number_in(b[row]));
    return sum;
}

static void the_default_model_heeds_the_graph_options(void **state) {
    (void)state;
    write_table("t.csv", USUAL);
    assert_runs("fit " TABLE " --neighbors 3 --write-graph -o few");
    assert_in_range(summary_number("few", "edges"), 300, 600);
    assert_runs("fit " TABLE " --graph none -o none");
    assert_near(summary_number("none", "edges"), 0, 0);

    /* The graph that it wrote is the one that it used, though given links are weighed anew. */
    assert_runs("fit " TABLE " --edges few/edges.csv -o own");
    assert_near(summary_number("own", "edges"), summary_number("few", "edges"), 0);
    assert_runs("fit " TABLE " --edges few/edges.csv --model diffusion -o linear");
    assert_true(distance_of_risks("few", "linear") < distance_of_risks("few", "none"));
    assert_refused(2, "--edges", "predict own/model.kith t.csv --id id -o new");
    assert_runs("predict own/model.kith t.csv --id id --edges few/edges.csv -o new");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(suggestions_start_from_any_number_of_labels),
        scratch_test(suggestions_run_out),
        scratch_test(directions_reach_their_columns),
        scratch_test(unclear_directions_are_refused),
        scratch_test(the_default_model_heeds_the_graph_options),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
