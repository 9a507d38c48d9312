/* How much each candidate counts, from its log-odds for patients that it did not learn from. */
#ifndef KITH_MODELS_AUTO_BLEND_H
#define KITH_MODELS_AUTO_BLEND_H

#include "base/matrix.h"

enum { KITH_DIFFUSION, KITH_SPARSE, KITH_BOOSTED, KITH_FOREST, KITH_CANDIDATES };

/* The log-odds are the constant plus the weighted sum of the candidates'. */
typedef struct {
    double weights[KITH_CANDIDATES], constant;
} kith_blend;

/* `held_out` is candidates x patients. The candidates learned from `learned` labels, of which the
 * class had `share`. No weight is negative, and that of `diffusion` is never 0. */
kith_blend kith_weigh_candidates(const kith_matrix *held_out, const float *targets, int32_t learned,
                                 double share);

#endif
