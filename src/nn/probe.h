/* A pass that asks what a trained network makes of scaled features and links, for explanations.
 *
 * It takes the weights and every summary of the cohort from a pass without scales, and holds them
 * fixed. A target then reads only the rows that its links lead to. */
#ifndef KITH_NN_PROBE_H
#define KITH_NN_PROBE_H

#include "nn/network.h"

/* A network, with its shared tensors as they are for the whole cohort. Threads may share it. */
typedef struct {
    kith_network network;
    kith_population cohort;
    const kith_store *parameters;
    kith_pass pass; /* has every member's logits; release it with kith_tape_free, also on failure */
    float **shared; /* in the order they were recorded */
} kith_frozen;

/* Fills the rest of `frozen` from its first three fields. */
kith_status kith_freeze(kith_frozen *frozen, const kith_monitor *monitor, kith_error *error);

typedef struct {
    const kith_population *population;
    const int32_t *members; /* targets after the guests */
    int32_t member_count;
    bool guests_apart; /* each guest has scales of its own */
    bool scale_links;
    int32_t hops, most_rows; /* if the second is not 0: see kith_view_around_guests */
    int32_t *places;         /* likewise */
    /* At most one of these, for a loss that is summed over the targets. They must outlive the pass.
     */
    const int32_t *classes; /* the cross-entropy of these classes */
    const float *contrasts; /* or the logits times these: targets x classes, without padding */
} kith_question;

/* Scales start at 1, and may be changed between runs. A run of a question with a loss leaves its
 * derivatives in the slopes. Release pass.tape with kith_tape_free, also on failure. */
typedef struct kith_probe {
    kith_pass pass;
    kith_tensor *features;              /* one row, for all but the guests that are apart */
    kith_matrix own_scales, own_slopes; /* guests x features, if they are apart */
    kith_tensor *links;                 /* for each link, after any attention; or NULL */
} kith_probe;

kith_status kith_plan_probe(kith_probe *probe, const kith_frozen *frozen,
                            const kith_question *question, const kith_monitor *monitor,
                            kith_error *error);

/* For the operations that read features or send messages. Without a probe the last changes
 * nothing. */
kith_tensor *kith_scaled_features(kith_tape *tape);
kith_tensor *kith_scaled_entries(kith_tape *tape, kith_tensor *entries);
kith_tensor *kith_scaled_links(kith_tape *tape, kith_tensor *weights);

#endif
