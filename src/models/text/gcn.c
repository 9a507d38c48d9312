/* The text GCN of Yao, Mao and Luo 2019: two layers on the graph of words and documents, in which
 * each node's only feature is itself. */
#include "base/error.h"
#include "kernels/algebra.h"
#include "kernels/sparse_product.h"
#include "models/text/effects.h"
#include "models/text/hold_out.h"
#include "nn/ops.h"
#include "nn/train.h"

/* The authors' width is 200, which would cost the kernels a fourth panel of 64. */
enum { HIDDEN = 192, LAYERS = 2, MOST_EPOCHS = 200, WINDOW = 10, UNWATCHED_EPOCHS = 40 };
static const char EMBEDDINGS[] = "embeddings", OUTPUT[] = "output";

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    kith_tensor *z = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    const int32_t nodes = z->columns;
    z = kith_linear(
        tape, z,
        kith_parameter(tape, EMBEDDINGS, nodes, HIDDEN, kith_glorot(nodes, nodes, HIDDEN)));
    z = kith_activate(tape, kith_spread(tape, links, z), KITH_RELU, network->dropout);
    z = kith_linear(tape, z,
                    kith_parameter(tape, OUTPUT, HIDDEN, network->classes,
                                   kith_glorot(HIDDEN, HIDDEN, network->classes)));
    return kith_spread(tape, links, z);
}

static kith_examples as_nodes(const kith_examples *examples, int32_t words, kith_arena *arena) {
    int32_t *nodes = KITH_NEW(arena, int32_t, examples->count);
    for (int32_t i = 0; nodes && i < examples->count; i++) nodes[i] = words + examples->rows[i];
    return (kith_examples){examples->count, nodes, examples->classes};
}

/* What each word hands to a document in the last layer. The document's own state, which comes in
 * with a weight of 1 / degree, is left out: a new document has none. */
static kith_status keep_effects(const kith_model_data *data, const kith_store *parameters,
                                int32_t classes, kith_arena *arena, kith_store *fitted,
                                kith_error *error) {
    const kith_word_graph *words = data->words;
    const kith_matrix own =
                          kith_store_get_matrix(parameters, EMBEDDINGS, words->graph.rows, HIDDEN),
                      output = kith_store_get_matrix(parameters, OUTPUT, HIDDEN, classes),
                      hidden = kith_new_matrix(arena, words->words, HIDDEN),
                      effects = kith_new_matrix(arena, words->words, classes);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t n = 0; n < own.rows; n++) kith_scale(HIDDEN, words->roots[n], kith_row(&own, n));
    const kith_sparse_matrix links = kith_first_nodes(words, words->words);
    kith_multiply_sparse(&links, &own, &hidden);
    for (int32_t w = 0; w < words->words; w++) {
        float *row = kith_row(&hidden, w);
        for (int32_t h = 0; h < HIDDEN; h++)
            row[h] = fmaxf(row[h] + kith_row(&own, w)[h], 0) * words->roots[w] * words->roots[w];
        kith_combine_rows(&output, row, kith_row(&effects, w));
    }
    return kith_add_effects(data, (kith_routes){KITH_BY_LINK, 1}, &effects, NULL, 1, fitted, error);
}

static kith_status train(const kith_model_data *data, const kith_labels *labels,
                         const kith_model_settings *settings, kith_store *parameters,
                         kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    kith_arena *arena = &parameters->arena;
    const int32_t nodes = data->words->graph.rows, words = data->words->words;
    kith_labels split = *labels;
    if (!settings->epochs)
        KITH_TRY(kith_hold_out_documents(labels, settings->seed, arena, &split, error));
    split.train = as_nodes(&split.train, words, arena);
    split.val = as_nodes(&split.val, words, arena);
    const kith_matrix no_columns = kith_new_matrix(arena, nodes, 0);
    const kith_sparse_matrix identity = kith_new_sparse(arena, nodes, nodes, nodes);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t n = 0; n < nodes; n++) {
        identity.offsets[n + 1] = n + 1;
        identity.indices[n] = n;
        identity.values[n] = 1;
    }
    const kith_network network = {record, labels->class_count, LAYERS, .hidden = HIDDEN,
                                  .dropout = 0.5f};
    const kith_population population = {&no_columns, &data->words->graph, .sparse = &identity};
    kith_training training = {.epochs = settings->epochs ? settings->epochs : UNWATCHED_EPOCHS,
                              .rate = 0.02f,
                              .seed = settings->seed,
                              .rule = KITH_LAST_EPOCH};
    if (split.val.count && !settings->epochs) {
        training.epochs = MOST_EPOCHS;
        training.rule = KITH_LOSS_WINDOW;
        training.patience = WINDOW;
    }
    kith_trained trained = {0};
    KITH_TRY(
        kith_train(&network, &population, &split, &training, parameters, &trained, monitor, error));
    KITH_TRY(kith_note_text_fact(fitted, KITH_TEXT_LAYERS, LAYERS, error));
    KITH_TRY(kith_note_text_fact(fitted, KITH_TEXT_EPOCHS, trained.epochs, error));
    return keep_effects(data, parameters, labels->class_count, arena, fitted, error);
}

static kith_status fit(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    (void)model;
    if (settings->layers && settings->layers != LAYERS)
        return kith_fail(error, KITH_ERR_USAGE, "on text, gcn has %d layers; leave out --layers",
                         LAYERS);
    kith_store parameters = {0};
    const kith_status status = train(data, labels, settings, &parameters, fitted, monitor, error);
    kith_store_free(&parameters);
    return status;
}

const kith_model kith_text_gcn = {
    .name = "gcn",
    .summary = "graph convolutional network on the graph of words and documents",
    .has_layers = true,
    .fit = fit,
    KITH_TEXT_MODEL};
