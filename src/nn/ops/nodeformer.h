/* NodeFormer's operations (Wu et al. 2022). Its queries and keys become positive random features,
 * so that attention between all pairs follows from sums over the cohort. */
#ifndef KITH_NN_OPS_NODEFORMER_H
#define KITH_NN_OPS_NODEFORMER_H

#include "nn/tape.h"

/* ---- ops/random_features.c ---- */

/* Orthogonal random directions. There are enough to span the space, so one product gives both a
 * vector's features and its length. */
typedef struct {
    kith_tensor *basis;  /* a column for each direction */
    kith_tensor *metric; /* a row: the weights of the squared coordinates in the squared length */
} kith_directions;

/* For vectors of `width` columns. Training draws new ones at every run, and evaluation takes those
 * of the state "<owner>.directions". */
kith_directions kith_random_directions(kith_tape *tape, const char *owner, int32_t width);

/* The features of each head of an affine map of z, side by side. */
kith_tensor *kith_query_features(kith_tape *tape, kith_tensor *z, kith_tensor *map, int32_t heads,
                                 kith_directions directions);
kith_tensor *kith_key_features(kith_tape *tape, kith_tensor *z, kith_tensor *map, int32_t heads,
                               kith_directions directions);

/* ---- ops/key_sums.c ---- */

/* Sums over the members, for each head and sample. Training weighs the members by Gumbel noise that
 * differs between samples; evaluation has one sample and no noise. */
typedef struct {
    kith_tensor *products; /* of features x z: heads stacked, a row for each sample and feature */
    kith_tensor *totals;   /* of features: a row for each head and sample */
} kith_key_sums;

kith_key_sums kith_sum_keys(kith_tape *tape, kith_tensor *keys, kith_tensor *z, int32_t heads);

/* ---- ops/sampled_attention.c ---- */

/* The sum over heads of the mean over samples of (query . products) / (query . totals). */
kith_tensor *kith_sampled_attention(kith_tape *tape, kith_tensor *queries, kith_key_sums sums,
                                    int32_t heads);

/* ---- ops/edge_loss.c ---- */

/* The plain sum over the members, with each head in a column of its own. */
kith_tensor *kith_total_keys(kith_tape *tape, kith_tensor *keys, int32_t heads);

/* Adds weight x the mean over links and heads of -log(attention along the link) / degree. */
void kith_add_edge_loss(kith_tape *tape, kith_tensor *queries, kith_tensor *keys,
                        kith_tensor *total, float weight);

#endif
