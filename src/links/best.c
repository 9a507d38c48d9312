#include "links/best.h"

#include <math.h>
#include <stdlib.h>

#include "base/random.h"

void kith_start_best(kith_best *best, int32_t capacity, kith_arena *arena) {
    best->capacity = capacity;
    best->count = 0;
    best->items = KITH_NEW(arena, kith_scored_link, 2 * (int64_t)capacity);
    best->least = -INFINITY;
    best->exact = false;
    best->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
}

static inline bool is_worse(const kith_scored_link *a, const kith_scored_link *b) {
    if (a->score != b->score) return a->score < b->score;
    return a->lot != b->lot ? a->lot < b->lot : a->link < b->link;
}

/* Quickselect: puts the item of that rank in its place, and the better ones before it. */
static void select_rank(kith_scored_link *items, int32_t count, int32_t rank) {
    kith_random random = {0};
    for (int32_t low = 0, high = count - 1; low < high;) {
        const kith_scored_link pivot = items[low + kith_below(&random, high - low + 1)];
        int32_t left = low, right = high;
        while (left <= right) {
            while (is_worse(&pivot, &items[left])) left++;
            while (is_worse(&items[right], &pivot)) right--;
            if (left > right) break;
            const kith_scored_link item = items[left];
            items[left++] = items[right];
            items[right--] = item;
        }
        if (right < rank) low = left;
        if (rank < left) high = right;
    }
}

void kith_trim_best(kith_best *best) {
    if (best->count < best->capacity) return;
    select_rank(best->items, best->count, best->capacity - 1);
    best->count = best->capacity;
    best->least = best->items[best->count - 1].score;
}

void kith_offer_link(kith_best *best, kith_link link, float score) {
    if (score < best->least) return;
    const kith_scored_link item = {score, (uint32_t)kith_derive(0, link), link};
    pthread_mutex_lock(&best->lock);
    best->items[best->count++] = item;
    if (best->count == 2 * best->capacity) kith_trim_best(best);
    pthread_mutex_unlock(&best->lock);
}

static int best_first(const void *a, const void *b) {
    return is_worse(a, b) - is_worse(b, a);
}

void kith_sort_best(kith_best *best) {
    kith_trim_best(best);
    qsort(best->items, (size_t)best->count, sizeof *best->items, best_first);
}

kith_links kith_links_of_best(const kith_best *best, kith_arena *arena) {
    const kith_links links = {best->count, KITH_NEW(arena, kith_link, best->count)};
    for (int32_t i = 0; links.items && i < links.count; i++) links.items[i] = best->items[i].link;
    return links;
}
