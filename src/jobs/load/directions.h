/* --higher and --lower: what the user already knows of how columns go with the disease. */
#ifndef KITH_JOBS_LOAD_DIRECTIONS_H
#define KITH_JOBS_LOAD_DIRECTIONS_H

#include "cohort/cohort.h"
#include "jobs/run.h"

/* Sets each named column's `direction`, in a cohort that was planned from `table`. */
kith_status kith_read_directions(kith_run *run, const kith_table *table, kith_cohort *cohort);

/* Each feature's direction, in the run's arena; NULL if none has one. It warns of any named column
 * that is no feature. */
const int8_t *kith_feature_directions(kith_run *run, const kith_cohort *cohort);

#endif
