#include "kernels/dense.h"

#include "kernels/simd/vector.h"
#if LANES == 8
#include "kernels/simd/skip_zeros.h"
#endif

/* A tile of C lives in registers: 24 of AVX-512's 32, or 12 of the other levels' 16. */
enum { TILE_ROWS = 6, TILE_VECTORS = LANES == 16 ? 4 : 2 };

SPECIALISED void multiply_tile(const kith_product *p, int32_t row, int32_t column, const int rows,
                               const int vectors) {
    const ptrdiff_t row_step = p->a_row_step, depth_step = p->a_depth_step;
    const ptrdiff_t b_stride = p->b_stride, c_stride = p->c_stride;
    const float *a = p->a + row * row_step, *b = p->b + column;
    float *c = p->c + row * c_stride + column;

    vector sum[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        const vector start = p->bias ? load(p->bias + column + v * LANES) : splat(0);
        UNROLLED for (int r = 0; r < rows; r++) sum[r][v] = start;
    }
    for (int32_t left = p->depth; left > 0; left--, a += depth_step, b += b_stride) {
        vector from_b[TILE_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) from_b[v] = load(b + v * LANES);
        UNROLLED for (int r = 0; r < rows; r++) {
            const vector from_a = splat(a[r * row_step]);
            UNROLLED for (int v = 0; v < vectors; v++) sum[r][v] += from_a * from_b[v];
        }
    }
    if (p->accumulate) {
        UNROLLED for (int r = 0; r < rows; r++) {
            UNROLLED for (int v = 0; v < vectors; v++) {
                sum[r][v] += load(c + r * c_stride + v * LANES);
            }
        }
    }
    UNROLLED for (int r = 0; r < rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) store(c + r * c_stride + v * LANES, sum[r][v]);
    }
}

SPECIALISED void multiply_panel(const kith_product *p, int32_t column, const int vectors) {
    int32_t row = 0;
    for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
        multiply_tile(p, row, column, TILE_ROWS, vectors);
    if (row + 4 <= p->rows) {
        multiply_tile(p, row, column, 4, vectors);
        row += 4;
    }
    for (; row < p->rows; row++) multiply_tile(p, row, column, 1, vectors);
}

static void multiply(const kith_product *product) {
    const kith_product p = *product; /* a copy, which the stores to C cannot alias */
    int32_t column = 0;
#if LANES == 8
    if (skipping_pays(&p)) column = multiply_skipping_zeros(&p);
#endif
    for (; column + TILE_VECTORS * LANES <= p.columns; column += TILE_VECTORS * LANES)
        multiply_panel(&p, column, TILE_VECTORS);
#if LANES == 16
    if (p.columns - column == 3 * LANES) multiply_panel(&p, column, 3);
    if (p.columns - column == 2 * LANES) multiply_panel(&p, column, 2);
    if (p.columns - column == LANES) multiply_panel(&p, column, 1);
#endif
}

static void transpose(int32_t rows, int32_t columns, const float *from, ptrdiff_t from_stride,
                      float *to, ptrdiff_t to_stride) {
    const int32_t whole_rows = rows / 4 * 4, whole_columns = columns / 4 * 4;
    for (int32_t r = 0; r < whole_rows; r += 4)
        for (int32_t c = 0; c < whole_columns; c += 4)
            transpose_quads(from + r * from_stride + c, from_stride, to + c * to_stride + r,
                            to_stride);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = r < whole_rows ? whole_columns : 0; c < columns; c++)
            to[c * to_stride + r] = from[r * from_stride + c];
}

static void add_scaled(int64_t count, float scale, const float *from, float *to) {
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) add_to(to + i, scale * load(from + i));
    for (; i < count; i++) to[i] += scale * from[i];
}

static float dot(int64_t count, const float *a, const float *b) {
    vector sums = splat(0);
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES) sums += load(a + i) * load(b + i);
    float sum = sum_lanes(sums);
    for (; i < count; i++) sum += a[i] * b[i];
    return sum;
}

DEFINE_KERNELS(dense) = {multiply, transpose, add_scaled, dot};
