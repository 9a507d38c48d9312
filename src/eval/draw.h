/* The splits of a study. One depends on the cohort, the seed and the repeat, and on nothing else:
 * every model and every count of labels sees the same test rows, and a larger count adds training
 * rows to those of a smaller one. */
#ifndef KITH_EVAL_DRAW_H
#define KITH_EVAL_DRAW_H

#include "cohort/cohort.h"
#include "eval/labels.h"

/* Kim, Wang and Choe 2024. A small cohort tests on a third of its labels, and validates on a sixth.
 */
enum { KITH_TEST_ROWS = 1000, KITH_VAL_ROWS = 500 };

typedef struct {
    int32_t class_count;
    int32_t most_per_class; /* training labels; at least 1 */
    kith_examples pool;     /* one row of each class, then a second of each, and so on */
    kith_examples train, val, test;
} kith_draw;

/* Test and validation rows keep the cohort's mix of classes, and no group has rows in two parts. A
 * cohort with a split of its own keeps it, and only its training rows are drawn. The draw lives in
 * `arena`. */
kith_status kith_draw_split(const kith_cohort *cohort, bool with_val, uint64_t seed, int32_t repeat,
                            kith_arena *arena, kith_draw *draw, kith_error *error);

enum { KITH_ALL_LABELS = 0 };

/* What a model is given. `per_class` is at most draw->most_per_class, or KITH_ALL_LABELS. */
kith_labels kith_drawn_labels(const kith_draw *draw, int32_t per_class);

#endif
