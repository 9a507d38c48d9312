#include "eval/selection.h"

#include <math.h>

#include "base/error.h"
#include "eval/clusters.h"
#include "kernels/dense.h"

/* The chance of a false alarm over all the features, and again over the traits of whole rows; and
 * the least shift that matters. */
static const double FALSE_ALARMS = 0.002, LEAST_SHIFT = 0.2;

/* A few rows can share a rare value by chance, and then seem to have no spread. So a class's rows
 * are measured from a mean that leans towards the cohort's, with this weight in rows. */
static const double PRIOR_ROWS = 4;

/* Outliers would spoil the normal approximation. */
static const float LIMIT = 2.5f;

/* The sample's error in a mean is far below the least shift. */
enum { MOST_SAMPLED = 2048, MOST_YARDSTICKS = 256 };

typedef struct {
    const kith_examples *known;
    int32_t rows, class_count;
    const kith_interval *shares;
    int32_t *counts;
    double *means, *terms, *totals;
    kith_matrix yardsticks; /* some of the cohort's rows, clipped */
    float *values;          /* scratch for one more */
    double clearest;        /* the difference so far, in standard errors */
} tester;

/* One quantity's sum and sum of squares over the cohort. */
typedef struct {
    double sum, squares;
} moments;

static float clipped(float value) {
    return value > LIMIT ? LIMIT : value < -LIMIT ? -LIMIT : value;
}

static void copy_clipped(const kith_matrix *features, int32_t row, float *values) {
    for (int32_t c = 0; c < features->columns; c++) values[c] = clipped(kith_row(features, row)[c]);
}

static int32_t spaced_row(const kith_matrix *features, int64_t index, int32_t count) {
    return (int32_t)(index * features->rows / count);
}

/* Oddness tells rows that were picked for being extreme. Conformity, the part of a row that lies
 * along other rows, tells those picked for standing for many others, as by kith suggest. */
static double measure(const tester *work, const kith_matrix *features, int32_t row, int32_t trait) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *yardsticks = &work->yardsticks;
    copy_clipped(features, row, work->values);
    const double squares = dense->dot(yardsticks->stride, work->values, work->values);
    if (trait == KITH_ODDNESS) return log(squares / features->columns + 0.1);
    double along = 0;
    for (int32_t y = 0; y < yardsticks->rows; y++) {
        const double product =
            dense->dot(yardsticks->stride, work->values, kith_row(yardsticks, y));
        if (spaced_row(features, y, yardsticks->rows) != row) along += product * product;
    }
    return log(along / yardsticks->rows / (squares + 1e-6) + 0.1);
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

/* Keeps the clearest difference that chance does not explain among so many `tests`. */
static void weigh(tester *work, moments cohort, int32_t feature, int32_t tests,
                  kith_selection *out) {
    double shift;
    const double errors = compare(work, cohort, &shift);
    if (errors <= work->clearest || fabs(shift) < LEAST_SHIFT) return;
    if (erfc(errors / M_SQRT2) * tests >= FALSE_ALARMS) return;
    work->clearest = errors;
    *out = (kith_selection){true, feature, shift};
}

static void add_value(moments *cohort, double value, double weight) {
    cohort->sum += weight * value;
    cohort->squares += weight * value * value;
}

static void test_features(tester *work, const kith_matrix *features, moments *cohort,
                          kith_selection *out) {
    for (int32_t row = 0; row < features->rows; row++)
        for (int32_t c = 0; c < features->columns; c++)
            add_value(&cohort[c], clipped(kith_row(features, row)[c]), 1);
    for (int32_t c = 0; c < features->columns; c++) {
        for (int32_t i = 0; i < work->known->count; i++)
            work->terms[i] = clipped(kith_row(features, work->known->rows[i])[c]);
        weigh(work, cohort[c], c, features->columns, out);
    }
}

static void test_whole_rows(tester *work, const kith_matrix *features, kith_selection *out) {
    const int32_t sampled = (int32_t)kith_min(features->rows, MOST_SAMPLED);
    for (int32_t y = 0; y < work->yardsticks.rows; y++)
        copy_clipped(features, spaced_row(features, y, work->yardsticks.rows),
                     kith_row(&work->yardsticks, y));
    for (int32_t trait = KITH_ODDNESS; trait >= KITH_CONFORMITY; trait--) {
        moments cohort = {0};
        for (int32_t i = 0; i < sampled; i++)
            add_value(&cohort, measure(work, features, spaced_row(features, i, sampled), trait),
                      (double)features->rows / sampled);
        for (int32_t i = 0; i < work->known->count; i++)
            work->terms[i] = measure(work, features, work->known->rows[i], trait);
        weigh(work, cohort, trait, 2, out);
    }
}

kith_status kith_test_selection(const kith_matrix *features, const kith_examples *known,
                                int32_t class_count, const kith_interval *shares,
                                kith_selection *out, kith_error *error) {
    *out = (kith_selection){0};
    if (known->count == features->rows || features->columns == 0) return KITH_OK;
    kith_arena arena = {0};
    tester work = {.known = known,
                   .rows = features->rows,
                   .class_count = class_count,
                   .shares = shares,
                   .counts = KITH_NEW(&arena, int32_t, class_count),
                   .means = KITH_NEW(&arena, double, class_count),
                   .terms = KITH_NEW(&arena, double, known->count),
                   .totals = KITH_NEW(&arena, double, features->rows),
                   .yardsticks =
                       kith_new_matrix(&arena, (int32_t)kith_min(features->rows, MOST_YARDSTICKS),
                                       features->columns),
                   .values = KITH_NEW(&arena, float, kith_padded(features->columns))};
    moments *cohort = KITH_NEW(&arena, moments, features->columns);
    const bool ready = !arena.failed;
    if (ready) {
        for (int32_t i = 0; i < known->count; i++) work.counts[known->classes[i]]++;
        test_features(&work, features, cohort, out);
        if (!out->differs) test_whole_rows(&work, features, out);
    }
    kith_arena_free(&arena);
    return ready ? KITH_OK : kith_out_of_memory(error);
}
