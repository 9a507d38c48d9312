#include "models/text/effects.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "eval/folds.h"
#include "io/json.h"
#include "kernels/dense.h"

static const char RARITIES[] = "text.rarities", BIAS[] = "text.bias", TYPICAL[] = "text.typical",
                  FACTS[] = "text.facts";
static const char *const EFFECTS[KITH_ROUTES] = {"text.by_link", "text.by_self_loop",
                                                 "text.by_presence"};

/* Fewer held-out documents would choose by noise. They are a tenth of the labels, or up to a fifth.
 */
enum { FEWEST_HELD_OUT = 40, AMPLE_HELD_OUT = 500, FEWEST_FOLDS = 5, MOST_FOLDS = 10 };

/* The bias offsets what the words of an ordinary document add up to, and would make an empty one
 * look sure. So below this share of the mean count of words, it gives way to the mean logits. */
static const double SHORT_TEXT = 0.1;

typedef struct {
    kith_sparse_row counts;
    const float *rarities;
    float factors[KITH_ROUTES];
} document;

static float weight_of(const document *text, int32_t i, int32_t route) {
    return kith_word_weight(text->counts.values[i], text->rarities[text->counts.indices[i]]) *
           text->factors[route];
}

static document document_at(const kith_sparse_matrix *counts, int32_t row, const float *rarities) {
    document text = {kith_sparse_row_of(counts, row), rarities, {1, 1, 1}};
    double degree = 1, squares = 1e-12;
    for (int32_t i = 0; i < text.counts.count; i++) {
        const double weight = weight_of(&text, i, KITH_BY_LINK);
        degree += weight;
        squares += weight * weight;
    }
    text.factors[KITH_BY_LINK] = (float)(1 / sqrt(degree));
    text.factors[KITH_BY_SELF_LOOP] = (float)(1 / sqrt(degree) / degree);
    text.factors[KITH_BY_PRESENCE] = (float)(1 / sqrt(squares));
    return text;
}

kith_sparse_matrix kith_weigh_words(kith_arena *arena, const kith_model_data *data,
                                    const kith_examples *examples, kith_routes routes) {
    const int32_t words = data->sparse->columns;
    int64_t entries = 0;
    for (int32_t e = 0; e < examples->count; e++)
        entries += kith_sparse_row_of(data->sparse, examples->rows[e]).count;
    const kith_sparse_matrix weights =
        kith_new_sparse(arena, examples->count, routes.count * words, routes.count * entries);
    for (int64_t e = 0, at = 0; e < examples->count && !arena->failed; e++) {
        const document text = document_at(data->sparse, examples->rows[e], data->words->rarities);
        for (int32_t r = 0; r < routes.count; r++)
            for (int32_t i = 0; i < text.counts.count; i++, at++) {
                weights.indices[at] = r * words + text.counts.indices[i];
                weights.values[at] = weight_of(&text, i, (int32_t)routes.first + r);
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
    double *totals = KITH_ALLOCATE(double, routes.count * counts->columns);
    if (!totals) return false;
    for (int32_t row = 0; row < counts->rows; row++) {
        const document text = document_at(counts, row, data->words->rarities);
        for (int32_t r = 0; r < routes.count; r++)
            for (int32_t i = 0; i < text.counts.count; i++)
                totals[r * counts->columns + text.counts.indices[i]] +=
                    weight_of(&text, i, (int32_t)routes.first + r);
    }
    for (int32_t i = 0; i < routes.count * counts->columns; i++)
        kith_dense()->add_scaled(effects->columns, (float)(share * totals[i] / counts->rows),
                                 kith_row(effects, i), sums);
    free(totals);
    return true;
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

static kith_examples pick(const kith_examples *all, const int32_t *folds, bool first_fold,
                          kith_arena *arena) {
    int32_t *rows = KITH_NEW(arena, int32_t, all->count),
            *classes = KITH_NEW(arena, int32_t, all->count), count = 0;
    for (int32_t i = 0; i < all->count && !arena->failed; i++) {
        if ((folds[i] == 0) != first_fold) continue;
        rows[count] = all->rows[i];
        classes[count++] = all->classes[i];
    }
    return (kith_examples){count, rows, classes};
}

kith_status kith_hold_out(const kith_labels *labels, uint64_t seed, kith_arena *arena,
                          kith_labels *out, kith_error *error) {
    const kith_examples *train = &labels->train;
    *out = *labels;
    if (labels->val.count >= FEWEST_HELD_OUT) return KITH_OK;
    out->val = (kith_examples){0};
    if (train->count < FEWEST_FOLDS * FEWEST_HELD_OUT) return KITH_OK;
    int32_t *folds = KITH_NEW(arena, int32_t, train->count);
    if (!folds) return kith_out_of_memory(error);
    const int64_t fold_count =
        kith_min(kith_max(train->count / AMPLE_HELD_OUT, FEWEST_FOLDS), MOST_FOLDS);
    KITH_TRY(kith_assign_folds(train, labels->class_count, (int32_t)fold_count,
                               kith_derive_named(seed, "held-out documents"), folds, error));
    const kith_labels split = {labels->class_count, pick(train, folds, false, arena),
                               pick(train, folds, true, arena)};
    if (arena->failed) return kith_out_of_memory(error);
    /* One large group may fill the fold. */
    if (split.val.count >= FEWEST_HELD_OUT / 2 && split.val.count <= split.train.count)
        *out = split;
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
} lexicon;

static kith_status load(const kith_model_data *data, const kith_store *fitted, int64_t classes,
                        lexicon *out, kith_error *error) {
    const int64_t words = kith_feature_count(data);
    *out = (lexicon){classes, kith_store_get(fitted, RARITIES, KITH_FLOAT, words),
                     kith_store_get(fitted, BIAS, KITH_FLOAT, classes),
                     kith_store_get(fitted, TYPICAL, KITH_FLOAT, classes)};
    for (int32_t r = 0; r < KITH_ROUTES; r++)
        out->effects[r] = kith_store_get(fitted, EFFECTS[r], KITH_FLOAT, words * classes);
    if (data->sparse && out->rarities && out->bias && out->typical) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: its words have no effects");
}

static document asked_of(const kith_model_data *data, const kith_query *query, int32_t i,
                         const lexicon *known) {
    return document_at(query->members ? data->sparse : query->sparse_guests,
                       query->members ? query->members[i] : i, known->rarities);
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
            text.counts.count < enough ? (float)(1 - text.counts.count / enough) : 0;
        for (int32_t k = 0; k < class_count; k++)
            logits[k] = known.bias[k] + lacking * known.typical[k];
        for (int32_t r = 0; r < KITH_ROUTES; r++)
            for (int32_t i = 0; known.effects[r] && i < text.counts.count; i++) {
                const float weight = weight_of(&text, i, r),
                            *effect = known.effects[r] + text.counts.indices[i] * known.classes;
#pragma omp simd
                for (int32_t k = 0; k < class_count; k++) logits[k] += weight * effect[k];
            }
    }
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
            for (int32_t i = 0; known.effects[r] && i < text.counts.count; i++) {
                const int32_t word = text.counts.indices[i];
                kith_row(&out->own, q)[word] +=
                    weight_of(&text, i, r) *
                    kith_dense()->dot(class_count, contrast,
                                      known.effects[r] + word * known.classes);
            }
    }
    return KITH_OK;
}
