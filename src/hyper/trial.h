/* Testing a method: true tuples that it has not seen, against false ones that resemble them. */
#ifndef KITH_HYPER_TRIAL_H
#define KITH_HYPER_TRIAL_H

#include "base/random.h"
#include "hyper/method.h"

enum { KITH_FALSE_PER_TRUE = 5, KITH_FEWEST_HIDDEN = 5 };

/* A false tuple is a true one with one member, or one time in ten two, replaced. It is drawn again
 * while it is in `refused`, and given up after many tries. */
typedef struct {
    const kith_node_ranges *ranges;
    const kith_tuple_set *refused;
    /* NULL: any node of the column is as likely. Otherwise the node comes from one of these, and so
     * is as popular as their members are. */
    const kith_tuples *donors;
} kith_falsifier;

/* Appends a true tuple and then its false ones to `tuples`, and 1 or 0 for each to `truth`. */
void kith_extend_trial(const kith_falsifier *how, const int32_t *tuple, kith_random *random,
                       kith_tuples *tuples, int32_t *truth);

/* Each true tuple is followed by its false ones. */
typedef struct {
    kith_tuples tuples;
    int32_t *truth; /* 1 or 0 for each */
    int32_t true_count;
} kith_trial;

/* A tuple's false ones depend on the key and its place alone. Check arena->failed. */
kith_trial kith_draw_trial(const kith_falsifier *how, const kith_tuples *hidden, uint64_t key,
                           kith_arena *arena);

static inline bool kith_trial_is_sound(const kith_trial *trial) {
    return trial->true_count >= KITH_FEWEST_HIDDEN &&
           trial->tuples.count - trial->true_count >= KITH_FEWEST_HIDDEN;
}

/* The failure that says why a trial is not sound, or KITH_OK. */
kith_status kith_require_sound_trial(const kith_trial *trial, kith_error *error);

typedef struct {
    kith_hypergraph rest;
    kith_tuples hidden; /* in random order */
    kith_trial trial;
} kith_hold_out;

/* Hides up to `wanted` tuples at random, but no node's last. The result lives in `arena`. */
kith_status kith_hold_out_tuples(const kith_hypergraph *graph, int32_t wanted, uint64_t key,
                                 kith_arena *arena, kith_hold_out *out, kith_error *error);

/* How many tuples the next function hides, at most. */
int32_t kith_tuning_size(const kith_hypergraph *graph);

/* The hold-out on which a method chooses its own settings, and the problem that is left. */
kith_status kith_hold_out_for_tuning(const kith_hyper_problem *problem, kith_arena *arena,
                                     kith_hold_out *out, kith_hyper_problem *rest,
                                     kith_error *error);

kith_status kith_trial_auc(const kith_hyper_model *model, const kith_trial *trial, double *auc,
                           const kith_monitor *monitor, kith_error *error);

#endif
