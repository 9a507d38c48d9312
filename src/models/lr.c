#include "models/neural.h"

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    return kith_dense_layer(tape, "output", kith_features(tape), network->classes);
}

const kith_model kith_lr = {.name = "lr",
                            .summary = "logistic regression, without the graph",
                            KITH_NEURAL(record, .linear = true, .published = &kith_linear_recipe)};
