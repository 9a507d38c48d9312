#include "hyper/learner.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"

enum { UNITS = KITH_LEARNER_UNITS, BATCH = 192, EPOCHS = 8, FEWEST_STEPS = 500 };
enum { BIASES = 3, OUTPUTS = 2, OFFSET = 1 }; /* rows of the weights, counted from the end */
static const float RATE = 0.01f, PRIOR = 3;   /* the precision of a weight's prior */
static const kith_activation RELU = {KITH_RELU};

static float *row_from_end(const kith_matrix *weights, int32_t row) {
    return kith_row(weights, weights->rows - row);
}

void kith_apply_learner(const kith_learner *learner, const kith_matrix *rows, float *units,
                        float *logits) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *weights = &learner->weights;
    dense->multiply(&(kith_product){rows->rows, UNITS, rows->columns, rows->values, rows->stride, 1,
                                    weights->values, UNITS, units, UNITS,
                                    row_from_end(weights, BIASES)});
    kith_rowwise()->activate(&RELU, (int64_t)rows->rows * UNITS, units, units);
    for (int32_t r = 0; r < rows->rows; r++)
        logits[r] = dense->dot(UNITS, units + r * UNITS, row_from_end(weights, OUTPUTS)) +
                    *row_from_end(weights, OFFSET);
}

/* The spread has a floor, lest a column that is nearly constant be blown up. */
static void standardise(const kith_matrix *rows, double *sums, float *scales, float *shifts) {
    double *squares = sums + rows->columns;
    for (int32_t r = 0; r < rows->rows; r++)
        for (int32_t c = 0; c < rows->columns; c++) {
            const double value = kith_row(rows, r)[c];
            sums[c] += value;
            squares[c] += value * value;
        }
    for (int32_t c = 0; c < rows->columns; c++) {
        const double mean = sums[c] / rows->rows;
        scales[c] = (float)(1 / (0.1 + sqrt(fmax(0, squares[c] / rows->rows - mean * mean))));
        shifts[c] = (float)-mean * scales[c];
    }
    kith_rowwise()->scale_columns(rows, scales, shifts, rows, false);
}

typedef struct {
    kith_matrix batch, gradient, first_moments, second_moments;
    float units[BATCH * UNITS], logits[BATCH];
    int32_t truth[BATCH];
} training;

static void find_gradient(const kith_learner *learner, training *work) {
    const kith_matrix *gradient = &work->gradient;
    const float *outputs = row_from_end(&learner->weights, OUTPUTS);
    float *d_biases = row_from_end(gradient, BIASES), *d_outputs = row_from_end(gradient, OUTPUTS);
    kith_apply_learner(learner, &work->batch, work->units, work->logits);
    memset(d_biases, 0, sizeof(float) * BIASES * UNITS);
    for (int32_t r = 0; r < BATCH; r++) {
        const float slope = (kith_logistic(work->logits[r]) - (float)work->truth[r]) / BATCH;
        float *units = work->units + r * UNITS;
        *row_from_end(gradient, OFFSET) += slope;
#pragma omp simd
        for (int32_t u = 0; u < UNITS; u++) {
            d_outputs[u] += slope * units[u];
            units[u] = (float)(units[u] > 0) * slope * outputs[u];
            d_biases[u] += units[u];
        }
    }
    kith_dense()->multiply(&(kith_product){work->batch.columns, UNITS, BATCH, work->batch.values, 1,
                                           work->batch.stride, work->units, UNITS, gradient->values,
                                           UNITS});
}

static kith_status descend(const kith_matrix *rows, const int32_t *truth, kith_random *random,
                           const kith_learner *learner, training *work, const kith_monitor *monitor,
                           kith_error *error) {
    const int32_t steps = (int32_t)kith_max(FEWEST_STEPS, (int64_t)rows->rows * EPOCHS / BATCH);
    for (int32_t step = 0; step < steps; step++) {
        const float done = (float)step / (float)steps;
        KITH_TRY(kith_progress(monitor, "blending", done, error));
        for (int32_t r = 0; r < BATCH; r++) {
            const int32_t drawn = kith_below(random, rows->rows);
            memcpy(kith_row(&work->batch, r), kith_row(rows, drawn), sizeof(float) * rows->stride);
            work->truth[r] = truth[drawn];
        }
        const uint64_t mode = kith_flush_denormals();
        find_gradient(learner, work);
        const kith_adam_step adam =
            kith_adam_at(step + 1, RATE * (1 - done), PRIOR / (float)rows->rows);
        kith_rowwise()->adam(&adam, (int64_t)learner->weights.rows * UNITS, work->gradient.values,
                             work->first_moments.values, work->second_moments.values,
                             learner->weights.values);
        kith_restore_float_mode(mode);
    }
    return KITH_OK;
}

static kith_status train(const kith_matrix *rows, const int32_t *truth, uint64_t key,
                         kith_arena *scratch, const kith_learner *learner,
                         const kith_monitor *monitor, kith_error *error) {
    const kith_matrix *weights = &learner->weights;
    training *work = KITH_NEW(scratch, training, 1);
    double *sums = KITH_NEW(scratch, double, 2 * rows->columns);
    float *scales = KITH_NEW(scratch, float, rows->stride);
    float *shifts = KITH_NEW(scratch, float, rows->stride);
    if (scratch->failed) return kith_out_of_memory(error);
    work->batch = kith_new_matrix(scratch, BATCH, rows->columns);
    work->gradient = kith_new_matrix(scratch, weights->rows, UNITS);
    work->first_moments = kith_new_matrix(scratch, weights->rows, UNITS);
    work->second_moments = kith_new_matrix(scratch, weights->rows, UNITS);
    if (scratch->failed) return kith_out_of_memory(error);

    standardise(rows, sums, scales, shifts);
    kith_random random = {key};
    for (int32_t i = 0; i < (weights->rows - OFFSET) * UNITS; i++)
        weights->values[i] = (float)(kith_normal(&random) / sqrt(weights->rows + UNITS));
    KITH_TRY(descend(rows, truth, &random, learner, work, monitor, error));

    /* From here on it takes rows as they come. */
    for (int32_t c = 0; c < rows->columns; c++) {
        kith_dense()->add_scaled(UNITS, shifts[c], kith_row(weights, c),
                                 row_from_end(weights, BIASES));
        kith_scale(UNITS, scales[c], kith_row(weights, c));
    }
    double true_rows = 0;
    for (int32_t r = 0; r < rows->rows; r++) true_rows += truth[r];
    *row_from_end(weights, OFFSET) += (float)log((rows->rows - true_rows) / true_rows);
    return KITH_OK;
}

kith_status kith_train_learner(const kith_matrix *rows, const int32_t *truth, uint64_t key,
                               kith_arena *arena, kith_learner *out, const kith_monitor *monitor,
                               kith_error *error) {
    out->weights = kith_new_matrix(arena, rows->columns + BIASES, UNITS);
    if (arena->failed) return kith_out_of_memory(error);
    kith_arena scratch = {0};
    const kith_status status = train(rows, truth, key, &scratch, out, monitor, error);
    kith_arena_free(&scratch);
    return status;
}
