/* Whether an edge list joins two kinds of node, such as drugs and diseases. */
#ifndef KITH_LINKS_SIDES_H
#define KITH_LINKS_SIDES_H

#include "graph/build.h"
#include "links/network.h"

/* Bits: in which columns a node stands, other than beside itself. */
enum { KITH_IN_FIRST = 1, KITH_IN_SECOND = 2, KITH_IN_BOTH = 3 };

/* `columns` has a zero for each node. Returns how many are in both. */
int32_t kith_mark_columns(const kith_pairs *lines, uint8_t *columns);

/* For a list that has nodes in both columns: whether no link closes a cycle of odd length, though
 * so many close one that this is no accident. If so, `columns` becomes each node's side: the one on
 * which most lines of its component put it. Check arena->failed. */
bool kith_find_sides(const kith_csr *graph, const kith_pairs *lines, uint8_t *columns,
                     kith_arena *arena);

/* The graph without its isolated nodes, and with the side KITH_IN_FIRST before the other unless
 * `sides` is NULL. `numbers` gets each node's new number, or -1. Check arena->failed. */
kith_network kith_arrange_network(const kith_csr *graph, const uint8_t *sides, int32_t *numbers,
                                  kith_arena *arena);

#endif
