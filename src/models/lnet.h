/* What LanczosNet and AdaLanczosNet share. */
#ifndef KITH_MODELS_LNET_H
#define KITH_MODELS_LNET_H

#include "models/neural.h"
#include "nn/ops/lanczos.h"

/* A layer reaches near by powers of the links' weights, and far by learned filters in a basis. */
typedef struct {
    kith_scales near;
    int32_t far_count;
    kith_tensor *basis;
    kith_tensor *powers; /* what a layer's perceptron turns into its filters */
} kith_reach;

/* From a random start that the model keeps. `affinities` may be NULL. */
kith_krylov kith_reduce_graph(kith_tape *tape, const kith_network *network,
                              kith_tensor *affinities);

kith_tensor *kith_lanczos_layers(kith_tape *tape, const kith_network *network, kith_tensor *x,
                                 const kith_reach *reach);

extern const kith_recipe kith_lanczos_recipe;

#endif
