#ifndef KITH_KERNELS_LOGARITHM_H
#define KITH_KERNELS_LOGARITHM_H

#include "kernels/cpu.h"

typedef struct {
    /* x = log(1 + x), on any count of entries. */
    void (*of_one_plus)(int64_t count, float *x);
} kith_logarithm_kernels;

KITH_DECLARE_KERNELS(logarithm)

#endif
