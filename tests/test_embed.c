/* kith embed: its files, its test on labels, and the method auto. */
#include <math.h>
#include <stdlib.h>

#include "base/random.h"
#include "eval/multilabel.h"
#include "eval/one_vs_rest.h"
#include "io/node_labels.h"
#include "io/word_vectors.h"
#include "support/matrices.h"
#include "support/program.h"

/* g.tsv and l.tsv: node i lies in block i % blocks. An edge is a random one by the chance `noise`,
 * and then has the weight `noise_weight` beside 1, unless that is 0. */
static void write_blocks(int32_t nodes, int32_t blocks, int32_t degree, double noise,
                         double noise_weight) {
    FILE *edges = fopen("g.tsv", "w"), *labels = fopen("l.tsv", "w");
    kith_random random = {7};
    for (int32_t i = 0; i < nodes * degree / 2; i++) {
        const int32_t from = i % nodes;
        const bool stray = kith_uniform(&random) < noise;
        const int32_t to = stray ? kith_below(&random, nodes)
                                 : kith_below(&random, nodes / blocks) * blocks + from % blocks;
        fprintf(edges, noise_weight > 0 ? "n%d\tn%d\t%g\n" : "n%d\tn%d\n", from, to,
                stray ? noise_weight : 1);
        if (i < nodes) fprintf(labels, "n%d\tblock%d\n", i, i % blocks);
    }
    fclose(edges);
    fclose(labels);
}

static double micro_f1(const char *options) {
    assert_runs("embed g.tsv --labels l.tsv --repeats 2 --no-report --threads 1 -o out %s",
                options);
    return summary_number("out", "metrics.micro_f1");
}

/* The numbers after an id in out/embedding.txt. */
static void read_vector(const char *id, int32_t count, double *vector) {
    char *at = strstr(read_whole("out/embedding.txt", NULL), spelled("\n%s ", id));
    assert_non_null(at);
    at += strlen(id) + 1;
    for (int32_t c = 0; c < count; c++) assert_true(isfinite(vector[c] = strtod(at, &at)));
    assert_int_equal(*at, '\n');
}

static double cosine(const char *first, const char *second, int32_t count) {
    double a[128], b[128], product = 0, a_squares = 0, b_squares = 0;
    read_vector(first, count, a);
    read_vector(second, count, b);
    for (int32_t c = 0; c < count; c++) {
        product += a[c] * b[c];
        a_squares += a[c] * a[c];
        b_squares += b[c] * b[c];
    }
    return product / sqrt(a_squares * b_squares);
}

static void auto_finds_blocks(void **state) {
    (void)state;
    write_blocks(1000, 5, 4, 0.15, 0);
    assert_true(micro_f1("--dim 16") > 0.9);
    write_blocks(1000, 5, 30, 0.6, 0);
    assert_true(micro_f1("--dim 16") > 0.97);
    assert_near(summary_number("out", "metrics.commonest_labels.micro_f1"), 0.2, 1e-9);
    write_blocks(1000, 5, 30, 1, 0);
    assert_near(micro_f1("--dim 16"), 0.2, 0.05);
    write_blocks(900, 60, 6, 0, 0); /* components, each too small for a dimension */
    assert_true(micro_f1("--dim 40") > 0.9);
}

static void auto_follows_the_weights(void **state) {
    (void)state;
    write_blocks(600, 4, 40, 0.85, 0.01);
    assert_true(micro_f1("--dim 8") > 0.95);
    assert_true(micro_f1("--dim 9 --directed") > 0.9);
    write_blocks(600, 4, 40, 0.85, 1);
    assert_true(micro_f1("--dim 8") < 0.6);
}

/* Past 32,768 nodes, the axes come from a sample of the rows. */
static void auto_finds_blocks_in_a_large_graph(void **state) {
    (void)state;
    write_blocks(33000, 4, 4, 0.05, 0);
    assert_true(micro_f1("--dim 4") > 0.9);
}

static void direction_parts_senders_from_receivers(void **state) {
    (void)state;
    write_string("g.tsv", "a x\na y\nb x\nb y\nx c\ny c\nx d\ny d\n");
    assert_runs("embed g.tsv --no-report -o out");
    assert_true(cosine("a", "c", 128) > 0.95);
    assert_runs("embed g.tsv --directed --no-report -o out");
    assert_true(cosine("a", "b", 128) > 0.3);
    assert_true(cosine("a", "c", 128) < 0);
    assert_refused(2, "leave out --directed", "embed g.tsv --directed --method arope -o out");
}

static void threads_do_not_change_a_bit(void **state) {
    (void)state;
    setenv("OMP_WAIT_POLICY", "passive", 1);
    write_blocks(4200, 20, 14, 0.3, 0.5);
    for (int i = 0; i < 2; i++) {
        for (int threads = 1; threads <= 3; threads += 2)
            assert_runs("embed g.tsv --labels l.tsv --repeats 1 --dim 8 --threads %d -o out%d %s",
                        threads, threads, i ? "--method arope --no-report" : "");
        assert_string_equal(read_whole("out1/embedding.txt", NULL),
                            read_whole("out3/embedding.txt", NULL));
        assert_near(summary_number("out1", "metrics.macro_f1"),
                    summary_number("out3", "metrics.macro_f1"), 0);
        if (i == 0)
            assert_string_equal(read_whole("out1/map.svg", NULL), read_whole("out3/map.svg", NULL));
    }
}

static void odd_graphs_get_an_answer_or_a_reason(void **state) {
    (void)state;
    write_string("g.tsv", "a b 4\nb a 9\nc c 1\nd a 0\n");
    for (int i = 0; i < 2; i++) {
        const char *text = assert_runs("embed g.tsv --dim 5 -o out %s",
                                       i ? "--method arope --order-weights 1" : "");
        assert_contains(text, "1 edge from a node to itself");
        assert_contains(text, "1 repeat of an edge");
        assert_contains(text, "2 nodes have no edge");
        assert_contains(text, "4 nodes need at most 4 dimensions");
        assert_contains(read_whole("out/embedding.txt", NULL), "\nc 0.0 0.0 0.0 0.0 0.0\nd 0.0 ");
        assert_null(strstr(read_whole("out/report.html", NULL), "nan\""));
    }
    assert_contains(read_whole("out/embedding.txt", NULL), "4 5\na 2.12132 "); /* sqrt(9 / 2) */
    assert_refused(2, "must be below 0.1111", "embed g.tsv --method arope --katz 0.2 -o out");
    assert_refused(2, "none negative", "embed g.tsv --method arope --order-weights 1,-1 -o out");
    assert_contains(assert_runs("embed g.tsv --walks 3 -o out"), "--walks changes nothing");
    assert_contains(assert_runs("embed g.tsv --repeats 3 -o out"), "--repeats changes nothing");

    write_string("g.tsv", "a b 1e29\nb c 1e-38\nc d 1e-38\nd e 3e29\ne a 3e29\n");
    assert_runs("embed g.tsv --dim 3 -o out");
    assert_true(isfinite(cosine("a", "c", 3)));
    assert_refused(1, "too large", "embed g.tsv --method arope -o out");
    write_string("g.tsv", "a b 1\nb c -1\n");
    assert_refused(1, "line 2: '-1' is not a weight", "embed g.tsv -o out");
    write_string("g.tsv", "a b 1e31\n");
    assert_refused(1, "from 0 to 1e+30", "embed g.tsv -o out");
    write_string("g.tsv", "a b 0\n");
    assert_refused(1, "with a weight above 0", "embed g.tsv -o out");
    write_string("g.tsv", "a a\n");
    assert_refused(1, "no edge joins two different nodes", "embed g.tsv -o out");
    write_string("g.tsv", "");
    assert_refused(1, "g.tsv", "embed g.tsv -o out");
}

static void unlearned_nodes_are_zeros_and_told_of(void **state) {
    (void)state;
    write_blocks(300, 3, 20, 0.2, 0);
    FILE *edges = fopen("g.tsv", "a");
    fputs("a\tb\nc\tc\n", edges);
    fclose(edges);
    assert_contains(assert_runs("embed g.tsv --method arope --dim 5 --no-report -o out"),
                    "left 3 of the 303 nodes with a vector of zeros");
    assert_contains(read_whole("out/embedding.txt", NULL), "\nb 0.0 0.0 0.0 0.0 0.0\nc 0.0 0.0 ");
    assert_null(strstr(assert_runs("embed g.tsv --dim 5 --no-report -o out"), "zeros"));
    assert_near(summary_number("out", "zero_vectors"), 1, 0);

    write_string("g.tsv", "a x\na y\nb x\nb a\n");
    assert_contains(assert_runs("embed g.tsv --directed --method deepwalk --no-report -o out"),
                    "75% of the edges lead to a dead end");
}

static void ids_and_numbers_are_spelt_for_gensim(void **state) {
    (void)state;
    static const char *const names[] = {"folic acid", "folic%20acid", "5%", "Zoë\xc2\xa0x\ty"};
    kith_dictionary ids = {0};
    for (int i = 0; i < 4; i++) kith_dictionary_add(&ids, names[i], strlen(names[i]));
    kith_arena arena = {0};
    const kith_matrix vectors =
        matrix_of(&arena, 4, 3,
                  (const float[]){1.5f, -0.25f, -1e-9f, 9.999999f, -9.999999f, 0, 3e-5f,
                                  -1.234567e-4f, 1e-9f, 1e12f, -2, 1e-20f});
    FILE *file = fopen("e.txt", "w");
    int32_t encoded;
    kith_error error;
    assert_ok(kith_write_word_vectors(file, &ids, &vectors, &encoded, NULL, &error), error);
    fclose(file);
    assert_string_equal(read_whole("e.txt", NULL), "4 3\nfolic%20acid 1.50000 -0.25000 0.00000\n"
                                                   "folic%2520acid 10.00000 -10.00000 0.00000\n"
                                                   "5% 0.000030000 -0.000123457 0.000000001\n"
                                                   "Zoë%C2%A0x%09y 1e+12 -2 1e-20\n");
    assert_int_equal(encoded, 3);
    kith_dictionary_free(&ids);
    kith_arena_free(&arena);
}

/* The labels of the nodes a, b and 0, and what else was found; or the failure's message. */
static const char *labels_in(const char *content) {
    write_string("l.txt", content);
    kith_dictionary nodes = {0};
    for (const char *id = "ab0"; *id; id++) kith_dictionary_add(&nodes, id, 1);
    kith_arena arena = {0};
    kith_node_labels labels;
    kith_error error;
    const bool read =
        kith_node_labels_read("l.txt", NULL, &nodes, &arena, &labels, NULL, &error) == KITH_OK;
    const char *text = "";
    for (int32_t node = 0; read && node < nodes.count; node++) {
        const kith_sparse_row row = kith_sparse_row_of(&labels.of_nodes, node);
        for (int32_t i = 0; i < row.count; i++)
            text = spelled("%s%c:%s ", text, "ab0"[node], labels.names[row.indices[i]]);
    }
    text = read ? spelled("%s%d labels, %d absent%s", text, labels.of_nodes.columns, labels.absent,
                          labels.had_header ? ", header" : "")
                : spelled("%s", error.message);
    kith_arena_free(&arena);
    kith_dictionary_free(&nodes);
    return text;
}

static void labels_are_read_as_people_write_them(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a\tx\nb\ty\na\ty\na\tx\n", "a:x a:y b:y 2 labels, 0 absent"},
        {"a x y\n\nb y\n0\n", "a:x a:y b:y 2 labels, 0 absent"},
        {"\xef\xbb\xbf# note\r\nNode;Label\r\na;\"x; y\"\r\nb;NA\r\n",
         "a:x; y 1 labels, 0 absent, header"},
        {"symbol,function\na,x\nq,z\nq,x\n", "a:x 1 labels, 1 absent, header"},
        {"a,Left\nb,left.\n", "a:Left b:Left 1 labels, 0 absent"},
        {"Our labels\n\nnode,label\na,x\n", "a:x 1 labels, 0 absent, header"},
        {"q,x\na,x\nb,\n", "a:x 1 labels, 1 absent"},
        {"id,label,split\na,x,train\n", "a:x 1 labels, 0 absent, header"},
        {"id,label1,label2\na,x,y\nb,y,\n", "a:x a:y b:y 2 labels, 0 absent, header"},
        {",node,kind\n0,a,x\n1,b,y\n", "a:x b:y 2 labels, 0 absent, header"},
        {"class,id\nx,a\n", "a:x 1 labels, 0 absent, header"},
        {"0,1\n0,x\na,x\n", "a:x 0:x 1 labels, 0 absent, header"},
        {"0,1\na,1\n", "a:1 0:1 1 labels, 0 absent"},
        {"id,age,kind\na,7,x\n", "which column holds the labels"},
        {"symbol,age,kind\na,7,x\n", "which column holds the labels"},
        {"a,x\n,y\n", "line 2: the node's id is empty"},
        {"a,\"x\nb,y\n0,y\n", "line 1: its quotes do not match"},
        {"a\nb\n", "holds no labels"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++) {
        const char *found = labels_in(cases[i][0]);
        if (strstr(cases[i][1], "absent"))
            assert_string_equal(found, cases[i][1]);
        else
            assert_contains(found, cases[i][1]);
    }
}

static void the_report_shows_labels_as_text_and_no_node(void **state) {
    (void)state;
    write_string("g.tsv", "ann bob\nbob cyd\ncyd ann\ncyd dee\ndee eve\neve fay\nfay dee\n");
    write_string("l.tsv", "ann <b>\nbob <b>\ndee x\neve x\nfay x;<b>\ngus x\n");
    const char *text = assert_runs("embed g.tsv --labels l.tsv -o out");
    assert_contains(text, "1 labelled id that no edge has, such as 'gus'");
    assert_contains(text, "'x;<b>' was read as one label");
    assert_string_equal(listing("out"), "embedding.txt map.svg report.html summary.json ");
    const char *page = read_whole("out/report.html", NULL);
    assert_null(strstr(page, "b&#62;")); /* too few have it */
    assert_null(strstr(page, "gus"));
    assert_null(strstr(page, "cyd"));
    assert_runs("embed g.tsv --no-report -o out");
    assert_string_equal(listing("out"), "embedding.txt summary.json ");

    write_string("l.tsv", "x ann\nx bob\ny ann\n");
    assert_refused(1, "no edge has any of its ids, such as 'x'",
                   "embed g.tsv --labels l.tsv -o out");
    write_string("l.tsv", "ann x\nbob x\n");
    assert_refused(1, "all its nodes have the same labels", "embed g.tsv --labels l.tsv -o out");

    write_blocks(12, 1, 4, 0, 0);
    const char *labels = "n10 rare\nn11 rare\n";
    for (int i = 0; i < 10; i++) labels = spelled("%sn%d <b>\n", labels, i);
    write_string("l.tsv", labels);
    assert_runs("embed g.tsv --labels l.tsv -o out");
    assert_contains(read_whole("out/report.html", NULL), ">&#60;b&#62;</text>");
    assert_null(strstr(read_whole("out/map.svg", NULL), "rare"));
}

/* The figures are those of scikit-learn's LogisticRegression and f1_score on the same numbers. */
static void the_label_test_agrees_with_scikit_learn(void **state) {
    (void)state;
    enum { ROWS = 400, TRAIN = 200, FEATURES = 6, LABELS = 18 };
    static const double scales[] = {1, 2, 30, 0.2, 1, 5};
    kith_arena arena = {0};
    const kith_matrix x = kith_new_matrix(&arena, ROWS, FEATURES),
                      y = kith_new_matrix(&arena, ROWS, LABELS);
    int32_t order[ROWS];
    for (int32_t r = 0; r < ROWS; r++) {
        bool any = false;
        for (int32_t l = 0; l < LABELS; l++) {
            const int32_t f = l % FEATURES;
            const double wave = sin(r * pow(1.3 + f, 1.5) + f);
            const bool has = wave + 0.8 * sin(r * pow(7.7 + l, 1.5)) > 0.5 + 0.04 * l;
            kith_row(&x, r)[f] = (float)(wave * scales[f] + 50 * (f == 4));
            kith_row(&y, r)[l] = has;
            any |= has;
        }
        if (!any) kith_row(&y, r)[0] = 1;
        order[r] = r;
    }
    kith_sparse_matrix labels = sparse_of(&arena, &y);
    kith_f1 f1;
    kith_error error;
    assert_ok(kith_test_labels(&x, &labels, order, TRAIN, ROWS, &f1, NULL, NULL, &error), error);
    assert_near(f1.micro, 0.59055, 0.002);
    assert_near(f1.macro, 0.54142, 0.003);

    labels.rows = TRAIN;
    labels.columns = LABELS + 1; /* one that no row has */
    const kith_sparse_matrix members = kith_transpose_sparse(&arena, &labels);
    const kith_matrix train = kith_pick_rows(&arena, &x, order, TRAIN);
    kith_one_vs_rest fit;
    assert_ok(kith_fit_one_vs_rest(&train, &members, &arena, &fit, NULL, &error), error);
    static const double weights[] = {-0.125, -0.05936, -0.01418, 0.00308, -0.01293, 0.85983};
    for (int32_t f = 0; f < FEATURES; f++)
        assert_near(kith_row(&fit.weights, f)[LABELS - 1], weights[f], 0.01 / scales[f]);
    assert_true(fit.bias[LABELS] == -INFINITY);
    kith_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(auto_finds_blocks),
                                       scratch_test(auto_follows_the_weights),
                                       scratch_test(auto_finds_blocks_in_a_large_graph),
                                       scratch_test(direction_parts_senders_from_receivers),
                                       scratch_test(threads_do_not_change_a_bit),
                                       scratch_test(odd_graphs_get_an_answer_or_a_reason),
                                       scratch_test(unlearned_nodes_are_zeros_and_told_of),
                                       scratch_test(ids_and_numbers_are_spelt_for_gensim),
                                       scratch_test(labels_are_read_as_people_write_them),
                                       scratch_test(the_report_shows_labels_as_text_and_no_node),
                                       scratch_test(the_label_test_agrees_with_scikit_learn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
