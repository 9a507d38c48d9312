/* What the neural models share. Each supplies only the function that records its layers. */
#ifndef KITH_MODELS_NEURAL_H
#define KITH_MODELS_NEURAL_H

#include "models/model.h"
#include "models/recipe.h"
#include "nn/ops.h"
#include "nn/probe.h"

typedef struct {
    kith_tensor *(*record)(kith_tape *tape, const kith_network *network);
    int32_t hops;        /* how many links a layer reaches across; without layers, the network */
    int32_t near_rows;   /* if not 0, so few rows around a patient are enough for its reasons */
    bool linear;         /* a logistic regression, which by default shrinks by the label count */
    bool reads_labelled; /* whether network->labelled is needed, and so stored */
    /* Its settings for sparse features, and for a table's columns. NULL takes common ones, and so
     * does --preset paper, but for the width, heads, depth and dropout of `on_tables`. */
    const kith_recipe *published, *on_tables;
} kith_architecture;

kith_status kith_neural_fit(const kith_model *model, const kith_model_data *data,
                            const kith_labels *labels, const kith_model_settings *settings,
                            kith_store *fitted, const kith_monitor *monitor, kith_error *error);
kith_status kith_neural_score(const kith_model *model, const kith_model_data *data,
                              const kith_store *fitted, int32_t class_count,
                              const kith_query *query, float *logits, const kith_monitor *monitor,
                              kith_error *error);
kith_status kith_neural_attribute(const kith_model *model, const kith_model_data *data,
                                  const kith_store *fitted, int32_t class_count,
                                  const kith_query *query, const kith_attribution *out,
                                  const kith_monitor *monitor, kith_error *error);
json_t *kith_neural_describe(const kith_store *fitted);

/* A training with the seed and any exact count of epochs that the settings ask for. */
kith_training kith_as_asked(kith_training training, const kith_model_settings *settings);

/* What a fit stores beside the parameters. `layers` is 0 for the default. */
kith_status kith_store_network(const kith_model *model, const kith_examples *train, bool published,
                               int32_t layers, kith_store *fitted, kith_error *error);

/* A fitted model, ready for probes. Start `frozen` from {0}. */
kith_status kith_neural_freeze(const kith_model *model, const kith_model_data *data,
                               const kith_store *fitted, int32_t class_count, kith_frozen *frozen,
                               const kith_monitor *monitor, kith_error *error);

/* The cohort with some of a query's rows (NULL: the first `count`) as its guests. A member becomes
 * a guest with the same values and neighbours, and so the same logits. Check arena->failed. */
kith_population kith_as_guests(kith_arena *arena, const kith_population *cohort,
                               const kith_query *query, const int32_t *chosen, int32_t count);

/* The rest of a kith_model, from the fields of a kith_architecture. */
#define KITH_NEURAL(...)                                                                           \
    .details = &(const kith_architecture){__VA_ARGS__}, .takes_sparse = true,                      \
    .fit = kith_neural_fit, .score = kith_neural_score, .attribute = kith_neural_attribute,        \
    .describe = kith_neural_describe

/* A dense layer with a bias, under one name. */
static inline kith_tensor *kith_dense_layer(kith_tape *tape, const char *name, kith_tensor *x,
                                            int32_t outputs) {
    return kith_linear(tape, x, kith_affine(tape, name, x->columns, outputs));
}

/* x spread along the links, times `weights`. Spreading comes first, which makes a first layer's
 * spread a constant. Sparse features would have to be written out for that, so they do not. */
static inline kith_tensor *kith_convolve(kith_tape *tape, kith_tensor *links, kith_tensor *x,
                                         kith_tensor *weights) {
    return x->entries ? kith_spread(tape, links, kith_linear(tape, x, weights))
                      : kith_linear(tape, kith_spread(tape, links, x), weights);
}

/* A dense layer of smooth(x), for a `smooth` that is linear. Sparse features are mostly multiplied
 * first, so that only the outputs are smoothed. Dense ones are smoothed first, which is then done
 * once. */
kith_tensor *kith_smoothed_layer(kith_tape *tape, const char *name, kith_tensor *x,
                                 kith_tensor *(*smooth)(kith_tape *, kith_tensor *),
                                 int32_t outputs);

#endif
