/* Products of matrices and their parts, on one thread. */
#ifndef KITH_KERNELS_PRODUCTS_H
#define KITH_KERNELS_PRODUCTS_H

#include <string.h>

#include "base/matrix.h"
#include "kernels/dense.h"

static inline kith_matrix kith_rows_of(kith_matrix matrix, int32_t first, int32_t count) {
    return (kith_matrix){count, matrix.columns, matrix.stride, kith_row(&matrix, first)};
}

/* At most `count` rows from `first` on. */
static inline kith_matrix kith_some_rows(const kith_matrix *a, int64_t first, int32_t count) {
    return kith_rows_of(*a, (int32_t)first, (int32_t)kith_min(count, a->rows - first));
}

static inline kith_matrix kith_columns_of(kith_matrix matrix, int32_t first, int32_t count) {
    return (kith_matrix){matrix.rows, count, matrix.stride, matrix.values + first};
}

/* Where a matrix has its heads: side by side, one below the other, or one for all. */
typedef enum { KITH_BESIDE, KITH_STACKED, KITH_COMMON } kith_head_layout;

static inline kith_matrix kith_head_of(kith_matrix all, kith_head_layout layout, int32_t heads,
                                       int32_t head) {
    if (layout == KITH_COMMON) return all;
    const int32_t size = (layout == KITH_BESIDE ? all.columns : all.rows) / heads;
    return (layout == KITH_BESIDE ? kith_columns_of : kith_rows_of)(all, head * size, size);
}

/* Of whole rows, padding included. */
static inline void kith_clear(kith_matrix matrix) {
    memset(matrix.values, 0, (size_t)matrix.rows * matrix.stride * sizeof(float));
}

/* to += factor x from, which has the same shape and stride. */
static inline void kith_add_matrix(float factor, const kith_matrix *from, const kith_matrix *to) {
    kith_dense()->add_scaled((int64_t)to->rows * to->stride, factor, from->values, to->values);
}

enum { KITH_REPLACE = 0, KITH_ADD = 1, KITH_TRANSPOSE_A = 2 };

/* c = a b + bias, which may be NULL. The shape is that of `a` and the columns of `b`; the columns
 * of b and c are rounded up to a multiple of KITH_PAD. `zeros` is their expected share of `a`. */
static inline void kith_multiply_thinned(kith_matrix a, float zeros, kith_matrix b,
                                         const float *bias, kith_matrix c, int how) {
    const bool transposed = how & KITH_TRANSPOSE_A;
    kith_dense()->multiply(&(kith_product){.rows = transposed ? a.columns : a.rows,
                                           .columns = kith_padded(b.columns),
                                           .depth = transposed ? a.rows : a.columns,
                                           .a = a.values,
                                           .a_row_step = transposed ? 1 : a.stride,
                                           .a_depth_step = transposed ? a.stride : 1,
                                           .b = b.values,
                                           .b_stride = b.stride,
                                           .c = c.values,
                                           .c_stride = c.stride,
                                           .bias = bias,
                                           .accumulate = how & KITH_ADD,
                                           .a_zeros = zeros});
}

static inline void kith_multiply(kith_matrix a, kith_matrix b, const float *bias, kith_matrix c,
                                 int how) {
    kith_multiply_thinned(a, 0, b, bias, c, how);
}

/* Writes the transpose of `from` into the corner of `space`, and returns it. */
static inline kith_matrix kith_transpose(kith_matrix from, kith_matrix space) {
    kith_dense()->transpose(from.rows, from.columns, from.values, from.stride, space.values,
                            space.stride);
    return (kith_matrix){from.columns, from.rows, space.stride, space.values};
}

#endif
