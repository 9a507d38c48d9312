/* Whether a new table's columns are the ones that a model was fitted on. */
#ifndef KITH_JOBS_LOAD_COLUMNS_H
#define KITH_JOBS_LOAD_COLUMNS_H

#include "jobs/predict/results.h"

/* Tells what share of the model the absent columns carry, and fails if it is large. `whole` counts
 * the missing cells: results->cohort, or the table that this is a sample of. */
kith_status kith_check_absent_columns(kith_run *run, const kith_cohort *whole,
                                      const kith_results *results);

/* Names each column in which `whole` has a category that the fit never saw. */
void kith_warn_of_unseen(kith_run *run, const kith_cohort *whole);

/* Fails if the new patients' values of a column are plainly in another unit. */
kith_status kith_check_units(kith_run *run, const kith_results *results);

#endif
