/* The imputation of cohort/donors.h by the approximate search, for a large cohort. */
#ifndef KITH_COHORT_NEAR_DONORS_H
#define KITH_COHORT_NEAR_DONORS_H

#include "graph/cells.h"

/* Adds an index of the donors to the store, tuned to find each missing cell's nearest. */
kith_status kith_index_donors(const kith_matrix *donors, uint64_t seed, kith_store *store,
                              const char *name, kith_cells *cells, const kith_monitor *monitor,
                              kith_error *error);

/* As kith_fill_from_donors(). `order` lists all the rows, or is NULL: it changes only the speed. */
kith_status kith_fill_from_index(const kith_cells *donors, const kith_matrix *rows,
                                 const int32_t *order, const kith_monitor *monitor,
                                 kith_error *error);

#endif
