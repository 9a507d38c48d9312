/* Why some patients got their risks: a number for each of the table's columns that the model reads.
 */
#ifndef KITH_EXPLAIN_EXPLANATIONS_H
#define KITH_EXPLAIN_EXPLANATIONS_H

#include "base/matrix.h"

typedef enum { KITH_SHAPLEY, KITH_GNNEXPLAINER } kith_method;

/* The table's columns that became features. A category's features lie side by side. */
typedef struct {
    int32_t count;
    const char **names;
    int32_t *places; /* in the cohort's `columns` */
    int32_t *firsts; /* count + 1: column c has the features firsts[c] to firsts[c + 1] - 1 */
} kith_explained_columns;

/* Arrays and matrices have an entry for each of `count` patients. */
typedef struct {
    kith_method method;
    kith_explained_columns columns;
    int32_t count;
    int32_t *rows;    /* of the cohort, rising */
    int32_t *classes; /* the one explained: the predicted, or for Shapley a positive one */
    /* Shapley: log-odds, which with the baseline add up to the logit of the class's risk.
     * GNNExplainer: masks in [0, 1]. */
    kith_matrix values;
    /* Shapley only. `neighbors` is the part of `values` that came through similar patients. */
    kith_matrix neighbors;
    double *baselines;
} kith_explanations;

#endif
