#include "eval/estimate.h"

#include <math.h>
#include <stdbool.h>

/* The chance that |t| < sqrt(degrees) tan(angle), which is a finite series in the angle's cosine.
 */
static double central_mass(double angle, int32_t degrees) {
    const bool odd = degrees % 2;
    const double cosine = cos(angle);
    double sum = 0, term = odd ? cosine : 1;
    for (int32_t power = odd; power <= degrees - 2; power += 2) {
        sum += term;
        term *= cosine * cosine * (power + 1) / (power + 2);
    }
    return odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

double kith_critical_t(int32_t degrees) {
    double low = 0, high = M_PI_2;
    for (int step = 0; step < 50; step++) {
        const double middle = (low + high) / 2;
        *(central_mass(middle, degrees) < 0.95 ? &low : &high) = middle;
    }
    return sqrt(degrees) * tan(low);
}

kith_estimate kith_estimate_mean(int32_t count, const double *values, const double *baseline) {
    double mean = 0, squares = 0;
    for (int32_t i = 0; i < count; i++) {
        const double value = values[i] - (baseline ? baseline[i] : 0), step = value - mean;
        mean += step / (i + 1);
        squares += step * (value - mean);
    }
    if (count < 2) return (kith_estimate){mean, NAN, NAN};
    const double standard_error = sqrt(squares / (count - 1) / count);
    return (kith_estimate){mean, standard_error, kith_critical_t(count - 1) * standard_error};
}
