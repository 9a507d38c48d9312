/* kith links on pairs, as a user runs it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/numbers.h"
#include "base/random.h"
#include "support/program.h"

enum { GROUPS = 8, DRUGS = 240, DISEASES = 120 };

/* A drug treats the diseases of its group, and the list knows 70% of those links. */
static bool is_listed(int32_t drug, int32_t disease) {
    return drug % GROUPS == disease % GROUPS &&
           kith_derive((uint64_t)drug, (uint64_t)disease) % 10 < 7;
}

typedef enum { NAMED, NUMBERED, MIXED, BOTH_WAYS } layout;

static void write_headed(const char *path, const char *header, layout how) {
    FILE *file = fopen(path, "w");
    fputs(header, file);
    for (int32_t a = 0; a < DRUGS; a++) {
        for (int32_t b = 0; b < DISEASES; b++) {
            if (!is_listed(a, b)) continue;
            const bool turned = how == MIXED && (a + b) % 3 == 1;
            if (!turned) fprintf(file, how == NUMBERED ? "%d,%d\n" : "c%d,d%d\n", a, b);
            if (turned || how == BOTH_WAYS) fprintf(file, "d%d,c%d\n", b, a);
        }
    }
    fclose(file);
}

static void write_planted(const char *path, layout how) {
    write_headed(path, "", how);
}

static int32_t number_of(const char *id) {
    return (int32_t)strtol(id + strcspn(id, "0123456789"), NULL, 10);
}

/* Checks that there are so many rows, best first, and that all are among the unlisted true links.
 */
static void assert_all_planted(const char *path, int32_t count, const char *first_kind) {
    const char *const *from = column_of(path, "from"), *const *to = column_of(path, "to");
    const char *const *scores = column_of(path, "score");
    for (int32_t i = 0; i < count; i++) {
        assert_memory_equal(from[i], first_kind, strlen(first_kind));
        assert_int_equal(number_of(from[i]) % GROUPS, number_of(to[i]) % GROUPS);
        assert_false(is_listed(number_of(from[i]), number_of(to[i])));
        assert_true(i == 0 || number_in(scores[i]) <= number_in(scores[i - 1]));
    }
    assert_null(from[count]);
}

static void planted_links_are_found_at_any_thread_count(void **state) {
    (void)state;
    write_planted("e.csv", NAMED);
    const char *text = assert_runs("links e.csv --top 300 --threads 1 -o one");
    assert_contains(text, "Two sides of 240 and 120 nodes");
    assert_contains(text, "It finds more than which nodes are popular");
    assert_all_planted("one/links.csv", 300, "c");
    assert_true(summary_number("one", "metrics.matched_auc") > 0.96);
    assert_true(summary_number("one", "metrics.gain_low") > 0.4);
    assert_true(summary_number("one", "baselines.paths of three.auc") > 0.96);
    assert_runs("links e.csv --top 300 --threads 3 -o three");
    assert_string_equal(read_whole("one/links.csv", NULL), read_whole("three/links.csv", NULL));
    assert_string_equal(read_whole("one/report.html", NULL), read_whole("three/report.html", NULL));
    assert_contains(read_whole("one/report.html", NULL), "plays the part of common neighbours");
    assert_contains(read_whole("one/map.svg", NULL), "second column");
    struct stat facts;
    assert_true(stat("one/report.html", &facts) == 0 && !(facts.st_mode & 077));
}

#define QUICK "--method arope --dim 16 --no-report"

static void sides_do_not_depend_on_how_the_list_is_written(void **state) {
    (void)state;
    for (layout how = NAMED; how <= BOTH_WAYS; how++) {
        write_planted("e.csv", how);
        const char *text =
            assert_runs("links e.csv " QUICK " %s -o out", how == NUMBERED ? "--sides 2" : "");
        assert_contains(text, "Two sides of 240 and 120 nodes");
        assert_all_planted("out/links.csv", 100, how == NUMBERED ? "" : "c");
    }
    assert_contains(assert_runs("links e.csv " QUICK " --sides 1 -o out"), "360 nodes, with");
    write_string("tree.csv", "a,b\nb,c\nc,d\nd,e\nb,f\n");
    assert_runs("links tree.csv -o out");
    assert_near(summary_number("out", "sides"), 1, 0);
}

static void doubtful_sides_are_named(void **state) {
    (void)state;
    write_planted("e.csv", NUMBERED);
    assert_refused(1, "numbered by itself", "links e.csv -o x");
    assert_null(strstr(assert_runs("links e.csv " QUICK " --sides 1 -o out"), "Warning"));
    write_planted("e.csv", NAMED);
    FILE *file = fopen("e.csv", "a");
    fputs("c0,c8\n", file);
    fclose(file);
    file = fopen("loops.csv", "w");
    for (int32_t a = 0; a < 100; a++) fprintf(file, "%d,%d\n%d,%d\n", a, a, a, (a + 50) % 101);
    fclose(file);
    assert_null(strstr(assert_runs("links loops.csv " QUICK " -o out"), "numbered by itself"));
    assert_contains(assert_runs("links e.csv " QUICK " -o out"),
                    "Only 1 id is in both columns, such as 'c8'");
}

typedef enum { ONE_KIND_OF_NODE, TWO_KINDS, TWO_KINDS_NUMBERED_ALIKE } numbering;

/* Lines within groups, in either order, between the numbers 0 to 239 in both columns. */
static void write_one_range(const char *header, numbering how, bool loops) {
    FILE *file = fopen("e.csv", "w");
    fputs(header, file);
    for (int32_t a = 0; a < DRUGS; a++)
        for (int32_t b = 0; b < DRUGS; b++) {
            const int32_t group = how == TWO_KINDS ? b / (DRUGS / GROUPS) : b % GROUPS;
            const bool drawn = kith_derive((uint64_t)a, (uint64_t)b) % 10 < 3;
            if (a % GROUPS == group && drawn && (a != b || loops)) fprintf(file, "%d,%d\n", a, b);
        }
    if (how == ONE_KIND_OF_NODE) fputs("7,7\n", file);
    fclose(file);
}

/* One kind with directions: half of the lines are answered, and a few go to oneself. */
static void write_mail(void) {
    FILE *file = fopen("e.csv", "w");
    for (int32_t a = 0; a < DRUGS; a++)
        for (int32_t b = a; b < DRUGS; b += GROUPS) {
            const uint64_t draw = kith_derive((uint64_t)a, (uint64_t)b) % 20;
            if (draw < 2) fprintf(file, "%d,%d\n", a, b);
            if (draw == 1 || draw == 2) fprintf(file, "%d,%d\n", b, a);
        }
    fclose(file);
}

static void two_kinds_in_one_range_are_not_taken_for_one(void **state) {
    (void)state;
    write_one_range("", TWO_KINDS, false);
    assert_refused(1, "say nothing of its links in the other. Give --sides 2", "links e.csv -o x");
    write_one_range("drug,disease\n", TWO_KINDS, false);
    assert_contains(assert_runs("links e.csv " QUICK " -o out"), "Two sides of 240 and 240 nodes");
    write_one_range("", TWO_KINDS_NUMBERED_ALIKE, true);
    assert_refused(1, "Lines such as 7,7", "links e.csv -o x");
    write_one_range("", ONE_KIND_OF_NODE, false);
    const char *text = assert_runs("links e.csv " QUICK " -o out");
    assert_contains(text, "240 nodes, with");
    assert_null(strstr(text, "Warning"));
    write_mail();
    assert_contains(assert_runs("links e.csv --top 0 " QUICK " -o mail"), " nodes, with");
    FILE *file = fopen("e.csv", "w");
    for (int32_t i = 0; i < 400; i++) fprintf(file, "%d,%d\n", 1000 + i % 97 * 10, 5 + i % 41 * 50);
    fputs("1000,1010\n1000,5\n1010,5\n", file);
    fclose(file);
    assert_refused(1, "Only 1 id is in both columns", "links e.csv -o x");
}

static void a_header_tells_the_kinds_apart(void **state) {
    (void)state;
    write_headed("e.csv", "drug_id,disease_id\n", NUMBERED);
    assert_contains(assert_runs("links e.csv " QUICK " -o out"), "Two sides of 240 and 120 nodes");
    assert_all_planted("out/links.csv", 100, "");
    write_string("p.csv", "Disease_ID,Drug_ID\n5,200\n200,5\n");
    assert_runs("links e.csv " QUICK " --pairs p.csv -o out");
    assert_string_equal(column_of("out/links.csv", "status")[0], "new");
    assert_string_equal(column_of("out/links.csv", "status")[1], "unknown id");

    write_headed("e.csv", "drug,target\nc1,d1\nc0,c8\n", NAMED);
    assert_contains(assert_runs("links e.csv " QUICK " -o out"), "Two sides of 240 and 121 nodes");
    write_headed("e.csv", "drug,target\nc1,d1\nd0,c8\n", NAMED);
    assert_contains(assert_runs("links e.csv " QUICK " -o out"), "Two sides of 240 and 120 nodes");

    /* Nothing but the header speaks for two kinds here. */
    write_string("e.csv", "drug,disease\n1,2\n2,3\n3,1\n");
    assert_refused(1, "'drug' and 'disease'", "links e.csv -o x");
    static const char *const ONE_KIND[] = {"drug1,drug2", "Gene A,Gene B",  "id_a,id_b",
                                           "from,to",     "citing,cited",   "source_id,target_id",
                                           "u,v",         "drug,other drug"};
    for (int32_t h = 0; h < KITH_COUNT(ONE_KIND); h++) {
        FILE *file = fopen("e.csv", "w");
        fprintf(file, "%s\n1,2\n2,3\n3,1\n", ONE_KIND[h]);
        fclose(file);
        assert_contains(assert_runs("links e.csv -o out"), "3 nodes, with 3 links");
    }
}

static void from_and_to_choose_the_side(void **state) {
    (void)state;
    write_planted("e.csv", NUMBERED);
    for (int32_t column = 0; column < 2; column++) {
        const char *name = column ? "to" : "from";
        assert_runs("links e.csv " QUICK " --sides 2 --%s 5 --top 2 -o out", name);
        assert_all_planted("out/links.csv", 2, "");
        assert_string_equal(column_of("out/links.csv", name)[1], "5");
        assert_true(json_is_false(summary_value("out", "shortlisted")));
    }
    assert_refused(2, "only in the first column; use --from",
                   "links e.csv --sides 2 --to 200 -o x");
    assert_refused(2, "--from names 'z'", "links e.csv --sides 2 --from z -o x");
    write_string("p.csv", "5,200\n200,5\n");
    assert_refused(2, "not both", "links e.csv --from 5 --pairs p.csv -o x");
    assert_runs("links e.csv " QUICK " --sides 2 --pairs p.csv -o out");
    assert_string_equal(column_of("out/links.csv", "status")[0], "unknown id");
    assert_false(isnan(number_in(column_of("out/links.csv", "score")[1])));
}

static void asked_pairs_keep_their_order(void **state) {
    (void)state;
    write_string("e.csv", "a,x\na,y\nb,x\nb,y\nb,z\nc,w\n");
    static const char *const FILES[] = {
        "a,z\nz,a\nc,x\na,x\na,q\na,b\na,a\na,z\n",
        ("drug\tdisease\ttruth\r\na\tz\t0\r\nz\ta\t1\r\nc\tx\t0\r\na\tx\t1\r\na\tq\t0\r\na\tb\t0\r"
         "\n"
         "a\ta\t0\r\na\tz\t1\r\n"),
        "Compound,Indication\na,z\nz,a\nc,x\na,x\na,q\na,b\na,a\na,z\n",
        "a,z,yes,1\nz,a,no,2\nc,x,,3\na,x,,4\na,q,,5\na,b,,6\na,a,,7\na,z,,8\n"};
    static const char *const ROWS[][3] = {{"a", "z", "new"},        {"z", "a", "new"},
                                          {"c", "x", "new"},        {"a", "x", "known"},
                                          {"a", "q", "unknown id"}, {"a", "b", "same side"},
                                          {"a", "a", "same node"},  {"a", "z", "new"}};
    static const char *const COLUMNS[] = {"from", "to", "status"};
    for (int32_t f = 0; f < KITH_COUNT(FILES); f++) {
        write_string("p.txt", FILES[f]);
        assert_contains(assert_runs("links e.csv --pairs p.txt -o out"), "could not be tested");
        for (int32_t r = 0; r < KITH_COUNT(ROWS); r++)
            for (int32_t c = 0; c < 3; c++)
                assert_string_equal(column_of("out/links.csv", COLUMNS[c])[r], ROWS[r][c]);
        const char *const *scores = column_of("out/links.csv", "score");
        assert_string_equal(scores[0], scores[1]);
        assert_true(number_in(scores[0]) > number_in(scores[2]));
        assert_string_equal(scores[4], "");
        assert_contains(read_whole("out/links.csv", NULL), "z - b - x - a; z - b - y - a");
    }
    assert_null(strstr(read_whole("out/summary.json", NULL), "--top changes"));
    assert_contains(assert_runs("links e.csv --pairs p.txt --top 3 -o out"),
                    "--top changes nothing");
    write_string("out/links.csv", "a,z\n");
    assert_refused(1, "links.csv is an input", "links e.csv --pairs out/links.csv -o out");
}

static void write_nearly_complete(int32_t nodes, int32_t gaps, double weight) {
    FILE *file = fopen("e.csv", "w");
    for (int32_t a = 0; a < nodes; a++)
        for (int32_t b = a + 1 + (a < gaps); b < nodes; b++)
            fprintf(file, "n%d,n%d,%g\n", a, b, a % 2 ? weight : 1);
    fclose(file);
}

static void odd_graphs_get_an_answer_or_an_error(void **state) {
    (void)state;
    write_nearly_complete(8, 0, 1);
    assert_contains(assert_runs("links e.csv -o out"), "none is missing");
    assert_string_equal(read_whole("out/links.csv", NULL), "from,to,score,status,support\n");
    static const double WEIGHTS[] = {1e-38, 1e30};
    for (int32_t w = 0; w < KITH_COUNT(WEIGHTS); w++) {
        write_nearly_complete(16, 12, WEIGHTS[w]);
        assert_contains(assert_runs("links e.csv --repeats 1 -o out"), "12 are not linked yet");
        for (int32_t i = 0; i < 12; i++)
            assert_near(number_in(column_of("out/links.csv", "score")[i]), 0.5, 0.5);
    }
    write_string("e.csv", "a,b\nb,c\nd,d\ne,f\n");
    static const char *const METHODS[] = {"auto", "arope", "deepwalk", "node2vec", "line"};
    for (int32_t m = 0; m < KITH_COUNT(METHODS); m++) {
        assert_runs("links e.csv --method %s -o out", METHODS[m]);
        assert_near(summary_number("out", "listed"), 7, 0);
    }
    assert_refused(2, "'d', which has no link", "links e.csv --from d -o x");
    assert_refused(2, "--sides 2", "links e.csv --directed -o x");
    assert_contains(assert_runs("links e.csv --dim 8 -o out"), "--dim changes nothing");
    write_string("e.csv", "a,a\n");
    assert_refused(1, "no edge joins two different nodes", "links e.csv -o x");
    write_string("e.csv", "");
    assert_refused(1, "e.csv", "links e.csv -o x");
    write_string("e.csv", "a,b,1\nb,c,-1\n");
    assert_refused(1, "line 2", "links e.csv -o x");
    assert_string_equal(listing("x"), "absent");
}

/* The product of two vectors alone has an AUC of about 0.5 here. */
static void an_embedding_sees_popularity(void **state) {
    (void)state;
    FILE *file = fopen("e.csv", "w");
    kith_random random = {0};
    for (int32_t i = 0; i < 2500; i++) {
        fprintf(file, "c%d,", (int)(300 * pow(kith_uniform(&random), 3)));
        fprintf(file, "d%d\n", (int)(150 * pow(kith_uniform(&random), 3)));
    }
    fclose(file);
    assert_runs("links e.csv --method deepwalk --dim 16 --repeats 1 --top 0 --no-report -o out");
    assert_true(summary_number("out", "metrics.auc") > 0.6);
}

static void ids_stay_text(void **state) {
    (void)state;
    write_string("e.tsv", "=1+1\t<b>x\n<b>x\t<script>a, b\n");
    assert_runs("links e.tsv -o out");
    const char *page = read_whole("out/report.html", NULL);
    assert_contains(page, "&#60;script&#62;");
    assert_null(strstr(page, "<script>"));
    assert_null(strstr(page, "<b>x"));
    const char *table = read_whole("out/links.csv", NULL);
    assert_contains(table, "'=1+1 - <b>x - ");
    assert_null(strstr(table, "\n="));
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(planted_links_are_found_at_any_thread_count),
                                       scratch_test(sides_do_not_depend_on_how_the_list_is_written),
                                       scratch_test(doubtful_sides_are_named),
                                       scratch_test(two_kinds_in_one_range_are_not_taken_for_one),
                                       scratch_test(a_header_tells_the_kinds_apart),
                                       scratch_test(from_and_to_choose_the_side),
                                       scratch_test(asked_pairs_keep_their_order),
                                       scratch_test(odd_graphs_get_an_answer_or_an_error),
                                       scratch_test(an_embedding_sees_popularity),
                                       scratch_test(ids_stay_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
