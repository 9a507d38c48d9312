/* AROPE in two steps, so that several proximities can be tried on one decomposition. */
#ifndef KITH_EMBED_AROPE_H
#define KITH_EMBED_AROPE_H

#include "embed/method.h"
#include "graph/eigen.h"

/* The leading eigenpairs of the adjacency matrix, by magnitude: as many as `proximity` needs at the
 * problem's dimensions, or with NULL as many as any proximity can need. They live in `arena`. */
kith_status kith_arope_spectrum(const kith_embed_problem *problem, const kith_proximity *proximity,
                                kith_arena *arena, kith_eigen_pairs *out, kith_error *error);

/* The best factorisation of a proximity, in time O(nodes x dimensions). The problem's own proximity
 * is not read, and its dimensions may be fewer than the spectrum was found for. Katz's proximity
 * needs katz x |values[0]| < 1. */
kith_status kith_arope_reweigh(const kith_embed_problem *problem, const kith_eigen_pairs *spectrum,
                               const kith_proximity *proximity, kith_arena *arena,
                               kith_embedding *out, kith_error *error);

#endif
