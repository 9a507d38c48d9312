/* The logistic function on a tile of attention scores, between the products that make and use it.
 *
 * A tile has KITH_TILE_KEYS columns and no padding. Each row of `sums` is KITH_PAD partial sums. */
#ifndef KITH_KERNELS_SIGMOID_H
#define KITH_KERNELS_SIGMOID_H

#include "base/matrix.h"
#include "kernels/cpu.h"

enum { KITH_TILE_KEYS = 64 };

typedef struct {
    /* Replaces scores with weights, and adds up those in the columns where `present` is 1. */
    void (*weigh)(const kith_matrix *scores, const float *present, const kith_matrix *sums);
    /* Replaces scores with weights, and the weights' gradients with the scores', which it adds up.
     */
    void (*weigh_backward)(const kith_matrix *scores, const kith_matrix *gradients,
                           const kith_matrix *sums);
    /* Of logistic regression, on any count: residuals = logistic(logits + step x change) - targets.
     * Returns residuals . change. */
    float (*residuals)(int64_t count, const float *logits, float step, const float *change,
                       const float *targets, float *residuals);
} kith_sigmoid_kernels;

KITH_DECLARE_KERNELS(sigmoid)

#endif
