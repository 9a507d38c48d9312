/* Edge lists in their several spellings. */
#include <stdio.h>

#include "base/random.h"
#include "io/edges.h"
#include "support/tables.h"

/* The pairs as positions, then how many were left out; or the failure's message. */
static const char *edges_of(const char *path) {
    kith_edges edges = {0};
    kith_error error;
    const kith_status status =
        kith_edges_read(path, NULL, STRINGS("P1", "P2", "7", "Ann Lee", "a;b", "=x", "#9"),
                        STRINGS("gone", "P1", ""), &edges, NULL, &error);
    const char *text = "";
    for (int64_t i = 0; i < edges.count; i++)
        text = spelled("%s%d-%d%s ", text, edges.from[i], edges.to[i],
                       edges.weights ? spelled(":%g", edges.weights[i]) : "");
    text = status == KITH_OK ? spelled("%sout %d", text, (int)edges.left_out)
                             : spelled("%s", error.message);
    kith_edges_free(&edges);
    return text;
}

static const char *edges_in(const char *content) {
    write_string("e.txt", content);
    return edges_of("e.txt");
}

static void every_form_gives_the_same_pairs(void **state) {
    (void)state;
    static const char *const forms[] = {
        "P1\tP2\n7\tP1\n",
        "P1,P2\r\n7,P1",
        "  P1   P2 \r7 P1\r\r",
        "\xef\xbb\xbfsource,target\n\"P1\", P2\n,\n7,P1,\n",
        "# made by hand\n% and so on\nnode1 node2\nP1 P2\n\n# more\n7\tP1\n",
        "Our referrals,\n,\ndoctor,patient\nP1,P2\n7,P1\n",
        "doctor,patient,kind\nP1,P2,urgent\n7,P1,routine\n",
        "from;to\nP1;P2\n7;P1\n",
        "sep=;\nReferrals in May\n;\nTo;From\nP2;P1\nP1;7\n",
        ",source,target\n0,P1,P2\n1,7,P1\n"};
    for (int32_t i = 0; i < KITH_COUNT(forms); i++)
        assert_string_equal(edges_in(forms[i]), "0-1 2-0 out 0");
}

static void ids_may_hold_anything(void **state) {
    (void)state;
    assert_string_equal(edges_in("Ann Lee,a;b\n\"Ann Lee\" '=x\n#9\t7\n"), "3-4 3-5 6-2 out 0");
}

static void weights_and_excluded_rows(void **state) {
    (void)state;
    assert_string_equal(edges_in("a b weight\nP1 P2 0.5\nP1 gone 1\nP2 7 0\n7 7 1.250\n"),
                        "0-1:0.5 2-2:1.25 out 1");
    assert_string_equal(edges_in("P1;P2;0,5\n"), "0-1:0.5 out 0");
    assert_string_equal(edges_in("weight,to,note,from,day\n7,P2,a b,P1,3\n"), "0-1:7 out 0");
    const char *book = TABLE_FIXTURE("edges.xlsx");
    assert_string_equal(edges_of(book), "0-1:0.5 2-0:1.234 out 1");
}

static void faults_name_their_line(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"P1,P2\nP1,P3\n", "e.txt, line 2: the id 'P3' is not in the table"},
        {"P8,P9\nP1,P2\n", "line 1: the id 'P8' is not"},
        {"8 9\nP1 P2\n", "line 1: the id '8' is not"},
        {"a,b\nc,d\n", "line 2: the id 'c' is not"},
        {"A title\nP8 P9\nP1 P2\n", "line 2: the id 'P8' is not"},
        {"n,from,to\n1,P1,P2\n", "line 2: it has 3 fields"},
        {"P1\n", "line 1: an edge needs two ids"},
        {"P1 P2 -1\n", "line 1: '-1' is not a weight"},
        {"P1 P2 1\nP1 7\n", "line 2: some edges have a weight"},
        {"P1 P2 1 2\n", "line 1: it has 4 fields"},
        {"P1 P2\n\xe9 7\n", "line 2: this is not UTF-8"},
        {"source,target\n", "e.txt: it holds no edges"}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_contains(edges_in(cases[i][0]), cases[i][1]);
}

static void a_long_list_loses_no_edge(void **state) {
    (void)state;
    enum { EDGES = 250000 };
    static const char *const ids[] = {"0", "first one", "2", "a-much-longer-name"};
    static const char *const ends[] = {"\n", "\r\n", "\r"};
    FILE *file = fopen("e.txt", "w");
    kith_random random = {.key = 3};
    for (int32_t i = 0; i < EDGES; i++)
        fprintf(file, "%s\t%s%s", ids[kith_below(&random, 4)], ids[i % 4], ends[i % 3]);
    fputs("0\tnobody\n", file);
    fclose(file);

    kith_edges edges = {0};
    kith_error error;
    assert_int_equal(kith_edges_read("e.txt", NULL, (kith_strings){4, ids}, (kith_strings){0},
                                     &edges, NULL, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "line 250001: the id 'nobody'");
    assert_int_equal(edges.count, EDGES);
    random.drawn = 0;
    for (int32_t i = 0; i < EDGES; i++)
        assert_true(edges.from[i] == kith_below(&random, 4) && edges.to[i] == i % 4);
    kith_edges_free(&edges);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_form_gives_the_same_pairs), scratch_test(ids_may_hold_anything),
        scratch_test(weights_and_excluded_rows),       scratch_test(faults_name_their_line),
        scratch_test(a_long_list_loses_no_edge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
