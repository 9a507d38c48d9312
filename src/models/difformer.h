/* The frame that the DIFFormers share. They differ in the two terms that a layer adds up. */
#ifndef KITH_MODELS_DIFFORMER_H
#define KITH_MODELS_DIFFORMER_H

#include "models/neural.h"

typedef struct {
    const char *name;
    int32_t heads;
    kith_tensor *z;                   /* the layer's input */
    kith_tensor *query, *key, *value; /* affine maps, with heads as wide as z side by side */
} kith_difformer_layer;

/* One term of a layer, averaged over the heads. */
typedef kith_tensor *kith_difformer_term(kith_tape *tape, const kith_difformer_layer *layer);

/* The normalised adjacency times the values. */
kith_difformer_term kith_difformer_neighbors;

/* The graph term is left out if there is no graph. */
kith_tensor *kith_record_difformer(kith_tape *tape, const kith_network *network,
                                   kith_difformer_term *all_pairs, kith_difformer_term *graph_term);

#endif
