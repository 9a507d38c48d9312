#ifndef KITH_JOBS_LOAD_GUARD_H
#define KITH_JOBS_LOAD_GUARD_H

#include "cohort/cohort.h"
#include "jobs/run.h"

/* Drops the columns that give the label away, unless --keep names them, and warns of those that
 * nearly do. It reads the labels of train and val rows only. */
kith_status kith_guard_against_leaks(kith_run *run, kith_cohort *cohort);

#endif
