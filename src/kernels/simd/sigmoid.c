#include "kernels/sigmoid.h"

#include "kernels/simd/vector.h"

static void weigh(const kith_matrix *scores, const float *present, const kith_matrix *sums) {
    const kith_matrix tile = *scores, totals = *sums;
    for (int32_t r = 0; r < tile.rows; r++) {
        float *row = kith_row(&tile, r);
        vector sum = splat(0);
        UNROLLED for (int c = 0; c < KITH_TILE_KEYS; c += LANES) {
            const vector weight = logistic(load(row + c));
            store(row + c, weight);
            sum += weight * load(present + c);
        }
        add_to(kith_row(&totals, r), sum);
    }
}

static void weigh_backward(const kith_matrix *scores, const kith_matrix *gradients,
                           const kith_matrix *sums) {
    const kith_matrix tile = *scores, d_tile = *gradients, totals = *sums;
    for (int32_t r = 0; r < tile.rows; r++) {
        float *row = kith_row(&tile, r), *d_row = kith_row(&d_tile, r);
        vector sum = splat(0);
        UNROLLED for (int c = 0; c < KITH_TILE_KEYS; c += LANES) {
            const vector weight = logistic(load(row + c));
            const vector d_score = (weight - weight * weight) * load(d_row + c);
            store(row + c, weight);
            store(d_row + c, d_score);
            sum += d_score;
        }
        add_to(kith_row(&totals, r), sum);
    }
}

static float find_residuals(int64_t count, const float *logits, float step, const float *change,
                            const float *targets, float *residuals) {
    vector sum = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        const vector moved = load_some(change + i, count - i);
        const vector residual = logistic(load_some(logits + i, count - i) + step * moved) -
                                load_some(targets + i, count - i);
        store_some(residuals + i, residual, count - i);
        sum += residual * moved;
    }
    return sum_lanes(sum);
}

DEFINE_KERNELS(sigmoid) = {weigh, weigh_backward, find_residuals};
