/* A leaky ReLU with a learned slope. Counts are multiples of KITH_PAD. */
#ifndef KITH_KERNELS_PRELU_H
#define KITH_KERNELS_PRELU_H

#include "kernels/cpu.h"

typedef struct {
    void (*forward)(int64_t count, float slope, const float *x, float *y);
    /* Adds to dx, and returns the slope's gradient. */
    float (*backward)(int64_t count, float slope, const float *x, const float *dy, float *dx);
} kith_prelu_kernels;

KITH_DECLARE_KERNELS(prelu)

#endif
