/* Products of skinny matrices, where packing the operands as a general BLAS does would not pay. */
#ifndef KITH_KERNELS_DENSE_H
#define KITH_KERNELS_DENSE_H

#include <stdbool.h>
#include <stddef.h>

#include "kernels/cpu.h"

/* C = A B, with A rows x depth and B depth x columns. `columns` is a multiple of KITH_PAD.
 * A is read through two steps, so swapping them multiplies by its transpose. It is fastest while
 * depth x 64 floats of B stay in the level-2 cache. A row of C never depends on the other rows. */
typedef struct {
    int32_t rows, columns, depth;
    const float *a;
    ptrdiff_t a_row_step, a_depth_step;
    const float *b;
    ptrdiff_t b_stride;
    float *c;
    ptrdiff_t c_stride;
    const float *bias; /* if not NULL, added to every row */
    bool accumulate;   /* add to C instead of replacing it */
    float a_zeros;     /* the share of A that is expected to be 0, which chooses the method */
} kith_product;

typedef struct {
    void (*multiply)(const kith_product *product);
    /* Writes the transpose of a rows x columns matrix. The padding of `to` is left as it is. */
    void (*transpose)(int32_t rows, int32_t columns, const float *from, ptrdiff_t from_stride,
                      float *to, ptrdiff_t to_stride);
    /* to += scale * from, for any count. */
    void (*add_scaled)(int64_t count, float scale, const float *from, float *to);
    /* For any count. */
    float (*dot)(int64_t count, const float *a, const float *b);
} kith_dense_kernels;

KITH_DECLARE_KERNELS(dense)

#endif
