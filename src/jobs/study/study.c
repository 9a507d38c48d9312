/* kith study: which model, and how many labels? */
#include <glob.h>
#include <inttypes.h>
#include <xxhash.h>

#include "cohort/twins.h"
#include "jobs/commands.h"
#include "jobs/fit/examples.h"
#include "jobs/load/load.h"
#include "jobs/study/cells.h"
#include "jobs/study/results.h"

typedef struct {
    kith_study_grid grid;
    kith_cohort cohort;
    const int32_t *given_groups; /* before repeated rows were joined to them */
    kith_basis basis;
    json_t *identity;
    kith_journal journal;
} study_state;

/* Where two groups stay apart although they share a row, the later copy loses its label. */
static kith_status unlabel_echoes(kith_run *run, const int32_t *twins, const int32_t *joined,
                                  kith_cohort *cohort) {
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows), labelled = 0, count = 0;
    int32_t *classes = KITH_NEW(&run->arena, int32_t, cohort->rows);
    int32_t *groups = KITH_NEW(&run->arena, int32_t, cohort->rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (cohort->classes[row] == KITH_UNLABELLED) continue;
        classes[labelled] = cohort->classes[row];
        groups[labelled] = joined[row];
        rows[labelled++] = row;
    }
    const int32_t *echoes = kith_mark_echoes(&(kith_examples){labelled, rows, classes, groups},
                                             cohort->class_count, cohort->rows, twins, &run->arena);
    if (!echoes) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < labelled; i++) {
        if (echoes[i]) cohort->classes[rows[i]] = KITH_UNLABELLED;
        count += echoes[i];
    }
    if (count)
        kith_remark(run,
                    "the splits leave out %d row%s with the values of a row of another --group",
                    count, kith_plural(count));
    return KITH_OK;
}

/* A row that was entered twice must not be tested on its own copy, so equal rows become a group.
 * Values that many rows share are no repeat but a common profile, as with a few yes/no columns. */
static kith_status group_repeated_rows(kith_run *run, kith_cohort *cohort) {
    const int32_t rows = cohort->rows, most_copies = (int32_t)kith_max(4, rows / 100);
    int32_t *twins = KITH_NEW(&run->arena, int32_t, rows);
    int32_t *copies = KITH_NEW(&run->arena, int32_t, rows);
    int32_t *joined = KITH_NEW(&run->arena, int32_t, rows), repeats = 0;
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_find_twins(KITH_ROWS_OF(cohort), KITH_ROWS_OF(cohort), twins, run->error));
    for (int32_t row = 0; row < rows; row++) copies[twins[row]]++;
    for (int32_t row = 0; row < rows; row++)
        if (copies[twins[row]] > most_copies) twins[row] = row;
    KITH_TRY(kith_join_groups(rows, twins, cohort->groups, joined, run->error));
    KITH_TRY(unlabel_echoes(run, twins, joined, cohort));
    for (int32_t row = 0; row < rows; row++)
        repeats += twins[row] != row && joined[row] == joined[twins[row]];
    if (repeats == 0) return KITH_OK;
    cohort->groups = joined;
    kith_remark(run, "%d repeated row%s stayed on the same side of each split as the original",
                repeats, kith_plural(repeats));
    return KITH_OK;
}

static uint64_t hash_on(uint64_t hash, const void *items, int64_t count, size_t size) {
    return XXH3_64bits_withSeed(items, items ? (size_t)count * size : 0, hash);
}

/* Of the values as read, which are the same on any CPU and from any path. */
static json_t *hash_cohort(const kith_cohort *cohort) {
    const kith_matrix *raw = &cohort->features;
    uint64_t hash = hash_on(0, raw->values, (int64_t)raw->rows * raw->stride, sizeof(float));
    const kith_sparse_matrix *sparse = &cohort->sparse;
    if (sparse->columns) {
        hash = hash_on((uint64_t)sparse->columns, sparse->offsets, sparse->rows, sizeof(int64_t));
        hash = hash_on(hash, sparse->indices, kith_entry_count(sparse), sizeof(int32_t));
        hash = hash_on(hash, sparse->values, kith_entry_count(sparse), sizeof(float));
    }
    if (cohort->documents.column) /* the order of the words makes the graph */
        hash = hash_on(hash, cohort->documents.tokens, cohort->documents.offsets[cohort->rows],
                       sizeof(int32_t));
    hash = hash_on(hash, cohort->classes, cohort->rows, sizeof *cohort->classes);
    return json_sprintf("%016" PRIx64, hash);
}

static json_t *hash_column(const void *items, int32_t rows, size_t size) {
    return items ? json_sprintf("%016" PRIx64, hash_on(0, items, rows, size)) : json_null();
}

static json_t *hash_graph(const kith_csr *graph) {
    const int64_t links = graph->offsets[graph->rows];
    uint64_t hash = hash_on(0, graph->offsets, graph->rows, sizeof *graph->offsets);
    hash = hash_on(hash, graph->neighbors, links, sizeof *graph->neighbors);
    return json_sprintf("%016" PRIx64, hash_on(hash, graph->weights, links, sizeof(float)));
}

static kith_status identify(kith_run *run, study_state *study) {
    const kith_options *options = run->options;
    const kith_cohort *cohort = &study->cohort;
    json_t *identity = study->identity = json_object();
    kith_put(run, identity, "kith's version", json_string(KITH_VERSION));
    kith_put(run, identity, "--group",
             hash_column(study->given_groups, cohort->rows, sizeof(int32_t)));
    kith_put(run, identity, "--split",
             hash_column(cohort->splits, cohort->rows, sizeof(kith_split)));
    kith_put(run, identity, "its patients, columns or labels", hash_cohort(cohort));
    kith_put(run, identity, "--seed", json_integer(options->seed));
    kith_put(run, identity, "--preset", kith_json_text(options->preset));
    kith_put(run, identity, "--epochs", json_integer(options->epochs));
    kith_put(run, identity, "--graph", json_string(options->graph ? options->graph : "knn"));
    kith_put(run, identity, "--neighbors", json_integer(options->neighbors));
    kith_put(run, identity, "--search", kith_json_text(options->search));
    kith_put(run, identity, "--mu", json_real(options->mu));
    kith_put(run, identity, "--edges",
             study->basis.own_graph ? hash_graph(&study->basis.graph) : json_null());
    kith_put(run, identity, "--positive", json_boolean(cohort->has_positive));
    kith_put(run, identity, "--higher or --lower",
             hash_column(study->basis.directions, cohort->features.columns, sizeof(int8_t)));
    study->journal = (kith_journal){.output = options->output, .identity = identity};
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status merge(kith_run *run, study_state *study, const char *pattern) {
    const int64_t files_before = study->journal.files_read;
    glob_t found = {0};
    kith_status status =
        glob(pattern, GLOB_NOCHECK, NULL, &found) == 0 ? KITH_OK : kith_out_of_memory(run->error);
    for (size_t i = 0; status == KITH_OK && i < found.gl_pathc; i++)
        status =
            kith_read_journal(&study->journal, found.gl_pathv[i], true, &study->grid, run->error);
    globfree(&found);
    if (status != KITH_OK || study->journal.files_read > files_before) return status;
    return kith_fail(run->error, KITH_ERR_INPUT,
                     "--merge %s names no folder with a study's finished runs", pattern);
}

static kith_status resume(kith_run *run, study_state *study) {
    const kith_options *options = run->options;
    const kith_study_grid *grid = &study->grid;
    KITH_TRY(identify(run, study));
    if (options->output)
        KITH_TRY(kith_read_journal(&study->journal, options->output, false, grid, run->error));
    for (int32_t i = 0; i < options->merge.count; i++)
        KITH_TRY(merge(run, study, options->merge.items[i]));
    int64_t cells = 0, finished = 0;
    for (int64_t number = 0; number < kith_cell_count(grid); number++) {
        if (!kith_in_shard(grid, kith_cell_at(grid, number))) continue;
        cells++;
        finished += grid->outcomes[number].finished;
    }
    kith_put(run, run->summary, "test_rows", json_integer(grid->test_rows));
    kith_put(run, run->summary, "validation_rows", json_integer(grid->val_rows));
    kith_put(run, run->summary, "cells", json_integer(cells));
    kith_put(run, run->summary, "cells_reused", json_integer(finished));
    if (finished || options->merge.count)
        kith_remark(run, "%" PRId64 " of the %" PRId64 " runs had been finished before", finished,
                    cells);
    return KITH_OK;
}

static kith_status run_stages(kith_run *run, study_state *study) {
    kith_study_grid *grid = &study->grid;
    KITH_TRY(kith_read_grid(run, grid));
    KITH_TRY(kith_check_study_files(run));
    KITH_TRY(kith_load_cohort(run, false, &study->cohort));
    kith_describe_cohort(run, &study->cohort);
    study->given_groups = study->cohort.groups;
    /* In the user's graph, rows with the same values are still different nodes. */
    if (!run->options->edges && !study->cohort.splits)
        KITH_TRY(group_repeated_rows(run, &study->cohort));
    KITH_TRY(kith_settle_grid(run, &study->cohort, grid));
    bool wants_graph = run->options->edges != NULL; /* it is part of the study's identity */
    for (int32_t m = 0; m < grid->model_count; m++) wants_graph |= grid->models[m]->uses_graph;
    KITH_TRY(kith_prepare_basis(run, &study->cohort, wants_graph, &study->basis));
    KITH_TRY(kith_check_attacks(run, grid, &study->basis.graph));
    kith_describe_basis(run, &study->basis, NULL);
    if (study->cohort.splits) /* warns if the user's test rows overlap the others */
        KITH_TRY(kith_sort_labels(run, &study->cohort, &study->basis, &(kith_label_sets){0}));
    KITH_TRY(resume(run, study));
    KITH_TRY(kith_run_cells(run, &study->cohort, &study->basis, grid, &study->journal));
    KITH_TRY(kith_write_study(run, &study->cohort, grid));
    kith_end_stage(run, "writing");
    return KITH_OK;
}

kith_status kith_run_study(kith_run *run) {
    study_state study = {0};
    const kith_status status = run_stages(run, &study);
    kith_close_journal(&study.journal);
    json_decref(study.identity);
    kith_store_free(&study.basis.state);
    kith_cohort_free(&study.cohort);
    return status;
}
