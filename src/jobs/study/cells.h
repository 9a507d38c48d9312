#ifndef KITH_JOBS_STUDY_CELLS_H
#define KITH_JOBS_STUDY_CELLS_H

#include "jobs/fit/prepare.h"
#include "jobs/study/journal.h"

/* Runs this shard's unfinished cells, one to a thread or on run->cluster, and records each. */
kith_status kith_run_cells(kith_run *run, const kith_cohort *cohort, kith_basis *basis,
                           const kith_study_grid *grid, kith_journal *journal);

#endif
