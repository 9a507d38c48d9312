/* Variances that allow for rows of one group being alike. */
#ifndef KITH_EVAL_CLUSTERS_H
#define KITH_EVAL_CLUSTERS_H

#include "eval/labels.h"

/* The variance of the sum of `terms`, one for each example and centred on 0, when only different
 * groups are independent. Group ids index `totals`, which is all zeros before and after. */
static inline double kith_variance_of_sum(const kith_examples *examples, const double *terms,
                                          double *totals) {
    double variance = 0;
    for (int32_t i = 0; i < examples->count; i++) totals[examples->groups[i]] += terms[i];
    for (int32_t i = 0; i < examples->count; i++) {
        variance += totals[examples->groups[i]] * totals[examples->groups[i]];
        totals[examples->groups[i]] = 0;
    }
    return variance;
}

#endif
