/* The graph convolutional network of Kipf and Welling 2017: as published for sparse features, and
 * with batch normalisation for tables. */
#include "models/neural.h"

static kith_tensor *convolve(kith_tape *tape, const char *name, kith_tensor *z, int32_t outputs) {
    const int32_t inputs = z->columns;
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    const kith_start start = kith_glorot(inputs, inputs, outputs);
    kith_tensor *weights = kith_parameter(tape, name, inputs + 1, outputs, start);
    return kith_convolve(tape, links, z, weights);
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = kith_features(tape);
    for (int32_t layer = 1; layer < network->layers; layer++) {
        const char *name = kith_layer_name(tape, layer);
        z = kith_batch_norm(tape, name, convolve(tape, name, z, network->hidden));
        z = kith_activate(tape, z, KITH_RELU, network->dropout);
    }
    return convolve(tape, "output", z, network->classes);
}

static kith_tensor *record_published(kith_tape *tape, const kith_network *network) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    kith_tensor *z = kith_features(tape);
    for (int32_t layer = 1; layer <= network->layers; layer++) {
        const int32_t outputs = layer < network->layers ? network->hidden : network->classes;
        kith_tensor *weights =
            kith_glorot_weights(tape, kith_layer_name(tape, layer), z->columns, outputs);
        z = kith_activate(tape, z, layer == 1 ? KITH_IDENTITY : KITH_RELU, network->dropout);
        z = kith_convolve(tape, links, z, layer == 1 ? weights : kith_undecayed(weights));
    }
    return z;
}

/* On a noisy graph the loss is flat at first, and the published rule alone would stop there. */
static const kith_recipe published = {record_published, .hidden = 16, .layers = 2, .dropout = 0.5f,
                                      .training = {.epochs = 200,
                                                   .rate = 0.01f,
                                                   .decay = 5e-4f,
                                                   .rule = KITH_LOSS_WINDOW,
                                                   .patience = 10,
                                                   .least_epochs = 100}};

const kith_model kith_gcn = {.name = "gcn",
                             .summary = "graph convolutional network",
                             .uses_graph = true,
                             .has_layers = true,
                             KITH_NEURAL(record, .hops = 1, .published = &published)};
