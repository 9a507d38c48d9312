/* The best cut of a node's rows, from the sums of their efforts between each column's quantiles. */
#ifndef KITH_MODELS_TREES_HISTOGRAMS_H
#define KITH_MODELS_TREES_HISTOGRAMS_H

#include "kernels/trees.h"
#include "models/trees/samples.h"

typedef struct {
    float worth; /* of both sides together; 0 if no cut is allowed */
    int32_t column;
    float threshold;
    kith_effort left;
} kith_cut;

/* Each leaf of a growing tree has a slot. */
typedef struct {
    kith_samples samples;
    const int32_t *tried; /* the columns that the slots hold. They may change between trees */
    int32_t tried_count;
    int32_t coarseness; /* a bin spans 2^coarseness knots */
    uint8_t *bins;      /* columns x rows */
    kith_effort *slots;
} kith_histograms;

/* Check arena->failed before use. */
kith_histograms kith_new_histograms(const kith_samples *samples, const int32_t *tried,
                                    int32_t tried_count, int32_t slots, kith_arena *arena);

/* `efforts` has an entry for each of the rows. */
void kith_fill_histograms(const kith_histograms *all, int32_t slot, int32_t count,
                          const int32_t *rows, const kith_effort *efforts);

/* Turns a parent's slot into that of its larger child, whose rows are thus never read. */
void kith_subtract_histograms(const kith_histograms *all, int32_t parent, int32_t smaller_child);

kith_cut kith_best_cut(const kith_histograms *all, int32_t slot, const kith_cut_rule *rule);

#endif
