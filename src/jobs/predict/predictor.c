#include "jobs/predict/predictor.h"

#include <math.h>
#include <string.h>

#include "cohort/documents.h"
#include "io/given.h"
#include "io/model_file.h"
#include "jobs/predict/fitted.h"
#include "models/additive.h"

static const char NAME[] = "predictor.model", LOGITS[] = "predictor.logits",
                  RELEVANCE[] = "predictor.relevance", OFFSETS[] = "predictor.offsets",
                  PREVALENCE[] = "predictor.prevalence", FIGURES[] = "predictor.figures",
                  MISSING[] = "predictor.missing", LABEL[] = "predictor.label";
enum { SLOPE, THRESHOLD, PREVALENCE_STATED, ODDNESS, FIGURE_COUNT };
enum { STORE_COUNT = 3 };

static bool all_finite(const float *values, int64_t count) {
    float poison = 0;
#pragma omp simd reduction(+ : poison)
    for (int64_t i = 0; i < count; i++) poison += values[i] * 0;
    return poison == 0;
}

kith_status kith_score(kith_run *run, const kith_predictor *predictor, const kith_store *fitted,
                       const kith_query *query, float *logits, const kith_monitor *monitor) {
    const kith_model *model = predictor->model;
    const kith_model_data data = kith_data_for(model, &predictor->basis, &predictor->prepared);
    KITH_TRY(model->score(model, &data, fitted, predictor->class_count, query, logits, monitor,
                          run->error));
    if (all_finite(logits, (int64_t)query->count * predictor->class_count)) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_INPUT, "the model %s gave a score that is not a number",
                     model->name);
}

static void keep(kith_store *store, const char *name, kith_item_type type, const void *items,
                 int64_t count) {
    void *copy = kith_store_add(store, name, type, count);
    if (copy) memcpy(copy, items, (size_t)count * kith_item_size(type));
}

/* Each text ends in a NUL. */
static void keep_texts(kith_store *store, const char *name, kith_strings texts) {
    int64_t size = 0;
    for (int32_t i = 0; i < texts.count; i++) size += (int64_t)strlen(texts.items[i]) + 1;
    char *at = kith_store_add(store, name, KITH_BYTES, size);
    for (int32_t i = 0; at && i < texts.count; i++) at = stpcpy(at, texts.items[i]) + 1;
}

kith_status kith_save_predictor(kith_run *run, const char *name, const kith_cohort *cohort,
                                kith_predictor *predictor) {
    kith_store *state = &predictor->basis.state;
    const kith_matrix *features = &predictor->basis.features;
    const int64_t classes = predictor->class_count;
    const double figures[FIGURE_COUNT] = {[SLOPE] = predictor->calibration.slope,
                                          [THRESHOLD] = predictor->threshold,
                                          [PREVALENCE_STATED] = predictor->prevalence_stated,
                                          [ODDNESS] = predictor->oddness};
    keep_texts(state, NAME, (kith_strings){1, &predictor->model->name});
    keep_texts(state, MISSING, run->options->missing);
    keep_texts(state, LABEL, (kith_strings){1, &run->options->label});
    keep(state, LOGITS, KITH_FLOAT, predictor->logits, features->rows * classes);
    keep(state, RELEVANCE, KITH_FLOAT, predictor->relevance, features->columns);
    keep(state, OFFSETS, KITH_DOUBLE, predictor->calibration.offsets, classes);
    keep(state, PREVALENCE, KITH_DOUBLE, predictor->calibration.prevalence, classes);
    keep(state, FIGURES, KITH_DOUBLE, figures, FIGURE_COUNT);
    if (state->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_cohort_save(cohort, state, run->error));

    FILE *stream = NULL;
    const kith_access access = features->rows > 0 ? KITH_OWNER_ONLY : KITH_SHAREABLE;
    KITH_TRY(kith_folder_add(run->folder, name, access, &stream, run->error));
    const kith_store *const stores[STORE_COUNT] = {state, &predictor->prepared, &predictor->fitted};
    kith_write_model_file(stream, stores, STORE_COUNT);
    return KITH_OK;
}

static kith_status restore_texts(kith_store *store, const char *name, kith_strings *texts,
                                 kith_error *error) {
    const kith_array *array = kith_store_find(store, name, KITH_BYTES);
    if (!array) return KITH_OK;
    const char *at = array->items, *end = at + array->count;
    for (const char *nul; (nul = memchr(at, '\0', (size_t)(end - at))); at = nul + 1)
        KITH_TRY(kith_strings_append(texts, at, &store->arena, error));
    return KITH_OK;
}

static bool is_share(double value) {
    return value > 0 && value < 1;
}

static bool restore_calibration(kith_predictor *predictor) {
    const kith_store *state = &predictor->basis.state;
    const double *figures = kith_store_get(state, FIGURES, KITH_DOUBLE, FIGURE_COUNT);
    const kith_array *offsets = kith_store_find(state, OFFSETS, KITH_DOUBLE);
    if (!figures || !offsets || offsets->count < 2 || offsets->count > INT32_MAX) return false;
    kith_calibration *calibration = &predictor->calibration;
    *calibration = (kith_calibration){
        .slope = figures[SLOPE],
        .offsets = offsets->items,
        .prevalence = kith_store_get(state, PREVALENCE, KITH_DOUBLE, offsets->count)};
    predictor->class_count = (int32_t)offsets->count;
    predictor->threshold = figures[THRESHOLD];
    predictor->prevalence_stated = figures[PREVALENCE_STATED] != 0;
    predictor->oddness = figures[ODDNESS];

    /* Within these bounds no float's logit can overflow a double. */
    bool sound = calibration->prevalence && is_share(predictor->threshold) &&
                 fabs(calibration->slope) < 1e100;
    for (int32_t k = 0; sound && k < predictor->class_count; k++)
        sound = fabs(calibration->offsets[k]) < 1e100 && is_share(calibration->prevalence[k]);
    return sound;
}

static bool restore_cohort(kith_predictor *predictor) {
    if (kith_restore_basis(&predictor->basis, NULL) != KITH_OK) return false;
    const kith_store *state = &predictor->basis.state;
    const kith_matrix *features = &predictor->basis.features;
    const int64_t logit_count = (int64_t)features->rows * predictor->class_count;
    predictor->logits = kith_store_get(state, LOGITS, KITH_FLOAT, logit_count);
    predictor->relevance = kith_store_get(state, RELEVANCE, KITH_FLOAT, features->columns);
    predictor->ranges = kith_stored_ranges(state, features->columns);
    return predictor->logits && predictor->relevance && predictor->ranges &&
           all_finite(predictor->logits, logit_count) &&
           all_finite(features->values, (int64_t)features->rows * features->stride);
}

kith_status kith_read_predictor(const char *path, const char *name, kith_predictor *predictor,
                                uint64_t *hash, kith_error *error) {
    kith_store *const stores[STORE_COUNT] = {&predictor->basis.state, &predictor->prepared,
                                             &predictor->fitted};
    KITH_TRY(kith_read_model_file(path, name, stores, STORE_COUNT, hash, error));

    kith_strings kind = {0}, label = {0};
    KITH_TRY(restore_texts(stores[0], LABEL, &label, error));
    if (label.count &&
        kith_valid_length(*label.items, strlen(*label.items)) == strlen(*label.items))
        predictor->label = *label.items;
    KITH_TRY(restore_texts(stores[0], NAME, &kind, error));
    KITH_TRY(restore_texts(stores[0], MISSING, &predictor->missing, error));
    const bool shareable = kind.count == 1 && strcmp(kind.items[0], kith_additive.name) == 0;
    if (kind.count != 1 || !restore_calibration(predictor) || !restore_cohort(predictor) ||
        shareable != (predictor->basis.features.rows == 0))
        return kith_fail(
            error, KITH_ERR_INPUT,
            "%s is damaged: its parts do not fit together. Make it again with kith fit", name);
    const kith_feature_source source = kith_saved_text_column(stores[0]) ? KITH_FROM_TEXT
                                       : predictor->basis.sparse.columns ? KITH_FROM_SPARSE
                                       : predictor->basis.own_graph ? KITH_FROM_COLUMNS_AND_EDGES
                                                                    : KITH_FROM_COLUMNS;
    predictor->model = shareable ? &kith_additive : kith_find_model_for(source, kind.items[0]);
    if (!predictor->model)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s holds the model '%.40s', which needs a newer kith", name,
                         kind.items[0]);
    const kith_basis *basis = &predictor->basis;
    if (!predictor->model->takes_sparse || (basis->graph.rows && !basis->own_graph))
        KITH_TRY(kith_write_out_features(&predictor->basis, error));
    return KITH_OK;
}

/* A run may assume another prevalence, so it gets its own calibration. */
static kith_status borrow(kith_run *run, const kith_fitted *fitted, kith_predictor *predictor) {
    *predictor = fitted->predictor;
    predictor->borrowed = true;
    kith_calibration *own = &predictor->calibration;
    const size_t size = (size_t)predictor->class_count * sizeof(double);
    double *offsets = KITH_NEW(&run->arena, double, predictor->class_count),
           *prevalence = KITH_NEW(&run->arena, double, predictor->class_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    own->offsets = memcpy(offsets, own->offsets, size);
    own->prevalence = memcpy(prevalence, own->prevalence, size);
    return KITH_OK;
}

kith_status kith_load_predictor(kith_run *run, const char *path, kith_predictor *predictor) {
    const kith_given *given = kith_find_given(path);
    if (given && !given->fitted) return kith_wrong_given(given, "a model", run->error);
    uint64_t hash = given ? given->fitted->hash : 0;
    KITH_TRY(given ? borrow(run, given->fitted, predictor)
                   : kith_read_predictor(path, path, predictor, &hash, run->error));
    kith_record_input(run, path, hash);
    kith_end_stage(run, "loading the model");
    return KITH_OK;
}

void kith_describe_model(kith_run *run, const kith_predictor *predictor) {
    const kith_model *model = predictor->model;
    kith_put(run, run->summary, "model", json_string(model->name));
    kith_put(run, run->summary, "model_details", model->describe(&predictor->fitted));
    fprintf(run->text, "Model: %s (%s).\n", model->name, model->summary);
}

void kith_predictor_free(kith_predictor *predictor) {
    if (!predictor->borrowed) {
        kith_store_free(&predictor->fitted);
        kith_store_free(&predictor->prepared);
        kith_store_free(&predictor->basis.state);
    }
    *predictor = (kith_predictor){0};
}
