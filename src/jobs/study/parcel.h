/* A study's work as bytes, for the workers of a cluster. parcel.c also opens and runs them. */
#ifndef KITH_JOBS_STUDY_PARCEL_H
#define KITH_JOBS_STUDY_PARCEL_H

#include "jobs/study/cell.h"

/* A worker's run i is cells[i]. The caller frees *bytes, even after a failure. */
kith_status kith_pack_study(const kith_study_work *work, const kith_study_cell *cells,
                            int64_t count, char **bytes, size_t *size, kith_error *error);

#endif
