#include "models/auto/formula.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/tasks.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/products.h"

/* Pairs and nodes are stored as 32-bit words. */
enum {
    PAIR_WORDS = sizeof(kith_pair) / sizeof(int32_t),
    NODE_WORDS = sizeof(kith_node) / sizeof(int32_t)
};
enum { BLOCK = 256 };

bool kith_start_formula(kith_formula *formula, int32_t features) {
    const int32_t stride = kith_padded(features);
    float *values = KITH_ALLOCATE(float, (int64_t)stride *KITH_WEIGHT_ROWS);
    *formula = (kith_formula){.weights = {KITH_WEIGHT_ROWS, features, stride, values}};
    return values != NULL;
}

void kith_free_formula(kith_formula *formula) {
    free(formula->weights.values);
    free(formula->pairs);
    free(formula->trees.nodes);
    *formula = (kith_formula){0};
}

bool kith_add_pair(kith_formula *formula, kith_pair pair) {
    kith_pair *pairs =
        kith_grow(formula->pairs, &formula->pair_capacity, formula->pair_count + 1, sizeof pair);
    if (!pairs) return false;
    formula->pairs = pairs;
    pairs[formula->pair_count++] = pair;
    return true;
}

bool kith_add_formula(kith_formula *formula, float weight, const kith_formula *other) {
    kith_add_matrix(weight, &other->weights, &formula->weights);
    for (size_t p = 0; p < other->pair_count; p++) {
        kith_pair pair = other->pairs[p];
        pair.weight *= weight;
        if (!kith_add_pair(formula, pair)) return false;
    }
    kith_node *nodes = kith_add_nodes(&formula->trees, other->trees.count);
    for (size_t n = 0; nodes && n < other->trees.count; n++) {
        nodes[n] = other->trees.nodes[n];
        nodes[n].value *= weight;
    }
    return nodes != NULL;
}

static float sum_terms(const kith_formula *formula, const kith_patients *patients, int32_t row) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *weights = &formula->weights;
    const float *own = kith_row(&patients->own, row), *raw = kith_row(&patients->raw, row);
    float sum =
        kith_row(weights, KITH_CONSTANT)[0] +
        dense->dot(weights->stride, kith_row(weights, KITH_OWN), own) +
        dense->dot(weights->stride, kith_row(weights, KITH_NEAR), kith_row(&patients->near, row));
#pragma omp simd reduction(+ : sum)
    for (int32_t c = 0; c < weights->columns; c++)
        sum += kith_row(weights, KITH_RAW)[c] * kith_clipped(raw[c], KITH_RAW_LIMIT);
    for (size_t p = 0; p < formula->pair_count; p++) {
        const kith_pair *pair = &formula->pairs[p];
        sum += pair->weight * own[pair->first] * own[pair->second];
    }
    return sum;
}

kith_matrix kith_raw_columns(const kith_patients *patients, int32_t first, int32_t count,
                             kith_arena *arena) {
    const kith_matrix rows = kith_rows_of(patients->raw, first, count);
    return kith_transposed(arena, &rows);
}

void kith_evaluate(const kith_formula *formula, const kith_patients *patients, int32_t first,
                   const kith_matrix *raw_columns, float *scores) {
    const int32_t count = raw_columns->columns;
    for (int32_t i = 0; i < count; i++) scores[i] = sum_terms(formula, patients, first + i);
    kith_add_ensemble(&formula->trees, raw_columns, scores);
}

typedef struct {
    char weights[32], pairs[32], nodes[32];
} array_names;

static array_names names_of(int32_t index) {
    array_names names;
    snprintf(names.weights, sizeof names.weights, "formula.%d.weights", index);
    snprintf(names.pairs, sizeof names.pairs, "formula.%d.pairs", index);
    snprintf(names.nodes, sizeof names.nodes, "formula.%d.nodes", index);
    return names;
}

static void store_words(kith_store *store, const char *name, kith_item_type type, const void *words,
                        size_t count) {
    void *items = kith_store_add(store, name, type, (int64_t)count);
    if (items && count) memcpy(items, words, count * kith_item_size(type));
}

kith_status kith_store_formula(const kith_formula *formula, int32_t index, kith_store *fitted,
                               kith_error *error) {
    const array_names names = names_of(index);
    store_words(fitted, names.weights, KITH_FLOAT, formula->weights.values,
                (size_t)formula->weights.stride * KITH_WEIGHT_ROWS);
    store_words(fitted, names.pairs, KITH_INT32, formula->pairs, formula->pair_count * PAIR_WORDS);
    store_words(fitted, names.nodes, KITH_INT32, formula->trees.nodes,
                formula->trees.count * NODE_WORDS);
    return fitted->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

/* Whether every index stays within its array. */
static bool is_sound(const kith_formula *formula) {
    const uint32_t features = (uint32_t)formula->weights.columns;
    for (size_t p = 0; p < formula->pair_count; p++)
        if ((uint32_t)formula->pairs[p].first >= features ||
            (uint32_t)formula->pairs[p].second >= features)
            return false;
    return kith_is_sound_ensemble(&formula->trees, formula->weights.columns);
}

/* The formula points into the store. */
static kith_status load_formula(const kith_store *fitted, int32_t index, int32_t features,
                                kith_formula *formula, kith_error *error) {
    const array_names names = names_of(index);
    const kith_array *pairs = kith_store_find(fitted, names.pairs, KITH_INT32);
    const kith_array *nodes = kith_store_find(fitted, names.nodes, KITH_INT32);
    formula->weights = kith_store_get_matrix(fitted, names.weights, KITH_WEIGHT_ROWS, features);
    if (pairs && nodes && formula->weights.values) {
        formula->pairs = pairs->items;
        formula->pair_count = (size_t)pairs->count / PAIR_WORDS;
        formula->trees.nodes = nodes->items;
        formula->trees.count = (size_t)nodes->count / NODE_WORDS;
        if (is_sound(formula)) return KITH_OK;
    }
    return kith_fail(error, KITH_ERR_INPUT, "the model is damaged: its formula is not valid");
}

typedef struct {
    kith_space space;
    kith_formula *formulas;
    int32_t class_count;
    const kith_query *query;
    kith_patients guests;
    kith_formula_visitor *visit;
    void *user;
} round_of_visits;

/* Members are viewed a block at a time, so that a large cohort is never copied. */
static kith_status visit_block(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const round_of_visits *job = user;
    const int32_t first = (int32_t)task * BLOCK, classes = job->class_count;
    const int32_t count = (int32_t)kith_min(BLOCK, job->query->count - first);
    const int32_t *members = job->query->members;
    kith_arena arena = {0};
    kith_patients patients = job->guests;
    kith_status status = KITH_OK;
    if (members) {
        const kith_query part = {.count = count, .members = members + first};
        status = kith_view_patients(&job->space, &part, &arena, &patients, NULL, error);
    }
    const int32_t first_viewed = members ? 0 : first;
    kith_matrix raw_columns = {0};
    if (status == KITH_OK) raw_columns = kith_raw_columns(&patients, first_viewed, count, &arena);
    if (arena.failed) status = kith_out_of_memory(error);
    const int32_t without_formula = classes - kith_formula_count(classes);
    for (int32_t k = without_formula; status == KITH_OK && k < classes; k++) {
        const kith_formula_block block = {.formula = &job->formulas[k - without_formula],
                                          .own_class = k,
                                          .class_count = classes,
                                          .patients = &patients,
                                          .first = first,
                                          .raw_columns = &raw_columns,
                                          .first_viewed = first_viewed,
                                          .count = count};
        if (!job->visit(&block, job->user)) status = kith_out_of_memory(error);
    }
    kith_arena_free(&arena);
    return status;
}

static kith_status visit_all(round_of_visits *job, const kith_model_data *data,
                             const kith_store *fitted, kith_arena *arena,
                             const kith_monitor *monitor, kith_error *error) {
    const int32_t count = kith_formula_count(job->class_count);
    KITH_TRY(kith_load_space(data, &job->space, error));
    job->formulas = KITH_NEW(arena, kith_formula, count);
    if (!job->formulas) return kith_out_of_memory(error);
    for (int32_t f = 0; f < count; f++)
        KITH_TRY(load_formula(fitted, f, data->features->columns, &job->formulas[f], error));
    if (job->query->count > 0 && !job->query->members)
        KITH_TRY(kith_view_patients(&job->space, job->query, arena, &job->guests, monitor, error));
    const kith_tasks tasks = {kith_pieces(job->query->count, BLOCK), visit_block, job};
    return kith_run_tasks(&tasks, monitor, error);
}

kith_status kith_visit_formulas(const kith_model_data *data, const kith_store *fitted,
                                int32_t class_count, const kith_query *query,
                                kith_formula_visitor *visit, void *user,
                                const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    round_of_visits job = {
        .class_count = class_count, .query = query, .visit = visit, .user = user};
    const kith_status status = visit_all(&job, data, fitted, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}

static bool score_block(const kith_formula_block *block, void *user) {
    float scores[BLOCK], *logits = user;
    kith_evaluate(block->formula, block->patients, block->first_viewed, block->raw_columns, scores);
    for (int64_t i = 0; i < block->count; i++)
        logits[(block->first + i) * block->class_count + block->own_class] = scores[i];
    return true;
}

kith_status kith_score_formulas(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t class_count,
                                const kith_query *query, float *logits, const kith_monitor *monitor,
                                kith_error *error) {
    (void)model;
    memset(logits, 0, (size_t)query->count * (size_t)class_count * sizeof *logits);
    return kith_visit_formulas(data, fitted, class_count, query, score_block, logits, monitor,
                               error);
}
