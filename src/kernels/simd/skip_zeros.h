/* A product that skips the zeros which dropout and ReLU leave in A. Only dense.c includes it.
 *
 * Each non-zero costs a load for every multiplication, so this needs a CPU that loads vectors as
 * fast as it multiplies them. AVX2's do; with AVX-512 it gains nothing. */
#ifndef KITH_KERNELS_SIMD_SKIP_ZEROS_H
#define KITH_KERNELS_SIMD_SKIP_ZEROS_H

#include <immintrin.h>

#include "base/numbers.h"
#include "kernels/dense.h"
#include "kernels/simd/vector.h"

/* A panel of B stays in the level-1 cache while a slab of A's rows passes over it. */
enum { PANEL_VECTORS = 8, PANEL_COLUMNS = PANEL_VECTORS * LANES, SLAB_DEPTH = 96, SLAB_ROWS = 128 };

typedef struct {
    int32_t ends[SLAB_ROWS];
    float values[SLAB_ROWS * SLAB_DEPTH + LANES];
    int32_t places[SLAB_ROWS * SLAB_DEPTH + LANES]; /* of each value's row in a panel */
} nonzeros;

static bool skipping_pays(const kith_product *p) {
    const bool transposed = p->a_depth_step != 1;
    const int32_t narrowest = p->a_zeros >= 0.7f || !transposed ? PANEL_COLUMNS : 2 * PANEL_COLUMNS;
    return p->a_zeros >= 0.5f && p->columns >= narrowest && p->depth > 0;
}

/* For each set of eight bits, a byte for the place of each bit that is set, lowest first. */
#define PLACES_1(set, bit)                                                                         \
    ((uint64_t)((set) >> (bit)&1) * (bit) << 8 * __builtin_popcount((set) & ((1 << (bit)) - 1)))
#define PLACES(set)                                                                                \
    (PLACES_1(set, 1) | PLACES_1(set, 2) | PLACES_1(set, 3) | PLACES_1(set, 4) |                   \
     PLACES_1(set, 5) | PLACES_1(set, 6) | PLACES_1(set, 7))
#define PLACES_4(set) PLACES(set), PLACES((set) + 1), PLACES((set) + 2), PLACES((set) + 3)
#define PLACES_16(set) PLACES_4(set), PLACES_4((set) + 4), PLACES_4((set) + 8), PLACES_4((set) + 12)
#define PLACES_64(set)                                                                             \
    PLACES_16(set), PLACES_16((set) + 16), PLACES_16((set) + 32), PLACES_16((set) + 48)
static const uint64_t places_of_bits[] = {PLACES_64(0), PLACES_64(64), PLACES_64(128),
                                          PLACES_64(192)};

static void list_nonzeros(const float *a, ptrdiff_t stride, int32_t rows, int32_t depth,
                          nonzeros *list) {
    int32_t count = 0;
    for (int32_t r = 0; r < rows; r++) {
        for (int32_t k = 0; k < depth; k += LANES) {
            const vector values = load_some(a + r * stride + k, depth - k);
            const int set = _mm256_movemask_ps((vector)(values != 0));
            const __m256i order = _mm256_cvtepu8_epi32(_mm_loadu_si64(&places_of_bits[set]));
            const int_vector places = ((int_vector)order + k) * PANEL_COLUMNS;
            store(list->values + count, _mm256_permutevar8x32_ps(values, order));
            memcpy(list->places + count, &places, sizeof places);
            count += __builtin_popcount((unsigned)set);
        }
        list->ends[r] = count;
    }
}

/* One panel's columns of a slab whose non-zeros are listed. */
static void multiply_nonzeros(const kith_product *slab, const nonzeros *list, int32_t column,
                              float *panel) {
    for (int32_t k = 0; k < slab->depth; k++)
        memcpy(panel + k * PANEL_COLUMNS, slab->b + k * slab->b_stride + column,
               PANEL_COLUMNS * sizeof(float));
    for (int32_t r = 0, i = 0; r < slab->rows; r++) {
        vector sum[PANEL_VECTORS];
        UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
            sum[v] = slab->bias ? load(slab->bias + column + v * LANES) : splat(0);
        }
        for (const int32_t end = list->ends[r]; i < end; i++) {
            const float *b = panel + list->places[i];
            const vector value = splat(list->values[i]);
            UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) sum[v] += value * load(b + v * LANES);
        }
        float *c = slab->c + r * slab->c_stride + column;
        UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
            store(c + v * LANES, slab->accumulate ? sum[v] + load(c + v * LANES) : sum[v]);
        }
    }
}

static void multiply_slab(const kith_product slab) {
    _Alignas(64) float space[SLAB_ROWS * SLAB_DEPTH];
    nonzeros list;
    if (slab.a_depth_step == 1) {
        list_nonzeros(slab.a, slab.a_row_step, slab.rows, slab.depth, &list);
    } else {
        kith_dense()->transpose(slab.depth, slab.rows, slab.a, slab.a_depth_step, space,
                                SLAB_DEPTH);
        list_nonzeros(space, SLAB_DEPTH, slab.rows, slab.depth, &list);
    }
    for (int32_t column = 0; column + PANEL_COLUMNS <= slab.columns; column += PANEL_COLUMNS)
        multiply_nonzeros(&slab, &list, column, space);
}

/* Does the columns that fill whole panels, and returns how many they are. */
static int32_t multiply_skipping_zeros(const kith_product *p) {
    const int64_t even = kith_pieces(p->depth, kith_pieces(p->depth, SLAB_DEPTH));
    const int32_t depth = (int32_t)kith_pieces(even, LANES) * LANES;
    for (int32_t row = 0; row < p->rows; row += SLAB_ROWS)
        for (int32_t k = 0; k < p->depth; k += depth) {
            kith_product slab = *p;
            slab.rows = (int32_t)kith_min(SLAB_ROWS, p->rows - row);
            slab.depth = (int32_t)kith_min(depth, p->depth - k);
            slab.a += row * p->a_row_step + k * p->a_depth_step;
            slab.b += k * p->b_stride;
            slab.c += row * p->c_stride;
            slab.bias = k == 0 ? p->bias : NULL;
            slab.accumulate |= k > 0;
            multiply_slab(slab);
        }
    return p->columns / PANEL_COLUMNS * PANEL_COLUMNS;
}

#endif
