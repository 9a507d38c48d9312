/* The public handle of a loaded model. */
#include <stdlib.h>
#include <unistd.h>

#include "cohort/documents.h"
#include "io/model_file.h"
#include "jobs/predict/fitted.h"

static json_t *list_classes(kith_run *run, const kith_cohort *cohort) {
    json_t *classes = json_array();
    for (int32_t k = 0; k < cohort->class_count; k++)
        kith_push(run, classes, kith_json_text(cohort->class_names[k]));
    return classes;
}

static void describe(kith_run *run, const kith_predictor *predictor, const kith_cohort *cohort) {
    json_t *facts = run->summary;
    kith_put(run, facts, "model", json_string(predictor->model->name));
    kith_put(run, facts, "label", kith_json_text(cohort->label));
    kith_put(run, facts, "classes", list_classes(run, cohort));
    kith_put(run, facts, "positive",
             kith_json_text(cohort->has_positive ? cohort->class_names[1] : NULL));
    kith_put(run, facts, "threshold", kith_json_number(predictor->threshold));
    kith_put(run, facts, "rows", json_integer(predictor->basis.features.rows));
    json_t *columns = kith_summary_list(run, "columns");
    for (int32_t c = 0; c < cohort->column_count; c++)
        kith_push(run, columns, kith_json_text(cohort->columns[c].name));
    const char *text = kith_saved_text_column(&predictor->basis.state);
    kith_put(run, facts, "text", kith_json_text(text));
    kith_put(
        run, facts, "sparse_features",
        json_integer(text || predictor->basis.featureless ? 0 : predictor->basis.sparse.columns));
    kith_put(run, facts, "own_graph", json_boolean(predictor->basis.own_graph));
}

static kith_status summarise(kith_fitted *fitted, kith_error *error) {
    kith_run run = {.error = error, .summary = json_object()};
    kith_cohort cohort = {0};
    kith_status status = kith_cohort_restore(&fitted->predictor.basis.state, &cohort, error);
    if (status == KITH_OK) {
        describe(&run, &fitted->predictor, &cohort);
        if (run.arena.failed || !(fitted->summary = kith_json_spell(run.summary)))
            status = kith_out_of_memory(error);
    }
    kith_cohort_free(&cohort);
    json_decref(run.summary);
    return status;
}

static kith_status load(const char *path, const char *name, kith_fitted **out, kith_error *error) {
    kith_fitted *fitted = KITH_ALLOCATE(kith_fitted, 1);
    if (!fitted) return kith_out_of_memory(error);
    kith_status status = kith_read_predictor(path, name, &fitted->predictor, &fitted->hash, error);
    if (status == KITH_OK) status = summarise(fitted, error);
    if (status == KITH_OK)
        *out = fitted;
    else
        kith_fitted_free(fitted);
    return status;
}

kith_status kith_fitted_open(const char *path, kith_fitted **out, kith_error *error) {
    *out = NULL;
    return load(path, path, out, error);
}

kith_status kith_fitted_read(const void *bytes, size_t size, const char *name, kith_fitted **out,
                             kith_error *error) {
    *out = NULL;
    kith_memory_file copy;
    KITH_TRY(kith_open_memory_file(bytes, size, &copy, error));
    const kith_status status = load(copy.path, name, out, error);
    close(copy.descriptor);
    return status;
}

const char *kith_fitted_summary(const kith_fitted *fitted) {
    return fitted->summary;
}

void kith_fitted_free(kith_fitted *fitted) {
    if (!fitted) return;
    kith_predictor_free(&fitted->predictor);
    free(fitted->summary);
    free(fitted);
}
