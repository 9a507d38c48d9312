/* The candidates that take long to learn: the networks, and the table's own default model. */
#ifndef KITH_MODELS_TRUST_LEARNERS_H
#define KITH_MODELS_TRUST_LEARNERS_H

#include "models/model.h"
#include "models/trust/trial.h"

/* What they all read. Threads may share it. */
typedef struct {
    const kith_model *model;
    const kith_model_data *data;
    kith_model_settings settings;
    kith_examples val; /* chooses their epochs and settings; often empty */
    float input_scale;
} kith_school;

/* One candidate on one trial. Start from its fields before `fitted`. */
typedef struct {
    kith_trust candidate;
    const kith_trial *trial;
    /* NULL, or for a network: gets every node's logits, without padding. Those of `self_taught`
     * start as its teacher's. */
    float *everyone;
    kith_store fitted; /* the caller frees it, also on failure */
} kith_learner;

/* Trains them, and fills their trials' logits. They start in order, one to a thread. */
kith_status kith_teach(const kith_school *school, kith_learner *learners, int32_t count,
                       const kith_monitor *monitor, kith_error *error);

/* What the candidate `columns` reads: the table, without the graph. */
static inline kith_model_data kith_table_alone(const kith_model_data *data) {
    return (kith_model_data){.features = data->features, .prepared = data->prepared};
}

#endif
