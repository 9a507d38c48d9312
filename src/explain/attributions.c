#include "explain/attributions.h"

#include <math.h>

#include "base/error.h"

kith_explained_columns kith_columns_to_explain(const kith_cohort *cohort, bool links,
                                               kith_arena *arena) {
    if (cohort->sparse.columns)
        return (kith_explained_columns){KITH_LEADING_FEATURES + 1, .leading = true,
                                        .links = links ? cohort->sparse.columns : 0};
    const int32_t most = cohort->column_count + 1;
    kith_explained_columns columns = {.names = KITH_NEW(arena, const char *, most),
                                      .places = KITH_NEW(arena, int32_t, most),
                                      .firsts = KITH_NEW(arena, int32_t, most + 1)};
    for (int32_t c = 0; c < cohort->column_count && !arena->failed; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (column->dropped) continue;
        columns.names[columns.count] = column->name;
        columns.places[columns.count++] = c;
        columns.firsts[columns.count] = column->first_feature + column->feature_count;
    }
    if (!links || arena->failed) return columns;
    columns.links = cohort->features.columns;
    columns.names[columns.count] = KITH_LINKS_REASON;
    columns.places[columns.count++] = -1;
    columns.firsts[columns.count] = columns.links + 1;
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
    if (columns.leading)
        made.features = KITH_NEW(arena, int32_t, (int64_t)count * KITH_LEADING_FEATURES);
    if (method != KITH_SHAPLEY) return made;
    made.neighbors = kith_new_matrix(arena, count, columns.count);
    made.baselines = KITH_NEW(arena, double, count);
    return made;
}

/* Points on the way from the typical logits to a patient's. Two classes need only one. */
enum { PATH_POINTS = 32 };

/* Of the logarithm of a share from one point to the next, so that they never all round to 0. */
enum { MOST_FALL = 300 };

/* Returns the calibrated log-odds of one class against the rest, and writes each other class's
 * share of that rest. */
static double against_rest(const kith_explained_model *model, const float *logits, int32_t own,
                           double *shares) {
    const double slope = model->calibration->slope, *offsets = model->calibration->offsets;
    double highest = -INFINITY, rest = 0;
    for (int32_t k = 0; k < model->class_count; k++)
        if (k != own) highest = fmax(highest, slope * logits[k] + offsets[k]);
    for (int32_t k = 0; k < model->class_count; k++)
        rest += shares[k] = k == own ? 0 : exp(slope * logits[k] + offsets[k] - highest);
    for (int32_t k = 0; k < model->class_count; k++) shares[k] /= rest;
    return slope * logits[own] + offsets[own] - highest - log(rest);
}

/* Each array has an entry for each class. */
typedef struct {
    float *start, *point;
    double *shares, *growth;
} logit_path;

static logit_path start_path(const kith_explained_model *model, kith_arena *arena) {
    const int32_t classes = model->class_count;
    const logit_path path = {KITH_NEW(arena, float, classes), KITH_NEW(arena, float, classes),
                             KITH_NEW(arena, double, classes), KITH_NEW(arena, double, classes)};
    const int64_t rows = model->data.features->rows;
    for (int64_t row = 0; path.start && row < rows; row++)
        for (int32_t k = 0; k < classes; k++)
            path.start[k] += model->cohort_logits[row * classes + k] / (float)rows;
    return path;
}

/* The mean gradient of those log-odds along the path. At its end alone, a patient's reasons would
 * say why they are not of the runner-up class, and not why they are not of the usual one. */
static void contrast_class(const kith_explained_model *model, const logit_path *path,
                           const float *logits, int32_t own, float *contrast) {
    const int32_t classes = model->class_count, points = classes == 2 ? 1 : PATH_POINTS;
    const double slope = model->calibration->slope;
    double fastest = -INFINITY;
    for (int32_t k = 0; k < classes; k++) {
        path->point[k] = path->start[k] + 0.5f / (float)points * (logits[k] - path->start[k]);
        path->growth[k] = slope * (logits[k] - path->start[k]) / points;
        if (k != own && path->growth[k] > fastest) fastest = path->growth[k];
    }
    against_rest(model, path->point, own, path->shares);
    /* The logits move evenly, so each share grows by a fixed factor from point to point. */
    for (int32_t k = 0; k < classes; k++)
        path->growth[k] = k == own ? 0 : exp(fmax(path->growth[k] - fastest, -MOST_FALL));
    for (int32_t p = 0; p < points; p++) {
        double rest = 0;
        for (int32_t k = 0; k < classes; k++) {
            contrast[k] -= (float)(slope / points * path->shares[k]);
            rest += path->shares[k] *= path->growth[k];
        }
        const double scale = 1 / rest;
        for (int32_t k = 0; k < classes; k++) path->shares[k] *= scale;
    }
    contrast[own] = (float)model->calibration->slope;
}

static float sum_at(const float *own, const float *neighbors, int32_t feature) {
    return own[feature] + (neighbors ? neighbors[feature] : 0);
}

/* Fills a row's leading columns. `neighbors` may be NULL. */
static void choose_leading(int32_t count, const float *own, const float *neighbors, int32_t row,
                           const kith_explanations *out) {
    int32_t *features = kith_features_of(out, row);
    float *values = kith_row(&out->values, row);
    for (int32_t c = 0; c < KITH_LEADING_FEATURES; c++) features[c] = KITH_NO_FEATURE;
    for (int32_t f = 0; f < count; f++) {
        const float value = sum_at(own, neighbors, f);
        int32_t at = KITH_LEADING_FEATURES - 1;
        if (!(fabsf(value) > fabsf(values[at]))) continue;
        for (; at > 0 && fabsf(values[at - 1]) < fabsf(value); at--) {
            values[at] = values[at - 1];
            features[at] = features[at - 1];
        }
        values[at] = value;
        features[at] = f;
    }
}

/* Returns the sum over all features. */
static double sum_leading(const kith_attribution *parts, int32_t row,
                          const kith_explanations *out) {
    const float *own = kith_row(&parts->own, row), *neighbors = kith_row(&parts->neighbors, row);
    choose_leading(parts->own.columns, own, neighbors, row, out);
    double total = 0, through = 0;
    for (int32_t f = 0; f < parts->own.columns; f++) {
        total += sum_at(own, neighbors, f);
        through += neighbors[f];
    }
    int32_t *features = kith_features_of(out, row);
    float *values = kith_row(&out->values, row), *indirect = kith_row(&out->neighbors, row);
    double rest = total;
    for (int32_t c = 0; c < KITH_LEADING_FEATURES && features[c] != KITH_NO_FEATURE; c++) {
        rest -= values[c];
        through -= indirect[c] = neighbors[features[c]];
        if (out->columns.links && features[c] == parts->own.columns - 1)
            features[c] = out->columns.links;
    }
    values[KITH_LEADING_FEATURES] = (float)rest;
    indirect[KITH_LEADING_FEATURES] = (float)through;
    return total;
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
    const bool links = out->columns.links > 0;
    const int32_t features =
        links && model->data.featureless ? 0 : kith_feature_count(&model->data);
    const int64_t classes = model->class_count;
    float *contrasts = KITH_NEW(arena, float, classes * query->count);
    const kith_attribution parts = {contrasts,
                                    kith_new_matrix(arena, query->count, features + links),
                                    kith_new_matrix(arena, query->count, features + links),
                                    links ? KITH_NEW(arena, float, query->count) : NULL};
    const logit_path path = start_path(model, arena);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < query->count; row++, logits += classes) {
        contrast_class(model, &path, logits, out->classes[row], contrasts + row * classes);
        out->baselines[row] = against_rest(model, logits, out->classes[row], path.shares);
    }
    kith_attribution asked = parts;
    asked.own.columns = asked.neighbors.columns = features;
    KITH_TRY(model->model->attribute(model->model, &model->data, model->fitted, model->class_count,
                                     query, &asked, monitor, error));
    for (int32_t row = 0; row < query->count; row++) {
        if (links) kith_row(&parts.neighbors, row)[features] = parts.links[row];
        out->baselines[row] -= (out->columns.leading ? sum_leading : sum_columns)(&parts, row, out);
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
        if (out->columns.leading)
            choose_leading(masks->features.columns, of_features, NULL, row, out);
        for (int32_t c = 0; c < out->columns.count && !out->columns.leading; c++)
            for (int32_t f = out->columns.firsts[c]; f < out->columns.firsts[c + 1]; f++)
                values[c] = fmaxf(values[c], of_features[f]);
    }
}
