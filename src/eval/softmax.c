/* One slope and the offsets need no general solver. They are found in doubles, as the risks' mean
 * must meet a prevalence closely. */
#include "eval/softmax.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "kernels/risks.h"

enum { MOST_SWEEPS = 100, MOST_TRIALS = 23, FIRST_HALVINGS = 5 };
static const double STEEPEST_FREE_SLOPE = 20;

void kith_softmax(int32_t class_count, const float *scores, double slope, const double *offsets,
                  double *risks) {
    kith_risks()->softmax(class_count, scores, slope, offsets, risks);
}

/* Newton steps for all the offsets at once. Where the classes are well apart the curvature all but
 * vanishes, so each step has a reach, which halves when it turns back. */
void kith_match_shares(const kith_scores *scores, double slope, const double *shares,
                       double *offsets, double *scratch) {
    const int32_t classes = scores->class_count;
    double *risks = scratch, *excess = risks + classes, *curvature = excess + classes;
    double *reach = curvature + classes; /* with the sign of the last step */
    for (int32_t k = 0; k < classes; k++) reach[k] = 4;

    double longest = INFINITY;
    for (int sweep = 0; sweep < MOST_SWEEPS && longest > 1e-6; sweep++) {
        for (int32_t k = 0; k < classes; k++) {
            excess[k] = -shares[k] * scores->rows;
            curvature[k] = 1e-12;
        }
        for (int64_t row = 0; row < scores->rows; row++) {
            kith_softmax(classes, scores->values + row * classes, slope, offsets, risks);
#pragma omp simd
            for (int32_t k = 0; k < classes; k++) {
                excess[k] += risks[k];
                curvature[k] += risks[k] * (1 - risks[k]);
            }
        }
        longest = 0;
        for (int32_t k = 0; k < classes; k++) {
            const double step = -excess[k] / curvature[k] * (classes - 1) / classes;
            if (step * reach[k] < 0) reach[k] /= -2;
            const double length = fmin(fabs(step), fabs(reach[k]));
            offsets[k] += copysign(length, step);
            if (shares[k] > 0) longest = fmax(longest, length);
        }
    }
}

/* The derivative of the log-likelihood by the slope. */
static double slope_gradient(const kith_scores *scores, const int32_t *classes, double slope,
                             const double *offsets, double *risks) {
    double gradient = 0;
    for (int64_t row = 0; row < scores->rows; row++) {
        const float *score = scores->values + row * scores->class_count;
        kith_softmax(scores->class_count, score, slope, offsets, risks);
        for (int32_t k = 0; k < scores->class_count; k++)
            gradient += risks[k] * ((double)score[classes[row]] - score[k]);
    }
    return gradient;
}

/* The derivative of the log prior by the logarithm of `ratio`, the slope over the typical one. Half
 * the prior is log-normal and close; half is a Lomax density, which gives way to any evidence. */
static double prior_pull(double ratio) {
    const double width = 0.3, distance = log(ratio) / width;
    const double close = exp(-distance * distance / 2) / (width * sqrt(2 * M_PI));
    const double wide = ratio / pow(1 + ratio / 2, 3);
    return (-close * distance / width + wide * (1 - 3 * ratio / (2 + ratio))) / (close + wide);
}

double kith_fit_slope(const kith_scores *scores, const int32_t *classes, double typical,
                      double *offsets, double *scratch) {
    double *shares = scratch + 4 * (int64_t)scores->class_count;
    memset(shares, 0, (size_t)scores->class_count * sizeof *shares);
    memset(offsets, 0, (size_t)scores->class_count * sizeof *offsets);
    for (int32_t row = 0; row < scores->rows; row++) shares[classes[row]] += 1.0 / scores->rows;

    /* On a scale that is even near 0 and logarithmic far from it. The prior can give the gradient
     * several roots, so bisection picks one before the Illinois rule closes in on it. */
    double ends[2] = {typical > 0 ? 0 : -7, 7}, gradients[2] = {NAN, NAN}, place = NAN, slope = 0;
    for (int trial = 0, last_moved = 0; trial < MOST_TRIALS; trial++) {
        const double share = gradients[0] / (gradients[0] - gradients[1]), before = place;
        const bool halves = trial < FIRST_HALVINGS || isnan(share);
        place = ends[0] + (ends[1] - ends[0]) * (halves ? 0.5 : share);
        if (fabs(place - before) < 2e-6) break;
        slope = 0.1 * sinh(place);
        kith_match_shares(scores, slope, shares, offsets, scratch);
        double gradient = slope_gradient(scores, classes, slope, offsets, scratch);
        if (typical > 0) gradient += prior_pull(slope / typical) / slope;
        const int moved = gradient >= 0 ? 0 : 1;
        if (!halves && moved == last_moved) gradients[1 - moved] /= 2;
        ends[moved] = place;
        gradients[moved] = gradient;
        last_moved = moved;
    }
    return typical > 0 || fabs(slope) < STEEPEST_FREE_SLOPE ? slope : NAN;
}
