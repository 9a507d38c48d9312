/* The approximate search of an index, for whoever keeps lists of near rows.
 *
 * A query looks at its nearest cell, and at the most promising sheets of the others, up to the
 * index's tuned breadth. Among many columns, the rows near the middle of a further cell are
 * likelier neighbours than those on the edge of a nearer one, so both distances count. A query
 * that has found too few members to have a reach looks further.
 *
 * Each query meets the members in an order of its own, so that its result depends neither on the
 * other queries nor on the threads. */
#ifndef KITH_GRAPH_PROBE_H
#define KITH_GRAPH_PROBE_H

#include "graph/cells.h"

/* One query, and the `state_bytes` of memory that are its own. */
typedef struct {
    int32_t item, row;
    void *state;
} kith_seeker;

typedef struct {
    const kith_cells *cells;
    const kith_matrix *queries;
    const int32_t *rows; /* items first to end - 1 of this list are searched for */
    int32_t first, end;
    const float *member_reach; /* NULL, or for each row of the cohort: visit it within this, too */

    /* These are called from any thread. The first two return the distance within which members are
     * still wanted: it may be infinite, it never grows, and a negative one ends the query. */
    float (*start)(void *user, kith_seeker seeker);
    float (*visit)(void *user, kith_seeker seeker, int32_t member);
    void (*finish)(void *user, kith_seeker seeker);
    void *user;
    size_t state_bytes;
    const char *stage;
} kith_probe;

kith_status kith_run_probe(const kith_probe *probe, const kith_monitor *monitor, kith_error *error);

/* The rows whose true nearest are worth finding to tune an index. */
enum { KITH_TUNING_ROWS = 1024 };

typedef struct {
    _Atomic int64_t found, wanted;
} kith_tally;

static inline double kith_recall_of(const kith_tally *tally) {
    return tally->wanted ? (double)tally->found / (double)tally->wanted : 1;
}

/* Adds one list of `k` entries to the tally, given the true one. A tie with its last is found. */
void kith_tally_list(kith_tally *tally, const uint64_t *list, int32_t k, int32_t true_count,
                     float true_last);

typedef struct {
    double recall;
    /* A query may look at this many times sqrt(rows) members, or at more while the pairs in all are
     * fewer than those of the largest exact search. */
    double effort;
} kith_aim;

/* Sets the index's breadth to the least that meets the aim's recall on the first half of the
 * sample, or the greatest that its effort allows. The other half then measures the recall.
 * sample->finish adds to `tally`. */
kith_status kith_tune_probe(const kith_probe *sample, kith_tally *tally, kith_aim aim,
                            const kith_monitor *monitor, kith_error *error);

#endif
