#ifndef KITH_EVAL_FOLDS_H
#define KITH_EVAL_FOLDS_H

#include "base/memory.h"
#include "eval/labels.h"
#include "kith/status.h"

/* Gives each example a fold from 0 to fold_count - 1. A group stays whole, and each class is spread
 * as evenly as the groups allow. Folds stay empty if there are fewer groups than folds. */
kith_status kith_assign_folds(const kith_examples *examples, int32_t class_count,
                              int32_t fold_count, uint64_t seed, int32_t *folds, kith_error *error);

/* The examples whose fold is neither `first` nor `second`. Check arena->failed before use. */
kith_examples kith_examples_outside(const kith_examples *examples, const int32_t *folds,
                                    int32_t first, int32_t second, kith_arena *arena);

/* Groups too large to be joined can hold copies of one row, which must not test each other. For
 * each example, 1 if it is such an echo of an earlier one, and else 0. Values that many examples
 * share are a common profile and no copies, and each class keeps an example. `twins` is as from
 * kith_find_twins() on all `rows`. Check arena->failed before use. */
int32_t *kith_mark_echoes(const kith_examples *examples, int32_t class_count, int32_t rows,
                          const int32_t *twins, kith_arena *arena);

#endif
