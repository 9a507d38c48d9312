/* What every model of text leaves behind: for each word, its effect on each class. A document's
 * logits are a bias plus the weighted effects of its words. So a new document is scored just as a
 * fitted one is, without the graph, and its reasons are exact. */
#ifndef KITH_MODELS_TEXT_EFFECTS_H
#define KITH_MODELS_TEXT_EFFECTS_H

#include "models/model.h"

/* The ways in which a word reaches a document. With t its kith_word_weight, and the document's
 * degree d = 1 + the sum of t, a word weighs: */
typedef enum {
    KITH_BY_LINK,      /* t / sqrt(d) */
    KITH_BY_SELF_LOOP, /* t / sqrt(d)^3: along the link, and then from the document to itself */
    KITH_BY_PRESENCE,  /* t, in a vector of length 1 */
    KITH_ROUTES
} kith_route;

typedef struct {
    kith_route first;
    int32_t count;
} kith_routes;

/* The examples' weights: a column for each route and word. Check arena->failed. */
kith_sparse_matrix kith_weigh_words(kith_arena *arena, const kith_model_data *data,
                                    const kith_examples *examples, kith_routes routes);

/* Adds `share` of some effects, which have a row for each route and word, to those in `fitted`.
 * `bias` may be NULL. */
kith_status kith_add_effects(const kith_model_data *data, kith_routes routes,
                             const kith_matrix *effects, const float *bias, float share,
                             kith_store *fitted, kith_error *error);

/* What a fit chose, for summary.json. */
typedef enum {
    KITH_SGC_DECAY,
    KITH_LR_DECAY,
    KITH_TEXT_LAYERS,
    KITH_TEXT_EPOCHS,
    KITH_TEXT_FACTS
} kith_text_fact;
kith_status kith_note_text_fact(kith_store *fitted, kith_text_fact fact, double value,
                                kith_error *error);

kith_status kith_score_text(const kith_model *model, const kith_model_data *data,
                            const kith_store *fitted, int32_t class_count, const kith_query *query,
                            float *logits, const kith_monitor *monitor, kith_error *error);
kith_status kith_attribute_text(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t class_count,
                                const kith_query *query, const kith_attribution *out,
                                const kith_monitor *monitor, kith_error *error);
json_t *kith_describe_text(const kith_store *fitted);

/* The rest of a kith_model. */
#define KITH_TEXT_MODEL                                                                            \
    .takes_sparse = true, .score = kith_score_text, .attribute = kith_attribute_text,              \
    .describe = kith_describe_text

#endif
