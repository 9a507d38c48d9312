#include "kernels/lbfgs.h"

#include "base/matrix.h"
#include "kernels/simd/vector.h"

static float mix_and_dot(int64_t count, float a, const float *x, float b, const float *y,
                         float *out, const float *with) {
    enum { WAYS = KITH_PAD / LANES };
    vector sums[WAYS] = {0};
    for (int64_t first = 0; first < count; first += KITH_PAD) {
        UNROLLED for (int w = 0; w < WAYS; w++) {
            const int64_t i = first + w * LANES;
            const vector mixed = a * load(x + i) + b * load(y + i);
            store(out + i, mixed);
            sums[w] += mixed * load(with + i);
        }
    }
    UNROLLED for (int w = 1; w < WAYS; w++) sums[0] += sums[w];
    return sum_lanes(sums[0]);
}

DEFINE_KERNELS(two_loop) = {mix_and_dot};
