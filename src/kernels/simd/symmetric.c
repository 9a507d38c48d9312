/* Householder's reduction, and then the QL iteration with implicit shifts. Every inner loop runs
 * along a row. */
#include "kernels/symmetric.h"

#include <float.h>
#include <math.h>

#include "kernels/simd/vector.h"

enum { MOST_SWEEPS = 60 };

static double dot(int32_t count, const double *a, const double *b) {
    double sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(LANES)
    for (int32_t i = 0; i < count; i++) sum += a[i] * b[i];
    return sum;
}

static void add(int32_t count, double scale, const double *from, double *to) {
#pragma omp simd
    for (int32_t i = 0; i < count; i++) to[i] += scale * from[i];
}

static void divide(int32_t count, double divisor, double *row) {
    const double factor = 1 / divisor;
#pragma omp simd
    for (int32_t i = 0; i < count; i++) row[i] *= factor;
}

static void turn(int32_t count, double cosine, double sine, double *a, double *b) {
#pragma omp simd
    for (int32_t i = 0; i < count; i++) {
        const double first = a[i];
        a[i] = cosine * first - sine * b[i];
        b[i] = sine * first + cosine * b[i];
    }
}

static void transpose(ptrdiff_t size, double *a) {
    for (int32_t r = 0; r < size; r++)
        for (int32_t c = 0; c < r; c++) {
            const double lower = a[r * size + c];
            a[r * size + c] = a[c * size + r];
            a[c * size + r] = lower;
        }
}

/* Leaves before each row's diagonal the u of its reflection I - u u'. beside[r] joins r and r + 1.
 */
static void reduce(ptrdiff_t size, double *a, double *diagonal, double *beside, double *image) {
    beside[size - 1] = 0;
    for (int32_t r = (int32_t)size - 1; r > 0; r--) {
        double *u = a + r * size;
        const double squares = dot(r, u, u), length = copysign(sqrt(squares), u[r - 1]);
        diagonal[r] = u[r];
        beside[r - 1] = -length;
        if (squares < DBL_MIN) continue;
        u[r - 1] += length;
        divide(r, sqrt(length * u[r - 1]), u);
        memset(image, 0, (size_t)r * sizeof *image);
        for (int32_t i = 0; i < r; i++) {
            image[i] = dot(i + 1, a + i * size, u);
            add(i, u[i], a + i * size, image);
        }
        add(r, -dot(r, u, image) / 2, u, image);
        for (int32_t i = 0; i < r; i++) {
            add(i + 1, -u[i], image, a + i * size);
            add(i + 1, -image[i], u, a + i * size);
        }
    }
    diagonal[0] = a[0];
}

static void multiply_reflections(ptrdiff_t size, double *a) {
    for (int32_t r = 0; r < size; r++) {
        double *u = a + r * size;
        for (int32_t i = 0; i < r; i++) add(r, -dot(r, a + i * size, u), u, a + i * size);
        memset(u, 0, (size_t)size * sizeof *u);
        u[r] = 1;
    }
}

/* Chases the bulge from `last` up to `first`. */
static void sweep(ptrdiff_t size, int32_t first, int32_t last, double *diagonal, double *beside,
                  double *vectors) {
    const double slope = (diagonal[first + 1] - diagonal[first]) / (2 * beside[first]);
    double lead = diagonal[last] - diagonal[first] +
                  beside[first] / (slope + copysign(sqrt(slope * slope + 1), slope));
    double sine = 1, cosine = 1, moved = 0;
    for (int32_t i = last - 1; i >= first; i--) {
        const double bulge = sine * beside[i], kept = cosine * beside[i];
        const double length = beside[i + 1] = sqrt(bulge * bulge + lead * lead);
        diagonal[i + 1] -= moved;
        if (length == 0) {
            beside[last] = 0;
            return;
        }
        sine = bulge / length;
        cosine = lead / length;
        const double mixed = (diagonal[i] - diagonal[i + 1]) * sine + 2 * cosine * kept;
        moved = sine * mixed;
        diagonal[i + 1] += moved;
        lead = cosine * mixed - kept;
        turn((int32_t)size, cosine, sine, vectors + i * size, vectors + (i + 1) * size);
    }
    diagonal[first] -= moved;
    beside[first] = lead;
    beside[last] = 0;
}

static void decompose(int32_t size, double *matrix, double *values, double *scratch) {
    double *beside = scratch, norm = 0;
    reduce(size, matrix, values, beside, scratch + size);
    multiply_reflections(size, matrix);
    for (int32_t i = 0; i < size; i++) norm = fmax(norm, fabs(values[i]) + fabs(beside[i]));
    for (int32_t first = 0; first < size; first++)
        for (int32_t sweeps = 0; sweeps < MOST_SWEEPS; sweeps++) {
            int32_t last = first;
            while (last < size - 1 && fabs(beside[last]) > DBL_EPSILON * norm) last++;
            if (last == first) break;
            sweep(size, first, last, values, beside, matrix);
        }
}

static void factor(int32_t size, double *gram, double least) {
    for (int32_t r = 0; r < size; r++) {
        double *row = gram + (ptrdiff_t)r * size;
        for (int32_t c = 0; c < r; c++) {
            const double *earlier = gram + (ptrdiff_t)c * size;
            row[c] = earlier[c] > 0 ? (row[c] - dot(c, row, earlier)) / earlier[c] : 0;
        }
        const double left = row[r] - dot(r, row, row);
        if (left > least * row[r])
            row[r] = sqrt(left);
        else
            memset(row, 0, ((size_t)r + 1) * sizeof *row);
    }
}

static void solve_lower(ptrdiff_t size, const double *lower, double *b) {
    for (int32_t r = 0; r < size; r++) {
        for (int32_t c = 0; c < r; c++)
            add((int32_t)size, -lower[r * size + c], b + c * size, b + r * size);
        divide((int32_t)size, lower[r * size + r], b + r * size);
    }
}

static void decompose_beside(int32_t size, double *matrix, const double *lower, double *values,
                             double *scratch) {
    solve_lower(size, lower, matrix);
    transpose(size, matrix);
    solve_lower(size, lower, matrix);
    decompose(size, matrix, values, scratch);
    for (ptrdiff_t v = 0; v < size; v++)
        for (ptrdiff_t r = size - 1; r >= 0; r--) {
            double *x = matrix + v * size;
            x[r] /= lower[r * size + r];
            add((int32_t)r, -x[r], lower + r * size, x);
        }
}

DEFINE_KERNELS(symmetric) = {decompose, factor, decompose_beside};
