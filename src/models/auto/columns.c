#include "models/auto/columns.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sort.h"
#include "base/tasks.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"
#include "models/auto/space.h"

enum { MOST_SAMPLED = 8192, MOST_CORRELATED = 1024 };
static const float score_limit = 3, tail_limit = 4;

typedef struct {
    const kith_matrix *features;
    const kith_column_facts *facts;
    float levels[KITH_KNOTS], normal[KITH_KNOTS]; /* probabilities, and their normal quantiles */
    int32_t *rows;                                /* the sample */
    kith_matrix scores, values;                   /* features x sample, centred */
    float *at_ends; /* the share of each column that is its least or greatest value */
    float *radii;   /* how far each sampled row lies from the middle of the cohort */
} column_study;

float kith_interpolate(const float *knots, const float *scores, float value) {
    const int32_t k = kith_knots_below(knots, value);
    if (k == 0 || value >= knots[k]) return scores[k];
    const float along = (value - knots[k - 1]) / (knots[k] - knots[k - 1]);
    return scores[k - 1] + along * (scores[k] - scores[k - 1]);
}

/* Equal values share the normal score of their middle rank. */
static void place_knots(const column_study *study, const float *sorted, float *knots,
                        float *scores) {
    const int32_t count = study->scores.columns;
    for (int32_t k = 0, first = 0, end = 0; k < KITH_KNOTS; k++) {
        const int32_t rank = (int32_t)(study->levels[k] * (float)count);
        knots[k] = sorted[k == 0 ? 0 : k == KITH_KNOTS - 1 ? count - 1 : rank];
        while (sorted[first] < knots[k]) first++;
        while (end < count && sorted[end] <= knots[k]) end++;
        const float level = (float)(first + end) / (float)(2 * count);
        scores[k] = kith_interpolate(study->levels, study->normal, level);
    }
}

/* Scaled to variance 1 before they are clipped, so a rare flag counts for less than a common one.
 */
static void standardise_knots(const column_study *study, float *scores) {
    double sum = 0, squares = 0, below = 0;
    for (int32_t k = 0; k < KITH_KNOTS; k++) {
        const double upto = k < KITH_KNOTS - 1 ? (study->levels[k] + study->levels[k + 1]) / 2 : 1;
        sum += (upto - below) * scores[k];
        squares += (upto - below) * scores[k] * scores[k];
        below = upto;
    }
    const double deviation = sqrt(fmax(squares - sum * sum, 1e-6));
    for (int32_t k = 0; k < KITH_KNOTS; k++)
        scores[k] = kith_clipped((float)((scores[k] - sum) / deviation), score_limit);
}

static kith_status rank_column(void *user, int64_t column, void *scratch, kith_error *error) {
    (void)error;
    const column_study *study = user;
    const int32_t count = study->scores.columns;
    uint64_t *words = scratch;
    float *sorted = (float *)(words + 2 * count), *values = kith_row(&study->values, column);
    float *scores = kith_row(&study->scores, column);
    float *knots = kith_row(&study->facts->knots, column);
    float *knot_scores = kith_row(&study->facts->knot_scores, column);
    for (int32_t i = 0; i < count; i++) {
        values[i] = kith_row(study->features, study->rows[i])[column];
        words[i] = kith_keyed(values[i], (uint32_t)i);
    }
    kith_sort_keyed(count, words, words + count);
    for (int32_t i = 0; i < count; i++) sorted[i] = values[kith_item_of(words[i])];
    place_knots(study, sorted, knots, knot_scores);
    standardise_knots(study, knot_scores);

    int32_t at_ends = 0;
    for (int32_t i = 0; i < count; i++) {
        at_ends += values[i] == sorted[0] || values[i] == sorted[count - 1];
        scores[i] = kith_interpolate(knots, knot_scores, values[i]);
        values[i] = kith_clipped(values[i], tail_limit);
    }
    study->at_ends[column] = (float)at_ends / (float)count;
    kith_centre(count, values);
    const float mean = kith_centre(count, scores);
    for (int32_t k = 0; k < KITH_KNOTS; k++) knot_scores[k] -= mean;
    return KITH_OK;
}

static void to_correlations(const kith_matrix *gram, float *inverses) {
    for (int32_t a = 0; a < gram->rows; a++) inverses[a] = 1 / sqrtf(kith_row(gram, a)[a] + 1e-6f);
    for (int32_t a = 0; a < gram->rows; a++)
        for (int32_t b = 0; b < gram->rows; b++)
            kith_row(gram, a)[b] = a == b ? 1 : kith_row(gram, a)[b] * inverses[a] * inverses[b];
}

/* Disease is systemic: a column gains weight when it moves a little with many others. It loses
 * weight when it repeats a few, and when it is a flag rather than a measurement. */
static void weigh_columns(const kith_matrix *correlations, const float *at_ends, float *reach,
                          float *scales) {
    static const float little = 0.25f * 0.25f, least_reach = 0.3f, flag_discount = 0.6f;
    const int32_t count = correlations->rows;
    float mean_reach = 1e-6f;
    for (int32_t a = 0; a < count; a++) {
        const float *row = kith_row(correlations, a);
        reach[a] = 0;
        for (int32_t b = 0; b < count; b++)
            if (b != a) reach[a] += row[b] * row[b] / (row[b] * row[b] + little);
        mean_reach += reach[a] / (float)count;
    }
    for (int32_t a = 0; a < count; a++) {
        const float *row = kith_row(correlations, a);
        const float copies = kith_dense()->dot(count, row, row);
        scales[a] =
            (reach[a] / mean_reach + least_reach) / copies * sqrtf(1 - flag_discount * at_ends[a]);
    }
}

/* Weighs a run of columns, and adds their part of each row's squared Mahalanobis distance. */
static kith_status study_run(const column_study *study, int32_t first, int32_t count,
                             kith_error *error) {
    static const float shrinkage = 0.5f;
    kith_arena arena = {0};
    kith_matrix scores = study->scores, values = study->values;
    scores.values = kith_row(&scores, first);
    values.values = kith_row(&values, first);
    scores.rows = values.rows = count;
    const kith_matrix correlations = kith_gram(&arena, &scores, NULL);
    float *scratch = KITH_NEW(&arena, float, kith_max(count, values.stride));
    const bool failed = arena.failed;
    if (!failed) {
        to_correlations(&correlations, scratch);
        weigh_columns(&correlations, study->at_ends + first, scratch, study->facts->scales + first);
        kith_cholesky(&correlations, shrinkage);
        kith_solve_lower(&correlations, &values);
        kith_rowwise()->sum_columns(&values, &values, scratch, study->radii);
    }
    kith_arena_free(&arena);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status run_study(column_study *study, const kith_monitor *monitor, kith_error *error) {
    const int32_t columns = study->features->columns, sampled = study->scores.columns;
    const kith_tasks ranking = {columns, rank_column, study,
                                (size_t)sampled * (2 * sizeof(uint64_t) + sizeof(float))};
    KITH_TRY(kith_run_tasks(&ranking, monitor, error));
    const int64_t runs = kith_pieces(columns, MOST_CORRELATED);
    for (int64_t run = 0; run < runs; run++) {
        const int32_t first = (int32_t)(columns * run / runs);
        KITH_TRY(kith_progress(monitor, "weighing columns", (double)run / (double)runs, error));
        KITH_TRY(study_run(study, first, (int32_t)(columns * (run + 1) / runs) - first, error));
    }

    const kith_dense_kernels *dense = kith_dense();
    float *scales = study->facts->scales;
    kith_scale(columns, 1 / sqrtf(dense->dot(columns, scales, scales)), scales);
    kith_centre(sampled, study->radii);
    for (int32_t c = 0; c < columns; c++)
        study->facts->lean[c] = scales[c] / (float)sampled *
                                dense->dot(sampled, kith_row(&study->scores, c), study->radii);
    return KITH_OK;
}

kith_status kith_study_columns(const kith_matrix *features, const kith_column_facts *facts,
                               const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    const int32_t sampled = (int32_t)kith_min(features->rows, MOST_SAMPLED);
    column_study study = {.features = features,
                          .facts = facts,
                          .rows = KITH_NEW(&arena, int32_t, sampled),
                          .scores = kith_new_matrix(&arena, features->columns, sampled),
                          .values = kith_new_matrix(&arena, features->columns, sampled),
                          .at_ends = KITH_NEW(&arena, float, features->columns),
                          .radii = KITH_NEW(&arena, float, kith_padded(sampled))};
    for (int32_t k = 0; k < KITH_KNOTS; k++) {
        study.normal[k] = score_limit * (2 * (float)k / (KITH_KNOTS - 1) - 1);
        study.levels[k] = erfcf(-study.normal[k] / sqrtf(2)) / 2;
    }
    for (int32_t i = 0; !arena.failed && i < sampled; i++)
        study.rows[i] = kith_sampled_row(i, sampled, features->rows);
    const kith_status status =
        arena.failed ? kith_out_of_memory(error) : run_study(&study, monitor, error);
    kith_arena_free(&arena);
    return status;
}
