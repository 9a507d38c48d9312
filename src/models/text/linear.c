/* The linear models of text: SGC (Wu et al. 2019), TF-IDF with logistic regression, and their mean.
 * docs/text.md has the method. */
#include <math.h>

#include "base/error.h"
#include "base/tasks.h"
#include "kernels/dense.h"
#include "kernels/sparse_product.h"
#include "models/text/logistic.h"

static const char SCALES[] = "text.scales";
enum { NODES_PER_TASK = 64 };
/* From this many labels on, a document's column weighs double. With fewer, that does harm. */
enum { MANY_LABELS = 200 };

/* SGC's features are a document's row of the squared, normalised graph: a column for each node. */

typedef struct {
    const kith_word_graph *words;
    float *scales;
} scaler;

/* A document's feature in the column of `node`, over the node's root. `near` holds the node's
 * links, each times the square of the other end's root. */
static float feature_of(const kith_word_graph *words, int32_t document, const float *near) {
    const kith_sparse_matrix links = kith_first_nodes(words, words->graph.rows);
    const kith_sparse_row row = kith_sparse_row_of(&links, document);
    float sum = near[document];
#pragma omp simd reduction(+ : sum)
    for (int32_t i = 0; i < row.count; i++) sum += row.values[i] * near[row.indices[i]];
    return sum * words->roots[document];
}

/* A column is divided by its largest value in the documents at its node: the holders of a word, or
 * the document itself. */
static kith_status scale_some(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const scaler *self = user;
    const kith_word_graph *words = self->words;
    const kith_sparse_matrix links = kith_first_nodes(words, words->graph.rows);
    const float *roots = words->roots;
    float *near = scratch;
    for (int32_t node = (int32_t)task * NODES_PER_TASK;
         node < kith_min((task + 1) * NODES_PER_TASK, links.rows); node++) {
        const kith_sparse_row row = kith_sparse_row_of(&links, node);
        near[node] = roots[node] * roots[node];
        for (int32_t i = 0; i < row.count; i++)
            near[row.indices[i]] = row.values[i] * roots[row.indices[i]] * roots[row.indices[i]];
        float largest = node < words->words ? 0 : feature_of(words, node, near);
        for (int32_t i = row.count - 1; i >= 0 && row.indices[i] >= words->words; i--)
            largest = fmaxf(largest, feature_of(words, row.indices[i], near));
        self->scales[node] = 1 / largest;
        near[node] = 0;
        for (int32_t i = 0; i < row.count; i++) near[row.indices[i]] = 0;
    }
    return KITH_OK;
}

static kith_status prepare(const kith_model_data *data, const kith_model_settings *settings,
                           kith_store *prepared, const kith_monitor *monitor, kith_error *error) {
    (void)settings;
    const int32_t nodes = data->words->graph.rows;
    scaler self = {data->words, kith_store_add(prepared, SCALES, KITH_FLOAT, nodes)};
    if (!self.scales) return kith_out_of_memory(error);
    const kith_tasks tasks = {kith_pieces(nodes, NODES_PER_TASK), scale_some, &self,
                              (size_t)nodes * sizeof(float), "scaling"};
    return kith_run_tasks(&tasks, monitor, error);
}

typedef struct {
    kith_word_map map; /* first, so that a pointer to it leads back here */
    const kith_word_graph *words;
    const float *scales; /* each with its node's root in it */
    kith_matrix nodes;   /* scratch */
    float document_weight;
} graph_map;

static float scale_of(const graph_map *self, int32_t node) {
    return self->scales[node] * (node < self->words->words ? 1 : self->document_weight);
}

/* to = factor x (a + b), for one row. `b` may be NULL. */
static void scale_sum(int32_t count, float factor, const float *a, const float *b, float *to) {
#pragma omp simd
    for (int32_t k = 0; k < count; k++) to[k] = factor * (b ? a[k] + b[k] : a[k]);
}

static void expand(const kith_word_map *map, const kith_matrix *parameters,
                   const kith_matrix *effects) {
    const graph_map *self = (const graph_map *)map;
    const int32_t words = self->words->words, width = effects->columns;
    const kith_sparse_matrix links = kith_first_nodes(self->words, words);
    for (int32_t n = 0; n < self->nodes.rows; n++)
        scale_sum(width, scale_of(self, n), kith_row(parameters, n), NULL,
                  kith_row(&self->nodes, n));
    kith_multiply_sparse(&links, &self->nodes, effects);
    for (int32_t w = 0; w < words; w++) {
        const float root = self->words->roots[w], *own = kith_row(&self->nodes, w);
        scale_sum(width, root * root, kith_row(effects, w), own, kith_row(effects, w));
        scale_sum(width, 1, own, NULL, kith_row(effects, words + w));
    }
}

static void contract(const kith_word_map *map, const kith_matrix *effects,
                     const kith_matrix *parameters) {
    const graph_map *self = (const graph_map *)map;
    const int32_t words = self->words->words, width = effects->columns;
    const kith_sparse_matrix links = kith_first_nodes(self->words, self->nodes.rows);
    for (int32_t n = 0; n < self->nodes.rows; n++) {
        const float root = n < words ? self->words->roots[n] : 0;
        scale_sum(width, root * root, kith_row(effects, n < words ? n : 0), NULL,
                  kith_row(&self->nodes, n));
    }
    kith_multiply_sparse(&links, &self->nodes, parameters);
    for (int32_t n = 0; n < self->nodes.rows; n++) {
        float *row = kith_row(parameters, n);
        if (n < words) scale_sum(width, 1, row, kith_row(effects, words + n), row);
        scale_sum(width, scale_of(self, n), row, kith_row(&self->nodes, n), row);
    }
}

/* The shares of the two in a model. */
typedef struct {
    float sgc, lr;
} blend;

static kith_status fit_sgc(const kith_model_data *data, const kith_labels *labels, uint64_t seed,
                           float share, kith_store *fitted, const kith_monitor *monitor,
                           kith_error *error) {
    const int32_t nodes = data->words->graph.rows;
    kith_arena arena = {0};
    const graph_map map = {{{KITH_BY_LINK, 2},
                            nodes,
                            expand,
                            contract,
                            .strongest_penalty = 16,
                            .usual_penalty = 1,
                            KITH_SGC_DECAY},
                           data->words,
                           kith_store_get(data->prepared, SCALES, KITH_FLOAT, nodes),
                           kith_new_class_matrix(&arena, nodes, labels->class_count),
                           labels->train.count < MANY_LABELS ? 1 : 2};
    const kith_status status = arena.failed ? kith_out_of_memory(error)
                                            : kith_fit_word_map(&map.map, data, labels, seed, share,
                                                                fitted, monitor, error);
    kith_arena_free(&arena);
    return status;
}

static kith_status fit(const kith_model *model, const kith_model_data *data,
                       const kith_labels *labels, const kith_model_settings *settings,
                       kith_store *fitted, const kith_monitor *monitor, kith_error *error) {
    const blend *shares = model->details;
    const kith_word_map plain = {{KITH_BY_PRESENCE, 1},
                                 data->sparse->columns,
                                 .strongest_penalty = 1,
                                 .usual_penalty = 1.0 / 16,
                                 KITH_LR_DECAY};
    if (shares->sgc > 0)
        KITH_TRY(fit_sgc(data, labels, settings->seed, shares->sgc, fitted, monitor, error));
    return shares->lr > 0 ? kith_fit_word_map(&plain, data, labels, settings->seed, shares->lr,
                                              fitted, monitor, error)
                          : KITH_OK;
}

const kith_model kith_text_auto = {.name = "auto",
                                   .summary = "the mean of sgc and lr on the words",
                                   .details = &(const blend){0.5f, 0.5f},
                                   .prepare = prepare,
                                   .has_no_epochs = true,
                                   .fit = fit,
                                   KITH_TEXT_MODEL};

const kith_model kith_text_sgc = {
    .name = "sgc",
    .summary = "simple graph convolution on the graph of words and documents",
    .details = &(const blend){.sgc = 1},
    .prepare = prepare,
    .has_no_epochs = true,
    .fit = fit,
    KITH_TEXT_MODEL};

const kith_model kith_text_lr = {.name = "lr",
                                 .summary = "logistic regression on TF-IDF weights of the words",
                                 .reads_words_alone = true,
                                 .details = &(const blend){.lr = 1},
                                 .has_no_epochs = true,
                                 .fit = fit,
                                 KITH_TEXT_MODEL};
