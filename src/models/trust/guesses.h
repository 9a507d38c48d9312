/* Self-training: a model's surest predictions, taken as labels. */
#ifndef KITH_MODELS_TRUST_GUESSES_H
#define KITH_MODELS_TRUST_GUESSES_H

#include "base/memory.h"
#include "eval/labels.h"
#include "eval/softmax.h"

/* The train examples, and then the other rows whose class is clearest in `logits`: `share` of the
 * rows predicted for each class, so that an easy class crowds out no other. Check arena->failed. */
kith_examples kith_add_guesses(const kith_examples *train, const kith_scores *logits, double share,
                               kith_arena *arena);

#endif
