#include "kernels/principal.h"

#include <math.h>

#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/symmetric.h"

enum { CHUNK = 256, BAND = 48, STRIP = 64 };

void kith_multiply_tall(const kith_matrix *a, bool transposed, const kith_matrix *b,
                        const kith_matrix *c) {
    enum { ROWS = 96, DEPTH = 192 };
#pragma omp parallel for schedule(dynamic) if ((int64_t)c->rows * b->rows > 100000)
    for (int32_t first = 0; first < c->rows; first += ROWS) {
        const kith_matrix sums = kith_some_rows(c, first, ROWS);
        float turned[ROWS * DEPTH];
        for (int32_t deep = 0; deep < b->rows; deep += DEPTH) {
            const kith_matrix right = kith_some_rows(b, deep, DEPTH);
            kith_matrix left = {sums.rows, right.rows, DEPTH, turned};
            if (transposed)
                kith_dense()->transpose(right.rows, sums.rows, kith_row(a, deep) + first, a->stride,
                                        turned, DEPTH);
            else
                left = (kith_matrix){sums.rows, right.rows, a->stride, kith_row(a, first) + deep};
            kith_multiply(left, right, NULL, sums, deep > 0 ? KITH_ADD : KITH_REPLACE);
        }
    }
}

void kith_set_lengths(const kith_matrix *rows, float length) {
#pragma omp parallel for if (rows->rows > 4000)
    for (int32_t r = 0; r < rows->rows; r++) {
        float *row = kith_row(rows, r);
        const float squares = kith_dense()->dot(rows->columns, row, row);
        kith_scale(rows->columns, squares > 1e-30f ? length / sqrtf(squares) : 0, row);
    }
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
            const kith_matrix chunk = kith_some_rows(a, first, CHUNK);
            kith_multiply(kith_columns_of(chunk, band, height),
                          kith_columns_of(chunk, strip, width), NULL,
                          (kith_matrix){height, width, STRIP, part}, KITH_TRANSPOSE_A);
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

/* Fills `to` with the leading left singular vectors of `from`, and returns their values. */
static double *orthonormalise(kith_arena *arena, const kith_matrix *from, const kith_matrix *to) {
    double *values;
    const kith_matrix axes = kith_principal_axes(arena, from, to->columns, &values);
    if (arena->failed) return NULL;
    const double noise = 1e-6 * values[0] + 1e-20;
    for (int32_t c = 0; c < axes.columns; c++) {
        values[c] = values[c] > noise ? sqrt(values[c]) : 0;
        for (int32_t r = 0; r < axes.rows; r++)
            kith_row(&axes, r)[c] *= values[c] > 0 ? (float)(1 / values[c]) : 0;
    }
    kith_multiply_tall(from, false, &axes, to);
    return values;
}

kith_matrix kith_leading_axes(kith_arena *arena, const kith_matrix *a, int32_t count, uint64_t key,
                              double **values) {
    enum { SPARE = 32, PASSES = 2 };
    const int32_t width = (int32_t)kith_min(kith_padded(count + SPARE), a->columns);
    const kith_matrix axes = kith_new_matrix(arena, a->columns, count);
    const kith_matrix right = kith_new_matrix(arena, a->columns, width),
                      back = kith_new_matrix(arena, a->columns, width),
                      left = kith_new_matrix(arena, a->rows, width),
                      image = kith_new_matrix(arena, a->rows, width);
    kith_random random = {key};
    for (int32_t r = 0; !arena->failed && r < right.rows; r++)
        for (int32_t c = 0; c < width; c++)
            kith_row(&right, r)[c] =
                (float)(width < a->columns ? kith_uniform(&random) - 0.5 : r == c);
    for (int32_t pass = 1; !arena->failed && pass <= PASSES; pass++) {
        kith_multiply_tall(a, false, &right, &image);
        orthonormalise(arena, &image, &left);
        kith_multiply_tall(a, true, &left, &back);
        *values = orthonormalise(arena, &back, pass < PASSES ? &right : &axes);
    }
    return axes;
}
