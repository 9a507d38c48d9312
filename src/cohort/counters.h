/* Row counters and record numbers. They measure nothing, and in a file that is sorted by diagnosis
 * they give it away. */
#ifndef KITH_COHORT_COUNTERS_H
#define KITH_COHORT_COUNTERS_H

#include "cohort/cohort.h"

/* Drops the cohort's column of numbers if its values are like an id's or a date's; its name plays
 * no part. A failure sets cohort->arena.failed. */
void kith_drop_if_counter(const kith_table *table, kith_cohort *cohort, int32_t column);

#endif
