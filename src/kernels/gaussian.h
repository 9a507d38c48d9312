/* RobustGCN's sums on means and variances. Counts are multiples of KITH_PAD, and backward kernels
 * add to the gradient. */
#ifndef KITH_KERNELS_GAUSSIAN_H
#define KITH_KERNELS_GAUSSIAN_H

#include "kernels/cpu.h"

/* Added to a variance under a root or a logarithm. */
#define KITH_VARIANCE_FLOOR 1e-8f

typedef struct {
    float *means, *variances;
} kith_gaussian_entries;

typedef struct {
    /* Multiplies each entry by exp(-variance), and so its variance by the square of that. */
    void (*attenuate)(int64_t count, kith_gaussian_entries x, kith_gaussian_entries y);
    void (*attenuate_backward)(int64_t count, kith_gaussian_entries x, kith_gaussian_entries dy,
                               kith_gaussian_entries dx);
    /* The sum of the entries' Kullback-Leibler divergences from the standard normal. */
    float (*divergence)(int64_t count, kith_gaussian_entries x);
    void (*divergence_backward)(int64_t count, kith_gaussian_entries x, float d_sum,
                                kith_gaussian_entries dx);
} kith_gaussian_kernels;

KITH_DECLARE_KERNELS(gaussian)

#endif
