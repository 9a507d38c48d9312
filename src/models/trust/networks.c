#include "models/trust/networks.h"

#include "models/trust/candidates.h"
#include "models/trust/slopes.h"

/* A row's sum of squares in a bag of some 20 words, which the settings were made for. */
static const double usual_squares = 0.05;

static kith_tensor *perceptron(kith_tape *tape, const kith_network *network, kith_trust candidate,
                               float input_scale) {
    const char *name = kith_trust_name(candidate);
    kith_tensor *x = kith_activate(tape, kith_features(tape), KITH_IDENTITY, network->dropout);
    x = kith_linear(
        tape, x,
        kith_glorot_weights(tape, kith_name(tape, name, "input"), x->columns, network->hidden));
    kith_tensor *bias =
        kith_parameter(tape, kith_name(tape, name, "bias"), 1, network->hidden, (kith_start){0});
    x = kith_add_bias(tape, kith_times(tape, input_scale, x), bias);
    x = kith_activate(tape, x, KITH_RELU, network->dropout);
    return kith_dense_layer(tape, kith_name(tape, name, "output"), x, network->classes);
}

/* Personalised PageRank (Gasteiger et al. 2019). */
static kith_tensor *smooth(kith_tape *tape, kith_tensor *links, int32_t steps, kith_tensor *own) {
    kith_tensor *z = own;
    for (int32_t step = 0; step < steps; step++)
        z = kith_mix(tape, 1 - KITH_RESTART, kith_spread(tape, links, z), KITH_RESTART, own);
    return z;
}

/* The weights of the mean over a row's neighbours. Its first link leads to itself, and weighs 1
 * over its degree, which undoes the sources' part in the normalisation. */
static kith_tensor *mean_weights(kith_tape *tape) {
    const kith_links *links = kith_tape_links(tape);
    kith_tensor *tensor = kith_link_weights(tape, links);
    float *weights = links ? KITH_NEW(&tape->arena, float, links->offsets[tape->view.rows]) : NULL;
    for (int32_t row = 0; !tape->arena.failed && weights && row < tape->view.rows; row++) {
        const int64_t first = links->offsets[row] + 1, end = links->offsets[row + 1];
        double total = 1e-300;
        for (int64_t link = first; link < end; link++)
            total += weights[link] =
                links->weights[link] / sqrtf(links->weights[links->offsets[links->sources[link]]]);
        for (int64_t link = first; link < end; link++)
            weights[link] = (float)(weights[link] / total);
    }
    tensor->value.memory = weights;
    return tensor;
}

/* Either may be NULL. */
static kith_tensor *add(kith_tape *tape, kith_tensor *sum, float weight, kith_tensor *part) {
    return !part ? sum
           : sum ? kith_mix(tape, 1, sum, weight, part)
                 : kith_times(tape, weight, part);
}

/* As kith_score_slopes() does on a table. */
static kith_tensor *slopes(kith_tape *tape, const kith_network *network) {
    kith_tensor *scores[KITH_SIGHT_COUNT] = {0}, *means = NULL;
    for (int32_t sight = 0; sight < KITH_SIGHT_COUNT; sight++) {
        const char *name = kith_slopes_name((kith_sight)sight);
        if (sight != KITH_OWN_SIGHT && !kith_store_find(tape->store, name, KITH_FLOAT)) continue;
        if (sight != KITH_OWN_SIGHT && !means) means = mean_weights(tape);
        kith_tensor *x = kith_features(tape);
        scores[sight] = kith_linear(
            tape, x, kith_parameter(tape, name, x->columns, network->classes, (kith_start){0}));
    }
    kith_tensor *passed = scores[KITH_NEAR_SIGHT];
    if (scores[KITH_FAR_SIGHT])
        passed = add(tape, passed, 1, kith_spread(tape, means, scores[KITH_FAR_SIGHT]));
    if (scores[KITH_WIDE_SIGHT])
        passed =
            add(tape, passed, 1, smooth(tape, means, network->layers - 1, scores[KITH_WIDE_SIGHT]));
    return add(tape, scores[KITH_OWN_SIGHT], 1, passed ? kith_spread(tape, means, passed) : NULL);
}

float kith_input_scale(const kith_model_data *data) {
    const kith_sparse_matrix *features = data->sparse;
    if (!features) return (float)sqrt(usual_squares / data->features->columns);
    double squares = 0, rows = 0;
    for (int64_t i = 0; i < kith_entry_count(features); i++)
        squares += (double)features->values[i] * features->values[i];
    for (int32_t row = 0; row < features->rows; row++)
        rows += kith_sparse_row_of(features, row).count > 0;
    return squares > 0 ? (float)sqrt(usual_squares * rows / squares) : 1;
}

kith_tensor *kith_record_trusted(kith_tape *tape, const kith_network *network) {
    const kith_trust_blend *blend = kith_stored_trust(tape->store);
    kith_tensor *sum =
        blend && blend->sparse != 0 && kith_trusts_slopes(blend) ? slopes(tape, network) : NULL;
    for (int32_t c = KITH_PERCEPTRON; blend && c <= KITH_SELF_TAUGHT; c++) {
        if (blend->weights[c] == 0) continue;
        kith_tensor *logits = perceptron(tape, network, (kith_trust)c, blend->input_scale);
        if (c != KITH_PERCEPTRON)
            logits = smooth(tape, kith_link_weights(tape, kith_tape_links(tape)), network->layers,
                            logits);
        sum = add(tape, sum, blend->weights[c], logits);
    }
    if (sum) return sum;
    tape->absent = KITH_TRUST_BLEND;
    return &tape->placeholder;
}
