#include "jobs/study/cells.h"

#include <math.h>
#include <omp.h>
#include <string.h>

#include "base/random.h"
#include "base/tasks.h"
#include "eval/draw.h"
#include "eval/metrics.h"
#include "graph/attack.h"

typedef struct {
    kith_store prepared;
    int32_t waiting, timed; /* cells */
    double seconds;         /* of those timed */
} arm_state;

typedef struct {
    kith_run *run;
    const kith_cohort *cohort;
    kith_basis *basis;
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

static kith_model_settings settings_for(const runner *r, int32_t arm) {
    kith_model_settings settings = kith_settings_of(r->run, r->basis);
    settings.layers = r->grid->arms[arm].layers;
    return settings;
}

static kith_status find_depth(const kith_model *model, const kith_store *fitted, int32_t *layers,
                              kith_error *error) {
    if (!model->has_layers) return KITH_OK;
    json_t *description = model->describe(fitted);
    if (!description) return kith_out_of_memory(error);
    *layers = (int32_t)json_integer_value(json_object_get(description, "layers"));
    json_decref(description);
    return KITH_OK;
}

/* What one cell owns. */
typedef struct {
    kith_arena arena;
    kith_csr damaged;
    kith_store prepared, fitted;
} cell_memory;

/* The false edges depend on the repeat alone, so every model meets the same ones. */
static kith_status attack(const runner *r, kith_study_cell cell, cell_memory *own,
                          kith_model_data *data, const kith_monitor *monitor, kith_error *error) {
    if (!data->graph || r->grid->attacks.items[cell.attack] == 0) return KITH_OK;
    const kith_model *model = r->grid->arms[cell.arm].model;
    const kith_model_settings settings = settings_for(r, cell.arm);
    const uint64_t key =
        kith_derive(kith_derive_named(settings.seed, "attack"), (uint64_t)cell.repeat);
    KITH_TRY(kith_add_false_edges(data->graph,
                                  kith_false_edge_count(r->grid, cell.attack, data->graph), key,
                                  &own->arena, &own->damaged, error));
    data->graph = &own->damaged;
    data->prepared = &own->prepared;
    return model->prepare ? model->prepare(data, &settings, &own->prepared, monitor, error)
                          : KITH_OK;
}

static kith_status train_and_score(runner *r, kith_study_cell cell, cell_memory *own,
                                   kith_outcome *outcome, kith_error *error) {
    const kith_model *model = r->grid->arms[cell.arm].model;
    kith_arena *arena = &own->arena;
    kith_store *fitted = &own->fitted;
    kith_model_data data = kith_data_for(model, r->basis, &r->arms[cell.arm].prepared);
    const kith_monitor monitor = {on_progress, is_cancelled, r};
    const int32_t per_class = r->grid->sizes.items[cell.size], classes = r->cohort->class_count;
    kith_model_settings settings = settings_for(r, cell.arm);
    KITH_TRY(attack(r, cell, own, &data, &monitor, error));
    kith_draw draw;
    KITH_TRY(kith_draw_split(r->cohort, settings.paper, settings.seed, cell.repeat, arena, &draw,
                             error));
    const kith_labels labels = kith_drawn_labels(&draw, per_class);
    const kith_examples *test = &draw.test;
    float *logits = KITH_NEW(arena, float, (int64_t)test->count *classes);
    uint64_t *scratch = KITH_NEW(arena, uint64_t, kith_auc_scratch(test->count));
    if (arena->failed) return kith_out_of_memory(error);

    /* Not from the depth, so that asking for the default depth by number changes nothing. */
    const uint64_t key = kith_derive_named(settings.seed, model->name);
    settings.seed = kith_derive(kith_derive(key, (uint64_t)per_class), (uint64_t)cell.repeat);
    KITH_TRY(model->fit(model, &data, &labels, &settings, fitted, &monitor, error));
    const kith_query query = {.count = test->count, .members = test->rows};
    KITH_TRY(model->score(model, &data, fitted, classes, &query, logits, &monitor, error));
    outcome->labels_used = labels.train.count + labels.val.count;
    outcome->auc = kith_logit_auc(test->count, classes, logits, test->classes, scratch);
    outcome->accuracy = kith_accuracy(test->count, classes, logits, test->classes);
    if (isnan(outcome->auc)) return kith_fail(error, KITH_ERR_INPUT, "its scores are not numbers");
    return find_depth(model, fitted, &outcome->layers, error);
}

static kith_status run_cell(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    runner *r = user;
    const kith_study_cell cell = r->queue[task];
    const double start = kith_seconds();
    cell_memory own = {0};
    kith_outcome outcome = {.finished = true};
    kith_error cause = {""};
    kith_status status = train_and_score(r, cell, &own, &outcome, &cause);
    kith_store_free(&own.fitted);
    kith_store_free(&own.prepared);
    kith_arena_free(&own.arena);
    if (status != KITH_OK)
        return kith_fail(error, status, "%s at %d labels per class, repeat %d: %s",
                         r->grid->arms[cell.arm].model->name, r->grid->sizes.items[cell.size],
                         cell.repeat + 1, cause.message);
    outcome.seconds = kith_seconds() - start;

    omp_set_lock(&r->lock);
    *kith_outcome_of(r->grid, cell) = outcome;
    status = kith_record_cell(r->journal, r->grid, cell, error);
    r->arms[cell.arm].waiting--;
    r->arms[cell.arm].timed++;
    r->arms[cell.arm].seconds += outcome.seconds;
    omp_unset_lock(&r->lock);
    return status;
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
        const kith_model_settings settings = settings_for(r, arm);
        if (r->arms[arm].waiting)
            KITH_TRY(kith_prepare_model(run, r->grid->arms[arm].model, r->basis, &settings,
                                        &r->arms[arm].prepared));
    }
    r->threads = (int)kith_min(omp_get_max_threads(), r->count);
    r->start = kith_seconds();
    KITH_TRY(kith_progress(run->monitor, "study", 0, run->error));
    const kith_tasks tasks = {.count = r->count, .run = run_cell, .user = r, .stage = "study"};
    if (r->count > 0)
        KITH_TRY(kith_run_tasks(&tasks, &(kith_monitor){on_progress, is_cancelled, r}, run->error));
    kith_end_stage(run, "training");
    kith_put(run, run->summary, "cells_run", json_integer(r->count));
    return KITH_OK;
}

kith_status kith_run_cells(kith_run *run, const kith_cohort *cohort, kith_basis *basis,
                           const kith_study_grid *grid, kith_journal *journal) {
    runner r = {.run = run, .cohort = cohort, .basis = basis, .grid = grid, .journal = journal};
    r.queue = KITH_NEW(&run->arena, kith_study_cell, kith_cell_count(grid));
    r.arms = KITH_NEW(&run->arena, arm_state, grid->arm_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    fill_queue(&r);
    omp_init_lock(&r.lock);
    const kith_status status = run_queue(&r);
    omp_destroy_lock(&r.lock);
    for (int32_t arm = 0; arm < grid->arm_count; arm++) kith_store_free(&r.arms[arm].prepared);
    return status;
}
