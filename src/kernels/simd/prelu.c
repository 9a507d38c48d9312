#include "kernels/prelu.h"

#include "kernels/simd/vector.h"

static void forward(int64_t count, float slope, const float *x, float *y) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vector in = load(x + i);
        store(y + i, choose(in > 0, in, slope * in));
    }
}

static float backward(int64_t count, float slope, const float *x, const float *dy, float *dx) {
    vector d_slope = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        const vector in = load(x + i), d_out = load(dy + i);
        add_to(dx + i, choose(in > 0, d_out, slope * d_out));
        d_slope += choose(in > 0, splat(0), in * d_out);
    }
    return sum_lanes(d_slope);
}

DEFINE_KERNELS(prelu) = {forward, backward};
