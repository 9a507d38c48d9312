/* The sweep of graph/sweep.h over an index: it meets most of the close pairs, and few others. */
#ifndef KITH_GRAPH_APPROXIMATE_H
#define KITH_GRAPH_APPROXIMATE_H

#include "graph/cells.h"
#include "graph/sweep.h"

typedef struct {
    const kith_matrix *cohort;
    int32_t k;
    uint64_t seed;
    /* If the index would have to look at more members than this for each row, it looks at fewer,
     * and graph/descent.h finds the rest. 0: the number at which that is quicker. */
    int32_t widest;
} kith_near_search;

/* As kith_find_nearest(), through an index that it adds to the store under `name` and leaves in
 * `cells`, tuned for guests. The tuning's recall is that of `out`, which lives in `arena`. */
kith_status kith_find_near(const kith_near_search *wanted, kith_store *store, const char *name,
                           kith_cells *cells, kith_arena *arena, kith_nearest *out,
                           const kith_monitor *monitor, kith_error *error);

/* For kith_sweep_pairs(). It fills `lists` with `k` entries for each guest, or else each member. */
kith_status kith_sweep_index(const kith_sweep *sweep, int32_t k, uint64_t *lists,
                             const kith_monitor *monitor, kith_error *error);

#endif
