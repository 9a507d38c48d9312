/* Grows regression trees. */
#ifndef KITH_MODELS_TREES_GROW_H
#define KITH_MODELS_TREES_GROW_H

#include "base/random.h"
#include "kith/status.h"
#include "models/trees/histograms.h"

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
    kith_samples samples;
    kith_tree_settings settings;
    kith_random random;
    kith_effort *efforts; /* for each row: the caller's to fill */
    int32_t *rows;        /* all of them, in any order */

    int32_t *column_order;
    kith_histograms histograms; /* for the best cuts */
    kith_matrix shuffled;       /* for random cuts: rows x columns, in that order */
    kith_effort *gathered;      /* for random cuts: the efforts of a node's rows */
    struct kith_twig *twigs;
    kith_node *nodes; /* the latest tree, whose features are the samples' columns */
    int32_t node_count;
} kith_grower;

/* Everything lives in `arena`. */
kith_status kith_start_grower(const kith_samples *samples, const kith_tree_settings *settings,
                              uint64_t key, kith_arena *arena, kith_grower *grower,
                              kith_error *error);

/* Grows a tree on `sampled` random rows, best split first. */
void kith_grow_tree(kith_grower *grower, int32_t sampled);

/* Writes the latest tree, with the features in place of the columns. */
void kith_copy_tree(const kith_grower *grower, kith_node *nodes);

#endif
