/* A study's runs, done from its packed bytes as the worker of a cluster does them. */
#include <stdlib.h>
#include <string.h>

#include "kith/cluster.h"
#include "support/program.h"

typedef struct {
    kith_job *job;
    kith_study *study;
    int32_t count, calls, stop_after; /* 0: never stop */
    char *bytes;
    size_t size;
} worker;

static void start(void *user, const void *bytes, size_t size, int32_t count) {
    worker *self = user;
    kith_error error;
    assert_ok(kith_study_open(bytes, size, &self->study, &error), error);
    self->count = count;
    self->size = size;
    self->bytes = malloc(size);
    assert_non_null(self->bytes);
    memcpy(self->bytes, bytes, size);
}

/* Backwards, with pauses, and the first run twice. */
static bool collect(void *user, kith_run_result *result) {
    worker *self = user;
    const int32_t call = self->calls++, done = call < 2 ? 0 : call / 2 - 1;
    if (call % 2) return false;
    kith_error error;
    assert_ok(kith_study_run(self->study, self->count - 1 - done, 1 + done % 2, result, &error),
              error);
    if (done + 1 == self->stop_after) kith_job_cancel(self->job);
    return true;
}

/* `options` are as on a command line, each with a value. */
static kith_status run_study(const char *table, const char *options, worker *self) {
    kith_error error;
    assert_ok(kith_job_new("study", &self->job, &error), error);
    assert_ok(kith_job_add_input(self->job, table, &error), error);
    char *rest = (char *)spelled("%s --output far", options);
    while (rest) {
        const char *name = strsep(&rest, " ") + 2;
        assert_ok(kith_job_set(self->job, name, strsep(&rest, " "), &error), error);
    }
    const kith_cluster cluster = {start, collect, self};
    kith_job_use_cluster(self->job, &cluster);
    const kith_status status = kith_job_run(self->job, NULL, &error);
    kith_job_free(self->job);
    return status;
}

static void release(worker *self) {
    kith_study_free(self->study);
    free(self->bytes);
}

static void assert_same_as_here(const char *table, const char *options) {
    worker self = {0};
    assert_int_equal(run_study(table, options, &self), KITH_OK);
    assert_int_equal(self.calls, 2 * self.count + 1);
    release(&self);
    assert_runs("study %s %s -o here", table, options);
    assert_string_equal(read_whole("far/comparison.csv", NULL),
                        read_whole("here/comparison.csv", NULL));
}

static const char *site_split_and_note(int32_t patient, bool ill) {
    return spelled("%d,%s,%s and w%d w%d,", patient % 20, patient % 3 ? "train" : "test",
                   ill == (patient % 5 > 0) ? "cough" : "well", patient % 7, patient % 11);
}

static void write_cohort(void) {
    write_table("t.csv",
                (table_recipe){120, 4, .shift = 0.7, .prevalence = 0.4, .labelled = 100,
                               .extra_names = "site,part,note,", .extra = site_split_and_note});
}

#define SMALL "--label y --id id --repeats 2 --labels-per-class 2,5 --epochs 3 "

static void columns_with_groups_directions_and_depths(void **state) {
    (void)state;
    write_cohort();
    assert_same_as_here("t.csv", SMALL "--models auto,lr,gcn,dgi --layers 1,3 --group site "
                                       "--drop part,note --higher x1 --neighbors 4 --seed 7");
}

static void text(void **state) {
    (void)state;
    write_cohort();
    assert_same_as_here("t.csv", SMALL "--models auto,sgc,gcn --text note --split part");
}

static void sparse_features_on_an_attacked_graph(void **state) {
    (void)state;
    write_cohort();
    FILE *edges = fopen("e.csv", "w"), *features = fopen("f.mtx", "w");
    assert_true(edges && features);
    fputs("%%MatrixMarket matrix coordinate pattern general\n120 9 120\n", features);
    for (int row = 0; row < 120; row++) {
        fprintf(edges, "patient-%d,patient-%d,%d\n", row, (row * 7 + 1) % 120, 1 + row % 3);
        fprintf(features, "%d %d\n", row + 1, 1 + row % 9);
    }
    fclose(edges);
    fclose(features);
    assert_same_as_here("t.csv", SMALL "--models auto,gcn,difformer --edges e.csv --features f.mtx "
                                       "--attack 0,0.5");
}

static void a_stopped_study_sends_only_what_is_left(void **state) {
    (void)state;
    write_cohort();
    worker first = {.stop_after = 3}, second = {0}, third = {0};
    assert_int_equal(run_study("t.csv", SMALL "--models lr,mlp", &first), KITH_CANCELLED);
    assert_int_equal(run_study("t.csv", SMALL "--models lr,mlp", &second), KITH_OK);
    assert_int_equal(run_study("t.csv", SMALL "--models lr,mlp", &third), KITH_OK);
    assert_int_equal(first.count, 8);
    assert_int_equal(second.count, 5);
    assert_null(third.study);
    release(&first);
    release(&second);
}

static void a_worker_refuses_what_it_cannot_run(void **state) {
    (void)state;
    write_cohort();
    worker self = {0};
    assert_int_equal(run_study("t.csv", SMALL "--models lr", &self), KITH_OK);
    kith_run_result result;
    assert_int_equal(kith_study_run(self.study, self.count, 1, &result, NULL), KITH_ERR_USAGE);
    assert_int_equal(kith_study_run(self.study, 0, 0, &result, NULL), KITH_ERR_USAGE);
    kith_study_cancel(self.study);
    assert_int_equal(kith_study_run(self.study, 0, 1, &result, NULL), KITH_CANCELLED);

    kith_study *study;
    for (size_t size = 0; size < self.size; size = 2 * size + 1)
        assert_int_equal(kith_study_open(self.bytes, size, &study, NULL), KITH_ERR_INPUT);
    self.bytes[self.size / 2] ^= 1;
    assert_int_equal(kith_study_open(self.bytes, self.size, &study, NULL), KITH_ERR_INPUT);
    assert_null(study);
    release(&self);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(columns_with_groups_directions_and_depths),
        scratch_test(text),
        scratch_test(sparse_features_on_an_attacked_graph),
        scratch_test(a_stopped_study_sends_only_what_is_left),
        scratch_test(a_worker_refuses_what_it_cannot_run),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
