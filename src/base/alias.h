/* Alias tables: a draw by weight in constant time. */
#ifndef KITH_BASE_ALIAS_H
#define KITH_BASE_ALIAS_H

#include <stdint.h>

#include "base/memory.h"

/* A draw lands on one slot, which keeps it with a chance of `keep` in 2^32 or passes it on. */
typedef struct {
    uint32_t keep;
    int32_t other;
} kith_alias;

/* The table of `count` weights, which are overwritten. None is negative and one at least is
 * positive. `spare` is scratch for as many numbers. */
void kith_fill_alias(int32_t count, double *weights, int32_t *spare, kith_alias *table);

/* The table of the weights raised to `power`. Check arena->failed before use. */
kith_alias *kith_new_alias(kith_arena *arena, int32_t count, const double *weights, double power);

/* 0 to count - 1, evenly, from the upper half of 64 random bits. */
static inline int32_t kith_draw_evenly(int32_t count, uint64_t bits) {
    return (int32_t)((bits >> 32) * (uint64_t)count >> 32);
}

/* 0 to count - 1, by weight, from 64 random bits. */
static inline int32_t kith_draw_alias(const kith_alias *table, int32_t count, uint64_t bits) {
    const int32_t slot = kith_draw_evenly(count, bits);
    const kith_alias entry = table[slot];
    return (uint32_t)bits < entry.keep ? slot : entry.other;
}

#endif
