#include "models/neural.h"

#include <string.h>

#include "base/error.h"
#include "graph/build.h"
#include "io/json.h"
#include "nn/train.h"

/* Kim, Wang and Choe 2024. They give no depth. */
static const kith_recipe paper_recipe = {
    .hidden = 64,
    .heads = 4,
    .layers = 2,
    .dropout = 0.5f,
    .training = {.epochs = 1000, .rate = 0.001f, .decay = 0.01f}};

/* Their network, trained as is usual on citation graphs. */
static const kith_recipe sparse_recipe = {
    .hidden = 64,
    .heads = 4,
    .layers = 2,
    .dropout = 0.5f,
    .training = {
        .epochs = 200, .rate = 0.01f, .decay = 5e-4f, .rule = KITH_BEST_ACCURACY, .patience = 50}};

/* Wu et al. tuned the decay for each graph. This prior is the geometric mean of their three. */
const kith_recipe kith_linear_recipe = {
    .training = {.epochs = 100, .rate = 0.2f, .rule = KITH_LAST_EPOCH}, .prior = 0.003f};

/* The entries of the stored arrays "network.shape" and "network.training". */
enum { SHAPE_HIDDEN, SHAPE_HEADS, SHAPE_LAYERS, SHAPE_COUNT };
enum { RUN_EPOCHS, RUN_KEPT_EPOCH, RUN_RATE, RUN_DECAY, RUN_LOSS, RUN_COUNT };

enum { FRUGAL_FROM_ROWS = 100000 };

/* An empty array, which marks a network that follows the recipe for sparse features. */
static const char PUBLISHED[] = "network.published";

static const kith_recipe *recipe_of(const kith_model *model, const kith_store *fitted) {
    const kith_architecture *architecture = model->details;
    if (kith_store_find(fitted, PUBLISHED, KITH_BYTES))
        return architecture->published ? architecture->published : &sparse_recipe;
    return architecture->on_tables ? architecture->on_tables : &paper_recipe;
}

kith_training kith_as_asked(kith_training training, const kith_model_settings *settings) {
    if (settings->epochs > 0) {
        training.epochs = settings->epochs;
        training.patience = 0;
    }
    training.seed = settings->seed;
    return training;
}

static kith_training choose_training(const kith_architecture *architecture,
                                     const kith_recipe *recipe, const kith_model_settings *settings,
                                     int32_t features, int32_t labels) {
    kith_training training = settings->paper ? paper_recipe.training : recipe->training;
    if (!settings->paper && recipe->prior > 0) training.decay = recipe->prior / (float)labels;
    const bool common = !settings->paper && recipe == &paper_recipe;
    if (common) { /* the same distance in fewer, longer steps */
        training.epochs = 200;
        training.rate = 0.005f;
    }
    if (common && architecture->linear) {
        /* A normal prior under which the features together move the log-odds by about 1.4. */
        training.decay = (float)features / (float)labels;
        training.epochs = 500;
        training.rate = 0.02f;
    }
    return kith_as_asked(training, settings);
}

/* The network that a store describes. */
static kith_status load_network(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t classes, kith_network *network,
                                kith_error *error) {
    const kith_architecture *architecture = model->details;
    const kith_recipe *recipe = recipe_of(model, fitted);
    const int32_t *shape = kith_store_get(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    const kith_array *labelled = kith_store_find(fitted, "network.labelled", KITH_INT32);
    bool sound = shape && shape[SHAPE_HIDDEN] == recipe->hidden &&
                 shape[SHAPE_HEADS] == recipe->heads && shape[SHAPE_LAYERS] >= 1 &&
                 shape[SHAPE_LAYERS] <= KITH_MOST_LAYERS &&
                 (labelled != NULL) == architecture->reads_labelled;
    const int32_t *rows = labelled ? labelled->items : NULL;
    for (int64_t i = 0; sound && labelled && i < labelled->count; i++)
        sound = rows[i] >= 0 && rows[i] < data->features->rows;
    if (!sound)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model is damaged: its network has no valid shape");
    *network = (kith_network){.record = recipe->record ? recipe->record : architecture->record,
                              .classes = classes,
                              .layers = shape[SHAPE_LAYERS],
                              .heads = shape[SHAPE_HEADS],
                              .hidden = shape[SHAPE_HIDDEN],
                              .dropout = recipe->dropout,
                              .frugal = data->features->rows >= FRUGAL_FROM_ROWS,
                              .labelled = rows,
                              .labelled_count = labelled ? (int32_t)labelled->count : 0,
                              .prepared = data->prepared};
    return KITH_OK;
}

kith_status kith_store_network(const kith_model *model, const kith_examples *train, bool published,
                               int32_t layers, kith_store *fitted, kith_error *error) {
    const kith_architecture *architecture = model->details;
    if (published) kith_store_add(fitted, PUBLISHED, KITH_BYTES, 0);
    int32_t *shape = kith_store_add(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    if (!shape || fitted->arena.failed) return kith_out_of_memory(error);
    const kith_recipe *recipe = recipe_of(model, fitted);
    shape[SHAPE_HIDDEN] = recipe->hidden;
    shape[SHAPE_HEADS] = recipe->heads;
    shape[SHAPE_LAYERS] = !model->has_layers ? 1 : layers > 0 ? layers : recipe->layers;
    if (!architecture->reads_labelled) return KITH_OK;
    int32_t *labelled = kith_store_add(fitted, "network.labelled", KITH_INT32, train->count);
    if (!labelled) return kith_out_of_memory(error);
    memcpy(labelled, train->rows, (size_t)train->count * sizeof *labelled);
    return KITH_OK;
}

/* The cohort, with the guests of `query` unless that is NULL. */
static kith_population population_of(const kith_model *model, const kith_model_data *data,
                                     const kith_query *query) {
    kith_population population = {.features = data->features,
                                  .graph = model->uses_graph ? data->graph : NULL,
                                  .sparse = data->sparse};
    if (!query) return population;
    population.guests = query->guests;
    population.sparse_guests = query->sparse_guests;
    population.guest_links = model->uses_graph ? query->guest_links : NULL;
    return population;
}

kith_status kith_neural_fit(const kith_model *model, const kith_model_data *data,
                            const kith_labels *labels, const kith_model_settings *settings,
                            kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    kith_network network;
    KITH_TRY(kith_store_network(model, &labels->train, data->sparse && !settings->paper,
                                settings->layers, fitted, error));
    KITH_TRY(load_network(model, data, fitted, labels->class_count, &network, error));
    const kith_population population = population_of(model, data, NULL);
    const kith_training training =
        choose_training(model->details, recipe_of(model, fitted), settings,
                        kith_feature_count(data), labels->train.count);
    kith_trained trained = {0};
    KITH_TRY(
        kith_train(&network, &population, labels, &training, fitted, &trained, monitor, error));

    double *run = kith_store_add(fitted, "network.training", KITH_DOUBLE, RUN_COUNT);
    if (!run) return kith_out_of_memory(error);
    run[RUN_EPOCHS] = trained.epochs;
    run[RUN_KEPT_EPOCH] = trained.epoch;
    run[RUN_RATE] = training.rate;
    run[RUN_DECAY] = training.decay;
    run[RUN_LOSS] = trained.loss;
    return KITH_OK;
}

/* The cohort keeps its own order here, so a row's logits are the same bits in any query. */
kith_status kith_neural_score(const kith_model *model, const kith_model_data *data,
                              const kith_store *fitted, int32_t class_count,
                              const kith_query *query, float *logits, const kith_monitor *monitor,
                              kith_error *error) {
    kith_network network;
    KITH_TRY(load_network(model, data, fitted, class_count, &network, error));
    if (query->count == 0) return KITH_OK;
    const kith_population population = population_of(model, data, query);
    kith_pass pass = {0};
    kith_status status =
        kith_plan_evaluation(&pass, &network, &population, NULL, 0, fitted, monitor, error);
    if (status == KITH_OK) status = kith_run(&pass.tape, 0, monitor, error);
    if (status == KITH_OK) kith_copy_logits(&pass, query->members, query->count, logits);
    kith_tape_free(&pass.tape);
    return status;
}

kith_status kith_neural_freeze(const kith_model *model, const kith_model_data *data,
                               const kith_store *fitted, int32_t class_count, kith_frozen *frozen,
                               const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(load_network(model, data, fitted, class_count, &frozen->network, error));
    frozen->cohort = population_of(model, data, NULL);
    frozen->parameters = fitted;
    return kith_freeze(frozen, monitor, error);
}

kith_population kith_as_guests(kith_arena *arena, const kith_population *cohort,
                               const kith_query *query, const int32_t *chosen, int32_t count) {
    kith_population population = *cohort;
    int32_t *rows = KITH_NEW(arena, int32_t, count);
    kith_matrix *guests = KITH_NEW(arena, kith_matrix, 1);
    kith_sparse_matrix *sparse = KITH_NEW(arena, kith_sparse_matrix, 1);
    kith_csr *links = KITH_NEW(arena, kith_csr, 1);
    if (arena->failed) return population;
    for (int32_t i = 0; i < count; i++) {
        rows[i] = chosen ? chosen[i] : i;
        if (query->members) rows[i] = query->members[rows[i]];
    }
    *guests = kith_pick_rows(arena, query->members ? cohort->features : query->guests, rows, count);
    population.guests = guests;
    if (cohort->sparse) {
        *sparse = kith_pick_sparse_rows(
            arena, query->members ? cohort->sparse : query->sparse_guests, rows, count);
        population.sparse_guests = sparse;
    }
    population.twins = query->members ? rows : NULL;
    if (!cohort->graph) return population;
    *links =
        kith_pick_links(arena, query->members ? cohort->graph : query->guest_links, rows, count);
    population.guest_links = links;
    return population;
}

/* Whether the few training rows, smoothed once and written out, cost less in each epoch than the
 * non-zeros within two links of them. */
static bool pays_to_write_out(kith_tape *tape, const kith_tensor *x) {
    enum { MOST_CELLS = 1 << 25 };
    const kith_links *links = kith_tape_links(tape);
    if (!tape->training || !links || (int64_t)tape->view.rows * x->columns > MOST_CELLS)
        return false;
    const int32_t near = links->reach[links->reach[tape->view.targets]];
    return (int64_t)tape->view.targets * x->columns < x->entries->links->offsets[near];
}

kith_tensor *kith_smoothed_layer(kith_tape *tape, const char *name, kith_tensor *x,
                                 kith_tensor *(*smooth)(kith_tape *, kith_tensor *),
                                 int32_t outputs) {
    if (!x->entries) return kith_dense_layer(tape, name, smooth(tape, x), outputs);
    kith_start start = {.drawn_rows = x->columns, .bound = 1 / sqrt(x->columns)};
    kith_tensor *weights = kith_parameter(tape, name, x->columns, outputs, start);
    start.drawn_rows = 1;
    kith_tensor *bias = kith_parameter(tape, kith_name(tape, name, "bias"), 1, outputs, start);
    return kith_add_bias(tape,
                         pays_to_write_out(tape, x) ? kith_linear(tape, smooth(tape, x), weights)
                                                    : smooth(tape, kith_linear(tape, x, weights)),
                         bias);
}

json_t *kith_neural_describe(const kith_store *fitted) {
    const int32_t *shape = kith_store_get(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    const double *run = kith_store_get(fitted, "network.training", KITH_DOUBLE, RUN_COUNT);
    if (!shape || !run) return json_object();
    return json_pack(
        "{si so so so so so}", "layers", shape[SHAPE_LAYERS], "epochs",
        kith_json_count(run[RUN_EPOCHS]), "kept_epoch", kith_json_count(run[RUN_KEPT_EPOCH]),
        "learning_rate", kith_json_number(run[RUN_RATE]), "weight_decay",
        kith_json_number(run[RUN_DECAY]), "training_loss", kith_json_number(run[RUN_LOSS]));
}
