#include "jobs/study/cells.h"

#include <math.h>
#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "base/tasks.h"
#include "jobs/study/parcel.h"
#include "kith/cluster.h"

typedef struct {
    int32_t waiting, timed; /* cells */
    double seconds;         /* of those timed */
} arm_state;

typedef struct {
    kith_run *run;
    kith_study_work work;
    const kith_study_grid *grid;
    kith_journal *journal;
    int64_t count;
    kith_study_cell *queue;
    arm_state *arms;
    int threads;
    double start, shown;
    omp_lock_t lock; /* over the journal and the arms' counts */
} runner;

/* Models differ a thousandfold in cost, so progress is the share of the expected time. An arm that
 * has not finished a cell is taken for an average one, or else for the cell that is running. */
static void report_progress(runner *r, double fraction_of_cell) {
    const double elapsed = kith_seconds() - r->start;
    double left = 0, sum_of_means = 0;
    int32_t timed_arms = 0, untimed_cells = 0;
    omp_set_lock(&r->lock);
    for (const arm_state *arm = r->arms; arm < r->arms + r->grid->arm_count; arm++) {
        const double mean = arm->timed ? arm->seconds / arm->timed : 0;
        left += mean * arm->waiting;
        sum_of_means += mean;
        timed_arms += arm->timed > 0;
        untimed_cells += arm->timed ? 0 : arm->waiting;
    }
    omp_unset_lock(&r->lock);
    left += untimed_cells *
            (timed_arms ? sum_of_means / timed_arms : elapsed / fmax(fraction_of_cell, 1e-3));
    const double waiting = fmax(0, 1 - fraction_of_cell * r->threads / (double)r->count);
    r->shown = fmax(r->shown, elapsed / (elapsed + left * waiting / r->threads));
    kith_progress(r->run->monitor, "study", r->shown, NULL);
}

static void on_progress(void *user, const char *stage, double fraction) {
    report_progress(user, stage && strcmp(stage, "training") == 0 ? fraction : 0);
}

static bool is_cancelled(void *user) {
    return kith_cancelled(((const runner *)user)->run->monitor);
}

static kith_status record(runner *r, kith_study_cell cell, kith_outcome outcome,
                          kith_error *error) {
    omp_set_lock(&r->lock);
    *kith_outcome_of(r->grid, cell) = outcome;
    const kith_status status = kith_record_cell(r->journal, r->grid, cell, error);
    r->arms[cell.arm].waiting--;
    r->arms[cell.arm].timed++;
    r->arms[cell.arm].seconds += outcome.seconds;
    omp_unset_lock(&r->lock);
    return status;
}

static kith_status run_cell(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    runner *r = user;
    const kith_monitor monitor = {on_progress, is_cancelled, r};
    kith_outcome outcome;
    KITH_TRY(kith_run_cell(&r->work, r->queue[task], &outcome, &monitor, error));
    return record(r, r->queue[task], outcome, error);
}

static kith_status run_here(runner *r) {
    r->threads = (int)kith_min(omp_get_max_threads(), r->count);
    r->start = kith_seconds();
    const kith_tasks tasks = {.count = r->count, .run = run_cell, .user = r, .stage = "study"};
    return kith_run_tasks(&tasks, &(kith_monitor){on_progress, is_cancelled, r}, r->run->error);
}

static kith_status run_on_cluster(runner *r, const kith_cluster *cluster) {
    kith_error *error = r->run->error;
    char *bytes;
    size_t size;
    const kith_status status = kith_pack_study(&r->work, r->queue, r->count, &bytes, &size, error);
    if (status == KITH_OK) cluster->start(cluster->user, bytes, size, (int32_t)r->count);
    free(bytes);
    KITH_TRY(status);
    for (int64_t finished = 0; finished < r->count;) {
        KITH_TRY(
            kith_progress(r->run->monitor, "study", (double)finished / (double)r->count, error));
        kith_run_result result;
        if (!cluster->collect(cluster->user, &result)) continue;
        if (result.run < 0 || result.run >= r->count)
            return kith_fail(error, KITH_ERR_USAGE, "the study has no run %d", result.run);
        const kith_study_cell cell = r->queue[result.run];
        if (kith_outcome_of(r->grid, cell)->finished) continue; /* a scheduler may retry a run */
        const kith_outcome outcome = {true,       result.layers,   result.labels_used,
                                      result.auc, result.accuracy, result.seconds};
        KITH_TRY(record(r, cell, outcome, error));
        finished++;
    }
    return kith_progress(r->run->monitor, "study", 1, error);
}

/* Repeat by repeat, so that an interrupted study is balanced and every arm is soon timed. The arms
 * go backwards, since deeper ones and later models tend to cost more, and should not be left last.
 */
static void fill_queue(runner *r) {
    const kith_study_grid *grid = r->grid;
    for (int32_t repeat = 0; repeat < grid->repeats; repeat++)
        for (int32_t step = 0; step < grid->sizes.count * grid->attacks.count; step++)
            for (int32_t arm = grid->arm_count - 1; arm >= 0; arm--) {
                const kith_study_cell cell = {arm, step / grid->attacks.count, repeat,
                                              step % grid->attacks.count};
                const kith_outcome *outcome = kith_outcome_of(grid, cell);
                r->arms[arm].timed += outcome->finished;
                r->arms[arm].seconds += outcome->seconds;
                if (outcome->finished || !kith_in_shard(grid, cell)) continue;
                r->arms[arm].waiting++;
                r->queue[r->count++] = cell;
            }
}

static kith_status run_queue(runner *r) {
    kith_run *run = r->run;
    for (int32_t arm = 0; arm < r->grid->arm_count; arm++) {
        const kith_model_settings settings = kith_arm_settings(&r->work, arm);
        if (r->arms[arm].waiting)
            KITH_TRY(kith_prepare_model(run, r->grid->arms[arm].model, r->work.basis, &settings,
                                        &r->work.prepared[arm]));
    }
    KITH_TRY(kith_progress(run->monitor, "study", 0, run->error));
    if (r->count > 0) KITH_TRY(run->cluster ? run_on_cluster(r, run->cluster) : run_here(r));
    kith_end_stage(run, "training");
    kith_put(run, run->summary, "cells_run", json_integer(r->count));
    return KITH_OK;
}

kith_status kith_run_cells(kith_run *run, const kith_cohort *cohort, kith_basis *basis,
                           const kith_study_grid *grid, kith_journal *journal) {
    runner r = {run, {cohort, basis, grid, kith_settings_of(run, basis)}, grid, journal};
    r.work.prepared = KITH_NEW(&run->arena, kith_store, grid->arm_count);
    r.queue = KITH_NEW(&run->arena, kith_study_cell, kith_cell_count(grid));
    r.arms = KITH_NEW(&run->arena, arm_state, grid->arm_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    fill_queue(&r);
    omp_init_lock(&r.lock);
    const kith_status status = run_queue(&r);
    omp_destroy_lock(&r.lock);
    for (int32_t arm = 0; arm < grid->arm_count; arm++) kith_store_free(&r.work.prepared[arm]);
    return status;
}
