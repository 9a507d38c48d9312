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

/* As in kith_add_tree, several rows walk side by side. One that has reached its leaf stays there,
 * and adds nothing. */
static void credit_tree(const kith_node *root, const kith_formula_block *block,
                        const kith_attribution *out) {
    const kith_matrix *raw = &block->patients->raw;
    for (int32_t first = 0; first < block->count; first += KITH_WALKERS) {
        const int32_t walkers = (int32_t)kith_min(KITH_WALKERS, block->count - first);
        const kith_node *at[KITH_WALKERS];
        account to[KITH_WALKERS];
        for (int32_t w = 0; w < walkers; w++) {
            at[w] = root;
            to[w] = account_of(out, block, first + w);
        }
        for (int32_t moving = root->step; moving;) {
            const float *row = kith_row(raw, block->first_viewed + first);
            moving = 0;
            for (int32_t w = 0; w < walkers; w++, row += raw->stride) {
                const kith_node *from = at[w];
                at[w] += from->step + (row[from->feature] > from->threshold);
                to[w].own[from->feature] += to[w].contrast * (at[w]->value - from->value);
                moving |= at[w]->step;
            }
        }
    }
}

static void credit_block(const kith_formula_block *block, void *user) {
    const kith_attribution *out = user;
    const kith_formula *formula = block->formula;
    for (int32_t i = 0; i < block->count; i++)
        credit_terms(formula, block->patients, block->first_viewed + i, account_of(out, block, i));
    for (size_t root = 0; root < formula->node_count; root = kith_next_root(formula, root))
        credit_tree(&formula->nodes[root], block, out);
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
