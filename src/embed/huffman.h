/* The tree of hierarchical softmax: frequent leaves lie near its root. */
#ifndef KITH_EMBED_HUFFMAN_H
#define KITH_EMBED_HUFFMAN_H

#include <stdint.h>

#include "base/memory.h"

/* A branch is twice the number of the fork that it leaves, plus its side. The root's own is -1. */
typedef struct {
    int32_t forks, depth;
    int32_t *to_leaf, *to_fork; /* the branch that leads to each */
} kith_huffman;

/* The tree over the leaves of positive count, of which there are two at least. The others get no
 * branch. Check arena->failed before use. */
kith_huffman kith_new_huffman(kith_arena *arena, int32_t leaves, const double *counts);

#endif
