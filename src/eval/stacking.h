/* How far to listen to each of several classifiers, from their logits on held-out rows. */
#ifndef KITH_EVAL_STACKING_H
#define KITH_EVAL_STACKING_H

#include "base/memory.h"
#include "eval/labels.h"

typedef struct {
    int32_t count, class_count;
    float *const *logits; /* for each classifier: examples x class_count, without padding */
    const kith_examples *examples;
    const float *shares; /* of each class: the classifiers add to their logarithms */
    const float *prices; /* for each classifier: the log-likelihood that it must add to be kept,
                            which may be infinite */
    const float *prior;  /* weights, to whose proportions the result is drawn, once each
classifier that is too timid has been scaled up */
} kith_stack;

/* Moves `weights`, which start as the prior ones, to the non-negative ones whose sum of logits is
 * likeliest. A classifier that adds less than its price gets 0, but never all do. Returns minus
 * the log-posterior. Check arena->failed. */
double kith_weigh_stack(const kith_stack *stack, float *weights, kith_arena *arena);

#endif
