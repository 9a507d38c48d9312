/* A heatmap with a dendrogram on each side, as SVG. */
#ifndef KITH_REPORT_HEATMAP_H
#define KITH_REPORT_HEATMAP_H

#include "explain/ward.h"
#include "report/palette.h"

/* The leaves of a tree, from left to right, in runs that are each drawn as one row or column. */
typedef struct {
    const kith_dendrogram *tree;
    int32_t count;
    const int32_t *firsts, *sizes; /* of each run, in the tree's order. A leaf may be in none */
    const int32_t *groups;         /* of each run, from 0 */
    int32_t least;   /* a merge is drawn if both its sides have this many leaves in runs */
    double *scratch; /* of kith_tree_scratch() */
} kith_heatmap_side;

static inline int64_t kith_tree_scratch(const kith_dendrogram *tree) {
    return 6 * (int64_t)tree->leaves;
}

typedef struct {
    const char *title, *subtitle;
    kith_heatmap_side rows, columns;
    const char **row_names;
    const float *values; /* columns x rows */
    kith_colour_scale scale;
    bool painted; /* its cells are too many to draw: patients.js paints them */
} kith_heatmap;

void kith_write_heatmap(FILE *stream, const kith_heatmap *heatmap);

#endif
