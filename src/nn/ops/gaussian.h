/* RobustGCN's operations, on rows in which each entry is a normal distribution. */
#ifndef KITH_NN_OPS_GAUSSIAN_H
#define KITH_NN_OPS_GAUSSIAN_H

#include "nn/tape.h"

typedef struct {
    kith_tensor *means, *variances;
} kith_gaussians;

/* The left half of the columns as the means, and the right half as the variances. */
kith_gaussians kith_halves(kith_tape *tape, kith_tensor *x);

/* Multiplies each entry by exp(-variance), so that an unsure one counts for less. */
kith_gaussians kith_attenuate(kith_tape *tape, kith_gaussians x);

/* The sum over all members and columns of the divergence from the standard normal. The width is a
 * multiple of KITH_PAD. */
kith_tensor *kith_divergence(kith_tape *tape, kith_gaussians x);

/* A new draw at every run. */
kith_tensor *kith_sample_gaussians(kith_tape *tape, kith_gaussians x);

#endif
