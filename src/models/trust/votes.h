/* The candidates that pass labels along the links. Each gives every node a vote: how much likelier
 * than usual each class is for its neighbours, as a logarithm. A node's logits are the mean of its
 * neighbours' votes, so a new node is scored from its links just as a fitted one is. */
#ifndef KITH_MODELS_TRUST_VOTES_H
#define KITH_MODELS_TRUST_VOTES_H

#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "models/trust/trial.h"

/* Several trials, whose classes lie side by side in the votes. Each sees only its train labels. */
typedef struct {
    const kith_csr *graph;
    const kith_trial *trials;
    int32_t count;
    kith_matrix votes; /* of every node; they start at 0 */
} kith_ballot;

/* Label spreading (Zhou et al. 2004): the mix of the labels that reach a node in an even number of
 * `steps` along the balanced links. Check arena->failed. */
void kith_vote_by_spreading(const kith_ballot *ballot, const kith_sparse_matrix *balanced,
                            int32_t steps, kith_arena *arena);

/* Naive Bayes on the classes of a node's labelled neighbours, by how often each two classes are
 * linked. It holds whether linked nodes are alike or not, but needs many labels. Check
 * arena->failed. */
void kith_vote_by_pairs(const kith_ballot *ballot, kith_arena *arena);

/* Whether enough links join two labelled rows for that. Check arena->failed. */
bool kith_can_pair(const kith_csr *graph, const kith_examples *known, int32_t class_count,
                   kith_arena *arena);

#endif
