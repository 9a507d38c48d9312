#include "models/trust/candidates.h"

static const char BLEND[] = "trust.blend";
enum { BLEND_FLOATS = sizeof(kith_trust_blend) / sizeof(float) };

/* The share of a node's own prediction in each step of smoothing. */
static const float restart = 0.1f;

/* A linear model of sparse features needs larger weights than the common decay and learning rate
 * allow. */
static const float sparse_gain = 4, table_gain = 1;

/* A row's sum of squares in a bag of some 20 words, which the settings were made for. */
static const double usual_squares = 0.05;

typedef struct {
    kith_tape *tape;
    const kith_network *network;
    const char *name;
    float input_scale;
    kith_tensor *links; /* their weights */
} recording;

static kith_tensor *project(const recording *r, int32_t outputs, float gain, float dropout) {
    kith_tensor *x = kith_features(r->tape);
    x = kith_activate(r->tape, x, KITH_IDENTITY, dropout);
    x = kith_linear(
        r->tape, x,
        kith_glorot_weights(r->tape, kith_name(r->tape, r->name, "input"), x->columns, outputs));
    kith_tensor *bias =
        kith_parameter(r->tape, kith_name(r->tape, r->name, "bias"), 1, outputs, (kith_start){0});
    return kith_add_bias(r->tape, kith_times(r->tape, gain * r->input_scale, x), bias);
}

static kith_tensor *hidden_layer(const recording *r) {
    return kith_activate(r->tape, project(r, r->network->hidden, 1, r->network->dropout), KITH_RELU,
                         r->network->dropout);
}

static kith_tensor *read_out(const recording *r, const char *part, kith_tensor *z) {
    return kith_dense_layer(r->tape, kith_name(r->tape, r->name, part), z, r->network->classes);
}

static kith_tensor *linear(const recording *r) {
    const float gain = r->tape->view.population.sparse ? sparse_gain : table_gain;
    return project(r, r->network->classes, gain, 0);
}

static kith_tensor *perceptron(const recording *r) {
    return read_out(r, "output", hidden_layer(r));
}

/* The perceptron's logits, spread by personalised PageRank (Gasteiger et al. 2019). */
static kith_tensor *smoothed(const recording *r) {
    kith_tensor *own = perceptron(r), *z = own;
    for (int32_t step = 0; step < r->network->layers; step++)
        z = kith_mix(r->tape, 1 - restart, kith_spread(r->tape, r->links, z), restart, own);
    return z;
}

/* A node, its neighbours and theirs each have weights of their own (Zhu et al. 2020). */
static kith_tensor *contrasted(const recording *r) {
    kith_tensor *hidden = hidden_layer(r);
    kith_tensor *z = kith_spread(r->tape, r->links, read_out(r, "far", hidden));
    z = kith_spread(r->tape, r->links, kith_add(r->tape, z, read_out(r, "near", hidden)));
    return kith_add(r->tape, z, read_out(r, "own", hidden));
}

static const struct {
    const char *name;
    kith_tensor *(*record)(const recording *);
} CANDIDATES[KITH_TRUST_COUNT] = {[KITH_LINEAR] = {"linear", linear},
                                  [KITH_PERCEPTRON] = {"perceptron", perceptron},
                                  [KITH_CONTRASTED] = {"contrasted", contrasted},
                                  [KITH_SMOOTHED] = {"smoothed", smoothed},
                                  [KITH_SELF_TAUGHT] = {"self_taught", smoothed},
                                  [KITH_COLUMNS] = {"columns"},
                                  [KITH_EMBEDDING] = {"embedding"},
                                  [KITH_SPREAD_LABELS] = {"spread_labels"},
                                  [KITH_PAIRED_LABELS] = {"paired_labels"}};

const char *kith_trust_name(kith_trust candidate) {
    return CANDIDATES[candidate].name;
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

float kith_total_trust(const kith_trust_blend *blend, int32_t first, int32_t end) {
    float total = 0;
    for (int32_t c = first; c < end; c++) total += blend->weights[c];
    return total;
}

void kith_store_trust(const kith_trust_blend *blend, kith_store *store) {
    kith_trust_blend *stored = kith_store_add(store, BLEND, KITH_FLOAT, BLEND_FLOATS);
    if (stored) *stored = *blend;
}

const kith_trust_blend *kith_stored_trust(const kith_store *store) {
    return kith_store_get(store, BLEND, KITH_FLOAT, BLEND_FLOATS);
}

kith_tensor *kith_record_trusted(kith_tape *tape, const kith_network *network) {
    const kith_trust_blend *blend = kith_stored_trust(tape->store);
    kith_tensor *sum = NULL, *links = NULL;
    for (int32_t c = 0; blend && c < KITH_NETWORK_COUNT; c++) {
        const float weight = blend->weights[c];
        if (weight == 0) continue;
        if (!links && c >= KITH_CONTRASTED) links = kith_link_weights(tape, kith_tape_links(tape));
        kith_tensor *logits = CANDIDATES[c].record(
            &(recording){tape, network, CANDIDATES[c].name, blend->input_scale, links});
        sum = sum ? kith_mix(tape, 1, sum, weight, logits) : kith_times(tape, weight, logits);
    }
    if (sum) return sum;
    tape->absent = BLEND;
    return &tape->placeholder;
}
