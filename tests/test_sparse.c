/* A graph with sparse features, through every command. */
#include <math.h>
#include <string.h>

#include "base/random.h"
#include "graph/build.h"
#include "models/model.h"
#include "support/matrices.h"
#include "support/networks.h"
#include "support/reasons.h"

enum { NODES = 150 };

#define FIT "fit " LABELLED_NETWORK("g") " --threads 1"

static void assert_same_file(const char *first, const char *second) {
    assert_string_equal(read_whole(first, NULL), read_whole(second, NULL));
}

static double test_accuracy(const char *folder) {
    const char *path = spelled("%s/predictions.csv", folder);
    const char *const *predicted = column_of(path, "predicted"),
                      *const *label = column_of(path, "label"),
                      *const *role = column_of(path, "role");
    double right = 0, count = 0;
    for (int32_t row = 0; role[row]; row++) {
        if (strcmp(role[row], "test") != 0) continue;
        right += strcmp(predicted[row], label[row]) == 0;
        count++;
    }
    return right / count;
}

/* Each node's lines of explanations.csv sum to the logit of its predicted class. */
static void assert_long_reasons_add_up(const char *folder) {
    const char *reasons = spelled("%s/explanations.csv", folder),
               *risks = spelled("%s/predictions.csv", folder);
    const char *const *ids = column_of(reasons, "id"), *const *values = column_of(reasons, "value");
    const char *const *nodes = column_of(risks, "id"), *const *predicted =
                                                           column_of(risks, "predicted");
    const char *const *shares[] = {column_of(risks, "p_a"), column_of(risks, "p_b"),
                                   column_of(risks, "p_c")};
    int32_t line = 0;
    for (int32_t row = 0; nodes[row]; row++) {
        double sum = 0, rest = 0;
        for (; ids[line] && strcmp(ids[line], nodes[row]) == 0; line++)
            sum += number_in(values[line]);
        const int32_t class = predicted[row][0] - 'a';
        for (int32_t k = 0; k < NETWORK_CLASSES; k++)
            rest += k == class ? 0 : number_in(shares[k][row]);
        assert_near(sum, log(number_in(shares[class][row]) / rest), 1e-3);
    }
    assert_null(ids[line]);
}

static void every_model_learns_predicts_and_explains(void **state) {
    (void)state;
    write_network("g", NODES);
    write_network("more", NODES + 2);
    for (const kith_model *const *model = kith_models; *model; model++) {
        assert_runs(FIT " --model %s --epochs 40 --folds 1 --no-report -o out", (*model)->name);
        if (test_accuracy("out") < 0.6)
            fail_msg("%s is right for %g", (*model)->name, test_accuracy("out"));
        assert_runs("predict out/model.kith " NETWORK("more") " --threads 1 -o new");
        assert_int_equal(summary_number("new", "recognised"), NODES);
        assert_long_reasons_add_up("new");
    }
}

static double trust_in_links(const char *folder) {
    return summary_number(folder, "model_details.blend.contrasted") +
           summary_number(folder, "model_details.blend.smoothed") +
           summary_number(folder, "model_details.blend.smoothed_perceptron") +
           summary_number(folder, "model_details.blend.self_taught");
}

/* Each node is linked to four others: of the class after its own, or of any. */
static void rewire(int32_t nodes, bool to_next_class) {
    FILE *edges = fopen("g.tsv", "w");
    assert_non_null(edges);
    kith_random random = {.key = 7};
    for (int32_t link = 0; link < 4 * nodes; link++) {
        const int32_t node = link / 4, other = kith_below(&random, nodes);
        const int32_t class = (to_next_class ? node + 1 : other) % NETWORK_CLASSES;
        fprintf(edges, "n%d\tn%d\n", node, other - other % NETWORK_CLASSES + class);
    }
    fclose(edges);
}

static void auto_trusts_the_links_as_far_as_they_deserve(void **state) {
    (void)state;
    enum { MANY = 600 };
    write_network("g", MANY);
    assert_runs(FIT " --model lr --no-report -o plain");
    assert_runs(FIT " --no-report -o alike");
    assert_true(test_accuracy("alike") > test_accuracy("plain") + 0.08);
    assert_true(trust_in_links("alike") > 0.5);
    for (int unlike = 0; unlike < 2; unlike++) {
        rewire(MANY, unlike);
        assert_runs(FIT " --no-report -o out");
        assert_true(test_accuracy("out") > test_accuracy("plain") + (unlike ? 0.03 : -0.02));
    }
    /* Without val rows, the train rows choose by cross-validation. */
    assert_runs(FIT " --exclude split=val --epochs 30 --folds 1 --no-report -o folded");
    assert_true(summary_number("folded", "model_details.blend.contrasted") > 0);
}

static void the_published_settings_are_the_defaults(void **state) {
    (void)state;
    write_network("g", NODES);
    assert_contains(assert_runs(FIT " --model gcn -o out"), "accuracy");
    assert_true(test_accuracy("out") > 0.9);
    assert_near(summary_number("out", "metrics.accuracy"), test_accuracy("out"), 1e-9);
    assert_int_equal(summary_number("out", "features"), NETWORK_FEATURES);
    assert_near(summary_number("out", "model_details.learning_rate"), 0.01, 1e-9);
    assert_near(summary_number("out", "model_details.weight_decay"), 5e-4, 1e-9);
    const char *report = read_whole("out/report.html", NULL);
    assert_contains(report, "150 nodes are described by 40 sparse features");
    assert_contains(report, "‘b’</th><td>feature 2 ");
    assert_null(strstr(strstr(report, "<body>"), "patient"));
    assert_contains(read_whole("out/patients.html", NULL), "\"feature 2\"");

    rewire(NODES, false);
    assert_runs(FIT " --model gcn --no-report -o out");
    assert_true(summary_number("out", "model_details.epochs") >= 100);

    assert_runs(FIT " --model sgc --no-report -o out");
    assert_int_equal(summary_number("out", "model_details.epochs"), 100);
    assert_runs(FIT " --model gcn --preset paper --epochs 3 --no-report -o out");
    assert_near(summary_number("out", "model_details.weight_decay"), 0.01, 1e-9);
}

static void robustgcn_outlasts_gcn_on_false_edges(void **state) {
    (void)state;
    enum { MANY = 600 };
    write_network("g", MANY);
    rewire(MANY, false);
    assert_runs(FIT " --model gcn --no-report -o plain");
    assert_runs(FIT " --model robustgcn --no-report -o robust");
    assert_true(test_accuracy("robust") > test_accuracy("plain") + 0.1);
}

static void repeated_edges_and_self_loops_change_nothing(void **state) {
    (void)state;
    write_network("g", NODES);
    assert_runs(FIT " --model gcn --epochs 20 --no-report -o clean");
    const char *edges = read_whole("g.tsv", NULL);
    write_string("g.tsv", spelled("# twice over\nsource target\n%s%sn7,n7\nn0 n3\n", edges, edges));
    assert_runs(FIT " --model gcn --epochs 20 --no-report -o messy");
    assert_same_file("clean/predictions.csv", "messy/predictions.csv");

    write_string("g.tsv", "n0\tn3\n");
    assert_runs(FIT " --model gat --epochs 20 -o lonely");
    assert_int_equal(summary_number("lonely", "graph.isolated"), NODES - 2);
    write_string("g.tsv", "n0\tn3\nn1\tn150\n");
    assert_refused(1, "g.tsv, line 2: the id 'n150' is not in the table",
                   FIT " --model gcn -o out");
}

static void excluded_rows_take_their_features_along(void **state) {
    (void)state;
    write_network("g", NODES);
    assert_runs(FIT " --model lr --exclude id=n0 --no-report -o out");
    assert_int_equal(summary_number("out", "rows"), NODES - 1);
    assert_true(test_accuracy("out") >
                0.7); /* a shift by one row would give every node a wrong class */
}

static void without_edges_similar_rows_are_linked(void **state) {
    (void)state;
    write_network("g", NODES);
    write_network("more", NODES + 9);
    assert_runs("fit g.csv --id id --label label --split split --features g.mtx --model sgc "
                "--neighbors 5 --no-report -o out");
    assert_true(test_accuracy("out") > 0.7);
    assert_runs("predict out/model.kith more.csv --id id --features more.mtx -o new");
    assert_true(summary_number("new", "edges") >= 9 * 5);
    assert_long_reasons_add_up("new");
}

static void threads_change_nothing(void **state) {
    (void)state;
    write_network("g", 1500);
    for (int threads = 1; threads <= 2; threads++)
        assert_runs("fit " LABELLED_NETWORK("g") " --model gat --epochs 3 --threads %d -o %d",
                    threads, threads);
    assert_same_file("1/predictions.csv", "2/predictions.csv");
    assert_same_file("1/explanations.csv", "2/explanations.csv");
}

static void masks_studies_and_suggestions(void **state) {
    (void)state;
    write_network("g", NODES);
    assert_runs(FIT " --model gcn --no-report -o out");
    assert_contains(assert_runs("explain out/model.kith " NETWORK(
                        "g") " --patients n4 --method gnnexplainer --mask-links -o why"),
                    "feature 2 0.");
    assert_contains(read_whole("why/explanations.csv", NULL),
                    "id,class,feature,value\nn4,b,feature ");

    assert_runs("study " LABELLED_NETWORK(
        "g") " --models lr,sgc --labels-per-class 10 --repeats 1 -o study");
    const char *const *values = column_of("study/results.csv", "value");
    assert_true(number_in(values[3]) > number_in(values[1])); /* the links add to the accuracy */
    assert_contains(assert_runs("suggest " NETWORK("g") " --count 2 -o next"), "2 patients");
    assert_contains(read_whole("next/suggestions.csv", NULL), " feature ");
}

static void what_does_not_fit_is_named(void **state) {
    (void)state;
    write_network("g", NODES);
    assert_runs(FIT " --model sgc --no-report -o out");
    assert_refused(2, "give those of these rows with --features",
                   "predict out/model.kith g.csv --id id --edges g.tsv -o new");
    assert_refused(2, "--shareable needs a table's columns", FIT " --model sgc --shareable -o new");
    write_string("g.mtx", "%%MatrixMarket matrix coordinate real general\n150 20000 1\n1 1 1\n");
    assert_refused(1, "g.mtx has 20000 columns, and the model was fitted on 40",
                   "predict out/model.kith " NETWORK("g") " -o new");
    assert_refused(1, "too many to write out in full", FIT " --model diffusion -o new");
    write_string("g.mtx", "%%MatrixMarket matrix coordinate real general\n150 2 0\n");
    assert_refused(1, "nothing but zeros", FIT " --model gcn -o new");

    write_string("t.csv", "id,y,age\n2,a,50\n0,b,60\n1,a,55\n3,b,70\n");
    write_string("t.mtx",
                 "%%MatrixMarket matrix coordinate pattern general\n4 2 3\n1 1\n2 2\n3 1\n");
    const char *text =
        assert_runs("fit t.csv --id id --label y --features t.mtx --model lr -o new");
    assert_contains(text, "matched to the table's by position");
    assert_contains(text, "left out the column 'age': replaced by --features");
    assert_string_equal(column_of("new/predictions.csv", "caution")[3],
                        "too little data: all its features are 0");
}

/* SGC is linear, so a feature's effect is exactly what the logits lose without it. */
static void reasons_are_what_a_linear_model_loses(void **state) {
    (void)state;
    enum { ROWS = 6, WIDTH = 3 };
    static const int32_t rows[] = {0, 1, 2, 3, 4, 5}, classes[] = {0, 1, 0, 1, 0, 1};
    static const float contrasts[] = {-1, 1, -1, 1, -1, 1, -1, 1, -1, 1, -1, 1};
    kith_store store = {0};
    kith_error error;
    kith_csr graph;
    assert_ok(
        kith_graph_from_pairs(ROWS,
                              &(kith_pairs){5, (int32_t[]){0, 1, 2, 3, 1},
                                            (int32_t[]){1, 2, 3, 4, 4}, (float[]){1, 2, 1, 3, 1}},
                              &store.arena, &graph, &error),
        error);
    const kith_matrix dense = kith_new_matrix(&store.arena, ROWS, WIDTH),
                      none = kith_new_matrix(&store.arena, ROWS, 0);
    for (int32_t i = 0; i < ROWS * WIDTH; i++)
        kith_row(&dense, i / WIDTH)[i % WIDTH] = (float)(i * i % 5) / 4;
    kith_sparse_matrix sparse = sparse_of(&store.arena, &dense);
    const kith_model *model = kith_find_model("sgc");
    const kith_model_data data = {&none, &graph, .sparse = &sparse};
    const kith_query query = {ROWS, rows};
    const kith_attribution parts = {contrasts, kith_new_matrix(&store.arena, ROWS, WIDTH),
                                    kith_new_matrix(&store.arena, ROWS, WIDTH)};
    float with[ROWS][2], without[ROWS][2];
    assert_ok(model->fit(model, &data, &(kith_labels){2, {ROWS, rows, classes}},
                         &(kith_model_settings){.epochs = 5}, &store, NULL, &error),
              error);
    assert_ok(model->score(model, &data, &store, 2, &query, *with, NULL, &error), error);
    assert_ok(model->attribute(model, &data, &store, 2, &query, &parts, NULL, &error), error);
    for (int32_t f = 0; f < WIDTH; f++) {
        const kith_matrix lacking = kith_pick_rows(&store.arena, &dense, rows, ROWS);
        for (int32_t r = 0; r < ROWS; r++) kith_row(&lacking, r)[f] = 0;
        sparse = sparse_of(&store.arena, &lacking);
        assert_ok(model->score(model, &data, &store, 2, &query, *without, NULL, &error), error);
        for (int32_t r = 0; r < ROWS; r++)
            assert_near(kith_row(&parts.own, r)[f] + kith_row(&parts.neighbors, r)[f],
                        (with[r][1] - with[r][0]) - (without[r][1] - without[r][0]), 1e-5);
        assert_true(kith_row(&parts.neighbors, 5)[f] == 0); /* it has no link */
    }
    kith_store_free(&store);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_model_learns_predicts_and_explains),
        scratch_test(auto_trusts_the_links_as_far_as_they_deserve),
        scratch_test(the_published_settings_are_the_defaults),
        scratch_test(robustgcn_outlasts_gcn_on_false_edges),
        scratch_test(repeated_edges_and_self_loops_change_nothing),
        scratch_test(excluded_rows_take_their_features_along),
        scratch_test(without_edges_similar_rows_are_linked),
        scratch_test(threads_change_nothing),
        scratch_test(masks_studies_and_suggestions),
        scratch_test(what_does_not_fit_is_named),
        cmocka_unit_test(reasons_are_what_a_linear_model_loses),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
