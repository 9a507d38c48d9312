#include "jobs/study/cell.h"

#include <math.h>

#include "base/random.h"
#include "eval/metrics.h"
#include "graph/attack.h"

kith_model_settings kith_arm_settings(const kith_study_work *work, int32_t arm) {
    kith_model_settings settings = work->settings;
    settings.layers = work->grid->arms[arm].layers;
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
static kith_status attack(const kith_study_work *work, kith_study_cell cell, cell_memory *own,
                          kith_model_data *data, const kith_monitor *monitor, kith_error *error) {
    if (!data->graph || work->grid->attacks.items[cell.attack] == 0) return KITH_OK;
    const kith_model *model = work->grid->arms[cell.arm].model;
    const kith_model_settings settings = kith_arm_settings(work, cell.arm);
    const uint64_t key =
        kith_derive(kith_derive_named(settings.seed, "attack"), (uint64_t)cell.repeat);
    KITH_TRY(kith_add_false_edges(data->graph,
                                  kith_false_edge_count(work->grid, cell.attack, data->graph), key,
                                  &own->arena, &own->damaged, error));
    data->graph = &own->damaged;
    data->prepared = &own->prepared;
    return model->prepare ? model->prepare(data, &settings, &own->prepared, monitor, error)
                          : KITH_OK;
}

static kith_status train_and_score(const kith_study_work *work, kith_study_cell cell,
                                   cell_memory *own, kith_outcome *outcome,
                                   const kith_monitor *monitor, kith_error *error) {
    const kith_model *model = work->grid->arms[cell.arm].model;
    kith_arena *arena = &own->arena;
    kith_store *fitted = &own->fitted;
    kith_model_data data = kith_data_for(model, work->basis, &work->prepared[cell.arm]);
    const int32_t per_class = work->grid->sizes.items[cell.size],
                  classes = work->cohort->class_count;
    kith_model_settings settings = kith_arm_settings(work, cell.arm);
    KITH_TRY(attack(work, cell, own, &data, monitor, error));
    kith_draw draw;
    KITH_TRY(kith_draw_split(work->cohort, settings.paper, settings.seed, cell.repeat, arena, &draw,
                             error));
    const kith_labels labels = kith_drawn_labels(&draw, per_class);
    const kith_examples *test = &draw.test;
    float *logits = KITH_NEW(arena, float, (int64_t)test->count *classes);
    uint64_t *scratch = KITH_NEW(arena, uint64_t, kith_auc_scratch(test->count));
    if (arena->failed) return kith_out_of_memory(error);

    /* Not from the depth, so that asking for the default depth by number changes nothing. */
    const uint64_t key = kith_derive_named(settings.seed, model->name);
    settings.seed = kith_derive(kith_derive(key, (uint64_t)per_class), (uint64_t)cell.repeat);
    KITH_TRY(model->fit(model, &data, &labels, &settings, fitted, monitor, error));
    const kith_query query = {.count = test->count, .members = test->rows};
    KITH_TRY(model->score(model, &data, fitted, classes, &query, logits, monitor, error));
    outcome->labels_used = labels.train.count + labels.val.count;
    outcome->auc = kith_logit_auc(test->count, classes, logits, test->classes, scratch);
    outcome->accuracy = kith_accuracy(test->count, classes, logits, test->classes);
    if (isnan(outcome->auc)) return kith_fail(error, KITH_ERR_INPUT, "its scores are not numbers");
    return find_depth(model, fitted, &outcome->layers, error);
}

kith_status kith_run_cell(const kith_study_work *work, kith_study_cell cell, kith_outcome *outcome,
                          const kith_monitor *monitor, kith_error *error) {
    const double start = kith_seconds();
    cell_memory own = {0};
    *outcome = (kith_outcome){.finished = true};
    kith_error cause = {""};
    const kith_status status = train_and_score(work, cell, &own, outcome, monitor, &cause);
    kith_store_free(&own.fitted);
    kith_store_free(&own.prepared);
    kith_arena_free(&own.arena);
    outcome->seconds = kith_seconds() - start;
    if (status == KITH_OK) return KITH_OK;
    const char *name = work->grid->arms[cell.arm].model->name;
    const int32_t per_class = work->grid->sizes.items[cell.size];
    if (per_class == KITH_ALL_LABELS)
        return kith_fail(error, status, "%s, repeat %d: %s", name, cell.repeat + 1, cause.message);
    return kith_fail(error, status, "%s at %d labels per class, repeat %d: %s", name, per_class,
                     cell.repeat + 1, cause.message);
}
