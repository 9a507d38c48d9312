/* Householder's reduction, and then the QL iteration with implicit shifts. Every inner loop runs
 * along a row. */
#include "kernels/symmetric.h"

#include <float.h>
#include <math.h>
#include <stdbool.h>

#include "kernels/simd/vector.h"

enum { MOST_SWEEPS = 60, TURNS_AT_ONCE = 32, DOUBLES = LANES / 2 };

typedef double doubles __attribute__((vector_size(sizeof(vector)), aligned(8), may_alias));

static inline doubles *at(const double *place) {
    return (doubles *)place;
}

static inline double dot(int32_t count, const double *a, const double *b) {
    doubles sums[2] = {0};
    double sum = 0;
    int32_t i = 0;
    for (; i + 2 * DOUBLES <= count; i += 2 * DOUBLES) {
        sums[0] += *at(a + i) * *at(b + i);
        sums[1] += *at(a + i + DOUBLES) * *at(b + i + DOUBLES);
    }
    for (; i < count; i++) sum += a[i] * b[i];
    UNROLLED for (int lane = 0; lane < DOUBLES; lane++) sum += sums[0][lane] + sums[1][lane];
    return sum;
}

/* to += the sum of some rows, each times its weight. */
SPECIALISED void add_rows(int32_t count, const int rows, const double *weights,
                          const double *const *from, double *to) {
#pragma omp simd
    for (int32_t i = 0; i < count; i++) {
        double sum = to[i];
        UNROLLED for (int r = 0; r < rows; r++) sum += weights[r] * from[r][i];
        to[i] = sum;
    }
}

static inline void add(int32_t count, double scale, const double *from, double *to) {
    add_rows(count, 1, &scale, &from, to);
}

static void divide(int32_t count, double divisor, double *row) {
    const double factor = 1 / divisor;
#pragma omp simd
    for (int32_t i = 0; i < count; i++) row[i] *= factor;
}

/* Rotations that are yet to be made: of row `top` with the one before it, and so on upwards. */
typedef struct {
    int32_t top, count;
    double cosines[TURNS_AT_ONCE], sines[TURNS_AT_ONCE];
} turns;

/* The row that two rotations share stays in registers. */
SPECIALISED void turn_strip(const turns *t, ptrdiff_t size, double *row, const int vectors) {
    doubles carried[4];
    UNROLLED for (int v = 0; v < vectors; v++) carried[v] = *at(row + v * DOUBLES);
    for (int32_t i = 0; i < t->count; i++, row -= size) {
        const double cosine = t->cosines[i], sine = t->sines[i];
        UNROLLED for (int v = 0; v < vectors; v++) {
            const doubles above = *at(row - size + v * DOUBLES);
            *at(row + v * DOUBLES) = cosine * carried[v] + sine * above;
            carried[v] = cosine * above - sine * carried[v];
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) * at(row + v * DOUBLES) = carried[v];
}

static void turn(turns *t, ptrdiff_t size, double *vectors) {
    double *top = vectors + t->top * size;
    int32_t c = 0;
    for (; c + 4 * DOUBLES <= size; c += 4 * DOUBLES) turn_strip(t, size, top + c, 4);
    for (; c + DOUBLES <= size; c += DOUBLES) turn_strip(t, size, top + c, 1);
    for (int32_t i = 0; c < size && i < t->count; i++, top -= size)
        for (int32_t k = c; k < size; k++) {
            const double above = top[k - size];
            top[k - size] = t->cosines[i] * above - t->sines[i] * top[k];
            top[k] = t->cosines[i] * top[k] + t->sines[i] * above;
        }
    t->top -= t->count;
    t->count = 0;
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
        for (int32_t i = 0; i < r; i++)
            add_rows(i + 1, 2, (double[]){-u[i], -image[i]}, (const double *[]){image, u},
                     a + i * size);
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
    turns due = {last};
    for (int32_t i = last - 1; i >= first; i--) {
        const double bulge = sine * beside[i], kept = cosine * beside[i];
        const double length = beside[i + 1] = sqrt(bulge * bulge + lead * lead);
        diagonal[i + 1] -= moved;
        if (length == 0) {
            beside[last] = 0;
            turn(&due, size, vectors);
            return;
        }
        sine = bulge / length;
        cosine = lead / length;
        const double mixed = (diagonal[i] - diagonal[i + 1]) * sine + 2 * cosine * kept;
        moved = sine * mixed;
        diagonal[i + 1] += moved;
        lead = cosine * mixed - kept;
        due.cosines[due.count] = cosine;
        due.sines[due.count++] = sine;
        if (due.count == TURNS_AT_ONCE || i == first) turn(&due, size, vectors);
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

/* Replaces B by the solution of L X = B, or of L' X = B. */
static void solve(ptrdiff_t size, const double *lower, bool transposed, double *b) {
    enum { ROWS = 4 };
    for (ptrdiff_t done = 0; done < size; done++) {
        const ptrdiff_t r = transposed ? size - 1 - done : done;
        for (ptrdiff_t first = 0; first < done; first += ROWS) {
            double weights[ROWS];
            const double *rows[ROWS];
            for (ptrdiff_t i = 0; i < ROWS; i++) {
                const bool real = first + i < done;
                const ptrdiff_t c = (transposed ? r + 1 : 0) + first + (real ? i : 0);
                weights[i] = real ? -lower[transposed ? c * size + r : r * size + c] : 0;
                rows[i] = b + c * size;
            }
            add_rows((int32_t)size, ROWS, weights, rows, b + r * size);
        }
        divide((int32_t)size, lower[r * size + r], b + r * size);
    }
}

static void decompose_beside(int32_t size, double *matrix, const double *lower, double *values,
                             double *scratch) {
    solve(size, lower, false, matrix);
    transpose(size, matrix);
    solve(size, lower, false, matrix);
    decompose(size, matrix, values, scratch);
    transpose(size, matrix);
    solve(size, lower, true, matrix);
    transpose(size, matrix);
}

DEFINE_KERNELS(symmetric) = {decompose, factor, decompose_beside};
