/* The graph of words and documents of Yao, Mao and Luo 2019. */
#ifndef KITH_GRAPH_WORD_GRAPH_H
#define KITH_GRAPH_WORD_GRAPH_H

#include <math.h>

#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

typedef struct {
    int32_t words; /* the first nodes. The documents follow */
    /* A document and a word: kith_word_weight. Two words: 5 times their pointwise mutual
     * information in windows of 20 words, if that is over 2. It has no rows for a model that needs
     * no links. */
    kith_csr graph;
    float *rarities; /* for each word: ln(documents / documents that hold it) */
    float *roots;    /* for each node: 1 / sqrt(1 + the sum of its weights) */
} kith_word_graph;

/* The authors take the count itself, which lets a word that is repeated drown the others. */
static inline float kith_word_weight(float count, float rarity) {
    return (count > 1 ? 1 + logf(count) : count) * rarity;
}

/* The links of the first `rows` nodes, as a matrix. */
static inline kith_sparse_matrix kith_first_nodes(const kith_word_graph *words, int32_t rows) {
    const kith_csr *graph = &words->graph;
    return (kith_sparse_matrix){rows, graph->rows, graph->offsets, graph->neighbors,
                                graph->weights};
}

/* `counts` is as below. NULL when out of memory. */
float *kith_find_rarities(const kith_sparse_matrix *counts, kith_arena *arena);

/* `counts` is documents x words, and no word is in all documents or in none. `tokens` has the same
 * rows, with the words in the order of the text and no values.
 * The graph lives in `arena`.
 * Time O(tokens x window + words^2 / 64), memory O(tokens + links). */
kith_status kith_link_words(const kith_sparse_matrix *counts, const kith_sparse_matrix *tokens,
                            kith_arena *arena, kith_word_graph *out, const kith_monitor *monitor,
                            kith_error *error);

#endif
