/* Deep Graph Infomax (Velickovic et al. 2019). An encoder learns without labels to tell the cohort
 * from one whose rows are shuffled over the same graph. The labels then train a linear classifier.
 */
#include "models/neural.h"
#include "nn/ops/infomax.h"
#include "nn/ops/sampling.h"

/* The authors halve the width on their largest graph. Its many rows also give a steady gradient,
 * so fewer and longer steps serve. */
enum { MANY_ROWS = 10000, WIDEST_FOR_MANY = 256 };
static const kith_training for_few_rows = {
    .epochs = 1000, .rate = 0.001f, .rule = KITH_BEST_TRAINING_LOSS, .patience = 20};
static const kith_training for_many_rows = {
    .epochs = 100, .rate = 0.003f, .rule = KITH_BEST_TRAINING_LOSS, .patience = 20};

typedef struct {
    kith_tensor *weights, *bias, *slope;
} encoder;

/* Learned, until prepare() has left it. */
static kith_tensor *encoder_part(kith_tape *tape, const kith_network *network, const char *name,
                                 int32_t rows, int32_t columns, kith_start start) {
    return network->prepared ? kith_constant(tape, network->prepared, name, rows, columns)
                             : kith_parameter(tape, name, rows, columns, start);
}

static encoder make_encoder(kith_tape *tape, const kith_network *network, int32_t inputs) {
    const bool many = tape->view.population.features->rows > MANY_ROWS;
    const int32_t d =
        (int32_t)(many ? kith_min(network->hidden, WIDEST_FOR_MANY) : network->hidden);
    encoder made;
    made.weights =
        encoder_part(tape, network, "encoder.weights", inputs, d, kith_glorot(inputs, inputs, d));
    made.bias = encoder_part(tape, network, "encoder.bias", 1, d, (kith_start){0});
    made.slope =
        encoder_part(tape, network, "encoder.slope", 1, 1, (kith_start){1, .centre = 0.25});
    return made;
}

static kith_tensor *encode(kith_tape *tape, const encoder *parts, kith_tensor *projected) {
    kith_tensor *links = kith_link_weights(tape, kith_tape_links(tape));
    return kith_sloped_relu(tape, kith_spread_by_head(tape, links, projected, parts->bias),
                            parts->slope);
}

/* Shuffling the features' rows is shuffling their projections, which are made once. */
static void add_contrast(kith_tape *tape, const encoder *parts, kith_tensor *projected,
                         kith_tensor *z) {
    const int32_t d = z->columns;
    kith_tensor *form = kith_parameter(tape, "critic.form", d, d, kith_glorot(d, d * d, d));
    kith_tensor *offset = kith_parameter(tape, "critic.offset", 1, 1, (kith_start){0});
    kith_tensor *direction = kith_shared_product(tape, kith_summarise(tape, z), form);
    kith_add_loss(kith_discriminate(tape, z, direction, offset, true), 0.5f);
    kith_tensor *shuffled = encode(tape, parts, kith_shuffle_rows(tape, projected));
    kith_add_loss(kith_discriminate(tape, shuffled, direction, offset, false), 0.5f);
}

static kith_tensor *record(kith_tape *tape, const kith_network *network) {
    kith_tensor *x = kith_features(tape);
    const encoder parts = make_encoder(tape, network, x->columns);
    kith_tensor *projected = kith_linear(tape, x, parts.weights);
    kith_tensor *z = encode(tape, &parts, projected);
    if (tape->training && !network->prepared) add_contrast(tape, &parts, projected, z);
    if (network->classes == 0) return z;
    const int32_t d = z->columns, classes = network->classes;
    return kith_linear(tape, z,
                       kith_parameter(tape, "output", d + 1, classes, kith_glorot(d, d, classes)));
}

/* The published rate of 0.01 leaves the classifier far from its fit. */
static const kith_recipe published = {
    .hidden = 512,
    .training = {.epochs = 100, .rate = 0.2f, .decay = 1e-4f, .rule = KITH_LAST_EPOCH}};

static const kith_recipe on_tables = {.hidden = 64,
                                      .training = {.epochs = 200, .rate = 0.01f, .decay = 0.01f}};

static kith_status prepare(const kith_model_data *data, const kith_model_settings *settings,
                           kith_store *prepared, const kith_monitor *monitor, kith_error *error) {
    const kith_recipe *recipe = data->sparse && !settings->paper ? &published : &on_tables;
    const kith_network network = {record, .hidden = recipe->hidden};
    const kith_population cohort = {data->features, data->graph, .sparse = data->sparse};
    const kith_training training =
        kith_as_asked(data->features->rows > MANY_ROWS ? for_many_rows : for_few_rows, settings);
    return kith_train(&network, &cohort, &(kith_labels){0}, &training, prepared, &(kith_trained){0},
                      monitor, error);
}

const kith_model kith_dgi = {
    .name = "dgi",
    .summary = "Deep Graph Infomax: a linear model of features learned without labels",
    .uses_graph = true,
    .prepare = prepare,
    KITH_NEURAL(record, .hops = 1, .published = &published, .on_tables = &on_tables)};
