/* The simple graph convolution of Wu et al. 2019: logistic regression on features spread twice. */
#include "models/neural.h"

enum { STEPS = 2 };

static kith_tensor *smooth(kith_tape *tape, kith_tensor *x) {
    kith_tensor *weights = kith_link_weights(tape, kith_tape_links(tape));
    for (int i = 0; i < STEPS; i++) x = kith_spread(tape, weights, x);
    return x;
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    return kith_smoothed_layer(tape, "output", kith_features(tape), smooth, network->classes);
}

const kith_model kith_sgc = {
    .name = "sgc",
    .summary = "simple graph convolution: logistic regression on smoothed features",
    .uses_graph = true,
    KITH_NEURAL(record, .hops = STEPS, .linear = true, .published = &kith_linear_recipe)};
