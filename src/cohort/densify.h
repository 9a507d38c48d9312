/* Sparse features written out, for the similarity graph and the models that need them so. */
#ifndef KITH_COHORT_DENSIFY_H
#define KITH_COHORT_DENSIFY_H

#include "base/sparse_matrix.h"
#include "kith/status.h"

enum { KITH_MOST_DENSE_COLUMNS = 10000, KITH_MOST_DENSE_CELLS = 250000000 };

/* Gives `rows` unit length, so that distances follow the cosine, and then centres them as `cohort`
 * would be. All columns share one factor, which makes their mean variance 1: a factor for each
 * would blow up the rarest. The result lives in `arena`. */
kith_status kith_densify(const kith_sparse_matrix *cohort, const kith_sparse_matrix *rows,
                         kith_arena *arena, kith_matrix *dense, kith_error *error);

#endif
