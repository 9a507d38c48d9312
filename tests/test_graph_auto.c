/* `auto` on the user's graph: where the signal lies, new nodes, reasons and leaks. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "support/reasons.h"

#define GRAPH "g/nodes.csv --id id --edges g/edges.tsv --threads 1"
#define FIT "fit " GRAPH " --label label --split split"
#define SMALL "--rows 300 --columns 6 -o g"

static void the_signal_is_found_where_it_lies(void **state) {
    (void)state;
    assert_runs("synth features --rows 300 -o g");
    assert_runs(FIT " --no-report -o out");
    assert_true(summary_number("out", "metrics.accuracy") > 0.97);
    assert_near(summary_number("out", "model_details.blend.smoothed"), 0, 0);
    assert_near(summary_number("out", "model_details.blend.embedding"), 0, 0);

    static const char *const LINKS[] = {"", "--blocks 2 --within 0.005 --between 0.06"};
    for (int i = 0; i < 2; i++) {
        assert_runs("synth topology %s " SMALL, LINKS[i]);
        assert_runs(FIT " --no-report -o out");
        assert_true(summary_number("out", "metrics.accuracy") > 0.96);
    }
}

static void six_labels_find_clear_blocks_behind_noise(void **state) {
    (void)state;
    double accuracy = 0;
    for (int seed = 0; seed < 5; seed++) {
        assert_runs("synth sbm --rows 200 --columns 16 --blocks 2 --within 0.1 --between 0.005 "
                    "--labels-per-class 3 --seed %d -o g",
                    seed);
        assert_runs(FIT " --exclude split==val --folds 1 --no-report -o out");
        accuracy += summary_number("out", "metrics.accuracy") / 5;
    }
    assert_true(accuracy > 0.8);
}

static void reasons_add_up_and_name_the_links(void **state) {
    (void)state;
    assert_runs("synth topology --signal 0.6 --between 0.012 " SMALL);
    assert_runs(FIT " --drop x2,x3,x4,x5,x6 --exclude label=block3 --positive block1 -o out");
    assert_true(summary_number("out", "model_details.blend.embedding") > 0);
    assert_true(assert_reasons_add_up("out") < 1e-3);
    assert_string_equal(column_of("out/explanations.csv", "(links)")[0],
                        column_of("out/explanations_neighbors.csv", "(links)")[0]);
    assert_contains(read_whole("out/report.html", NULL), "its place in the graph");
    assert_contains(read_whole("out/patients.html", NULL), "\"(links)\"");

    /* Two new nodes with the same value, one linked to a case and one to a control. */
    const char *const *labels = column_of("g/nodes.csv", "label"), *const *values = column_of(
                                                                       "g/nodes.csv", "x1");
    int ends[2] = {0, 0};
    while (strcmp(labels[ends[0]], "block1") != 0) ends[0]++;
    while (strcmp(labels[ends[1]], "block2") != 0) ends[1]++;
    write_string("new.csv", spelled("id,x1\na,0.1\nb,0.1\ncase,%s\ncontrol,%s\n", values[ends[0]],
                                    values[ends[1]]));
    write_string("new.tsv", "a case\nb control\n");
    assert_runs("predict out/model.kith new.csv --id id --edges new.tsv -o new");
    assert_true(assert_reasons_add_up("new") < 1e-3);
    const char *const *links = column_of("new/explanations.csv", "(links)");
    assert_true(number_in(links[0]) > number_in(links[1]));
}

static const char *age_of(int32_t patient, bool ill) {
    (void)ill;
    return spelled("%d,%d,", patient / 10, patient / 10 + patient % 3);
}

/* Two columns follow the links closely, and neither says anything of the label. */
static void links_that_only_follow_the_features_do_no_harm(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){.rows = 400,
                                        .columns = 5,
                                        .shift = 1,
                                        .prevalence = 0.5,
                                        .labelled = 40,
                                        .seed = 3,
                                        .extra_names = "age,years,",
                                        .extra = age_of});
    const char *const *ids = column_of("t.csv", "id");
    FILE *edges = fopen("e.txt", "w");
    for (int row = 0; row < 397; row++)
        for (int step = 1; step <= 3; step++) fprintf(edges, "%s %s\n", ids[row], ids[row + step]);
    fclose(edges);
    assert_runs("fit t.csv --id id --label y --edges e.txt --folds 1 --no-report -o out");
    assert_true(summary_number("out", "model_details.blend.columns") >
                5 * summary_number("out", "model_details.blend.smoothed"));
}

/* The cases have eight links, and the controls four. Where they lead is random. */
static void the_number_of_links_is_a_signal(void **state) {
    (void)state;
    FILE *nodes = fopen("n.csv", "w"), *edges = fopen("e.txt", "w");
    kith_random random = {.key = 5};
    fputs("id,y\n", nodes);
    for (int node = 0; node < 2000; node++) {
        fprintf(nodes, node < 80 ? "%d,%d\n" : "%d,\n", node, node % 2);
        for (int link = 0; node < 1000 && link < 4 + node % 2 * 4; link++)
            fprintf(edges, "%d %d\n", node, 1000 + kith_below(&random, 1000));
    }
    fclose(nodes);
    fclose(edges);
    assert_runs("fit n.csv --id id --label y --edges e.txt --no-report -o out");
    assert_true(summary_number("out", "metrics.auc") > 0.99);
}

/* A table of the fitted nodes, last first, and of `copy`, which has the links of node 1. */
static void add_a_copy(void) {
    FILE *nodes = fopen("new.csv", "w"), *edges = fopen("new.tsv", "w");
    fputs("id\ncopy\nalone\n", nodes);
    for (int node = 300; node >= 1; node--) fprintf(nodes, "%d\n", node);
    char *rest = read_whole("g/edges.tsv", NULL);
    for (const char *from; *rest && (from = strsep(&rest, "\t"));) {
        const char *to = strsep(&rest, "\n");
        if (!strcmp(from, "1") || !strcmp(to, "1"))
            fprintf(edges, "copy\t%s\n", strcmp(to, "1") ? to : from);
    }
    fclose(nodes);
    fclose(edges);
}

static void a_graph_needs_no_features(void **state) {
    (void)state;
    assert_runs("synth topology --blocks 2 " SMALL);
    assert_contains(assert_runs(FIT " --drop x* --positive block1 -o out"), "nothing but links");
    assert_true(summary_number("out", "metrics.accuracy") > 0.97);
    add_a_copy();
    assert_runs("predict out/model.kith new.csv --id id --edges new.tsv -o new");
    const char *const *risks = column_of("new/predictions.csv", "risk");
    const char *first = column_of("out/predictions.csv", "risk")[0];
    assert_string_equal(risks[301], first);
    assert_near(logit_of(risks[0]), logit_of(first), 1e-4);
    assert_contains(column_of("new/predictions.csv", "caution")[1], "no links");
    const char *const *reasons = column_of("new/explanations.csv", "value");
    assert_string_equal(column_of("new/explanations.csv", "feature")[1], "(links)");
    assert_near(number_in(reasons[0]) + number_in(reasons[1]), logit_of(risks[0]), 1e-3);

    assert_runs(FIT " --drop x* --model gcn -o out");
    assert_true(summary_number("out", "metrics.accuracy") > 0.95);
    assert_refused(1, "needs some", FIT " --drop x* --model lr -o out");
}

/* Where the links are random, a label that came back along them would show as skill. */
static void no_label_leaks_through_the_links(void **state) {
    (void)state;
    assert_runs("synth sbm --blocks 2 --within 0.01 --between 0.01 --rows 400 --columns 1 -o g");
    assert_runs("fit " GRAPH " --label label --drop x1,split --no-report -o out");
    assert_near(summary_number("out", "metrics.auc"), 0.5, 0.1);
}

static void val_rows_of_one_class_weigh_nothing(void **state) {
    (void)state;
    assert_runs("synth topology --between 0.003 " SMALL);
    const char *const *labels = column_of("g/nodes.csv", "label");
    const char *const *splits = column_of("g/nodes.csv", "split");
    FILE *table = fopen("parts.csv", "w");
    fputs("id,part\n", table);
    for (int row = 0; labels[row]; row++) {
        const bool moved = !strcmp(splits[row], "val") && strcmp(labels[row], "block1") != 0;
        fprintf(table, "%d,%s\n", row + 1, moved ? "test" : splits[row]);
    }
    fclose(table);
    assert_runs("fit parts.csv " GRAPH " --label label --drop split --split part "
                "--folds 1 --no-report -o out");
    assert_true(summary_number("out", "metrics.auc") > 0.98);
}

/* The first node's cells after its id, label and split. */
static const char *first_values(const char *path) {
    char *rest = strchr(read_whole(path, NULL), '\n') + 1;
    for (int cell = 0; cell < 3; cell++) strsep(&rest, ",");
    return strsep(&rest, "\n");
}

static void the_unit_of_the_weights_changes_nothing(void **state) {
    (void)state;
    assert_runs("synth topology --signal 0.3 " SMALL);
    const char *risks[2];
    for (int large = 0; large < 2; large++) {
        FILE *edges = fopen("e.tsv", "w");
        char *rest = read_whole("g/edges.tsv", NULL);
        for (int line = 0; *rest; line++)
            fprintf(edges, "%s\t%.17g\n", strsep(&rest, "\n"),
                    ldexp(1 + line % 3, large ? 9 : -12));
        fclose(edges);
        assert_contains(assert_runs("fit g/nodes.csv --id id --edges e.tsv --label label --split "
                                    "split --model sgc --no-report -o out"),
                        "divided by their mean");
        assert_true(summary_number("out", "metrics.accuracy") > 0.9);
        write_string("new.csv", spelled("id,x1,x2,x3,x4,x5,x6\nn,0,0,0,0,0,0\n1,%s\n",
                                        first_values("g/nodes.csv")));
        write_string("new.tsv", spelled("n 1 %.17g\n", ldexp(2, large ? 9 : -12)));
        assert_runs("predict out/model.kith new.csv --id id --edges new.tsv --no-report -o new");
        assert_string_equal(column_of("new/predictions.csv", "role")[1], "cohort");
        risks[large] = read_whole("new/predictions.csv", NULL);
    }
    assert_string_equal(risks[0], risks[1]);
}

static void a_study_without_features_takes_the_models_that_can_run(void **state) {
    (void)state;
    assert_runs("synth topology " SMALL);
#define STUDY "study " GRAPH " --label label --split split --drop x* --attack 0 --repeats 1"
    assert_runs(STUDY " --epochs 5 --no-report -o out");
    assert_string_equal(column_of("out/results.csv", "model")[0], "gcn");
    assert_refused(1, "needs some", STUDY " --models mlp,gcn -o other");
}

static void threads_change_nothing(void **state) {
    (void)state;
    assert_runs("synth topology --signal 0.5 --between 0.02 " SMALL);
    assert_runs(FIT " --no-report -o one");
    assert_runs(FIT " --no-report --threads 2 -o two");
    assert_string_equal(read_whole("one/predictions.csv", NULL),
                        read_whole("two/predictions.csv", NULL));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(the_signal_is_found_where_it_lies),
        scratch_test(links_that_only_follow_the_features_do_no_harm),
        scratch_test(six_labels_find_clear_blocks_behind_noise),
        scratch_test(reasons_add_up_and_name_the_links),
        scratch_test(the_number_of_links_is_a_signal),
        scratch_test(a_graph_needs_no_features),
        scratch_test(no_label_leaks_through_the_links),
        scratch_test(val_rows_of_one_class_weigh_nothing),
        scratch_test(the_unit_of_the_weights_changes_nothing),
        scratch_test(a_study_without_features_takes_the_models_that_can_run),
        scratch_test(threads_change_nothing)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
