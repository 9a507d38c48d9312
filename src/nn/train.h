/* The one training loop: steps of Adam. */
#ifndef KITH_NN_TRAIN_H
#define KITH_NN_TRAIN_H

#include "nn/network.h"
#include "nn/stopping.h"

typedef struct {
    int32_t epochs; /* at most */
    float rate, decay;
    uint64_t seed;
    kith_stopping_rule rule;
    int32_t patience;     /* 0: every epoch is run */
    int32_t least_epochs; /* the rule cannot stop it before */
    int32_t batch;        /* the training rows of one step; 0: all. It grows where they are many */
} kith_training;

typedef struct {
    int32_t epoch;  /* whose weights were kept, from 1 */
    double loss;    /* on the training rows, at that epoch */
    int32_t epochs; /* that were run */
} kith_trained;

/* Leaves in `parameters` the weights that the stopping rule keeps. Each epoch is progress. */
kith_status kith_train(const kith_network *network, const kith_population *population,
                       const kith_labels *labels, const kith_training *training,
                       kith_store *parameters, kith_trained *trained, const kith_monitor *monitor,
                       kith_error *error);

#endif
