/* The graph attention network of Velickovic et al. 2018: as published for sparse features, and
 * with batch normalisation for tables. */
#include "models/neural.h"

static kith_tensor *attend(kith_tape *tape, const char *name, kith_tensor *z, int32_t heads,
                           int32_t width, float dropout) {
    const int32_t inputs = z->columns, outputs = heads * width;
    kith_tensor *weights = kith_parameter(tape, kith_name(tape, name, "weights"), inputs, outputs,
                                          kith_glorot(inputs, inputs, outputs));
    kith_tensor *vectors = kith_parameter(tape, kith_name(tape, name, "vectors"), 2, outputs,
                                          kith_glorot(2, heads, width));
    kith_tensor *bias =
        kith_parameter(tape, kith_name(tape, name, "bias"), 1, outputs, (kith_start){0});
    kith_tensor *shares = kith_attention(tape, kith_tape_links(tape), z, weights, vectors, heads);
    shares = kith_activate(tape, shares, KITH_IDENTITY, dropout);
    return kith_spread_by_head(tape, shares, kith_linear(tape, z, weights), bias);
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    for (int32_t layer = 1; layer < network->layers; layer++) {
        const char *name = kith_layer_name(tape, layer);
        z = attend(tape, name, z, network->heads, network->hidden, network->dropout);
        z = kith_activate(tape, kith_batch_norm(tape, name, z), KITH_ELU, network->dropout);
    }
    return attend(tape, "output", z, 1, network->classes, network->dropout);
}

/* Dropout acts on the input, on the attention, and on the rows that the attention sums. */
static kith_tensor *attend_as_published(kith_tape *tape, const char *name, kith_tensor *z,
                                        int32_t heads, int32_t width, float dropout) {
    const int32_t inputs = z->columns, outputs = heads * width;
    kith_tensor *weights = kith_parameter(tape, kith_name(tape, name, "weights"), inputs, outputs,
                                          kith_glorot(inputs, inputs, width));
    kith_tensor *vectors = kith_parameter(tape, kith_name(tape, name, "vectors"), 2, outputs,
                                          kith_glorot(2, width, 1));
    kith_tensor *bias =
        kith_parameter(tape, kith_name(tape, name, "bias"), 1, outputs, (kith_start){0});
    z = kith_linear(tape, kith_drop_by_head(tape, z, dropout, heads), weights);
    kith_tensor *shares = kith_projected_attention(tape, kith_tape_links(tape), z, vectors, heads);
    return kith_spread_by_head(tape, kith_activate(tape, shares, KITH_IDENTITY, dropout),
                               kith_activate(tape, z, KITH_IDENTITY, dropout), bias);
}

static kith_tensor *record_published(kith_tape *tape, const kith_network *network) {
    kith_tensor *z = kith_features(tape);
    for (int32_t layer = 1; layer < network->layers; layer++) {
        z = attend_as_published(tape, kith_layer_name(tape, layer), z, network->heads,
                                network->hidden, network->dropout);
        z = kith_activate(tape, z, KITH_ELU, 0);
    }
    z = attend_as_published(tape, "output", z, network->heads, network->classes, network->dropout);
    return kith_average_heads(tape, z, network->heads);
}

/* The paper takes a decay of 5e-4 with 120 or 140 labels. With 60 it doubles that, and averages
 * eight output heads where it had one; those serve here for any number of labels. */
static const kith_recipe published = {
    record_published,
    .hidden = 8,
    .heads = 8,
    .layers = 2,
    .dropout = 0.6f,
    .training = {.epochs = 1000, .rate = 0.005f, .rule = KITH_LOSS_AND_ACCURACY, .patience = 100},
    .prior = 0.06f};

const kith_model kith_gat = {.name = "gat",
                             .summary = "graph attention network",
                             .uses_graph = true,
                             .has_layers = true,
                             KITH_NEURAL(record, .hops = 1, .published = &published)};
