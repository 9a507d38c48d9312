/* From a model's logits to risks that can be taken at their word. */
#ifndef KITH_EVAL_CALIBRATION_H
#define KITH_EVAL_CALIBRATION_H

#include "eval/prevalence.h"
#include "kith/status.h"

/* One fit's logits for every row of a cohort, moved and scaled to the same mean and spread as any
 * other fit's. No label has a part in that, and it lets fits on different folds be pooled. */
typedef struct {
    float *scores; /* rows x classes: scale x logit + shift, less a constant for each row */
    double scale, *shifts;
} kith_scoring;

/* Replaces scoring->scores, which holds logits, and fills the rest. */
void kith_standardise(kith_scoring *scoring, int32_t rows, int32_t class_count);

typedef struct {
    int32_t rows, class_count;
    const kith_scoring *fit; /* the one to calibrate */
    const kith_scoring *witnesses;
    int32_t witness_count;
    kith_examples known;    /* every label that may be used, with groups numbered below `rows` */
    const int32_t *witness; /* for each of those, a fit that did not learn from it; or -1 */
    double stated;          /* the user's prevalence of class 1 of two; or 0 */
    /* The labelled rows were chosen by their features. Their risks then hold as they are, and
     * their classes' scores say nothing of the others'. */
    bool chosen_by_features;
    bool has_positive; /* class 1 of two is the condition */
} kith_calibration_input;

/* The risks are kith_softmax(logits, slope, offsets). */
typedef struct {
    double slope, *offsets;
    double *prevalence; /* of each class: what the risks assume */
    /* Each class's share of the cohort, and of its unlabelled rows, whatever the user stated. The
     * intervals are NaN if the labelled rows were chosen by their features. */
    kith_interval *in_cohort, *in_unlabelled;
} kith_calibration;

/* The result lives in `arena`. */
kith_status kith_calibrate(const kith_calibration_input *input, kith_arena *arena,
                           kith_calibration *out, kith_error *error);

/* Makes the risks assume another prevalence, by Bayes' rule. */
void kith_assume_prevalence(kith_calibration *calibration, int32_t class_count,
                            const double *prevalence);

#endif
