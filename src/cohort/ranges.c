#include "cohort/ranges.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"

static const char RANGES[] = "ranges";
enum { FLOATS_PER_RANGE = sizeof(kith_range) / sizeof(float) };

/* The inner quantiles come from at most this many values, evenly spaced. */
enum { SAMPLE = 1024 };

static int rising(const void *left, const void *right) {
    const float a = *(const float *)left, b = *(const float *)right;
    return (a > b) - (a < b);
}

static float quantile(const float *sorted, int32_t count, double level) {
    return sorted[lround(level * (count - 1))];
}

static kith_range measure(float *values, int32_t count) {
    if (count == 0) return (kith_range){0};
    float least = values[0], greatest = values[0];
    double mean = 0, squares = 0;
    for (int32_t i = 0; i < count; i++) {
        if (values[i] < least) least = values[i];
        if (values[i] > greatest) greatest = values[i];
        mean += values[i];
    }
    mean /= count;
    for (int32_t i = 0; i < count; i++) squares += (values[i] - mean) * (values[i] - mean);

    const int32_t kept = (int32_t)kith_min(count, SAMPLE);
    for (int64_t i = 0; i < kept; i++) values[i] = values[i * count / kept];
    qsort(values, (size_t)kept, sizeof *values, rising);
    return (kith_range){least,
                        quantile(values, kept, 0.025),
                        quantile(values, kept, 0.1),
                        quantile(values, kept, 0.5),
                        quantile(values, kept, 0.9),
                        quantile(values, kept, 0.975),
                        greatest,
                        (float)sqrt(squares / count)};
}

static float rounded(double value, double step) {
    return (float)(round(value / step) * step);
}

kith_range kith_coarse_range(float *values, int32_t count, int32_t fewest, double *mean) {
    *mean = 0;
    if (count < 2 * fewest) return (kith_range){0};
    qsort(values, (size_t)count, sizeof *values, rising);
    if (values[fewest - 1] == values[count - fewest]) return (kith_range){0};
    for (int32_t i = 0; i < fewest - 1; i++) {
        values[i] = values[fewest - 1];
        values[count - 1 - i] = values[count - fewest];
    }
    for (int32_t i = 0; i < count; i++) *mean += (double)values[i] / count;
    const kith_range exact = measure(values, count);
    const double step = pow(10, floor(log10(exact.deviation / 4.0)));
    *mean = rounded(*mean, step);
    return (kith_range){rounded(exact.least, step),    rounded(exact.tail_low, step),
                        rounded(exact.low, step),      rounded(exact.median, step),
                        rounded(exact.high, step),     rounded(exact.tail_high, step),
                        rounded(exact.greatest, step), rounded(exact.deviation, step)};
}

kith_range *kith_add_ranges(kith_store *store, int32_t features) {
    return kith_store_add(store, RANGES, KITH_FLOAT, (int64_t)features * FLOATS_PER_RANGE);
}

kith_status kith_store_ranges(const kith_matrix *raw, kith_store *store, kith_error *error) {
    kith_range *ranges = kith_add_ranges(store, raw->columns);
    float *values = ranges ? KITH_ALLOCATE(float, raw->rows) : NULL;
    if (!values) return kith_out_of_memory(error);
    for (int32_t c = 0; c < raw->columns; c++) {
        int32_t count = 0;
        for (int32_t row = 0; row < raw->rows; row++)
            if (!isnan(kith_row(raw, row)[c])) values[count++] = kith_row(raw, row)[c];
        ranges[c] = measure(values, count);
    }
    free(values);
    return KITH_OK;
}

const kith_range *kith_stored_ranges(const kith_store *store, int32_t features) {
    return kith_store_get(store, RANGES, KITH_FLOAT, (int64_t)features * FLOATS_PER_RANGE);
}

/* The values that were trimmed may lie as far again from the median, and more if they are skewed.
 */
kith_range kith_untrimmed(kith_range range) {
    const float below = range.median - range.least, above = range.greatest - range.median;
    range.least = range.least > 0 ? range.least * range.least / range.median : range.least - below;
    range.greatest += above;
    return range;
}

bool kith_far_outside(const kith_range *range, float value) {
    const float below = fmaxf(range->tail_low - range->least, range->deviation / 2);
    const float above = fmaxf(range->greatest - range->tail_high, range->deviation / 2);
    /* A quantity that is always positive has little room below, so there a ratio counts too. */
    return value < range->least - below || value > range->greatest + above ||
           (value < range->least / 3 && range->least > range->median / 10);
}

bool kith_unit_changed(const kith_range *range, float *values, int32_t count) {
    if (count < 5) return false; /* a few patients may all be unusual */
    qsort(values, (size_t)count, sizeof *values, rising);
    const bool beyond = quantile(values, count, 0.2) > range->greatest ||
                        quantile(values, count, 0.8) < range->least;
    if (beyond && kith_far_outside(range, quantile(values, count, 0.5))) return true;

    /* Older or sicker patients move a median too, but seldom by as much as a factor of two. */
    const float median = quantile(values, count, 0.5);
    if (!(median > 0 && range->median > 0) || (count < 20 && !beyond)) return false;
    const float ratio = fmaxf(median / range->median, range->median / median);
    return (ratio >= 2 && (median < range->tail_low || median > range->tail_high)) ||
           (ratio >= 5 && (median < range->low || median > range->high));
}
