/* One step of DHNE's training, by RMSprop. Each node of a batch is encoded and decoded once. */
#ifndef KITH_HYPER_DHNE_STEP_H
#define KITH_HYPER_DHNE_STEP_H

#include "hyper/dhne_network.h"

/* The loss of a batch is the sum over its rows divided by this, the published batch's size. */
enum { KITH_DHNE_ROWS = 96 };

/* For batches of up to `most_rows`. Check arena->failed. */
void kith_prepare_dhne_steps(kith_dhne *net, int32_t most_rows, kith_arena *arena);

typedef struct {
    float rate;
    float dropout; /* of the encoders' inputs, by a mask that follows from the key and the node */
    uint64_t key;
} kith_dhne_pace;

/* `truth` is 1 or 0 for each row. */
void kith_dhne_step(const kith_dhne *net, const kith_tuples *batch, const int32_t *truth,
                    kith_dhne_pace pace);

#endif
