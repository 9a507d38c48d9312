#include "explain/attributions.h"

#include <math.h>

#include "base/error.h"

kith_explained_columns kith_columns_to_explain(const kith_cohort *cohort, kith_arena *arena) {
    kith_explained_columns columns = {.names = KITH_NEW(arena, const char *, cohort->column_count),
                                      .places = KITH_NEW(arena, int32_t, cohort->column_count),
                                      .firsts = KITH_NEW(arena, int32_t, cohort->column_count + 1)};
    for (int32_t c = 0; c < cohort->column_count && !arena->failed; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (column->dropped) continue;
        columns.names[columns.count] = column->name;
        columns.places[columns.count++] = c;
        columns.firsts[columns.count] = column->first_feature + column->feature_count;
    }
    return columns;
}

kith_explanations kith_new_explanations(kith_method method, kith_explained_columns columns,
                                        int32_t count, kith_arena *arena) {
    kith_explanations made = {.method = method,
                              .columns = columns,
                              .count = count,
                              .rows = KITH_NEW(arena, int32_t, count),
                              .classes = KITH_NEW(arena, int32_t, count),
                              .values = kith_new_matrix(arena, count, columns.count)};
    if (method != KITH_SHAPLEY) return made;
    made.neighbors = kith_new_matrix(arena, count, columns.count);
    made.baselines = KITH_NEW(arena, double, count);
    return made;
}

/* Returns the calibrated log-odds of one class against the rest, and writes their gradient in the
 * logits: the class, less each other one by its share of the rest. */
static double contrast_class(const kith_explained_model *model, const float *logits, int32_t own,
                             float *contrast) {
    const double slope = model->calibration->slope, *offsets = model->calibration->offsets;
    double highest = -INFINITY, rest = 0;
    for (int32_t k = 0; k < model->class_count; k++)
        if (k != own) highest = fmax(highest, slope * logits[k] + offsets[k]);
    for (int32_t k = 0; k < model->class_count; k++)
        if (k != own) rest += exp(slope * logits[k] + offsets[k] - highest);
    for (int32_t k = 0; k < model->class_count; k++)
        contrast[k] =
            (float)(k == own ? slope
                             : -slope * exp(slope * logits[k] + offsets[k] - highest) / rest);
    return slope * logits[own] + offsets[own] - highest - log(rest);
}

/* Returns the sum over all columns. */
static double sum_columns(const kith_attribution *parts, int32_t row,
                          const kith_explanations *out) {
    const float *own = kith_row(&parts->own, row), *neighbors = kith_row(&parts->neighbors, row);
    double total = 0;
    for (int32_t c = 0; c < out->columns.count; c++) {
        float of_own = 0, of_neighbors = 0;
        for (int32_t f = out->columns.firsts[c]; f < out->columns.firsts[c + 1]; f++) {
            of_own += own[f];
            of_neighbors += neighbors[f];
        }
        kith_row(&out->neighbors, row)[c] = of_neighbors;
        total += kith_row(&out->values, row)[c] = of_own + of_neighbors;
    }
    return total;
}

static kith_status attribute(const kith_explained_model *model, const kith_query *query,
                             const float *logits, const kith_explanations *out, kith_arena *arena,
                             const kith_monitor *monitor, kith_error *error) {
    const int32_t features = kith_feature_count(&model->data);
    const int64_t classes = model->class_count;
    float *contrasts = KITH_NEW(arena, float, classes * query->count);
    const kith_attribution parts = {contrasts, kith_new_matrix(arena, query->count, features),
                                    kith_new_matrix(arena, query->count, features)};
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < query->count; row++)
        out->baselines[row] = contrast_class(model, logits + row * classes, out->classes[row],
                                             contrasts + row * classes);
    KITH_TRY(model->model->attribute(model->model, &model->data, model->fitted, model->class_count,
                                     query, &parts, monitor, error));
    for (int32_t row = 0; row < query->count; row++) {
        out->baselines[row] -= sum_columns(&parts, row, out);
        if (!isfinite(out->baselines[row]))
            return kith_fail(error, KITH_ERR_INPUT,
                             "the model %s gave a reason that is not a number", model->model->name);
    }
    return KITH_OK;
}

kith_status kith_attribute(const kith_explained_model *model, const kith_query *query,
                           const float *logits, const kith_explanations *out,
                           const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    const kith_status status = attribute(model, query, logits, out, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

void kith_mask_columns(const kith_masks *masks, const kith_explanations *out) {
    for (int32_t row = 0; row < out->count; row++) {
        const float *of_features = kith_row(&masks->features, row);
        float *values = kith_row(&out->values, row);
        for (int32_t c = 0; c < out->columns.count; c++)
            for (int32_t f = out->columns.firsts[c]; f < out->columns.firsts[c + 1]; f++)
                values[c] = fmaxf(values[c], of_features[f]);
    }
}
