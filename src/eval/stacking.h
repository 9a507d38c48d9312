/* How far to listen to each of several classifiers, from their logits on held-out rows. */
#ifndef KITH_EVAL_STACKING_H
#define KITH_EVAL_STACKING_H

#include "eval/labels.h"

typedef struct {
    int32_t count, class_count;
    float *const *logits; /* for each classifier: examples x class_count, without padding */
    const kith_examples *examples;
} kith_stack;

/* Moves `weights`, which start as the prior, to the non-negative ones whose sum of logits is
 * likeliest. A classifier that adds next to nothing gets 0, but never all do. `scratch` has room
 * for one classifier's logits. */
void kith_weigh_stack(const kith_stack *stack, float *weights, float *scratch);

#endif
