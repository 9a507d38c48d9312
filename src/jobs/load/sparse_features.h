/* --features: a sparse matrix in place of the table's columns. The dense features that the rest of
 * a run knows then have no columns. */
#ifndef KITH_JOBS_LOAD_SPARSE_FEATURES_H
#define KITH_JOBS_LOAD_SPARSE_FEATURES_H

#include "cohort/cohort.h"
#include "jobs/run.h"

/* Reads --features, whose rows are those of a table of `table_rows`, into cohort->sparse. */
kith_status kith_load_sparse_features(kith_run *run, int32_t table_rows, kith_cohort *cohort);

/* "feature 12", which is the file's twelfth column; or with --text, the word. */
kith_excerpt kith_sparse_name(const kith_cohort *cohort, int32_t feature);

#endif
