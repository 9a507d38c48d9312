#include "kernels/repulsion.h"

#include "kernels/simd/vector.h"

static kith_push on_point(int32_t count, const float *x, const float *y, int32_t point) {
    vector nearness = splat(0), push_x = splat(0), push_y = splat(0);
    for (int32_t j = 0; j < count; j += LANES) {
        const vector dx = x[point] - load(x + j), dy = y[point] - load(y + j);
        vector near = 1 / (1 + dx * dx + dy * dy);
        if (__builtin_expect(count - j < LANES, 0))
            near = choose(lane_numbers() < count - j, near, splat(0));
        nearness += near;
        push_x += near * near * dx;
        push_y += near * near * dy;
    }
    return (kith_push){sum_lanes(nearness), sum_lanes(push_x), sum_lanes(push_y)};
}

DEFINE_KERNELS(repulsion) = {on_point};
