/* The mean of repeated measurements, and how sure it is. */
#ifndef KITH_EVAL_ESTIMATE_H
#define KITH_EVAL_ESTIMATE_H

#include <stdint.h>

/* From one measurement, all but the mean are NaN. */
typedef struct {
    double mean, standard_error;
    double margin; /* half the width of the 95% interval, by Student's t */
} kith_estimate;

/* Of values[i], or of the paired differences values[i] - baseline[i] if there is a baseline. */
kith_estimate kith_estimate_mean(int32_t count, const double *values, const double *baseline);

#endif
