#include "nn/train.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "eval/metrics.h"
#include "kernels/dense.h"
#include "kernels/rowwise.h"

/* Each batch is a pass of its own with a copy of the links, so they must be few. */
enum { MOST_BATCHES = 8 };

/* A parameter or a state, with what training keeps for it. */
typedef struct {
    int64_t floats;
    float *values;
    const float *gradients[MOST_BATCHES]; /* NULL for a state */
    bool decays;
    float *first_moment, *second_moment, *best;
} weights;

typedef struct {
    kith_arena arena;
    kith_pass steps[MOST_BATCHES], validation;
    int32_t batches;
    weights *weights;
    int32_t weight_count;
    float *logits;
    uint64_t *scratch;
} trainer;

static void list_weights(trainer *self) {
    const kith_tensor *tensors = self->steps[0].tape.tensors;
    int32_t count = 0;
    for (const kith_tensor *t = tensors; t; t = t->next) count += t->name != NULL;
    self->weights = KITH_NEW(&self->arena, weights, count);
    for (const kith_tensor *t = tensors; self->weights && t; t = t->next) {
        if (!t->name) continue;
        const int64_t floats = (int64_t)t->rows * t->stride;
        self->weights[self->weight_count++] =
            (weights){.floats = floats,
                      .values = t->value.memory,
                      .decays = t->learned && !t->undecayed,
                      .first_moment = KITH_NEW(&self->arena, float, floats),
                      .second_moment = KITH_NEW(&self->arena, float, floats),
                      .best = KITH_NEW(&self->arena, float, floats)};
    }
    for (int32_t batch = 0; self->weights && batch < self->batches; batch++) {
        weights *w = self->weights;
        for (const kith_tensor *t = self->steps[batch].tape.tensors; t; t = t->next)
            if (t->name) w++->gradients[batch] = t->learned ? t->gradient.memory : NULL;
    }
}

static void adam(const trainer *self, const kith_training *training, int32_t batch,
                 int32_t number) {
    kith_adam_step step = kith_adam_at(number, training->rate, training->decay);
    const uint64_t float_mode = kith_flush_denormals();
    for (const weights *w = self->weights; w < self->weights + self->weight_count; w++) {
        step.decay = w->decays ? training->decay : 0;
        if (w->gradients[batch])
            kith_rowwise()->adam(&step, w->floats, w->gradients[batch], w->first_moment,
                                 w->second_moment, w->values);
    }
    kith_restore_float_mode(float_mode);
}

static void copy_weights(const trainer *self, bool to_best) {
    for (const weights *w = self->weights; w < self->weights + self->weight_count; w++)
        memcpy(to_best ? w->best : w->values, to_best ? w->values : w->best,
               (size_t)w->floats * sizeof(float));
}

static bool validates(const kith_labels *labels, const kith_training *training) {
    return labels->val.count > 0 && training->rule != KITH_BEST_TRAINING_LOSS &&
           training->rule != KITH_LAST_EPOCH;
}

/* The term of the loss whose gradient is the weight decay. */
static double penalty(const trainer *self, float decay) {
    double squares = 0;
    const uint64_t float_mode = kith_flush_denormals();
    for (const weights *w = self->weights; w < self->weights + self->weight_count; w++)
        if (w->decays) squares += kith_dense()->dot(w->floats, w->values, w->values);
    kith_restore_float_mode(float_mode);
    return decay * squares / 2;
}

static kith_status validate(trainer *self, const kith_labels *labels, const kith_training *training,
                            kith_epoch_figures *figures, const kith_monitor *monitor,
                            kith_error *error) {
    const kith_examples *val = &labels->val;
    const int32_t classes = labels->class_count;
    KITH_TRY(kith_run(&self->validation.tape, 0, monitor, error));
    kith_copy_logits(&self->validation, NULL, val->count, self->logits);
    if (training->rule == KITH_BEST_AUC) {
        figures->auc =
            kith_logit_auc(val->count, classes, self->logits, val->classes, self->scratch);
        return KITH_OK;
    }
    figures->loss = kith_logit_loss(val->count, classes, self->logits, val->classes);
    figures->accuracy = kith_accuracy(val->count, classes, self->logits, val->classes);
    if (training->rule == KITH_LOSS_WINDOW) figures->penalty = penalty(self, training->decay);
    return KITH_OK;
}

/* A step for each batch. `loss` gets their mean. */
static kith_status learn(trainer *self, const kith_training *training, int32_t epoch, double *loss,
                         const kith_monitor *monitor, kith_error *error) {
    const uint64_t noise = kith_derive_named(training->seed, "noise");
    for (int32_t batch = 0; batch < self->batches; batch++) {
        const int32_t number = (epoch - 1) * self->batches + batch + 1;
        kith_tape *tape = &self->steps[batch].tape;
        KITH_TRY(kith_run(tape, kith_derive(noise, (uint64_t)number), monitor, error));
        *loss += kith_loss(tape) / self->batches;
        if (!isfinite(*loss))
            return kith_fail(error, KITH_ERR_INPUT,
                             "training diverged at epoch %d; try fewer layers or another model",
                             epoch);
        adam(self, training, batch, number);
    }
    return KITH_OK;
}

static kith_status run_epochs(trainer *self, const kith_labels *labels,
                              const kith_training *training, kith_trained *trained,
                              const kith_monitor *monitor, kith_error *error) {
    kith_stopping stopping = {training->rule, training->patience};
    kith_verdict verdict = {0};
    bool has_best = false;
    for (int32_t epoch = 1; epoch <= training->epochs && !verdict.stop; epoch++) {
        double loss = 0;
        KITH_TRY(learn(self, training, epoch, &loss, monitor, error));

        kith_epoch_figures figures = {loss, NAN, NAN, NAN, NAN};
        if (validates(labels, training))
            KITH_TRY(validate(self, labels, training, &figures, monitor, error));
        verdict = kith_judge_epoch(&stopping, &figures);
        verdict.stop &= epoch >= training->least_epochs;
        if (verdict.best || !has_best) *trained = (kith_trained){epoch, loss};
        if (verdict.best) copy_weights(self, true);
        has_best |= verdict.best;
        trained->epochs = epoch;
        KITH_TRY(kith_progress(monitor, "training", (double)epoch / training->epochs, error));
    }
    if (has_best) copy_weights(self, false);
    return KITH_OK;
}

/* The training rows, shuffled if they make several batches. Check self->arena.failed. */
static kith_examples deal(trainer *self, const kith_examples *train,
                          const kith_training *training) {
    const int64_t wanted = training->batch ? kith_pieces(train->count, training->batch) : 1;
    self->batches = (int32_t)kith_max(kith_min(wanted, MOST_BATCHES), 1);
    int32_t *rows = KITH_NEW(&self->arena, int32_t, train->count);
    int32_t *classes = KITH_NEW(&self->arena, int32_t, train->count);
    if (self->arena.failed) return *train;
    for (int32_t i = 0; i < train->count; i++) rows[i] = i;
    kith_random random = {.key = kith_derive_named(training->seed, "batches")};
    if (self->batches > 1) kith_shuffle(&random, rows, train->count);
    for (int32_t i = 0; i < train->count; i++) {
        classes[i] = train->classes[rows[i]];
        rows[i] = train->rows[rows[i]];
    }
    return (kith_examples){train->count, rows, classes};
}

static kith_status prepare(trainer *self, const kith_network *network,
                           const kith_population *population, const kith_labels *labels,
                           const kith_training *training, kith_store *parameters,
                           const kith_monitor *monitor, kith_error *error) {
    const kith_examples *val = &labels->val;
    const kith_examples train = deal(self, &labels->train, training);
    if (self->arena.failed) return kith_out_of_memory(error);
    for (int64_t batch = 0; batch < self->batches; batch++) {
        const int32_t first = (int32_t)(train.count * batch / self->batches);
        const int32_t end = (int32_t)(train.count * (batch + 1) / self->batches);
        const kith_examples examples = {end - first, train.rows + first, train.classes + first};
        KITH_TRY(kith_plan_training(&self->steps[batch], network, population, &examples, parameters,
                                    training->seed, monitor, error));
    }
    self->validation.lender = &self->steps[0].tape;
    if (validates(labels, training))
        KITH_TRY(kith_plan_evaluation(&self->validation, network, population, val->rows, val->count,
                                      parameters, monitor, error));
    list_weights(self);
    self->logits = KITH_NEW(&self->arena, float, (int64_t)val->count * labels->class_count);
    self->scratch = KITH_NEW(&self->arena, uint64_t, kith_auc_scratch(val->count));
    return self->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_train(const kith_network *network, const kith_population *population,
                       const kith_labels *labels, const kith_training *training,
                       kith_store *parameters, kith_trained *trained, const kith_monitor *monitor,
                       kith_error *error) {
    trainer self = {0};
    kith_status status =
        prepare(&self, network, population, labels, training, parameters, monitor, error);
    if (status == KITH_OK) status = run_epochs(&self, labels, training, trained, monitor, error);
    kith_tape_free(&self.validation.tape);
    for (int32_t batch = 0; batch < self.batches; batch++) kith_tape_free(&self.steps[batch].tape);
    kith_arena_free(&self.arena);
    return status;
}
