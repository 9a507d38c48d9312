/* The walks that skip-gram learns from. None is stored: each follows from its number. */
#ifndef KITH_EMBED_CORPUS_H
#define KITH_EMBED_CORPUS_H

#include "embed/method.h"
#include "graph/walks.h"

typedef struct {
    kith_walker walker;
    int32_t length;
    int32_t starts; /* the nodes with a link to leave by */
    int32_t *order; /* those nodes, shuffled */
    int64_t walks;  /* 0 in a graph without links */
    double *visits; /* to each node, in the first walks; 0 only if it has no link either way */
    uint64_t key;
} kith_corpus;

/* No setting of the problem is left at 0. The corpus lives in `arena`. */
kith_status kith_new_corpus(const kith_embed_problem *problem, kith_arena *arena, kith_corpus *out,
                            kith_error *error);

/* Writes a walk, and returns its length: 2 to corpus->length. */
int32_t kith_corpus_walk(const kith_corpus *corpus, int64_t number, int32_t *nodes);

#endif
