/* Held-out risks of one class against the rest, pooled into bands. Curves that are drawn from bands
 * have no step that is one patient's. */
#ifndef KITH_EVAL_BANDS_H
#define KITH_EVAL_BANDS_H

#include "eval/performance.h"

typedef struct {
    const kith_judged_risks *judged;
    int32_t positive;
    double *weights; /* of one example of each class, for the mix that the figures assume */
    double repeats;  /* how many examples are worth an independent one; 1 or more */
} kith_question;

/* Check arena->failed before use. */
kith_question kith_ask_about(const kith_judged_risks *judged, int32_t positive, kith_arena *arena);

/* Start from {0}. */
typedef struct {
    int32_t size, cases;
    double case_weight, other_weight;
    double risk_sum; /* weighted */
    double cut;      /* its risks are this or more */
} kith_band;

void kith_add_to_band(const kith_question *question, int32_t example, kith_band *band);

/* Both together, with the cut of the second. */
kith_band kith_joined(kith_band upper, kith_band lower);

typedef struct {
    int32_t count;
    kith_band *items; /* from the highest risks down */
} kith_bands;

/* Bands of at least `least` examples, if there are so many. Their cuts lie on a fixed grid, and one
 * is `threshold` if that leaves `least` on each side. Check arena->failed before use. */
kith_bands kith_cut_bands(const kith_question *question, int32_t least, double threshold,
                          kith_arena *arena);

/* Joins neighbours, in place, until each has `least` examples. */
void kith_widen_bands(kith_bands *bands, int32_t least);

double kith_mean_risk(kith_band band);

/* The weighted share of cases, with Wilson's interval. NaN for an empty band, as below. */
kith_interval kith_observed_rate(const kith_question *question, kith_band band);

/* Of acting on those in `flagged` at this threshold, as cases found for each patient in `all`
 * (Vickers and Elkin 2006). */
double kith_net_benefit(kith_band flagged, kith_band all, double threshold);

typedef struct {
    kith_interval sensitivity, specificity, positive_value, negative_value;
} kith_decisions;

kith_decisions kith_judge_decisions(const kith_question *question, kith_band flagged,
                                    kith_band cleared);

#endif
