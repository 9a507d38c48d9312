#include "models/neural.h"

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = kith_features(tape);
    for (int32_t layer = 1; layer < network->layers; layer++) {
        const char *name = kith_layer_name(tape, layer);
        z = kith_activate(tape, kith_dense_layer(tape, name, z, network->hidden), KITH_RELU, 0);
        z = kith_activate(tape, kith_batch_norm(tape, name, z), KITH_IDENTITY, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

const kith_model kith_mlp = {.name = "mlp",
                             .summary = "multilayer perceptron, without the graph",
                             .has_layers = true,
                             KITH_NEURAL(record)};
