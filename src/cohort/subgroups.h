/* Subgroups of patients, by columns that need not be features. */
#ifndef KITH_COHORT_SUBGROUPS_H
#define KITH_COHORT_SUBGROUPS_H

#include "cohort/cohort.h"

/* Fills cohort->subgroups from the columns that `lists` names, once the rows are chosen. A column
 * of many different numbers is cut into thirds, at round values. */
kith_status kith_read_subgroups(const kith_table *table, kith_strings lists, kith_cohort *cohort,
                                kith_error *error);

#endif
