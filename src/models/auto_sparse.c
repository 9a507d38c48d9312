/* The default model for sparse features. It trains networks that trust the links more and less, and
 * weighs them on held-out labels. The method is in docs/networks.md. */
#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/tasks.h"
#include "eval/folds.h"
#include "eval/stacking.h"
#include "models/trust/candidates.h"
#include "models/trust/guesses.h"

enum { FOLDS = 3, FEWEST_HELD_OUT = 16, AMPLE_HELD_OUT = 400 };

/* Guesses help while under one row in this many has a label. */
enum { ROWS_PER_SCARCE_LABEL = 5 };
static const double guessed_share = 0.5;

/* Where the weights start, and stay if the labels are too few to move them. */
static const float PRIOR[KITH_TRUST_COUNT] = {[KITH_LINEAR] = 0.25f,
                                              [KITH_PERCEPTRON] = 0.25f,
                                              [KITH_CONTRASTED] = 0.5f,
                                              [KITH_SMOOTHED] = 1,
                                              [KITH_SELF_TAUGHT] = 1};

/* A row's sum of squares in a bag of some 20 words, which the settings were made for. */
static const double usual_squares = 0.05;

typedef struct {
    const kith_model *model;
    const kith_model_data *data;
    kith_model_settings settings;
    const kith_monitor *monitor;
    int32_t entrants;       /* the first so many candidates */
    kith_trust_blend blend; /* only the candidates with a weight are trained */
    kith_query everyone;
    kith_labels labels;
    kith_store fitted[KITH_TRUST_COUNT];
    float *logits[KITH_TRUST_COUNT]; /* of everyone */
} contest;

static float input_scale_of(const kith_sparse_matrix *features) {
    double squares = 0, rows = 0;
    for (int64_t i = 0; i < kith_entry_count(features); i++)
        squares += (double)features->values[i] * features->values[i];
    for (int32_t row = 0; row < features->rows; row++)
        rows += kith_sparse_row_of(features, row).count > 0;
    return squares > 0 ? (float)sqrt(usual_squares * rows / squares) : 1;
}

static kith_status train(contest *self, kith_trust candidate, const kith_labels *labels,
                         kith_error *error) {
    const kith_monitor quiet = kith_silenced(self->monitor);
    kith_store *fitted = &self->fitted[candidate];
    kith_trust_blend alone = {.input_scale = self->blend.input_scale};
    alone.weights[candidate] = 1;
    kith_store_free(fitted);
    kith_store_trust(&alone, fitted);
    if (fitted->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(
        kith_neural_fit(self->model, self->data, labels, &self->settings, fitted, &quiet, error));
    return kith_neural_score(self->model, self->data, fitted, labels->class_count, &self->everyone,
                             self->logits[candidate], &quiet, error);
}

/* The slow candidates come first, so that the threads finish together. */
static kith_status train_candidate(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    contest *self = user;
    const kith_trust candidate = (kith_trust)(KITH_SMOOTHED - task);
    const float *weights = self->blend.weights;
    const bool teaches = candidate == KITH_SMOOTHED && weights[KITH_SELF_TAUGHT] > 0;
    if (weights[candidate] > 0 || teaches) KITH_TRY(train(self, candidate, &self->labels, error));
    if (!teaches) return KITH_OK;
    kith_arena arena = {0};
    kith_labels more = self->labels;
    const kith_scores taught = {self->everyone.count, more.class_count, self->logits[candidate]};
    more.train = kith_add_guesses(&self->labels.train, &taught, guessed_share, &arena);
    const kith_status status =
        arena.failed ? kith_out_of_memory(error) : train(self, KITH_SELF_TAUGHT, &more, error);
    kith_arena_free(&arena);
    return status;
}

static kith_status train_candidates(contest *self, const kith_examples *train, kith_error *error) {
    self->labels.train = *train;
    const kith_tasks tasks = {KITH_SMOOTHED + 1, train_candidate, self, .stage = "training"};
    return kith_run_tasks(&tasks, self->monitor, error);
}

/* The candidates' logits for rows that they did not learn from. */
typedef struct {
    int32_t count, *classes;
    float *logits[KITH_TRUST_COUNT];
} held_out;

static void hold_out(const contest *self, const kith_examples *from, int32_t i, held_out *held) {
    const int64_t classes = self->labels.class_count;
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        memcpy(held->logits[c] + held->count * classes, self->logits[c] + from->rows[i] * classes,
               (size_t)classes * sizeof(float));
    held->classes[held->count++] = from->classes[i];
}

static kith_status cross_validate(contest *self, const kith_examples *train, kith_arena *arena,
                                  held_out *held, kith_error *error) {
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

/* Leaves the weights in self->blend, and those candidates trained on all the train rows. */
static kith_status compete(contest *self, const kith_labels *labels, kith_arena *arena,
                           kith_error *error) {
    const kith_examples *train = &labels->train, *val = &labels->val;
    const int64_t most = kith_max(train->count, val->count), classes = labels->class_count;
    held_out held = {.classes = KITH_NEW(arena, int32_t, most)};
    float *scratch = KITH_NEW(arena, float, most *classes);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) {
        held.logits[c] = KITH_NEW(arena, float, most *classes);
        self->logits[c] = KITH_NEW(arena, float, self->everyone.count *classes);
    }
    if (arena->failed) return kith_out_of_memory(error);

    const bool on_val =
        val->count >= kith_max(kith_min(train->count / 5, AMPLE_HELD_OUT), FEWEST_HELD_OUT);
    if (on_val) {
        KITH_TRY(train_candidates(self, train, error));
        for (int32_t i = 0; i < val->count; i++) hold_out(self, val, i, &held);
    } else {
        self->labels.val = (kith_examples){0};
        if (train->count >= kith_max(FEWEST_HELD_OUT, FOLDS * classes))
            KITH_TRY(cross_validate(self, train, arena, &held, error));
    }

    const kith_examples scored = {held.count, NULL, held.classes};
    if (held.count > 0)
        kith_weigh_stack(&(kith_stack){self->entrants, labels->class_count, held.logits, &scored},
                         self->blend.weights, scratch);
    return on_val ? KITH_OK : train_candidates(self, train, error);
}

/* Each candidate's weights have names of their own, and the rest is the same for all. */
static kith_status keep_trusted(const contest *self, kith_store *fitted, kith_error *error) {
    kith_store_trust(&self->blend, fitted);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        for (const kith_array *array = self->fitted[c].first; array; array = array->next) {
            if (self->blend.weights[c] == 0 || kith_store_find(fitted, array->name, array->type))
                continue;
            void *items = kith_store_add(fitted, array->name, array->type, array->count);
            if (items)
                memcpy(items, array->items, (size_t)array->count * kith_item_size(array->type));
        }
    return fitted->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status fit(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    int32_t *rows = KITH_NEW(&arena, int32_t, data->sparse->rows);
    if (!rows) return kith_out_of_memory(error);
    for (int32_t row = 0; row < data->sparse->rows; row++) rows[row] = row;
    contest self = {model,  data, *settings, monitor, .everyone = {data->sparse->rows, rows},
                    *labels};
    self.settings.paper = false;
    self.blend.input_scale = input_scale_of(data->sparse);
    const bool scarce = labels->train.count < data->sparse->rows / ROWS_PER_SCARCE_LABEL;
    self.entrants = !data->graph ? KITH_CONTRASTED : scarce ? KITH_TRUST_COUNT : KITH_SELF_TAUGHT;
    memcpy(self.blend.weights, PRIOR, (size_t)self.entrants * sizeof *PRIOR);

    kith_status status = compete(&self, labels, &arena, error);
    if (status == KITH_OK) status = keep_trusted(&self, fitted, error);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++) kith_store_free(&self.fitted[c]);
    kith_arena_free(&arena);
    return status;
}

static json_t *describe(const kith_store *fitted) {
    const kith_trust_blend *blend = kith_stored_trust(fitted);
    json_t *parts = json_object();
    for (int32_t c = 0; blend && c < KITH_TRUST_COUNT; c++) {
        const double weight = isfinite(blend->weights[c]) ? blend->weights[c] : 0;
        if (json_object_set_new(parts, kith_trust_name((kith_trust)c), json_real(weight)) == 0)
            continue;
        json_decref(parts);
        return NULL;
    }
    return json_pack("{so}", "blend", parts);
}

static const kith_recipe recipe = {.hidden = 64,
                                   .layers = 10,
                                   .dropout = 0.5f,
                                   .training = {.epochs = 100,
                                                .rate = 0.03f,
                                                .decay = 5e-4f,
                                                .rule = KITH_LOSS_AND_ACCURACY,
                                                .patience = 30}};

const kith_model kith_auto_sparse = {
    .name = "auto",
    .summary = "networks that trust the links more and less, blended as the labels show",
    .uses_graph = true,
    .has_layers = true,
    .takes_sparse = true,
    .details = &(const kith_architecture){kith_record_trusted, .hops = 1, .published = &recipe},
    .fit = fit,
    .score = kith_neural_score,
    .attribute = kith_neural_attribute,
    .describe = describe};
