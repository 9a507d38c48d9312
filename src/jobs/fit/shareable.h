/* fit --shareable: a second model, which imitates the first and holds no patient's values. */
#ifndef KITH_JOBS_FIT_SHAREABLE_H
#define KITH_JOBS_FIT_SHAREABLE_H

#include "jobs/fit/training.h"
#include "jobs/predict/results.h"

/* Fails if the cohort is too small to hide a patient in. */
kith_status kith_check_shareable(kith_run *run, const kith_cohort *cohort);

/* Adds shareable.kith to the folder, and says what AUC it costs. `results` have been assessed. */
kith_status kith_write_shareable(kith_run *run, const kith_validation *validation,
                                 const kith_results *results);

#endif
