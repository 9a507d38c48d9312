/* One division of the labels: those that the candidates learn from, and those that test them. */
#ifndef KITH_MODELS_TRUST_TRIAL_H
#define KITH_MODELS_TRUST_TRIAL_H

#include "eval/labels.h"
#include "models/trust/candidates.h"

/* With this many labels held out, the weighing needs no further fold. */
enum { KITH_AMPLE_HELD_OUT = 400 };

typedef struct {
    int32_t class_count;
    kith_examples train, held;
    float *shares; /* of each class among the train rows; none is 0 */
    /* Each candidate's, for the held rows, without padding. They leave out the logarithms of those
     * shares, so that a sum of several can count them once. */
    float *logits[KITH_TRUST_COUNT];
} kith_trial;

/* Check arena->failed after each of these. */

kith_trial kith_new_trial(const kith_examples *train, const kith_examples *held,
                          int32_t class_count, kith_arena *arena);

/* The trial that holds out two of the folds, which may be one and the same. */
kith_trial kith_trial_without(const kith_examples *known, const int32_t *folds, int32_t first,
                              int32_t second, int32_t class_count, kith_arena *arena);

/* The held rows of some trials as those of one, less any that `spared` marks among the nodes. It
 * may be NULL. The shares are those of the result's rows. */
kith_trial kith_pool_trials(const kith_trial *const *trials, int32_t count, const bool *spared,
                            kith_arena *arena);

#endif
