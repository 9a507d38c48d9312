/* The public C API. */
#include <omp.h>
#include <pthread.h>
#include <stdatomic.h>

#include "kith/kith.h"
#include "support/program.h"

static kith_job *new_fit(const char *folder) {
    write_table("t.csv", (table_recipe){300, 6, .shift = 1, .prevalence = 0.4, .labelled = 60});
    kith_job *job;
    kith_error error;
    assert_ok(kith_job_new("fit", &job, &error), error);
    assert_ok(kith_job_add_input(job, "t.csv", &error), error);
    assert_ok(kith_job_set(job, "label", "y", &error), error);
    assert_ok(kith_job_set(job, "output", folder, &error), error);
    return job;
}

static void a_job_gives_the_programs_results(void **state) {
    (void)state;
    kith_job *job = new_fit("api");
    kith_error error;
    assert_null(kith_job_text(job));
    omp_set_num_threads(3);
    assert_ok(kith_job_set(job, "threads", "1", &error), error);
    assert_ok(kith_job_run(job, NULL, &error), error);
    assert_int_equal(omp_get_max_threads(), 3);
    assert_int_equal(summary_number("api", "threads"), 1);
    assert_string_equal(spelled("%s\n", kith_job_summary(job)),
                        read_whole("api/summary.json", NULL));

    const char *predictions = read_whole("api/predictions.csv", NULL);
    assert_string_equal(assert_runs("fit t.csv --label y -o api"), kith_job_text(job));
    assert_string_equal(read_whole("api/predictions.csv", NULL), predictions);

    assert_int_equal(kith_job_set(job, "rows", "5", NULL), KITH_ERR_USAGE);
    assert_int_equal(kith_job_set(job, "quiet", "maybe", NULL), KITH_ERR_USAGE);
    assert_ok(kith_job_set(job, "label", "nothing", &error), error);
    assert_int_not_equal(kith_job_run(job, NULL, NULL), KITH_OK);
    assert_null(kith_job_summary(job));
    assert_int_equal(omp_get_max_threads(), 3);
    kith_job_free(job);
}

static void *run_on_thread(void *job) {
    return kith_job_run(job, NULL, NULL) == KITH_OK ? job : NULL;
}

static void separate_jobs_run_at_once(void **state) {
    (void)state;
    kith_job *jobs[] = {new_fit("a"), new_fit("b"), new_fit("b")};
    pthread_t threads[3];
    for (int i = 0; i < 3; i++) pthread_create(&threads[i], NULL, run_on_thread, jobs[i]);
    for (int i = 0; i < 3; i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
        kith_job_free(jobs[i]);
    }
    assert_string_equal(listing("b"), listing("a"));
    assert_string_equal(read_whole("a/predictions.csv", NULL),
                        read_whole("b/predictions.csv", NULL));
}

static bool when_the_count_runs_out(void *polls_left) {
    return atomic_fetch_sub((atomic_long *)polls_left, 1) <= 0;
}

static void cancelling_at_any_time_leaves_nothing(void **state) {
    (void)state;
    kith_job *job = new_fit("out");
    atomic_long polls_left;
    const kith_monitor monitor = {.cancelled = when_the_count_runs_out, .user = &polls_left};
    kith_status status = KITH_CANCELLED;
    long polls = 0;
    for (; status == KITH_CANCELLED; polls += 1 + polls / 3) {
        assert_string_equal(listing("out"), "absent");
        polls_left = polls;
        status = kith_job_run(job, &monitor, NULL);
    }
    assert_int_equal(status, KITH_OK);
    assert_true(polls > 20);
    kith_job_free(job);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_job_gives_the_programs_results),
        scratch_test(separate_jobs_run_at_once),
        scratch_test(cancelling_at_any_time_leaves_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
