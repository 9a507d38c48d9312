/* The choice between the exact and the approximate search for near rows: docs/scale.md. */
#ifndef KITH_GRAPH_SEARCH_H
#define KITH_GRAPH_SEARCH_H

#include <stdbool.h>
#include <stdint.h>

enum { KITH_MOST_EXACT_ROWS = 20000 };

typedef struct {
    enum { KITH_SEARCH_BY_SIZE, KITH_SEARCH_EXACT, KITH_SEARCH_APPROXIMATE } method;
    uint64_t seed;
} kith_search;

static inline bool kith_approximates(kith_search search, int32_t rows) {
    return search.method == KITH_SEARCH_BY_SIZE ? rows > KITH_MOST_EXACT_ROWS
                                                : search.method == KITH_SEARCH_APPROXIMATE;
}

#endif
