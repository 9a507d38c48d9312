/* The update of skip-gram and its kin: a logistic loss on the products of pairs of vectors. */
#ifndef KITH_KERNELS_SKIPGRAM_H
#define KITH_KERNELS_SKIPGRAM_H

#include "kernels/cpu.h"

enum { KITH_TILE_INPUTS = 4 };

/* Each of a few inputs, paired with each of `count` outputs. A pair of weight w > 0 has the loss
 * -w ln s(u.v), with s the logistic function, and one of weight w < 0 has w ln s(-u.v). Any of the
 * vectors may be the same one. */
typedef struct {
    int32_t width; /* floats in a vector: a multiple of KITH_PAD */
    int32_t count;
    float *inputs[KITH_TILE_INPUTS];
    float **outputs;
    float *weights; /* count x KITH_TILE_INPUTS */
    float *scratch; /* as large */
    float rate;
} kith_pair_tile;

typedef struct {
    /* One step of gradient descent on all the vectors at once. */
    void (*descend)(const kith_pair_tile *tile);
    /* row += scale * (the sum of copy - row over one or more copies). `width` is as above. */
    void (*merge)(int32_t width, int32_t count, const float *const *copies, float scale,
                  float *row);
} kith_skipgram_kernels;

KITH_DECLARE_KERNELS(skipgram)

#endif
