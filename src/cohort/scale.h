/* Centring and scaling of columns. */
#ifndef KITH_COHORT_SCALE_H
#define KITH_COHORT_SCALE_H

#include "base/matrix.h"

/* Fills 2 x columns figures from the cells that are not NaN: the means, then the sample standard
 * deviations. A column that does not vary gets a deviation of 1. */
void kith_measure_scale(const kith_matrix *matrix, double *scale);

/* `to` may be `from`. NaN stays NaN. Results are held within a billion deviations, so that no sum
 * of their squares overflows, and are never -0. */
void kith_apply_scale(const double *scale, const kith_matrix *from, const kith_matrix *to);

/* Sets each NaN to 0, which after scaling is the mean. */
void kith_zero_missing(const kith_matrix *matrix);

#endif
