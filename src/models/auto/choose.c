#include "models/auto/choose.h"

#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "models/auto/learn.h"
#include "models/auto/lesson.h"

/* Of a larger cohort, a random part is considered; of a wider one, the most promising columns. */
enum { POOL = 4096, MOST_COLUMNS = 512 };
/* The prior is wider and flatter than the model's own, so that the choices explore. */
static const float weighted_variance = 0.64f, flat_variance = 0.4f;
/* Discounts patients whose own score is very uncertain: the oddest teach less than they promise. */
static const float oddness_power = 0.3f;
static const float near_border = 0.95f;

typedef struct {
    kith_space space;
    int32_t count, *rows; /* the pool */
    float *doubts;        /* from 0 to 1: how much a label would tell; 1 while nothing is known */
    bool has_doubts;
    /* terms x pool. The product of two patients' columns is the covariance of their scores. */
    kith_matrix spread;
    float *variances;
    float *reaches;         /* the sum of each patient's squared covariances with all of the pool */
    float *chosen, *pushed; /* scratch, for each term */
    float *covariances, *echoes; /* scratch, for each patient */
} chooser;

/* Gini's impurity of each patient's risks, after the logits are scaled to a spread of about 1: a
 * few labels rank the patients long before they dare to part them. */
static void measure_doubts(const chooser *self, int32_t classes, float *logits, double *means) {
    const int64_t cells = (int64_t)self->count * classes;
    double variance = 1e-9;
    for (int64_t i = 0; i < cells; i++) means[i % classes] += (double)logits[i] / self->count;
    for (int64_t i = 0; i < cells; i++)
        variance += pow(logits[i] - means[i % classes], 2) / self->count;
    const double scale = 1 / sqrt(variance / kith_formula_count(classes));
    for (int64_t i = 0; i < self->count; i++) {
        double sum = 0, squares = 0;
        for (int32_t k = 0; k < classes; k++) {
            const double odds = exp(means[k] + scale * (logits[i * classes + k] - means[k]));
            sum += odds;
            squares += odds * odds;
        }
        self->doubts[i] = (float)fmin(2 * (1 - squares / (sum * sum)), 1);
    }
}

static kith_status find_doubts(chooser *self, const kith_model_data *data,
                               const kith_labels *labels, const kith_model_settings *settings,
                               kith_arena *arena, const kith_monitor *monitor, kith_error *error) {
    for (int32_t i = 0; i < self->count; i++) self->doubts[i] = 1;
    for (int32_t i = 1; i < labels->train.count; i++)
        self->has_doubts |= labels->train.classes[i] != labels->train.classes[0];
    if (!self->has_doubts) return KITH_OK;

    const int32_t classes = labels->class_count;
    float *logits = KITH_NEW(arena, float, (int64_t)self->count *classes);
    double *means = KITH_NEW(arena, double, classes);
    if (arena->failed) return kith_out_of_memory(error);
    kith_store fitted = {0};
    const kith_query pool = {.count = self->count, .members = self->rows};
    kith_status status =
        kith_learn_formulas(data, labels, settings, false, &fitted, monitor, error);
    if (status == KITH_OK)
        status = kith_score_formulas(NULL, data, &fitted, classes, &pool, logits, monitor, error);
    kith_store_free(&fitted);
    if (status == KITH_OK) measure_doubts(self, classes, logits, means);
    return status;
}

/* terms x patients, each term times its weight's prior deviation. The last is the constant. */
static kith_matrix scaled_terms(const kith_lesson *lesson, const kith_patients *patients,
                                kith_arena *arena) {
    const int32_t columns = lesson->columns, count = patients->own.rows;
    const kith_matrix own = kith_gather_columns(lesson, &patients->own, NULL, count, arena);
    const kith_matrix near = kith_gather_columns(lesson, &patients->near, NULL, count, arena);
    const kith_matrix terms = kith_new_matrix(arena, 2 * columns + 1, count);
    if (arena->failed) return terms;
    for (int32_t c = 0; c < columns; c++) {
        const float scale = lesson->space->scales[lesson->features[c]];
        const float variance = weighted_variance * scale * scale;
        kith_dense()->add_scaled(count, sqrtf(variance + flat_variance / (float)columns),
                                 kith_row(&own, c), kith_row(&terms, c));
        kith_dense()->add_scaled(count, sqrtf(KITH_NEAR_VARIANCE * variance), kith_row(&near, c),
                                 kith_row(&terms, columns + c));
    }
    for (int32_t i = 0; i < count; i++) kith_row(&terms, 2 * columns)[i] = 1;
    return terms;
}

/* The posterior of the scores, given where the labels are. What they say does not enter. */
static kith_status find_spread(chooser *self, const kith_examples *known,
                               const kith_model_settings *settings, kith_arena *arena,
                               const kith_monitor *monitor, kith_error *error) {
    const kith_query labelled = {.count = known->count, .members = known->rows};
    const kith_query pool = {.count = self->count, .members = self->rows};
    kith_patients examined, open;
    kith_lesson lesson = {.space = &self->space, .settings = settings};
    float *targets = KITH_NEW(arena, float, known->count);
    if (!targets) return kith_out_of_memory(error);
    for (int32_t i = 0; i < known->count; i++) targets[i] = (float)(known->classes[i] > 0);
    KITH_TRY(kith_view_patients(&self->space, &labelled, arena, &examined, monitor, error));
    KITH_TRY(kith_view_patients(&self->space, &pool, arena, &open, monitor, error));
    KITH_TRY(kith_set_lesson(&examined, targets, 0, 0, arena, &lesson, error));
    lesson.columns = (int32_t)kith_min(lesson.columns, MOST_COLUMNS);

    const kith_matrix seen = scaled_terms(&lesson, &examined, arena);
    const kith_matrix precision = kith_gram(arena, &seen, NULL);
    self->spread = scaled_terms(&lesson, &open, arena);
    if (arena->failed) return kith_out_of_memory(error);
    kith_cholesky(&precision, 1);
    kith_solve_lower(&precision, &self->spread);
    return KITH_OK;
}

static kith_status find_reaches(chooser *self, kith_arena *arena, kith_error *error) {
    const kith_matrix *spread = &self->spread;
    const kith_matrix products = kith_gram(arena, spread, NULL);
    const kith_matrix pushed = kith_new_matrix(arena, spread->rows, spread->columns);
    self->chosen = KITH_NEW(arena, float, spread->rows);
    self->pushed = KITH_NEW(arena, float, spread->rows);
    self->variances = KITH_NEW(arena, float, spread->stride);
    self->reaches = KITH_NEW(arena, float, spread->stride);
    self->covariances = KITH_NEW(arena, float, spread->stride);
    self->echoes = KITH_NEW(arena, float, spread->stride);
    if (arena->failed) return kith_out_of_memory(error);
    kith_multiply(products, *spread, NULL, pushed, KITH_REPLACE);
    kith_rowwise()->sum_columns(spread, spread, self->echoes, self->variances);
    kith_rowwise()->sum_columns(spread, &pushed, self->echoes, self->reaches);
    return KITH_OK;
}

/* A patient who has been chosen has a negative doubt. */
static int32_t most_telling(const chooser *self) {
    int32_t best = -1;
    float greatest = 0;
    for (int32_t i = 0; i < self->count; i++) {
        const float doubt = self->doubts[i], variance = fmaxf(self->variances[i], 1e-9f);
        if (doubt < 0) continue;
        const float gain =
            self->reaches[i] * doubt / (1 + doubt * variance) / powf(variance, oddness_power);
        if (best >= 0 && gain <= greatest) continue;
        best = i;
        greatest = gain;
    }
    return best;
}

/* The covariances lose shrink x k k', where k is the patient's covariance with everyone. */
static void examine(const chooser *self, int32_t patient) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *spread = &self->spread;
    const float *k = self->covariances, doubt = self->doubts[patient];
    for (int32_t t = 0; t < spread->rows; t++) self->chosen[t] = kith_row(spread, t)[patient];
    kith_combine_rows(spread, self->chosen, self->covariances);
    for (int32_t t = 0; t < spread->rows; t++)
        self->pushed[t] = dense->dot(spread->stride, kith_row(spread, t), k);
    kith_combine_rows(spread, self->pushed, self->echoes);

    const float total = 1 + doubt * k[patient], shrink = doubt / total;
    const float reach = dense->dot(spread->stride, k, k);
    for (int32_t i = 0; i < self->count; i++) {
        self->variances[i] -= shrink * k[i] * k[i];
        self->reaches[i] -= shrink * k[i] * (2 * self->echoes[i] - shrink * k[i] * reach);
    }
    const float root_shrink = doubt / (total + sqrtf(total));
    for (int32_t t = 0; t < spread->rows; t++)
        dense->add_scaled(spread->stride, -root_shrink * self->chosen[t], k, kith_row(spread, t));
    self->doubts[patient] = -1;
}

static kith_choice describe(const chooser *self, int32_t patient) {
    const float *point = kith_row(&self->space.points, self->rows[patient]);
    int32_t feature = 0;
    for (int32_t f = 1; f < self->space.points.columns; f++)
        if (fabsf(point[f]) > fabsf(point[feature])) feature = f;
    return (kith_choice){self->rows[patient], feature, point[feature] > 0,
                         self->has_doubts && self->doubts[patient] > near_border};
}

static kith_status choose(const kith_model_data *data, const kith_labels *labels,
                          const kith_model_settings *settings, const kith_query *open,
                          int32_t count, kith_choice *choices, kith_arena *arena,
                          const kith_monitor *monitor, kith_error *error) {
    chooser self = {.count = (int32_t)kith_min(open->count, kith_max(POOL, 2 * (int64_t)count)),
                    .rows = KITH_NEW(arena, int32_t, open->count),
                    .doubts = KITH_NEW(arena, float, open->count)};
    if (arena->failed) return kith_out_of_memory(error);
    memcpy(self.rows, open->members, (size_t)open->count * sizeof *self.rows);
    kith_random random = {.key = kith_derive_named(settings->seed, "pool")};
    if (self.count < open->count) kith_shuffle(&random, self.rows, open->count);

    const kith_monitor silent = kith_silenced(monitor);
    KITH_TRY(kith_load_space(data, &self.space, error));
    KITH_TRY(find_doubts(&self, data, labels, settings, arena, &silent, error));
    KITH_TRY(find_spread(&self, &labels->train, settings, arena, monitor, error));
    KITH_TRY(find_reaches(&self, arena, error));
    for (int32_t i = 0; i < count; i++) {
        KITH_TRY(kith_progress(monitor, "choosing", (double)i / count, error));
        const int32_t patient = most_telling(&self);
        choices[i] = describe(&self, patient);
        examine(&self, patient);
    }
    return KITH_OK;
}

kith_status kith_suggest_patients(const kith_model_data *data, const kith_labels *labels,
                                  const kith_model_settings *settings, const kith_query *open,
                                  int32_t count, kith_choice *choices, const kith_monitor *monitor,
                                  kith_error *error) {
    kith_arena arena = {0};
    const kith_status status =
        choose(data, labels, settings, open, count, choices, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}
