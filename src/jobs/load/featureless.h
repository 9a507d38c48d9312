/* A graph whose table has no columns to learn from. Each fitted node then has one sparse feature of
 * its own, as is usual for graph networks, and a new node has none. */
#ifndef KITH_JOBS_LOAD_FEATURELESS_H
#define KITH_JOBS_LOAD_FEATURELESS_H

#include "cohort/cohort.h"
#include "jobs/run.h"

/* Fills cohort->sparse. `fitted` is NULL, or else the store of a model that these rows are new to.
 */
kith_status kith_mark_nodes(kith_run *run, const kith_store *fitted, kith_cohort *cohort);

/* Adds a hash of each id, by which the nodes are known again. Check store->arena.failed. */
void kith_store_node_hashes(const kith_cohort *cohort, kith_store *store);

bool kith_has_node_hashes(const kith_store *store, int32_t nodes);

#endif
