#include "nn/train.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "eval/metrics.h"
#include "kernels/rowwise.h"

/* A stretch of one stored tensor, with what training keeps for it. */
typedef struct {
    int64_t floats;
    float *values;
    const float *gradient; /* NULL for a state */
    float *first_moment, *second_moment, *best;
} piece;

/* Small enough to share a large network among threads, and larger than all of a small one. */
enum { PIECE_FLOATS = 8192 };

typedef struct {
    kith_arena arena;
    kith_pass step, validation;
    piece *pieces;
    int32_t piece_count;
    int64_t floats;
    float *logits;
    uint64_t *scratch;
} trainer;

static void list_pieces(trainer *self) {
    int64_t most = 0;
    for (const kith_tensor *t = self->step.tape.tensors; t; t = t->next)
        if (t->name) most += kith_pieces((int64_t)t->rows * t->stride, PIECE_FLOATS);
    self->pieces = KITH_NEW(&self->arena, piece, most);
    for (const kith_tensor *t = self->step.tape.tensors; self->pieces && t; t = t->next) {
        const int64_t floats = t->name ? (int64_t)t->rows * t->stride : 0;
        const float *gradient = t->learned ? t->gradient.memory : NULL;
        for (int64_t first = 0; first < floats; first += PIECE_FLOATS) {
            const int64_t count = kith_min(PIECE_FLOATS, floats - first);
            self->floats += count;
            self->pieces[self->piece_count++] =
                (piece){.floats = count,
                        .values = t->value.memory + first,
                        .gradient = gradient ? gradient + first : NULL,
                        .first_moment = KITH_NEW(&self->arena, float, count),
                        .second_moment = KITH_NEW(&self->arena, float, count),
                        .best = KITH_NEW(&self->arena, float, count)};
        }
    }
}

static void adam(const trainer *self, const kith_training *training, int32_t epoch) {
    const kith_adam_step step = {training->rate, training->decay,
                                 (float)(1 - pow(KITH_ADAM_BETA1, epoch)),
                                 (float)(1 - pow(KITH_ADAM_BETA2, epoch))};
#pragma omp parallel if (self->floats > 4 * PIECE_FLOATS)
    {
        const uint64_t float_mode = kith_flush_denormals();
#pragma omp for schedule(dynamic) nowait
        for (int32_t i = 0; i < self->piece_count; i++) {
            const piece *p = &self->pieces[i];
            if (p->gradient)
                kith_rowwise()->adam(&step, p->floats, p->gradient, p->first_moment,
                                     p->second_moment, p->values);
        }
        kith_restore_float_mode(float_mode);
    }
}

static void copy_weights(const trainer *self, bool to_best) {
    for (const piece *p = self->pieces; p < self->pieces + self->piece_count; p++)
        memcpy(to_best ? p->best : p->values, to_best ? p->values : p->best,
               (size_t)p->floats * sizeof(float));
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
    list_pieces(self);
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
