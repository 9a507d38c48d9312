/* The candidates among which `auto` shares its trust on a graph. */
#ifndef KITH_MODELS_TRUST_CANDIDATES_H
#define KITH_MODELS_TRUST_CANDIDATES_H

#include "base/store.h"

typedef enum {
    /* Linear in the features: see slopes.h. */
    KITH_LINEAR,     /* ignores the links */
    KITH_CONTRASTED, /* links say something, maybe that nodes differ */
    KITH_SMOOTHED,   /* linked nodes are alike */
    /* Slow to learn: see learners.h. */
    KITH_PERCEPTRON, /* of sparse features; ignores the links */
    KITH_SMOOTHED_PERCEPTRON,
    KITH_SELF_TAUGHT, /* the same, trained on the surest guesses too */
    KITH_COLUMNS,     /* the default model of a table without links */
    /* Blind to the features: see votes.h. */
    KITH_EMBEDDING,
    KITH_SPREAD_LABELS,
    KITH_PAIRED_LABELS,
    KITH_DEGREE, /* how many links a node has; no voter */
    KITH_TRUST_COUNT
} kith_trust;

enum { KITH_FIRST_LEARNER = KITH_PERCEPTRON, KITH_FIRST_VOTER = KITH_EMBEDDING };

#define KITH_TRUST_BLEND "trust.blend"

typedef struct {
    float weights[KITH_TRUST_COUNT];
    float input_scale; /* brings the features to the size that the networks suit */
    float sparse;      /* 1 if they are, and otherwise 0 */
} kith_trust_blend;

const char *kith_trust_name(kith_trust candidate);

/* The sum of the weights in [first, end). */
float kith_total_trust(const kith_trust_blend *blend, int32_t first, int32_t end);

static inline bool kith_trusts_slopes(const kith_trust_blend *blend) {
    return kith_total_trust(blend, 0, KITH_FIRST_LEARNER) > 0;
}

/* The slopes of sparse features count as one: see networks.h. */
static inline bool kith_trusts_networks(const kith_trust_blend *blend) {
    return kith_total_trust(blend, blend->sparse != 0 ? 0 : KITH_FIRST_LEARNER, KITH_COLUMNS) > 0;
}

static inline bool kith_trusts_voters(const kith_trust_blend *blend) {
    return kith_total_trust(blend, KITH_FIRST_VOTER, KITH_DEGREE) > 0;
}

/* Check store->arena.failed. */
void kith_store_trust(const kith_trust_blend *blend, kith_store *store);

/* NULL if the store has none. */
const kith_trust_blend *kith_stored_trust(const kith_store *store);

#endif
