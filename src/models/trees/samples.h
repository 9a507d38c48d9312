/* What trees learn from. */
#ifndef KITH_MODELS_TREES_SAMPLES_H
#define KITH_MODELS_TREES_SAMPLES_H

#include "base/matrix.h"

/* Quantiles kept of each feature, at which trees cut. */
enum { KITH_KNOTS = 128 };

typedef struct {
    kith_matrix values;      /* columns x rows */
    const int32_t *features; /* the one in each column */
    kith_matrix knots;       /* features x KITH_KNOTS, rising */
} kith_samples;

/* How many of a feature's knots lie below `value`, and at most KITH_KNOTS - 1. */
static inline int32_t kith_knots_below(const float *knots, float value) {
    int32_t below = 0;
    for (int32_t step = KITH_KNOTS / 2; step > 0; step /= 2)
        below += step & -(int32_t)(knots[below + step - 1] < value);
    return below;
}

#endif
