/* What a study writes and prints. */
#ifndef KITH_JOBS_STUDY_RESULTS_H
#define KITH_JOBS_STUDY_RESULTS_H

#include "jobs/study/grid.h"

/* Fails before the long work if a result could not be put in place after it. */
kith_status kith_check_study_files(kith_run *run);

/* A shard writes its own cells alone. A whole study adds the comparison, tables, curves and report.
 */
kith_status kith_write_study(kith_run *run, const kith_cohort *cohort, const kith_study_grid *grid);

#endif
