/* The memory of L-BFGS, which turns a gradient into a direction. The line search is the caller's.
 */
#ifndef KITH_KERNELS_LBFGS_H
#define KITH_KERNELS_LBFGS_H

#include "base/memory.h"
#include "base/numbers.h"

enum { KITH_LBFGS_MEMORY = 6 };

typedef struct {
    int64_t size;
    /* How the point, and the gradient, moved. The caller writes the next ones at `remembered` %
     * KITH_LBFGS_MEMORY, and counts them. */
    float *steps[KITH_LBFGS_MEMORY], *turns[KITH_LBFGS_MEMORY];
    int32_t remembered;
} kith_lbfgs;

/* Check arena->failed before use. */
kith_lbfgs kith_new_lbfgs(kith_arena *arena, int64_t size);

/* With nothing remembered, the direction is downhill and of length 1. */
void kith_lbfgs_direction(const kith_lbfgs *memory, const float *gradient, float *direction);

#endif
