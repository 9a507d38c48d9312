/* The reasons that fit, predict and explain write, and the groups that they form. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "models/model.h"
#include "support/reasons.h"
#include "support/tables.h"

#define FIT "fit t.csv --label y --id id --threads 1 -o fitted"
#define PREDICT "predict fitted/model.kith new.csv --id id --threads 1 -o out"
#define EXPLAIN "explain fitted/model.kith t.csv --id id -o why"

static const char *ward(int32_t patient, bool ill) {
    static const char *const WARDS[] = {"north,", "south,", "east,", "east,"};
    return WARDS[patient % 3 + ill];
}

enum { ROWS = 120 };
static const table_recipe COHORT = {
    ROWS, 5, .shift = 1, .prevalence = 0.4, .labelled = 90, .extra_names = "ward,", .extra = ward};

static void write_new_patients(int32_t first, int32_t rows) {
    table_recipe recipe = COHORT;
    recipe.first = first;
    recipe.rows = rows;
    write_table("new.csv", recipe);
}

static double reason(const char *path, const char *column, int32_t row) {
    return number_in(column_of(path, column)[row]);
}

static void every_models_reasons_add_up(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    write_new_patients(ROWS - 5, 10);
    for (const kith_model *const *model = kith_models; *model; model++) {
        assert_runs(FIT " --model %s --epochs 5 --folds 1 --neighbors 5", (*model)->name);
        assert_contains(read_whole("fitted/explanations.csv", NULL),
                        "id,baseline,x0,x1,x2,x3,x4,ward\n");
        /* The baseline is what the reasons leave over, so the test is that it is one for all. Under
         * a network, a typical patient's risk depends on the number of their links. */
        const double spread = assert_reasons_add_up("fitted");
        if (!(*model)->uses_graph || !(*model)->details) assert_near(spread, 0, 1e-3);
        assert_int_equal(strstr(listing("fitted"), "explanations_neighbors.csv") != NULL,
                         (*model)->uses_graph || (*model)->links_itself);

        assert_runs(PREDICT);
        assert_reasons_add_up("out");
        assert_near(reason("out/explanations.csv", "x1", 4),
                    reason("fitted/explanations.csv", "x1", ROWS - 1), 1e-5);
    }
}

/* The Shapley value of a linear model's column is its slope times the distance from its mean. */
static void a_linear_models_reasons_are_exact(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --model lr");
    static const char *const COLUMNS[] = {"x0", "ward"};
    write_string("new.csv", "id,x0,x1,x2,x3,x4,ward\n"
                            "a,10,11,9,10,10,north\n"
                            "b,12,11,9,10,10,north\n"
                            "c,10,11,9,10,10,east\n");
    assert_runs(PREDICT);
    const char *const *risks = column_of("out/predictions.csv", "risk");
    for (int32_t c = 0; c < 2; c++) {
        const double change = logit_of(risks[c + 1]) - logit_of(risks[0]);
        assert_true(change > 0.1);
        assert_near(reason("out/explanations.csv", COLUMNS[c], c + 1) -
                        reason("out/explanations.csv", COLUMNS[c], 0),
                    change, 1e-5);
        const char *const *cells = column_of("fitted/explanations.csv", COLUMNS[c]);
        double mean = 0;
        for (int32_t row = 0; row < ROWS; row++) mean += number_in(cells[row]) / ROWS;
        assert_near(mean, 0, 1e-5);
    }
}

/* Two new patients have the same values and different links, so only the neighbours' parts differ.
 */
static void the_neighbors_part_is_apart(void **state) {
    (void)state;
    FILE *table = fopen("t.csv", "w"), *edges = fopen("edges.csv", "w");
    fputs("id,x,z,y\n", table);
    for (int row = 0; row < 40; row++) {
        fprintf(table, "%d,%g,%d,%d\n", row, row % 2 * 2 + row * 0.03, row % 7, row % 2);
        fprintf(edges, "%d,%d\n", row, (row + 2) % 40);
    }
    fclose(table);
    fclose(edges);
    write_string("new.csv", spelled("%sa,1.5,3,\nb,1.5,3,\n", read_whole("t.csv", NULL)));
    write_string("links.csv", "a,0\na,2\nb,37\nb,39\n");
    static const char *const MODELS[] = {"diffusion", "dgc"};
    for (int m = 0; m < 2; m++) {
        assert_runs(FIT " --model %s --edges edges.csv --keep x", MODELS[m]);
        assert_runs(PREDICT " --edges links.csv");
        double own[2], neighbors[2];
        for (int i = 0; i < 2; i++) {
            neighbors[i] = reason("out/explanations_neighbors.csv", "x", 40 + i);
            own[i] = reason("out/explanations.csv", "x", 40 + i) - neighbors[i];
        }
        assert_near(own[0], own[1], 1e-4);
        assert_true(neighbors[0] < -0.01 && neighbors[1] > 0.01);
        assert_near(reason("out/explanations.csv", "baseline", 40),
                    reason("out/explanations.csv", "baseline", 41), 1e-4);
    }
}

/* Patients of kind k > 0 are high in five columns of their own, from 5 (k - 1) on. */
typedef struct {
    int32_t rows, columns, kinds;
    double shift;
    const char *labels[3]; /* of each kind */
} planting;

static void plant(planting recipe) {
    FILE *file = fopen("t.csv", "w");
    kith_random random = {.key = 7};
    fputs("id,", file);
    for (int32_t c = 0; c < recipe.columns; c++) fprintf(file, "x%d,", c);
    fputs("y\n", file);
    for (int32_t row = 0; row < recipe.rows; row++) {
        const int32_t kind = row % recipe.kinds;
        fprintf(file, "%d,", row);
        for (int32_t c = 0; c < recipe.columns; c++)
            fprintf(file, "%.3f,", kith_normal(&random) + (c / 5 == kind - 1 ? recipe.shift : 0));
        fprintf(file, "%s\n", recipe.labels[kind]);
    }
    fclose(file);
}

static void assert_groups_keep_classes_apart(const char *folder) {
    const char *const *predicted = column_of(spelled("%s/predictions.csv", folder), "predicted");
    const char *const *groups = column_of(spelled("%s/patient_groups.csv", folder), "group");
    const char *const *classes = column_of(spelled("%s/group_profiles.csv", folder), "class");
    for (int32_t row = 0; groups[row]; row++)
        assert_string_equal(classes[(int)number_in(groups[row]) - 1], predicted[row]);
}

/* Both classes rest on the same columns, so their reasons look alike. */
static void two_named_classes_share_no_group(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){2100, 4, .shift = 1, .prevalence = 0.4, .labelled = 100});
    FILE *file = fopen("named.csv", "w");
    assert_non_null(file);
    fputs("x,z,y\n", file);
    const char *const *xs = column_of("t.csv", "x0"), *const *zs = column_of("t.csv", "x1");
    const char *const *labels = column_of("t.csv", "y");
    for (int32_t row = 0; xs[row]; row++)
        fprintf(file, "%s,%s,%s\n", *xs[row] ? xs[row] : "10", zs[row],
                !*labels[row]         ? ""
                : *labels[row] == '1' ? "ill"
                                      : "well");
    fclose(file);
    assert_contains(assert_runs("fit named.csv --label y --model lr -o fitted"),
                    "predicted 'ill';");
    assert_groups_keep_classes_apart("fitted");
}

static void several_classes_explain_the_predicted_one(void **state) {
    (void)state;
    plant((planting){120, 10, 3, 2, {"none", "first", "second"}});
    assert_runs(FIT " --model gcn --epochs 30 --folds 1");
    assert_reasons_add_up("fitted");
    assert_runs(FIT " --model lr --shareable");
    assert_runs("predict fitted/shareable.kith t.csv --id id -o copied");
    assert_runs("fit t.csv --label y --id id -o default");
    static const char *const FOLDERS[] = {"fitted", "copied", "default"};
    for (int f = 0; f < 3; f++) {
        assert_reasons_add_up(FOLDERS[f]);
        const char *path = spelled("%s/explanations.csv", FOLDERS[f]);
        const char *const *classes = column_of(path, "class"), *const *cells =
                                                                   column_of(path, "x7");
        const char *const *baselines = column_of(path, "baseline");
        const char *const *predicted =
            column_of(spelled("%s/predictions.csv", FOLDERS[f]), "predicted");
        double for_second = 0;
        for (int32_t row = 0; row < 120; row++) {
            assert_string_equal(classes[row], predicted[row]);
            if (row % 3 == 2) for_second += number_in(cells[row]) / 40;
            if (f < 2 && strcmp(classes[row], classes[0]) == 0) /* the two that are additive */
                assert_near(number_in(baselines[row]), number_in(baselines[0]), 0.01);
        }
        assert_true(for_second > 0.1);
        assert_groups_keep_classes_apart(FOLDERS[f]);
    }
}

/* How many of the first five columns are among the five most important. */
static int planted_in_top_five(const char *folder) {
    const char *const *cells = column_of(spelled("%s/column_groups.csv", folder), "importance");
    int found = 0;
    for (int planted = 0; planted < 5; planted++) {
        int above = 0;
        for (int c = 0; cells[c]; c++)
            above += c != planted && number_in(cells[c]) >= number_in(cells[planted]);
        found += above < 5;
    }
    return found;
}

static void both_methods_find_planted_columns(void **state) {
    (void)state;
    plant((planting){300, 100, 2, 1, {"0", "1"}});
    assert_runs(FIT " --folds 1");
    assert_in_range(planted_in_top_five("fitted"), 4, 5);
    assert_runs(FIT " --model difformer-attn --neighbors 3 --epochs 40 --folds 1");
    assert_in_range(planted_in_top_five("fitted"), 4, 5);
    assert_runs(EXPLAIN " --method gnnexplainer --threads 1");
    assert_in_range(planted_in_top_five("why"), 4, 5);
}

static double pairs_of(double count) {
    return count * (count - 1) / 2;
}

/* Of the groups against the planted kinds (Hubert and Arabie 1985). */
static double adjusted_rand_index(const char *folder, int32_t kinds) {
    const char *path = spelled("%s/patient_groups.csv", folder);
    const char *const *ids = column_of(path, "id"), *const *groups = column_of(path, "group");
    double cells[3][21] = {{0}}, of_kind[3] = {0}, of_group[21] = {0}, count = 0;
    for (int32_t i = 0; ids[i]; i++, count++) {
        const int kind = (int)number_in(ids[i]) % kinds, group = (int)number_in(groups[i]);
        cells[kind][group]++, of_kind[kind]++, of_group[group]++;
    }
    double both = 0, in_kinds = 0, in_groups = 0;
    for (int group = 0; group < 21; group++) in_groups += pairs_of(of_group[group]);
    for (int kind = 0; kind < 3; kind++) {
        in_kinds += pairs_of(of_kind[kind]);
        for (int group = 0; group < 21; group++) both += pairs_of(cells[kind][group]);
    }
    const double chance = in_kinds * in_groups / pairs_of(count);
    return (both - chance) / ((in_kinds + in_groups) / 2 - chance);
}

static void planted_subtypes_come_out_as_groups(void **state) {
    (void)state;
    plant((planting){450, 40, 3, 2.5, {"0", "1", "1"}});
    assert_runs(FIT " --folds 1");
    assert_true(adjusted_rand_index("fitted", 3) >= 0.8);

    /* Each group's profile follows from the other files. */
    const char *const *groups = column_of("fitted/patient_groups.csv", "group");
    const char *const *risks = column_of("fitted/predictions.csv", "risk");
    const char *const *reasons = column_of("fitted/explanations.csv", "x0");
    for (int32_t g = 0; g < 3; g++) {
        double size = 0, risk = 0, cases = 0, mean = 0;
        for (int32_t row = 0; row < 450; row++) {
            if (number_in(groups[row]) != g + 1) continue;
            size++;
            risk += number_in(risks[row]);
            cases += row % 3 > 0;
            mean += number_in(reasons[row]);
        }
        assert_near(reason("fitted/group_profiles.csv", "size", g), size, 0);
        assert_near(reason("fitted/group_profiles.csv", "mean_risk", g), risk / size, 1e-5);
        assert_near(reason("fitted/group_profiles.csv", "observed_rate", g), cases / size, 1e-5);
        assert_near(reason("fitted/column_groups.csv", spelled("mean_%d", g + 1), 0), mean / size,
                    1e-5);
    }
    assert_runs(EXPLAIN " --patient-groups 5 --column-groups 3");
    assert_int_equal(summary_number("why", "population.patients.groups"), 5);
    assert_contains(read_whole("why/group_profiles.csv", NULL), "mean_A,mean_B,mean_C\n");
}

static void groups_can_keep_to_correct_predictions(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --correct-only");
    const char *const *ids = column_of("fitted/predictions.csv", "id");
    const char *const *labels = column_of("fitted/predictions.csv", "label");
    const char *const *predicted = column_of("fitted/predictions.csv", "predicted");
    const char *const *grouped = column_of("fitted/patient_groups.csv", "id");
    int32_t count = 0;
    for (int32_t row = 0; row < ROWS; row++)
        if (strcmp(labels[row], predicted[row]) == 0)
            assert_string_equal(grouped[count++], ids[row]);
    assert_null(grouped[count]);
    assert_in_range(count, 30, COHORT.labelled - 1);
    assert_reasons_add_up("fitted");
    assert_refused(2, "--correct-only needs --label", EXPLAIN " --correct-only");
}

static void a_patients_reasons_are_the_same_alone(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --model gat --epochs 5 --folds 1 --neighbors 3");
    static const char *const METHODS[] = {"shapley", "gnnexplainer --steps 5"};
    for (int m = 0; m < 2; m++) {
        assert_runs(EXPLAIN " --method %s --threads 1", METHODS[m]);
        const char *all = read_whole("why/explanations.csv", NULL);
        const double among_all = reason("why/explanations.csv", "x2", 17);
        assert_runs(EXPLAIN " --method %s --threads 2", METHODS[m]);
        assert_string_equal(read_whole("why/explanations.csv", NULL), all);
        assert_contains(assert_runs(EXPLAIN " --method %s --patients patient-17", METHODS[m]),
                        "patient-17 (");
        assert_near(reason("why/explanations.csv", "x2", 0), among_all, 1e-5);
        assert_null(column_of("why/explanations.csv", "id")[1]);
    }
}

/* In a large cohort each patient's reasons come from the rows around them. */
static void a_large_networks_reasons_are_the_same_alone(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){20001, 2, .shift = 1, .prevalence = 0.4, .labelled = 20});
    assert_runs(FIT " --model difformer-attn --epochs 1 --folds 1 --neighbors 4 --no-report");
    write_string("new.csv", "id,x0,x1\na,11,9\nb,11.01,9.01\n");
    const char *explain =
        "explain fitted/model.kith new.csv --id id --no-report --threads 1 -o why";
    assert_runs("%s", explain);
    const double second = reason("why/explanations_neighbors.csv", "x0", 1);
    assert_true(second != 0);
    assert_runs("%s --patients b", explain);
    assert_near(reason("why/explanations_neighbors.csv", "x0", 0), second, 1e-6);
}

/* Past 20,000 rows, the reasons pass through memory in blocks. */
static void a_large_cohort_is_explained_and_grouped_whole(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --model lr --folds 1 --no-report");
    write_new_patients(ROWS, 20100);
    assert_runs(PREDICT);
    assert_near(assert_reasons_add_up("out"), 0, 1e-3);
    assert_int_equal(summary_number("out", "population.patients.clustered"), 2000);
    assert_non_null(column_of("out/patient_groups.csv", "id")[20099]);
}

/* The risk is between the two thresholds, so the predicted class changes, and the masks with it. */
static void masks_keep_the_class_that_is_reported(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --model lr --no-report");
    write_string("t.csv", "id,x0,x1,x2,x3,x4,ward\na,12,9,10.4,10.4,10,south\n");
    assert_runs(EXPLAIN " --method gnnexplainer --threshold 0.001");
    assert_true(reason("why/explanations.csv", "x0", 0) > reason("why/explanations.csv", "x1", 0));
    assert_runs(EXPLAIN " --method gnnexplainer --threshold 0.999");
    assert_true(reason("why/explanations.csv", "x0", 0) < reason("why/explanations.csv", "x1", 0));

    /* The card still gives the risk of the condition, and not that of the class explained. */
    const char *card = strstr(read_whole("why/patients.html", NULL), "[[\"a\",\"new\",null],");
    assert_non_null(card);
    assert_runs("predict fitted/model.kith t.csv --id id --no-report -o out");
    assert_near(number_in(strstr(card, "],") + 2),
                number_in(column_of("out/predictions.csv", "risk")[0]), 1e-5);
}

static void link_masks_name_the_graphs_links(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --model gcn --epochs 5 --folds 1 --neighbors 3 --write-graph --no-report");
    assert_runs(EXPLAIN " --method gnnexplainer --mask-links --patients patient-3,patient-8");
    assert_contains(read_whole("why/explanations.csv", NULL), "id,x0,");
    const char *edges = read_whole("fitted/edges.csv", NULL);
    const char *const *from = column_of("why/link_masks.csv", "from");
    const char *const *to = column_of("why/link_masks.csv", "to");
    const char *const *masks = column_of("why/link_masks.csv", "mask");
    assert_non_null(from[10]);
    for (int32_t i = 0; from[i]; i++) {
        assert_true(strstr(edges, spelled("\n%s,%s\n", from[i], to[i])) ||
                    strstr(edges, spelled("\n%s,%s\n", to[i], from[i])));
        assert_near(number_in(masks[i]), 0.5, 0.4);
    }
}

static void a_request_that_cannot_be_met_is_named(void **state) {
    (void)state;
    write_table("t.csv", COHORT);
    assert_runs(FIT " --no-report");
    assert_null(strstr(listing("fitted"), "explanations"));
    assert_refused(2, "needs a neural model", EXPLAIN " --method gnnexplainer");
    assert_refused(2, "needs --method gnnexplainer", EXPLAIN " --mask-links");
    assert_refused(2, "'patient-999', and no row", EXPLAIN " --patients patient-1,patient-999");
    assert_string_equal(listing("why"), "absent");
}

static void users_text_stays_text_and_reads_back(void **state) {
    (void)state;
    FILE *file = fopen("t.csv", "w");
    fputs("id,=1+1,<script>,baseline,y\n", file);
    for (int row = 0; row < 40; row++)
        fprintf(file, "=%d+1,%g,%g,%g,%d\n", row, row % 2 + sin(row), cos(row), sin(3 * row),
                row % 2);
    fclose(file);
    assert_runs(FIT " --model gcn --epochs 5 --neighbors 3");
    assert_runs(EXPLAIN " --method gnnexplainer --steps 2 --mask-links");
    static const char *const FILES[] = {
        "fitted/explanations.csv",   "fitted/explanations_neighbors.csv",
        "fitted/column_groups.csv",  "fitted/patient_groups.csv",
        "fitted/group_profiles.csv", "why/link_masks.csv"};
    for (int32_t f = 0; f < KITH_COUNT(FILES); f++) {
        const char *text = read_whole(FILES[f], NULL);
        assert_contains(text, "'=1+1");
        assert_true(!strstr(text, ",=") && !strstr(text, "\n="));
        const char *back = table_text(STRINGS(FILES[f]), (kith_read_options){0});
        assert_contains(back, "=1+1");
        assert_null(strstr(back, "'="));
    }
    assert_contains(read_whole(FILES[0], NULL), "id,baseline,'=1+1,<script>,baseline (column)\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_models_reasons_add_up),
        scratch_test(a_linear_models_reasons_are_exact),
        scratch_test(the_neighbors_part_is_apart),
        scratch_test(two_named_classes_share_no_group),
        scratch_test(several_classes_explain_the_predicted_one),
        scratch_test(both_methods_find_planted_columns),
        scratch_test(planted_subtypes_come_out_as_groups),
        scratch_test(groups_can_keep_to_correct_predictions),
        scratch_test(a_patients_reasons_are_the_same_alone),
        scratch_test(a_large_networks_reasons_are_the_same_alone),
        scratch_test(a_large_cohort_is_explained_and_grouped_whole),
        scratch_test(masks_keep_the_class_that_is_reported),
        scratch_test(link_masks_name_the_graphs_links),
        scratch_test(a_request_that_cannot_be_met_is_named),
        scratch_test(users_text_stays_text_and_reads_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
