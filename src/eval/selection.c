#include "eval/selection.h"

#include <math.h>

#include "base/error.h"
#include "eval/clusters.h"

/* The chance of a false alarm over all the features, and the least shift that matters. */
static const double FALSE_ALARMS = 0.002, LEAST_SHIFT = 0.2;

/* A few rows can share a rare value by chance, and then seem to have no spread. So a class's rows
 * are measured from a mean that leans towards the cohort's, with this weight in rows. */
static const double PRIOR_ROWS = 4;

/* Outliers would spoil the normal approximation. */
static const float LIMIT = 2.5f;

typedef struct {
    const kith_examples *known;
    int32_t rows, class_count;
    const kith_interval *shares;
    int32_t *counts;
    double *means, *terms, *totals;
} tester;

/* One quantity's sum and sum of squares over the cohort. */
typedef struct {
    double sum, squares;
} moments;

static float clipped(float value) {
    return value > LIMIT ? LIMIT : value < -LIMIT ? -LIMIT : value;
}

/* The logarithm of the row's mean square: it tells rows that were picked for being extreme. */
static double oddness(const kith_matrix *features, int32_t row) {
    const float *values = kith_row(features, row);
    double squares = 0;
    for (int32_t c = 0; c < features->columns; c++)
        squares += clipped(values[c]) * clipped(values[c]);
    return log(squares / features->columns + 0.1);
}

/* Compares the unlabelled rows with the labelled classes, mixed as among the unlabelled. Takes the
 * labelled rows' values in work->terms, and returns the difference in standard errors. */
static double compare(const tester *work, moments cohort, double *shift) {
    const kith_examples *known = work->known;
    const int32_t unlabelled = work->rows - known->count;
    const double mean = cohort.sum / work->rows, spread = cohort.squares / work->rows - mean * mean;
    if (spread < 1e-9) return *shift = 0;

    double others = cohort.sum, mixed = 0;
    for (int32_t k = 0; k < work->class_count; k++) work->means[k] = 0;
    for (int32_t i = 0; i < known->count; i++) {
        work->means[known->classes[i]] += work->terms[i] / work->counts[known->classes[i]];
        others -= work->terms[i];
    }
    for (int32_t k = 0; k < work->class_count; k++) mixed += work->shares[k].value * work->means[k];

    double expected = 0, from_shares = 0;
    for (int32_t k = 0; k < work->class_count; k++) {
        const kith_interval share = work->shares[k];
        const double doubt = fmax(share.high - share.value, share.value - share.low) / 2;
        const double lever = doubt * (work->means[k] - mixed) / fmax(1 - share.value, 1e-6);
        expected += share.value * share.value * spread / fmax(work->counts[k], 1);
        from_shares += lever * lever * (work->class_count - 1) / work->class_count;
    }
    for (int32_t i = 0; i < known->count; i++) {
        const int32_t k = known->classes[i];
        const double count = work->counts[k];
        const double centre = (count * work->means[k] + PRIOR_ROWS * mean) / (count + PRIOR_ROWS);
        work->terms[i] = (work->terms[i] - centre) * work->shares[k].value / count;
    }
    const double observed = kith_variance_of_sum(known, work->terms, work->totals);
    const double difference = mixed - others / unlabelled;
    *shift = difference / sqrt(spread) * unlabelled / work->rows;
    return fabs(difference) / sqrt(fmax(expected, observed) + from_shares + spread / unlabelled);
}

static void find_worst(const tester *work, const kith_matrix *features, moments *cohort,
                       kith_selection *out) {
    const int32_t columns = features->columns;
    for (int32_t row = 0; row < features->rows; row++) {
        const float *values = kith_row(features, row);
        for (int32_t c = 0; c <= columns; c++) {
            const double value = c < columns ? clipped(values[c]) : oddness(features, row);
            cohort[c].sum += value;
            cohort[c].squares += value * value;
        }
    }
    double worst = 0;
    for (int32_t c = 0; c <= columns; c++) {
        for (int32_t i = 0; i < work->known->count; i++) {
            const int32_t row = work->known->rows[i];
            work->terms[i] =
                c < columns ? clipped(kith_row(features, row)[c]) : oddness(features, row);
        }
        double shift;
        const double errors = compare(work, cohort[c], &shift);
        if (errors <= worst || fabs(shift) < LEAST_SHIFT) continue;
        worst = errors;
        *out = (kith_selection){erfc(errors / M_SQRT2) * (columns + 1) < FALSE_ALARMS,
                                c < columns ? c : -1, shift};
    }
}

kith_status kith_test_selection(const kith_matrix *features, const kith_examples *known,
                                int32_t class_count, const kith_interval *shares,
                                kith_selection *out, kith_error *error) {
    *out = (kith_selection){0};
    if (known->count == features->rows || features->columns == 0) return KITH_OK;
    kith_arena arena = {0};
    const tester work = {.known = known,
                         .rows = features->rows,
                         .class_count = class_count,
                         .shares = shares,
                         .counts = KITH_NEW(&arena, int32_t, class_count),
                         .means = KITH_NEW(&arena, double, class_count),
                         .terms = KITH_NEW(&arena, double, known->count),
                         .totals = KITH_NEW(&arena, double, features->rows)};
    moments *cohort = KITH_NEW(&arena, moments, features->columns + 1);
    const bool ready = !arena.failed;
    if (ready) {
        for (int32_t i = 0; i < known->count; i++) work.counts[known->classes[i]]++;
        find_worst(&work, features, cohort, out);
    }
    kith_arena_free(&arena);
    return ready ? KITH_OK : kith_out_of_memory(error);
}
