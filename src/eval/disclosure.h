/* Summaries that say nothing of fewer than `least` patients, directly or by subtraction. */
#ifndef KITH_EVAL_DISCLOSURE_H
#define KITH_EVAL_DISCLOSURE_H

#include <stdbool.h>
#include <stdint.h>

enum { KITH_SMALLEST_GROUP = 10 };

static inline bool kith_is_small(int64_t size, int32_t least) {
    return size > 0 && size < least;
}

/* How many rows it takes to be sure of KITH_SMALLEST_GROUP patients, where the rows of a group may
 * be one patient's visits. `sizes` holds those of `count` groups. */
int32_t kith_least_rows(int32_t count, const int32_t *sizes);

/* Chooses at most `most` parts of a whole to show, the largest first, so that neither one of them
 * nor all the others together are small. Returns the size of those others. */
int32_t kith_choose_shown(int32_t count, const int32_t *sizes, int32_t least, int32_t most,
                          bool *shown);

/* The mean of the `least` values around that quantile. NaN unless as many lie on each side of it.
 */
double kith_pooled_quantile(int32_t count, const float *sorted, double level, int32_t least);

#endif
