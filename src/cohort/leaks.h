/* Columns that give the label away. */
#ifndef KITH_COHORT_LEAKS_H
#define KITH_COHORT_LEAKS_H

#include "cohort/cohort.h"

typedef struct {
    /* The column alone sorts the rows into their classes without a mistake, and no column among so
     * many would be expected to by chance. */
    bool perfect;
    bool by_absence; /* what does so is which cells are empty */
    double auc;      /* its best for one class against the rest; 0.5 unless that is beyond chance */
} kith_separation;

/* Judges each of the cohort's columns by the labels of `rows`, and reads no other label. */
kith_status kith_find_separation(const kith_cohort *cohort, const int32_t *rows, int32_t count,
                                 kith_separation *out, const kith_monitor *monitor,
                                 kith_error *error);

#endif
