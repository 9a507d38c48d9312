#include "models/auto/attribute.h"

#include "models/auto/formula.h"

/* A patient's contrast for one formula, and where the result goes. */
typedef struct {
    float contrast, *own, *neighbors;
} account;

static account account_of(const kith_attribution *out, const kith_formula_block *block, int32_t i) {
    const int64_t row = block->first + i;
    return (account){out->contrasts[row * block->class_count + block->own_class],
                     kith_row(&out->own, row), kith_row(&out->neighbors, row)};
}

static void credit_terms(const kith_formula *formula, const kith_patients *patients, int32_t row,
                         account to) {
    const kith_matrix *weights = &formula->weights;
    const float *own = kith_row(&patients->own, row), *near = kith_row(&patients->near, row),
                *raw = kith_row(&patients->raw, row);
    const float *of_own = kith_row(weights, KITH_OWN), *of_near = kith_row(weights, KITH_NEAR),
                *of_raw = kith_row(weights, KITH_RAW);
    const float share = patients->own_shares[row];
#pragma omp simd
    for (int32_t c = 0; c < weights->columns; c++) {
        /* The neighbourhood's mean includes the patient. */
        const float in_mean = share * own[c];
        to.own[c] += to.contrast * (of_own[c] * own[c] + of_near[c] * in_mean +
                                    of_raw[c] * kith_clipped(raw[c], KITH_RAW_LIMIT));
        to.neighbors[c] += to.contrast * of_near[c] * (near[c] - in_mean);
    }
    for (size_t p = 0; p < formula->pair_count; p++) {
        const kith_pair *pair = &formula->pairs[p];
        const float half = to.contrast * pair->weight * own[pair->first] * own[pair->second] / 2;
        to.own[pair->first] += half;
        to.own[pair->second] += half;
    }
}

/* Returns false when out of memory. */
static bool credit_trees(const kith_formula_block *block, const kith_attribution *out) {
    kith_arena arena = {0};
    const kith_matrix credits = kith_new_matrix(&arena, block->raw_columns->rows, block->count);
    if (!credits.values) return false;
    kith_credit_ensemble(&block->formula->trees, block->raw_columns, &credits);
    for (int32_t i = 0; i < block->count; i++) {
        const account to = account_of(out, block, i);
        for (int32_t f = 0; f < credits.rows; f++)
            to.own[f] += to.contrast * kith_row(&credits, f)[i];
    }
    kith_arena_free(&arena);
    return true;
}

static bool credit_block(const kith_formula_block *block, void *user) {
    const kith_attribution *out = user;
    for (int32_t i = 0; i < block->count; i++)
        credit_terms(block->formula, block->patients, block->first_viewed + i,
                     account_of(out, block, i));
    return block->formula->trees.count == 0 || credit_trees(block, out);
}

kith_status kith_attribute_formulas(const kith_model *model, const kith_model_data *data,
                                    const kith_store *fitted, int32_t class_count,
                                    const kith_query *query, const kith_attribution *out,
                                    const kith_monitor *monitor, kith_error *error) {
    (void)model;
    kith_attribution accounts = *out;
    return kith_visit_formulas(data, fitted, class_count, query, credit_block, &accounts, monitor,
                               error);
}
