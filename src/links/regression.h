/* Logistic regression on a few dense columns and many rows, by Newton's method. */
#ifndef KITH_LINKS_REGRESSION_H
#define KITH_LINKS_REGRESSION_H

#include "base/matrix.h"
#include "links/network.h"

typedef struct {
    kith_matrix columns;  /* columns x rows; one of them is constant */
    const float *targets; /* 1 or 0 */
    float *log_odds;      /* padded. On entry what is added to each row's; on return, the fitted */
    float ridge;          /* half of it times the squared change in the weights joins the loss */
} kith_regression;

/* Moves `weights`, which start as the prior. */
kith_status kith_regress(const kith_regression *problem, float *weights, kith_link_context context);

#endif
