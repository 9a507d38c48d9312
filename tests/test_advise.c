/* kith advise, on graphs whose answer is known. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "support/program.h"

#define TABLE "g/nodes.csv --id id --label label"
#define ADVISE "advise " TABLE " --edges g/edges.tsv --threads 1 -o out"

static const char *said(const char *keys) {
    return json_string_value(summary_value("out", keys));
}

static void it_says_where_the_signal_lies(void **state) {
    (void)state;
    static const struct {
        const char *graph, *signal, *mixing;
    } CASES[] = {{"--within 0.02 --between 0.02 --signal 2", "features", "as by chance"},
                 {"--within 0.002 --between 0.05", "links", "unlike"},
                 {"--within 0.014 --between 0.004 --signal 0.8", "both", "alike"},
                 {"--within 0.02 --between 0.02", "neither", "as by chance"}};
    for (int i = 0; i < 4; i++) {
        assert_runs("synth sbm --rows 400 --blocks 2 --columns 4 %s -o g", CASES[i].graph);
        assert_runs(ADVISE " --drop split");
        assert_string_equal(said("advice.signal"), CASES[i].signal);
        assert_string_equal(said("homophily.linked_nodes"), CASES[i].mixing);
        assert_int_equal(strstr(said("advice.command"), "--edges") != NULL, i > 0);
    }
    assert_near(number_in(column_of("out/advice.csv", "value")[0]),
                summary_number("out", "metrics.features.auc"), 1e-4);
}

/* These folds are weighed on the halves of the rest. */
static void two_folds_or_many_find_the_same(void **state) {
    (void)state;
    assert_runs("synth sbm --rows 400 --blocks 2 --columns 4 --within 0.002 --between 0.05 -o g");
    for (int folds = 2; folds <= 40; folds += 38) {
        assert_runs(ADVISE " --drop split --folds %d", folds);
        assert_string_equal(said("advice.signal"), "links");
        assert_true(summary_number("out", "metrics.both.auc") > 0.99);
    }
}

/* Each family has a class by lot, and its members are linked. Two other labels follow the
 * size of one column, and the product of two. */
static void write_families(void) {
    FILE *nodes = fopen("n.csv", "w"), *edges = fopen("e.txt", "w");
    kith_random random = {.key = 4};
    fputs("id,family,lot,size,product,a,b\n", nodes);
    for (int row = 0; row < 400; row++) {
        const double a = kith_normal(&random), b = kith_normal(&random);
        fprintf(nodes, "%d,f%d,%d,%d,%d,%.3f,%.3f\n", row, row / 4,
                (int)(kith_derive(1, (uint64_t)row / 4) % 2), fabs(a) > 1, a * b > 0, a, b);
        if (row % 4) fprintf(edges, "%d %d\n", row, row - 1);
    }
    fclose(nodes);
    fclose(edges);
}

#define FAMILIES "advise n.csv --id id --edges e.txt --threads 1 -o out"

static void a_group_hides_its_labels_from_its_members(void **state) {
    (void)state;
    write_families();
    assert_runs(FAMILIES " --label lot --drop family,size,product");
    assert_string_equal(said("advice.signal"), "links");
    assert_runs(FAMILIES " --label lot --group family --drop size,product");
    assert_near(summary_number("out", "metrics.links.auc"), 0.5, 0.1);
}

static void features_need_not_act_in_a_straight_line(void **state) {
    (void)state;
    write_families();
    assert_runs(FAMILIES " --label size --drop family,lot,product");
    assert_true(summary_number("out", "metrics.features.auc") > 0.95);
    assert_runs(FAMILIES " --label product --drop family,lot,size");
    assert_true(summary_number("out", "metrics.features.auc") > 0.95);
}

/* Of the links between known labels, ab, bc and ef stay within a class and cd does not. The ends
 * are 5 of one class and 3 of the other. The test row t counts for nothing. */
static void few_labels_give_homophily_and_no_verdict(void **state) {
    (void)state;
    write_string("it's.csv", "id,y,part\na,0,train\nb,0,train\nc,0,val\nd,1,train\ne,1,train\n"
                             "f,1,train\nt,1,test\n");
    write_string("e.txt", "a b\nb c\nc d\ne f\na t\n");
    assert_contains(
        assert_runs("advise it's.csv --id id --label y --split part --edges e.txt -o out"),
        "too few to tell");
    assert_near(summary_number("out", "homophily.share"), 0.75, 1e-9);
    assert_near(summary_number("out", "homophily.chance"), (25 + 9) / 64.0, 1e-9);
    assert_string_equal(said("advice.command"), "kith fit 'it'\\''s.csv' --label y --id id --split "
                                                "part --edges e.txt -o fitted");
}

static void links_by_similarity_are_called_so(void **state) {
    (void)state;
    assert_runs("synth features --rows 90 --blocks 2 --columns 8 -o g");
    assert_contains(assert_runs("advise " TABLE " --split split --folds 2 -o out"),
                    "These links come from the features");
    assert_int_equal(summary_number("out", "metrics.labels"), 60);
    assert_refused(2, "no links", "advise " TABLE " --graph none -o out");
}

/* Without --edges, such features would get a similarity graph in place of the links. */
static void sparse_features_keep_their_edges(void **state) {
    (void)state;
    assert_runs("synth sbm --rows 100 --blocks 2 --within 0.05 --between 0.05 --columns 1 -o g");
    const char *const *labels = column_of("g/nodes.csv", "label");
    FILE *matrix = fopen("x.mtx", "w");
    fputs("%%MatrixMarket matrix coordinate pattern general\n100 2 100\n", matrix);
    for (int row = 0; row < 100; row++)
        fprintf(matrix, "%d %s\n", row + 1, labels[row] + strlen("block"));
    fclose(matrix);
    assert_runs(ADVISE " --features x.mtx --folds 2");
    assert_string_equal(said("advice.signal"), "features");
    assert_contains(said("advice.command"), "--edges");
    assert_null(strstr(said("advice.text"), "without --edges"));
}

static void folds_are_not_called_idle(void **state) {
    (void)state;
    write_string("g.csv", "y\n0\n1\nNA\n");
    write_string("g.tsv", "1 3\n");
    const char *text = assert_runs("advise g.csv --label y --edges g.tsv --folds 2 -o out");
    assert_null(strstr(text, "changes nothing here"));
    assert_contains(assert_runs("advise g.csv --label y --edges g.tsv --write-graph -o out"),
                    "Note: --write-graph changes nothing here");
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(it_says_where_the_signal_lies),
                                       scratch_test(two_folds_or_many_find_the_same),
                                       scratch_test(a_group_hides_its_labels_from_its_members),
                                       scratch_test(features_need_not_act_in_a_straight_line),
                                       scratch_test(few_labels_give_homophily_and_no_verdict),
                                       scratch_test(sparse_features_keep_their_edges),
                                       scratch_test(folds_are_not_called_idle),
                                       scratch_test(links_by_similarity_are_called_so)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
