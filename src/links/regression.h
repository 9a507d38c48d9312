/* Logistic regression with a ceiling, on a few dense columns and many rows, by Newton's method.
 *
 * Some unlinked pairs are links that nobody knows yet. So however strong its evidence, a pair is
 * only so likely to be one of those that were hidden, and the fit learns that ceiling (Elkan and
 * Noto 2008). Without it, the best evidence is bent down to fit that plateau. */
#ifndef KITH_LINKS_REGRESSION_H
#define KITH_LINKS_REGRESSION_H

#include <math.h>

#include "base/matrix.h"
#include "links/network.h"

typedef struct {
    kith_matrix columns;  /* columns x rows; one of them is constant */
    const float *targets; /* 1 or 0 */
    float *sums;          /* padded zeros, which become each row's weighted sum */
    float ridge;          /* half of it times the squared change in the weights joins the loss */
    const float *factors; /* what multiplies each row's odds */
} kith_regression;

/* Moves `weights`, which start as the prior. The odds are 1 / (exp(-sum) + doubt): the last weight
 * is the logarithm of the doubt, and the last column is scratch. */
kith_status kith_regress(const kith_regression *problem, float *weights, kith_link_context context);

typedef struct {
    float chance; /* of a target of 1 */
    float slope;  /* of its log-odds in the sum: 1 far below the ceiling, and near 0 at it */
} kith_response;

static inline kith_response kith_respond(float sum, float doubt, float odds_factor) {
    const float against = expf(sum > 40 ? -40 : sum < -40 ? 40 : -sum);
    return (kith_response){odds_factor / (odds_factor + against + doubt),
                           against / (against + doubt)};
}

#endif
