/* A network with one hidden layer, which tells true tuples from false ones by their evidence.
 *
 * The line and trees that serve pairs (links/blend.c) are slower here, and lose 0.02 of AUC where a
 * small column, such as a relation, changes the meaning of the rest. */
#ifndef KITH_HYPER_LEARNER_H
#define KITH_HYPER_LEARNER_H

#include "base/matrix.h"
#include "kith/status.h"

enum { KITH_LEARNER_UNITS = 64 };

typedef struct {
    kith_matrix weights; /* a row for each input, then the units' biases, outputs and the offset */
} kith_learner;

/* `truth` is 1 or 0 for each row, and has both. The rows are overwritten. The learner lives in
 * `arena`. */
kith_status kith_train_learner(const kith_matrix *rows, const int32_t *truth, uint64_t key,
                               kith_arena *arena, kith_learner *out, const kith_monitor *monitor,
                               kith_error *error);

/* Each row's log-odds of being true, were both kinds as common. `units` is scratch for
 * KITH_LEARNER_UNITS floats a row. */
void kith_apply_learner(const kith_learner *learner, const kith_matrix *rows, float *units,
                        float *logits);

#endif
