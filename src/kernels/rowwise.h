/* Kernels that treat each row, or each entry, by itself. Backward kernels add to the gradient. */
#ifndef KITH_KERNELS_ROWWISE_H
#define KITH_KERNELS_ROWWISE_H

#include <math.h>

#include "base/matrix.h"
#include "kernels/cpu.h"

typedef enum {
    KITH_IDENTITY,
    KITH_RELU,
    KITH_LEAKY_RELU,        /* with a slope of 0.2 */
    KITH_BARELY_LEAKY_RELU, /* 0.01 */
    KITH_ELU
} kith_nonlinearity;

/* A nonlinearity followed by dropout. The mask is a hash of the key and an entry's number, so it is
 * computed again instead of stored. */
typedef struct {
    kith_nonlinearity nonlinearity;
    float dropout;
    uint64_t key;
    uint32_t first_number;
} kith_activation;

typedef struct {
    float rate, decay;
    float first_correction, second_correction; /* 1 - beta^t for each moment */
} kith_adam_step;

typedef struct {
    /* On any count of entries. */
    void (*activate)(const kith_activation *how, int64_t count, const float *x, float *y);
    void (*activate_backward)(const kith_activation *how, int64_t count, const float *y,
                              const float *dy, float *dx);
    /* y = a_weight a + b_weight b, on any count of entries. */
    void (*mix)(int64_t count, float a_weight, const float *a, float b_weight, const float *b,
                float *y);

    /* Gives each row mean 0 and variance 1. Its factor fills the row of `scales`. */
    void (*standardise)(const kith_matrix *x, const kith_matrix *y, const kith_matrix *scales);
    void (*standardise_backward)(const kith_matrix *y, const kith_matrix *scales,
                                 const kith_matrix *dy, const kith_matrix *dx);

    /* y = x scale + shift, column by column. `shift` may be NULL. */
    void (*scale_columns)(const kith_matrix *x, const float *scale, const float *shift,
                          const kith_matrix *y, bool accumulate);
    /* Adds the column sums of a to `sums`, and those of a b to `products` unless b is NULL. */
    void (*sum_columns)(const kith_matrix *a, const kith_matrix *b, float *sums, float *products);

    /* A row of x is `heads` numerators as wide as y, and then a number t for each:
     * y = offset + the mean over the heads of numerator / (1 + t). */
    void (*mean_ratio)(const kith_matrix *x, int32_t heads, const float *offset,
                       const kith_matrix *y);
    void (*mean_ratio_backward)(const kith_matrix *x, int32_t heads, const kith_matrix *dy,
                                const kith_matrix *dx);

    /* Adam with the weight decay added to the gradient. */
    void (*adam)(const kith_adam_step *step, int64_t count, const float *gradient, float *first,
                 float *second, float *values);
} kith_rowwise_kernels;

KITH_DECLARE_KERNELS(rowwise)

#define KITH_NORM_EPSILON 1e-5f
#define KITH_ADAM_BETA1 0.9
#define KITH_ADAM_BETA2 0.999

/* Steps count from 1. */
static inline kith_adam_step kith_adam_at(int32_t step, float rate, float decay) {
    return (kith_adam_step){rate, decay, (float)(1 - pow(KITH_ADAM_BETA1, step)),
                            (float)(1 - pow(KITH_ADAM_BETA2, step))};
}

#endif
