/* Positive random features, whose dot products estimate a softmax kernel (Choromanski et al. 2021),
 * and what NodeFormer does with them. Backward kernels add to the gradient. */
#ifndef KITH_KERNELS_RANDOM_FEATURES_H
#define KITH_KERNELS_RANDOM_FEATURES_H

#include "base/matrix.h"
#include "kernels/cpu.h"

/* A head's features take KITH_FEATURE_ROOM columns, and the rest of those are zero. */
enum { KITH_FEATURES = 30, KITH_FEATURE_ROOM = 32 };

/* A row of x holds, for each head, a vector's coordinates along `width` random directions. The
 * first KITH_FEATURES of them each give a feature, exp(coordinate - |vector|^2 / 2 - shift) + 1e-6.
 */
typedef struct {
    int32_t heads, width;
    const float *metric; /* |vector|^2 is the sum of metric x coordinate^2 */
    const float *shifts; /* one for each head; NULL takes each vector's own largest coordinate */
} kith_feature_map;

typedef struct {
    /* The largest of each head's first KITH_FEATURES columns. */
    void (*peaks)(const kith_matrix *x, int32_t heads, const kith_matrix *peaks);

    void (*map)(const kith_feature_map *map, const kith_matrix *x, const kith_matrix *features);
    /* `d_shifts` is used only if the map has shifts. */
    void (*map_backward)(const kith_feature_map *map, const kith_matrix *x,
                         const kith_matrix *features, const kith_matrix *d_features,
                         const kith_matrix *dx, float *d_shifts);

    /* For one head: its features over each sample's divisor and over the number of samples, one
     * sample after another without gaps. `divisors` has a column for each sample. */
    void (*divide)(const kith_matrix *features, const kith_matrix *divisors, const kith_matrix *y);
    /* This one replaces the divisors with their gradients. */
    void (*divide_backward)(const kith_matrix *features, const kith_matrix *divisors,
                            const kith_matrix *dy, const kith_matrix *d_features);

    /* Exponential variates of mean 1, numbered from `first`. `count` is a multiple of KITH_PAD. */
    void (*draw_exponentials)(uint64_t key, uint32_t first, int64_t count, float *draws);

    /* The first row with the least value, for each of the first KITH_PAD columns. */
    void (*find_least)(const kith_matrix *x, int32_t *rows);

    /* The sum of weight x log(x) over the entries whose weight is not 0. It replaces the weights
     * with the sum's gradient. */
    float (*sum_logs)(int64_t count, const float *x, float *weights);
} kith_random_features_kernels;

KITH_DECLARE_KERNELS(random_features)

#endif
