/* The most that kith reads. docs/input.md states the same figures. */
#ifndef KITH_IO_LIMITS_H
#define KITH_IO_LIMITS_H

#include <stdbool.h>
#include <stdint.h>

enum {
    KITH_MAX_LINES = 20000000, /* of a table, with its empty ones */
    KITH_MAX_COLUMNS = 100000,
    KITH_MAX_CELL_BYTES = 1 << 20,
    KITH_MAX_LINE_BYTES = 16 << 20,
    KITH_MAX_SHEET_CELLS = 250000000, /* rows x columns: a sheet need not store its empty cells */
    KITH_MAX_CATEGORIES = 1000,
    KITH_MAX_UNPACKED_GIB = 64,
    KITH_MAX_PACKING = 500 /* unpacked over packed size; real tables stay far below it */
};

/* The ratio stops a small file that unpacks without end long before the total would. */
static inline bool kith_unpacks_too_far(uint64_t packed, uint64_t unpacked) {
    return unpacked > (uint64_t)KITH_MAX_UNPACKED_GIB << 30 ||
           (unpacked > 64u << 20 && unpacked / KITH_MAX_PACKING > packed);
}

#endif
