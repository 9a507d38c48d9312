/* The rows of a cohort: who is kept, and each one's id, label, split and group. */
#ifndef KITH_COHORT_PATIENTS_H
#define KITH_COHORT_PATIENTS_H

#include "cohort/categories.h"
#include "cohort/cohort.h"

/* The table's columns that say something other than a measurement; -1 where there is none. */
typedef struct {
    int32_t id, label, split, group, compare, text;
} kith_roles;

/* Fills the cohort's rows, ids, splits, groups, scores, dropped rows and first notes. */
kith_status kith_choose_patients(const kith_table *table, const kith_cohort_options *options,
                                 kith_cohort *cohort, kith_roles *roles, kith_error *error);

/* Then fills its classes, and sets roles->label. */
kith_status kith_read_classes(const kith_table *table, const kith_cohort_options *options,
                              kith_cohort *cohort, kith_roles *roles, kith_error *error);

/* As kith_read_classes, for a cohort that already has the classes of an earlier fit. */
kith_status kith_read_known_classes(const kith_table *table, const kith_cohort_options *options,
                                    kith_cohort *cohort, kith_error *error);

static inline kith_slice kith_kept_cells(const kith_table *table, const kith_cohort *cohort,
                                         int32_t column) {
    return (kith_slice){table, column, cohort->table_rows, cohort->rows};
}

#endif
