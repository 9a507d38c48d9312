#include "models/additive.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"

static const char WEIGHTS[] = "additive.weights";

/* A feature's line is a weighted sum of its value, clipped in these ways. All are 0 at the centre,
 * and none rests on a few extreme patients. */
enum { TERMS = 4 };
static const float LOWS[TERMS] = {-4, -1.5f, -0.5f, 0}, HIGHS[TERMS] = {4, 1.5f, 0.5f, 4};

static const float RIDGE = 4;

static float term_of(float value, int32_t term) {
    return value < LOWS[term] ? LOWS[term] : value > HIGHS[term] ? HIGHS[term] : value;
}

/* `model` is classes x (features x TERMS). */
static float line_at(const kith_matrix *model, int32_t k, int32_t feature, float value) {
    const float *weights = kith_row(model, k) + (int64_t)feature * TERMS;
    float sum = 0;
    for (int32_t term = 0; term < TERMS; term++) sum += weights[term] * term_of(value, term);
    return sum;
}

static kith_status load(const kith_store *fitted, int32_t class_count, const kith_query *query,
                        kith_matrix *model, kith_error *error) {
    *model = kith_store_get_matrix(fitted, WEIGHTS, class_count, query->guests->columns * TERMS);
    if (model->values) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: it lacks its weights");
}

/* Without a cohort there are no members, so every query is of guests. */
static kith_status score(const kith_model *self, const kith_model_data *data,
                         const kith_store *fitted, int32_t class_count, const kith_query *query,
                         float *logits, const kith_monitor *monitor, kith_error *error) {
    (void)self, (void)data;
    kith_matrix model;
    KITH_TRY(load(fitted, class_count, query, &model, error));
    for (int32_t row = 0; row < query->count; row++) {
        KITH_TRY(kith_poll(monitor, error));
        const float *values = kith_row(query->guests, row);
        for (int32_t k = 0; k < class_count; k++) {
            double sum = 0;
            for (int32_t f = 0; f < query->guests->columns; f++)
                sum += line_at(&model, k, f, values[f]);
            *logits++ = (float)sum;
        }
    }
    return KITH_OK;
}

static kith_status attribute(const kith_model *self, const kith_model_data *data,
                             const kith_store *fitted, int32_t class_count, const kith_query *query,
                             const kith_attribution *out, const kith_monitor *monitor,
                             kith_error *error) {
    (void)self, (void)data;
    kith_matrix model;
    KITH_TRY(load(fitted, class_count, query, &model, error));
    const float *contrast = out->contrasts;
    for (int32_t row = 0; row < query->count; row++) {
        KITH_TRY(kith_poll(monitor, error));
        const float *values = kith_row(query->guests, row);
        for (int32_t k = 0; k < class_count; k++, contrast++)
            for (int32_t f = 0; f < query->guests->columns; f++)
                kith_row(&out->own, row)[f] += *contrast * line_at(&model, k, f, values[f]);
    }
    return KITH_OK;
}

static json_t *describe(const kith_store *fitted) {
    (void)fitted;
    return json_object();
}

const kith_model kith_additive = {.name = "shareable",
                                  .summary =
                                      "a curve for each column; it holds no patient's values",
                                  .score = score,
                                  .attribute = attribute,
                                  .describe = describe};

static void normalise(float *shares, int32_t count) {
    float total = 0;
    for (int32_t f = 0; f < count; f++) total += shares[f] = fmaxf(shares[f], 0);
    for (int32_t f = 0; f < count && total > 0; f++) shares[f] /= total;
}

kith_status kith_fit_additive(const kith_matrix *features, const int32_t *rows, int32_t count,
                              const float *targets, int32_t class_count, kith_store *fitted,
                              double *constants, float *shares, kith_error *error) {
    const kith_dense_kernels *dense = kith_dense();
    const int32_t terms = features->columns * TERMS;
    const kith_matrix model = kith_store_add_matrix(fitted, WEIGHTS, class_count, terms);
    kith_arena arena = {0};
    const kith_matrix design = kith_new_matrix(&arena, terms, count);
    float *means = KITH_NEW(&arena, float, terms), *pulls = KITH_NEW(&arena, float, terms);
    float *target = KITH_NEW(&arena, float, count);
    for (int32_t t = 0; t < terms && !arena.failed; t++) {
        for (int32_t i = 0; i < count; i++)
            kith_row(&design, t)[i] = term_of(kith_row(features, rows[i])[t / TERMS], t % TERMS);
        means[t] = kith_centre(count, kith_row(&design, t));
    }
    const kith_matrix gram = arena.failed ? design : kith_gram(&arena, &design, NULL);
    const bool ready = !arena.failed && !fitted->arena.failed;
    if (ready) kith_cholesky(&gram, RIDGE);

    for (int32_t k = 0; ready && k < class_count; k++) {
        float *weights = kith_row(&model, k);
        for (int32_t i = 0; i < count; i++) target[i] = targets[(int64_t)rows[i] * class_count + k];
        const float mean = kith_centre(count, target);
        for (int32_t t = 0; t < terms; t++)
            weights[t] = pulls[t] = dense->dot(count, kith_row(&design, t), target);
        kith_solve_cholesky(&gram, weights);
        constants[k] = mean - dense->dot(terms, weights, means);
        /* A term's covariance with the fitted values is its pull, less what the ridge holds back.
         */
        for (int32_t t = 0; shares && t < terms; t++)
            shares[t / TERMS] += weights[t] * (pulls[t] - RIDGE * weights[t]);
    }
    if (shares) normalise(shares, features->columns);
    kith_arena_free(&arena);
    return ready ? KITH_OK : kith_out_of_memory(error);
}
