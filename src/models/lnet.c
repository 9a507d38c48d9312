/* LanczosNet (Liao et al. 2019): convolution at many scales, the long ones by Ritz vectors. */
#include "models/lnet.h"

#include "nn/ops/link_weights.h"

kith_krylov kith_reduce_graph(kith_tape *tape, const kith_network *network,
                              kith_tensor *affinities) {
    kith_tensor *start = kith_state(tape, "lanczos.start", 1, tape->view.population.features->rows,
                                    (kith_start){.drawn_rows = 1, .normal = true});
    start->constant = true;
    /* The published 20 at the published width of 64. */
    const int32_t steps = (int32_t)kith_min(network->hidden * 5 / 16, KITH_MOST_LANCZOS_STEPS);
    return kith_lanczos(tape, affinities, start, steps);
}

static kith_tensor *spread_times(kith_tape *tape, kith_tensor *z, const kith_scales *scales,
                                 int32_t scale) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    for (int32_t power = scale ? scales->powers[scale - 1] : 0; power < scales->powers[scale];
         power++)
        z = kith_spread(tape, links, z);
    return z;
}

/* Sparse features are multiplied first, and summed by Horner's rule. Otherwise spreading comes
 * first, and the products are needed for fewer rows. */
static kith_tensor *near_terms(kith_tape *tape, const char *name, kith_tensor *z, int32_t width,
                               const kith_scales *scales, kith_start start) {
    const bool sparse = z->entries != NULL;
    kith_tensor *sum = NULL;
    for (int32_t i = 0; i == 0 || i < scales->count; i++) {
        const int32_t scale = sparse ? scales->count - 1 - i : i;
        const char *part = kith_arena_format(&tape->arena, "%s.near%d", name, scale + 1);
        kith_tensor *weights = kith_parameter(tape, part ? part : "", z->columns, width, start);
        if (!sparse) z = spread_times(tape, z, scales, scale);
        kith_tensor *term = kith_linear(tape, z, weights);
        sum = sum ? kith_add(tape, sum, term) : term;
        if (sparse) sum = spread_times(tape, sum, scales, scale);
    }
    return sum;
}

/* What each vector of the basis adds to a row. */
static kith_tensor *far_terms(kith_tape *tape, const char *name, kith_tensor *z, int32_t width,
                              const kith_reach *reach, kith_start start) {
    const int32_t size = reach->powers->columns, inner = 2 * width;
    kith_tensor *first = kith_affine(tape, kith_name(tape, name, "filter1"), size, inner);
    kith_tensor *second = kith_affine(tape, kith_name(tape, name, "filter2"), inner, size);
    kith_tensor *filters = kith_perceptron(tape, reach->powers, first, second);
    kith_tensor *weights = kith_parameter(tape, kith_name(tape, name, "far"), z->columns,
                                          reach->far_count * width, start);
    kith_tensor *projected =
        z->entries ? kith_project(tape, reach->basis, kith_linear(tape, z, weights))
                   : kith_shared_product(tape, kith_project(tape, reach->basis, z), weights);
    return kith_filter(tape, filters, projected, reach->far_count);
}

kith_tensor *kith_lanczos_layers(kith_tape *tape, const kith_network *network, kith_tensor *x,
                                 const kith_reach *reach) {
    /* A guest has no row of the basis, and running the recurrence for one is unstable. So every
     * row reads its neighbours' rows instead, which keeps the smooth vectors that matter here. */
    kith_tensor *basis =
        kith_spread(tape, kith_weighted_links(tape, KITH_NEIGHBORS_ONLY), reach->basis);
    const int32_t width = network->hidden, scales = reach->near.count + reach->far_count;
    kith_tensor *z = x;
    for (int32_t layer = 1; layer <= network->layers; layer++) {
        const char *name = kith_layer_name(tape, layer);
        const kith_start start = kith_glorot(z->columns, scales * z->columns, width);
        kith_tensor *far = far_terms(tape, name, z, width, reach, start);
        kith_tensor *near = near_terms(tape, name, z, width, &reach->near, start);
        kith_tensor *bias =
            kith_parameter(tape, kith_name(tape, name, "bias"), 1, width, (kith_start){0});
        z = kith_add_bias(tape, kith_add(tape, near, kith_linear(tape, basis, far)), bias);
        z = kith_activate(tape, z, KITH_RELU, network->dropout);
    }
    return kith_dense_layer(tape, "output", z, network->classes);
}

/* The authors have two layers and no dropout of the features, which validates worse. */
const kith_recipe kith_lanczos_recipe = {
    .hidden = 64,
    .layers = 1,
    .dropout = 0.5f,
    .training = {
        .epochs = 200, .rate = 0.01f, .decay = 5e-4f, .rule = KITH_BEST_ACCURACY, .patience = 20}};

enum { FARTHEST_NEAR = 7 };
static const kith_scales near = {4, {1, 2, 5, FARTHEST_NEAR}}, far = {3, {10, 20, 30}};

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    const kith_krylov reduced = kith_reduce_graph(tape, network, NULL);
    const kith_spectrum ritz = kith_eigenpairs(tape, reduced.tridiagonal, far);
    const kith_reach reach = {near, far.count, kith_linear(tape, reduced.basis, ritz.vectors),
                              ritz.powers};
    kith_tensor *x = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    return kith_lanczos_layers(tape, network, x, &reach);
}

const kith_model kith_lnet = {
    .name = "lnet",
    .summary = "LanczosNet: graph convolution at short and long scales",
    .uses_graph = true,
    .has_layers = true,
    KITH_NEURAL(record, .hops = FARTHEST_NEAR, .published = &kith_lanczos_recipe)};
