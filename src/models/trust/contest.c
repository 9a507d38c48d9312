#include "models/trust/contest.h"

#include "base/error.h"
#include "base/random.h"
#include "eval/folds.h"
#include "kernels/dense.h"
#include "kernels/products.h"
#include "models/trust/learners.h"
#include "models/trust/networks.h"
#include "models/trust/probes.h"
#include "models/trust/slopes.h"
#include "models/trust/votes.h"
#include "models/trust/weigh.h"

enum { FOLDS = 3, FEWEST_OF_A_CLASS = 2, SPREADING_STEPS = 20 };

/* Fewer val rows are not left to choose the epochs and the weights alone: they calibrate the risks
 * afterwards, and would flatter what they chose. */
enum { FEWEST_VAL_ROWS = 100 };

/* The share of the train rows whose classes the val rows must hold. */
static const double least_covered = 0.8;

/* Guesses help while under one row in this many has a label. */
enum { ROWS_PER_SCARCE_LABEL = 5 };

typedef struct {
    kith_school school;
    const kith_monitor *monitor;
    kith_error *error;
    kith_arena arena;
    int32_t nodes, classes;
    kith_trust_blend blend; /* until they are weighed, 1 for each candidate that takes part */

    kith_trial trials[FOLDS + 1], *whole; /* the last, which learns from all the train rows */
    kith_probing probing;
    kith_probe_fit probes[KITH_TRUST_COUNT];
    kith_learner learners[KITH_TRUST_COUNT]; /* those with a trial have learned from it */
} contest;

/* Gives a weight of 1 to each candidate that has something to read. */
static void admit(contest *self, const kith_examples *train) {
    const kith_model_data *data = self->school.data;
    const bool features = !data->featureless, both = features && data->graph;
    float *weights = self->blend.weights;
    weights[KITH_LINEAR] = features;
    weights[data->sparse ? KITH_PERCEPTRON : KITH_COLUMNS] = features;
    weights[KITH_CONTRASTED] = weights[KITH_SMOOTHED] = both;
    /* On a table the networks add little, and so are left out where a fit is one of several. */
    const bool networks = both && (data->sparse || self->school.val.count > 0);
    weights[KITH_SMOOTHED_PERCEPTRON] = networks;
    weights[KITH_SELF_TAUGHT] = networks && train->count < self->nodes / ROWS_PER_SCARCE_LABEL;
    weights[KITH_EMBEDDING] = weights[KITH_SPREAD_LABELS] = weights[KITH_DEGREE] = data->own_graph;
    weights[KITH_PAIRED_LABELS] =
        data->own_graph && kith_can_pair(data->graph, train, self->classes, &self->arena);
}

/* Val rows that lack a class would favour whichever candidate never predicts it. */
static bool val_covers_classes(const kith_labels *labels, kith_arena *arena) {
    const kith_examples *train = &labels->train, *val = &labels->val;
    int32_t *counts = KITH_NEW(arena, int32_t, labels->class_count), classes = 0, covered = 0;
    if (!counts) return false;
    for (int32_t i = 0; i < val->count; i++)
        classes += ++counts[val->classes[i]] == FEWEST_OF_A_CLASS;
    for (int32_t i = 0; i < train->count; i++) covered += counts[train->classes[i]] > 0;
    return classes >= 2 && covered >= least_covered * train->count;
}

static kith_status add_folds(contest *self, const kith_examples *train, int32_t held) {
    int32_t *folds = KITH_NEW(&self->arena, int32_t, train->count);
    if (!folds) return kith_out_of_memory(self->error);
    KITH_TRY(kith_assign_folds(train, self->classes, FOLDS,
                               kith_derive_named(self->school.settings.seed, "inner folds"), folds,
                               self->error));
    for (int32_t fold = 0, before = held; fold < FOLDS; fold++, before = held) {
        *self->whole = kith_trial_without(train, folds, fold, fold, self->classes, &self->arena);
        held += self->whole->held.count;
        self->whole += self->whole->train.count > 0 && held > before;
        if (held >= KITH_AMPLE_HELD_OUT) break;
    }
    return KITH_OK;
}

static kith_status plan_trials(contest *self, const kith_labels *labels) {
    kith_arena *arena = &self->arena;
    const kith_examples *train = &labels->train;
    const kith_examples val = val_covers_classes(labels, arena) ? labels->val : (kith_examples){0};
    self->whole = self->trials;
    if (val.count >= kith_max(kith_min(train->count / 5, KITH_AMPLE_HELD_OUT), FEWEST_VAL_ROWS))
        self->school.val = val;
    else if (train->count >= FEWEST_OF_A_CLASS * self->classes)
        KITH_TRY(add_folds(self, train, val.count));
    *self->whole = kith_new_trial(train, &val, self->classes, arena);

    int32_t *rows = KITH_NEW(arena, int32_t, train->count + val.count);
    if (arena->failed) return kith_out_of_memory(self->error);
    for (int32_t i = 0; i < train->count + val.count; i++)
        rows[i] = i < train->count ? train->rows[i] : val.rows[i - train->count];
    self->probing.known = (kith_examples){train->count + val.count, rows};
    self->probing.trials = self->trials;
    self->probing.trial_count = (int32_t)(self->whole - self->trials) + 1;
    return KITH_OK;
}

static bool is_learner(int32_t candidate) {
    return candidate >= KITH_FIRST_LEARNER && candidate < KITH_FIRST_VOTER;
}

/* The networks that read links are the slowest, so `smoothed` is weighed in their place. */
static bool has_stand_in(int32_t candidate) {
    return candidate == KITH_SMOOTHED_PERCEPTRON || candidate == KITH_SELF_TAUGHT;
}

static kith_status try_probes(contest *self) {
    const kith_model_data *data = self->school.data;
    const kith_architecture *architecture = self->school.model->details;
    const int32_t layers = self->school.settings.layers;
    kith_probing *probing = &self->probing;
    probing->data = data;
    probing->smoother.steps = layers > 0 ? layers : architecture->published->layers;
    probing->spreading_steps = SPREADING_STEPS;
    if (data->graph)
        probing->smoother.means =
            kith_mean_links(data->graph, NULL, self->nodes, self->nodes, &self->arena);
    if (data->own_graph)
        probing->places = kith_store_get_matrix(data->prepared, KITH_TRUST_PLACES, self->nodes,
                                                KITH_PLACE_COLUMNS);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        probing->tried[c] = self->blend.weights[c] > 0 && !is_learner(c);
    KITH_TRY(kith_run_probes(probing, self->probes, &self->arena, self->monitor, self->error));
    for (kith_trial *trial = self->trials; trial <= self->whole; trial++)
        for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
            if (has_stand_in(c))
                memcpy(trial->logits[c], trial->logits[KITH_SMOOTHED],
                       (size_t)trial->held.count * (size_t)self->classes * sizeof(float));
    return KITH_OK;
}

/* Of every node. Check arena.failed. */
static kith_matrix scores_of(contest *self, kith_trust probe) {
    return kith_apply_slopes(self->school.data, &self->probing.smoother, self->probes[probe].slopes,
                             &self->arena);
}

/* On all the train rows, and on all threads, unless it has learned from them already. */
static kith_status train_learner(contest *self, kith_trust candidate) {
    kith_learner *learner = &self->learners[candidate];
    if (learner->trial) return KITH_OK;
    const int64_t cells = candidate == KITH_COLUMNS ? 0 : (int64_t)self->nodes * self->classes;
    *learner = (kith_learner){candidate, self->whole, KITH_NEW(&self->arena, float, cells)};
    if (self->arena.failed) return kith_out_of_memory(self->error);
    if (candidate == KITH_SELF_TAUGHT)
        memcpy(learner->everyone, self->learners[KITH_SMOOTHED_PERCEPTRON].everyone,
               (size_t)cells * sizeof(float));
    return kith_teach(&self->school, learner, 1, self->monitor, self->error);
}

/* Fills in a learner's held-out logits. */
static kith_status try_learner(contest *self, kith_trust candidate) {
    kith_learner folded[FOLDS];
    const int32_t count = (int32_t)(self->whole - self->trials);
    for (int32_t t = 0; t < count; t++) folded[t] = (kith_learner){candidate, &self->trials[t]};
    const kith_status status = kith_teach(&self->school, folded, count, self->monitor, self->error);
    for (int32_t t = 0; t < count; t++) kith_store_free(&folded[t].fitted);
    return status == KITH_OK && self->whole->held.count ? train_learner(self, candidate) : status;
}

static void weigh(contest *self) {
    const kith_csr *graph = self->school.data->graph;
    const kith_trial *trials[FOLDS + 1];
    for (int32_t t = 0; t < self->probing.trial_count; t++) trials[t] = &self->trials[t];
    const kith_trial held = kith_pool_trials(trials, self->probing.trial_count, NULL, &self->arena);
    double likeness = 0;
    if (graph && self->blend.weights[KITH_LINEAR] > 0) {
        const kith_matrix guesses = scores_of(self, KITH_LINEAR);
        likeness = kith_likeness_along_links(graph, &guesses, &self->arena);
    }
    kith_weigh_trust(&held, likeness, self->blend.weights, &self->arena);
}

/* If their stand-in has earned a weight, the val rows can judge the networks themselves. */
static kith_status weigh_networks(contest *self, const kith_trust_blend *admitted) {
    float earned = self->blend.weights[KITH_SMOOTHED];
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        if (has_stand_in(c)) earned += self->blend.weights[c];
    if (earned == 0) return KITH_OK;
    self->blend = *admitted;
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        if (has_stand_in(c) && admitted->weights[c] > 0)
            KITH_TRY(train_learner(self, (kith_trust)c));
    weigh(self);
    return KITH_OK;
}

/* Without those, a network gets as loud a voice as its stand-in had. */
static kith_status train_trusted(contest *self) {
    float *weights = self->blend.weights;
    for (int32_t c = KITH_FIRST_LEARNER; is_learner(c); c++) {
        if (weights[c] == 0) continue;
        if (c == KITH_SELF_TAUGHT) KITH_TRY(train_learner(self, KITH_SMOOTHED_PERCEPTRON));
        KITH_TRY(train_learner(self, (kith_trust)c));
        if (!has_stand_in(c)) continue;
        const kith_matrix scores = scores_of(self, KITH_SMOOTHED);
        const kith_matrix logits = {self->nodes, self->classes, self->classes,
                                    self->learners[c].everyone};
        const double wanted = kith_spread_of(&scores, &self->arena);
        const double found = kith_spread_of(&logits, &self->arena);
        if (wanted > 0 && found > 0) weights[c] *= (float)(wanted / found);
    }
    return KITH_OK;
}

/* Each learner's arrays have names of their own, or are the same for all. */
static void copy_arrays(const kith_store *from, kith_store *to) {
    for (const kith_array *array = from->first; array; array = array->next) {
        if (kith_store_find(to, array->name, array->type)) continue;
        void *items = kith_store_add(to, array->name, array->type, array->count);
        if (items) memcpy(items, array->items, (size_t)array->count * kith_item_size(array->type));
    }
}

/* Adds to a sum that starts without values. */
static void accumulate(float weight, const kith_matrix *part, kith_matrix *sum, kith_arena *arena) {
    if (!part->values) return;
    if (!sum->values) *sum = kith_new_matrix(arena, part->rows, part->columns);
    if (sum->values) kith_add_matrix(weight, part, sum);
}

static kith_status keep_trusted(contest *self, kith_store *fitted) {
    const kith_model_data *data = self->school.data;
    if (kith_trusts_networks(&self->blend))
        KITH_TRY(kith_store_network(self->school.model, &self->whole->train, data->sparse,
                                    self->school.settings.layers, fitted, self->error));
    kith_store_trust(&self->blend, fitted);
    float *constants = kith_store_add(fitted, KITH_TRUST_CONSTANTS, KITH_FLOAT, self->classes);
    kith_probe_fit sum = {0};
    if (kith_trusts_voters(&self->blend))
        sum.votes = kith_store_add_matrix(fitted, KITH_TRUST_VOTES, self->nodes, self->classes);
    if (self->blend.weights[KITH_DEGREE] > 0)
        sum.degrees = kith_store_add_matrix(fitted, KITH_TRUST_DEGREES, 2, self->classes);
    if (kith_trusts_slopes(&self->blend))
        sum.slopes[KITH_OWN_SIGHT] =
            kith_new_matrix(&self->arena, kith_feature_count(data), self->classes);
    if (fitted->arena.failed || self->arena.failed) return kith_out_of_memory(self->error);
    float lacking = 1; /* of the shares' logarithms, which each learner brings along */
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) {
        const float weight = self->blend.weights[c];
        if (weight == 0) continue;
        if (is_learner(c)) {
            copy_arrays(&self->learners[c].fitted, fitted);
            lacking -= weight;
            continue;
        }
        kith_dense()->add_scaled(self->classes, weight, self->probes[c].constants, constants);
        accumulate(weight, &self->probes[c].votes, &sum.votes, &self->arena);
        accumulate(weight, &self->probes[c].degrees, &sum.degrees, &self->arena);
        for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++)
            accumulate(weight, &self->probes[c].slopes[sight], &sum.slopes[sight], &self->arena);
    }
    for (int32_t k = 0; k < self->classes; k++)
        constants[k] += lacking * logf(self->whole->shares[k]);
    if (kith_trusts_slopes(&self->blend))
        kith_store_slopes(data, &self->probing.smoother, sum.slopes, fitted, &self->arena);
    return fitted->arena.failed || self->arena.failed ? kith_out_of_memory(self->error) : KITH_OK;
}

static kith_status compete(contest *self, const kith_labels *labels, kith_store *fitted) {
    KITH_TRY(plan_trials(self, labels));
    admit(self, &labels->train);
    const kith_trust_blend admitted = self->blend;
    KITH_TRY(try_probes(self));
    for (int32_t c = KITH_FIRST_LEARNER; is_learner(c); c++)
        if (self->blend.weights[c] > 0 && !has_stand_in(c))
            KITH_TRY(try_learner(self, (kith_trust)c));
    weigh(self);
    KITH_TRY(self->school.val.count > 0 ? weigh_networks(self, &admitted) : train_trusted(self));
    return keep_trusted(self, fitted);
}

kith_status kith_hold_contest(const kith_model *model, const kith_model_data *data,
                              const kith_labels *labels, const kith_model_settings *settings,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    const float input_scale = kith_input_scale(data);
    contest self = {{model, data, *settings, .input_scale = input_scale},
                    monitor,
                    error,
                    .nodes = data->features->rows,
                    .classes = labels->class_count,
                    .blend = {.input_scale = input_scale, .sparse = data->sparse != NULL}};
    self.school.settings.paper = false;
    const kith_status status = compete(&self, labels, fitted);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) kith_store_free(&self.learners[c].fitted);
    kith_arena_free(&self.arena);
    return status;
}
