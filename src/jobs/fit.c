/* kith fit: from a table to a risk for every patient. */
#include <math.h>

#include "io/edge_writer.h"
#include "jobs/commands.h"
#include "jobs/load.h"
#include "jobs/predictions.h"
#include "jobs/prepare.h"

static const char EDGES_FILE[] = "edges.csv";

typedef struct {
    const kith_model *model;
    kith_cohort cohort;
    kith_basis basis;
    kith_store prepared, fitted;
    kith_predictions predictions;
} fit_state;

static kith_split role_of(const kith_cohort *cohort, int32_t row) {
    if (cohort->splits) return cohort->splits[row];
    return cohort->classes[row] == KITH_UNLABELLED ? KITH_SPLIT_NONE : KITH_SPLIT_TRAIN;
}

static kith_examples gather(kith_run *run, const kith_cohort *cohort, kith_split role) {
    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows), count = 0;
    int32_t *classes = KITH_NEW(&run->arena, int32_t, cohort->rows);
    for (int32_t row = 0; row < cohort->rows && !run->arena.failed; row++) {
        if (role_of(cohort, row) != role || cohort->classes[row] == KITH_UNLABELLED) continue;
        rows[count] = row;
        classes[count++] = cohort->classes[row];
    }
    return (kith_examples){count, rows, classes, NULL};
}

static kith_status learn(kith_run *run, fit_state *fit) {
    static const char *const ROLES[] = {"unlabelled", "train", "val", "test"};
    const kith_cohort *cohort = &fit->cohort;
    const int32_t rows = cohort->rows, classes = cohort->class_count;
    const kith_labels labels = {classes, gather(run, cohort, KITH_SPLIT_TRAIN),
                                gather(run, cohort, KITH_SPLIT_VAL)};
    int32_t *members = KITH_NEW(&run->arena, int32_t, rows);
    float *logits = KITH_NEW(&run->arena, float, (int64_t)rows *classes);
    KITH_TRY(kith_new_predictions(run, cohort, &fit->predictions));
    for (int32_t row = 0; row < rows; row++) members[row] = row;

    const kith_model *model = fit->model;
    const kith_model_settings settings = kith_settings_of(run);
    KITH_TRY(kith_prepare_model(run, model, &fit->basis, &settings, &fit->prepared));
    const kith_model_data data = kith_data_for(model, &fit->basis, &fit->prepared);
    const kith_query query = {.count = rows, .members = members};
    KITH_TRY(model->fit(model, &data, &labels, &settings, &fit->fitted, run->monitor, run->error));
    kith_end_stage(run, "training");
    KITH_TRY(model->score(model, &data, &fit->fitted, classes, &query, logits, run->monitor,
                          run->error));
    for (int64_t row = 0; row < rows; row++) {
        for (int32_t k = 0; k < classes; k++) {
            double sum = 0;
            for (int32_t j = 0; j < classes; j++)
                sum += exp((double)logits[row * classes + j] - logits[row * classes + k]);
            fit->predictions.risks[row * classes + k] = 1 / sum;
        }
        fit->predictions.roles[row] = ROLES[role_of(cohort, (int32_t)row)];
    }
    kith_end_stage(run, "scoring");
    json_t *description = kith_put(run, run->summary, "model", model->describe(&fit->fitted));
    kith_put(run, description, "name", json_string(model->name));
    return KITH_OK;
}

static kith_status write_graph(kith_run *run, const fit_state *fit) {
    const kith_csr *graph = &fit->basis.graph;
    FILE *stream = NULL;
    KITH_TRY(kith_folder_add(run->folder, EDGES_FILE, KITH_OWNER_ONLY, &stream, run->error));
    kith_write_edges(stream, graph->rows, fit->cohort.ids, graph->offsets, graph->neighbors,
                     graph->weights);
    return KITH_OK;
}

static kith_status run_stages(kith_run *run, fit_state *fit) {
    const bool writes_graph = run->options->write_graph;
    KITH_TRY(kith_folder_check(run->folder, KITH_PREDICTIONS_FILE, run->error));
    if (writes_graph) KITH_TRY(kith_folder_check(run->folder, EDGES_FILE, run->error));
    KITH_TRY(kith_load_cohort(run, false, &fit->cohort));
    kith_describe_cohort(run, &fit->cohort);
    KITH_TRY(
        kith_prepare_basis(run, &fit->cohort, fit->model->uses_graph || writes_graph, &fit->basis));
    kith_describe_basis(run, &fit->basis);
    KITH_TRY(learn(run, fit));
    KITH_TRY(kith_write_predictions(run, &fit->cohort, &fit->predictions));
    if (writes_graph) KITH_TRY(write_graph(run, fit));
    kith_end_stage(run, "writing");
    return KITH_OK;
}

kith_status kith_run_fit(kith_run *run) {
    fit_state fit = {.model = kith_find_model(run->options->model)};
    if (!fit.model)
        return kith_fail(run->error, KITH_ERR_USAGE, "there is no model '%s'", run->options->model);
    const kith_status status = run_stages(run, &fit);
    kith_store_free(&fit.fitted);
    kith_store_free(&fit.prepared);
    kith_store_free(&fit.basis.state);
    kith_cohort_free(&fit.cohort);
    return status;
}
