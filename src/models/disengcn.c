/* DisenGCN (Ma et al. 2019): each row routes its neighbours into channels, a channel for each
 * reason to be linked. It follows the first author's later code, which projects once and reads all
 * neighbours. */
#include "models/neural.h"
#include "nn/ops/link_weights.h"
#include "nn/ops/routing.h"

/* The authors' rows are counts of words, where kith's sparse rows sum to 1. Beside so small a row
 * the bias would give all rows one direction, so the mean number of non-zeros scales them back. */
static kith_tensor *project(kith_tape *tape, kith_tensor *x, int32_t width) {
    const kith_sparse_matrix *sparse = tape->view.population.sparse;
    kith_start start = {.drawn_rows = x->columns, .bound = 1 / sqrt(width)};
    kith_tensor *z = kith_linear(tape, x, kith_parameter(tape, "input", x->columns, width, start));
    if (sparse) {
        const float gain = (float)sparse->offsets[sparse->rows] / (float)sparse->rows;
        z = kith_times(tape, gain, z);
    }
    start.drawn_rows = 1;
    return kith_add_bias(tape, z, kith_parameter(tape, "input.bias", 1, width, start));
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *strengths = kith_weighted_links(tape, KITH_STRENGTHS);
    kith_tensor *z = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    z = project(tape, z, network->hidden);
    for (int32_t layer = 0; layer <= network->layers; layer++) {
        if (layer > 0) z = kith_route(tape, strengths, z);
        z = kith_activate(tape, z, KITH_BARELY_LEAKY_RELU, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

static const kith_recipe published = {.hidden = 16 * KITH_CHANNELS,
                                      .layers = 5,
                                      .dropout = 0.35f,
                                      .training = {.epochs = 200,
                                                   .rate = 0.03f,
                                                   .decay = 0.0036f,
                                                   .rule = KITH_BEST_ACCURACY,
                                                   .patience = 10}};

const kith_model kith_disengcn = {.name = "disengcn",
                                  .summary = "DisenGCN: neighbours routed into separate channels",
                                  .uses_graph = true,
                                  .has_layers = true,
                                  KITH_NEURAL(record, .hops = 1, .published = &published)};
