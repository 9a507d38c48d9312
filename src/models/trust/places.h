/* Where each node lies in a graph, from the links alone: an embedding to learn from. */
#ifndef KITH_MODELS_TRUST_PLACES_H
#define KITH_MODELS_TRUST_PLACES_H

#include "base/matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

/* Fills `places`, whose width is a multiple of KITH_PAD, with rows of length 1, or 0 for a node
 * without links. Each of the `rounds` takes four passes along the links, and brings out fainter
 * communities. */
kith_status kith_find_places(const kith_csr *graph, int32_t rounds, uint64_t seed,
                             const kith_matrix *places, const kith_monitor *monitor,
                             kith_error *error);

#endif
