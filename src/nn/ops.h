/* The operations that models record. Each returns its result. */
#ifndef KITH_NN_OPS_H
#define KITH_NN_OPS_H

#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "nn/tape.h"

/* ---- Inputs and parameters (ops/inputs.c, ops/parameters.c) ---- */

/* Sparse features stay sparse through dropout and into kith_linear, and the result's `entries` is
 * then set. Any other operation gets them written out, as wide as they are: multiply first. */
kith_tensor *kith_features(kith_tape *tape);

/* Dropout of sparse features with a mask for each head, which a kith_linear with the heads side by
 * side must read next. Of any other tensor, plain dropout. (ops/sparse_features.c) */
kith_tensor *kith_drop_by_head(kith_tape *tape, kith_tensor *x, float dropout, int32_t heads);

/* The normalised weights of the links, in one column. */
kith_tensor *kith_link_weights(kith_tape *tape, const kith_links *links);

/* The first `drawn_rows` rows start uniform within `bound` of `centre`; the others start at 0. */
typedef struct {
    int32_t drawn_rows;
    double centre, bound;
    bool normal; /* standard normal draws instead */
} kith_start;

kith_start kith_glorot(int32_t drawn_rows, int32_t inputs, int32_t outputs);

/* The stored tensor of this name, which training learns. */
kith_tensor *kith_parameter(kith_tape *tape, const char *name, int32_t rows, int32_t columns,
                            kith_start start);

static inline kith_tensor *kith_undecayed(kith_tensor *parameter) {
    parameter->undecayed = true;
    return parameter;
}

/* As kith_parameter, but not learned: an operation keeps it up to date, or it stays as it starts.
 */
kith_tensor *kith_state(kith_tape *tape, const char *name, int32_t rows, int32_t columns,
                        kith_start start);

/* A matrix that an earlier training left in another store. */
kith_tensor *kith_constant(kith_tape *tape, const kith_store *store, const char *name, int32_t rows,
                           int32_t columns);

/* inputs x outputs, without a bias. */
kith_tensor *kith_glorot_weights(kith_tape *tape, const char *name, int32_t inputs,
                                 int32_t outputs);

/* (inputs + 1) x outputs with the bias as the last row, all within 1 / sqrt(inputs) of 0. */
kith_tensor *kith_affine(kith_tape *tape, const char *name, int32_t inputs, int32_t outputs);

/* "owner.part", and "layer3". They live as long as the tape. */
const char *kith_name(kith_tape *tape, const char *owner, const char *part);
const char *kith_layer_name(kith_tape *tape, int32_t number);

/* ---- Products (ops/linear.c, ops/heads.c, ops/head_product.c) ---- */

/* x weights, for x over rows. If `weights` has one row more than x has columns, it is the bias. */
kith_tensor *kith_linear(kith_tape *tape, kith_tensor *x, kith_tensor *weights);

/* The mean of the heads that lie side by side in each row. */
kith_tensor *kith_average_heads(kith_tape *tape, kith_tensor *x, int32_t heads);

/* The product of two shared tensors. */
kith_tensor *kith_shared_product(kith_tape *tape, kith_tensor *a, kith_tensor *b);

/* The same for each head, laid out as in `a`. A bias row of `b` is left out, and a common `b` must
 * not need a gradient. */
kith_tensor *kith_head_product(kith_tape *tape, kith_tensor *a, kith_head_layout a_layout,
                               kith_tensor *b, kith_head_layout b_layout, int32_t heads);

/* Scales heads that lie side by side, so that their mean becomes their sum weighted by the logistic
 * function of `gates`, a shared row. */
kith_tensor *kith_gate_heads(kith_tape *tape, kith_tensor *x, kith_tensor *gates);

/* ---- Entry by entry, on rows or links (ops/pointwise.c) ---- */

/* The nonlinearity, and then dropout if the tape is for training. */
kith_tensor *kith_activate(kith_tape *tape, kith_tensor *x, kith_nonlinearity nonlinearity,
                           float dropout);

kith_tensor *kith_mix(kith_tape *tape, float a_weight, kith_tensor *a, float b_weight,
                      kith_tensor *b);

static inline kith_tensor *kith_times(kith_tape *tape, float factor, kith_tensor *x) {
    return kith_mix(tape, factor, x, 0, x);
}

static inline kith_tensor *kith_add(kith_tape *tape, kith_tensor *a, kith_tensor *b) {
    return kith_mix(tape, 1, a, 1, b);
}

/* Adds a shared row to every row. */
kith_tensor *kith_add_bias(kith_tape *tape, kith_tensor *x, kith_tensor *bias);

/* ---- Normalisation (ops/norm.c); each has a parameter "<owner>.norm" ---- */

/* The width is a multiple of KITH_PAD. */
kith_tensor *kith_layer_norm(kith_tape *tape, const char *owner, kith_tensor *x);

/* Over all members in training, and by their running statistics otherwise. */
kith_tensor *kith_batch_norm(kith_tape *tape, const char *owner, kith_tensor *x);

/* ---- Along links (ops/spread.c, ops/attention.c) ---- */

/* Each row's sum of weight x source over its links, for each column of `weights`: the heads. Every
 * head reads all of x, and the heads lie side by side in the result. */
kith_tensor *kith_spread(kith_tape *tape, kith_tensor *weights, kith_tensor *x);

/* The same, but each head reads its own share of x's columns, and a shared row is added. */
kith_tensor *kith_spread_by_head(kith_tape *tape, kith_tensor *weights, kith_tensor *x,
                                 kith_tensor *bias);

/* The mean over heads of spread values, where `map` is affine and has heads as wide as x side by
 * side. `weights` has a column for each head, or one for all. */
kith_tensor *kith_spread_values(kith_tape *tape, kith_tensor *weights, kith_tensor *x,
                                kith_tensor *map, int32_t heads);

/* For each link and head, the product of the reader's share of `own` and the source's of `other`.
 */
kith_tensor *kith_link_dots(kith_tape *tape, const kith_links *links, kith_tensor *own,
                            kith_tensor *other, int32_t heads);

/* Each row's sum over its links. */
kith_tensor *kith_link_totals(kith_tape *tape, kith_tensor *x);

/* Over each row's links. */
kith_tensor *kith_link_softmax(kith_tape *tape, kith_tensor *x);

/* Multiplies by the links' normalised weights. */
kith_tensor *kith_weigh_links(kith_tape *tape, kith_tensor *x);

/* GAT's attention, for each link and head: the softmax of LeakyReLU(a . x_i W + a' . x_j W).
 * `weights` is W for all heads side by side, and `vectors` holds a above a'. */
kith_tensor *kith_attention(kith_tape *tape, const kith_links *links, kith_tensor *x,
                            kith_tensor *weights, kith_tensor *vectors, int32_t heads);

/* The same where `projected` is x W already. */
kith_tensor *kith_projected_attention(kith_tape *tape, const kith_links *links,
                                      kith_tensor *projected, kith_tensor *vectors, int32_t heads);

/* ---- DIFFormer's all-pair terms (ops/heads.c, ops/all_pair.c, ops/sigmoid_attention.c) ---- */

/* Rows first to first + count - 1 of each head of a shared tensor, divided by the number of heads:
 * summed, or stacked one head below the other. */
kith_tensor *kith_mean_heads(kith_tape *tape, kith_tensor *x, int32_t heads, int32_t first,
                             int32_t count);
kith_tensor *kith_stack_heads(kith_tape *tape, kith_tensor *x, int32_t heads, int32_t first,
                              int32_t count);

/* Some rows of a shared tensor. */
static inline kith_tensor *kith_shared_rows(kith_tape *tape, kith_tensor *x, int32_t first,
                                            int32_t count) {
    return kith_mean_heads(tape, x, 1, first, count);
}

/* The mean over heads of every member's value, weighted by 1 + q . k, where Q and K are divided by
 * their Frobenius norms. The three maps are affine, with heads as wide as z side by side. */
kith_tensor *kith_all_pair(kith_tape *tape, kith_tensor *z, kith_tensor *query, kith_tensor *key,
                           kith_tensor *value, int32_t heads);

/* For each head, side by side: the mean of the members' rows of z, weighted by sigmoid(q . k). */
kith_tensor *kith_sigmoid_attention(kith_tape *tape, kith_tensor *z, kith_tensor *query,
                                    kith_tensor *key, int32_t heads);

/* ---- The loss (ops/loss.c) ---- */

/* The mean softmax cross-entropy at the view's targets. `classes` must outlive the tape. */
kith_tensor *kith_cross_entropy(kith_tape *tape, kith_tensor *logits, const int32_t *classes);

/* The sum over the targets of their logits times `weights`, which has no padding. */
kith_tensor *kith_contrast(kith_tape *tape, kith_tensor *logits, const float *weights);

#endif
