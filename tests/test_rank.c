/* kith rank, and edge lists that have no table beside them. */
#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/numbers.h"
#include "base/random.h"
#include "graph/pagerank.h"
#include "io/edge_list.h"
#include "support/program.h"

/* The pairs by their ids, and what the first line was; or the failure's message. */
static const char *edges_in(const char *content) {
    write_string("e.txt", content);
    kith_edge_list list = {0};
    kith_error error;
    const kith_status status = kith_edge_list_read("e.txt", NULL, &list, NULL, &error);
    const char *text = "";
    for (int64_t i = 0; status == KITH_OK && i < list.edges.count; i++)
        text = spelled("%s%s>%s%s ", text, kith_dictionary_text(&list.ids, list.edges.from[i]),
                       kith_dictionary_text(&list.ids, list.edges.to[i]),
                       list.edges.weights ? spelled(":%g", list.edges.weights[i]) : "");
    static const char *const FIRST[] = {"edge", "doubt", "header"};
    text = status == KITH_OK ? spelled("%s%d %s", text, list.ids.count, FIRST[list.first_line])
                             : spelled("%s", error.message);
    kith_edge_list_free(&list);
    return text;
}

static void a_list_names_its_own_nodes(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a\tb\nb\tc\n", "a>b b>c 3 edge"},
        {"\xef\xbb\xbf# note\r\na, b\r\n\r\n\"b\",c \r\n% end", "a>b b>c 3 edge"},
        {"  a   b\nb c\r", "a>b b>c 3 edge"},
        {"Ann Lee\tx,y\nx,y\tZoë\xc2\xa0\n'=z\tZoë\n", "Ann Lee>x,y x,y>Zoë =z>Zoë 4 edge"},
        {"a;b;0,5\nb;c;0\nc;a;2e1\n", "a>b:0.5 c>a:20 3 edge"},
        {"a a\n", "a>a 1 edge"},
        {"a b\n", "a>b 2 edge"},
        {"From To\nfrom\tb\n", "from>b 2 header"},
        {"\tto\tfrom\n0\t1\t2\n1\t3\t2\n", "2>1 2>3 3 header"},
        {"sep=;\nweight;from;to\n2;a;b\n3;b;c\n", "a>b:2 b>c:3 3 header"},
        {"x,y,score\na,b,1\n", "a>b:1 2 header"},
        {"Gene A,Gene B\nEGFR,KRAS\n", "EGFR>KRAS 2 header"},
        {"chemical,target\nD01,C22\nD02,C22\n", "D01>C22 D02>C22 3 header"},
        {"V1 V2\n1 2\n", "1>2 2 header"},
        {"-1 -2\n3 4\n", "-1>-2 3>4 4 edge"},
        {"0 1 {}\n1 2 {'kind': 'x', 'year': 3}\n2 0 {'a': 1, 'b': 2}\n", "0>1 1>2 2>0 3 edge"},
        {"a b {'weight': 4}\nb c {'n': 1, 'weight': np.float64(3.0)}\n", "a>b:4 b>c:3 3 edge"},
        {"a b\tc\t{'weight': 4}\nc\td\t{'weight': 2}\n", "a b>c:4 c>d:2 3 edge"},
        {"0,1\na,b\n", "a>b 2 header"},
        {"0,1\n2,3\n", "0>1 2>3 4 edge"},
        {"node1,node2\nnode3,node4\n", "node1>node2 node3>node4 4 edge"},
        {"My report,\n,\ndrug,disease\nfolic acid,gout\n", "folic acid>gout 2 header"},
        {"My report\nsource,target,weight\na,b,2\n", "a>b:2 2 header"},
        {"sep=;\ndrug;disease\na;b\n", "a>b 2 header"},
        {"from to\na b\tc\nc\td\n", "a b>c c>d 3 header"},
        {"a;1,b\nb,c\nc,d\n", "a;1>b b>c c>d 4 edge"},
        {"a b 0,5\nb c 1\nc a 1,5\n", "a>b:0.5 b>c:1 c>a:1.5 3 edge"},
        {"Case no 1,5\nCase no 2,5\n", "Case no 1>5 Case no 2>5 3 edge"},
        {"drug,disease\na,b\ndrug,disease\nb,c\n", "a>b b>c 3 header"},
        {"to,from\na,b\nto,from\nb,c\n", "b>a c>b 3 header"},
        {"source,target,type\na,b,binds\nb,c,\nc,a,blocks\n", "a>b b>c c>a 3 header"},
        {"1 20,1 30\n1 30,1 40\n", "1 20>1 30 1 30>1 40 3 edge"},
        {"ann,bob\ncy,di\n", "ann>bob cy>di 4 doubt"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_string_equal(edges_in(cases[i][0]), cases[i][1]);
}

/* In a table of patients its first edge would pass for a title, and its last for a total. */
static void a_sheet_loses_no_edge(void **state) {
    (void)state;
    assert_runs("rank " KITH_SOURCE_DIR "/tests/fixtures/tables/bare_edges.xlsx -o out");
    assert_int_equal(summary_number("out", "edges"), 5);
}

static void faults_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"a\tb\nb\tc\nAnn Lee\t\n", "line 3: an edge needs two ids, separated as"},
        {"a,b\n,c\n", "line 2: an id is empty"},
        {"\ta\tb\n0\t1\t2\n", "line 1: an id is empty"},
        {"n,source,target\n0,1,2\n", "line 2: it has 3 fields"},
        {"a b 1\nb c 1\nc a x\n", "line 3: 'x' is not a weight"},
        {"a b NA\nb c 1\n", "line 1: 'NA' is not a weight"},
        {"a b\nb c\nb \xe9\n", "line 3: this is not UTF-8"},
        {"a b 1\nb c \xff,5\n", "line 2: this is not UTF-8"},
        {"%%MatrixMarket matrix\n2 2 1\n1 2 1\n", "line 1: this is a matrix"},
        {"a,b,kind\nx,y,binds\n", "If that column holds something else"},
        {"from,to,score\na,b,x\nb,c,2\n", "line 3: some edges have a weight"},
        {"from,to,score\na,b,2\nb,c,x\n", "line 3: 'x' is not a weight"},
        {"My report\n1,2\n2,3\n", "line 1: an edge needs two ids"},
        {"My edges\nsource target\na b\n", "Put # before each title"},
        {"from,to\nlost\na,b\nb,c\n", "line 2: an edge needs two ids"},
        {"1 2\t0.5\n2 3\t1\n", "line 1: it parts its numbers both by a space"},
        {"1\t2 5\n2\t3 1\n", "line 1: it parts its numbers both by a space"},
        {"drug,disease\n", "it holds no edges"},
        {"source,target\n", "it holds no edges"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_contains(edges_in(cases[i][0]), cases[i][1]);
}

static void assert_ranks(const char *options, const char *order, const double *scores) {
    assert_runs("rank e.txt -o out %s", options);
    const char *const *ids = column_of("out/ranks.csv", "id");
    const char *const *cells = column_of("out/ranks.csv", "score");
    for (size_t i = 0; order[i]; i++) {
        assert_string_equal(ids[i], spelled("%c", order[i]));
        assert_true(fabs(number_in(cells[i]) - scores[i]) < 1e-9);
    }
    assert_null(ids[strlen(order)]);
}

/* Weights, a repeated edge, a self-loop, a dead end and a node without edges. */
static void doubtful_spellings_are_named(void **state) {
    (void)state;
    write_string("e.csv", "Aspirin,gout\naspirin,Ödem\ngout,O\u0308dem\n1,01\n");
    assert_contains(
        assert_runs("rank e.csv -o out"),
        "2 ids differ from another only in case or in the form of a sign or number, as 'aspirin'");
    assert_int_equal(summary_number("out", "rows"), 7);
    write_string("e.csv", "1,12.0\n12,NaN\n");
    const char *text = assert_runs("rank e.csv -o out");
    assert_contains(text, "as '12.0' from '12'");
    assert_contains(text, "'NaN' was read as an id");
    write_string("e.csv", "a;b;1,5\nb;c;1.200\n");
    assert_refused(1, "line 2: the weights hold both points and commas", "rank e.csv -o out");
}

static void the_scores_are_those_of_igraph(void **state) {
    (void)state;
    write_string("e.txt", "a b 0.3\na c 1.7\nb c 1\nc a 2\nc a 1\nc c 1\nc d 0.1\ne a 1\nf a 0\n");
    assert_ranks("", "cabdef",
                 (double[]){0.4509084281, 0.3483965095, 0.0811521564, 0.0460797030, 0.0367316015,
                            0.0367316015});
    assert_ranks("--undirected", "cabedf",
                 (double[]){0.4349415586, 0.3347639930, 0.0907511608, 0.0765511126, 0.0338659613,
                            0.0291262136});
    assert_ranks("--from b,e --damping 0.99", "cabdef",
                 (double[]){0.5198104651, 0.3876465025, 0.0687785085, 0.0125515210, 0.0112130029,
                            0.0000000000});
    assert_refused(2, "--from names 'z', and no edge", "rank e.txt --from a,z -o out");
    assert_refused(2, "one edge list", "rank e.txt e.txt -o out");
}

/* Enough links for threads, in a graph where errors die slowly. */
static void a_large_graph_is_balanced_at_any_thread_count(void **state) {
    (void)state;
    enum { NODES = 20000, LINKS = 1 << 20 };
    kith_arena arena = {0};
    int32_t *from = KITH_NEW(&arena, int32_t, LINKS), *to = KITH_NEW(&arena, int32_t, LINKS);
    double *scores = KITH_NEW(&arena, double, 2 * NODES), *out = KITH_NEW(&arena, double, NODES);
    double *next = KITH_NEW(&arena, double, NODES);
    kith_random random = {.key = 1};
    for (int32_t e = 0; e < LINKS; e++) {
        out[from[e] = kith_below(&random, NODES)]++;
        to[e] = from[e] / 50 * 50 + kith_below(&random, 1 + e % 50);
    }
    const kith_walk_problem problem = {NODES, LINKS, from, to, .damping = 0.85};
    const int threads = omp_get_max_threads();
    for (int64_t i = 0; i < 2; i++) {
        omp_set_num_threads((int)i + 1);
        kith_walk_outcome walked;
        assert_int_equal(kith_pagerank(&problem, scores + i * NODES, &walked, NULL, NULL), KITH_OK);
    }
    omp_set_num_threads(threads);
    assert_memory_equal(scores, scores + NODES, NODES * sizeof *scores);
    for (int32_t e = 0; e < LINKS; e++) next[to[e]] += 0.85 * scores[from[e]] / out[from[e]];
    double imbalance = 0;
    for (int32_t i = 0; i < NODES; i++) imbalance += fabs(next[i] + 0.15 / NODES - scores[i]);
    assert_true(imbalance < 2e-10);
    kith_arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_list_names_its_own_nodes),
        scratch_test(a_sheet_loses_no_edge),
        scratch_test(faults_name_their_line),
        scratch_test(doubtful_spellings_are_named),
        scratch_test(the_scores_are_those_of_igraph),
        cmocka_unit_test(a_large_graph_is_balanced_at_any_thread_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
