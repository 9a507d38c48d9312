/* The sweep of graph/sweep.h over an index: it meets most of the close pairs, and few others. */
#ifndef KITH_GRAPH_APPROXIMATE_H
#define KITH_GRAPH_APPROXIMATE_H

#include "graph/cells.h"
#include "graph/sweep.h"

/* Adds an index of `cohort` to the store, tuned to find each row's k nearest. */
kith_status kith_index_cohort(const kith_matrix *cohort, int32_t k, uint64_t seed,
                              kith_store *store, const char *name, kith_cells *cells,
                              const kith_monitor *monitor, kith_error *error);

/* For kith_sweep_pairs(). It fills `lists` with `k` entries for each guest, or else each member. */
kith_status kith_sweep_index(const kith_sweep *sweep, int32_t k, uint64_t *lists,
                             const kith_monitor *monitor, kith_error *error);

#endif
