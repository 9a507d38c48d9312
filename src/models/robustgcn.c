/* RobustGCN (Zhu et al. 2019): rows are normal distributions, and unsure ones count for less. */
#include "models/neural.h"
#include "nn/ops/gaussian.h"
#include "nn/ops/link_weights.h"

enum { STEPS = 2 };
static const float own_share = 1.0f / 3;

/* The authors spread once, so that each false edge takes weight from the row's own distribution,
 * which no edge can corrupt. Here that keeps a fixed share, and a second step restores the reach.
 */
static kith_gaussians spread(kith_tape *tape, kith_tensor *links, kith_tensor *squares,
                             kith_gaussians own) {
    const float rest = 1 - own_share;
    kith_gaussians z = own;
    for (int step = 0; step < STEPS; step++) {
        z.means = kith_mix(tape, own_share, own.means, rest, kith_spread(tape, links, z.means));
        z.variances = kith_mix(tape, own_share * own_share, own.variances, rest * rest,
                               kith_spread(tape, squares, z.variances));
    }
    return z;
}

static kith_tensor *map(kith_tape *tape, const char *name, kith_tensor *z, int32_t outputs,
                        float dropout) {
    kith_tensor *weights = kith_undecayed(kith_glorot_weights(tape, name, z->columns, outputs));
    return kith_linear(tape, kith_activate(tape, z, KITH_IDENTITY, dropout), weights);
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    kith_tensor *squares = kith_weighted_links(tape, KITH_SQUARES);
    const float dropout = network->dropout;
    kith_gaussians z = {0};
    for (int32_t layer = 1; layer <= kith_max(network->layers, 1); layer++) {
        const bool last = layer == network->layers;
        const int32_t width = last ? network->classes : network->hidden;
        const char *name = kith_layer_name(tape, layer);
        if (layer == 1) {
            kith_tensor *x = kith_activate(tape, kith_features(tape), KITH_IDENTITY, dropout);
            kith_tensor *weights = kith_glorot_weights(tape, name, x->columns, 2 * width);
            z = kith_halves(tape, kith_linear(tape, x, weights));
        } else {
            z.means = map(tape, kith_name(tape, name, "means"), z.means, width, dropout);
            z.variances =
                map(tape, kith_name(tape, name, "variances"), z.variances, width, dropout);
        }
        z.means = kith_activate(tape, z.means, KITH_ELU, 0);
        z.variances = kith_activate(tape, z.variances, KITH_RELU, 0);
        /* A mean, where the authors' sum would outweigh the labels of a large graph. */
        if (layer == 1 && !last && tape->training)
            kith_add_loss(kith_divergence(tape, z), 1 / ((float)width * (float)tape->view.rows));
        z = spread(tape, links, squares, kith_attenuate(tape, z));
    }
    /* The authors draw in evaluation too. The means give scores that repeat. */
    return tape->training ? kith_sample_gaussians(tape, z) : z.means;
}

/* The authors stop by a window of losses that include the divergence, which an evaluation here
 * lacks. Without it, that rule stops long before the network has learned. */
static const kith_recipe published = {
    .hidden = 16,
    .layers = 2,
    .dropout = 0.6f,
    .training = {.epochs = 80, .rate = 0.03f, .decay = 5e-4f, .rule = KITH_BEST_ACCURACY}};

const kith_model kith_robustgcn = {
    .name = "robustgcn",
    .summary = "RobustGCN: graph convolution that trusts unsure neighbours less",
    .uses_graph = true,
    .has_layers = true,
    KITH_NEURAL(record, .hops = STEPS, .published = &published)};
