/* The best pairs of those offered. Which they are does not depend on the order of the offers, and a
 * tie goes by a hash of the pair, so the order of the user's file decides nothing. */
#ifndef KITH_LINKS_BEST_H
#define KITH_LINKS_BEST_H

#include <pthread.h>

#include "links/network.h"

typedef struct {
    float score;
    uint32_t lot;
    kith_link link;
} kith_scored_link;

typedef struct {
    int32_t capacity, count;
    kith_scored_link *items; /* up to twice the capacity, until they are trimmed */
    _Atomic float least;     /* nothing below this can enter */
    bool exact;              /* no pair that was not offered could have entered */
    pthread_mutex_t lock;
} kith_best;

/* `capacity` is above 0. Check arena->failed. */
void kith_start_best(kith_best *best, int32_t capacity, kith_arena *arena);

/* Safe on any thread. */
void kith_offer_link(kith_best *best, kith_link link, float score);

/* Each ends the offers. The second also puts the best first. */
void kith_trim_best(kith_best *best);
void kith_sort_best(kith_best *best);

/* Its pairs, once it is trimmed. Check arena->failed. */
kith_links kith_links_of_best(const kith_best *best, kith_arena *arena);

#endif
