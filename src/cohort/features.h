/* The raw feature matrix, which a fit and a replay build in the same way. */
#ifndef KITH_COHORT_FEATURES_H
#define KITH_COHORT_FEATURES_H

#include "cohort/cohort.h"

/* Builds the features of the kept columns. Column c is read from the table's column sources[c],
 * or is missing where that is -1; without `sources`, from column c. */
kith_status kith_build_features(kith_table *table, const int32_t *sources, kith_cohort *cohort,
                                const kith_monitor *monitor, kith_error *error);

#endif
