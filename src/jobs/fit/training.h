/* The fit on all the labels, and the fits on folds of them that calibrate and test it. */
#ifndef KITH_JOBS_FIT_TRAINING_H
#define KITH_JOBS_FIT_TRAINING_H

#include "jobs/fit/examples.h"
#include "jobs/predict/predictor.h"

enum { KITH_NO_FOLD = -1 };

/* The arrays live in the run's arena. */
typedef struct {
    int32_t fold_count; /* 0 without cross-validation */
    int32_t *folds;     /* for each known example: the fold that holds it out, or KITH_NO_FOLD */
    int32_t *echoes;    /* for each train example: 1 if it is in no fold, and in no fold's fit */
    bool nested;        /* there is also a fit without each pair of folds */
    int32_t fit_count;
    kith_scoring *fits; /* the one on all the labels first; see kith_fit_without */
    /* For each row, the one whose score it takes in the folds' fits: itself, a twin or, in a large
     * cohort and without a known label, a random one of a sample. */
    const int32_t *stand_ins;
} kith_validation;

/* Fills the predictor's `prepared`, `fitted` and `logits`. */
kith_status kith_train_predictor(kith_run *run, const kith_label_sets *sets,
                                 kith_predictor *predictor);

kith_status kith_cross_validate(kith_run *run, const kith_cohort *cohort,
                                const kith_label_sets *sets, const kith_predictor *predictor,
                                kith_validation *validation);

/* The place in validation->fits of the fit without two folds, which may be one and the same. Two
 * different ones need `nested`. */
int32_t kith_fit_without(const kith_validation *validation, int32_t first, int32_t second);

#endif
