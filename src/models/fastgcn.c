/* FastGCN (Chen, Ma and Xiao 2018): a GCN that learns from batches of rows, and reads a sample of
 * their neighbours in its last layer. Evaluation reads them all. */
#include "models/neural.h"
#include "nn/ops/sampling.h"

/* The published sample, which grows with a batch so large that most of its rows would draw none. */
enum { DRAWS = 400, DRAWS_PER_ROW = 4, BATCH = 20 };

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    kith_tensor *z = kith_features(tape);
    for (int32_t layer = 1; layer < network->layers; layer++) {
        kith_tensor *weights =
            kith_glorot_weights(tape, kith_layer_name(tape, layer), z->columns, network->hidden);
        z = kith_activate(tape, kith_convolve(tape, links, z, weights), KITH_RELU,
                          network->dropout);
    }
    if (tape->training)
        links = kith_sample_links(tape, kith_max(DRAWS, DRAWS_PER_ROW * tape->view.targets));
    kith_tensor *weights = kith_glorot_weights(tape, "output", z->columns, network->classes);
    if (network->layers > 1) kith_undecayed(weights);
    return kith_spread(tape, links, kith_linear(tape, z, weights));
}

static const kith_recipe published = {.hidden = 16,
                                      .layers = 2,
                                      .training = {.epochs = 100,
                                                   .rate = 0.01f,
                                                   .decay = 5e-4f,
                                                   .rule = KITH_LOSS_WINDOW,
                                                   .patience = 10,
                                                   .batch = BATCH}};

static const kith_recipe on_tables = {
    .hidden = 64,
    .layers = 2,
    .dropout = 0.5f,
    .training = {.epochs = 100, .rate = 0.005f, .decay = 0.01f, .batch = BATCH}};

const kith_model kith_fastgcn = {
    .name = "fastgcn",
    .summary = "FastGCN: graph convolution on sampled neighbours",
    .uses_graph = true,
    .has_layers = true,
    KITH_NEURAL(record, .hops = 1, .published = &published, .on_tables = &on_tables)};
