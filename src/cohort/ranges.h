/* What values a cohort holds, so that new ones can be recognised as unlike them. */
#ifndef KITH_COHORT_RANGES_H
#define KITH_COHORT_RANGES_H

#include "base/store.h"
#include "kith/status.h"

/* One feature's observed values, in its own unit. */
typedef struct {
    float least, tail_low, low, median, high, tail_high, greatest; /* 0, 2.5, 10, 50 ... 100% */
    float deviation;
} kith_range;

/* Adds a range for each column of `raw`, where NaN is missing, to the store. */
kith_status kith_store_ranges(const kith_matrix *raw, kith_store *store, kith_error *error);

/* Adds that many ranges of zeros, for the caller to fill; NULL when out of memory. */
kith_range *kith_add_ranges(kith_store *store, int32_t features);

/* A range, and a mean, that give no single value away. The `fewest` values at either end count as
 * the innermost of them, and all figures are rounded to a step of 1/40 to 1/4 of the deviation. The
 * deviation is 0 if that leaves no difference between the values, which it sorts. */
kith_range kith_coarse_range(float *values, int32_t count, int32_t fewest, double *mean);

/* A coarse range, with a guess at the extremes that it hides. */
kith_range kith_untrimmed(kith_range range);

/* NULL unless the store holds exactly that many. */
const kith_range *kith_stored_ranges(const kith_store *store, int32_t features);

/* Whether a value lies further beyond the cohort's extremes than their tails make likely. */
bool kith_far_outside(const kith_range *range, float value);

/* Whether new values, none of them NaN, are plainly in another unit. It sorts them. */
bool kith_unit_changed(const kith_range *range, float *values, int32_t count);

#endif
