/* NodeFormer (Wu et al. 2022): sampled attention between all pairs, and a bias towards near rows.
 *
 * The value map and the map that merges the heads are both linear, so they are folded into one and
 * applied to the sums over the cohort. No row's values are ever formed. */
#include "nn/ops/nodeformer.h"

#include "models/neural.h"
#include "nn/two_steps.h"

/* Rows one step apart, and rows up to two. */
enum { ORDERS = 2 };

/* Without the bias of `values`. */
static kith_tensor *attend(kith_tape *tape, const kith_network *network, const char *name,
                           kith_tensor *z, kith_tensor *values) {
    const int32_t d = network->hidden, heads = network->heads;
    kith_tensor *query = kith_affine(tape, kith_name(tape, name, "query"), d, heads * d);
    kith_tensor *key = kith_affine(tape, kith_name(tape, name, "key"), d, heads * d);
    const kith_directions directions = kith_random_directions(tape, name, d);
    kith_tensor *keys = kith_key_features(tape, z, key, heads, directions);
    kith_tensor *total = kith_total_keys(tape, keys, heads);
    kith_key_sums sums = kith_sum_keys(tape, keys, z, heads);
    sums.products =
        kith_head_product(tape, sums.products, KITH_STACKED, values, KITH_BESIDE, heads);
    kith_tensor *queries = kith_query_features(tape, z, query, heads, directions);
    if (tape->training)
        kith_add_edge_loss(tape, queries, keys, total, 1.0f / (float)network->layers);
    return kith_sampled_attention(tape, queries, sums, heads);
}

static kith_tensor *layer(kith_tape *tape, const kith_network *network, const char *name,
                          kith_tensor *z, kith_tensor *const link_weights[ORDERS]) {
    const int32_t d = network->hidden, heads = network->heads, wide = heads * d;
    kith_tensor *value = kith_affine(tape, kith_name(tape, name, "value"), d, wide);
    kith_tensor *merge = kith_affine(tape, kith_name(tape, name, "merge"), wide, d);
    kith_tensor *relations = kith_parameter(tape, kith_name(tape, name, "relations"), ORDERS, heads,
                                            (kith_start){.drawn_rows = ORDERS, .centre = 0.1});
    kith_tensor *values = kith_head_product(tape, value, KITH_BESIDE, merge, KITH_STACKED, heads);
    /* A row's attention sums to 1, so the value map's bias passes through it unchanged. */
    kith_tensor *value_bias = kith_shared_product(tape, kith_shared_rows(tape, value, d, 1),
                                                  kith_shared_rows(tape, merge, 0, wide));
    kith_tensor *out = kith_add_bias(tape, attend(tape, network, name, z, values), value_bias);
    for (int32_t order = 0; order < ORDERS; order++) {
        kith_tensor *gated =
            kith_gate_heads(tape, values, kith_shared_rows(tape, relations, order, 1));
        out = kith_add(tape, out, kith_spread_values(tape, link_weights[order], z, gated, heads));
    }
    return kith_add_bias(tape, out, kith_shared_rows(tape, merge, wide, 1));
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *const link_weights[ORDERS] = {kith_link_weights(tape, kith_tape_links(tape)),
                                               kith_link_weights(tape, kith_two_step_links(tape))};
    kith_tensor *z = kith_dense_layer(tape, "input", kith_features(tape), network->hidden);
    z = kith_activate(tape, kith_layer_norm(tape, "input", z), KITH_ELU, network->dropout);
    for (int32_t number = 1; number <= network->layers; number++) {
        const char *name = kith_layer_name(tape, number);
        z = kith_add(tape, layer(tape, network, name, z, link_weights), z);
        z = kith_activate(tape, kith_layer_norm(tape, name, z), KITH_IDENTITY, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

const kith_model kith_nodeformer = {.name = "nodeformer",
                                    .summary = "NodeFormer: sampled attention between all pairs",
                                    .uses_graph = true,
                                    .has_layers = true,
                                    KITH_NEURAL(record, .hops = ORDERS)};
