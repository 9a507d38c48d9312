/* AdaLanczosNet (Liao et al. 2019): LanczosNet whose long scales follow learned link weights. */
#include "models/lnet.h"
#include "nn/ops/link_weights.h"

enum { FARTHEST_NEAR = 5 };
static const kith_scales near = {3, {1, 2, FARTHEST_NEAR}}, far = {2, {10, 20}};

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *x = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    kith_tensor *embedded =
        kith_linear(tape, x, kith_glorot_weights(tape, "embedding", x->columns, KITH_PAD));
    kith_tensor *affinities =
        kith_affinities(tape, kith_weighted_links(tape, KITH_STRENGTHS), embedded);
    const kith_krylov reduced = kith_reduce_graph(tape, network, affinities);
    const kith_reach reach = {near, far.count, reduced.basis,
                              kith_flat_powers(tape, reduced.tridiagonal, far)};
    return kith_lanczos_layers(tape, network, x, &reach);
}

const kith_model kith_adalnet = {
    .name = "adalnet",
    .summary = "AdaLanczosNet: LanczosNet with learned link weights",
    .uses_graph = true,
    .has_layers = true,
    KITH_NEURAL(record, .hops = FARTHEST_NEAR, .published = &kith_lanczos_recipe)};
