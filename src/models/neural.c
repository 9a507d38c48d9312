#include "models/neural.h"

#include <string.h>

#include "base/error.h"
#include "graph/build.h"
#include "nn/train.h"

/* Kim, Wang and Choe 2024. They give no depth. */
enum { HIDDEN = 64, HEADS = 4, LAYERS = 2 };
static const float dropout = 0.5f;
static const kith_training paper_training = {.epochs = 1000, .rate = 0.001f, .decay = 0.01f};

/* The entries of the stored arrays "network.shape" and "network.training". */
enum { SHAPE_HIDDEN, SHAPE_HEADS, SHAPE_LAYERS, SHAPE_COUNT };
enum { RUN_EPOCHS, RUN_KEPT_EPOCH, RUN_RATE, RUN_DECAY, RUN_LOSS, RUN_COUNT };

static kith_training choose_training(const kith_architecture *architecture,
                                     const kith_model_settings *settings, int32_t features,
                                     int32_t labels) {
    kith_training training = paper_training;
    if (!settings->paper) { /* the same distance in fewer, longer steps */
        training.epochs = 200;
        training.rate = 0.005f;
    }
    if (!settings->paper && architecture->linear) {
        /* A normal prior under which the features together move the log-odds by about 1.4. */
        training.decay = (float)features / (float)labels;
        training.epochs = 500;
        training.rate = 0.02f;
    }
    if (settings->epochs > 0) training.epochs = settings->epochs;
    training.seed = settings->seed;
    return training;
}

/* The network that a store describes. */
static kith_status load_network(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t classes, kith_network *network,
                                kith_error *error) {
    const kith_architecture *architecture = model->details;
    const int32_t *shape = kith_store_get(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    const kith_array *labelled = kith_store_find(fitted, "network.labelled", KITH_INT32);
    bool sound = shape && shape[SHAPE_HIDDEN] == HIDDEN && shape[SHAPE_HEADS] == HEADS &&
                 shape[SHAPE_LAYERS] >= 1 && shape[SHAPE_LAYERS] <= KITH_MOST_LAYERS &&
                 (labelled != NULL) == architecture->reads_labelled;
    const int32_t *rows = labelled ? labelled->items : NULL;
    for (int64_t i = 0; sound && labelled && i < labelled->count; i++)
        sound = rows[i] >= 0 && rows[i] < data->features->rows;
    if (!sound)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model is damaged: its network has no valid shape");
    *network = (kith_network){.record = architecture->record,
                              .classes = classes,
                              .layers = shape[SHAPE_LAYERS],
                              .heads = shape[SHAPE_HEADS],
                              .hidden = shape[SHAPE_HIDDEN],
                              .dropout = dropout,
                              .labelled = rows,
                              .labelled_count = labelled ? (int32_t)labelled->count : 0};
    return KITH_OK;
}

static kith_status store_network(const kith_model *model, const kith_examples *train,
                                 int32_t layers, kith_store *fitted, kith_error *error) {
    const kith_architecture *architecture = model->details;
    int32_t *shape = kith_store_add(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    if (!shape) return kith_out_of_memory(error);
    shape[SHAPE_HIDDEN] = HIDDEN;
    shape[SHAPE_HEADS] = HEADS;
    shape[SHAPE_LAYERS] = !model->has_layers ? 1 : layers > 0 ? layers : LAYERS;
    if (!architecture->reads_labelled) return KITH_OK;
    int32_t *labelled = kith_store_add(fitted, "network.labelled", KITH_INT32, train->count);
    if (!labelled) return kith_out_of_memory(error);
    memcpy(labelled, train->rows, (size_t)train->count * sizeof *labelled);
    return KITH_OK;
}

static const kith_csr *graph_for(const kith_model *model, const kith_csr *graph) {
    return model->uses_graph ? graph : NULL;
}

kith_status kith_neural_fit(const kith_model *model, const kith_model_data *data,
                            const kith_labels *labels, const kith_model_settings *settings,
                            kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    kith_network network;
    KITH_TRY(store_network(model, &labels->train, settings->layers, fitted, error));
    KITH_TRY(load_network(model, data, fitted, labels->class_count, &network, error));
    const kith_population population = {.features = data->features,
                                        .graph = graph_for(model, data->graph)};
    const kith_training training =
        choose_training(model->details, settings, data->features->columns, labels->train.count);
    kith_trained trained = {0};
    KITH_TRY(
        kith_train(&network, &population, labels, &training, fitted, &trained, monitor, error));

    double *run = kith_store_add(fitted, "network.training", KITH_DOUBLE, RUN_COUNT);
    if (!run) return kith_out_of_memory(error);
    run[RUN_EPOCHS] = training.epochs;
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
    const kith_population population = {data->features, graph_for(model, data->graph),
                                        query->guests, graph_for(model, query->guest_links)};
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
    frozen->cohort = (kith_population){data->features, graph_for(model, data->graph)};
    frozen->parameters = fitted;
    return kith_freeze(frozen, monitor, error);
}

kith_population kith_as_guests(kith_arena *arena, const kith_population *cohort,
                               const kith_query *query, const int32_t *chosen, int32_t count) {
    kith_population population = *cohort;
    int32_t *rows = KITH_NEW(arena, int32_t, count);
    kith_matrix *guests = KITH_NEW(arena, kith_matrix, 1);
    kith_csr *links = KITH_NEW(arena, kith_csr, 1);
    if (arena->failed) return population;
    for (int32_t i = 0; i < count; i++) {
        rows[i] = chosen ? chosen[i] : i;
        if (query->members) rows[i] = query->members[rows[i]];
    }
    *guests = kith_pick_rows(arena, query->members ? cohort->features : query->guests, rows, count);
    population.guests = guests;
    population.twins = query->members ? rows : NULL;
    if (!cohort->graph) return population;
    *links =
        kith_pick_links(arena, query->members ? cohort->graph : query->guest_links, rows, count);
    population.guest_links = links;
    return population;
}

json_t *kith_neural_describe(const kith_store *fitted) {
    const int32_t *shape = kith_store_get(fitted, "network.shape", KITH_INT32, SHAPE_COUNT);
    const double *run = kith_store_get(fitted, "network.training", KITH_DOUBLE, RUN_COUNT);
    if (!shape || !run) return json_object();
    return json_pack("{si si si sf sf sf}", "layers", shape[SHAPE_LAYERS], "epochs",
                     (int)run[RUN_EPOCHS], "kept_epoch", (int)run[RUN_KEPT_EPOCH], "learning_rate",
                     run[RUN_RATE], "weight_decay", run[RUN_DECAY], "training_loss", run[RUN_LOSS]);
}
