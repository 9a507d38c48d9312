/* The known tuples that speak for another. */
#ifndef KITH_HYPER_SUPPORT_H
#define KITH_HYPER_SUPPORT_H

#include "base/matrix.h"
#include "hyper/hypergraph.h"

/* For each column, the known tuple that has two or more of the other members of `tuple`, and
 * another node in that column: the one that shares the most, and whose remaining members are
 * nearest by `vectors`. Writes their distinct numbers, and returns how many there are. */
int32_t kith_find_supporting_tuples(const kith_hypergraph *graph, const kith_matrix *vectors,
                                    const int32_t *tuple, int32_t numbers[KITH_MAX_ARITY]);

#endif
