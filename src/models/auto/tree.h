/* Regression trees on a lesson's columns. */
#ifndef KITH_MODELS_AUTO_TREE_H
#define KITH_MODELS_AUTO_TREE_H

#include "base/random.h"
#include "models/auto/histograms.h"

typedef struct {
    int32_t most_leaves;
    int32_t tried_columns; /* drawn afresh for each tree or, with random cuts, each node */
    bool random_cuts;      /* one random cut of each column, instead of its best */
    float least_weight;    /* of a leaf */
    float least_gain;      /* of a split below the root */
    float ridge;           /* added to each node's weight */
    float rate;            /* multiplies the values */
} kith_tree_settings;

typedef struct {
    const kith_lesson *lesson;
    kith_tree_settings settings;
    kith_random random;
    kith_effort *efforts; /* for each of the lesson's rows: the caller's to fill */
    int32_t *rows;        /* all of the lesson's, in any order */

    int32_t columns, *column_order;
    kith_histograms histograms; /* for the best cuts */
    kith_matrix shuffled;       /* for random cuts: rows x columns, in that order */
    kith_effort *gathered;      /* for random cuts: the efforts of a node's rows */
    struct kith_twig *twigs;
    kith_node *nodes; /* the latest tree, whose features are the lesson's columns */
    int32_t node_count;
} kith_grower;

/* Everything lives in `arena`. */
kith_status kith_start_grower(const kith_lesson *lesson, const kith_tree_settings *settings,
                              kith_arena *arena, kith_grower *grower, kith_error *error);

/* Grows a tree on `sampled` random rows, best split first, and adds it to the formula. */
kith_status kith_grow_tree(kith_grower *grower, int32_t sampled, kith_formula *formula,
                           kith_error *error);

#endif
