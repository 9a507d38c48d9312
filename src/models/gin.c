/* The graph isomorphism network of Xu et al. 2019, for nodes: a plain sum, and then a perceptron.
 */
#include "models/neural.h"
#include "nn/ops/link_weights.h"

/* Patients have dozens of links, and their sums need batch normalisation. On the few links of a
 * citation graph it costs accuracy, so sparse features get a bias in its place. */
static kith_tensor *rectify(kith_tape *tape, const char *name, kith_tensor *z, float dropout) {
    if (tape->view.population.sparse)
        z = kith_add_bias(
            tape, z,
            kith_parameter(tape, kith_name(tape, name, "bias"), 1, z->columns, (kith_start){0}));
    else
        z = kith_batch_norm(tape, name, z);
    return kith_activate(tape, z, KITH_RELU, dropout);
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *strengths = kith_weighted_links(tape, KITH_STRENGTHS);
    kith_tensor *z = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    const int32_t d = network->hidden;
    for (int32_t layer = 1; layer <= network->layers; layer++) {
        const char *first = kith_name(tape, kith_layer_name(tape, layer), "first");
        const char *second = kith_name(tape, kith_layer_name(tape, layer), "second");
        z = kith_linear(tape, z, kith_glorot_weights(tape, first, z->columns, d));
        z = rectify(tape, first, kith_spread(tape, strengths, z), 0);
        z = kith_linear(tape, z, kith_glorot_weights(tape, second, d, d));
        z = rectify(tape, second, z, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

/* No settings for nodes are published. These were chosen by validation accuracy. */
static const kith_recipe published = {
    .hidden = 64,
    .layers = 1,
    .dropout = 0.5f,
    .training = {.epochs = 200, .rate = 0.005f, .decay = 0.0015f, .rule = KITH_BEST_ACCURACY}};

const kith_model kith_gin = {.name = "gin",
                             .summary = "graph isomorphism network",
                             .uses_graph = true,
                             .has_layers = true,
                             KITH_NEURAL(record, .hops = 1, .published = &published)};
