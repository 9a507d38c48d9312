/* Sorting by a float, in linear time and without allocating, and orders for qsort. */
#ifndef KITH_BASE_SORT_H
#define KITH_BASE_SORT_H

#include <stdint.h>
#include <string.h>

/* A word that sorts by `key`, which is not NaN, in its upper half, and has `item` in its lower. */
static inline uint64_t kith_keyed(float key, uint32_t item) {
    const float plain = key + 0.0f; /* -0 must tie with 0 */
    uint32_t bits;
    memcpy(&bits, &plain, sizeof bits);
    bits = bits >> 31 ? ~bits : bits | 0x80000000u;
    return (uint64_t)bits << 32 | item;
}

static inline int32_t kith_item_of(uint64_t word) {
    return (int32_t)(word & INT32_MAX);
}

/* Rising, and equal keys keep their order. `spare` is scratch for as many words. */
void kith_sort_keyed(int32_t count, uint64_t *words, uint64_t *spare);

/* For int32_t items that are not negative. */
static inline int kith_by_rising_count(const void *a, const void *b) {
    return *(const int32_t *)a - *(const int32_t *)b;
}

static inline int kith_by_rising_double(const void *a, const void *b) {
    const double x = *(const double *)a, y = *(const double *)b;
    return (x > y) - (x < y);
}

#endif
