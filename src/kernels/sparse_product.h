/* A sparse matrix times a narrow dense one. */
#ifndef KITH_KERNELS_SPARSE_PRODUCT_H
#define KITH_KERNELS_SPARSE_PRODUCT_H

#include "base/sparse_matrix.h"
#include "kernels/cpu.h"

typedef struct {
    int32_t lanes; /* floats in a vector */
    /* Rows `first` to `end` - 1 of y = a x. Only x's columns are sure to be written. The strides
     * are multiples of `lanes`, or both 1. */
    void (*multiply)(const kith_sparse_matrix *a, int32_t first, int32_t end, const kith_matrix *x,
                     const kith_matrix *y);
    /* The same for x and y of exactly KITH_PAD columns, with each row of y times its factor. Where
     * a's values or the factors are NULL, they are 1. */
    void (*spread)(const kith_sparse_matrix *a, const float *factors, int32_t first, int32_t end,
                   const float *x, float *y);
} kith_sparse_product_kernels;

KITH_DECLARE_KERNELS(sparse_product)

/* The least stride that multiply() takes. A product reads x at random, so padding costs cache. */
static inline int32_t kith_narrow_stride(int32_t columns) {
    const int32_t lanes = kith_sparse_product()->lanes;
    return columns == 1 ? 1 : (int32_t)kith_pieces(columns, lanes) * lanes;
}

/* The first a->rows rows of y = a x, on all threads. The result does not depend on their number. */
static inline void kith_multiply_sparse(const kith_sparse_matrix *a, const kith_matrix *x,
                                        const kith_matrix *y) {
    enum { BLOCK = 64, ENTRIES_FOR_THREADS = 100000 };
#pragma omp parallel for schedule(dynamic) if (kith_entry_count(a) > ENTRIES_FOR_THREADS)
    for (int32_t first = 0; first < a->rows; first += BLOCK)
        kith_sparse_product()->multiply(a, first, (int32_t)kith_min(first + BLOCK, a->rows), x, y);
}

#endif
