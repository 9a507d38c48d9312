#include "kernels/dense.h"

#include "base/matrix.h"
#include "kernels/simd/vector.h"
#if LANES == 8
#include "kernels/simd/skip_zeros.h"
#endif

/* A tile of C lives in registers: 24 of AVX-512's 32, or 12 of the other levels' 16. */
enum { TILE_ROWS = 6, TILE_VECTORS = LANES == 16 ? 4 : 2, TILE_COLUMNS = TILE_VECTORS * LANES };

/* The first panel's tiles find A cold, so each asks for what the next one will read. */
SPECIALISED void multiply_tile(const kith_product *p, int32_t row, const int rows,
                               const int vectors, const bool looks_ahead) {
    const ptrdiff_t row_step = p->a_row_step, depth_step = p->a_depth_step;
    const ptrdiff_t b_stride = p->b_stride, c_stride = p->c_stride;
    const float *a = p->a + row * row_step, *b = p->b;
    float *c = p->c + row * c_stride;
    const float *ahead = a + (depth_step == 1 ? rows * row_step : rows + KITH_PAD);
    const ptrdiff_t ahead_step = depth_step == 1 ? rows : depth_step;

    vector sum[TILE_ROWS][TILE_VECTORS];
    UNROLLED for (int v = 0; v < vectors; v++) {
        const vector start = p->bias ? load(p->bias + v * LANES) : splat(0);
        UNROLLED for (int r = 0; r < rows; r++) sum[r][v] = start;
    }
    for (int32_t left = p->depth; left > 0; left--, a += depth_step, b += b_stride) {
        if (looks_ahead) {
            __builtin_prefetch(ahead);
            ahead += ahead_step;
        }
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

SPECIALISED void multiply_panel(const kith_product *p, const int vectors, bool first) {
    int32_t row = 0;
    for (; first && row + 2 * TILE_ROWS <= p->rows; row += TILE_ROWS)
        multiply_tile(p, row, TILE_ROWS, vectors, true);
    for (; row + TILE_ROWS <= p->rows; row += TILE_ROWS)
        multiply_tile(p, row, TILE_ROWS, vectors, false);
    if (row + 4 <= p->rows) {
        multiply_tile(p, row, 4, vectors, false);
        row += 4;
    }
    for (; row < p->rows; row++) multiply_tile(p, row, 1, vectors, false);
}

/* Rows of B that lie a multiple of 512 bytes apart compete for a few places in the level-1 cache,
 * so a panel of them that is read many times is copied together first. */
enum { CLASHING_STRIDE = 128, PACKED_FLOATS = 5120, PACKED_FROM_ROWS = 48 };

static bool packing_pays(const kith_product *p) {
    return p->b_stride % CLASHING_STRIDE == 0 && p->rows >= PACKED_FROM_ROWS &&
           p->depth <= PACKED_FLOATS / TILE_COLUMNS;
}

/* The product's columns from `column` on. A copy, which the stores to C cannot alias. */
static inline kith_product panel_of(const kith_product *product, int32_t column) {
    kith_product p = *product;
    p.b += column;
    p.c += column;
    if (p.bias) p.bias += column;
    return p;
}

static void multiply(const kith_product *product) {
    _Alignas(64) float packed[PACKED_FLOATS];
    int32_t column = 0;
#if LANES == 8
    if (skipping_pays(product)) column = multiply_skipping_zeros(product);
#endif
    for (; column + TILE_COLUMNS <= product->columns; column += TILE_COLUMNS) {
        kith_product p = panel_of(product, column);
        if (packing_pays(&p)) {
            for (int32_t k = 0; k < p.depth; k++)
                memcpy(packed + k * TILE_COLUMNS, p.b + k * p.b_stride, TILE_COLUMNS * sizeof *p.b);
            p.b = packed;
            p.b_stride = TILE_COLUMNS;
        }
        multiply_panel(&p, TILE_VECTORS, column == 0);
    }
#if LANES == 16
    const kith_product rest = panel_of(product, column);
    if (rest.columns - column == 3 * LANES) multiply_panel(&rest, 3, false);
    if (rest.columns - column == 2 * LANES) multiply_panel(&rest, 2, false);
    if (rest.columns - column == LANES) multiply_panel(&rest, 1, false);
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
