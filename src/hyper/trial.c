#include "hyper/trial.h"

#include "eval/metrics.h"

enum { MOST_TRIES = 200, MOST_FOR_TUNING = 10000 };

static void replace_member(const kith_falsifier *how, int32_t column, kith_random *random,
                           int32_t *tuple) {
    tuple[column] = how->donors
                        ? kith_tuple(how->donors, kith_below(random, how->donors->count))[column]
                        : how->ranges->first[column] +
                              kith_below(random, kith_column_size(how->ranges, column));
}

void kith_extend_trial(const kith_falsifier *how, const int32_t *tuple, kith_random *random,
                       kith_tuples *tuples, int32_t *truth) {
    const int32_t arity = tuples->arity;
    truth[tuples->count] = 1;
    kith_push_tuple(tuples, tuple);
    for (int32_t tries = 0, found = 0; tries < MOST_TRIES && found < KITH_FALSE_PER_TRUE; tries++) {
        int32_t *drawn = kith_tuple(tuples, tuples->count);
        const int32_t column = kith_below(random, arity);
        kith_copy_tuple(arity, tuple, drawn);
        replace_member(how, column, random, drawn);
        if (kith_uniform(random) < 0.1)
            replace_member(how, (column + 1 + kith_below(random, arity - 1)) % arity, random,
                           drawn);
        if (kith_find_tuple(how->refused, drawn) >= 0) continue;
        truth[tuples->count++] = 0;
        found++;
    }
}

kith_trial kith_draw_trial(const kith_falsifier *how, const kith_tuples *hidden, uint64_t key,
                           kith_arena *arena) {
    const int64_t room = (int64_t)hidden->count * (1 + KITH_FALSE_PER_TRUE);
    kith_trial trial = {kith_new_tuples(arena, hidden->arity, room), KITH_NEW(arena, int32_t, room),
                        hidden->count};
    for (int32_t t = 0; t < hidden->count && !arena->failed; t++)
        kith_extend_trial(how, kith_tuple(hidden, t),
                          &(kith_random){.key = kith_derive(key, (uint64_t)t)}, &trial.tuples,
                          trial.truth);
    return trial;
}

kith_status kith_require_sound_trial(const kith_trial *trial, kith_error *error) {
    if (kith_trial_is_sound(trial)) return KITH_OK;
    if (trial->true_count >= KITH_FEWEST_HIDDEN)
        return kith_fail(error, KITH_ERR_INPUT,
                         "all or nearly all combinations of the ids are known tuples, so there are "
                         "none to predict");
    return kith_fail(error, KITH_ERR_INPUT,
                     "too few tuples to learn from: %d can be hidden for a test without leaving an "
                     "id in no tuple, and %d are needed. Give more tuples, whose ids recur",
                     trial->true_count, KITH_FEWEST_HIDDEN);
}

static kith_status split(const kith_hypergraph *graph, int32_t wanted, uint64_t key,
                         kith_arena *arena, kith_arena *scratch, kith_hold_out *out,
                         kith_error *error) {
    const kith_tuples *all = &graph->known.list;
    const kith_tuples shuffled =
        kith_shuffled_tuples(all, kith_derive_named(key, "hidden"), scratch);
    int32_t *lost = KITH_NEW(scratch, int32_t, kith_node_count(&graph->ranges));
    kith_tuples hidden = kith_new_tuples(arena, all->arity, wanted);
    kith_tuples kept = kith_new_tuples(scratch, all->arity, all->count);
    if (arena->failed || scratch->failed) return kith_out_of_memory(error);
    for (int32_t t = 0; t < all->count; t++) {
        const int32_t *tuple = kith_tuple(&shuffled, t);
        bool hide = hidden.count < wanted;
        for (int32_t c = 0; c < all->arity && hide; c++)
            hide = kith_tuple_degree(graph, tuple[c]) - lost[tuple[c]] > 1;
        for (int32_t c = 0; c < all->arity && hide; c++) lost[tuple[c]]++;
        kith_push_tuple(hide ? &hidden : &kept, tuple);
    }
    out->hidden = hidden;
    out->trial = kith_draw_trial(&(kith_falsifier){&graph->ranges, &graph->known}, &hidden,
                                 kith_derive_named(key, "false"), arena);
    return kith_build_hypergraph(&graph->ranges, &kept, arena, &out->rest, error);
}

kith_status kith_hold_out_tuples(const kith_hypergraph *graph, int32_t wanted, uint64_t key,
                                 kith_arena *arena, kith_hold_out *out, kith_error *error) {
    kith_arena scratch = {0};
    const kith_status status = split(graph, wanted, key, arena, &scratch, out, error);
    kith_arena_free(&scratch);
    return status;
}

int32_t kith_tuning_size(const kith_hypergraph *graph) {
    return (int32_t)kith_max(KITH_FEWEST_HIDDEN,
                             kith_min(graph->known.list.count / 10, MOST_FOR_TUNING));
}

kith_status kith_hold_out_for_tuning(const kith_hyper_problem *problem, kith_arena *arena,
                                     kith_hold_out *out, kith_hyper_problem *rest,
                                     kith_error *error) {
    *rest = *problem;
    rest->graph = &out->rest;
    return kith_hold_out_tuples(problem->graph, kith_tuning_size(problem->graph),
                                kith_derive_named(problem->key, "tuning"), arena, out, error);
}

kith_status kith_trial_auc(const kith_hyper_model *model, const kith_trial *trial, double *auc,
                           const kith_monitor *monitor, kith_error *error) {
    const int32_t count = trial->tuples.count;
    kith_arena scratch = {0};
    float *scores = KITH_NEW(&scratch, float, count);
    uint64_t *words = KITH_NEW(&scratch, uint64_t, kith_auc_scratch(count));
    const kith_status status =
        scratch.failed ? kith_out_of_memory(error)
                       : kith_score_tuples(model, &trial->tuples, scores, monitor, error);
    if (status == KITH_OK) *auc = kith_auc(count, scores, trial->truth, 1, words);
    kith_arena_free(&scratch);
    return status;
}
