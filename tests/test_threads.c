/* Separate jobs on separate threads, through every reader and each kind of command. */
#include <pthread.h>
#include <string.h>

#include "kith/kith.h"
#include "support/tables.h"

enum { COPIES = 2 };

/* The command, and then inputs and NAME=VALUE. */
static const char *const JOBS[][8] = {
    {"check", TABLE_FIXTURE("book.xls"), "sheet=2"},
    {"check", TABLE_FIXTURE("book.xlsx"), "sheet=2"},
    {"check", TABLE_FIXTURE("labelled.sav")},
    {"check", TABLE_FIXTURE("labelled.dta")},
    {"check", TABLE_FIXTURE("plain.xpt")},
    {"fit", "t.csv", "label=y", "encoding=windows-1252"},
    {"fit", "t.csv", "label=y", "model=gcn", "epochs=3", "folds=1"},
    {"predict", "out/model.kith", "t.csv"},
    {"suggest", "t.csv", "label=y"},
    {"study", "t.csv", "label=y", "models=lr,mlp", "repeats=2", "epochs=3", "labels-per-class=2"},
    {"advise", "t.csv", "label=y", "epochs=1", "folds=2"},
    {"links", "out/edges.csv", "dim=4", "repeats=1"},
    {"links", "tuples.csv", "hyper=true", "dim=4", "repeats=1", "method=dhne", "epochs=1"},
    {"rank", "out/edges.csv"},
    {"embed", "out/edges.csv", "method=arope", "dim=4"},
    {"embed", "out/edges.csv", "method=deepwalk", "dim=4", "walks=1"},
};

static kith_job *new_job(const char *const *words) {
    kith_job *job;
    kith_error error;
    assert_ok(kith_job_new(words[0], &job, &error), error);
    kith_job_keep_outputs(job);
    assert_ok(kith_job_set(job, "threads", "1", &error), error);
    for (const char *const *word = words + 1; *word; word++) {
        const char *equals = strrchr(*word, '=');
        const char *name = equals ? spelled("%.*s", (int)(equals - *word), *word) : NULL;
        assert_ok(name ? kith_job_set(job, name, equals + 1, &error)
                       : kith_job_add_input(job, *word, &error),
                  error);
    }
    return job;
}

static void *run_on_thread(void *job) {
    kith_job_run(job, NULL, NULL);
    return NULL;
}

static void jobs_at_once_say_what_they_say_alone(void **state) {
    (void)state;
    write_table("t.csv", (table_recipe){100, 4, .shift = 1, .prevalence = 0.4, .labelled = 60});
    assert_runs("fit t.csv --label y --write-graph -o out");
    FILE *tuples = fopen("tuples.csv", "w");
    assert_non_null(tuples);
    for (int i = 0; i < 80; i++) fprintf(tuples, "a%d,b%d,c%d\n", i % 7, i % 9, i % 11);
    fclose(tuples);
    enum { COUNT = KITH_COUNT(JOBS) * COPIES };
    kith_job *jobs[COUNT];
    pthread_t threads[COUNT];
    for (int i = 0; i < COUNT; i++) jobs[i] = new_job(JOBS[i / COPIES]);
    for (int i = 0; i < COUNT; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, run_on_thread, jobs[i]), 0);
    for (int i = 0; i < COUNT; i++) pthread_join(threads[i], NULL);
    for (int i = 0; i < COUNT; i++) {
        const char *together = spelled("%s", kith_job_text(jobs[i]) ? kith_job_text(jobs[i]) : "");
        kith_error error;
        assert_ok(kith_job_run(jobs[i], NULL, &error), error);
        assert_string_equal(together, kith_job_text(jobs[i]));
        kith_job_free(jobs[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(jobs_at_once_say_what_they_say_alone)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
