/* DisenGCN (Ma et al. 2019): each row routes its neighbours into channels, a channel for each
 * reason to be linked. It follows the first author's later code, which projects once and reads all
 * neighbours. */
#include "models/neural.h"
#include "nn/ops/link_weights.h"
#include "nn/ops/routing.h"

/* The authors' rows are counts of words, where kith's sparse rows sum to 1. Beside so small a row
 * the bias would give all rows one direction, so a typical row is scaled to length 1. */
static kith_tensor *project(kith_tape *tape, const kith_network *network, bool from_zero) {
    const kith_sparse_matrix *sparse = tape->view.population.sparse;
    const int32_t width = network->hidden;
    const double bound = 1 / sqrt(width);
    kith_tensor *x = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    const kith_start start = {from_zero ? 0 : x->columns, .bound = bound};
    kith_tensor *z = kith_linear(tape, x, kith_parameter(tape, "input", x->columns, width, start));
    if (sparse)
        z = kith_times(tape, sqrtf((float)kith_entry_count(sparse) / (float)sparse->rows), z);
    return kith_add_bias(
        tape, z, kith_parameter(tape, "input.bias", 1, width, (kith_start){1, .bound = bound}));
}

static kith_tensor *route_layers(kith_tape *tape, const kith_network *network, kith_tensor *z,
                                 kith_nonlinearity nonlinearity) {
    kith_tensor *strengths = kith_weighted_links(tape, KITH_STRENGTHS);
    for (int32_t layer = 0; layer <= network->layers; layer++) {
        if (layer > 0) z = kith_route(tape, strengths, z);
        z = kith_activate(tape, z, nonlinearity, network->dropout);
    }
    return z;
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *z =
        route_layers(tape, network, project(tape, network, false), KITH_BARELY_LEAKY_RELU);
    return kith_dense_layer(tape, "output", z, network->classes);
}

/* Routing scales each channel to length 1, so with thousands of features the few labels are known
 * by heart within a dozen epochs. Weights that start at 0 leave no noise to be unlearned before
 * then, and the random bias is enough to tell the channels apart. */
static kith_tensor *record_sparse(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = route_layers(tape, network, project(tape, network, true), KITH_IDENTITY);
    return kith_linear(
        tape, z, kith_parameter(tape, "output", z->columns + 1, network->classes, (kith_start){0}));
}

static const kith_recipe published = {
    record_sparse,
    .hidden = 16 * KITH_CHANNELS,
    .layers = 8,
    .dropout = 0.25f,
    .training = {.epochs = 40, .rate = 0.02f, .rule = KITH_BEST_ACCURACY, .patience = 8},
    .prior = 5};

const kith_model kith_disengcn = {.name = "disengcn",
                                  .summary = "DisenGCN: neighbours routed into separate channels",
                                  .uses_graph = true,
                                  .has_layers = true,
                                  KITH_NEURAL(record, .hops = 1, .published = &published)};
