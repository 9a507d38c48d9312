/* How often links join two nodes of one class. */
#ifndef KITH_EVAL_HOMOPHILY_H
#define KITH_EVAL_HOMOPHILY_H

#include "base/memory.h"
#include "eval/labels.h"
#include "eval/prevalence.h"
#include "graph/csr.h"

/* Of the links whose ends both have a known class. Without any, the shares are NaN. */
typedef struct {
    int64_t links;
    int32_t nodes;       /* at their ends */
    kith_interval alike; /* the share of them within one class */
    double chance;       /* the same, were those ends paired at random */
} kith_homophily;

/* Check arena->failed. */
kith_homophily kith_measure_homophily(const kith_csr *graph, const kith_examples *known,
                                      int32_t class_count, kith_arena *arena);

#endif
