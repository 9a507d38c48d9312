/* A model holds no ids. Where values cannot tell a graph's nodes apart, it holds a hash of each. */
#ifndef KITH_JOBS_PREDICT_ID_HASHES_H
#define KITH_JOBS_PREDICT_ID_HASHES_H

#include "base/store.h"
#include "cohort/cohort.h"

/* As the array `name`. Check store->arena.failed. */
void kith_store_id_hashes(const kith_cohort *cohort, const char *name, kith_store *store);

/* 0 if there is no such array. */
int32_t kith_count_id_hashes(const kith_store *store, const char *name);

/* Gives each row the fitted node that has its id, or -1. */
kith_status kith_find_by_id(const kith_store *store, const char *name, const kith_cohort *cohort,
                            int32_t *nodes, kith_error *error);

#endif
