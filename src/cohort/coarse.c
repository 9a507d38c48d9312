#include "cohort/coarse.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "cohort/scale.h"

typedef struct {
    const kith_cohort *from;
    const int32_t *rows;
    int32_t count;
    float *values; /* room for `count` */
    kith_arena *arena;
} survey;

/* Lists a feature's observed values in self->values, and returns how many there are. */
static int32_t observe(const survey *self, const kith_matrix *features, int32_t feature) {
    int32_t count = 0;
    for (int32_t i = 0; i < self->count; i++) {
        const float value = kith_row(features, self->rows[i])[feature];
        if (!isnan(value)) self->values[count++] = value;
    }
    return count;
}

/* A category's place in its column; -1 if it is missing. */
static int32_t category_of(const kith_cohort *cohort, const kith_cohort_column *column,
                           int32_t row) {
    const float place = kith_column_value(column, kith_row(&cohort->features, row));
    return isnan(place) ? -1 : (int32_t)place;
}

/* One column that may be kept. */
typedef struct {
    kith_cohort_column column;
    const kith_cohort_column *source;
    int32_t *places; /* of each of the source's categories among those that are left, or -1 */
    float relevance;
} candidate;

static void drop_rare_categories(const survey *self, candidate *out) {
    const kith_cohort_column *source = out->source;
    kith_cohort_column *column = &out->column;
    int32_t *counts = out->places = KITH_NEW(self->arena, int32_t, source->category_count);
    column->categories = KITH_NEW(self->arena, const char *, source->category_count);
    column->codes = KITH_NEW(self->arena, double, source->category_count);
    if (self->arena->failed) return;
    for (int32_t i = 0; i < self->count; i++) {
        const int32_t category = category_of(self->from, source, self->rows[i]);
        if (category >= 0) counts[category]++;
    }
    int32_t kept = 0;
    for (int32_t c = 0; c < source->category_count; c++) {
        out->places[c] = counts[c] >= KITH_FEWEST_ALIKE ? kept++ : -1;
        if (out->places[c] < 0) continue;
        column->categories[kept - 1] = source->categories[c];
        column->codes[kept - 1] = source->codes[c];
    }
    column->category_count = kept;
    column->feature_count = kept > 2 ? kept : kept == 2;
}

/* It has no features if too few patients differ in it. */
static candidate consider(const survey *self, const kith_cohort_column *source,
                          const float *relevance) {
    candidate made = {*source, source};
    for (int32_t f = 0; f < source->feature_count; f++)
        made.relevance += relevance[source->first_feature + f];
    if (source->type == KITH_TYPE_CATEGORY) {
        drop_rare_categories(self, &made);
    } else {
        const int32_t count = observe(self, &self->from->features, source->first_feature);
        double mean;
        made.column.feature_count =
            kith_coarse_range(self->values, count, KITH_FEWEST_ALIKE, &mean).deviation > 0;
    }
    return made;
}

static int by_relevance(const void *left, const void *right) {
    const candidate *a = left, *b = right;
    if (a->relevance != b->relevance) return a->relevance > b->relevance ? -1 : 1;
    return (a->source > b->source) - (a->source < b->source);
}

static void encode(const kith_cohort *from, const candidate *chosen, const kith_matrix *features) {
    const kith_cohort_column *column = &chosen->column;
    const int32_t unnamed = column->category_count - column->feature_count;
    for (int32_t row = 0; row < from->rows; row++) {
        float *to = kith_row(features, row) + column->first_feature;
        if (column->type != KITH_TYPE_CATEGORY) {
            *to = kith_row(&from->features, row)[chosen->source->first_feature];
            continue;
        }
        const int32_t category = category_of(from, chosen->source, row);
        const int32_t place = category < 0 ? -1 : chosen->places[category];
        for (int32_t f = 0; f < column->feature_count; f++)
            to[f] = place < 0 ? NAN : (float)(place == unnamed + f);
    }
}

static void standardise(const survey *self, const kith_coarse_cohort *out) {
    const kith_matrix *features = &out->cohort.features;
    for (int32_t f = 0; f < features->columns; f++) {
        out->ranges[f] = kith_coarse_range(self->values, observe(self, features, f),
                                           KITH_FEWEST_ALIKE, &out->scale[f]);
        out->scale[features->columns + f] = out->ranges[f].deviation;
    }
    kith_apply_scale(out->scale, features, features);
    kith_zero_missing(features);
}

kith_status kith_coarsen(const kith_cohort *cohort, const float *relevance, int32_t most_features,
                         const int32_t *rows, int32_t count, kith_arena *arena,
                         kith_coarse_cohort *out, kith_error *error) {
    const survey self = {cohort, rows, count, KITH_NEW(arena, float, count), arena};
    candidate *candidates = KITH_NEW(arena, candidate, cohort->column_count);
    int32_t found = 0, features = 0;
    for (int32_t c = 0; c < cohort->column_count && !arena->failed; c++)
        if (!cohort->columns[c].dropped)
            candidates[found++] = consider(&self, &cohort->columns[c], relevance);
    kith_cohort *coarse = &out->cohort;
    *coarse = (kith_cohort){.rows = cohort->rows,
                            .label = cohort->label,
                            .class_count = cohort->class_count,
                            .class_names = cohort->class_names,
                            .class_codes = cohort->class_codes,
                            .has_positive = cohort->has_positive,
                            .columns = KITH_NEW(arena, kith_cohort_column, found)};
    if (arena->failed) return kith_out_of_memory(error);

    qsort(candidates, (size_t)found, sizeof *candidates, by_relevance);
    for (int32_t c = 0; c < found; c++) {
        kith_cohort_column *column = &candidates[c].column;
        if (column->feature_count == 0 || features + column->feature_count > most_features)
            continue;
        column->first_feature = features;
        features += column->feature_count;
        coarse->columns[coarse->column_count] = *column;
        candidates[coarse->column_count++] = candidates[c];
    }
    coarse->features = kith_new_matrix(arena, cohort->rows, features);
    out->scale = KITH_NEW(arena, double, 2 * (int64_t)features);
    out->ranges = KITH_NEW(arena, kith_range, features);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t c = 0; c < coarse->column_count; c++)
        encode(cohort, &candidates[c], &coarse->features);
    standardise(&self, out);
    return KITH_OK;
}
