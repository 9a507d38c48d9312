#include "models/text/effects.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/json.h"
#include "kernels/dense.h"

static const char RARITIES[] = "text.rarities", BIAS[] = "text.bias", TYPICAL[] = "text.typical",
                  FACTS[] = "text.facts";
static const char *const EFFECTS[KITH_ROUTES] = {"text.by_link", "text.by_self_loop",
                                                 "text.by_presence"};

/* The bias offsets what the words of an ordinary document add up to, and would make an empty one
 * look sure. So below this share of the mean count of words, it gives way to the mean logits. */
static const double SHORT_TEXT = 0.1;

/* A word's weight on a route is its value in `words` times the route's factor. */
typedef struct {
    kith_sparse_row words;
    float factors[KITH_ROUTES];
} document;

/* `room` takes a number for each of its words. */
static document document_at(const kith_sparse_matrix *counts, int32_t row, const float *rarities,
                            float *room) {
    const kith_sparse_row words = kith_sparse_row_of(counts, row);
    double degree = 1, squares = 1e-12;
    for (int32_t i = 0; i < words.count; i++) {
        const double weight = room[i] =
            kith_word_weight(words.values[i], rarities[words.indices[i]]);
        degree += weight;
        squares += weight * weight;
    }
    return (document){{words.count, words.indices, room},
                      {[KITH_BY_LINK] = (float)(1 / sqrt(degree)),
                       [KITH_BY_SELF_LOOP] = (float)(1 / sqrt(degree) / degree),
                       [KITH_BY_PRESENCE] = (float)(1 / sqrt(squares))}};
}

kith_sparse_matrix kith_weigh_words(kith_arena *arena, const kith_model_data *data,
                                    const kith_examples *examples, kith_routes routes) {
    const int32_t words = data->sparse->columns;
    int64_t entries = 0;
    for (int32_t e = 0; e < examples->count; e++)
        entries += kith_sparse_row_of(data->sparse, examples->rows[e]).count;
    const kith_sparse_matrix weights =
        kith_new_sparse(arena, examples->count, routes.count * words, routes.count * entries);
    float *room = KITH_NEW(arena, float, words);
    for (int64_t e = 0, at = 0; e < examples->count && !arena->failed; e++) {
        const document text =
            document_at(data->sparse, examples->rows[e], data->words->rarities, room);
        for (int32_t r = 0; r < routes.count; r++)
            for (int32_t i = 0; i < text.words.count; i++, at++) {
                weights.indices[at] = r * words + text.words.indices[i];
                weights.values[at] = text.words.values[i] * text.factors[routes.first + r];
            }
        weights.offsets[e + 1] = at;
    }
    return weights;
}

static void *find_or_add(kith_store *store, const char *name, kith_item_type type, int64_t count) {
    void *items = kith_store_get(store, name, type, count);
    return items ? items : kith_store_add(store, name, type, count);
}

/* Adds `share` of the cohort's mean logits, without the bias. False when out of memory. */
static bool add_mean_effects(const kith_model_data *data, kith_routes routes,
                             const kith_matrix *effects, float share, float *sums) {
    const kith_sparse_matrix *counts = data->sparse;
    kith_arena arena = {0};
    double *totals = KITH_NEW(&arena, double, routes.count * counts->columns);
    float *room = KITH_NEW(&arena, float, counts->columns);
    const bool done = !arena.failed;
    for (int32_t row = 0; done && row < counts->rows; row++) {
        const document text = document_at(counts, row, data->words->rarities, room);
        for (int32_t r = 0; r < routes.count; r++)
            for (int32_t i = 0; i < text.words.count; i++)
                totals[r * counts->columns + text.words.indices[i]] +=
                    text.words.values[i] * text.factors[routes.first + r];
    }
    for (int32_t i = 0; done && i < routes.count * counts->columns; i++)
        for (int32_t k = 0; k < effects->columns; k++)
            sums[k] += (float)(share * totals[i] / counts->rows) * kith_row(effects, i)[k];
    kith_arena_free(&arena);
    return done;
}

kith_status kith_add_effects(const kith_model_data *data, kith_routes routes,
                             const kith_matrix *effects, const float *bias, float share,
                             kith_store *fitted, kith_error *error) {
    const int64_t words = data->sparse->columns, classes = effects->columns;
    float *rarities = find_or_add(fitted, RARITIES, KITH_FLOAT, words),
          *biases = find_or_add(fitted, BIAS, KITH_FLOAT, classes);
    float *typical = find_or_add(fitted, TYPICAL, KITH_FLOAT, classes);
    if (!rarities || !biases || !typical ||
        !add_mean_effects(data, routes, effects, share, typical))
        return kith_out_of_memory(error);
    memcpy(rarities, data->words->rarities, (size_t)words * sizeof *rarities);
    for (int64_t k = 0; bias && k < classes; k++) biases[k] += share * bias[k];
    for (int32_t r = 0; r < routes.count; r++) {
        float *kept = find_or_add(fitted, EFFECTS[routes.first + r], KITH_FLOAT, words * classes);
        if (!kept) return kith_out_of_memory(error);
        for (int64_t w = 0; w < words; w++)
            for (int64_t k = 0; k < classes; k++)
                kept[w * classes + k] += share * kith_row(effects, r * words + w)[k];
    }
    return KITH_OK;
}

kith_status kith_note_text_fact(kith_store *fitted, kith_text_fact fact, double value,
                                kith_error *error) {
    double *facts = find_or_add(fitted, FACTS, KITH_DOUBLE, KITH_TEXT_FACTS);
    if (!facts) return kith_out_of_memory(error);
    facts[fact] = value;
    return KITH_OK;
}

json_t *kith_describe_text(const kith_store *fitted) {
    static const char *const NAMES[KITH_TEXT_FACTS] = {"sgc_weight_decay", "lr_weight_decay",
                                                       "layers", "epochs"};
    const double *facts = kith_store_get(fitted, FACTS, KITH_DOUBLE, KITH_TEXT_FACTS);
    json_t *object = json_object();
    for (int32_t i = 0; facts && i < KITH_TEXT_FACTS; i++) {
        if (!(facts[i] > 0 && facts[i] < INT32_MAX)) continue;
        json_t *value =
            i < KITH_TEXT_LAYERS ? kith_json_number(facts[i]) : kith_json_count(facts[i]);
        if (json_object_set_new(object, NAMES[i], value) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}

typedef struct {
    int64_t classes;
    const float *rarities, *bias;
    const float *typical;              /* the mean logits, less the bias */
    const float *effects[KITH_ROUTES]; /* words x classes; NULL for a route that the model lacks */
    float *room;                       /* for document_at(); the caller frees it */
} lexicon;

static kith_status load(const kith_model_data *data, const kith_store *fitted, int64_t classes,
                        lexicon *out, kith_error *error) {
    const int64_t words = kith_feature_count(data);
    *out = (lexicon){classes, kith_store_get(fitted, RARITIES, KITH_FLOAT, words),
                     kith_store_get(fitted, BIAS, KITH_FLOAT, classes),
                     kith_store_get(fitted, TYPICAL, KITH_FLOAT, classes)};
    for (int32_t r = 0; r < KITH_ROUTES; r++)
        out->effects[r] = kith_store_get(fitted, EFFECTS[r], KITH_FLOAT, words * classes);
    if (!data->sparse || !out->rarities || !out->bias || !out->typical)
        return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: its words have no effects");
    out->room = KITH_ALLOCATE(float, words);
    return out->room ? KITH_OK : kith_out_of_memory(error);
}

static document asked_of(const kith_model_data *data, const kith_query *query, int32_t i,
                         const lexicon *known) {
    return document_at(query->members ? data->sparse : query->sparse_guests,
                       query->members ? query->members[i] : i, known->rarities, known->room);
}

static void add_words(kith_sparse_row words, float factor, const float *effects, int64_t classes,
                      float *logits) {
    float pair[2] = {0}; /* two classes stay in registers */
    for (int32_t i = 0; i < words.count; i++) {
        const float weight = factor * words.values[i],
                    *effect = effects + words.indices[i] * classes;
        if (classes == 2) {
            pair[0] += weight * effect[0];
            pair[1] += weight * effect[1];
            continue;
        }
#pragma omp simd
        for (int64_t k = 0; k < classes; k++) logits[k] += weight * effect[k];
    }
    logits[0] += pair[0];
    logits[1] += pair[1];
}

kith_status kith_score_text(const kith_model *model, const kith_model_data *data,
                            const kith_store *fitted, int32_t class_count, const kith_query *query,
                            float *logits, const kith_monitor *monitor, kith_error *error) {
    (void)model, (void)monitor;
    lexicon known;
    KITH_TRY(load(data, fitted, class_count, &known, error));
    const double enough = SHORT_TEXT * (double)kith_entry_count(data->sparse) / data->sparse->rows;
    for (int32_t q = 0; q < query->count; q++, logits += class_count) {
        const document text = asked_of(data, query, q, &known);
        const float lacking =
            text.words.count < enough ? (float)(1 - text.words.count / enough) : 0;
        for (int32_t k = 0; k < class_count; k++)
            logits[k] = known.bias[k] + lacking * known.typical[k];
        for (int32_t r = 0; r < KITH_ROUTES; r++)
            if (known.effects[r])
                add_words(text.words, text.factors[r], known.effects[r], class_count, logits);
    }
    free(known.room);
    return KITH_OK;
}

/* Against an empty document: a word that is absent is no reason. */
kith_status kith_attribute_text(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t class_count,
                                const kith_query *query, const kith_attribution *out,
                                const kith_monitor *monitor, kith_error *error) {
    (void)model, (void)monitor;
    lexicon known;
    KITH_TRY(load(data, fitted, class_count, &known, error));
    for (int32_t q = 0; q < query->count; q++) {
        const document text = asked_of(data, query, q, &known);
        const float *contrast = out->contrasts + q * known.classes;
        for (int32_t r = 0; r < KITH_ROUTES; r++)
            for (int32_t i = 0; known.effects[r] && i < text.words.count; i++) {
                const int32_t word = text.words.indices[i];
                kith_row(&out->own, q)[word] +=
                    text.words.values[i] * text.factors[r] *
                    kith_dense()->dot(class_count, contrast,
                                      known.effects[r] + word * known.classes);
            }
    }
    free(known.room);
    return KITH_OK;
}
