/* Rows that are equal in every feature. */
#ifndef KITH_COHORT_TWINS_H
#define KITH_COHORT_TWINS_H

#include "base/sparse_matrix.h"
#include "kith/status.h"

/* The sparse features if they have any columns, and otherwise the dense ones. */
typedef struct {
    const kith_matrix *dense;
    const kith_sparse_matrix *sparse;
} kith_feature_rows;

/* Of anything that has `features` and `sparse`. */
#define KITH_ROWS_OF(owner) ((kith_feature_rows){&(owner)->features, &(owner)->sparse})

/* For each of `rows`, the first row of `cohort` that equals it bit for bit, or -1. The two may be
 * one matrix. Time and memory are linear. */
kith_status kith_find_twins(kith_feature_rows cohort, kith_feature_rows rows, int32_t *twins,
                            kith_error *error);

/* Numbers the sets of rows that must stay on one side of a fold: twins, and the rows of one group.
 * Twins chain groups together only into a few dozen rows, or a few of them would make all sites
 * one. Each set gets its first row's number. `groups` may be NULL. */
kith_status kith_join_groups(int32_t rows, const int32_t *twins, const int32_t *groups,
                             int32_t *joined, kith_error *error);

/* Equal for rows that are twins. */
uint64_t kith_hash_row(kith_feature_rows rows, int32_t row);

/* As kith_find_twins() within one set of rows, from their hashes alone. */
kith_status kith_find_equal_hashes(const uint64_t *hashes, int32_t count, int32_t *twins,
                                   kith_error *error);

#endif
