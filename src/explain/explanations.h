/* Why some patients got their risks: a number for each of the table's columns that the model reads.
 */
#ifndef KITH_EXPLAIN_EXPLANATIONS_H
#define KITH_EXPLAIN_EXPLANATIONS_H

#include "base/matrix.h"

typedef enum { KITH_SHAPLEY, KITH_GNNEXPLAINER } kith_method;

/* Sparse features are too many for a column each. There, a row's first columns hold its leading
 * features, the largest first, and the last one holds all the others together. */
enum { KITH_LEADING_FEATURES = 10, KITH_NO_FEATURE = -1 };

/* What a node's place in the graph adds, apart from any feature, goes by this name. It counts as
 * one more feature, after the real ones. */
#define KITH_LINKS_REASON "(links)"

/* The table's columns that became features. A category's features lie side by side. */
typedef struct {
    int32_t count;
    const char **names;
    int32_t *places; /* in the cohort's `columns`; -1 for the links */
    int32_t *firsts; /* count + 1: column c has the features firsts[c] to firsts[c + 1] - 1 */
    bool leading;    /* the features are sparse, and the arrays are not set */
    int32_t links;   /* the feature that stands for the links, or 0 if there is none */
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
    int32_t *features; /* if the columns are leading ones: count x KITH_LEADING_FEATURES */
} kith_explanations;

/* The features in a row's columns. Where it has too few, KITH_NO_FEATURE follows. */
static inline int32_t *kith_features_of(const kith_explanations *explanations, int32_t i) {
    return explanations->features + (int64_t)i * KITH_LEADING_FEATURES;
}

#endif
