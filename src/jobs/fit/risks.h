/* Calibration as a stage of fit, and the words for what the risks assume. */
#ifndef KITH_JOBS_FIT_RISKS_H
#define KITH_JOBS_FIT_RISKS_H

#include "eval/selection.h"
#include "jobs/fit/training.h"
#include "jobs/predict/results.h"

/* Fails if --prevalence or --threshold is given and the cohort has no positive class. */
kith_status kith_check_risk_options(kith_run *run, const kith_cohort *cohort);

/* Fills the predictor's calibration, and the predictions' held-out risks: each fold's from a fit
 * and a calibration that were made without it. */
kith_status kith_calibrate_fit(kith_run *run, const kith_label_sets *sets,
                               const kith_validation *validation, kith_results *results,
                               kith_selection *selection);

/* Fills the predictions' risks from each row's logits. */
void kith_assign_risks(kith_results *results, const float *logits);

/* What the risks of `rows` rows come to. Those may be counted a part at a time. */
typedef struct {
    int32_t rows;
    int32_t *predicted; /* how many for each class */
    double mean;        /* of the positive class, if there is one */
} kith_risk_counts;

/* Check run->arena.failed before use. */
kith_risk_counts kith_new_risk_counts(kith_run *run, const kith_cohort *cohort);
void kith_count_risks(const kith_results *results, kith_risk_counts *counts);

/* Tells the summary and the text the prevalence that the risks assume, and what they come to. */
void kith_describe_risks(kith_run *run, const kith_results *results,
                         const kith_risk_counts *counts);

#endif
