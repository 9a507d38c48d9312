/* Fitting softmax(slope x scores + offsets), where scores are rows x classes, without padding. */
#ifndef KITH_EVAL_SOFTMAX_H
#define KITH_EVAL_SOFTMAX_H

#include <stdint.h>

typedef struct {
    int32_t rows, class_count;
    const float *values;
} kith_scores;

/* `offsets` may be NULL. */
void kith_softmax(int32_t class_count, const float *scores, double slope, const double *offsets,
                  double *risks);

/* The doubles of scratch that the functions below need. */
static inline int64_t kith_softmax_scratch(int32_t class_count) {
    return 5 * (int64_t)class_count;
}

/* Moves `offsets` until each class's mean risk is its share. */
void kith_match_shares(const kith_scores *scores, double slope, const double *shares,
                       double *offsets, double *scratch);

/* The likeliest slope when each class has an offset of its own, so that the mix of the classes does
 * not matter. It also writes those offsets.
 *
 * If `typical` is above 0, the slope is positive and has a heavy-tailed prior around that value.
 * Otherwise it is free, and NaN if the scores separate the classes. */
double kith_fit_slope(const kith_scores *scores, const int32_t *classes, double typical,
                      double *offsets, double *scratch);

#endif
