#include "cohort/scale.h"

#include <math.h>

/* Cells enough to be worth waking the other threads for. */
enum { THREADED_CELLS = 1 << 16 };

/* A strip is a cache line of columns. Its padding is read too, so the loops become vector code. */
static void measure_strip(const kith_matrix *matrix, int32_t first, double *scale) {
    double counts[KITH_PAD] = {0}, means[KITH_PAD] = {0}, squares[KITH_PAD] = {0};
    for (int32_t r = 0; r < matrix->rows; r++) {
        const float *cells = kith_row(matrix, r) + first;
        for (int c = 0; c < KITH_PAD; c++) {
            counts[c] += isnan(cells[c]) ? 0.0f : 1.0f;
            means[c] += isnan(cells[c]) ? 0.0f : cells[c];
        }
    }
    for (int c = 0; c < KITH_PAD; c++) means[c] /= fmax(counts[c], 1);
    for (int32_t r = 0; r < matrix->rows; r++) {
        const float *cells = kith_row(matrix, r) + first;
        for (int c = 0; c < KITH_PAD; c++) {
            const double step = cells[c] - means[c], square = step * step;
            squares[c] += isnan(square) ? 0 : square;
        }
    }
    for (int c = 0; c < KITH_PAD && first + c < matrix->columns; c++) {
        scale[first + c] = means[c];
        scale[matrix->columns + first + c] =
            squares[c] > 0 ? sqrt(squares[c] / (counts[c] - 1)) : 1;
    }
}

void kith_measure_scale(const kith_matrix *matrix, double *scale) {
#pragma omp parallel for if ((int64_t)matrix->rows * matrix->columns > THREADED_CELLS)
    for (int32_t first = 0; first < matrix->columns; first += KITH_PAD)
        measure_strip(matrix, first, scale);
}

void kith_apply_scale(const double *scale, const kith_matrix *from, const kith_matrix *to) {
    const double limit = 1e9, *deviations = scale + from->columns;
#pragma omp parallel for if ((int64_t)from->rows * from->columns > THREADED_CELLS)
    for (int32_t r = 0; r < from->rows; r++) {
        const float *in = kith_row(from, r);
        float *out = kith_row(to, r);
        for (int32_t c = 0; c < from->columns; c++) {
            const double value = (in[c] - scale[c]) / deviations[c];
            out[c] = (float)(fabs(value) > limit ? copysign(limit, value) : value) + 0.0f;
        }
    }
}
