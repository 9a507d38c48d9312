/* DIFFormer-a (Wu et al. 2023), whose time grows with the square of the rows. */
#include "models/difformer.h"

/* A row's attention sums to 1, so the value map's bias passes through it unchanged. */
static kith_tensor *sigmoid_all_pairs(kith_tape *tape, const kith_difformer_layer *layer) {
    const int32_t d = layer->z->columns, heads = layer->heads;
    kith_tensor *means = kith_sigmoid_attention(tape, layer->z, layer->query, layer->key, heads);
    kith_tensor *mapped =
        kith_linear(tape, means, kith_stack_heads(tape, layer->value, heads, 0, d));
    return kith_add_bias(tape, mapped, kith_mean_heads(tape, layer->value, heads, d, 1));
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    return kith_record_difformer(tape, network, sigmoid_all_pairs, kith_difformer_neighbors);
}

const kith_model kith_difformer_a = {.name = "difformer-a",
                                     .summary =
                                         "DIFFormer with a sigmoid for each pair of rows; slow",
                                     .uses_graph = true,
                                     .has_layers = true,
                                     KITH_NEURAL(record, .hops = 1)};
