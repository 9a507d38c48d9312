/* The candidates among which `auto` shares its trust on a graph. The networks among them are
 * recorded as one, a weighted sum of their logits, which scores and explains as any network does.
 */
#ifndef KITH_MODELS_TRUST_CANDIDATES_H
#define KITH_MODELS_TRUST_CANDIDATES_H

#include "models/neural.h"

typedef enum {
    KITH_LINEAR,      /* ignores the links */
    KITH_PERCEPTRON,  /* so does this */
    KITH_CONTRASTED,  /* links say something, maybe that nodes differ */
    KITH_SMOOTHED,    /* linked nodes are alike */
    KITH_SELF_TAUGHT, /* the same, trained on its surest guesses too */
    KITH_COLUMNS,     /* the first that is no network: the default model of a table without links */
    KITH_EMBEDDING,   /* this and the rest ignore the features: see votes.h */
    KITH_SPREAD_LABELS,
    KITH_PAIRED_LABELS,
    KITH_TRUST_COUNT
} kith_trust;

enum { KITH_NETWORK_COUNT = KITH_COLUMNS, KITH_FIRST_VOTER = KITH_EMBEDDING };

typedef struct {
    float weights[KITH_TRUST_COUNT];
    float input_scale; /* brings the features to the size that the settings suit */
} kith_trust_blend;

const char *kith_trust_name(kith_trust candidate);

float kith_input_scale(const kith_model_data *data);

/* The sum of the weights in [first, end). */
float kith_total_trust(const kith_trust_blend *blend, int32_t first, int32_t end);

static inline bool kith_trusts_networks(const kith_trust_blend *blend) {
    return kith_total_trust(blend, 0, KITH_NETWORK_COUNT) > 0;
}

static inline bool kith_trusts_voters(const kith_trust_blend *blend) {
    return kith_total_trust(blend, KITH_FIRST_VOTER, KITH_TRUST_COUNT) > 0;
}

/* Check store->arena.failed. */
void kith_store_trust(const kith_trust_blend *blend, kith_store *store);

/* NULL if the store has none. */
const kith_trust_blend *kith_stored_trust(const kith_store *store);

/* The networks that the tape's store gives a weight. */
kith_tensor *kith_record_trusted(kith_tape *tape, const kith_network *network);

#endif
