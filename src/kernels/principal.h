/* Products and principal axes of tall matrices. What runs on all threads gives the same bits at any
 * number of them. */
#ifndef KITH_KERNELS_PRINCIPAL_H
#define KITH_KERNELS_PRINCIPAL_H

#include "kernels/products.h"

/* C = A B, or A'B, of any depth and on all threads. */
void kith_multiply_tall(const kith_matrix *a, bool transposed, const kith_matrix *b,
                        const kith_matrix *c);

/* Scales each row to this length. One of zeros stays so. */
void kith_set_lengths(const kith_matrix *rows, float length);

/* Takes from each column its mean, and notes that. */
void kith_centre_columns(const kith_matrix *a, float *means);

/* The `count` leading eigenvectors of A'A as columns, and in *squares their eigenvalues. For a
 * few hundred columns, on all threads. Check arena->failed before use. */
kith_matrix kith_principal_axes(kith_arena *arena, const kith_matrix *a, int32_t count,
                                double **squares);

/* Roughly the same for thousands of columns, from a random start (Halko, Martinsson and Tropp
 * 2011), with the singular values in *values. Past A's rank, both are zeros. Check arena->failed.
 */
kith_matrix kith_leading_axes(kith_arena *arena, const kith_matrix *a, int32_t count, uint64_t key,
                              double **values);

#endif
