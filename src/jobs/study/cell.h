/* One cell of a study: it draws its labels, trains its model and scores it. */
#ifndef KITH_JOBS_STUDY_CELL_H
#define KITH_JOBS_STUDY_CELL_H

#include "jobs/fit/prepare.h"
#include "jobs/study/grid.h"

/* All that cells read. Threads may share it. */
typedef struct {
    const kith_cohort *cohort; /* its rows, classes, groups and splits */
    kith_basis *basis;
    const kith_study_grid *grid;  /* its source, arms, sizes and attacks */
    kith_model_settings settings; /* but for the depth, which is the arm's */
    kith_store *prepared;         /* for each arm */
} kith_study_work;

kith_model_settings kith_arm_settings(const kith_study_work *work, int32_t arm);

kith_status kith_run_cell(const kith_study_work *work, kith_study_cell cell, kith_outcome *outcome,
                          const kith_monitor *monitor, kith_error *error);

#endif
