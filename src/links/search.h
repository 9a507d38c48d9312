/* Finding the candidates that lead by some measure, in bounded time and without a table of all
 * pairs. The likeliest nodes go first, and the search ends once no other can enter, or else at a
 * limit on the work. The results are the same at any thread count. */
#ifndef KITH_LINKS_SEARCH_H
#define KITH_LINKS_SEARCH_H

#include "base/matrix.h"
#include "links/best.h"
#include "links/reach.h"

/* By the count of shortest paths that can join a pair: of two links, or on two sides of three. */
kith_status kith_search_counts(const kith_paths *paths, kith_best *best, kith_link_context context);

/* By left[a] . right[b], which must equal left[b] . right[a], among the `most_nodes` nodes of each
 * side whose vectors are longest. */
kith_status kith_search_products(const kith_network *network, const kith_matrix *left,
                                 const kith_matrix *right, int32_t most_nodes, kith_best *best,
                                 kith_link_context context);

/* Up to `each` pairs for each of two reasons, with repeats: they share rare neighbours, or the
 * nodes most like one end link to the other. */
kith_status kith_search_neighborhoods(const kith_paths *paths, int32_t each, kith_links *out,
                                      kith_link_context context);

#endif
