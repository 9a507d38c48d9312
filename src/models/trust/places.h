/* Where each node lies in a graph, from the links alone: an embedding for `auto` to learn from. */
#ifndef KITH_MODELS_TRUST_PLACES_H
#define KITH_MODELS_TRUST_PLACES_H

#include "models/model.h"

/* Time O(links + nodes) for each of a few passes. */
kith_status kith_prepare_places(const kith_csr *graph, uint64_t seed, kith_store *prepared,
                                const kith_monitor *monitor, kith_error *error);

/* Rows of length 1, or 0 for a node without links. The values are NULL if there are none. */
kith_matrix kith_stored_places(const kith_store *prepared, int32_t nodes);

/* The links' weights over the root of both ends' strengths, to each of which `extra` times the mean
 * strength is added. Check arena->failed. */
kith_sparse_matrix kith_balanced_links(const kith_csr *graph, double extra, kith_arena *arena);

#endif
