/* Random choices among the members, made anew at every run. For training only. */
#ifndef KITH_NN_OPS_SAMPLING_H
#define KITH_NN_OPS_SAMPLING_H

#include "nn/tape.h"

/* The rows of x in a random order. */
kith_tensor *kith_shuffle_rows(kith_tape *tape, kith_tensor *x);

/* FastGCN's unbiased estimate of the targets' normalised link weights, from this many draws of a
 * source. A source's chance grows with its squared weights. With no more sources than draws, the
 * weights are exact. */
kith_tensor *kith_sample_links(kith_tape *tape, int32_t draws);

#endif
