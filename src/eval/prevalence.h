/* How common each class is among the rows that have no label. */
#ifndef KITH_EVAL_PREVALENCE_H
#define KITH_EVAL_PREVALENCE_H

#include "base/memory.h"
#include "eval/labels.h"

typedef struct {
    double value, low, high; /* an estimate, and its 95% interval */
} kith_interval;

typedef struct {
    int32_t class_count, unlabelled;
    bool has_positive;       /* class 1 of two is the condition */
    const int32_t *labelled; /* how many rows of each class have a label */
    kith_examples held_out;  /* those of them that some model scored without their label */
    int32_t group_limit;     /* above every id in held_out.groups */
    /* held_out.count x class_count: that model's risk for the row, less its mean risk for the
     * unlabelled rows. Weighted by the true shares, the classes' mean gaps sum to 0. */
    const double *gaps;
    const double *spreads; /* the variance of each class's risk among the unlabelled rows */
} kith_share_evidence;

/* Each class's share of the unlabelled rows, of which there must be some. `stated` is what the user
 * says of class 1 of two in the whole cohort, or 0: it is followed as far as the evidence allows.
 * Check arena->failed before use. */
kith_interval *kith_estimate_shares(const kith_share_evidence *evidence, double stated,
                                    kith_arena *arena);

#endif
