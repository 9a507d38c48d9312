/* The networks among which `auto` shares its trust when the features are sparse. They are recorded
 * as one, a weighted sum of their logits, so it scores and explains as any network does. */
#ifndef KITH_MODELS_TRUST_CANDIDATES_H
#define KITH_MODELS_TRUST_CANDIDATES_H

#include "models/neural.h"

typedef enum {
    KITH_LINEAR,      /* ignores the links */
    KITH_PERCEPTRON,  /* so does this */
    KITH_CONTRASTED,  /* links say something, maybe that nodes differ */
    KITH_SMOOTHED,    /* linked nodes are alike */
    KITH_SELF_TAUGHT, /* the same, trained on its surest guesses too */
    KITH_TRUST_COUNT
} kith_trust;

typedef struct {
    float weights[KITH_TRUST_COUNT];
    float input_scale; /* brings the features to the size that the settings suit */
} kith_trust_blend;

const char *kith_trust_name(kith_trust candidate);

/* Check store->arena.failed. */
void kith_store_trust(const kith_trust_blend *blend, kith_store *store);

/* NULL if the store has none. */
const kith_trust_blend *kith_stored_trust(const kith_store *store);

/* The candidates that the tape's store gives a weight. */
kith_tensor *kith_record_trusted(kith_tape *tape, const kith_network *network);

#endif
