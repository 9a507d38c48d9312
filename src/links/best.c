#include "links/best.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

void kith_start_best(kith_best *best, int32_t capacity, kith_arena *arena) {
    best->capacity = capacity;
    best->count = 0;
    best->items = KITH_NEW(arena, kith_scored_link, capacity);
    best->least = -INFINITY;
    best->exact = false;
}

static inline bool is_worse(const kith_scored_link *a, const kith_scored_link *b) {
    if (a->score != b->score) return a->score < b->score;
    return a->lot != b->lot ? a->lot < b->lot : a->link < b->link;
}

static void enter(kith_best *best, kith_scored_link item) {
    kith_scored_link *heap = best->items;
    int32_t at = 0;
    if (best->count < best->capacity) {
        for (at = best->count++; at > 0 && is_worse(&item, &heap[(at - 1) / 2]); at = (at - 1) / 2)
            heap[at] = heap[(at - 1) / 2];
    } else {
        if (!is_worse(heap, &item)) return;
        for (int32_t child; (child = 2 * at + 1) < best->count; at = child) {
            child += child + 1 < best->count && is_worse(&heap[child + 1], &heap[child]);
            if (!is_worse(&heap[child], &item)) break;
            heap[at] = heap[child];
        }
    }
    heap[at] = item;
    if (best->count == best->capacity) best->least = heap->score;
}

void kith_offer_link(kith_best *best, kith_link link, float score) {
    if (score < best->least) return;
    const kith_scored_link item = {score, (uint32_t)kith_derive(0, link), link};
#pragma omp critical(kith_best)
    enter(best, item);
}

static int best_first(const void *a, const void *b) {
    return is_worse(a, b) - is_worse(b, a);
}

void kith_sort_best(kith_best *best) {
    qsort(best->items, (size_t)best->count, sizeof *best->items, best_first);
}

kith_links kith_links_of_best(const kith_best *best, kith_arena *arena) {
    const kith_links links = {best->count, KITH_NEW(arena, kith_link, best->count)};
    for (int32_t i = 0; links.items && i < links.count; i++) links.items[i] = best->items[i].link;
    return links;
}
