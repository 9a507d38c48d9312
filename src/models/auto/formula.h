/* The log-odds of one class against the rest, as a plain sum: a constant, a term for each feature
 * and for its mean among the neighbours, products of two features, and trees. Every candidate
 * yields one, so a blend of candidates is one too. */
#ifndef KITH_MODELS_AUTO_FORMULA_H
#define KITH_MODELS_AUTO_FORMULA_H

#include "models/auto/space.h"
#include "models/trees/ensemble.h"

/* The rows of a formula's weights. The last holds the constant, in its first place. */
enum { KITH_OWN, KITH_NEAR, KITH_RAW, KITH_CONSTANT, KITH_WEIGHT_ROWS };

/* A raw value enters its term clipped to this. */
#define KITH_RAW_LIMIT 6.0f

/* The product of two features' normal scores. */
typedef struct {
    int32_t first, second;
    float weight;
} kith_pair;

/* Start from {0}. */
typedef struct {
    kith_matrix weights; /* KITH_WEIGHT_ROWS x features */
    kith_pair *pairs;
    size_t pair_count, pair_capacity;
    kith_ensemble trees; /* on the raw values */
} kith_formula;

/* These three return false when out of memory. */
bool kith_start_formula(kith_formula *formula, int32_t features);
bool kith_add_pair(kith_formula *formula, kith_pair pair);
bool kith_add_formula(kith_formula *formula, float weight, const kith_formula *other);

void kith_free_formula(kith_formula *formula);

/* The raw values of `count` patients from `first` on, as features x patients. Check arena->failed
 * before use. */
kith_matrix kith_raw_columns(const kith_patients *patients, int32_t first, int32_t count,
                             kith_arena *arena);

/* The log-odds of those patients. */
void kith_evaluate(const kith_formula *formula, const kith_patients *patients, int32_t first,
                   const kith_matrix *raw_columns, float *scores);

/* Two classes have one formula, for the second. More have one each. */
static inline int32_t kith_formula_count(int32_t class_count) {
    return class_count == 2 ? 1 : class_count;
}

kith_status kith_store_formula(const kith_formula *formula, int32_t index, kith_store *fitted,
                               kith_error *error);

/* One class's formula, and `count` rows of a query from `first` on. */
typedef struct {
    const kith_formula *formula;
    int32_t own_class, class_count;
    const kith_patients *patients;  /* holds those rows from `first_viewed` on */
    const kith_matrix *raw_columns; /* of those rows */
    int32_t first, first_viewed, count;
} kith_formula_block;
/* Returns false when out of memory. */
typedef bool kith_formula_visitor(const kith_formula_block *block, void *user);

/* Shows `visit` each stored formula with each block of the query, on all threads. A block's
 * formulas come in order, on one thread. */
kith_status kith_visit_formulas(const kith_model_data *data, const kith_store *fitted,
                                int32_t class_count, const kith_query *query,
                                kith_formula_visitor *visit, void *user,
                                const kith_monitor *monitor, kith_error *error);

/* The `score` of both models. */
kith_status kith_score_formulas(const kith_model *model, const kith_model_data *data,
                                const kith_store *fitted, int32_t class_count,
                                const kith_query *query, float *logits, const kith_monitor *monitor,
                                kith_error *error);

#endif
