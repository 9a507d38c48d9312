/* The k nearest rows so far, nearest first. An entry holds a distance above a row number, so that
 * comparing entries sends ties to the lower row, whatever the order in which rows are offered. */
#ifndef KITH_GRAPH_SHORTLIST_H
#define KITH_GRAPH_SHORTLIST_H

#include <stdint.h>
#include <string.h>

/* At an infinite distance. */
#define KITH_NO_ENTRY UINT64_C(0x7f80000000000000)

/* `distance` is not negative. NaN makes an entry that no list takes. */
static inline uint64_t kith_entry(float distance, int32_t row) {
    uint32_t bits;
    memcpy(&bits, &distance, sizeof bits);
    return (uint64_t)bits << 32 | (uint32_t)row;
}

static inline int32_t kith_entry_row(uint64_t entry) {
    return (int32_t)(entry & INT32_MAX);
}

static inline float kith_entry_distance(uint64_t entry) {
    const uint32_t bits = (uint32_t)(entry >> 32);
    float distance;
    memcpy(&distance, &bits, sizeof distance);
    return distance;
}

static inline void kith_clear_entries(uint64_t *entries, int64_t count) {
    for (int64_t i = 0; i < count; i++) entries[i] = KITH_NO_ENTRY;
}

static inline void kith_offer(uint64_t *list, int32_t k, uint64_t entry) {
    if (entry >= list[k - 1]) return;
    int32_t place = k - 1;
    for (; place > 0 && list[place - 1] > entry; place--) list[place] = list[place - 1];
    list[place] = entry;
}

#endif
