/* A network's settings. */
#ifndef KITH_MODELS_RECIPE_H
#define KITH_MODELS_RECIPE_H

#include "nn/train.h"

typedef struct {
    /* NULL: the architecture's own. Mark what the weight decay spares with kith_undecayed. */
    kith_tensor *(*record)(kith_tape *tape, const kith_network *network);
    int32_t hidden, heads, layers;
    float dropout;
    kith_training training; /* without its seed */
    float prior; /* not 0: the weight decay is this over the number of labels, as under a normal
                    prior */
} kith_recipe;

/* For linear models of sparse features: SGC's (Wu et al. 2019). */
extern const kith_recipe kith_linear_recipe;

#endif
