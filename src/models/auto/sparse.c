/* The candidate `sparse`: logistic regression that learns from the labels how many of its terms
 * matter, and how much. Each weight's prior is a mixture of normals, whose shares are fitted along
 * with the weights by variational coordinate ascent (Kim, Wang, Carbonetto and Stephens 2024).
 *
 * Its terms are each column's normal score, what the raw value adds to that, and the products of
 * two columns that explain more of the residuals than chance could among so many. */
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"
#include "models/auto/lesson.h"

enum { SCORES, TAILS, PRODUCTS, KINDS };
enum { SPREADS = 6, MOST_PAIRS = 32, STEPS = 4, SWEEPS = 3 };
static const float variances[SPREADS] = {0, 0.0032f, 0.016f, 0.08f, 0.4f, 2};
static const float prior_shares[SPREADS] = {0.5f, 0.25f, 0.13f, 0.06f, 0.04f, 0.02f};
static const float prior_count = 2, least_curvature = 0.01f;

typedef struct {
    const kith_lesson *lesson;
    kith_matrix terms;    /* terms x rows. Its `rows` grows as pairs are found */
    kith_matrix weighted; /* the terms, times `roots` and centred */
    float *weights, *means, *norms, constant;
    float *slopes; /* for each column: the part of the raw value that its score accounts for */
    float *log_odds, *roots, *residuals; /* for each row; `roots` are of the loss's curvature */
    float shares[KINDS][SPREADS];
    kith_pair pairs[MOST_PAIRS]; /* of the lesson's columns, weighed by their evidence */
    int32_t pair_count;
} sparse_fit;

static void fill_terms(const sparse_fit *fit) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_lesson *lesson = fit->lesson;
    const int32_t rows = lesson->rows;
    for (int32_t c = 0; c < lesson->columns; c++) {
        const float *own = kith_row(&lesson->own, c), *raw = kith_row(&lesson->raw, c);
        float *tail = kith_row(&fit->terms, lesson->columns + c);
        memcpy(kith_row(&fit->terms, c), own, (size_t)rows * sizeof(float));
        for (int32_t i = 0; i < rows; i++) tail[i] = kith_clipped(raw[i], KITH_RAW_LIMIT);
        fit->slopes[c] = dense->dot(rows, tail, own) / (dense->dot(rows, own, own) + 1e-6f);
        dense->add_scaled(rows, -fit->slopes[c], own, tail);
    }
}

/* Replaces the logistic loss by weighted least squares, and settles the constant. */
static void linearise(sparse_fit *fit) {
    const kith_dense_kernels *dense = kith_dense();
    const int32_t rows = fit->lesson->rows;
    for (int32_t i = 0; i < rows; i++) {
        const float risk = kith_logistic(fit->log_odds[i]);
        fit->roots[i] = sqrtf(fmaxf(risk * (1 - risk), least_curvature));
        fit->residuals[i] = (fit->lesson->targets[i] - risk) / fit->roots[i];
    }
    const float curvature = dense->dot(rows, fit->roots, fit->roots);
    const float step = dense->dot(rows, fit->roots, fit->residuals) / curvature;
    fit->constant += step;
    dense->add_scaled(rows, -step, fit->roots, fit->residuals);
    for (int32_t t = 0; t < fit->terms.rows; t++) {
        const kith_matrix from = {1, rows, fit->terms.stride, kith_row(&fit->terms, t)};
        const kith_matrix to = {1, rows, fit->terms.stride, kith_row(&fit->weighted, t)};
        kith_rowwise()->scale_columns(&from, fit->roots, NULL, &to, false);
        fit->means[t] = dense->dot(to.stride, to.values, fit->roots) / curvature;
        dense->add_scaled(to.stride, -fit->means[t], fit->roots, to.values);
        fit->norms[t] = dense->dot(to.stride, to.values, to.values);
    }
}

/* A weight's posterior mean. It adds the chance of each spread to `counts`. */
static float shrink(float pull, float norm, const float *shares, float *counts) {
    float posterior[SPREADS], chances[SPREADS], total = 0, mean = 0;
    for (int32_t s = 0; s < SPREADS; s++) posterior[s] = variances[s] / (1 + variances[s] * norm);
    for (int32_t s = 0; s < SPREADS; s++) {
        const float evidence = pull * pull * (posterior[s] - posterior[SPREADS - 1]) / 2;
        total += chances[s] = shares[s] * expf(evidence) / sqrtf(1 + variances[s] * norm);
    }
    for (int32_t s = 0; s < SPREADS; s++) {
        counts[s] += chances[s] / total;
        mean += chances[s] / total * posterior[s] * pull;
    }
    return mean;
}

static void sweep(sparse_fit *fit, int32_t kind) {
    const kith_dense_kernels *dense = kith_dense();
    const int32_t first = kind * fit->lesson->columns, length = fit->terms.stride;
    const int32_t count = kind == PRODUCTS ? fit->pair_count : fit->lesson->columns;
    float counts[SPREADS] = {0};
    for (int32_t t = first; t < first + count; t++) {
        const float *term = kith_row(&fit->weighted, t);
        const float pull =
            dense->dot(length, term, fit->residuals) + fit->norms[t] * fit->weights[t];
        const float step = shrink(pull, fit->norms[t], fit->shares[kind], counts) - fit->weights[t];
        fit->weights[t] += step;
        fit->constant -= step * fit->means[t];
        dense->add_scaled(length, -step, term, fit->residuals);
    }
    for (int32_t s = 0; s < SPREADS; s++)
        fit->shares[kind][s] =
            (counts[s] + prior_count * prior_shares[s]) / ((float)count + prior_count);
}

static kith_status descend(sparse_fit *fit, const kith_monitor *monitor, kith_error *error) {
    for (int32_t step = 0; step < STEPS; step++) {
        linearise(fit);
        for (int32_t turn = 0; turn < SWEEPS * KINDS; turn++) {
            KITH_TRY(kith_poll(monitor, error));
            sweep(fit, turn % KINDS);
        }
        kith_combine_rows(&fit->terms, fit->weights, fit->log_odds);
        for (int32_t i = 0; i < fit->lesson->rows; i++) fit->log_odds[i] += fit->constant;
    }
    return KITH_OK;
}

/* Keeps the strongest pairs, in falling order. */
static void offer_pair(sparse_fit *fit, kith_pair pair) {
    int32_t place = fit->pair_count;
    if (place < MOST_PAIRS) fit->pair_count++;
    for (; place > 0 && fit->pairs[place - 1].weight < pair.weight; place--)
        if (place < MOST_PAIRS) fit->pairs[place] = fit->pairs[place - 1];
    if (place < MOST_PAIRS) fit->pairs[place] = pair;
}

/* Two matrix products give the score test of every pair at once. */
static kith_status find_pairs(sparse_fit *fit, kith_arena *arena, kith_error *error) {
    const kith_lesson *lesson = fit->lesson;
    kith_matrix own = lesson->own, squares = fit->weighted;
    own.rows = squares.rows = (int32_t)kith_min(own.rows, KITH_LEADING_COLUMNS);
    float *noise = fit->roots;
    for (int32_t i = 0; i < lesson->rows; i++) {
        const float risk = kith_logistic(fit->log_odds[i]);
        fit->residuals[i] = lesson->targets[i] - risk;
        noise[i] = (risk * (1 - risk) + fit->residuals[i] * fit->residuals[i]) / 2;
    }
    for (int64_t i = 0; i < (int64_t)own.rows * own.stride; i++)
        squares.values[i] = own.values[i] * own.values[i];
    const kith_matrix pulls = kith_gram(arena, &own, fit->residuals);
    const kith_matrix spreads = kith_gram(arena, &squares, noise);
    if (arena->failed) return kith_out_of_memory(error);

    const float by_chance = 2 * logf(1 + (float)own.rows * (float)(own.rows + 1) / 2);
    for (int32_t a = 0; a < own.rows; a++)
        for (int32_t b = 0; b <= a; b++) {
            const float pull = kith_row(&pulls, a)[b];
            const float evidence = pull * pull / (kith_row(&spreads, a)[b] + 1);
            if (evidence > by_chance) offer_pair(fit, (kith_pair){a, b, evidence});
        }
    for (int32_t p = 0; p < fit->pair_count; p++) {
        const float *a = kith_row(&own, fit->pairs[p].first);
        const float *b = kith_row(&own, fit->pairs[p].second);
        float *product = kith_row(&fit->terms, fit->terms.rows++);
        for (int32_t i = 0; i < lesson->rows; i++) product[i] = a[i] * b[i];
    }
    return KITH_OK;
}

static kith_status write_formula(const sparse_fit *fit, kith_formula *formula, kith_error *error) {
    const int32_t columns = fit->lesson->columns, *features = fit->lesson->features;
    kith_row(&formula->weights, KITH_CONSTANT)[0] = fit->constant;
    for (int32_t c = 0; c < columns; c++) {
        const float tail = fit->weights[columns + c];
        kith_row(&formula->weights, KITH_OWN)[features[c]] =
            fit->weights[c] - tail * fit->slopes[c];
        kith_row(&formula->weights, KITH_RAW)[features[c]] = tail;
    }
    for (int32_t p = 0; p < fit->pair_count; p++) {
        const kith_pair pair = {features[fit->pairs[p].first], features[fit->pairs[p].second],
                                fit->weights[PRODUCTS * columns + p]};
        if (!kith_add_pair(formula, pair)) return kith_out_of_memory(error);
    }
    return KITH_OK;
}

kith_status kith_learn_sparse(const kith_lesson *lesson, kith_arena *arena, kith_formula *formula,
                              const kith_monitor *monitor, kith_error *error) {
    const int32_t most = PRODUCTS * lesson->columns + MOST_PAIRS, padded = lesson->own.stride;
    sparse_fit fit = {.lesson = lesson,
                      .terms = kith_new_matrix(arena, most, lesson->rows),
                      .weighted = kith_new_matrix(arena, most, lesson->rows),
                      .weights = KITH_NEW(arena, float, most),
                      .means = KITH_NEW(arena, float, most),
                      .norms = KITH_NEW(arena, float, most),
                      .constant = kith_log_odds(lesson->share),
                      .slopes = KITH_NEW(arena, float, lesson->columns),
                      .log_odds = KITH_NEW(arena, float, padded),
                      .roots = KITH_NEW(arena, float, padded),
                      .residuals = KITH_NEW(arena, float, padded)};
    if (arena->failed) return kith_out_of_memory(error);
    fit.terms.rows -= MOST_PAIRS;
    fill_terms(&fit);
    for (int32_t kind = 0; kind < KINDS; kind++)
        memcpy(fit.shares[kind], prior_shares, sizeof prior_shares);
    for (int32_t i = 0; i < lesson->rows; i++) fit.log_odds[i] = fit.constant;

    KITH_TRY(descend(&fit, monitor, error));
    KITH_TRY(find_pairs(&fit, arena, error));
    KITH_TRY(descend(&fit, monitor, error));
    return write_formula(&fit, formula, error);
}
