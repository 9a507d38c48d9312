#include "models/trust/trial.h"

#include "eval/folds.h"

static float *measure_shares(const kith_examples *examples, int32_t class_count,
                             kith_arena *arena) {
    float *shares = KITH_NEW(arena, float, class_count);
    if (arena->failed) return NULL;
    for (int32_t i = 0; i < examples->count; i++) shares[examples->classes[i]]++;
    for (int32_t k = 0; k < class_count; k++)
        shares[k] = (shares[k] + 0.5f) / ((float)examples->count + 0.5f * (float)class_count);
    return shares;
}

kith_trial kith_new_trial(const kith_examples *train, const kith_examples *held,
                          int32_t class_count, kith_arena *arena) {
    kith_trial trial = {class_count, *train, *held, measure_shares(train, class_count, arena)};
    const int64_t cells = (int64_t)held->count * class_count;
    float *logits = KITH_NEW(arena, float, KITH_TRUST_COUNT *cells);
    for (int32_t c = 0; logits && c < KITH_TRUST_COUNT; c++) trial.logits[c] = logits + c * cells;
    return trial;
}

kith_trial kith_trial_without(const kith_examples *known, const int32_t *folds, int32_t first,
                              int32_t second, int32_t class_count, kith_arena *arena) {
    int32_t *learned = KITH_NEW(arena, int32_t, known->count);
    if (!learned) return (kith_trial){0};
    for (int32_t i = 0; i < known->count; i++) learned[i] = folds[i] != first && folds[i] != second;
    const kith_examples train = kith_examples_outside(known, learned, false, false, arena);
    const kith_examples held = kith_examples_outside(known, learned, true, true, arena);
    return kith_new_trial(&train, &held, class_count, arena);
}

kith_trial kith_pool_trials(const kith_trial *const *trials, int32_t count, const bool *spared,
                            kith_arena *arena) {
    const int64_t classes = trials[0]->class_count;
    int32_t most = 0, at = 0;
    for (int32_t t = 0; t < count; t++) most += trials[t]->held.count;
    int32_t *truths = KITH_NEW(arena, int32_t, most);
    kith_trial pool = kith_new_trial(&(kith_examples){0}, &(kith_examples){most, NULL, truths},
                                     trials[0]->class_count, arena);
    for (int32_t t = 0; t < count && *pool.logits && !arena->failed; t++)
        for (int32_t i = 0; i < trials[t]->held.count; i++) {
            if (spared && spared[trials[t]->held.rows[i]]) continue;
            for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
                memcpy(pool.logits[c] + at * classes, trials[t]->logits[c] + i * classes,
                       (size_t)classes * sizeof(float));
            truths[at++] = trials[t]->held.classes[i];
        }
    pool.held.count = at;
    pool.shares = measure_shares(&pool.held, pool.class_count, arena);
    return pool;
}
