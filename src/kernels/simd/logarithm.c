#include "kernels/logarithm.h"

#include "kernels/simd/vector.h"

static void of_one_plus(int64_t count, float *x) {
    for (int64_t i = 0; i < count; i += LANES)
        store_some(x + i, SLEEF(log)(1 + load_some(x + i, count - i)), count - i);
}

static double of_exponentials(const kith_matrix *x) {
    double total = 0;
    for (int32_t c = 0; c < x->columns; c += LANES) {
        vector top = load(x->values + c), sum = splat(0);
        for (int32_t r = 1; r < x->rows; r++) top = larger(top, load(kith_row(x, r) + c));
        for (int32_t r = 0; r < x->rows; r++) sum += bounded_exp(load(kith_row(x, r) + c) - top);
        total +=
            sum_lanes(choose(lane_numbers() < x->columns - c, top + SLEEF(log)(sum), splat(0)));
    }
    return total;
}

DEFINE_KERNELS(logarithm) = {of_one_plus, of_exponentials};
