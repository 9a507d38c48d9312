/* Sums and ranges over listed rows of a matrix: a patient's neighbours, or a tree's node. */
#ifndef KITH_KERNELS_SUBSETS_H
#define KITH_KERNELS_SUBSETS_H

#include "base/matrix.h"
#include "kernels/cpu.h"

/* KITH_PAD neighbouring columns of some rows. */
typedef struct {
    const kith_matrix *matrix;
    int32_t first_column;
    int32_t count; /* at least 1 */
    const int32_t *rows;
} kith_window;

typedef struct {
    /* Adds each of `rows` to `sum`, times `scale` and its weight. `weights` may be NULL. */
    void (*add_rows)(const kith_matrix *matrix, int32_t count, const int32_t *rows,
                     const float *weights, float scale, float *sum);
    /* The least and the greatest value of each column. */
    void (*span)(const kith_window *window, float *low, float *high);
    /* `pairs` holds two numbers for each of the window's rows. For each column, this sums them over
     * the rows whose value is at most its cut. */
    void (*sum_below)(const kith_window *window, const float *cuts, const float *pairs,
                      float *firsts, float *seconds);
} kith_subsets_kernels;

KITH_DECLARE_KERNELS(subsets)

#endif
