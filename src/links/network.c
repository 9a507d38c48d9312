#include "links/network.h"

#include <stdlib.h>

#include "base/sort.h"
#include "graph/lookup.h"

bool kith_is_linked(const kith_csr *graph, int32_t a, int32_t b) {
    const bool swapped = kith_degree(graph, b) < kith_degree(graph, a);
    return kith_find_link(graph, swapped ? b : a, swapped ? a : b) >= 0;
}

bool kith_sort_links(kith_links *links) {
    uint64_t *items = links->items, *spare = KITH_ALLOCATE(uint64_t, links->count);
    if (!spare) return false;
    for (int32_t half = 0; half < 2; half++) {
        for (int32_t i = 0; i < links->count; i++) items[i] = items[i] << 32 | items[i] >> 32;
        kith_sort_keyed(links->count, items, spare);
    }
    free(spare);
    int32_t kept = 0;
    for (int32_t i = 0; i < links->count; i++)
        if (kept == 0 || items[i] != items[kept - 1]) items[kept++] = items[i];
    links->count = kept;
    return true;
}

static int by_ends(const void *first, const void *second) {
    const kith_link a = *(const kith_link *)first, b = *(const kith_link *)second;
    return (a > b) - (a < b);
}

bool kith_has_link(const kith_links *sorted, kith_link link) {
    return bsearch(&link, sorted->items, (size_t)sorted->count, sizeof link, by_ends) != NULL;
}

kith_links kith_join_links(kith_arena *arena, int32_t count, const kith_links *parts) {
    int64_t total = 0;
    for (int32_t p = 0; p < count; p++) total += parts[p].count;
    kith_links joined = {0, KITH_NEW(arena, kith_link, total)};
    for (int32_t p = 0; joined.items && p < count; p++)
        for (int32_t i = 0; i < parts[p].count; i++)
            joined.items[joined.count++] = parts[p].items[i];
    return joined;
}
