/* For scores, a learner blends the evidence of evidence.h. It learns on tuples that were hidden
 * while the evidence was gathered, since a known tuple is its own best evidence. For vectors,
 * hidden tuples choose among the methods whose vectors alone give their scores. */
#include <math.h>

#include "base/monitor.h"
#include "base/tasks.h"
#include "hyper/evidence.h"
#include "hyper/learner.h"
#include "hyper/trial.h"

enum { ENOUGH_HIDDEN = 20000, MOST_ROUNDS = 10, BLOCK = 256 };

typedef struct {
    kith_tuple_evidence evidence;
    kith_learner learner;
} blend;

typedef struct {
    kith_matrix rows; /* it grows, into room that is there */
    int32_t *truth, hidden;
    const kith_tuple_evidence *evidence; /* these two are the current round's */
    const kith_trial *trial;
} lessons;

static kith_status describe_block(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const lessons *all = user;
    for (int64_t t = task * BLOCK; t < kith_min((task + 1) * BLOCK, all->trial->tuples.count);
         t++) {
        kith_describe_tuple(all->evidence, kith_tuple(&all->trial->tuples, t),
                            kith_row(&all->rows, all->rows.rows + t), scratch);
        all->truth[all->rows.rows + t] = all->trial->truth[t];
    }
    return KITH_OK;
}

/* Adds nothing if the tuples are too few to hide some. */
static kith_status add_round(const kith_hyper_problem *problem, kith_arena *scratch, lessons *all,
                             kith_error *error) {
    kith_hold_out held;
    kith_hyper_problem rest;
    KITH_TRY(kith_hold_out_for_tuning(problem, scratch, &held, &rest, error));
    if (!kith_trial_is_sound(&held.trial)) return KITH_OK;
    kith_tuple_evidence evidence;
    KITH_TRY(kith_gather_tuple_evidence(&rest, scratch, &evidence, error));
    lessons round = {all->rows, all->truth, .evidence = &evidence, .trial = &held.trial};
    const kith_tasks tasks = {kith_pieces(held.trial.tuples.count, BLOCK), describe_block, &round,
                              evidence.scratch_bytes};
    KITH_TRY(kith_run_tasks(&tasks, problem->monitor, error));
    all->rows.rows += held.trial.tuples.count;
    all->hidden += held.trial.true_count;
    return KITH_OK;
}

/* How readily a tuple is drawn as a false one: 1 if one known tuple differs from it in each place
 * alone. The least count of a pair stands for the count of all the other members. */
static float exposure(const kith_hypergraph *graph, const int32_t *tuple) {
    const int32_t arity = graph->ranges.arity;
    float least[KITH_MAX_ARITY], sum = 0, unit = 0;
    for (int32_t c = 0; c < arity; c++) least[c] = INFINITY;
    for (int32_t i = 0; i < arity; i++)
        for (int32_t j = 0; j < i; j++) {
            const float shared = kith_shared_tuples(graph, tuple[i], tuple[j]);
            for (int32_t c = 0; c < arity; c++)
                if (c != i && c != j && shared < least[c]) least[c] = shared;
        }
    for (int32_t c = 0; c < arity; c++) {
        const float chance = 1 / (float)kith_column_size(&graph->ranges, c);
        sum += chance * least[c];
        unit += chance;
    }
    return sum / unit;
}

/* The learner's odds are against false tuples, which crowd around the popular known ones. Among all
 * combinations, the odds are those times the exposure. That factor is faded in as the learner grows
 * sure, so it orders the best tuples and lifts none that looks false. */
static void score(const kith_hyper_model *model, const kith_tuples *tuples, float *scores,
                  void *scratch) {
    const blend *state = model->state;
    const int32_t width = state->evidence.width;
    float *units = scratch;
    const kith_matrix rows = {tuples->count, width, kith_padded(width),
                              units + KITH_SCORED_AT_ONCE * KITH_LEARNER_UNITS};
    for (int32_t t = 0; t < tuples->count; t++)
        kith_describe_tuple(&state->evidence, kith_tuple(tuples, t), kith_row(&rows, t),
                            kith_row(&rows, KITH_SCORED_AT_ONCE));
    kith_apply_learner(&state->learner, &rows, units, scores);
    for (int32_t t = 0; t < tuples->count; t++)
        scores[t] += logf(1 + exposure(state->evidence.graph, kith_tuple(tuples, t)) /
                                  (1 + expf(-scores[t])));
}

static kith_status gather_lessons(const kith_hyper_problem *problem, int32_t width,
                                  kith_arena *scratch, lessons *all, kith_error *error) {
    const int32_t each = kith_tuning_size(problem->graph);
    const int32_t rounds = (int32_t)kith_min(MOST_ROUNDS, kith_pieces(ENOUGH_HIDDEN, each));
    const int32_t room = rounds * each * (1 + KITH_FALSE_PER_TRUE);
    *all = (lessons){kith_new_matrix(scratch, room, width), KITH_NEW(scratch, int32_t, room)};
    if (scratch->failed) return kith_out_of_memory(error);
    all->rows.rows = 0;
    const kith_monitor silent = kith_silenced(problem->monitor);
    for (int32_t r = 0; r < rounds; r++) {
        KITH_TRY(kith_progress(problem->monitor, "hiding tuples", (double)r / rounds, error));
        const kith_hyper_problem round = {problem->graph, .key = kith_derive(problem->key, r),
                                          .monitor = &silent};
        kith_arena arena = {0};
        const kith_status status = add_round(&round, &arena, all, error);
        kith_arena_free(&arena);
        KITH_TRY(status);
    }
    return KITH_OK;
}

static kith_status fit_blend(const kith_hyper_problem *problem, kith_arena *arena,
                             kith_arena *scratch, kith_hyper_model *out, kith_error *error) {
    blend *state = KITH_NEW(arena, blend, 1);
    if (!state) return kith_out_of_memory(error);
    const kith_tuple_evidence *evidence = &state->evidence;
    KITH_TRY(kith_gather_tuple_evidence(problem, arena, &state->evidence, error));
    lessons all;
    KITH_TRY(gather_lessons(problem, evidence->width, scratch, &all, error));
    *out = kith_degree_model(problem->graph);
    out->vectors = evidence->tensors[KITH_EVIDENCE_TENSORS - 1].vectors;
    out->chosen = "the degrees alone, as the tuples are too few to learn from";
    if (all.hidden == 0) return KITH_OK;
    const size_t floats = (size_t)KITH_SCORED_AT_ONCE * (KITH_LEARNER_UNITS + all.rows.stride);
    *out = (kith_hyper_model){out->vectors, score,
                              .scratch_bytes = floats * sizeof(float) + evidence->scratch_bytes,
                              .state = state};
    return kith_train_learner(&all.rows, all.truth, kith_derive_named(problem->key, "learner"),
                              arena, &state->learner, problem->monitor, error);
}

static kith_status choose_vectors(const kith_hyper_problem *problem, kith_arena *arena,
                                  kith_arena *scratch, kith_hyper_model *out, kith_error *error) {
    static const char *const CANDIDATES[] = {"hebe", "she", "tensor"};
    kith_hold_out held;
    kith_hyper_problem rest, chosen = *problem;
    KITH_TRY(kith_hold_out_for_tuning(problem, scratch, &held, &rest, error));
    chosen.method = CANDIDATES[0];
    double best = 0, auc;
    for (int32_t i = 0; i < KITH_COUNT(CANDIDATES) && kith_trial_is_sound(&held.trial); i++) {
        rest.method = CANDIDATES[i];
        KITH_TRY(kith_fit_hyper(&rest, scratch, out, error));
        KITH_TRY(kith_trial_auc(out, &held.trial, &auc, problem->monitor, error));
        if (auc <= best) continue;
        best = auc;
        chosen.method = CANDIDATES[i];
    }
    kith_arena_free(scratch);
    KITH_TRY(kith_fit_hyper(&chosen, arena, out, error));
    out->chosen = chosen.method;
    return KITH_OK;
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    return (problem->for_vectors ? choose_vectors : fit_blend)(problem, arena, scratch, out, error);
}

const kith_hyper_method kith_auto_tuples_method = {
    "auto", "a blend of counts, walks and tensors, learned on hidden tuples", fit};
