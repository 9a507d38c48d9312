#include "kernels/subsets.h"

#include "kernels/simd/vector.h"

enum { PANEL = 8 };

SPECIALISED void add_panel(const kith_matrix *matrix, int32_t count, const int32_t *rows,
                           const float *weights, float scale, float *sum, int32_t column,
                           const int vectors) {
    vector sums[PANEL] = {{0}};
    for (int32_t i = 0; i < count; i++) {
        const float *row = kith_row(matrix, rows[i]) + column;
        const float weight = weights ? scale * weights[i] : scale;
        UNROLLED for (int v = 0; v < vectors; v++) sums[v] += weight * load(row + v * LANES);
    }
    UNROLLED for (int v = 0; v < vectors; v++) add_to(sum + column + v * LANES, sums[v]);
}

static void add_rows(const kith_matrix *matrix, int32_t count, const int32_t *rows,
                     const float *weights, float scale, float *sum) {
    int32_t column = 0;
    for (; column + PANEL * LANES <= matrix->stride; column += PANEL * LANES)
        add_panel(matrix, count, rows, weights, scale, sum, column, PANEL);
    for (; column < matrix->stride; column += LANES)
        add_panel(matrix, count, rows, weights, scale, sum, column, 1);
}

static inline vector values_at(const kith_window *window, int32_t i, int32_t column) {
    return load(kith_row(window->matrix, window->rows[i]) + window->first_column + column);
}

static void span(const kith_window *window, float *low, float *high) {
    for (int32_t c = 0; c < KITH_PAD; c += LANES) {
        vector least = values_at(window, 0, c), greatest = least;
        for (int32_t i = 1; i < window->count; i++) {
            const vector values = values_at(window, i, c);
            least = smaller(values, least);
            greatest = larger(values, greatest);
        }
        store(low + c, least);
        store(high + c, greatest);
    }
}

static void sum_below(const kith_window *window, const float *cuts, const float *pairs,
                      float *firsts, float *seconds) {
    for (int32_t c = 0; c < KITH_PAD; c += LANES) {
        const vector cut = load(cuts + c), zero = splat(0);
        vector first = zero, second = zero;
        for (int32_t i = 0; i < window->count; i++) {
            const int_vector below = values_at(window, i, c) <= cut;
            first += choose(below, splat(pairs[2 * i]), zero);
            second += choose(below, splat(pairs[2 * i + 1]), zero);
        }
        store(firsts + c, first);
        store(seconds + c, second);
    }
}

DEFINE_KERNELS(subsets) = {add_rows, span, sum_below};
