/* The candidates that read the links alone. Each gives every node a vote: how much likelier than
 * usual each class is for its neighbours, as a logarithm. A node's logits are the mean of its
 * neighbours' votes, so a new node is scored from its links just as a fitted one is. */
#ifndef KITH_MODELS_TRUST_VOTES_H
#define KITH_MODELS_TRUST_VOTES_H

#include "models/model.h"

typedef struct {
    const kith_model_data *data;
    const kith_examples *train;
    const float *shares; /* of each class among those */
    uint64_t seed;
    const kith_monitor *monitor;
} kith_ballot;

/* Fills `votes`, nodes x classes, which start at 0. Its scratch lives in `arena`. */
typedef kith_status kith_voter(const kith_ballot *ballot, const kith_matrix *votes,
                               kith_arena *arena, kith_error *error);

kith_voter kith_vote_by_places, kith_vote_by_spreading, kith_vote_by_pairs;

/* Adds the weighted mean of `values` over a row's links to `sum`, which is padded. */
void kith_add_linked_mean(const kith_matrix *values, const kith_csr *links, int32_t row,
                          float *sum);

/* Adds the mean vote to each row's logits. `sum` is scratch, of votes->stride floats. */
void kith_count_votes(const kith_matrix *votes, const kith_csr *graph, const kith_query *query,
                      float *sum, float *logits);

#endif
