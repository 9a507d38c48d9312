/* The default model on the user's graph, and for sparse features. Its logits are a sum of parts, of
 * which any may be absent: networks, slopes on the features, a table's own default model, and what
 * the links say alone. The method is in docs/networks.md. */
#include "base/error.h"
#include "kernels/sparse_product.h"
#include "models/auto/attribute.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"
#include "models/trust/contest.h"
#include "models/trust/learners.h"
#include "models/trust/networks.h"
#include "models/trust/places.h"
#include "models/trust/probes.h"
#include "models/trust/slopes.h"

enum { PLACE_ROUNDS = 8 };

static kith_status prepare(const kith_model_data *data, const kith_model_settings *settings,
                           kith_store *prepared, const kith_monitor *monitor, kith_error *error) {
    if (data->own_graph) {
        const kith_matrix places = kith_store_add_matrix(prepared, KITH_TRUST_PLACES,
                                                         data->graph->rows, KITH_PLACE_COLUMNS);
        if (!places.values) return kith_out_of_memory(error);
        KITH_TRY(
            kith_find_places(data->graph, PLACE_ROUNDS, settings->seed, &places, monitor, error));
    }
    if (data->sparse) return KITH_OK;
    const kith_model_data table = kith_table_alone(data);
    return kith_prepare_space(&table, settings, prepared, monitor, error);
}

/* A fitted model and a query, with scratch. */
typedef struct {
    const kith_model *model;
    const kith_model_data *data;
    const kith_store *fitted;
    int32_t classes;
    const kith_query *query;
    const kith_monitor *monitor;

    const kith_trust_blend *blend;
    const float *constants;
    bool has_slopes; /* of a table */
    kith_slopes slopes;
    kith_arena arena;
    kith_sparse_matrix means; /* over the links of the query's rows */
    kith_matrix of_links;     /* their logits from the links alone, or 0 */
    float *part;              /* for the query's logits */
} parts;

static kith_status load(parts *self, kith_error *error) {
    const kith_query *query = self->query;
    const kith_csr *links = query->members ? self->data->graph : query->guest_links;
    const int32_t nodes = self->data->features->rows;
    const kith_trust_blend *blend = self->blend = kith_stored_trust(self->fitted);
    const kith_matrix votes =
        kith_store_get_matrix(self->fitted, KITH_TRUST_VOTES, nodes, self->classes);
    const kith_matrix degrees =
        kith_store_get_matrix(self->fitted, KITH_TRUST_DEGREES, 2, self->classes);
    const bool linked = votes.values || degrees.values;
    self->constants = kith_store_get(self->fitted, KITH_TRUST_CONSTANTS, KITH_FLOAT, self->classes);
    self->has_slopes = blend && !self->data->sparse && kith_trusts_slopes(blend);
    if (!blend || !self->constants || kith_trusts_voters(blend) != (votes.values != NULL) ||
        (blend->weights[KITH_DEGREE] > 0) != (degrees.values != NULL) ||
        (linked && !self->data->graph) || (self->data->sparse != NULL) != (blend->sparse != 0) ||
        (self->has_slopes && !kith_load_slopes(self->data, self->fitted, self->classes, query,
                                               &self->arena, &self->slopes)))
        return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: its blend is not valid");
    if (linked || self->has_slopes)
        self->means = kith_mean_links(links, query->members, query->count, nodes, &self->arena);
    self->of_links = kith_new_matrix(&self->arena, query->count, self->classes);
    self->part = KITH_NEW(&self->arena, float, (int64_t)query->count * self->classes);
    if (self->arena.failed) return kith_out_of_memory(error);
    if (votes.values) kith_multiply_sparse(&self->means, &votes, &self->of_links);
    for (int32_t i = 0; degrees.values && i < query->count; i++) {
        const float score = kith_degree_score(kith_sparse_row_of(&self->means, i).count);
        for (int32_t k = 0; k < self->classes; k++)
            kith_row(&self->of_links, i)[k] += score * degrees.values[k] + kith_row(&degrees, 1)[k];
    }
    return KITH_OK;
}

static kith_status add_up(parts *self, float *logits, kith_error *error) {
    const int64_t classes = self->classes, cells = self->query->count * classes;
    KITH_TRY(load(self, error));
    memset(logits, 0, (size_t)cells * sizeof *logits);
    if (kith_trusts_networks(self->blend))
        KITH_TRY(kith_neural_score(self->model, self->data, self->fitted, self->classes,
                                   self->query, logits, self->monitor, error));
    if (self->blend->weights[KITH_COLUMNS] != 0) {
        const kith_model_data table = kith_table_alone(self->data);
        KITH_TRY(kith_score_formulas(NULL, &table, self->fitted, self->classes, self->query,
                                     self->part, self->monitor, error));
        kith_dense()->add_scaled(cells, self->blend->weights[KITH_COLUMNS], self->part, logits);
    }
    const kith_matrix *rest = &self->of_links;
    if (self->has_slopes) kith_score_slopes(&self->slopes, &self->means, rest, &self->arena);
    for (int64_t i = 0; i < rest->rows; i++)
        for (int64_t k = 0; k < classes; k++)
            logits[i * classes + k] += kith_row(rest, i)[k] + self->constants[k];
    return self->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status score(const kith_model *model, const kith_model_data *data,
                         const kith_store *fitted, int32_t class_count, const kith_query *query,
                         float *logits, const kith_monitor *monitor, kith_error *error) {
    parts self = {model, data, fitted, class_count, query, monitor};
    const kith_status status = add_up(&self, logits, error);
    kith_arena_free(&self.arena);
    return status;
}

static kith_status take_apart(parts *self, const kith_attribution *out, kith_error *error) {
    const int64_t classes = self->classes, count = self->query->count;
    KITH_TRY(load(self, error));
    if (kith_trusts_networks(self->blend)) /* first, as it needs the matrices zeroed */
        KITH_TRY(kith_neural_attribute(self->model, self->data, self->fitted, self->classes,
                                       self->query, out, self->monitor, error));
    if (self->has_slopes)
        KITH_TRY(kith_attribute_slopes(&self->slopes, &self->means, out, &self->arena,
                                       self->monitor, error));
    for (int64_t i = 0; out->links && i < count; i++)
        out->links[i] =
            kith_dense()->dot(classes, kith_row(&self->of_links, i), out->contrasts + i * classes);
    const float weight = self->blend->weights[KITH_COLUMNS];
    if (weight == 0) return KITH_OK;
    /* Similar rows are found by a row's own values, so nothing here came through the links. */
    for (int64_t i = 0; i < count * classes; i++) self->part[i] = weight * out->contrasts[i];
    const kith_model_data table = kith_table_alone(self->data);
    return kith_attribute_formulas(NULL, &table, self->fitted, self->classes, self->query,
                                   &(kith_attribution){self->part, out->own, out->own},
                                   self->monitor, error);
}

static kith_status attribute(const kith_model *model, const kith_model_data *data,
                             const kith_store *fitted, int32_t class_count, const kith_query *query,
                             const kith_attribution *out, const kith_monitor *monitor,
                             kith_error *error) {
    parts self = {model, data, fitted, class_count, query, monitor};
    const kith_status status = take_apart(&self, out, error);
    kith_arena_free(&self.arena);
    return status;
}

static json_t *describe(const kith_store *fitted) {
    const kith_trust_blend *blend = kith_stored_trust(fitted);
    const char *names[KITH_TRUST_COUNT];
    double weights[KITH_TRUST_COUNT];
    for (int32_t c = 0; blend && c < KITH_TRUST_COUNT; c++) {
        names[c] = kith_trust_name((kith_trust)c);
        weights[c] = blend->weights[c];
    }
    return kith_describe_blend(blend ? KITH_TRUST_COUNT : 0, names, weights);
}

static const kith_recipe recipe = {.hidden = 64,
                                   .layers = 10,
                                   .dropout = 0.5f,
                                   .training = {.epochs = 100,
                                                .rate = 0.03f,
                                                .decay = 5e-4f,
                                                .rule = KITH_LOSS_AND_ACCURACY,
                                                .patience = 30}};

const kith_model kith_auto_graph = {
    .name = "auto",
    .summary = "models of the features, the links and both, blended as the labels show",
    .uses_graph = true,
    .reads_links_alone = true,
    .takes_directions = true,
    .has_layers = true,
    .takes_sparse = true,
    .details = &(const kith_architecture){kith_record_trusted, .hops = 1, .published = &recipe,
                                          .on_tables = &recipe},
    .prepare = prepare,
    .fit = kith_hold_contest,
    .score = score,
    .attribute = attribute,
    .describe = describe};
