#include "nn/train.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "eval/metrics.h"
#include "kernels/rowwise.h"

/* A parameter or a state, with what training keeps for it. */
typedef struct {
    int64_t floats;
    float *values;
    const float *gradient; /* NULL for a state */
    float *first_moment, *second_moment, *best;
} weights;

typedef struct {
    kith_arena arena;
    kith_pass step, validation;
    weights *weights;
    int32_t weight_count;
    float *logits;
    uint64_t *scratch;
} trainer;

static void list_weights(trainer *self) {
    int32_t count = 0;
    for (const kith_tensor *t = self->step.tape.tensors; t; t = t->next) count += t->name != NULL;
    self->weights = KITH_NEW(&self->arena, weights, count);
    for (const kith_tensor *t = self->step.tape.tensors; self->weights && t; t = t->next) {
        if (!t->name) continue;
        const int64_t floats = (int64_t)t->rows * t->stride;
        self->weights[self->weight_count++] =
            (weights){.floats = floats,
                      .values = t->value.memory,
                      .gradient = t->learned ? t->gradient.memory : NULL,
                      .first_moment = KITH_NEW(&self->arena, float, floats),
                      .second_moment = KITH_NEW(&self->arena, float, floats),
                      .best = KITH_NEW(&self->arena, float, floats)};
    }
}

static void adam(const trainer *self, const kith_training *training, int32_t epoch) {
    const kith_adam_step step = kith_adam_at(epoch, training->rate, training->decay);
    const uint64_t float_mode = kith_flush_denormals();
    for (const weights *w = self->weights; w < self->weights + self->weight_count; w++)
        if (w->gradient)
            kith_rowwise()->adam(&step, w->floats, w->gradient, w->first_moment, w->second_moment,
                                 w->values);
    kith_restore_float_mode(float_mode);
}

static void copy_weights(const trainer *self, bool to_best) {
    for (const weights *w = self->weights; w < self->weights + self->weight_count; w++)
        memcpy(to_best ? w->best : w->values, to_best ? w->values : w->best,
               (size_t)w->floats * sizeof(float));
}

static kith_status validate(trainer *self, const kith_labels *labels, double *auc,
                            const kith_monitor *monitor, kith_error *error) {
    const kith_examples *val = &labels->val;
    KITH_TRY(kith_run(&self->validation.tape, 0, monitor, error));
    kith_copy_logits(&self->validation, NULL, val->count, self->logits);
    *auc =
        kith_logit_auc(val->count, labels->class_count, self->logits, val->classes, self->scratch);
    return KITH_OK;
}

static kith_status run_epochs(trainer *self, const kith_labels *labels,
                              const kith_training *training, kith_trained *trained,
                              const kith_monitor *monitor, kith_error *error) {
    const uint64_t noise = kith_derive_named(training->seed, "noise");
    double best_auc = -1;
    for (int32_t epoch = 1; epoch <= training->epochs; epoch++) {
        KITH_TRY(kith_run(&self->step.tape, kith_derive(noise, (uint64_t)epoch), monitor, error));
        const double loss = kith_loss(&self->step.tape);
        if (!isfinite(loss))
            return kith_fail(error, KITH_ERR_INPUT,
                             "training diverged at epoch %d; try fewer layers or another model",
                             epoch);
        adam(self, training, epoch);

        double auc = NAN;
        if (labels->val.count > 0) KITH_TRY(validate(self, labels, &auc, monitor, error));
        if (auc > best_auc || best_auc < 0) *trained = (kith_trained){epoch, loss};
        if (auc > best_auc) {
            best_auc = auc;
            copy_weights(self, true);
        }
        KITH_TRY(kith_progress(monitor, "training", (double)epoch / training->epochs, error));
    }
    if (best_auc >= 0) copy_weights(self, false);
    return KITH_OK;
}

static kith_status prepare(trainer *self, const kith_network *network,
                           const kith_population *population, const kith_labels *labels,
                           uint64_t seed, kith_store *parameters, const kith_monitor *monitor,
                           kith_error *error) {
    const kith_examples *val = &labels->val;
    KITH_TRY(kith_plan_training(&self->step, network, population, &labels->train, parameters, seed,
                                monitor, error));
    if (val->count > 0)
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
        prepare(&self, network, population, labels, training->seed, parameters, monitor, error);
    if (status == KITH_OK) status = run_epochs(&self, labels, training, trained, monitor, error);
    kith_tape_free(&self.validation.tape);
    kith_tape_free(&self.step.tape);
    kith_arena_free(&self.arena);
    return status;
}
