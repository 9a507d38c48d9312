/* The inner loops of boosting: finding the best cuts, and applying a small tree to many rows. */
#ifndef KITH_KERNELS_TREES_H
#define KITH_KERNELS_TREES_H

#include "base/matrix.h"
#include "kernels/cpu.h"

/* The slope and curvature of the loss, for a row or summed over some. A node's value is their
 * ratio. */
typedef struct {
    float pull, weight;
} kith_effort;

static inline void kith_add_effort(kith_effort *sum, kith_effort effort) {
    sum->pull += effort.pull;
    sum->weight += effort.weight;
}

/* A tree's root comes first, and a node before its children. */
typedef struct {
    int32_t feature;
    int32_t step;    /* to the left child, which the right one follows; 0 in a leaf */
    float threshold; /* values above it go right; infinite in a leaf */
    float value;     /* what the tree would give if it ended here */
} kith_node;

/* What a cut must satisfy, and how it is valued: each side is worth pull^2 / (weight + ridge). */
typedef struct {
    kith_effort total;
    float ridge, least_weight;
} kith_cut_rule;

typedef struct {
    /* `histograms` is bins x KITH_PAD columns. Gives each column's greatest worth, or 0, and the
     * last bin on the left of that cut. */
    void (*best_cuts)(const kith_effort *histograms, int32_t bins, const kith_cut_rule *rule,
                      float *worths, int32_t *cuts);
    /* Adds a tree's leaves to the scores of all rows. `columns` is features x rows. */
    void (*add_tree)(const kith_node *nodes, int32_t count, const kith_matrix *columns,
                     float *scores);
    /* Adds the change that each split makes to a row's value to `credits`, at
     * its feature. That has the shape of `columns`. */
    void (*credit_tree)(const kith_node *nodes, int32_t count, const kith_matrix *columns,
                        const kith_matrix *credits);
} kith_trees_kernels;

KITH_DECLARE_KERNELS(trees)

#endif
