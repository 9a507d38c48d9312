/* A cohort as a few groups of similar rows, placed on a plane and linked. */
#ifndef KITH_GRAPH_LAYOUT_H
#define KITH_GRAPH_LAYOUT_H

#include "base/matrix.h"
#include "graph/csr.h"

typedef struct {
    int32_t count;
    int32_t *groups;     /* of each row */
    double (*places)[2]; /* of each group, within the unit square */
    int32_t link_count;
    int32_t (*links)[2];
    int32_t leading[2]; /* the feature that rises most along each axis */
} kith_group_layout;

/* The axes are the two principal components of `features`, which are standardised, averaged over
 * neighbours in the graph. A group has at least `least` rows, as has the cohort. Each is linked to
 * the few with which it shares most links or, if the graph has no rows, to the nearest.
 * Time O(rows x features + links). Check arena->failed before use. */
kith_group_layout kith_lay_out_groups(const kith_matrix *features, const kith_csr *graph,
                                      int32_t least, kith_arena *arena);

/* Stretches one axis of the places to run from 0 to 1. */
void kith_fit_to_square(int32_t count, double (*places)[2], int32_t axis);

#endif
