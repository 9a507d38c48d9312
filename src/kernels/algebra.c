#include "kernels/algebra.h"

#include <math.h>

#include "kernels/products.h"
#include "kernels/rowwise.h"

/* Columns taken at once, so that they stay in cache. */
enum { PANEL = 256, BAND = 64 };

/* Adds the lower triangle of A's panel times `panel`, which is its weighted transpose. */
static void add_lower_product(const kith_matrix *a, int32_t first, const kith_matrix *panel,
                              const kith_matrix *sum) {
    for (int32_t band = 0; band < a->rows; band += BAND) {
        const int32_t height = a->rows - band, width = (int32_t)kith_min(BAND, height);
        kith_multiply(kith_columns_of(kith_rows_of(*a, band, height), first, panel->rows),
                      kith_columns_of(*panel, band, width), NULL,
                      kith_columns_of(kith_rows_of(*sum, band, height), band, width), KITH_ADD);
    }
}

kith_matrix kith_gram(kith_arena *arena, const kith_matrix *a, const float *weights) {
    const kith_matrix sum = kith_new_matrix(arena, a->rows, a->rows);
    kith_matrix panel = kith_new_matrix(arena, (int32_t)kith_min(PANEL, a->columns), a->rows);
    if (arena->failed) return sum;
    for (int32_t first = 0; first < a->columns; first += PANEL) {
        panel.rows = (int32_t)kith_min(PANEL, a->columns - first);
        kith_transpose(kith_columns_of(*a, first, panel.rows), panel);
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
    if (!arena->failed) kith_transpose(*a, out);
    return out;
}

void kith_scale(int32_t count, float factor, float *values) {
    kith_copy_scaled(count, factor, values, values);
}

void kith_copy_scaled(int64_t count, float factor, const float *from, float *to) {
    kith_rowwise()->mix(count, factor, from, 0, from, to);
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
    for (int32_t r = 0; r < a->rows; r++) {
        float *row = kith_row(a, r);
        const int32_t start = r / KITH_PAD * KITH_PAD;
        for (int32_t c = 0; c < r; c++) row[c] = 0;
        kith_scale(a->stride - start, -1, row + start);
        const kith_matrix right = kith_columns_of(*a, start, a->stride - start);
        kith_multiply(kith_columns_of(kith_rows_of(*a, 0, r), r, 1), right, NULL,
                      kith_rows_of(right, r, 1), KITH_TRANSPOSE_A | KITH_ADD);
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
    for (int32_t first = 0; first < b->stride; first += PANEL) {
        const int32_t width = (int32_t)kith_min(PANEL, b->stride - first);
        const kith_matrix panel = kith_columns_of(*b, first, width);
        for (int32_t r = 0; r < b->rows; r++) {
            float *row = kith_row(&panel, r);
            kith_scale(width, -1, row);
            kith_multiply(kith_columns_of(kith_rows_of(*lower, r, 1), 0, r), panel, NULL,
                          kith_rows_of(panel, r, 1), KITH_ADD);
            kith_scale(width, -1 / kith_row(lower, r)[r], row);
        }
    }
}

void kith_solve_cholesky(const kith_matrix *lower, float *values) {
    const kith_dense_kernels *dense = kith_dense();
    for (int32_t r = 0; r < lower->rows; r++)
        values[r] = (values[r] - dense->dot(r, kith_row(lower, r), values)) / kith_row(lower, r)[r];
    for (int32_t r = lower->rows - 1; r >= 0; r--) {
        values[r] /= kith_row(lower, r)[r];
        dense->add_scaled(r, -values[r], kith_row(lower, r), values);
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
