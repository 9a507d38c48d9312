#include "models/text/hold_out.h"

#include "base/error.h"
#include "base/numbers.h"
#include "base/random.h"
#include "eval/folds.h"

/* Fewer documents would choose by noise. They are a tenth of the labels, or up to a fifth. */
enum { FEWEST_HELD_OUT = 40, AMPLE_HELD_OUT = 500, FEWEST_FOLDS = 5, MOST_FOLDS = 10 };

kith_status kith_hold_out_documents(const kith_labels *labels, uint64_t seed, kith_arena *arena,
                                    kith_labels *out, kith_error *error) {
    const kith_examples *train = &labels->train;
    *out = *labels;
    if (labels->val.count >= FEWEST_HELD_OUT) return KITH_OK;
    out->val = (kith_examples){0};
    if (train->count < FEWEST_FOLDS * FEWEST_HELD_OUT) return KITH_OK;
    int32_t *folds = KITH_NEW(arena, int32_t, train->count);
    if (!folds) return kith_out_of_memory(error);
    const int64_t fold_count =
        kith_min(kith_max(train->count / AMPLE_HELD_OUT, FEWEST_FOLDS), MOST_FOLDS);
    KITH_TRY(kith_assign_folds(train, labels->class_count, (int32_t)fold_count,
                               kith_derive_named(seed, "held-out documents"), folds, error));
    for (int32_t i = 0; i < train->count; i++) folds[i] = folds[i] > 0;
    const kith_labels split = {labels->class_count,
                               kith_examples_outside(train, folds, 0, 0, arena),
                               kith_examples_outside(train, folds, 1, 1, arena)};
    if (arena->failed) return kith_out_of_memory(error);
    /* One large group may fill the fold. */
    if (split.val.count >= FEWEST_HELD_OUT / 2 && split.val.count <= split.train.count)
        *out = split;
    return KITH_OK;
}
