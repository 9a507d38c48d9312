#include "kernels/algebra.h"

#include <math.h>

#include "kernels/dense.h"
#include "kernels/rowwise.h"

/* Columns taken at once, so that they stay in cache. */
enum { PANEL = 256, BAND = 64 };

/* Adds the lower triangle of A's panel times `panel`, which is its weighted transpose. */
static void add_lower_product(const kith_matrix *a, int32_t first, const kith_matrix *panel,
                              const kith_matrix *sum) {
    for (int32_t band = 0; band < a->rows; band += BAND) {
        const kith_product product = {.rows = a->rows - band,
                                      .columns = (int32_t)kith_min(BAND, sum->stride - band),
                                      .depth = panel->rows,
                                      .a = kith_row(a, band) + first,
                                      .a_row_step = a->stride,
                                      .a_depth_step = 1,
                                      .b = panel->values + band,
                                      .b_stride = panel->stride,
                                      .c = kith_row(sum, band) + band,
                                      .c_stride = sum->stride,
                                      .accumulate = true};
        kith_dense()->multiply(&product);
    }
}

kith_matrix kith_gram(kith_arena *arena, const kith_matrix *a, const float *weights) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix sum = kith_new_matrix(arena, a->rows, a->rows);
    kith_matrix panel = kith_new_matrix(arena, (int32_t)kith_min(PANEL, a->columns), a->rows);
    if (arena->failed) return sum;
    for (int32_t first = 0; first < a->columns; first += PANEL) {
        panel.rows = (int32_t)kith_min(PANEL, a->columns - first);
        dense->transpose(a->rows, panel.rows, a->values + first, a->stride, panel.values,
                         panel.stride);
        for (int32_t r = 0; weights && r < panel.rows; r++)
            kith_scale(a->rows, weights[first + r], kith_row(&panel, r));
        add_lower_product(a, first, &panel, &sum);
    }
    for (int32_t r = 0; r < sum.rows; r++)
        for (int32_t c = 0; c < r; c++) kith_row(&sum, c)[r] = kith_row(&sum, r)[c];
    return sum;
}

kith_matrix kith_transposed(kith_arena *arena, const kith_matrix *a) {
    const kith_matrix out = kith_new_matrix(arena, a->columns, a->rows);
    if (!arena->failed)
        kith_dense()->transpose(a->rows, a->columns, a->values, a->stride, out.values, out.stride);
    return out;
}

void kith_scale(int32_t count, float factor, float *values) {
    kith_rowwise()->mix(count, factor, values, 0, values, values);
}

void kith_copy_scaled(int64_t count, float factor, const float *from, float *to) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++) to[i] = factor * from[i];
}

float kith_centre(int32_t count, float *values) {
    double sum = 0;
    for (int32_t i = 0; i < count; i++) sum += values[i];
    const float mean = (float)(sum / count);
    for (int32_t i = 0; i < count; i++) values[i] -= mean;
    return mean;
}

/* Works on the transpose, a row at a time, so that each step is one product of long vectors. */
void kith_cholesky(const kith_matrix *a, float ridge) {
    const kith_dense_kernels *dense = kith_dense();
    for (int32_t r = 0; r < a->rows; r++) {
        float *row = kith_row(a, r);
        const int32_t start = r / KITH_PAD * KITH_PAD;
        for (int32_t c = 0; c < r; c++) row[c] = 0;
        kith_scale(a->stride - start, -1, row + start);
        const kith_product earlier = {.rows = 1,
                                      .columns = a->stride - start,
                                      .depth = r,
                                      .a = a->values + r,
                                      .a_depth_step = a->stride,
                                      .b = a->values + start,
                                      .b_stride = a->stride,
                                      .c = row + start,
                                      .accumulate = true};
        dense->multiply(&earlier);
        /* Only rounding can take a pivot below the ridge. */
        const float pivot = sqrtf(fmaxf(-row[r], 0) + ridge);
        kith_scale(a->stride - start, -1 / pivot, row + start);
        row[r] = pivot;
    }
    for (int32_t r = 0; r < a->rows; r++)
        for (int32_t c = 0; c < r; c++) {
            kith_row(a, r)[c] = kith_row(a, c)[r];
            kith_row(a, c)[r] = 0;
        }
}

void kith_solve_lower(const kith_matrix *lower, const kith_matrix *b) {
    const kith_dense_kernels *dense = kith_dense();
    for (int32_t first = 0; first < b->stride; first += PANEL) {
        const int32_t width = (int32_t)kith_min(PANEL, b->stride - first);
        for (int32_t r = 0; r < b->rows; r++) {
            float *row = kith_row(b, r) + first;
            kith_scale(width, -1, row);
            const kith_product earlier = {.rows = 1,
                                          .columns = width,
                                          .depth = r,
                                          .a = kith_row(lower, r),
                                          .a_depth_step = 1,
                                          .b = b->values + first,
                                          .b_stride = b->stride,
                                          .c = row,
                                          .accumulate = true};
            dense->multiply(&earlier);
            kith_scale(width, -1 / kith_row(lower, r)[r], row);
        }
    }
}

void kith_combine_rows(const kith_matrix *a, const float *weights, float *sums) {
    const kith_product product = {.rows = 1,
                                  .columns = a->stride,
                                  .depth = a->rows,
                                  .a = weights,
                                  .a_depth_step = 1,
                                  .b = a->values,
                                  .b_stride = a->stride,
                                  .c = sums};
    kith_dense()->multiply(&product);
}
