/* The default model on the user's graph, and for sparse features. Its logits are a sum of three
 * parts, of which any may be absent: networks, the table's own default model, and the votes of a
 * node's neighbours. The method is in docs/networks.md. */
#include "base/error.h"
#include "models/auto/attribute.h"
#include "models/auto/formula.h"
#include "models/auto/learn.h"
#include "models/trust/candidates.h"
#include "models/trust/contest.h"
#include "models/trust/places.h"
#include "models/trust/votes.h"

static kith_status prepare(const kith_model_data *data, const kith_model_settings *settings,
                           kith_store *prepared, const kith_monitor *monitor, kith_error *error) {
    if (data->own_graph)
        KITH_TRY(kith_prepare_places(data->graph, settings->seed, prepared, monitor, error));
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

    bool has_networks;
    float columns_weight;
    const float *constants;
    kith_matrix votes;
    kith_arena arena;
    float *part, *sum; /* for the query's logits, and for one row's */
} parts;

static kith_status load(parts *self, kith_error *error) {
    const kith_trust_blend *blend = kith_stored_trust(self->fitted);
    self->constants = kith_store_get(self->fitted, KITH_TRUST_CONSTANTS, KITH_FLOAT, self->classes);
    self->votes = kith_store_get_matrix(self->fitted, KITH_TRUST_VOTES, self->data->features->rows,
                                        self->classes);
    if (!blend || !self->constants || kith_trusts_voters(blend) != (self->votes.values != NULL) ||
        (self->votes.values && !self->data->graph))
        return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: its blend is not valid");
    self->has_networks = kith_trusts_networks(blend);
    self->columns_weight = blend->weights[KITH_COLUMNS];
    self->part = KITH_NEW(&self->arena, float, (int64_t)self->query->count * self->classes);
    self->sum = KITH_NEW(&self->arena, float, kith_padded(self->classes));
    return self->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status add_up(parts *self, float *logits, kith_error *error) {
    const int64_t cells = (int64_t)self->query->count * self->classes;
    KITH_TRY(load(self, error));
    memset(logits, 0, (size_t)cells * sizeof *logits);
    if (self->has_networks)
        KITH_TRY(kith_neural_score(self->model, self->data, self->fitted, self->classes,
                                   self->query, logits, self->monitor, error));
    if (self->columns_weight != 0) {
        const kith_model_data table = kith_table_alone(self->data);
        KITH_TRY(kith_score_formulas(NULL, &table, self->fitted, self->classes, self->query,
                                     self->part, self->monitor, error));
        kith_dense()->add_scaled(cells, self->columns_weight, self->part, logits);
    }
    if (self->votes.values)
        kith_count_votes(&self->votes, self->data->graph, self->query, self->sum, logits);
    for (int64_t i = 0; i < cells; i++) logits[i] += self->constants[i % self->classes];
    return KITH_OK;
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
    if (self->has_networks) /* first, as it needs the matrices zeroed */
        KITH_TRY(kith_neural_attribute(self->model, self->data, self->fitted, self->classes,
                                       self->query, out, self->monitor, error));
    if (self->votes.values && out->links) {
        kith_count_votes(&self->votes, self->data->graph, self->query, self->sum, self->part);
        for (int64_t i = 0; i < count; i++)
            out->links[i] =
                kith_dense()->dot(classes, self->part + i * classes, out->contrasts + i * classes);
    }
    if (self->columns_weight == 0) return KITH_OK;
    /* Similar rows are found by a row's own values, so nothing here came through the links. */
    for (int64_t i = 0; i < count * classes; i++)
        self->part[i] = self->columns_weight * out->contrasts[i];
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
