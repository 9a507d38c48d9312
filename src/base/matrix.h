#ifndef KITH_BASE_MATRIX_H
#define KITH_BASE_MATRIX_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"

/* Floats in a cache line, and in the widest vector. */
enum { KITH_PAD = 16 };

/* Row-major floats. Each row is padded with zeros to a multiple of KITH_PAD, so that kernels work
 * in whole vectors. A matrix does not own its values. */
typedef struct {
    int32_t rows, columns;
    int32_t stride;
    float *values;
} kith_matrix;

static inline int32_t kith_padded(int32_t columns) {
    return (int32_t)kith_pieces(columns, KITH_PAD) * KITH_PAD;
}

static inline float *kith_row(const kith_matrix *matrix, int64_t row) {
    return matrix->values + row * matrix->stride;
}

/* A matrix of zeros. Check arena->failed before use. */
static inline kith_matrix kith_new_matrix(kith_arena *arena, int32_t rows, int32_t columns) {
    const int32_t stride = kith_padded(columns);
    const int64_t count = (int64_t)rows * stride;
    return (kith_matrix){rows, columns, stride, KITH_NEW(arena, float, count)};
}

/* A copy of some rows. Check arena->failed before use. */
static inline kith_matrix kith_pick_rows(kith_arena *arena, const kith_matrix *from,
                                         const int32_t *rows, int32_t count) {
    const kith_matrix picked = kith_new_matrix(arena, count, from->columns);
    for (int32_t i = 0; picked.values && i < count; i++)
        memcpy(kith_row(&picked, i), kith_row(from, rows[i]),
               (size_t)from->columns * sizeof(float));
    return picked;
}

#endif
