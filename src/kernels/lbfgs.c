#include "kernels/lbfgs.h"

#include <math.h>

#include "kernels/algebra.h"
#include "kernels/dense.h"

enum { MEMORY = KITH_LBFGS_MEMORY };

kith_lbfgs kith_new_lbfgs(kith_arena *arena, int64_t size) {
    kith_lbfgs memory = {size};
    for (int32_t m = 0; m < MEMORY; m++) {
        memory.steps[m] = KITH_NEW(arena, float, size);
        memory.turns[m] = KITH_NEW(arena, float, size);
    }
    return memory;
}

void kith_lbfgs_direction(const kith_lbfgs *memory, const float *gradient, float *direction) {
    const kith_dense_kernels *dense = kith_dense();
    const int64_t size = memory->size;
    float *const *steps = memory->steps, *const *turns = memory->turns;
    const int32_t count = (int32_t)kith_min(memory->remembered, MEMORY);
    double shares[MEMORY] = {0}, curvatures[MEMORY] = {0};
    kith_copy_scaled(size, -1, gradient, direction);
    for (int32_t age = 0; age < count; age++) {
        const int32_t m = (memory->remembered - 1 - age) % MEMORY;
        curvatures[m] = fmax(dense->dot(size, steps[m], turns[m]), 1e-20);
        shares[m] = dense->dot(size, steps[m], direction) / curvatures[m];
        dense->add_scaled(size, (float)-shares[m], turns[m], direction);
    }
    const int32_t last = (memory->remembered + MEMORY - 1) % MEMORY;
    const double scale = count ? curvatures[last] / dense->dot(size, turns[last], turns[last])
                               : 1 / sqrt(dense->dot(size, gradient, gradient) + 1e-20);
    kith_copy_scaled(size, (float)scale, direction, direction);
    for (int32_t age = count - 1; age >= 0; age--) {
        const int32_t m = (memory->remembered - 1 - age) % MEMORY;
        const double share = shares[m] - dense->dot(size, turns[m], direction) / curvatures[m];
        dense->add_scaled(size, (float)share, steps[m], direction);
    }
}
