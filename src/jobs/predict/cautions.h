/* Patients whose risk should not be taken at its word. */
#ifndef KITH_JOBS_PREDICT_CAUTIONS_H
#define KITH_JOBS_PREDICT_CAUTIONS_H

#include "jobs/predict/results.h"

/* Fills the predictor's `ranges`, `relevance` and `oddness` from the cohort that it was fitted on.
 */
kith_status kith_learn_what_is_usual(kith_run *run, const kith_cohort *cohort,
                                     kith_predictor *predictor);

/* Fills the predictions' cautions, each from its own row alone, and returns how many there are. */
int32_t kith_add_cautions(kith_run *run, kith_results *results);
void kith_describe_cautions(kith_run *run, const kith_results *results, int32_t count);

/* How far the oddest row lies from the centre, in many features at once. */
double kith_greatest_oddness(const kith_matrix *features);

/* The range that a new value is checked against. */
kith_range kith_whole_range(const kith_predictor *predictor, int32_t feature);

#endif
