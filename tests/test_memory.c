/* The public C API without files: given inputs, kept outputs and loaded models. */
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/numbers.h"
#include "kith/kith.h"
#include "support/program.h"

enum { ROWS = 120, COLUMNS = 5 };

/* The table in t.csv. */
static double numbers[COLUMNS - 1][ROWS];
static int32_t sexes[ROWS];
static const char *ids[ROWS];
static const kith_column_data TABLE_COLUMNS[] = {
    {"x0", numbers[0]},
    {"x1", numbers[1]},
    {"x2", numbers[2]},
    {"sex", .texts = (const char *const[]){"m", "f"}, .codes = sexes, .text_count = 2},
    {"y", numbers[3]},
    {"id", .texts = ids}};
static const kith_table_data TABLE = {ROWS, KITH_COUNT(TABLE_COLUMNS), TABLE_COLUMNS};

static const char *sex_of(int32_t patient, bool ill) {
    sexes[patient] = patient % 17 == 0 ? -1 : ill || patient % 3 == 0;
    return sexes[patient] < 0 ? "," : sexes[patient] ? "f," : "m,";
}

static void make_table(void) {
    write_table("t.csv", (table_recipe){ROWS, 3, .shift = 1, .prevalence = 0.4, .labelled = 50,
                                        .extra_names = "sex,", .extra = sex_of});
    for (int32_t c = 0; c < COLUMNS - 1; c++) {
        const char *const *cells = column_of("t.csv", c < 3 ? spelled("x%d", c) : "y");
        for (int32_t row = 0; row < ROWS; row++)
            numbers[c][row] = *cells[row] ? number_in(cells[row]) : NAN;
    }
    memcpy(ids, column_of("t.csv", "id"), sizeof ids);
}

/* Names and values of options follow the inputs, after a NULL. */
#define NEW_JOB(command, ...) new_job(command, (const char *const[]){__VA_ARGS__, NULL})
static kith_job *new_job(const char *command, const char *const *words) {
    kith_job *job;
    kith_error error;
    assert_ok(kith_job_new(command, &job, &error), error);
    for (; *words; words++) assert_ok(kith_job_add_input(job, *words, &error), error);
    for (words++; *words; words += 2)
        assert_ok(kith_job_set(job, words[0], words[1], &error), error);
    assert_ok(kith_job_give_table(job, "cohort", &TABLE, &error), error);
    kith_job_keep_outputs(job);
    return job;
}

static kith_job *finished(kith_job *job) {
    kith_error error;
    assert_ok(kith_job_run(job, NULL, &error), error);
    return job;
}

static const kith_output *output_of(const kith_job *job, const char *name) {
    const kith_output *output;
    for (int i = 0; (output = kith_job_output_at(job, i)) && strcmp(output->name, name) != 0; i++) {
    }
    assert_non_null(output);
    return output;
}

static const double *risks_of(const kith_job *job) {
    return output_of(job, "predictions.csv")->table->columns[2].numbers;
}

static void assert_same_table(const kith_table_data *table, const char *path) {
    for (int32_t c = 0; c < table->column_count; c++) {
        const kith_column_data *column = &table->columns[c];
        const char *const *cells = column_of(path, column->name);
        for (int32_t row = 0; row < table->rows; row++) {
            if (column->texts)
                assert_string_equal(column->codes[row] < 0 ? "" : column->texts[column->codes[row]],
                                    cells[row]);
            else if (isnan(column->numbers[row]))
                assert_string_equal(cells[row], "");
            else
                assert_true(fabs(column->numbers[row] - number_in(cells[row])) <=
                            (column->whole ? 0 : 1e-5));
        }
        assert_null(cells[table->rows]);
    }
}

static void memory_gives_what_files_give(void **state) {
    (void)state;
    make_table();
    kith_job *job =
        finished(NEW_JOB("fit", "cohort", NULL, "label", "y", "id", "id", "write-graph", "true"));
    assert_null(strstr(listing("."), "out"));
    assert_null(strstr(kith_job_text(job), "Written to"));
    assert_runs("fit t.csv --label y --id id --write-graph -o out");

    const kith_output *output;
    int count = 0;
    for (; (output = kith_job_output_at(job, count)); count++) {
        assert_int_equal(output->table != NULL, strstr(output->name, ".csv") != NULL);
        if (output->table) assert_same_table(output->table, spelled("out/%s", output->name));
    }
    assert_int_equal(count, json_array_size(summary_value("out", "files")));
    size_t size;
    const char *model = read_whole("out/model.kith", &size);
    assert_int_equal(output_of(job, "model.kith")->size, size);
    assert_memory_equal(output_of(job, "model.kith")->bytes, model, size);
    assert_true(output_of(job, "patients.html")->confidential);
    assert_false(output_of(job, "report.html")->confidential);
    assert_true(output_of(job, "patient_groups.csv")->table->columns[1].whole);
    /* The file has nine digits. */
    assert_true(risks_of(job)[0] != number_in(column_of("out/predictions.csv", "risk")[0]));

    assert_int_equal(kith_job_set(job, "output", "both", NULL), KITH_OK);
    assert_same_table(output_of(finished(job), "predictions.csv")->table, "both/predictions.csv");
    assert_null(output_of(job, "model.kith")->bytes);
    assert_string_equal(listing("both"), listing("out"));
    kith_job_free(job);
}

static void *run_often(void *job) {
    for (int i = 0; i < 5; i++)
        if (kith_job_run(job, NULL, NULL) != KITH_OK) return NULL;
    return job;
}

static void threads_share_a_loaded_model(void **state) {
    (void)state;
    make_table();
    kith_job *fit = finished(NEW_JOB("fit", "cohort", NULL, "label", "y", "no-report", "true"));
    const kith_output *file = output_of(fit, "model.kith");
    kith_fitted *fitted;
    kith_error error;
    assert_int_equal(kith_fitted_read(file->bytes, file->size - 1, "mine", &fitted, &error),
                     KITH_ERR_INPUT);
    assert_contains(error.message, "mine is damaged");
    assert_ok(kith_fitted_read(file->bytes, file->size, "mine", &fitted, &error), error);
    assert_contains(kith_fitted_summary(fitted), "\"positive\": \"1\"");

    /* The first one's prevalence must not reach the others. */
    kith_job *jobs[] = {NEW_JOB("predict", "m", "cohort", NULL, "prevalence", "0.01"),
                        NEW_JOB("predict", "m", "cohort", NULL, "no-report", "true"),
                        NEW_JOB("predict", "m", "t.csv", NULL, "no-report", "true")};
    pthread_t threads[KITH_COUNT(jobs)];
    for (int i = 0; i < KITH_COUNT(jobs); i++) {
        assert_ok(kith_job_give_fitted(jobs[i], "m", fitted, &error), error);
        pthread_create(&threads[i], NULL, run_often, jobs[i]);
    }
    for (int i = 0; i < KITH_COUNT(jobs); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
    assert_true(risks_of(jobs[0])[0] < risks_of(fit)[0]);
    for (int i = 1; i < KITH_COUNT(jobs); i++)
        assert_memory_equal(risks_of(finished(jobs[i])), risks_of(fit), ROWS * sizeof(double));
    for (int i = 0; i < KITH_COUNT(jobs); i++) kith_job_free(jobs[i]);
    kith_job_free(fit);
    kith_fitted_free(fitted);
}

static void an_edge_table_keeps_its_lone_nodes(void **state) {
    (void)state;
    make_table();
    const char *const nodes[] = {"lone", "a", "b"};
    const kith_column_data ends[] = {
        {"x", .texts = nodes, .codes = (const int32_t[]){1}, .text_count = 3},
        {"y", .texts = nodes + 2}};
    const kith_table_data edges = {1, 2, ends};
    kith_job *job = NEW_JOB("rank", "edges", NULL, "damping", "0.5");
    assert_int_equal(kith_job_give_table(job, "edges", &edges, NULL), KITH_OK);
    const kith_table_data *ranks = output_of(finished(job), "ranks.csv")->table;
    assert_int_equal(ranks->rows, 3);
    assert_string_equal(ranks->columns[0].texts[ranks->columns[0].codes[2]], "lone");
    /* a and lone have only the fresh starts, s, and b has s + s/2. */
    assert_true(fabs(ranks->columns[1].numbers[0] - 3.0 / 7) < 1e-9);
    kith_job_free(job);
}

static void a_given_matrix_is_read_as_its_file(void **state) {
    (void)state;
    make_table();
    int64_t offsets[ROWS + 1] = {0};
    int32_t indices[2 * ROWS];
    double values[2 * ROWS];
    FILE *file = fopen("x.mtx", "w");
    fprintf(file, "%%%%MatrixMarket matrix coordinate real general\n%d 7 %d\n", ROWS, 2 * ROWS);
    for (int32_t i = 0; i < 2 * ROWS; i++) {
        offsets[i / 2 + 1] = i + 1;
        indices[i] = i * i % 7; /* out of order, and at times repeated */
        values[i] = 1 + i % 5;
        fprintf(file, "%d %d %g\n", i / 2 + 1, indices[i] + 1, values[i]);
    }
    fclose(file);
    assert_runs("fit t.csv --label y --features x.mtx --no-report -o out");
    const kith_sparse_data matrix = {ROWS, 7, offsets, indices, values};
    kith_job *job = NEW_JOB("fit", "cohort", NULL, "label", "y", "features", "x");
    kith_error error;
    assert_ok(kith_job_give_sparse(job, "x", &matrix, &error), error);
    assert_same_table(output_of(finished(job), "predictions.csv")->table, "out/predictions.csv");

    values[9] = NAN;
    assert_int_equal(kith_job_run(job, NULL, &error), KITH_ERR_INPUT);
    assert_contains(error.message, "x, row 5");
    assert_null(kith_job_output_at(job, 0));
    indices[9] = 7;
    assert_int_equal(kith_job_give_sparse(job, "x", &matrix, NULL), KITH_ERR_USAGE);
    assert_ok(kith_job_set(job, "features", "cohort", &error), error);
    assert_int_equal(kith_job_run(job, NULL, &error), KITH_ERR_USAGE);
    assert_string_equal(error.message, "cohort is a table, where a sparse matrix is needed");
    sexes[3] = 2;
    assert_int_equal(kith_job_give_table(job, "bad", &TABLE, &error), KITH_ERR_USAGE);
    assert_contains(error.message, "bad: column 4 has a code");
    kith_job_free(job);
}

static void a_cancel_ends_one_run(void **state) {
    (void)state;
    make_table();
    kith_job *job = NEW_JOB("fit", "cohort", NULL, "label", "y", "no-report", "true");
    kith_job_cancel(job);
    assert_int_equal(kith_job_run(job, NULL, NULL), KITH_CANCELLED);
    kith_progress_info progress;
    kith_job_progress(finished(job), &progress);
    assert_string_equal(progress.stage, "writing");
    kith_job_free(job);
}

static void a_forked_child_gets_threads_of_its_own(void **state) {
    (void)state;
    make_table();
    kith_job *job =
        finished(NEW_JOB("fit", "cohort", NULL, "label", "y", "no-report", "true", "threads", "2"));
    const pid_t child = fork();
    if (child == 0) {
        alarm(20);
        _exit(kith_job_run(job, NULL, NULL));
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    kith_job_free(finished(job));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(memory_gives_what_files_give),
        scratch_test(threads_share_a_loaded_model),
        scratch_test(an_edge_table_keeps_its_lone_nodes),
        scratch_test(a_given_matrix_is_read_as_its_file),
        scratch_test(a_cancel_ends_one_run),
        scratch_test(a_forked_child_gets_threads_of_its_own),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
