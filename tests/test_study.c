#include <glob.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/random.h"
#include "graph/attack.h"
#include "graph/build.h"
#include "kith/kith.h"
#include "support/program.h"

#define SMALL "models=lr,gcn,difformer labels-per-class=2,10 repeats=3 "
enum { SMALL_CELLS = 18, MOST_CELLS = 100 };

static kith_error error;
static json_t *summary;

/* 150 patients from 30 families. Illness shifts one column, and another of the stages a second. */
static void write_cohort(const char *path, uint64_t seed) {
    kith_random random = {.key = seed};
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs("family,a,b,c,ill,stage\n", file);
    for (int row = 0; row < 150; row++) {
        const int ill = row % 3 == 0;
        const double a = kith_normal(&random) + 2.5 * ill, b = kith_normal(&random);
        fprintf(file, "f%d,%.3f,%.3f,%.3f,%d,%c\n", row / 5, a, b + 3 * (row % 3 == 1),
                kith_normal(&random), ill, 'x' + row % 3);
    }
    fclose(file);
}

/* Runs a study of `table`, with options given as name=value and spaces between. */
static kith_status study_of(const char *table, const char *options, const kith_monitor *monitor) {
    char words[512];
    snprintf(words, sizeof words, "label=ill drop=family,stage,ill epochs=4 %s", options);
    kith_job *job;
    assert_ok(kith_job_new("study", &job, &error), error);
    kith_status status = kith_job_add_input(job, table, &error);
    for (char *rest = words, *word; status == KITH_OK && (word = strsep(&rest, " "));) {
        const char *name = strsep(&word, "=");
        if (*name) status = kith_job_set(job, name, word, &error);
    }
    if (status == KITH_OK) status = kith_job_run(job, monitor, &error);
    json_decref(summary);
    summary = status == KITH_OK ? json_loads(kith_job_summary(job), 0, NULL) : NULL;
    kith_job_free(job);
    return status;
}

#define study(options) assert_ok(study_of("cohort.csv", (options), NULL), error)

#define assert_fails(options, status, words)                                                       \
    do {                                                                                           \
        assert_int_equal(study_of("cohort.csv", (options), NULL), (status));                       \
        assert_contains(error.message, (words));                                                   \
    } while (0)

static int64_t fact(const char *name) {
    return json_integer_value(json_object_get(summary, name));
}

static double metric(size_t index, const char *name) {
    return json_number_value(
        json_object_get(json_array_get(json_object_get(summary, "metrics"), index), name));
}

/* A CSV file's lines after the header, without their last cell: in results.csv, the seconds. */
typedef struct {
    int count;
    char items[2 * MOST_CELLS][128];
} lines;

static const lines *read_lines(const char *path, lines *out) {
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    char header[256];
    assert_non_null(fgets(header, sizeof header, file));
    for (out->count = 0; fgets(out->items[out->count], sizeof *out->items, file); out->count++)
        *strrchr(out->items[out->count], ',') = '\0';
    fclose(file);
    return out;
}

/* How many lines `part` has. Every one must be in `whole`. */
static int count_within(const char *part, const char *whole) {
    static lines some, all;
    read_lines(part, &some);
    read_lines(whole, &all);
    for (int i = 0; i < some.count; i++) {
        int at = 0;
        while (at < all.count && strcmp(all.items[at], some.items[i]) != 0) at++;
        assert_in_range(at, 0, all.count - 1);
    }
    return some.count;
}

static double cell_of(const char *line, int column) {
    while (column-- > 0) line = strchr(line, ',') + 1;
    return strtod(line, NULL);
}

static void the_comparison_follows_from_the_results(void **state) {
    (void)state;
    static lines results, comparison;
    study("models=mlp,lr labels-per-class=20 repeats=4 epochs=40 output=pair");
    assert_int_equal(read_lines("pair/results.csv", &results)->count, 16);
    assert_contains(results.items[0], "mlp,20,40,2,0,1,auc,");
    assert_contains(results.items[15], "lr,20,40,,0,4,accuracy,");
    double sum = 0, squares = 0, lr = 0;
    for (int repeat = 0; repeat < 4; repeat++) {
        lr += cell_of(results.items[8 + 2 * repeat], 7) / 4;
        const double gap =
            cell_of(results.items[2 * repeat], 7) - cell_of(results.items[8 + 2 * repeat], 7);
        sum += gap;
        squares += gap * gap;
    }
    assert_true(lr > 0.9);
    assert_near(metric(1, "auc"), lr, 1e-6);
    const char *worse = read_lines("pair/comparison.csv", &comparison)->items[sum > 0];
    const double margin = 3.18245 * sqrt((squares - sum * sum / 4) / 3 / 4);
    assert_near(cell_of(worse, 8), -fabs(sum / 4), 1e-6);
    assert_near(cell_of(worse, 9), -fabs(sum / 4) - margin, 1e-6);
    assert_int_equal(access("pair/label_curve.svg", R_OK) | access("pair/table.tex", R_OK), 0);
}

static void a_cell_ignores_threads_and_the_rest_of_the_grid(void **state) {
    (void)state;
    study("models=gcn labels-per-class=10 repeats=1 threads=3 output=grown");
    assert_int_equal(count_within("grown/results.csv", "whole/results.csv"), 2);
    study(SMALL "threads=3 layers=2 output=grown");
    assert_int_equal(fact("cells_run"), SMALL_CELLS - 1);
    assert_int_equal(count_within("grown/results.csv", "whole/results.csv"), 2 * SMALL_CELLS);
}

static void shards_merge_into_the_whole(void **state) {
    (void)state;
    study(SMALL "shard=1/4 output=shard-a");
    assert_int_equal(count_within("shard-a/results.csv", "whole/results.csv"), 10);
    study(SMALL "shard=2/4 output=shard-b");
    study(SMALL "shard=4/4 output=shard-b");
    study(SMALL "merge=shard-* output=shard-all");
    assert_int_equal(fact("cells_run"), 4); /* the third shard's */
    assert_int_equal(count_within("shard-all/results.csv", "whole/results.csv"), 2 * SMALL_CELLS);
    study(SMALL "output=shard-all");
    assert_int_equal(fact("cells_run"), 0);
    assert_fails(SMALL "merge=nowhere output=lost", KITH_ERR_INPUT, "nowhere");
    assert_fails(SMALL "merge=shard-a seed=1 output=lost", KITH_ERR_INPUT, "differs in --seed");
}

static bool a_cell_is_done(void *user) {
    (void)user;
    return access("stopped/cells", F_OK) == 0;
}

static void note_fraction(void *last, const char *stage, double fraction) {
    if (strcmp(stage, "study") != 0) return;
    assert_true(fraction >= *(double *)last && fraction <= 1);
    *(double *)last = fraction;
}

static void a_stopped_study_resumes(void **state) {
    (void)state;
    double fraction = 0;
    const kith_monitor monitor = {note_fraction, a_cell_is_done, &fraction};
    assert_int_equal(study_of("cohort.csv", SMALL "threads=1 output=stopped", &monitor),
                     KITH_CANCELLED);
    assert_true(fraction > 0); /* the time left is known within the first cell */
    assert_int_equal(access("stopped/results.csv", F_OK), -1);
    study(SMALL "output=stopped");
    assert_int_equal(fact("cells_reused"), 1);
    assert_int_equal(count_within("stopped/results.csv", "whole/results.csv"), 2 * SMALL_CELLS);
}

/* A kill can cut the journal at any byte. */
static void a_torn_journal_loses_only_its_last_line(void **state) {
    (void)state;
    study(SMALL "output=torn");
    glob_t found;
    struct stat facts;
    assert_int_equal(glob("torn/cells/*", 0, NULL, &found), 0);
    assert_int_equal(stat(found.gl_pathv[0], &facts), 0);
    const off_t lengths[] = {facts.st_size - 5, 30, 0};
    const int64_t lost[] = {1, SMALL_CELLS - 1, 0};
    for (int i = 0; i < 3; i++) {
        assert_int_equal(truncate(found.gl_pathv[0], lengths[i]), 0);
        study(SMALL "output=torn");
        assert_int_equal(fact("cells_run"), lost[i]);
        assert_int_equal(count_within("torn/results.csv", "whole/results.csv"), 2 * SMALL_CELLS);
    }
    globfree(&found);
}

static void runs_from_other_options_or_data_are_refused(void **state) {
    (void)state;
    assert_fails(SMALL "output=whole epochs=5", KITH_ERR_INPUT, "differs in --epochs");
    assert_fails(SMALL "output=whole preset=paper", KITH_ERR_INPUT, "differs in --preset");
    assert_fails(SMALL "output=whole graph=kernel", KITH_ERR_INPUT, "differs in --graph");
    assert_fails(SMALL "output=whole neighbors=3", KITH_ERR_INPUT, "differs in --neighbors");
    assert_fails(SMALL "output=whole group=family", KITH_ERR_INPUT, "differs in --group");
    assert_fails(SMALL "output=whole drop=c", KITH_ERR_INPUT, "columns or labels");
    write_cohort("other.csv", 2);
    assert_int_equal(study_of("other.csv", SMALL "output=whole", NULL), KITH_ERR_INPUT);
    write_cohort("copy.csv", 1);
    assert_ok(study_of("copy.csv", SMALL "output=whole graph=knn", NULL), error);
    assert_int_equal(fact("cells_run"), 0);
}

static void a_model_without_layers_runs_once(void **state) {
    (void)state;
    study("models=lr,mlp,lr layers=4,2,4 repeats=2 output=depth");
    assert_int_equal(fact("cells"), 6);
    assert_near(metric(1, "layers"), 2, 0);
    assert_near(metric(2, "layers"), 4, 0);
    assert_near(metric(2, "labels_per_class"), 10, 0);
    assert_int_equal(access("depth/depth_curve.svg", R_OK), 0);
}

static void a_small_cohort_is_scaled_down_and_labels_are_counted(void **state) {
    (void)state;
    study("models=lr repeats=1 preset=paper output=paper");
    assert_int_equal(fact("test_rows"), 50);
    assert_int_equal(fact("cells"), 5); /* 1 to 20 of the 25 ill who are left */
    assert_near(metric(0, "labels_used"), 2 + 25, 0);
    const json_t *notes = json_object_get(summary, "notes");
    assert_contains(json_string_value(json_array_get(notes, json_array_size(notes) - 1)),
                    "scaled down to 50");
    study(
        "models=lr labels-per-class=15 repeats=2 label=stage group=family epochs=40 output=three");
    assert_near(metric(0, "labels_used"), 45, 0);
    assert_true(metric(0, "auc") > 0.9);
}

/* Labels at random can be learned only from a row's copy, which 60 columns are enough to recall. */
static void repeated_rows_do_not_test_each_other(void **state) {
    (void)state;
    write_table("once.csv",
                (table_recipe){.rows = 100, .columns = 60, .prevalence = 0.5, .labelled = 100});
    const char *once = read_whole("once.csv", NULL), *rows = strchr(once, '\n') + 1;
    FILE *file = fopen("thrice.csv", "w");
    assert_non_null(file);
    fprintf(file, "%s%s%s", once, rows, rows);
    fclose(file);
    assert_contains(assert_runs("study thrice.csv --label y --drop id --models lr --repeats 10 "
                                "--labels-per-class 60 -o thrice"),
                    "200 repeated rows");
    assert_near(number_in(column_of("thrice/comparison.csv", "auc")[0]), 0.5, 0.17);
}

static void false_edges_are_new_nested_and_even(void **state) {
    (void)state;
    enum { ROWS = 6, DRAWS = 600 };
    kith_arena arena = {0};
    kith_csr graph, some, more;
    const kith_pairs path = {3, (int32_t[]){0, 1, 2}, (int32_t[]){1, 2, 3}, (float[]){2, 2, 2}};
    assert_ok(kith_graph_from_pairs(ROWS, &path, &arena, &graph, &error), error);
    assert_int_equal(kith_unjoined_pairs(&graph), 12);
    int counts[ROWS][ROWS] = {0};
    for (uint64_t key = 0; key < DRAWS; key++) {
        assert_ok(kith_add_false_edges(&graph, 4, key, &arena, &some, &error), error);
        assert_ok(kith_add_false_edges(&graph, 6, key, &arena, &more, &error), error);
        assert_true(some.offsets[ROWS] == 14 && more.offsets[ROWS] == 18);
        for (int32_t a = 0; a < ROWS; a++)
            for (int64_t at = some.offsets[a]; at < some.offsets[a + 1]; at++) {
                counts[a][some.neighbors[at]]++;
                bool kept = false;
                for (int64_t other = more.offsets[a]; other < more.offsets[a + 1]; other++)
                    kept |= more.neighbors[other] == some.neighbors[at];
                assert_true(kept && some.weights[at] == 2);
            }
    }
    for (int a = 0; a < ROWS; a++)
        for (int b = a + 1; b < ROWS; b++)
            if (b == a + 1 && b <= 3)
                assert_int_equal(counts[a][b], DRAWS);
            else
                assert_in_range(counts[a][b], DRAWS / 3 - 45, DRAWS / 3 + 45);
    kith_arena_free(&arena);
}

/* One noisy column, and edges that join rows of one class. Train rows are 20 ill and 40 well. */
static void write_network(void) {
    kith_random random = {.key = 5};
    FILE *nodes = fopen("nodes.csv", "w"), *edges = fopen("edges.txt", "w");
    fputs("family,stage,a,ill,part\n", nodes);
    for (int row = 0; row < 300; row++) {
        fprintf(nodes, "0,0,%.3f,%d,%s\n", kith_normal(&random) + (row % 3 == 0), row % 3 == 0,
                row < 60 ? "train" : "test");
        for (int i = 0; i < 3; i++)
            fprintf(edges, "%d %d\n", row + 1, kith_below(&random, 100) * 3 + row % 3 + 1);
    }
    fclose(nodes);
    fclose(edges);
}

#define ATTACK "split=part edges=edges.txt models=lr,gcn,auto epochs=30 repeats=2 "

static void an_attack_hurts_the_models_that_read_edges(void **state) {
    (void)state;
    write_network();
    assert_ok(study_of("nodes.csv", ATTACK "attack=0,5 output=attack", NULL), error);
    assert_true(metric(1, "attack") == 5 && metric(1, "labels_used") == 60);
    assert_true(metric(0, "accuracy") == metric(1, "accuracy"));
    assert_true(metric(2, "accuracy") > metric(3, "accuracy") + 0.1);
    assert_contains(read_whole("attack/attack_curve.svg", NULL), "Accuracy");
    assert_contains(read_whole("attack/report.html", NULL), "500 false edges for every 100");

    assert_ok(study_of("nodes.csv", ATTACK "attack=5,0.5 shard=2/2 threads=1 output=attack2", NULL),
              error);
    assert_ok(study_of("nodes.csv", ATTACK "attack=0,5 output=attack2", NULL), error);
    assert_int_equal(fact("cells_reused"), 3);
    assert_string_equal(read_whole("attack2/comparison.csv", NULL),
                        read_whole("attack/comparison.csv", NULL));
}

static void bad_options_are_named_and_leave_nothing(void **state) {
    (void)state;
    assert_fails("output=bad models=lr,gnc", KITH_ERR_USAGE, "gnc");
    assert_fails("output=bad labels-per-class=1,x", KITH_ERR_USAGE, "'x'");
    assert_fails("output=bad labels-per-class=,", KITH_ERR_USAGE, "is empty");
    assert_fails("output=bad layers=0", KITH_ERR_USAGE, "--layers");
    assert_fails("output=bad attack=0,20%", KITH_ERR_USAGE, "'20%'");
    assert_fails("output=bad attack=1 layers=2,3", KITH_ERR_USAGE, "one depth");
    assert_fails("output=bad attack=1 graph=none", KITH_ERR_USAGE, "needs a graph");
    assert_fails("output=bad attack=1 models=gcn,auto", KITH_ERR_USAGE, "needs --edges");
    assert_fails("output=bad attack=50", KITH_ERR_INPUT, "pairs have no edge");
    assert_fails("output=bad shard=0/4", KITH_ERR_USAGE, "from 1");
    assert_fails("output=bad shard=3", KITH_ERR_USAGE, "I/N");
    assert_fails("output=bad labels-per-class=34", KITH_ERR_INPUT, "ask for 33 at most");
    assert_int_equal(access("bad", F_OK), -1);
}

static int set_up(void **state) {
    if (enter_scratch_folder(state) != 0) return -1;
    write_cohort("cohort.csv", 1);
    study(SMALL "threads=1 output=whole");
    return 0;
}

static int tear_down(void **state) {
    json_decref(summary);
    return leave_scratch_folder(state);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_comparison_follows_from_the_results),
        cmocka_unit_test(a_cell_ignores_threads_and_the_rest_of_the_grid),
        cmocka_unit_test(shards_merge_into_the_whole),
        cmocka_unit_test(a_stopped_study_resumes),
        cmocka_unit_test(a_torn_journal_loses_only_its_last_line),
        cmocka_unit_test(runs_from_other_options_or_data_are_refused),
        cmocka_unit_test(a_model_without_layers_runs_once),
        cmocka_unit_test(a_small_cohort_is_scaled_down_and_labels_are_counted),
        cmocka_unit_test(repeated_rows_do_not_test_each_other),
        cmocka_unit_test(false_edges_are_new_nested_and_even),
        cmocka_unit_test(an_attack_hurts_the_models_that_read_edges),
        cmocka_unit_test(bad_options_are_named_and_leave_nothing),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
