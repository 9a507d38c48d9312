/* A neural classifier, and the passes that train and evaluate it. */
#ifndef KITH_NN_NETWORK_H
#define KITH_NN_NETWORK_H

#include "eval/labels.h"
#include "nn/tape.h"

typedef struct kith_network kith_network;
struct kith_network {
    /* Records the network from the features to the logits. It may add terms to the loss. */
    kith_tensor *(*record)(kith_tape *tape, const kith_network *network);
    int32_t classes, layers, heads;
    int32_t hidden; /* of one head; a multiple of KITH_PAD wherever it is normalised */
    float dropout;
    bool frugal; /* as in kith_tape */
    /* The rows that it learned from, which GRAND++ treats as sources. Never their labels. */
    const int32_t *labelled;
    int32_t labelled_count;
    const kith_store *prepared; /* NULL, or what was learned beforehand without labels */
};

/* A planned pass of a network. Start from {0}, and release it with kith_tape_free, also on failure.
 */
typedef struct {
    kith_tape tape;
    kith_tensor *logits;
    const kith_tape *lender; /* may be set before planning; as in kith_tape */
} kith_pass;

/* A training pass: running it leaves the loss's gradient in each parameter. It starts from `seed`
 * the parameters that the store lacks. The store and the examples must outlive it. Without
 * examples, the loss is only what the network adds to it. */
kith_status kith_plan_training(kith_pass *pass, const kith_network *network,
                               const kith_population *population, const kith_examples *examples,
                               kith_store *parameters, uint64_t seed, const kith_monitor *monitor,
                               kith_error *error);

/* An evaluation pass for the given members, or with NULL for the targets of kith_view_in_order. */
kith_status kith_plan_evaluation(kith_pass *pass, const kith_network *network,
                                 const kith_population *population, const int32_t *targets,
                                 int32_t target_count, const kith_store *parameters,
                                 const kith_monitor *monitor, kith_error *error);

/* Copies the logits of the given targets (NULL: the first `count`) after a run, without padding. */
void kith_copy_logits(const kith_pass *pass, const int32_t *targets, int32_t count, float *logits);

#endif
