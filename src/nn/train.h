/* The one training loop: full-graph steps of Adam. */
#ifndef KITH_NN_TRAIN_H
#define KITH_NN_TRAIN_H

#include "nn/network.h"

typedef struct {
    int32_t epochs;
    float rate, decay;
    uint64_t seed;
} kith_training;

typedef struct {
    int32_t epoch; /* whose weights were kept, from 1 */
    double loss;   /* on the training rows, at that epoch */
} kith_trained;

/* Leaves the weights in `parameters`: those of the first epoch with the best AUC on the validation
 * rows, or of the last epoch if those rows are absent or of one class. Reports each epoch as
 * progress. */
kith_status kith_train(const kith_network *network, const kith_population *population,
                       const kith_labels *labels, const kith_training *training,
                       kith_store *parameters, kith_trained *trained, const kith_monitor *monitor,
                       kith_error *error);

#endif
