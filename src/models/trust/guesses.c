#include "models/trust/guesses.h"

#include <math.h>

#include "base/sort.h"
#include "eval/metrics.h"

static float margin_of(const float *logits, int32_t class_count, int32_t top) {
    float second = -INFINITY;
    for (int32_t k = 0; k < class_count; k++)
        if (k != top) second = fmaxf(second, logits[k]);
    return logits[top] - second;
}

kith_examples kith_add_guesses(const kith_examples *train, const kith_scores *logits, double share,
                               kith_arena *arena) {
    const int64_t all = logits->rows, class_count = logits->class_count;
    int32_t *rows = KITH_NEW(arena, int32_t, all), *classes = KITH_NEW(arena, int32_t, all);
    int32_t *guesses = KITH_NEW(arena, int32_t, all), count = 0, open = 0;
    double *quotas = KITH_NEW(arena, double, class_count);
    uint64_t *order = KITH_NEW(arena, uint64_t, 2 * all);
    if (arena->failed) return (kith_examples){0};
    for (; count < train->count; count++) {
        rows[count] = train->rows[count];
        classes[count] = train->classes[count];
        guesses[rows[count]] = -1;
    }
    for (int32_t row = 0; row < all; row++) {
        if (guesses[row] < 0) continue;
        const float *own = logits->values + row * class_count;
        guesses[row] = kith_top_class(logits->class_count, own);
        quotas[guesses[row]] += share;
        order[open++] =
            kith_keyed(-margin_of(own, logits->class_count, guesses[row]), (uint32_t)row);
    }
    kith_sort_keyed(open, order, order + all);
    for (int32_t i = 0; i < open; i++) {
        const int32_t row = kith_item_of(order[i]);
        if (quotas[guesses[row]]-- < 1) continue;
        rows[count] = row;
        classes[count++] = guesses[row];
    }
    return (kith_examples){count, rows, classes};
}
