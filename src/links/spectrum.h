/* The embedding among `auto`'s evidence: the leading eigenpairs of the normalised adjacency matrix,
 * scaled back, so that the products of the vectors rebuild the links. */
#ifndef KITH_LINKS_SPECTRUM_H
#define KITH_LINKS_SPECTRUM_H

#include "base/matrix.h"
#include "links/network.h"

/* Fills `vectors`, which are zeros, and the sign of each column's eigenvalue. `tolerance` is the
 * eigensolver's. The arena is only scratch. */
kith_status kith_embed_spectrally(const kith_network *network, double tolerance, uint64_t key,
                                  const kith_matrix *vectors, float *signs,
                                  kith_link_context context);

#endif
