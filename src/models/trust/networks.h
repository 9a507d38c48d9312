/* `auto`'s networks, and its slopes if the features are sparse. They are recorded as one network, a
 * weighted sum of their logits, which scores and explains as any network does. */
#ifndef KITH_MODELS_TRUST_NETWORKS_H
#define KITH_MODELS_TRUST_NETWORKS_H

#include "models/neural.h"

float kith_input_scale(const kith_model_data *data);

/* The candidates that the tape's store gives a weight. */
kith_tensor *kith_record_trusted(kith_tape *tape, const kith_network *network);

#endif
