/* Finding the best tuples that are not known. */
#ifndef KITH_HYPER_SEARCH_H
#define KITH_HYPER_SEARCH_H

#include "hyper/method.h"
#include "hyper/twins.h"

enum { KITH_OPEN = -1 };

typedef struct {
    const kith_hypergraph *graph;
    const kith_hyper_model *model;
    const int32_t *pattern; /* a node that each tuple must have, or KITH_OPEN, for each column */
    int32_t wanted;
    const kith_monitor *monitor;
    kith_twin_columns twins;
} kith_tuple_search;

typedef struct {
    kith_tuples tuples; /* best first */
    float *scores;
    bool shortlisted; /* there were too many candidates to score them all */
} kith_found_tuples;

/* A pattern with one open place always has all its candidates scored. The result lives in `arena`.
 */
kith_status kith_search_tuples(const kith_tuple_search *search, kith_arena *arena,
                               kith_found_tuples *out, kith_error *error);

#endif
