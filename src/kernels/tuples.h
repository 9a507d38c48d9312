/* The inner loops of the methods for tuples. Rows are padded, and `width` is a multiple of
 * KITH_PAD. A tuple is `arity` row numbers of one matrix. */
#ifndef KITH_KERNELS_TUPLES_H
#define KITH_KERNELS_TUPLES_H

#include "base/matrix.h"
#include "base/sparse_matrix.h"
#include "kernels/cpu.h"

enum { KITH_DHNE_HIDDEN = 64, KITH_HEBE_NOISE = 5 };

/* DHNE's last two layers. A node's row of `shares` is what it adds to the hidden layer. */
typedef struct {
    float bias[KITH_DHNE_HIDDEN], weights[KITH_DHNE_HIDDEN];
    float offset, padding[KITH_PAD - 1];
} kith_dhne_head;

typedef struct {
    float rate, epsilon;
    float kept; /* the share of the mean square that is left since these values last moved */
} kith_rmsprop_step;

typedef struct {
    /* x = tanh(x + bias). */
    void (*add_and_tanh)(int32_t width, const float *bias, float *x);
    /* dy *= 1 - y^2. */
    void (*tanh_backward)(int32_t width, const float *y, float *dy);
    /* For the loss scale x the sum over the entries of (x - sigmoid(code . row + bias))^2: writes
     * the slope at each entry's logit, and the gradient of `code`. */
    void (*reconstruct)(kith_sparse_row x, const float *code, const kith_matrix *decoder,
                        const float *biases, float scale, float *slopes, float *d_code);
    /* A tuple's logit. It also writes the hidden layer. */
    float (*judge)(const kith_dhne_head *head, const kith_matrix *shares, int32_t arity,
                   const int32_t *tuple, float *hidden);
    /* Adds to the gradients, given the slope at the logit. */
    void (*judge_backward)(const kith_dhne_head *head, const float *hidden, float slope,
                           int32_t arity, const int32_t *tuple, kith_dhne_head *d_head,
                           const kith_matrix *d_shares);
    /* On any count of values. */
    void (*rmsprop)(const kith_rmsprop_step *step, int64_t count, const float *gradient,
                    float *squares, float *values);

    /* `groups` is a list of tuples of `size` rows, two or more. Row r of `sums` becomes the sum,
     * over those from offsets[r] to before offsets[r + 1], of the product of their rows. */
    void (*sum_products)(const kith_matrix *factors, int32_t size, const int32_t *groups,
                         const int64_t *offsets, const kith_matrix *sums);

    /* One step of HEBE, for the member in place `target` against KITH_HEBE_NOISE nodes at once.
     * `mean` is room for a row. */
    void (*prefer_member)(const kith_matrix *vectors, int32_t arity, const int32_t *tuple,
                          int32_t target, const int32_t *noise, float rate, float *mean);
} kith_tuple_loops_kernels;

KITH_DECLARE_KERNELS(tuple_loops)

#endif
