/* One pass over all pairs of rows, in tiles, that keeps the close ones. */
#ifndef KITH_GRAPH_SWEEP_H
#define KITH_GRAPH_SWEEP_H

#include "graph/cells.h"
#include "graph/nearest.h"

typedef struct {
    int32_t member, guest; /* without guests, two rows of the cohort */
    float distance;        /* squared */
} kith_link;

/* Start from {0}, and free() the items. Their order changes from run to run. */
typedef struct {
    kith_link *items;
    size_t count, capacity;
} kith_links;

typedef struct {
    const kith_matrix *cohort;
    const kith_matrix *guests; /* NULL: the pairs within the cohort, each once */
    const kith_cells *index;   /* of the cohort. If not NULL, some pairs may be missed */
    int32_t k;                 /* how many nearest to find for each guest, or else member */

    /* If not NULL, asked about every pair that lies within the reach of either of its rows, and
     * some others, from any thread. Those that it accepts are added to `links`. */
    bool (*accept)(const void *rule, kith_link link);
    const void *rule;
    const float *member_reach, *guest_reach; /* squared distances; NULL: none */
    kith_links *links;
    size_t most_links; /* more is KITH_ERR_USAGE; 0: no limit */
} kith_sweep;

/* `nearest` lives in `arena`. Both may be NULL if k is 0. */
kith_status kith_sweep_pairs(const kith_sweep *sweep, kith_arena *arena, kith_nearest *nearest,
                             const kith_monitor *monitor, kith_error *error);

/* The first k entries of each row's list, as in graph/shortlist.h. `out` lives in `arena`. */
kith_status kith_unpack_lists(const uint64_t *lists, int32_t rows, int32_t length, int32_t k,
                              kith_arena *arena, kith_nearest *out, kith_error *error);

/* Adds to sweep->links, on one thread at a time. */
kith_status kith_append_links(const kith_sweep *sweep, const kith_link *added, size_t count,
                              kith_error *error);

static inline const char *kith_sweep_stage(int32_t k) {
    return k ? "finding similar patients" : "linking patients";
}

#endif
