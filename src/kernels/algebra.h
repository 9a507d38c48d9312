/* Symmetric products and triangular solves of a few hundred unknowns, on the dense kernels. They
 * run on one thread and give the same bits wherever they are called from. */
#ifndef KITH_KERNELS_ALGEBRA_H
#define KITH_KERNELS_ALGEBRA_H

#include "base/matrix.h"

/* A diag(weights) A', or A A' if `weights` is NULL. Check arena->failed before use. */
kith_matrix kith_gram(kith_arena *arena, const kith_matrix *a, const float *weights);

/* Check arena->failed before use. */
kith_matrix kith_transposed(kith_arena *arena, const kith_matrix *a);

void kith_scale(int32_t count, float factor, float *values);

/* to = factor x from, which may be the same array. */
void kith_copy_scaled(int64_t count, float factor, const float *from, float *to);

/* Takes off the mean, and returns it. */
float kith_centre(int32_t count, float *values);

/* Replaces a positive semi-definite A by the lower triangular L with L L' = A + ridge I. */
void kith_cholesky(const kith_matrix *a, float ridge);

/* Replaces B by the solution of L X = B. */
void kith_solve_lower(const kith_matrix *lower, const kith_matrix *b);

/* Replaces `values` by the solution of L L' x = values. */
void kith_solve_cholesky(const kith_matrix *lower, float *values);

/* sums = the sum of A's rows, each times its weight. `sums` is as long as A's stride. */
void kith_combine_rows(const kith_matrix *a, const float *weights, float *sums);

#endif
