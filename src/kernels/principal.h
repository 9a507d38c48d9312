/* The principal axes of a tall matrix of a few hundred columns. */
#ifndef KITH_KERNELS_PRINCIPAL_H
#define KITH_KERNELS_PRINCIPAL_H

#include "base/matrix.h"

/* At most `count` rows from `first` on. */
static inline kith_matrix kith_some_rows(const kith_matrix *a, int64_t first, int32_t count) {
    return (kith_matrix){(int32_t)kith_min(count, a->rows - first), a->columns, a->stride,
                         kith_row(a, first)};
}

/* C = A B + bias, which may be NULL. */
void kith_multiply_rows(const kith_matrix *a, const kith_matrix *b, const float *bias,
                        const kith_matrix *c);

/* Takes from each column its mean, and notes that. */
void kith_centre_columns(const kith_matrix *a, float *means);

/* The `count` leading eigenvectors of A'A as columns, and in *squares their eigenvalues. On all
 * threads, with the same bits at any number. Check arena->failed before use. */
kith_matrix kith_principal_axes(kith_arena *arena, const kith_matrix *a, int32_t count,
                                double **squares);

#endif
