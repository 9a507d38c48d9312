/* Finding the candidates that lead by some measure, in bounded time and without a table of all
 * pairs. The likeliest nodes go first, and the search ends once no other can enter, or else at a
 * limit on the work. The results are the same at any thread count. */
#ifndef KITH_LINKS_SEARCH_H
#define KITH_LINKS_SEARCH_H

#include "base/matrix.h"
#include "links/best.h"
#include "links/reach.h"

/* By the count of shortest paths that can join a pair: of two links, or on two sides of three. */
kith_status kith_search_counts(const kith_paths *paths, kith_best *best, kith_link_context context);

/* A symmetric matrix of low rank. */
typedef struct {
    kith_matrix vectors;
    const float *signs; /* 1 or -1 for each column */
} kith_factors;

/* What the columns from `first` to `end` - 1 add to the entry of a pair. */
static inline float kith_factor_product(const kith_factors *factors, kith_link link, int32_t first,
                                        int32_t end) {
    const float *a = kith_row(&factors->vectors, kith_end(link, 0));
    const float *b = kith_row(&factors->vectors, kith_end(link, 1));
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int32_t c = first; c < end; c++) sum += a[c] * b[c] * factors->signs[c];
    return sum;
}

/* By that entry, among the `most_nodes` nodes of each side whose vectors are longest. */
kith_status kith_search_products(const kith_network *network, const kith_factors *factors,
                                 int32_t most_nodes, kith_best *best, kith_link_context context);

/* Up to `each` pairs for each of two reasons, with repeats: they share rare neighbours, or the
 * nodes most like one end link to the other. */
kith_status kith_search_neighborhoods(const kith_paths *paths, int32_t each, kith_links *out,
                                      kith_link_context context);

#endif
