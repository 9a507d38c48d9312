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

#endif
