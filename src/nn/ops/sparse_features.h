/* What kith_features and kith_linear do when the features are sparse. */
#ifndef KITH_NN_OPS_SPARSE_FEATURES_H
#define KITH_NN_OPS_SPARSE_FEATURES_H

#include "nn/ops.h"

kith_tensor *kith_sparse_features(kith_tape *tape);
kith_tensor *kith_sparse_product(kith_tape *tape, kith_tensor *x, kith_tensor *weights);

#endif
