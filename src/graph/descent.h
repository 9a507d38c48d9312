/* Improves each row's list of near rows by introducing its neighbours to each other, after Dong,
 * Charikar and Li 2011. A round takes time in proportion to the rows. */
#ifndef KITH_GRAPH_DESCENT_H
#define KITH_GRAPH_DESCENT_H

#include <stdatomic.h>

#include "kernels/codes.h"
#include "kith/status.h"

/* The length of each list. */
enum { KITH_DESCENT_LIST = 32 };

/* Set the first three fields, and leave the others zero. Release it with kith_arena_free(). */
typedef struct {
    const kith_matrix *cohort;
    const int32_t *order; /* all its rows, with like ones together for speed */
    uint64_t *lists;      /* each row's, as in graph/shortlist.h. They may end in empty entries */

    kith_arena arena;
    kith_coded_query *codes;
    int32_t *earlier;   /* the rows in the lists when the round began */
    uint32_t *fresh;    /* a bit for each of those that was not there a round before */
    uint64_t *admirers; /* the nearest rows that list a row, and that it does not list */
    atomic_bool *locks;
} kith_descent;

/* One round. Its result is the same at any number of threads. */
kith_status kith_descend(kith_descent *descent, const kith_monitor *monitor, kith_error *error);

#endif
