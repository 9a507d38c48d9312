/* Two columns that draw on the same ids, as in drug, drug and side effect. Each has nodes of its
 * own, so a method takes a known tuple in reverse, or an id beside itself, for a likely new tuple.
 */
#ifndef KITH_HYPER_TWINS_H
#define KITH_HYPER_TWINS_H

#include "hyper/hypergraph.h"

typedef struct {
    int32_t first, second;
    /* For each node of the two columns, that of the same id in the other, or -1. NULL if no columns
     * are twins. */
    int32_t *namesakes;
    bool may_meet; /* a known tuple has one id in both */
} kith_twin_columns;

static inline bool kith_meets_itself(const kith_twin_columns *twins, const int32_t *tuple) {
    return twins->namesakes && twins->namesakes[tuple[twins->first]] == tuple[twins->second];
}

/* Whether the tuple is known with the ids of the two columns exchanged. */
static inline bool kith_is_known_reversed(const kith_twin_columns *twins,
                                          const kith_tuple_set *known, const int32_t *tuple) {
    if (!twins->namesakes) return false;
    int32_t reverse[KITH_MAX_ARITY];
    kith_copy_tuple(known->list.arity, tuple, reverse);
    reverse[twins->first] = twins->namesakes[tuple[twins->second]];
    reverse[twins->second] = twins->namesakes[tuple[twins->first]];
    return kith_find_tuple(known, reverse) >= 0;
}

#endif
