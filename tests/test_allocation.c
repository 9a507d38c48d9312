/* Fails each allocation of a job in turn. The sanitizers' build also finds any leak. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

#include "kith/kith.h"
#include "support/tables.h"

/* The allocation that brings this to -1 fails. */
static atomic_long countdown = -1;

static bool fails(void) {
    return atomic_fetch_sub(&countdown, 1) == 0;
}

/* The linker sends the library's calls here. NOLINTBEGIN(bugprone-reserved-identifier) */
int __real_posix_memalign(void **memory, size_t alignment, size_t size);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t size);
int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    return fails() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}

void *__real_reallocarray(void *items, size_t count, size_t size);
void *__wrap_reallocarray(void *items, size_t count, size_t size);
void *__wrap_reallocarray(void *items, size_t count, size_t size) {
    return fails() ? NULL : __real_reallocarray(items, count, size);
}
/* NOLINTEND(bugprone-reserved-identifier) */

static void *allocate_json(size_t size) {
    return fails() ? NULL : malloc(size);
}

/* `words` are the command, then inputs and NAME=VALUE. */
static kith_status run_job(const char *const *words, kith_error *error) {
    kith_job *job;
    kith_status status = kith_job_new(words[0], &job, error);
    for (const char *const *word = words + 1; *word && status == KITH_OK; word++) {
        char name[32] = "";
        const char *equals = strchr(*word, '=');
        if (equals) memcpy(name, *word, (size_t)(equals - *word));
        status = equals ? kith_job_set(job, name, equals + 1, error)
                        : kith_job_add_input(job, *word, error);
    }
    if (status == KITH_OK) status = kith_job_set(job, "threads", "1", error);
    if (status == KITH_OK) status = kith_job_run(job, NULL, error);
    kith_job_free(job);
    return status;
}

/* The job writes to "out". */
static void fail_each_allocation(const char *const *words) {
    kith_error error;
    long failures = 0;
    for (;; failures++) {
        countdown = failures;
        const kith_status status = run_job(words, &error);
        if (atomic_exchange(&countdown, -1) >= 0) {
            assert_ok(status, error);
            break;
        }
        if (status != KITH_ERR_MEMORY)
            fail_msg("allocation %ld gave status %d: %s", failures, status,
                     status == KITH_OK ? "" : error.message);
        assert_string_equal(listing("out"), "absent");
    }
    assert_true(failures > 20);
    assert_contains(listing("out"), "summary.json");
}

static const char *sex_and_site(int32_t patient, bool ill) {
    return spelled("%s,%d,%d,", patient % 3 ? "f" : "m", patient % 9, ill);
}

static void write_small_table(const char *path, int32_t first, int32_t columns) {
    write_table(path,
                (table_recipe){36, columns, first, .shift = 1, .prevalence = 0.5, .labelled = 32,
                               .extra_names = "sex,site,leak,", .extra = sex_and_site});
}

static void the_default_fit(void **state) {
    (void)state;
    write_small_table("t.csv", 0, 3);
    fail_each_allocation((const char *[]){
        "fit", "t.csv", "label=y", "id=id", "group=site", "exclude=site=3", "prevalence=0.3",
        "folds=2", "write-graph=true", "no-report=true", "output=out", NULL});
}

static void a_neural_fit_on_a_users_graph(void **state) {
    (void)state;
    write_small_table("t.csv", 0, 3);
    write_string("e.csv", "patient-0,patient-1\npatient-1,patient-2\n");
    fail_each_allocation((const char *[]){"fit", "t.csv", "label=y", "id=id", "model=gcn",
                                          "epochs=1", "folds=1", "edges=e.csv", "output=out",
                                          NULL});
}

static void an_approximate_search(void **state) {
    (void)state;
    write_small_table("t.csv", 0, 3);
    fail_each_allocation((const char *[]){"fit", "t.csv", "label=y", "id=id", "model=diffusion",
                                          "search=approximate", "folds=1", "no-report=true",
                                          "output=out", NULL});
}

static void a_prediction(void **state) {
    (void)state;
    write_small_table("t.csv", 0, 4);
    write_small_table("new.csv", 34, 3);
    assert_runs("fit t.csv --label y --id id -o fitted");
    fail_each_allocation((const char *[]){"predict", "fitted/model.kith", "new.csv",
                                          "allow-absent=true", "label=y", "by=sex", "compare=site",
                                          "output=out", NULL});
}

static void sparse_features(void **state) {
    (void)state;
    write_string("g.csv", "y\n0\n1\nNA\n");
    write_string("g.tsv", "1 3\n");
    write_string("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 2 2\n2 2\n1 1\n");
    fail_each_allocation((const char *[]){"fit", "g.csv", "label=y", "edges=g.tsv",
                                          "features=g.mtx", "model=gcn", "epochs=1", "folds=1",
                                          "output=out", NULL});
}

static void notes(void **state) {
    (void)state;
    write_string("n.csv", "y,note\n0,no cough\n1,cough and fever\n0,no fever\nNA,and cough\n");
    fail_each_allocation(
        (const char *[]){"fit", "n.csv", "label=y", "text=note", "folds=1", "output=out", NULL});
}

static void new_links(void **state) {
    (void)state;
    const char *lines = "";
    for (int32_t i = 0; i < 100; i++)
        if (i % 7 > 2) lines = spelled("%s%d,%d\n", lines, i / 10, i % 10);
    write_string("g.csv", lines);
    fail_each_allocation((const char *[]){"links", "g.csv", "method=arope", "dim=2", "sides=2",
                                          "repeats=1", "from=1", "no-report=true", "output=out",
                                          NULL});
}

static void links_by_the_blend(void **state) {
    (void)state;
    write_string("g.csv", "a,b\nb,c\nc,a\nc,d\nd,e\n");
    write_string("p.csv", "a,d\n");
    fail_each_allocation((const char *[]){"links", "g.csv", "pairs=p.csv", "output=out", NULL});
}

static void a_ranking(void **state) {
    (void)state;
    write_string("g.tsv", "a b 2\nb c 1\n");
    fail_each_allocation((const char *[]){"rank", "g.tsv", "from=a", "output=out", NULL});
}

static kith_status score_in_memory(const char *model, size_t size, kith_error *error) {
    const kith_column_data columns[] = {
        {"x0", .numbers = (const double[]){9, 11}},
        {"sex", .texts = (const char *const[]){"f"}, (const int32_t[]){0, -1}, 1}};
    const kith_table_data table = {2, 2, columns};
    kith_fitted *fitted;
    kith_job *job = NULL;
    kith_status status = kith_fitted_read(model, size, "m", &fitted, error);
    if (status == KITH_OK) status = kith_job_new("explain", &job, error);
    if (status == KITH_OK) status = kith_job_give_fitted(job, "m", fitted, error);
    if (status == KITH_OK) status = kith_job_give_table(job, "t", &table, error);
    if (status == KITH_OK) status = kith_job_add_input(job, "m", error);
    if (status == KITH_OK) status = kith_job_add_input(job, "t", error);
    if (status == KITH_OK) status = kith_job_set(job, "threads", "1", error);
    if (status == KITH_OK) kith_job_keep_outputs(job);
    if (status == KITH_OK) status = kith_job_run(job, NULL, error);
    kith_job_free(job);
    kith_fitted_free(fitted);
    return status;
}

static void a_job_in_memory(void **state) {
    (void)state;
    write_small_table("t.csv", 0, 1);
    assert_runs("fit t.csv --label y --id id --drop site --no-report -o fitted");
    size_t size;
    const char *model = read_whole("fitted/model.kith", &size);
    kith_error error;
    for (long failures = 0;; failures++) {
        countdown = failures;
        const kith_status status = score_in_memory(model, size, &error);
        if (atomic_exchange(&countdown, -1) >= 0) {
            assert_ok(status, error);
            assert_true(failures > 100);
            return;
        }
        if (status != KITH_ERR_MEMORY)
            fail_msg("allocation %ld gave status %d: %s", failures, status, error.message);
    }
}

static void embed_with(const char *method, const char *setting) {
    write_string("g.tsv", "a b 2\nb c 1\n");
    fail_each_allocation(
        (const char *[]){"embed", "g.tsv", method, setting, "dim=4", "output=out", NULL});
}

static void walks_and_a_tree(void **state) {
    (void)state;
    embed_with("method=deepwalk", "negatives=0");
}

static void walks_and_noise(void **state) {
    (void)state;
    embed_with("method=node2vec", "q=2");
}

static void an_embedding_by_auto_and_by_arope(void **state) {
    (void)state;
    write_string("g.tsv", "a b 2\nb c 1\nc d 1\n");
    write_string("l.tsv", "a x\nb x\nc y\nq y\n");
    fail_each_allocation((const char *[]){"embed", "g.tsv", "directed=true", "labels=l.tsv",
                                          "repeats=1", "dim=4", "output=out", NULL});
    assert_int_equal(rename("out", "first"), 0);
    embed_with("method=arope", "no-report=true");
}

static void an_embedding_by_line(void **state) {
    (void)state;
    embed_with("method=line", "samples=1");
}

static void write_bare_graph(void) {
    write_string("g.csv", "y\n0\n1\nNA\n");
    write_string("g.tsv", "1 3\n");
}

static void auto_on_a_graph(void **state) {
    (void)state;
    write_bare_graph();
    fail_each_allocation((const char *[]){"fit", "g.csv", "label=y", "edges=g.tsv", "folds=1",
                                          "no-report=true", "output=out", NULL});
}

static void advice(void **state) {
    (void)state;
    const char *text = "y\n";
    for (int32_t i = 0; i < 20; i++) text = spelled("%s%d\n", text, i % 2);
    write_string("g.csv", text);
    write_string("g.tsv", "1 3\n");
    fail_each_allocation((const char *[]){"advise", "g.csv", "label=y", "edges=g.tsv", "folds=2",
                                          "output=out", NULL});
}

static void tuples(void **state) {
    (void)state;
    const char *text = "who,what,why\n";
    for (int32_t i = 0; i < 30; i++) text = spelled("%sp%d,%d,%d\n", text, i % 5, i % 6, i % 4);
    write_string("t.csv", text);
    fail_each_allocation((const char *[]){"links", "t.csv", "hyper=true", "method=dhne", "dim=2",
                                          "epochs=1", "repeats=1", "from=p1", "top=2", "output=out",
                                          NULL});
}

static void a_join_of_several_formats(void **state) {
    (void)state;
    write_string("t.csv", "id;crp\n101;<1,5\n102;2\n103;3,5\n105;x\n");
    fail_each_allocation((const char *[]){
        "fit", TABLE_FIXTURE("labelled.sav"), TABLE_FIXTURE("book.xlsx"), TABLE_FIXTURE("book.xls"),
        "t.csv", "id=id", "label=weight>80", "missing=crp=x", "drop=dou*", "model=lr", "epochs=1",
        "folds=1", "output=out", NULL});
}

int main(void) {
    json_set_alloc_funcs(allocate_json, free);
    const struct CMUnitTest tests[] = {
        scratch_test(the_default_fit),
        scratch_test(a_neural_fit_on_a_users_graph),
        scratch_test(an_approximate_search),
        scratch_test(a_prediction),
        scratch_test(sparse_features),
        scratch_test(notes),
        scratch_test(a_ranking),
        scratch_test(new_links),
        scratch_test(links_by_the_blend),
        scratch_test(tuples),
        scratch_test(a_job_in_memory),
        scratch_test(walks_and_a_tree),
        scratch_test(walks_and_noise),
        scratch_test(an_embedding_by_line),
        scratch_test(an_embedding_by_auto_and_by_arope),
        scratch_test(a_join_of_several_formats),
        scratch_test(auto_on_a_graph),
        scratch_test(advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
