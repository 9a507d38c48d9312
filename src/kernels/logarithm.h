#ifndef KITH_KERNELS_LOGARITHM_H
#define KITH_KERNELS_LOGARITHM_H

#include "base/matrix.h"
#include "kernels/cpu.h"

typedef struct {
    /* x = log(1 + x), on any count of entries. */
    void (*of_one_plus)(int64_t count, float *x);
    /* The sum over the columns of the logarithm of the sum of each one's exponentials. */
    double (*of_exponentials)(const kith_matrix *x);
} kith_logarithm_kernels;

KITH_DECLARE_KERNELS(logarithm)

#endif
