/* The rows here have hundreds of entries, where those of sparse.c have a few. So a narrow product
 * keeps several sums apart, lest each addition wait for the one before. */
#include "kernels/sparse_product.h"

#include "kernels/simd/vector.h"

enum { MOST_VECTORS = 8 };

SPECIALISED void multiply_panel(kith_sparse_row row, const float *x, ptrdiff_t stride, float *y,
                                const int vectors) {
    const int ways = vectors == 1 ? 4 : vectors <= 4 ? 2 : 1;
    vector sums[4][MOST_VECTORS];
    UNROLLED for (int i = 0; i < ways * vectors; i++) sums[i / vectors][i % vectors] = splat(0);
    int32_t at = 0;
    for (; at + ways <= row.count; at += ways) {
        UNROLLED for (int w = 0; w < ways; w++) {
            const float *from = x + row.indices[at + w] * stride;
            UNROLLED for (int v = 0; v < vectors; v++) sums[w][v] +=
                row.values[at + w] * load(from + v * LANES);
        }
    }
    for (; at < row.count; at++) {
        const float *from = x + row.indices[at] * stride;
        UNROLLED for (int v = 0; v < vectors; v++) sums[0][v] +=
            row.values[at] * load(from + v * LANES);
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        UNROLLED for (int w = 1; w < ways; w++) sums[0][v] += sums[w][v];
        store(y + v * LANES, sums[0][v]);
    }
}

static float multiply_column(kith_sparse_row row, const float *x) {
    quad sums[2] = {0};
    int32_t at = 0;
    for (; at + 8 <= row.count; at += 8) {
        UNROLLED for (int w = 0; w < 2; w++) {
            const int32_t *indices = row.indices + at + 4 * w;
            quad values;
            memcpy(&values, row.values + at + 4 * w, sizeof values);
            sums[w] += values * (quad){x[indices[0]], x[indices[1]], x[indices[2]], x[indices[3]]};
        }
    }
    const quad both = sums[0] + sums[1];
    float sum = (both[0] + both[2]) + (both[1] + both[3]);
    for (; at < row.count; at++) sum += row.values[at] * x[row.indices[at]];
    return sum;
}

static void multiply(const kith_sparse_matrix *a, int32_t first, int32_t end, const kith_matrix *x,
                     const kith_matrix *y) {
    if (x->stride == 1) {
        for (int32_t r = first; r < end; r++)
            y->values[r] = multiply_column(kith_sparse_row_of(a, r), x->values);
        return;
    }
    for (int32_t column = 0; column < x->columns;) {
        const int64_t left = kith_pieces(x->columns - column, LANES);
        const int vectors = (int)kith_min(left, MOST_VECTORS);
        for (int32_t r = first; r < end; r++) {
            const kith_sparse_row row = kith_sparse_row_of(a, r);
            const float *from = x->values + column;
            float *to = kith_row(y, r) + column;
            if (vectors == 1) multiply_panel(row, from, x->stride, to, 1);
            if (vectors == 2) multiply_panel(row, from, x->stride, to, 2);
            if (vectors == 3) multiply_panel(row, from, x->stride, to, 3);
            if (vectors == 4) multiply_panel(row, from, x->stride, to, 4);
            if (vectors == 5) multiply_panel(row, from, x->stride, to, 5);
            if (vectors == 6) multiply_panel(row, from, x->stride, to, 6);
            if (vectors == 7) multiply_panel(row, from, x->stride, to, 7);
            if (vectors == MOST_VECTORS) multiply_panel(row, from, x->stride, to, MOST_VECTORS);
        }
        column += vectors * LANES;
    }
}

/* `far` says that x is too large for the caches, so that its rows are asked for in advance. */
SPECIALISED void spread_rows(const kith_sparse_matrix *a, const float *factors, int32_t first,
                             int32_t end, const float *x, float *y, const bool weighted,
                             const bool far) {
    enum { VECTORS = KITH_PAD / LANES, WAYS = LANES == 4 ? 2 : 4, AHEAD = 48 };
    const int32_t *indices = a->indices;
    const float *values = a->values;
    const int64_t last = a->offsets[a->rows] - 1;
    for (int64_t r = first; r < end; r++) {
        vector sums[WAYS][VECTORS] = {0};
        const int64_t stop = a->offsets[r + 1];
        for (int64_t at = a->offsets[r]; at < stop;) {
            const bool whole = at + WAYS <= stop;
            UNROLLED for (int w = 0; w < WAYS; w++) {
                if (!whole && at >= stop) break;
                if (far)
                    __builtin_prefetch(x + (int64_t)indices[kith_min(at + AHEAD, last)] * KITH_PAD);
                const float *from = x + (int64_t)indices[at] * KITH_PAD;
                UNROLLED for (int v = 0; v < VECTORS; v++) sums[w][v] +=
                    weighted ? values[at] * load(from + v * LANES) : load(from + v * LANES);
                at++;
            }
        }
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            UNROLLED for (int w = 1; w < WAYS; w++) sums[0][v] += sums[w][v];
            store(y + r * KITH_PAD + v * LANES, factors ? factors[r] * sums[0][v] : sums[0][v]);
        }
    }
}

static void spread(const kith_sparse_matrix *a, const float *factors, int32_t first, int32_t end,
                   const float *x, float *y) {
    const bool far = a->columns > 50000;
    if (a->values && far) spread_rows(a, factors, first, end, x, y, true, true);
    if (a->values && !far) spread_rows(a, factors, first, end, x, y, true, false);
    if (!a->values && far) spread_rows(a, factors, first, end, x, y, false, true);
    if (!a->values && !far) spread_rows(a, factors, first, end, x, y, false, false);
}

DEFINE_KERNELS(sparse_product) = {LANES, multiply, spread};
