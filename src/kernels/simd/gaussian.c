#include "kernels/gaussian.h"

#include "kernels/simd/vector.h"

static void attenuate(int64_t count, kith_gaussian_entries x, kith_gaussian_entries y) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vector variance = load(x.variances + i), trust = bounded_exp(-variance);
        store(y.means + i, load(x.means + i) * trust);
        store(y.variances + i, variance * trust * trust);
    }
}

static void attenuate_backward(int64_t count, kith_gaussian_entries x, kith_gaussian_entries dy,
                               kith_gaussian_entries dx) {
    for (int64_t i = 0; i < count; i += LANES) {
        const vector variance = load(x.variances + i), trust = bounded_exp(-variance);
        const vector d_mean = load(dy.means + i) * trust;
        add_to(dx.means + i, d_mean);
        add_to(dx.variances + i, load(dy.variances + i) * trust * trust * (1 - 2 * variance) -
                                     d_mean * load(x.means + i));
    }
}

static float divergence(int64_t count, kith_gaussian_entries x) {
    vector sums = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        const vector mean = load(x.means + i), variance = load(x.variances + i);
        sums += mean * mean + variance - (vector)SLEEF(log)(variance + KITH_VARIANCE_FLOOR) - 1;
    }
    return sum_lanes(sums) / 2;
}

static void divergence_backward(int64_t count, kith_gaussian_entries x, float d_sum,
                                kith_gaussian_entries dx) {
    for (int64_t i = 0; i < count; i += LANES) {
        add_to(dx.means + i, d_sum * load(x.means + i));
        add_to(dx.variances + i,
               d_sum / 2 * (1 - 1 / (load(x.variances + i) + KITH_VARIANCE_FLOOR)));
    }
}

DEFINE_KERNELS(gaussian) = {attenuate, attenuate_backward, divergence, divergence_backward};
