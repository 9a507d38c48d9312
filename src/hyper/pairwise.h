/* Scoring a tuple by the pairs in it. */
#ifndef KITH_HYPER_PAIRWISE_H
#define KITH_HYPER_PAIRWISE_H

#include "hyper/method.h"

static inline kith_csr kith_clique_expansion(const kith_hypergraph *graph) {
    const kith_sparse_matrix *pairs = &graph->pairs;
    return (kith_csr){pairs->rows, pairs->offsets, pairs->indices, pairs->values};
}

/* The mean product of the pairs' vectors, each times its entry of the model's state, if any. */
kith_tuple_scorer kith_score_by_mean_pair;

/* Scores by the mean or the least of the pairs' cosines. Check arena->failed. */
kith_hyper_model kith_cosine_model(kith_matrix vectors, kith_arena *arena);

/* Serves each method of src/embed, on the clique expansion. */
extern const kith_hyper_method kith_pairwise_method;

#endif
