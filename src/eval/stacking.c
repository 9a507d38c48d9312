#include "eval/stacking.h"

#include <math.h>

#include "eval/metrics.h"
#include "kernels/dense.h"

enum { HALVINGS = 6, MOST_MOVES = 40 };

/* Of each classifier's share of the total weight, about its prior share. */
static const double prior_precision = 20;

typedef struct {
    const kith_stack *stack;
    float *weights, *sum;
    double cost;
} search;

static double cost_of(const search *self) {
    const kith_examples *examples = self->stack->examples;
    const int64_t cells = (int64_t)examples->count * self->stack->class_count;
    double price = 0, total = 0, prior_total = 0;
    for (int64_t i = 0; i < cells; i++)
        self->sum[i] = self->stack->constants[i % self->stack->class_count];
    for (int32_t i = 0; i < self->stack->count; i++) {
        prior_total += self->stack->prior[i];
        if (self->weights[i] == 0) continue;
        kith_dense()->add_scaled(cells, self->weights[i], self->stack->logits[i], self->sum);
        price += self->stack->prices[i];
        total += self->weights[i];
    }
    if (total == 0) return INFINITY;
    for (int32_t i = 0; i < self->stack->count; i++)
        price += prior_precision / 2 *
                 pow(self->weights[i] / total - self->stack->prior[i] / prior_total, 2);
    /* Few rows are easily separated, which would send the weights to infinity. */
    price += log(total) * log(total) / 2;
    return price + examples->count * kith_logit_loss(examples->count, self->stack->class_count,
                                                     self->sum, examples->classes);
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

double kith_weigh_stack(const kith_stack *stack, float *weights, float *scratch) {
    search self = {stack, weights, scratch};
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
    return self.cost;
}
