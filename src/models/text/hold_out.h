#ifndef KITH_MODELS_TEXT_HOLD_OUT_H
#define KITH_MODELS_TEXT_HOLD_OUT_H

#include "base/memory.h"
#include "eval/labels.h"
#include "kith/status.h"

/* The labels by which to choose a setting: the user's val rows, or else some of the train rows, if
 * those are many. Its `val` may stay empty. It lives in `arena`. */
kith_status kith_hold_out_documents(const kith_labels *labels, uint64_t seed, kith_arena *arena,
                                    kith_labels *out, kith_error *error);

#endif
