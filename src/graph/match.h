/* Knowing a graph's nodes again in another graph, without ids. */
#ifndef KITH_GRAPH_MATCH_H
#define KITH_GRAPH_MATCH_H

#include "graph/csr.h"
#include "kith/status.h"

/* Gives each node of `given` a node of `stored`, each at most once, or -1. Only nodes of one kind
 * can match, and a kind of -1 matches none. Among those, nodes with the same surroundings match
 * first, and the rest in their order, unless their links contradict it. */
kith_status kith_match_nodes(const kith_csr *stored, const int32_t *stored_kinds,
                             const kith_csr *given, const int32_t *given_kinds, int32_t *matches,
                             kith_error *error);

#endif
