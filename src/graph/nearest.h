/* Exact nearest neighbours by squared Euclidean distance. No rows x rows matrix is ever held. */
#ifndef KITH_GRAPH_NEAREST_H
#define KITH_GRAPH_NEAREST_H

#include "base/matrix.h"
#include "kith/status.h"

/* Each row's k nearest, nearest first. Ties go to the lower row, and equal rows are at distance 0.
 * The result is the same at any number of threads. */
typedef struct {
    int32_t rows, k;
    int32_t *neighbors; /* rows x k */
    float *distances;   /* rows x k, squared */
} kith_nearest;

/* Within a cohort of finite values, leaving out the row itself. k is capped at rows - 1.
 * Time O(rows^2 x columns), memory O(rows x (columns + k)). The result lives in `arena`. */
kith_status kith_find_nearest(const kith_matrix *cohort, int32_t k, kith_arena *arena,
                              kith_nearest *out, const kith_monitor *monitor, kith_error *error);

/* The cohort's rows nearest to each guest. k is capped at cohort->rows. A guest's result does not
 * depend on the other guests. */
kith_status kith_find_nearest_to(const kith_matrix *cohort, const kith_matrix *guests, int32_t k,
                                 kith_arena *arena, kith_nearest *out, const kith_monitor *monitor,
                                 kith_error *error);

#endif
