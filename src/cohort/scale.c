#include "cohort/scale.h"

#include <math.h>

/* Cells enough to be worth waking the other threads for. */
enum { THREADED_CELLS = 1 << 16 };

/* Columns whose sums stay in the fastest cache. */
enum { STRIP = 256 };

/* Without a branch, so that its loops become vector code. */
static inline float or_zero(float value) {
    union {
        float value;
        uint32_t bits;
    } cell = {value};
    cell.bits &= -(uint32_t)!isnan(value);
    return cell.value;
}

static void measure_strip(const kith_matrix *matrix, int32_t first, double *scale) {
    const int32_t width = (int32_t)kith_min(STRIP, matrix->columns - first);
    int32_t counts[STRIP] = {0};
    double means[STRIP] = {0}, squares[STRIP] = {0};
    for (int32_t r = 0; r < matrix->rows; r++) {
        const float *cells = kith_row(matrix, r) + first;
#pragma omp simd
        for (int32_t c = 0; c < width; c++) {
            counts[c] += !isnan(cells[c]);
            means[c] += or_zero(cells[c]);
        }
    }
    for (int32_t c = 0; c < width; c++) means[c] /= fmax(counts[c], 1);
    for (int32_t r = 0; r < matrix->rows; r++) {
        const float *cells = kith_row(matrix, r) + first;
#pragma omp simd
        for (int32_t c = 0; c < width; c++) {
            const double step = (or_zero(cells[c]) - means[c]) * !isnan(cells[c]);
            squares[c] += step * step;
        }
    }
    for (int32_t c = 0; c < width; c++) {
        scale[first + c] = means[c];
        scale[matrix->columns + first + c] =
            squares[c] > 0 ? sqrt(squares[c] / (counts[c] - 1)) : 1;
    }
}

void kith_measure_scale(const kith_matrix *matrix, double *scale) {
#pragma omp parallel for if (matrix->columns > STRIP)
    for (int32_t first = 0; first < matrix->columns; first += STRIP)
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

void kith_zero_missing(const kith_matrix *matrix) {
    for (int64_t i = 0; i < (int64_t)matrix->rows * matrix->stride; i++)
        matrix->values[i] = or_zero(matrix->values[i]);
}
