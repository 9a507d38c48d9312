/* Trees whose values add up. */
#ifndef KITH_MODELS_TREES_ENSEMBLE_H
#define KITH_MODELS_TREES_ENSEMBLE_H

#include "kernels/trees.h"

/* Tree after tree. Start from {0}, and free `nodes`. */
typedef struct {
    kith_node *nodes;
    size_t count, capacity;
} kith_ensemble;

/* Room for `count` more nodes, or NULL. */
kith_node *kith_add_nodes(kith_ensemble *trees, size_t count);

/* Whether every node reads one of so many features, and every walk ends within the nodes. */
bool kith_is_sound_ensemble(const kith_ensemble *trees, int32_t features);

/* Adds the trees' values to the scores of all rows. `columns` is features x rows. */
void kith_add_ensemble(const kith_ensemble *trees, const kith_matrix *columns, float *scores);

/* Adds the change that each split makes to a row's value to `credits`, at its feature. That has the
 * shape of `columns`. */
void kith_credit_ensemble(const kith_ensemble *trees, const kith_matrix *columns,
                          const kith_matrix *credits);

#endif
