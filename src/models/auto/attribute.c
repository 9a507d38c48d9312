#include "models/auto/attribute.h"

#include <stdatomic.h>

#include "base/error.h"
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
static void walk_tree(const kith_node *root, const kith_formula_block *block,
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

/* Returns false when out of memory. */
static bool credit_trees(const kith_formula_block *block, const kith_attribution *out) {
    const kith_formula *formula = block->formula;
    kith_arena arena = {0};
    const kith_matrix credits = kith_new_matrix(&arena, block->raw_columns->rows, block->count);
    if (!credits.values) return false;
    for (size_t root = 0, next; root < formula->node_count; root = next) {
        const kith_node *tree = &formula->nodes[root];
        next = kith_next_root(formula, root);
        if (next - root <= KITH_SWEPT_NODES)
            kith_trees()->credit_tree(tree, (int32_t)(next - root), block->raw_columns, &credits);
        else
            walk_tree(tree, block, out);
    }
    for (int32_t i = 0; i < block->count; i++) {
        const account to = account_of(out, block, i);
        for (int32_t f = 0; f < credits.rows; f++)
            to.own[f] += to.contrast * kith_row(&credits, f)[i];
    }
    kith_arena_free(&arena);
    return true;
}

typedef struct {
    const kith_attribution *out;
    atomic_bool failed;
} ledger;

static void credit_block(const kith_formula_block *block, void *user) {
    ledger *self = user;
    for (int32_t i = 0; i < block->count; i++)
        credit_terms(block->formula, block->patients, block->first_viewed + i,
                     account_of(self->out, block, i));
    if (block->formula->node_count && !credit_trees(block, self->out)) self->failed = true;
}

kith_status kith_attribute_formulas(const kith_model *model, const kith_model_data *data,
                                    const kith_store *fitted, int32_t class_count,
                                    const kith_query *query, const kith_attribution *out,
                                    const kith_monitor *monitor, kith_error *error) {
    (void)model;
    ledger accounts = {out};
    KITH_TRY(kith_visit_formulas(data, fitted, class_count, query, credit_block, &accounts, monitor,
                                 error));
    return accounts.failed ? kith_out_of_memory(error) : KITH_OK;
}
