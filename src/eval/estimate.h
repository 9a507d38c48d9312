/* The mean of repeated measurements, and how sure it is. */
#ifndef KITH_EVAL_ESTIMATE_H
#define KITH_EVAL_ESTIMATE_H

#include <stdint.h>

/* How many standard errors make half of a 95% interval: the normal's, and Student's. */
#define KITH_Z_95 1.959964
double kith_critical_t(int32_t degrees);

/* From one measurement, all but the mean are NaN. */
typedef struct {
    double mean, standard_error;
    double margin; /* half the width of the 95% interval, by Student's t */
} kith_estimate;

/* Of values[i], or of the paired differences values[i] - baseline[i] if there is a baseline. */
kith_estimate kith_estimate_mean(int32_t count, const double *values, const double *baseline);

#endif
