#include "models/trust/learners.h"

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"
#include "models/neural.h"
#include "models/trust/guesses.h"

static const double guessed_share = 0.5;

typedef struct {
    const kith_school *school;
    kith_learner *learners;
    kith_monitor monitor;
} term;

static kith_status learn_columns(const term *self, kith_learner *learner, const kith_labels *labels,
                                 kith_error *error) {
    const kith_model_data table = kith_table_alone(self->school->data);
    const kith_trial *trial = learner->trial;
    KITH_TRY(kith_learn_formulas(&table, labels, &self->school->settings, true, &learner->fitted,
                                 &self->monitor, error));
    if (trial->held.count == 0) return KITH_OK;
    return kith_score_formulas(NULL, &table, &learner->fitted, trial->class_count,
                               &(kith_query){trial->held.count, trial->held.rows},
                               trial->logits[KITH_COLUMNS], &self->monitor, error);
}

static kith_status learn_network(const term *self, kith_learner *learner, kith_labels *labels,
                                 kith_arena *arena, kith_error *error) {
    const kith_school *school = self->school;
    const kith_trial *trial = learner->trial;
    const int32_t nodes = school->data->features->rows;
    const int64_t classes = trial->class_count;
    float *logits = learner->everyone ? learner->everyone : KITH_NEW(arena, float, nodes *classes);
    if (learner->candidate == KITH_SELF_TAUGHT && logits)
        labels->train = kith_add_guesses(
            &trial->train, &(kith_scores){nodes, trial->class_count, logits}, guessed_share, arena);
    kith_trust_blend alone = {.input_scale = school->input_scale};
    alone.weights[learner->candidate] = 1;
    kith_store_trust(&alone, &learner->fitted);
    if (!logits || arena->failed || learner->fitted.arena.failed) return kith_out_of_memory(error);
    KITH_TRY(kith_neural_fit(school->model, school->data, labels, &school->settings,
                             &learner->fitted, &self->monitor, error));
    KITH_TRY(kith_neural_score(school->model, school->data, &learner->fitted, trial->class_count,
                               &(kith_query){nodes}, logits, &self->monitor, error));
    for (int32_t i = 0; i < trial->held.count; i++)
        memcpy(trial->logits[learner->candidate] + i * classes,
               logits + trial->held.rows[i] * classes, (size_t)classes * sizeof *logits);
    return KITH_OK;
}

static kith_status learn(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const term *self = user;
    kith_learner *learner = &self->learners[task];
    const kith_trial *trial = learner->trial;
    kith_labels labels = {trial->class_count, trial->train, self->school->val};
    kith_arena arena = {0};
    const kith_status status = learner->candidate == KITH_COLUMNS
                                   ? learn_columns(self, learner, &labels, error)
                                   : learn_network(self, learner, &labels, &arena, error);
    kith_arena_free(&arena);
    for (int64_t i = 0; i < (int64_t)trial->held.count * trial->class_count; i++)
        trial->logits[learner->candidate][i] -= logf(trial->shares[i % trial->class_count]);
    return status;
}

kith_status kith_teach(const kith_school *school, kith_learner *learners, int32_t count,
                       const kith_monitor *monitor, kith_error *error) {
    if (count == 0) return KITH_OK;
    const kith_tasks tasks = {count, learn, &(term){school, learners, kith_silenced(monitor)},
                              .stage = "training"};
    return kith_run_tasks(&tasks, monitor, error);
}
