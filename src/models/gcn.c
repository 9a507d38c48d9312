/* The graph convolutional network of Kipf and Welling 2017, with batch normalisation. */
#include "models/neural.h"

/* Spreading comes before the weights, which makes the first layer's spread a constant. */
static kith_tensor *convolve(kith_tape *tape, const char *name, kith_tensor *z, int32_t outputs) {
    const int32_t inputs = z->columns;
    kith_tensor *spread = kith_spread(tape, kith_link_weights(tape, kith_tape_links(tape)), z);
    const kith_start start = kith_glorot(inputs, inputs, outputs);
    return kith_linear(tape, spread, kith_parameter(tape, name, inputs + 1, outputs, start));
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

const kith_model kith_gcn = {.name = "gcn",
                             .summary = "graph convolutional network",
                             .uses_graph = true,
                             .has_layers = true,
                             KITH_NEURAL(record, .hops = 1)};
