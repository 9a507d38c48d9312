#include "eval/stacking.h"

#include <math.h>

#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/logarithm.h"

enum { HALVINGS = 6, MOST_MOVES = 40, UNIT_STEPS = 11 };

/* Of each classifier's share of the total weight, about its prior share. */
static const double prior_precision = 20;

typedef struct {
    const kith_stack *stack;
    float *weights;
    /* classes x examples, less each example's logit for its own class: its loss is then the
     * logarithm of the sum of their exponentials. */
    kith_matrix *logits, constants, sum;
    double cost;
} search;

/* `row_step` is 0 for the same logits at every example. */
static kith_matrix against_truth(const kith_stack *stack, const float *logits, int64_t row_step,
                                 kith_arena *arena) {
    const kith_examples *examples = stack->examples;
    const kith_matrix out = kith_new_matrix(arena, stack->class_count, examples->count);
    for (int32_t i = 0; i < examples->count && !arena->failed; i++, logits += row_step)
        for (int32_t k = 0; k < out.rows; k++)
            kith_row(&out, k)[i] = logits[k] - logits[examples->classes[i]];
    return out;
}

static double cost_of(const search *self) {
    const int64_t cells = (int64_t)self->sum.rows * self->sum.stride;
    double price = 0, total = 0, prior_total = 0;
    memcpy(self->sum.values, self->constants.values, (size_t)cells * sizeof(float));
    for (int32_t i = 0; i < self->stack->count; i++) {
        prior_total += self->stack->prior[i];
        if (self->weights[i] == 0) continue;
        kith_dense()->add_scaled(cells, self->weights[i], self->logits[i].values, self->sum.values);
        price += self->stack->prices[i];
        total += self->weights[i];
    }
    if (total == 0) return INFINITY;
    for (int32_t i = 0; i < self->stack->count; i++)
        price += prior_precision / 2 *
                 pow(self->weights[i] / total - self->stack->prior[i] / prior_total, 2);
    /* Few rows are easily separated, which would send the weights to infinity. */
    price += log(total) * log(total) / 2;
    return price + kith_logarithm()->of_exponentials(&self->sum);
}

/* A shrunken classifier would need more weight than the prior and the moves allow. So its logits
 * are multiplied by the factor at which it does best alone, which this returns. */
static float find_unit(const search *self, int32_t classifier) {
    const int64_t cells = (int64_t)self->sum.rows * self->sum.stride;
    float *logits = self->logits[classifier].values, best = 1;
    double least = INFINITY;
    for (int step = 0; step < UNIT_STEPS; step++) {
        const float unit = exp2f((float)step / 2);
        memcpy(self->sum.values, self->constants.values, (size_t)cells * sizeof(float));
        kith_dense()->add_scaled(cells, unit, logits, self->sum.values);
        const double cost = kith_logarithm()->of_exponentials(&self->sum) + pow(logf(unit), 2) / 2;
        if (cost > least) break;
        least = cost;
        best = unit;
    }
    kith_copy_scaled(cells, best, logits, logits);
    return best;
}

/* Moves weight from one classifier to another, if that pays. Either may be -1, for none. */
static bool try_move(search *self, int32_t from, int32_t to, float amount) {
    float nowhere = amount;
    float *giver = from < 0 ? &nowhere : &self->weights[from];
    float *taker = to < 0 ? &nowhere : &self->weights[to];
    const float given = *giver, taken = *taker;
    if (from == to || given == 0 || (to >= 0 && isinf(self->stack->prices[to]))) return false;
    *taker += fminf(amount, given);
    *giver -= fminf(amount, given);
    const double cost = cost_of(self);
    if (cost < self->cost) {
        self->cost = cost;
        return true;
    }
    *giver = given;
    *taker = taken;
    return false;
}

double kith_weigh_stack(const kith_stack *stack, float *weights, kith_arena *arena) {
    search self = {stack, weights, KITH_NEW(arena, kith_matrix, stack->count),
                   .sum = kith_new_matrix(arena, stack->class_count, stack->examples->count)};
    float *usual = KITH_NEW(arena, float, stack->class_count);
    float *units = KITH_NEW(arena, float, stack->count);
    if (arena->failed) return 0;
    for (int32_t k = 0; k < stack->class_count; k++) usual[k] = logf(stack->shares[k]);
    self.constants = against_truth(stack, usual, 0, arena);
    for (int32_t i = 0; i < stack->count; i++)
        if (!isinf(stack->prices[i]))
            self.logits[i] = against_truth(stack, stack->logits[i], stack->class_count, arena);
    if (arena->failed) return 0;
    for (int32_t i = 0; i < stack->count; i++)
        if (self.logits[i].values) units[i] = find_unit(&self, i);
    self.cost = cost_of(&self);
    for (int halving = 0; halving < HALVINGS; halving++) {
        bool moved = true;
        for (int move = 0; moved && move < MOST_MOVES; move++) {
            moved = false;
            for (int32_t from = -1; from < stack->count; from++)
                for (int32_t to = -1; to < stack->count; to++)
                    moved |= try_move(&self, from, to, ldexpf(1, -halving));
        }
    }
    for (int32_t i = 0; i < stack->count; i++) weights[i] *= units[i];
    return self.cost;
}
