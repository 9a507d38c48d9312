/* DGC-Euler (Wang et al. 2021): Euler steps of the heat equation, then logistic regression. */
#include "models/neural.h"

/* The time and steps of Kim, Wang and Choe 2024. A step of 1.29 overshoots, as theirs does. */
enum { STEPS = 4 };
static const float step = 5.15f / STEPS;

static kith_tensor *diffuse(kith_tape *tape, kith_tensor *x) {
    kith_tensor *weights = kith_link_weights(tape, kith_tape_links(tape));
    for (int i = 0; i < STEPS; i++)
        x = kith_mix(tape, 1 - step, x, step, kith_spread(tape, weights, x));
    return x;
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    return kith_smoothed_layer(tape, "output", kith_features(tape), diffuse, network->classes);
}

const kith_model kith_dgc = {
    .name = "dgc",
    .summary = "DGC-Euler: logistic regression on diffused features",
    .uses_graph = true,
    KITH_NEURAL(record, .hops = STEPS, .linear = true, .published = &kith_linear_recipe)};
