#include "kernels/principal.h"

#include <math.h>

#include "kernels/dense.h"
#include "kernels/symmetric.h"

enum { CHUNK = 256, BAND = 48, STRIP = 64 };

void kith_multiply_rows(const kith_matrix *a, const kith_matrix *b, const float *bias,
                        const kith_matrix *c) {
    kith_dense()->multiply(&(kith_product){.rows = a->rows,
                                           .columns = kith_padded(b->columns),
                                           .depth = a->columns,
                                           .a = a->values,
                                           .a_row_step = a->stride,
                                           .a_depth_step = 1,
                                           .b = b->values,
                                           .b_stride = b->stride,
                                           .c = c->values,
                                           .c_stride = c->stride,
                                           .bias = bias});
}

void kith_centre_columns(const kith_matrix *a, float *means) {
    for (int32_t first = 0; first < a->columns; first += STRIP) {
        const int32_t width = (int32_t)kith_min(STRIP, a->columns - first);
        double sums[STRIP] = {0};
        for (int32_t r = 0; r < a->rows; r++)
            for (int32_t c = 0; c < width; c++) sums[c] += kith_row(a, r)[first + c];
        for (int32_t c = 0; c < width; c++) means[first + c] = (float)(sums[c] / a->rows);
    }
    for (int32_t r = 0; r < a->rows; r++)
        kith_dense()->add_scaled(a->columns, -1, means, kith_row(a, r));
}

/* A band of A'A's lower triangle. Sums of chunks are added in double precision. */
static void add_band(const kith_matrix *a, int32_t band, double *gram) {
    const int32_t height = (int32_t)kith_min(BAND, a->columns - band), end = band + height;
    float part[BAND * STRIP];
    for (int32_t first = 0; first < a->rows; first += CHUNK)
        for (int32_t strip = 0; strip < end; strip += STRIP) {
            const int32_t width = (int32_t)kith_min(STRIP, end - strip);
            kith_dense()->multiply(
                &(kith_product){.rows = height,
                                .columns = kith_padded(width),
                                .depth = (int32_t)kith_min(CHUNK, a->rows - first),
                                .a = kith_row(a, first) + band,
                                .a_row_step = 1,
                                .a_depth_step = a->stride,
                                .b = kith_row(a, first) + strip,
                                .b_stride = a->stride,
                                .c = part,
                                .c_stride = STRIP});
            for (int64_t r = 0; r < height; r++)
                for (int32_t c = 0; c < width; c++)
                    gram[(band + r) * a->columns + strip + c] += part[r * STRIP + c];
        }
}

kith_matrix kith_principal_axes(kith_arena *arena, const kith_matrix *a, int32_t count,
                                double **squares) {
    const int64_t size = a->columns;
    const kith_matrix axes = kith_new_matrix(arena, a->columns, count);
    double *gram = KITH_NEW(arena, double, size *size), *values = KITH_NEW(arena, double, 3 * size);
    *squares = KITH_NEW(arena, double, count);
    if (arena->failed) return axes;
#pragma omp parallel for schedule(dynamic) if (a->rows > 2000)
    for (int32_t band = (a->columns - 1) / BAND * BAND; band >= 0; band -= BAND)
        add_band(a, band, gram);
    kith_symmetric()->decompose(a->columns, gram, values, values + size);
    for (int32_t axis = 0; axis < kith_min(count, size); axis++) {
        int64_t best = 0;
        for (int32_t i = 0; i < size; i++)
            if (values[i] > values[best]) best = i;
        (*squares)[axis] = fmax(values[best], 0);
        values[best] = -INFINITY;
        for (int32_t r = 0; r < size; r++) kith_row(&axes, r)[axis] = (float)gram[best * size + r];
    }
    return axes;
}
