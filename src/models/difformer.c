/* DIFFormer (Wu et al. 2023), and DIFFormer-attn (Kim, Wang and Choe 2024). */
#include "models/difformer.h"

/* The weight of a layer's new term against its input. */
static const float alpha = 0.8f;

kith_tensor *kith_record_difformer(kith_tape *tape, const kith_network *network,
                                   kith_difformer_term *all_pairs,
                                   kith_difformer_term *graph_term) {
    const int32_t d = network->hidden, wide = network->heads * d;
    kith_tensor *z = kith_dense_layer(tape, "input", kith_features(tape), d);
    z = kith_activate(tape, kith_layer_norm(tape, "input", z), KITH_RELU, network->dropout);
    for (int32_t number = 1; number <= network->layers; number++) {
        kith_difformer_layer layer = {kith_layer_name(tape, number), network->heads, z};
        layer.query = kith_affine(tape, kith_name(tape, layer.name, "query"), d, wide);
        layer.key = kith_affine(tape, kith_name(tape, layer.name, "key"), d, wide);
        layer.value = kith_affine(tape, kith_name(tape, layer.name, "value"), d, wide);
        kith_tensor *next = all_pairs(tape, &layer);
        if (tape->view.population.graph) next = kith_add(tape, next, graph_term(tape, &layer));
        next = kith_layer_norm(tape, layer.name, kith_mix(tape, alpha, next, 1 - alpha, z));
        z = kith_activate(tape, next, KITH_IDENTITY, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

static kith_tensor *simple_all_pairs(kith_tape *tape, const kith_difformer_layer *layer) {
    return kith_all_pair(tape, layer->z, layer->query, layer->key, layer->value, layer->heads);
}

kith_tensor *kith_difformer_neighbors(kith_tape *tape, const kith_difformer_layer *layer) {
    return kith_spread_values(tape, kith_link_weights(tape, kith_tape_links(tape)), layer->z,
                              layer->value, layer->heads);
}

/* As published, this normalises twice: by the softmax and by the degrees. */
static kith_tensor *attended_neighbors(kith_tape *tape, const kith_difformer_layer *layer) {
    const int32_t d = layer->z->columns, wide = layer->heads * d;
    kith_tensor *weights = kith_parameter(tape, kith_name(tape, layer->name, "attention.weights"),
                                          d, wide, kith_glorot(d, d, d));
    kith_tensor *vectors = kith_parameter(tape, kith_name(tape, layer->name, "attention.vectors"),
                                          2, wide, kith_glorot(2, 2 * d, 1));
    kith_tensor *shares =
        kith_attention(tape, kith_tape_links(tape), layer->z, weights, vectors, layer->heads);
    return kith_spread_values(tape, kith_weigh_links(tape, shares), layer->z, layer->value,
                              layer->heads);
}

static kith_tensor *record_plain(kith_tape *tape, const kith_network *network) {
    return kith_record_difformer(tape, network, simple_all_pairs, kith_difformer_neighbors);
}

static kith_tensor *record_attention(kith_tape *tape, const kith_network *network) {
    return kith_record_difformer(tape, network, simple_all_pairs, attended_neighbors);
}

const kith_model kith_difformer = {.name = "difformer",
                                   .summary =
                                       "DIFFormer: diffusion between all pairs and along links",
                                   .uses_graph = true,
                                   .has_layers = true,
                                   KITH_NEURAL(record_plain, .hops = 1)};

const kith_model kith_difformer_nograph = {.name = "difformer-nograph",
                                           .summary = "DIFFormer as with --graph none",
                                           .has_layers = true,
                                           KITH_NEURAL(record_plain)};

/* Normalised twice, the neighbours weigh little, and theirs next to nothing. */
enum { NEAR_ROWS = 24 };

const kith_model kith_difformer_attn = {
    .name = "difformer-attn",
    .summary = "DIFFormer with attention on the links",
    .uses_graph = true,
    .has_layers = true,
    KITH_NEURAL(record_attention, .hops = 1, .near_rows = NEAR_ROWS)};
