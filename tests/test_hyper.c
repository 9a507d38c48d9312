/* kith links --hyper and kith embed --hyper, and the protocol behind their figures. */
#include <math.h>
#include <omp.h>
#include <stdio.h>
#include <sys/stat.h>

#include "hyper/search.h"
#include "hyper/trial.h"
#include "support/program.h"

enum { GROUPS = 4 };

/* A tuple's third member is in the group that is the sum of the other two's, if `parity`, so that
 * no pair says anything of it. Otherwise all three are in one group. */
static kith_tuples planted(kith_arena *arena, int32_t size, int32_t count, bool parity) {
    kith_tuples tuples = kith_new_tuples(arena, 3, count);
    kith_random random = {.key = 7};
    const int32_t groups = parity ? 2 : GROUPS;
    while (tuples.count < count) {
        const int32_t a = kith_below(&random, size), b = kith_below(&random, size),
                      c = kith_below(&random, size);
        if (parity ? (a + b + c) % 2 == 0 : a % groups == b % groups && a % groups == c % groups)
            kith_push_tuple(&tuples, (int32_t[]){a, size + b, 2 * size + c});
    }
    return tuples;
}

static kith_hypergraph planted_graph(kith_arena *arena, int32_t size, int32_t count, bool parity) {
    const kith_tuples tuples = planted(arena, size, count, parity);
    kith_hypergraph graph;
    kith_error error;
    assert_ok(kith_build_hypergraph(&(kith_node_ranges){3, {0, size, 2 * size, 3 * size}}, &tuples,
                                    arena, &graph, &error),
              error);
    return graph;
}

static void write_planted(const char *path, int32_t first, int32_t end) {
    enum { SIZE = 20 };
    kith_arena arena = {0};
    const kith_tuples tuples = planted(&arena, SIZE, end, false);
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("patient,drug,reaction\n", file);
    for (int32_t t = first; t < end; t++)
        fprintf(file, "secret%d,%d,%d\n", kith_tuple(&tuples, t)[0],
                kith_tuple(&tuples, t)[1] % SIZE, kith_tuple(&tuples, t)[2] % SIZE);
    for (int32_t i = 0; first == 0 && i < 8; i++) /* these join the groups */
        fprintf(file, "secret%d,%d,%d\n", i, i + 1, i);
    fclose(file);
    kith_arena_free(&arena);
}

static void a_hold_out_leaks_nothing(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_error error;
    const kith_hypergraph graph = planted_graph(&arena, 100, 400, false);
    kith_hold_out held;
    assert_ok(kith_hold_out_tuples(&graph, 80, 1, &arena, &held, &error), error);
    assert_int_equal(held.trial.true_count, 80);
    assert_int_equal(held.trial.tuples.count, 480);
    assert_int_equal(held.rest.known.list.count + 80, graph.known.list.count);
    for (int32_t node = 0; node < 300; node++)
        assert_int_equal(kith_tuple_degree(&held.rest, node) > 0,
                         kith_tuple_degree(&graph, node) > 0);
    int32_t changes[4] = {0};
    for (int32_t t = 0; t < 480; t++) {
        const int32_t *tuple = kith_tuple(&held.trial.tuples, t);
        assert_int_equal(held.trial.truth[t], kith_find_tuple(&graph.known, tuple) >= 0);
        assert_true(kith_find_tuple(&held.rest.known, tuple) < 0);
        int32_t changed = 0;
        for (int32_t c = 0; c < 3; c++) {
            assert_int_equal(tuple[c] / 100, c);
            changed += tuple[c] != kith_tuple(&held.hidden, t / 6)[c];
        }
        changes[changed]++;
    }
    assert_int_equal(changes[0], 80);
    assert_in_range(changes[2], 22, 58);
    assert_int_equal(changes[3], 0);
    kith_arena_free(&arena);
}

static double auc_of(const char *method, const kith_hold_out *held, kith_arena *arena) {
    kith_hyper_model model;
    kith_error error;
    double auc = 0;
    assert_ok(kith_fit_hyper(&(kith_hyper_problem){&held->rest, method}, arena, &model, &error),
              error);
    assert_ok(kith_trial_auc(&model, &held->trial, &auc, NULL, &error), error);
    return auc;
}

static void whole_tuples_show_what_pairs_cannot(void **state) {
    (void)state;
    kith_arena arena = {0};
    kith_error error;
    const kith_hypergraph graph = planted_graph(&arena, 14, 900, true);
    kith_hold_out held;
    assert_ok(kith_hold_out_tuples(&graph, 100, 1, &arena, &held, &error), error);
    assert_true(auc_of("tensor", &held, &arena) > 0.78);
    assert_true(auc_of("auto", &held, &arena) > 0.75);
    assert_true(auc_of("she", &held, &arena) < 0.6);
    kith_arena_free(&arena);
}

static void any_thread_count_gives_the_same_bits(void **state) {
    (void)state;
    static const char *const METHODS[] = {"dhne", "tensor", "auto"};
    kith_arena arena = {0};
    kith_error error;
    const kith_hypergraph graph = planted_graph(&arena, 200, 5200, false);
    const kith_tuples *known = &graph.known.list;
    float *scores = KITH_NEW(&arena, float, 2 * known->count);
    const int threads = omp_get_max_threads();
    for (int32_t m = 0; m < KITH_COUNT(METHODS); m++) {
        for (int32_t i = 0; i < 2; i++) {
            omp_set_num_threads(i + 1);
            kith_hyper_model model;
            assert_ok(kith_fit_hyper(&(kith_hyper_problem){&graph, METHODS[m], {16}, 1}, &arena,
                                     &model, &error),
                      error);
            assert_ok(kith_score_tuples(&model, known, scores + i * known->count, NULL, &error),
                      error);
        }
        assert_memory_equal(scores, scores + known->count, known->count * sizeof *scores);
    }
    omp_set_num_threads(threads);
    kith_arena_free(&arena);
}

static void a_shortlist_finds_the_best_of_all(void **state) {
    (void)state;
    enum { SIZE = 80 };
    kith_arena arena = {0};
    kith_error error;
    const kith_hypergraph graph = planted_graph(&arena, SIZE, 500, false);
    const kith_hyper_model model = kith_degree_model(&graph);
    kith_found_tuples found;
    const kith_tuple_search search = {&graph, &model, (int32_t[]){KITH_OPEN, KITH_OPEN, KITH_OPEN},
                                      10};
    assert_ok(kith_search_tuples(&search, &arena, &found, &error), error);
    assert_true(found.shortlisted);
    int32_t better = 0;
    for (int32_t i = 0; i < SIZE * SIZE * SIZE; i++) {
        const int32_t tuple[] = {i % SIZE, SIZE + i / SIZE % SIZE, 2 * SIZE + i / SIZE / SIZE};
        double product = 1;
        for (int32_t c = 0; c < 3; c++) product *= kith_tuple_degree(&graph, tuple[c]);
        better +=
            product > expm1f(found.scores[9]) + 0.5 && kith_find_tuple(&graph.known, tuple) < 0;
    }
    assert_in_range(better, 0, 9);
    kith_arena_free(&arena);
}

static void every_method_finds_planted_groups(void **state) {
    (void)state;
    static const char *const METHODS[] = {"auto",
                                          "dhne",
                                          "she --dim 3",
                                          "tensor",
                                          "hebe --dim 8",
                                          "deepwalk --dim 8",
                                          "line --dim 8 --scoring min"};
    write_planted("t.csv", 0, 350);
    for (int32_t m = 0; m < KITH_COUNT(METHODS); m++) {
        assert_runs("links t.csv --hyper --method %s --repeats 1 --top 0 --no-report -o out",
                    METHODS[m]);
        if (summary_number("out", "metrics.auc") < 0.8)
            fail_msg("%s has an AUC of %g", METHODS[m], summary_number("out", "metrics.auc"));
        assert_true(summary_number("out", "baselines.degree.auc") < 0.6);
    }
    assert_true(summary_number("out", "repeated_edges") + summary_number("out", "edges") == 358);
    assert_non_null(summary_value("out", "baselines.mean scoring.auc"));
}

static int mode_of(const char *path) {
    struct stat facts;
    assert_int_equal(stat(path, &facts), 0);
    return (int)facts.st_mode & 077;
}

static void new_tuples_are_listed_and_ids_stay_confidential(void **state) {
    (void)state;
    write_planted("t.csv", 0, 350);
    assert_runs("links t.csv --hyper --method tensor --top 20 --repeats 1 --sparsity -o out");
    const char *known = read_whole("t.csv", NULL), *text = read_whole("out/links.csv", NULL);
    assert_contains(text, "patient,drug,reaction,score,status,support\n");
    float previous = INFINITY;
    for (int32_t i = 0; i < 20; i++) {
        int p, d, r, support[3];
        float score;
        text = strchr(text, '\n') + 1;
        /* NOLINTNEXTLINE(cert-err34-c) */
        assert_int_equal(sscanf(text, "secret%d,%d,%d,%f,new,\"secret%d + %d + %d", &p, &d, &r,
                                &score, support, support + 1, support + 2),
                         7);
        assert_true(p % GROUPS == d % GROUPS && p % GROUPS == r % GROUPS && score <= previous);
        assert_null(strstr(known, spelled("secret%d,%d,%d\n", p, d, r)));
        assert_contains(known, spelled("secret%d,%d,%d\n", support[0], support[1], support[2]));
        assert_int_equal((support[0] == p) + (support[1] == d) + (support[2] == r), 2);
        previous = score;
    }
    assert_contains(read_whole("out/tuples.html", NULL), "secret");
    const json_t *files = summary_value("out", "files");
    for (size_t i = 0; i < json_array_size(files); i++) {
        const char *path = spelled("out/%s", json_string_value(json_array_get(files, i)));
        if (strstr(read_whole(path, NULL), "secret")) assert_int_equal(mode_of(path), 0);
    }
    assert_null(strstr(read_whole("out/report.html", NULL), "secret"));
    assert_null(strstr(read_whole("out/report.html", NULL), "pairs"));
    assert_contains(read_whole("out/map.svg", NULL), "reaction");
    assert_runs("embed t.csv --hyper --method she -o vectors");
    assert_contains(read_whole("vectors/embedding.txt", NULL), "\npatient:secret3 ");
    assert_int_equal(mode_of("vectors/embedding.txt"), 0);
    assert_null(strstr(read_whole("vectors/report.html", NULL), "secret"));
    const char *const *aucs = column_of("out/sparsity.csv", "auc");
    assert_true(number_in(aucs[0]) + 0.1 < number_in(aucs[16]) && !aucs[18]);
}

static void given_tuples_are_scored_and_open_places_filled(void **state) {
    (void)state;
    write_planted("t.csv", 0, 350);
    const char *command =
        "links t.csv --hyper --method tensor --dim 4 --repeats 1 --no-report -o out";
    const char *first = strchr(read_whole("t.csv", NULL), '\n') + 1;
    write_string("p.csv", spelled("secret1,2,3\nnobody,1,1\n%.*ssecret1,2,3\n",
                                  (int)strcspn(first, "\n") + 1, first));
    const char *text = assert_runs("%s --pairs p.csv --top 2", command);
    assert_contains(text, "No score for 1 of the tuples");
    assert_contains(text, "Already in the list: 1 of the tuples");
    assert_contains(text, "--top changes nothing");
    assert_near(summary_number("out", "pairs.new"), 2, 0);
    const char *const *scores = column_of("out/links.csv", "score"), *const *status = column_of(
                                                                         "out/links.csv", "status");
    assert_string_equal(spelled("%s|%s|%s|%s", status[0], status[1], status[2], scores[1]),
                        "new|unknown id|known|");
    assert_string_equal(scores[0], scores[3]);
    assert_true(number_in(scores[2]) > number_in(scores[0]) + 0.1);

    assert_runs("%s --complete secret1,?,5 --top 1", command);
    assert_int_equal((int)number_in(column_of("out/links.csv", "drug")[0]) % GROUPS, 1);
    assert_true(summary_number("out", "completion.hits_at_1") >
                summary_number("out", "completion.degree_hits_at_1"));
    assert_runs("%s --from drug:2,secret2 --top 30", command);
    const char *const *drugs = column_of("out/links.csv", "drug"), *const *patients = column_of(
                                                                       "out/links.csv", "patient");
    for (int32_t i = 0; i < 30; i++)
        assert_true(!strcmp(drugs[i], "2") || !strcmp(patients[i], "secret2"));
    assert_null(drugs[30]);
    assert_refused(2, "an id in 2 columns; say which", "%s --from 2", command);
    assert_refused(2, "'77', which is no id in 'reaction'", "%s --complete secret1,?,77", command);
    assert_refused(2, "give 3 ids", "%s --complete secret1,?", command);
}

static void a_test_file_is_judged_without_what_was_learned(void **state) {
    (void)state;
    write_planted("train.csv", 0, 300);
    write_planted("test.csv", 300, 400);
    const char *command =
        "links train.csv --hyper --method tensor --dim 32 --top 0 --test test.csv -o out";
    assert_runs("%s", command);
    const double unseen = summary_number("out", "metrics.auc");
    write_planted("test.csv", 100, 400);
    assert_contains(assert_runs("%s", command), "repeat a tuple that was learned from");
    assert_near(summary_number("out", "metrics.auc"), unseen, 0);
    assert_true(summary_number("out", "all_test_rows_auc.tensor") > unseen + 0.1);
    assert_refused(1, "a test needs 5 tuples that are new",
                   "links train.csv --hyper --test train.csv -o out");
}

static void a_known_tuple_in_reverse_is_not_new(void **state) {
    (void)state;
    write_string("t.csv", "drug1,drug2,effect\na,b,rash\nb,c,rash\nc,a,rash\na,b,itch\n");
    assert_runs("links t.csv --hyper --no-report -o out");
    assert_near(summary_number("out", "listed"), 4, 0); /* a with c and b with c, each way */
    assert_null(strstr(read_whole("out/links.csv", NULL), ",rash,"));
    write_string("p.csv", "b,a,rash\n");
    assert_runs("links t.csv --hyper --pairs p.csv --no-report -o out");
    assert_contains(read_whole("out/links.csv", NULL), ",known in reverse,");
    write_string("t.csv", "1,2,rash\n2,3,rash\n3,1,rash\n");
    assert_runs("links t.csv --hyper --no-report -o out");
    assert_near(summary_number("out", "listed"), 6, 0);
}

static void eigenvectors_leave_no_noise_on_other_components(void **state) {
    (void)state;
    write_planted("t.csv", 0, 350);
    FILE *file = fopen("t.csv", "a");
    fputs("lone,x,y\n", file);
    fclose(file);
    for (int32_t m = 0; m < 2; m++) {
        assert_contains(assert_runs("embed t.csv --hyper --method %s --dim 6 --no-report -o out",
                                    m ? "she" : "arope"),
                        "left 3 of the 63 nodes");
        assert_contains(read_whole("out/embedding.txt", NULL), "\npatient:lone 0.0 0.0 ");
    }
}

static void tiny_and_complete_lists_get_an_answer(void **state) {
    (void)state;
    static const char *const METHODS[] = {"auto", "dhne", "she", "tensor", "hebe", "node2vec"};
    write_string("one.txt", "1 1 1\n");
    write_string("all.txt", "1 1 1\n1 1 2\n1 2 1\n1 2 2\n");
    write_string("gap.txt", "1 1 1 a\n1 1 2 a\n1 2 1 a\n");
    for (int32_t m = 0; m < KITH_COUNT(METHODS); m++) {
        assert_runs("embed one.txt --hyper --method %s --dim 5 -o vectors", METHODS[m]);
        const char *text = read_whole("vectors/embedding.txt", NULL);
        assert_contains(text, "3 5\ncolumn1:1 ");
        assert_contains(text, "\ncolumn3:1 ");
        assert_null(strstr(text, "nan"));
        assert_contains(assert_runs("links all.txt --hyper --method %s -o out", METHODS[m]),
                        "No tuple is missing");
        assert_contains(assert_runs("links gap.txt --hyper --method %s -o out", METHODS[m]),
                        "untested");
        assert_contains(read_whole("out/links.csv", NULL), "support\n1,2,2,a,");
        assert_true(isfinite(number_in(column_of("out/links.csv", "score")[0])));
    }
    assert_refused(1, "too few tuples", "links gap.txt --hyper --sparsity -o out");
    assert_refused(2, "dhne is for tuples; add --hyper", "embed one.txt --method dhne -o vectors");
    assert_refused(2, "--complete is for tuples", "links one.txt --complete 1,?,1 -o out");
    assert_refused(2, "scores a tuple whole", "links gap.txt --hyper --scoring min -o out");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_hold_out_leaks_nothing),
        cmocka_unit_test(whole_tuples_show_what_pairs_cannot),
        cmocka_unit_test(any_thread_count_gives_the_same_bits),
        cmocka_unit_test(a_shortlist_finds_the_best_of_all),
        scratch_test(every_method_finds_planted_groups),
        scratch_test(new_tuples_are_listed_and_ids_stay_confidential),
        scratch_test(given_tuples_are_scored_and_open_places_filled),
        scratch_test(a_test_file_is_judged_without_what_was_learned),
        scratch_test(a_known_tuple_in_reverse_is_not_new),
        scratch_test(eigenvectors_leave_no_noise_on_other_components),
        scratch_test(tiny_and_complete_lists_get_an_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
