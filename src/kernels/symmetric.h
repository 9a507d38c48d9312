/* Eigenproblems of a few hundred unknowns, in double precision. Matrices are size x size, row by
 * row, without padding. Time O(size^3). */
#ifndef KITH_KERNELS_SYMMETRIC_H
#define KITH_KERNELS_SYMMETRIC_H

#include "kernels/cpu.h"

typedef struct {
    /* Replaces a symmetric matrix by its eigenvectors, one to a row, in no special order.
     * `scratch` holds 2 x size numbers. */
    void (*decompose)(int32_t size, double *matrix, double *values, double *scratch);
    /* Replaces the lower triangle of a Gram matrix by its Cholesky factor L. A vector that keeps
     * less than `least` of its squared length beside the earlier ones gets a row of zeros. */
    void (*factor)(int32_t size, double *gram, double least);
    /* The same as decompose() for matrix x = value L L' x, with no row of zeros in L. */
    void (*decompose_beside)(int32_t size, double *matrix, const double *lower, double *values,
                             double *scratch);
} kith_symmetric_kernels;

KITH_DECLARE_KERNELS(symmetric)

#endif
