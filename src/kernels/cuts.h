/* What a tree asks of KITH_PAD neighbouring columns at once, over some of a matrix's rows. */
#ifndef KITH_KERNELS_CUTS_H
#define KITH_KERNELS_CUTS_H

#include "base/matrix.h"
#include "kernels/cpu.h"

typedef struct {
    const kith_matrix *matrix;
    int32_t first_column;
    int32_t count; /* at least 1 */
    const int32_t *rows;
} kith_window;

typedef struct {
    /* The least and the greatest value of each column. */
    void (*span)(const kith_window *window, float *low, float *high);
    /* `pairs` holds two numbers for each of the window's rows. For each column, this sums them over
     * the rows whose value is at most its cut. */
    void (*sum_below)(const kith_window *window, const float *cuts, const float *pairs,
                      float *firsts, float *seconds);
} kith_cuts_kernels;

KITH_DECLARE_KERNELS(cuts)

#endif
