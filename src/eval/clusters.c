#include "eval/clusters.h"

#include <math.h>
#include <stddef.h>

#include "eval/estimate.h"

/* Past this, Student's t is the normal distribution to a few parts in 1,000. */
enum { MOST_DEGREES = 1000 };

/* Without terms, each is 1. */
double kith_variance_of_sum(const kith_examples *examples, const double *terms, double *totals) {
    double variance = 0;
    for (int32_t i = 0; i < examples->count; i++)
        totals[examples->groups[i]] += terms ? terms[i] : 1;
    for (int32_t i = 0; i < examples->count; i++) {
        variance += totals[examples->groups[i]] * totals[examples->groups[i]];
        totals[examples->groups[i]] = 0;
    }
    return variance;
}

double kith_effective_groups(const kith_examples *examples, double *totals) {
    return pow(examples->count, 2) / kith_variance_of_sum(examples, NULL, totals);
}

/* The groups' totals sum to 0, so few of them understate the variance, and one shows none. */
double kith_design_effect(const kith_examples *examples, const double *terms, double *totals) {
    const double groups = kith_effective_groups(examples, totals);
    if (groups >= examples->count) return 1;
    double alone = 0, variance = kith_variance_of_sum(examples, terms, totals);
    for (int32_t i = 0; i < examples->count; i++) alone += terms[i] * terms[i];
    if (groups >= KITH_FEWEST_GROUPS && groups <= MOST_DEGREES)
        variance *= groups / (groups - 1) *
                    pow(kith_critical_t((int32_t)lround(groups) - 1) / KITH_Z_95, 2);
    return variance > alone ? variance / alone : 1;
}
