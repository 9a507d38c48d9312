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

static void multiply(const kith_sparse_matrix *a, int32_t first, int32_t end, const kith_matrix *x,
                     const kith_matrix *y) {
    for (int32_t column = 0; column < x->columns;) {
        const int64_t left = kith_pieces(x->columns - column, LANES);
        const int vectors = left >= MOST_VECTORS ? MOST_VECTORS : (int)kith_min(left, 4);
        for (int32_t r = first; r < end; r++) {
            const kith_sparse_row row = kith_sparse_row_of(a, r);
            const float *from = x->values + column;
            float *to = kith_row(y, r) + column;
            if (vectors == 1) multiply_panel(row, from, x->stride, to, 1);
            if (vectors == 2) multiply_panel(row, from, x->stride, to, 2);
            if (vectors == 3) multiply_panel(row, from, x->stride, to, 3);
            if (vectors == 4) multiply_panel(row, from, x->stride, to, 4);
            if (vectors == MOST_VECTORS) multiply_panel(row, from, x->stride, to, MOST_VECTORS);
        }
        column += vectors * LANES;
    }
}

DEFINE_KERNELS(sparse_product) = {multiply};
