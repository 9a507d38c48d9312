/* How the points of a t-SNE map push each other. */
#ifndef KITH_KERNELS_REPULSION_H
#define KITH_KERNELS_REPULSION_H

#include "kernels/cpu.h"

/* Sums over all points, the pushed one too, where a point's nearness is 1 / (1 + distance^2). */
typedef struct {
    float nearness;
    float x, y; /* the gap on each axis, times the squared nearness */
} kith_push;

typedef struct {
    /* `x` and `y` are padded. */
    kith_push (*on_point)(int32_t count, const float *x, const float *y, int32_t point);
} kith_repulsion_kernels;

KITH_DECLARE_KERNELS(repulsion)

#endif
