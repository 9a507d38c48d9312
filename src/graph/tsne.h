/* Rows placed on a plane beside their nearest ones: t-SNE (van der Maaten and Hinton 2008), with
 * equal affinities for a fixed number of neighbours. */
#ifndef KITH_GRAPH_TSNE_H
#define KITH_GRAPH_TSNE_H

#include "base/matrix.h"
#include "kith/status.h"

/* For two rows at least, which are overwritten. The places lie within the unit square.
 * Time O(rows^2), so take a sample of a large matrix. */
kith_status kith_tsne(const kith_matrix *rows, double (*places)[2], const kith_monitor *monitor,
                      kith_error *error);

#endif
