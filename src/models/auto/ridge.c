/* The candidate `diffusion`: Bayesian linear regression on each patient's normal scores and on
 * their mean among its neighbours, fitted twice. The targets and the noise have variance 1. The
 * constants were fitted once, over many diseases and cohorts: docs/default-model.md. */
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"
#include "models/auto/lesson.h"

/* The prior variance of the whole score in each fit. */
static const float first_variance = 0.05f, second_variance = 0.16f;
/* What a column gains when the labels single it out. */
static const float lone_variance = 0.08f;
static const float constant_variance = 0.01f;
/* The ill are the outliers, and so are fewer in the cohort than in a balanced set of labels. The
 * prior log-odds that they are the positive class, and not the other, are twice `positive_lead`. */
static const float lean_mean = 0.1f, lean_variance = 0.01f, minority_shift = 0.6f;
static const float positive_lead = 0.7f;
/* The score that --higher and --lower describe. */
static const float hint_mean = 0.35f, hint_variance = 0.06f;
/* A neighbourhood's mean is about this fraction of the patient's own value. */
static const float near_follows = 0.5f;

/* The terms after each column's own and near ones. The target is carried along as one. */
enum { CONSTANT, LEAN, HINT, TARGET, EXTRA_TERMS };

typedef struct {
    const kith_lesson *lesson;
    int32_t extras;             /* where the extra terms begin */
    kith_matrix terms;          /* rows x terms, or fewer rows with the same products */
    float *variances, *weights; /* of each term */
    float *pulls, *precisions;  /* x'K^-1 (y - prior mean) and x'K^-1 x, for each term x */
    float *hint;                /* for each column: its part in the hinted score */
    float *direction, *follows; /* scratch, for each feature */
    float near_variance;        /* against that of a column's own term */
    double evidence;            /* the log-likelihood of the targets under the last prior */
} ridge_fit;

static void scale_hint(const ridge_fit *fit) {
    const kith_lesson *lesson = fit->lesson;
    const int8_t *directions = lesson->settings->directions;
    if (!directions || lesson->class_count != 2) return;
    for (int32_t f = 0; f < lesson->space->points.columns; f++) fit->direction[f] = directions[f];
    const double variance = kith_score_variance(lesson->space, fit->direction, fit->follows);
    const float scale = (float)(1 / sqrt(variance + 1e-9) / (1 + near_follows));
    for (int32_t c = 0; c < lesson->columns; c++)
        fit->hint[c] = scale * fit->direction[lesson->features[c]];
}

/* terms x rows */
static void fill_terms(const ridge_fit *fit, const kith_matrix *terms) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_lesson *lesson = fit->lesson;
    const int32_t rows = lesson->rows;
    const size_t bytes = (size_t)lesson->columns * (size_t)terms->stride * sizeof(float);
    memcpy(terms->values, lesson->own.values, bytes);
    memcpy(kith_row(terms, lesson->columns), lesson->near.values, bytes);
    float *lean = kith_row(terms, fit->extras + LEAN), *hint = kith_row(terms, fit->extras + HINT);
    for (int32_t c = 0; c < lesson->columns; c++) {
        const float *own = kith_row(&lesson->own, c);
        dense->add_scaled(rows, lesson->space->lean[lesson->features[c]], own, lean);
        if (fit->hint[c] == 0) continue;
        dense->add_scaled(rows, fit->hint[c], own, hint);
        dense->add_scaled(rows, fit->hint[c], kith_row(&lesson->near, c), hint);
    }
    const double share = lesson->share, deviation = sqrt(share * (1 - share));
    for (int32_t i = 0; i < rows; i++) {
        kith_row(terms, fit->extras + CONSTANT)[i] = 1;
        kith_row(terms, fit->extras + TARGET)[i] =
            (float)((lesson->targets[i] - share) / deviation);
    }
}

/* The fit reads the terms only through their products, so the Cholesky factor of those can stand in
 * for any larger number of rows. */
static kith_matrix fewest_rows(const kith_matrix *terms, kith_arena *arena) {
    if (terms->columns <= terms->rows) return kith_transposed(arena, terms);
    const kith_matrix products = kith_gram(arena, terms, NULL);
    if (!arena->failed) kith_cholesky(&products, 1e-3f * (float)terms->columns);
    return kith_transposed(arena, &products);
}

/* Both stories, that the class holds the outliers and that the rest do, have the same covariance,
 * so their posterior mixture is one fit with a prior mean between the two. */
static void choose_side(ridge_fit *fit, const kith_matrix *whitened, float *residuals) {
    static const float trust = 0.4f; /* the model is rough, so its evidence is tempered */
    const kith_lesson *lesson = fit->lesson;
    const float balance = fmaxf(0, 1 - 4 * fabsf((float)lesson->share - 0.5f));
    float *means = fit->weights + fit->extras;
    means[HINT] = hint_mean;
    means[LEAN] = lesson->class_count == 2 ? lean_mean : 0;
    means[CONSTANT] = lesson->class_count == 2 ? -minority_shift * balance : 0;
    float evidence = 0;
    for (int32_t i = 0; i < whitened->rows; i++) {
        const float *row = kith_row(whitened, i) + fit->extras;
        evidence += (row[TARGET] - means[HINT] * row[HINT]) *
                    (means[LEAN] * row[LEAN] + means[CONSTANT] * row[CONSTANT]);
    }
    const float side =
        tanhf((lesson->settings->has_positive ? positive_lead : 0) + trust * evidence);
    means[LEAN] *= side;
    means[CONSTANT] *= side;
    for (int32_t i = 0; i < whitened->rows; i++) {
        const float *row = kith_row(whitened, i) + fit->extras;
        residuals[i] = row[TARGET] - kith_dense()->dot(TARGET, means, row);
    }
}

/* The posterior mean of the weights under fit->variances. */
static kith_status solve(ridge_fit *fit, kith_arena *arena, kith_error *error) {
    const kith_matrix *terms = &fit->terms;
    const size_t bytes = (size_t)terms->stride * sizeof(float);
    const kith_matrix covariance = kith_gram(arena, terms, fit->variances);
    const kith_matrix whitened = kith_new_matrix(arena, terms->rows, terms->columns);
    float *residuals = KITH_NEW(arena, float, terms->rows);
    if (arena->failed) return kith_out_of_memory(error);
    memcpy(whitened.values, terms->values, (size_t)terms->rows * bytes);
    kith_cholesky(&covariance, 1);
    kith_solve_lower(&covariance, &whitened);

    memset(fit->weights, 0, bytes);
    memset(fit->precisions, 0, bytes);
    choose_side(fit, &whitened, residuals);
    fit->evidence = -kith_dense()->dot(terms->rows, residuals, residuals) / 2;
    for (int32_t i = 0; i < terms->rows; i++) fit->evidence -= logf(kith_row(&covariance, i)[i]);
    kith_rowwise()->sum_columns(&whitened, &whitened, fit->pulls, fit->precisions);
    kith_combine_rows(&whitened, residuals, fit->pulls);
    for (int32_t t = 0; t < terms->columns; t++)
        fit->weights[t] += fit->variances[t] * fit->pulls[t];
    return KITH_OK;
}

/* The weight of a column's own score, and of its neighbourhood's, once the extra terms are folded
 * back into the columns. */
static float own_weight(const ridge_fit *fit, int32_t c) {
    const float *extra = fit->weights + fit->extras;
    const float lean = fit->lesson->space->lean[fit->lesson->features[c]];
    return fit->weights[c] + extra[LEAN] * lean + extra[HINT] * fit->hint[c];
}

static float near_weight(const ridge_fit *fit, int32_t c) {
    return fit->weights[fit->lesson->columns + c] + fit->weights[fit->extras + HINT] * fit->hint[c];
}

/* Shares out `total` among the columns, in proportion to their variances so far. */
static void share_variance(const ridge_fit *fit, float total) {
    const int32_t columns = fit->lesson->columns;
    float sum = 0;
    for (int32_t c = 0; c < columns; c++) sum += fit->variances[c];
    for (int32_t c = 0; c < columns; c++) {
        fit->variances[c] *= total / sum;
        fit->variances[columns + c] = fit->near_variance * fit->variances[c];
    }
}

/* The unlabelled rows say which columns follow the first score. The wider the table, the less is
 * left for each of the others. */
static void favour_followers(const ridge_fit *fit) {
    const kith_lesson *lesson = fit->lesson;
    const float least = fminf(fmaxf(6 / (float)lesson->columns, 0.05f), 0.15f);
    for (int32_t c = 0; c < lesson->columns; c++)
        fit->direction[lesson->features[c]] =
            own_weight(fit, c) + near_follows * near_weight(fit, c);
    const double variance = kith_score_variance(lesson->space, fit->direction, fit->follows);
    for (int32_t c = 0; c < lesson->columns; c++) {
        const float covariance = fit->follows[lesson->features[c]];
        fit->variances[c] *= least + (float)(covariance * covariance / (variance + 1e-12));
    }
    share_variance(fit, second_variance);
}

/* A column that explains what the first fit left over is freed from the prior's low opinion. */
static void favour_lone_columns(const ridge_fit *fit) {
    const int32_t columns = fit->lesson->columns;
    const float prior_log_odds = -0.6f - logf((float)fit->lesson->space->points.columns);
    float *chances = fit->pulls, total = 1;
    for (int32_t c = 0; c < columns; c++) {
        const float evidence = fit->pulls[c] * fit->pulls[c] / (fit->precisions[c] + 2) / 4;
        total += chances[c] = kith_logistic(prior_log_odds + evidence);
    }
    for (int32_t c = 0; c < columns; c++) fit->variances[c] += lone_variance * chances[c] / total;
}

/* Turns the regression into log-odds as a linear discriminant does. Several classes share one
 * residual variance, or the class that is easiest to tell would drown the others. */
static void write_formula(const ridge_fit *fit, const kith_matrix *terms, float *scores,
                          kith_formula *formula) {
    const kith_lesson *lesson = fit->lesson;
    const double most_explained = lesson->class_count == 2 ? 0.7 : 0;
    fit->weights[fit->extras + CONSTANT] = 0;
    kith_combine_rows(terms, fit->weights, scores);
    double mean = 0, squares = 0;
    for (int32_t i = 0; i < lesson->rows; i++) {
        mean += (double)scores[i] / lesson->rows;
        squares += (double)scores[i] * scores[i] / lesson->rows;
    }
    const double unexplained = 1 - fmin(squares - mean * mean, most_explained);
    const float scale = (float)(1 / sqrt(lesson->share * (1 - lesson->share)) / unexplained);
    for (int32_t c = 0; c < lesson->columns; c++) {
        kith_row(&formula->weights, KITH_OWN)[lesson->features[c]] = scale * own_weight(fit, c);
        kith_row(&formula->weights, KITH_NEAR)[lesson->features[c]] = scale * near_weight(fit, c);
    }
    kith_row(&formula->weights, KITH_CONSTANT)[0] =
        kith_log_odds(lesson->share) - scale * (float)mean;
}

static kith_status fit_twice(ridge_fit *fit, const kith_monitor *monitor, kith_error *error) {
    const kith_lesson *lesson = fit->lesson;
    KITH_TRY(kith_poll(monitor, error));
    for (int32_t c = 0; c < lesson->columns; c++)
        fit->variances[c] = powf(lesson->space->scales[lesson->features[c]], 2);
    share_variance(fit, first_variance);
    fit->variances[fit->extras + CONSTANT] = constant_variance;
    fit->variances[fit->extras + LEAN] = lean_variance;
    fit->variances[fit->extras + HINT] = hint_variance;
    kith_arena arena = {0};
    kith_status status = solve(fit, &arena, error);
    if (status == KITH_OK) {
        favour_followers(fit);
        favour_lone_columns(fit);
        status = solve(fit, &arena, error);
    }
    kith_arena_free(&arena);
    return status;
}

/* The user's links may say nothing, or far more than similarity does. The labels choose. */
static kith_status weigh_own_graph(ridge_fit *fit, kith_arena *arena, const kith_monitor *monitor,
                                   kith_error *error) {
    static const float trusts[] = {1, 0, 4};
    float *kept = KITH_NEW(arena, float, fit->terms.stride);
    if (!kept) return kith_out_of_memory(error);
    double best = -INFINITY;
    for (int32_t i = 0; i < KITH_COUNT(trusts); i++) {
        fit->near_variance = trusts[i] * KITH_NEAR_VARIANCE;
        KITH_TRY(fit_twice(fit, monitor, error));
        if (fit->evidence <= best) continue;
        best = fit->evidence;
        memcpy(kept, fit->weights, (size_t)fit->terms.stride * sizeof *kept);
    }
    fit->weights = kept;
    return KITH_OK;
}

kith_status kith_learn_diffusion(const kith_lesson *lesson, kith_arena *arena,
                                 kith_formula *formula, const kith_monitor *monitor,
                                 kith_error *error) {
    const int32_t count = 2 * lesson->columns + EXTRA_TERMS, padded = kith_padded(count);
    const kith_matrix terms = kith_new_matrix(arena, count, lesson->rows);
    float *scores = KITH_NEW(arena, float, terms.stride);
    ridge_fit fit = {.lesson = lesson,
                     .extras = 2 * lesson->columns,
                     .near_variance = KITH_NEAR_VARIANCE,
                     .variances = KITH_NEW(arena, float, padded),
                     .weights = KITH_NEW(arena, float, padded),
                     .pulls = KITH_NEW(arena, float, padded),
                     .precisions = KITH_NEW(arena, float, padded),
                     .hint = KITH_NEW(arena, float, lesson->columns),
                     .direction = KITH_NEW(arena, float, lesson->space->points.stride),
                     .follows = KITH_NEW(arena, float, lesson->space->points.stride)};
    if (arena->failed) return kith_out_of_memory(error);
    scale_hint(&fit);
    fill_terms(&fit, &terms);
    fit.terms = fewest_rows(&terms, arena);
    if (arena->failed) return kith_out_of_memory(error);

    if (lesson->space->graph.rows && !lesson->space->similarity)
        KITH_TRY(weigh_own_graph(&fit, arena, monitor, error));
    else
        KITH_TRY(fit_twice(&fit, monitor, error));
    write_formula(&fit, &terms, scores, formula);
    return KITH_OK;
}
