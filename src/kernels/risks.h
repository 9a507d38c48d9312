#ifndef KITH_KERNELS_RISKS_H
#define KITH_KERNELS_RISKS_H

#include "kernels/cpu.h"

typedef struct {
    /* risks = softmax(slope x scores + offsets), on any count. `offsets` may be NULL. */
    void (*softmax)(int32_t count, const float *scores, double slope, const double *offsets,
                    double *risks);
} kith_risks_kernels;

KITH_DECLARE_KERNELS(risks)

#endif
