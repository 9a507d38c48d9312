/* Regression trees on a lesson's columns. */
#ifndef KITH_MODELS_AUTO_TREE_H
#define KITH_MODELS_AUTO_TREE_H

#include "base/random.h"
#include "models/auto/lesson.h"

/* The slope and curvature of the loss, for a row or summed over some. A node's value is their
 * ratio. */
typedef struct {
    float pull, weight;
} kith_effort;

typedef struct {
    int32_t most_leaves;
    int32_t tried_columns; /* drawn afresh at each node */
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
    kith_matrix shuffled; /* for random cuts: rows x columns, in that order */
    uint8_t *bins;        /* for the best cuts: columns x rows */
    int32_t coarseness;   /* a bin spans 2^coarseness knots */
    kith_effort *gathered;
    struct kith_twig *twigs;
    kith_node *nodes; /* the latest tree, whose features are the lesson's columns */
} kith_grower;

/* Everything lives in `arena`. */
kith_status kith_start_grower(const kith_lesson *lesson, const kith_tree_settings *settings,
                              kith_arena *arena, kith_grower *grower, kith_error *error);

/* Grows a tree on `sampled` random rows, best split first, and adds it to the formula. */
kith_status kith_grow_tree(kith_grower *grower, int32_t sampled, kith_formula *formula,
                           kith_error *error);

#endif
