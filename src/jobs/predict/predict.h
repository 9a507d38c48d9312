#ifndef KITH_JOBS_PREDICT_PREDICT_H
#define KITH_JOBS_PREDICT_PREDICT_H

#include "jobs/fit/risks.h"

/* Loads the model in the first input, and gives a risk to each row of the others. Judges those that
 * have labels. Writes no file. */
kith_status kith_predict_table(kith_run *run, kith_results *results);

/* The rest are its steps, which jobs/predict/stream.h takes too. `whole` is results->cohort, or
 * else describes the table that this is a sample of. */

/* Uses up a table to make results->cohort. */
kith_status kith_admit_patients(kith_run *run, kith_table *table,
                                const kith_cohort_options *options, kith_results *results);

/* Checks the options, the columns and their units, and fills results->placement. */
kith_status kith_place_patients(kith_run *run, const kith_cohort *whole, kith_results *results);

typedef struct {
    kith_risk_counts risks;
    int32_t recognised, cautions;
    int64_t links;
} kith_outcomes;

kith_status kith_start_outcomes(kith_run *run, const kith_cohort *whole, kith_outcomes *outcomes);

/* Fills results->predictions, and adds them to the outcomes. */
kith_status kith_score_patients(kith_run *run, kith_results *results, kith_outcomes *outcomes);

void kith_describe_outcomes(kith_run *run, const kith_cohort *whole, const kith_results *results,
                            const kith_outcomes *outcomes);

#endif
