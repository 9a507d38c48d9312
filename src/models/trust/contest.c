#include "models/trust/contest.h"

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/tasks.h"
#include "eval/folds.h"
#include "eval/homophily.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"
#include "models/trust/guesses.h"
#include "models/trust/votes.h"
#include "models/trust/weigh.h"

enum { FOLDS = 3, FEWEST_VAL_ROWS = 16, FEWEST_OF_A_CLASS = 2, AMPLE_HELD_OUT = 400 };

/* The share of the train rows whose classes the val rows must hold. */
static const double least_covered = 0.8;

/* Guesses help while under one row in this many has a label. */
enum { ROWS_PER_SCARCE_LABEL = 5 };
static const double guessed_share = 0.5;

/* With fewer links between labelled rows, how the classes pair off is unknown. */
enum { LINKS_PER_CLASS = 10 };

static kith_voter *const VOTERS[KITH_TRUST_COUNT] = {[KITH_EMBEDDING] = kith_vote_by_places,
                                                     [KITH_SPREAD_LABELS] = kith_vote_by_spreading,
                                                     [KITH_PAIRED_LABELS] = kith_vote_by_pairs};

typedef struct {
    const kith_model *model;
    const kith_model_data *data;
    kith_model_settings settings;
    const kith_monitor *monitor;
    kith_trust_blend blend; /* only the candidates with a weight are trained */
    kith_query everyone;
    kith_labels labels;
    float *shares; /* of each class among the train rows */
    kith_store fitted[KITH_TRUST_COUNT];
    /* Of everyone, less the logarithms of those shares: a sum of several then counts them once. */
    float *logits[KITH_TRUST_COUNT];
} contest;

static kith_status train_voter(contest *self, kith_trust candidate, const kith_monitor *monitor,
                               kith_error *error) {
    const int32_t classes = self->labels.class_count;
    const kith_matrix votes = kith_store_add_matrix(&self->fitted[candidate], KITH_TRUST_VOTES,
                                                    self->everyone.count, classes);
    const kith_ballot ballot = {self->data, &self->labels.train, self->shares, self->settings.seed,
                                monitor};
    kith_arena arena = {0};
    float *sum = KITH_NEW(&arena, float, votes.stride), *logits = self->logits[candidate];
    const kith_status status = votes.values && sum
                                   ? VOTERS[candidate](&ballot, &votes, &arena, error)
                                   : kith_out_of_memory(error);
    memset(logits, 0, (size_t)votes.rows * (size_t)classes * sizeof *logits);
    if (status == KITH_OK)
        kith_count_votes(&votes, self->data->graph, &self->everyone, sum, logits);
    kith_arena_free(&arena);
    return status;
}

static kith_status train(contest *self, kith_trust candidate, const kith_labels *labels,
                         kith_error *error) {
    const kith_monitor quiet = kith_silenced(self->monitor);
    kith_store *fitted = &self->fitted[candidate];
    float *logits = self->logits[candidate];
    kith_store_free(fitted);
    if (VOTERS[candidate]) return train_voter(self, candidate, &quiet, error);
    if (candidate == KITH_COLUMNS) {
        const kith_model_data table = kith_table_alone(self->data);
        KITH_TRY(kith_learn_formulas(&table, labels, &self->settings, true, fitted, &quiet, error));
        return kith_score_formulas(NULL, &table, fitted, labels->class_count, &self->everyone,
                                   logits, &quiet, error);
    }
    kith_trust_blend alone = {.input_scale = self->blend.input_scale};
    alone.weights[candidate] = 1;
    kith_store_trust(&alone, fitted);
    if (fitted->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(
        kith_neural_fit(self->model, self->data, labels, &self->settings, fitted, &quiet, error));
    return kith_neural_score(self->model, self->data, fitted, labels->class_count, &self->everyone,
                             logits, &quiet, error);
}

static kith_status teach_itself(contest *self, kith_error *error) {
    kith_arena arena = {0};
    kith_labels more = self->labels;
    const kith_scores taught = {self->everyone.count, more.class_count,
                                self->logits[KITH_SMOOTHED]};
    more.train = kith_add_guesses(&self->labels.train, &taught, guessed_share, &arena);
    const kith_status status =
        arena.failed ? kith_out_of_memory(error) : train(self, KITH_SELF_TAUGHT, &more, error);
    kith_arena_free(&arena);
    return status;
}

/* The slow candidates come first, so that the threads finish together. */
static const kith_trust ORDER[] = {KITH_SMOOTHED,      KITH_COLUMNS,      KITH_CONTRASTED,
                                   KITH_PERCEPTRON,    KITH_LINEAR,       KITH_EMBEDDING,
                                   KITH_SPREAD_LABELS, KITH_PAIRED_LABELS};

static kith_status train_candidate(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    contest *self = user;
    const kith_trust candidate = ORDER[task];
    const float *weights = self->blend.weights;
    const bool teaches = candidate == KITH_SMOOTHED && weights[KITH_SELF_TAUGHT] > 0;
    if (weights[candidate] > 0 || teaches) KITH_TRY(train(self, candidate, &self->labels, error));
    return teaches ? teach_itself(self, error) : KITH_OK;
}

static kith_status train_candidates(contest *self, const kith_examples *train, kith_error *error) {
    const int64_t classes = self->labels.class_count;
    self->labels.train = *train;
    kith_measure_shares(train, self->labels.class_count, self->shares);
    const kith_tasks tasks = {KITH_COUNT(ORDER), train_candidate, self, .stage = "training"};
    KITH_TRY(kith_run_tasks(&tasks, self->monitor, error));
    for (int32_t c = 0; c < KITH_FIRST_VOTER; c++)
        for (int64_t k = 0; self->blend.weights[c] > 0 && k < classes; k++) {
            const float usual = logf(self->shares[k]);
            for (int64_t row = 0; row < self->everyone.count; row++)
                self->logits[c][row * classes + k] -= usual;
        }
    return KITH_OK;
}

static void hold_out(const contest *self, const kith_examples *from, int32_t i,
                     kith_held_out *held) {
    const int64_t classes = self->labels.class_count;
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        memcpy(held->logits[c] + held->count * classes, self->logits[c] + from->rows[i] * classes,
               (size_t)classes * sizeof(float));
    held->classes[held->count++] = from->classes[i];
}

/* A fold's labels are hidden from the candidates that pass labels along the links, too. */
static kith_status cross_validate(contest *self, const kith_examples *train, kith_arena *arena,
                                  kith_held_out *held, kith_error *error) {
    int32_t *folds = KITH_NEW(arena, int32_t, train->count);
    if (!folds) return kith_out_of_memory(error);
    KITH_TRY(kith_assign_folds(train, self->labels.class_count, FOLDS,
                               kith_derive_named(self->settings.seed, "inner folds"), folds,
                               error));
    for (int32_t fold = 0; fold < FOLDS && held->count < AMPLE_HELD_OUT; fold++) {
        const kith_examples rest = kith_examples_outside(train, folds, fold, fold, arena);
        if (arena->failed) return kith_out_of_memory(error);
        if (rest.count == 0 || rest.count == train->count) continue;
        KITH_TRY(train_candidates(self, &rest, error));
        for (int32_t i = 0; i < train->count; i++)
            if (folds[i] == fold) hold_out(self, train, i, held);
    }
    return KITH_OK;
}

/* Val rows that lack a class would favour whichever candidate never predicts it. */
static bool can_weigh_on_val(const kith_labels *labels, kith_arena *arena) {
    const kith_examples *train = &labels->train, *val = &labels->val;
    int32_t *counts = KITH_NEW(arena, int32_t, labels->class_count), classes = 0, covered = 0;
    if (!counts ||
        val->count < kith_max(kith_min(train->count / 5, AMPLE_HELD_OUT), FEWEST_VAL_ROWS))
        return false;
    for (int32_t i = 0; i < val->count; i++)
        classes += ++counts[val->classes[i]] == FEWEST_OF_A_CLASS;
    for (int32_t i = 0; i < train->count; i++) covered += counts[train->classes[i]] > 0;
    return classes >= 2 && covered >= least_covered * train->count;
}

/* Leaves the weights in self->blend, and those candidates trained on all the train rows. */
static kith_status compete(contest *self, const kith_labels *labels, kith_arena *arena,
                           kith_error *error) {
    const kith_examples *train = &labels->train, *val = &labels->val;
    const int64_t most = kith_max(train->count, val->count), classes = labels->class_count;
    kith_held_out held = {labels->class_count, .classes = KITH_NEW(arena, int32_t, most)};
    self->shares = KITH_NEW(arena, float, classes);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) {
        held.logits[c] = KITH_NEW(arena, float, most *classes);
        self->logits[c] = KITH_NEW(arena, float, self->everyone.count *classes);
    }
    const bool on_val = can_weigh_on_val(labels, arena);
    if (arena->failed) return kith_out_of_memory(error);

    if (!on_val) self->labels.val = (kith_examples){0};
    if (!on_val && train->count >= FEWEST_OF_A_CLASS * classes)
        KITH_TRY(cross_validate(self, train, arena, &held, error));
    const bool folded = held.count > 0;
    if (!folded) KITH_TRY(train_candidates(self, train, error));
    for (int32_t i = 0; on_val && i < val->count; i++) hold_out(self, val, i, &held);

    const kith_scores guesses = {self->everyone.count, labels->class_count,
                                 self->logits[KITH_LINEAR]};
    const double likeness =
        self->data->graph ? kith_likeness_along_links(self->data->graph, &guesses, arena) : 0;
    kith_weigh_trust(&held, likeness, self->blend.weights, arena);
    if (arena->failed) return kith_out_of_memory(error);
    return folded ? train_candidates(self, train, error) : KITH_OK;
}

/* Each candidate's arrays have names of their own, or are the same for all. */
static void copy_arrays(const kith_store *from, kith_store *to) {
    for (const kith_array *array = from->first; array; array = array->next) {
        if (kith_store_find(to, array->name, array->type)) continue;
        void *items = kith_store_add(to, array->name, array->type, array->count);
        if (items) memcpy(items, array->items, (size_t)array->count * kith_item_size(array->type));
    }
}

static kith_status keep_trusted(const contest *self, kith_store *fitted, kith_error *error) {
    const int32_t classes = self->labels.class_count, nodes = self->everyone.count;
    const float *weights = self->blend.weights;
    kith_store_trust(&self->blend, fitted);
    float *constants = kith_store_add(fitted, KITH_TRUST_CONSTANTS, KITH_FLOAT, classes);
    const kith_matrix sum = kith_trusts_voters(&self->blend)
                                ? kith_store_add_matrix(fitted, KITH_TRUST_VOTES, nodes, classes)
                                : (kith_matrix){0};
    if (fitted->arena.failed) return kith_out_of_memory(error);
    const float lacking = 1 - kith_total_trust(&self->blend, 0, KITH_FIRST_VOTER);
    for (int32_t k = 0; k < classes; k++) constants[k] = lacking * logf(self->shares[k]);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) {
        if (weights[c] == 0) continue;
        if (VOTERS[c])
            kith_dense()->add_scaled(
                (int64_t)nodes * sum.stride, weights[c],
                kith_store_get_matrix(&self->fitted[c], KITH_TRUST_VOTES, nodes, classes).values,
                sum.values);
        else
            copy_arrays(&self->fitted[c], fitted);
    }
    return fitted->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

/* Gives a weight of 1 to each candidate that has something to read. */
static void admit(contest *self, kith_arena *arena) {
    const kith_model_data *data = self->data;
    const bool features = !data->featureless && !self->settings.ignores_features;
    const bool links = data->graph && !self->settings.ignores_links;
    const bool scarce = self->labels.train.count < self->everyone.count / ROWS_PER_SCARCE_LABEL;
    float *weights = self->blend.weights;
    weights[KITH_LINEAR] = features;
    weights[data->sparse ? KITH_PERCEPTRON : KITH_COLUMNS] = features;
    weights[KITH_CONTRASTED] = weights[KITH_SMOOTHED] = features && links;
    weights[KITH_SELF_TAUGHT] = features && links && scarce;
    for (int32_t c = KITH_FIRST_VOTER; c < KITH_TRUST_COUNT; c++)
        weights[c] = links && data->own_graph;
    if (weights[KITH_PAIRED_LABELS] == 0) return;
    const int64_t classes = self->labels.class_count;
    const kith_homophily pairs =
        kith_measure_homophily(data->graph, &self->labels.train, self->labels.class_count, arena);
    weights[KITH_PAIRED_LABELS] = pairs.links >= LINKS_PER_CLASS * classes;
}

kith_status kith_hold_contest(const kith_model *model, const kith_model_data *data,
                              const kith_labels *labels, const kith_model_settings *settings,
                              kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    const int32_t nodes = data->features->rows;
    kith_arena arena = {0};
    int32_t *rows = KITH_NEW(&arena, int32_t, nodes);
    if (!rows) return kith_out_of_memory(error);
    for (int32_t row = 0; row < nodes; row++) rows[row] = row;
    contest self = {model, data, *settings, monitor, .everyone = {nodes, rows}, *labels};
    self.settings.paper = false;
    self.blend.input_scale = kith_input_scale(data);
    admit(&self, &arena);

    kith_status status = compete(&self, labels, &arena, error);
    if (status == KITH_OK) status = keep_trusted(&self, fitted, error);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) kith_store_free(&self.fitted[c]);
    kith_arena_free(&arena);
    return status;
}
