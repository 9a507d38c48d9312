#include "kernels/logarithm.h"

#include "kernels/simd/vector.h"

static void of_one_plus(int64_t count, float *x) {
    for (int64_t i = 0; i < count; i += LANES)
        store_some(x + i, SLEEF(log)(1 + load_some(x + i, count - i)), count - i);
}

DEFINE_KERNELS(logarithm) = {of_one_plus};
