/* GNNExplainer's optimisation, on the scales of a probe. */
#ifndef KITH_EXPLAIN_MASK_LEARNING_H
#define KITH_EXPLAIN_MASK_LEARNING_H

#include "nn/probe.h"

/* One patient's masks of one kind. `masks` and `slopes` point into the probe. */
typedef struct {
    int32_t count;
    bool of_links;
    float *masks;
    const float *slopes;
    float *logits; /* NaN pins a mask at 1 */
    float *gradient, *first_moment, *second_moment;
    bool *active; /* whether the first step's loss depended on it */
    int32_t active_count;
} kith_mask_set;

/* Masks that all start at a half, as the features' do. A hundred steps do not forget a random
 * start, which would rank the same lucky columns high for every patient. Check arena->failed. */
kith_mask_set kith_even_masks(kith_arena *arena, int32_t count, float *masks, const float *slopes);

/* For the links of the view's rows from `begin` to `end`. They start from the seed alone, so
 * that patients can be compared. Self-links are pinned. */
kith_mask_set kith_link_masks(kith_arena *arena, const kith_probe *probe, int32_t begin,
                              int32_t end, uint64_t seed);

/* Leaves the results in `masks`: 0 for those that the loss does not depend on. */
kith_status kith_optimise_masks(kith_probe *probe, kith_mask_set *sets, int32_t set_count,
                                int32_t steps, const kith_monitor *monitor, kith_error *error);

#endif
