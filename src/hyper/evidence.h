/* What the known tuples say about another, as a row of numbers for a learner:
 *
 * - each member's number of tuples, and of partners in each other column;
 * - for each two members, the tuples they share and the walks of two to four steps between them;
 * - its scores in decompositions of the tensor;
 * - for a column of few nodes, which one it has, and how often its other members meet each. */
#ifndef KITH_HYPER_EVIDENCE_H
#define KITH_HYPER_EVIDENCE_H

#include "hyper/method.h"

enum { KITH_EVIDENCE_TENSORS = 3 };

typedef struct {
    const kith_hypergraph *graph;
    int32_t width;
    size_t scratch_bytes;
    float *traits; /* nodes x trait_count: what is known of each by itself */
    int32_t trait_count;
    struct kith_surroundings *surroundings;
    kith_hyper_model tensors[KITH_EVIDENCE_TENSORS];
} kith_tuple_evidence;

/* It lives in `arena`. */
kith_status kith_gather_tuple_evidence(const kith_hyper_problem *problem, kith_arena *arena,
                                       kith_tuple_evidence *out, kith_error *error);

/* Fills the first `width` numbers of `row`. `scratch` starts zeroed, and serves one thread. */
void kith_describe_tuple(const kith_tuple_evidence *evidence, const int32_t *tuple, float *row,
                         void *scratch);

#endif
