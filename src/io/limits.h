/* The most that kith reads. docs/input.md states the same figures. */
#ifndef KITH_IO_LIMITS_H
#define KITH_IO_LIMITS_H

#include <stdint.h>

#include "base/error.h"

enum {
    KITH_MAX_LINES = 20000000,  /* of a table, with its empty ones */
    KITH_MAX_NODES = 500000000, /* of an edge list without a table */
    KITH_MAX_LINKS = 500000000, /* of the lists that `links` reads */
    KITH_MAX_TUPLES = 50000000,
    KITH_MAX_ARITY = 6,                   /* the columns of a tuple */
    KITH_MAX_STREAMED_LINES = 2000000000, /* of a table that is read in parts */
    KITH_MAX_COLUMNS = 100000,
    KITH_MAX_CELL_BYTES = 1 << 20,
    KITH_MAX_LINE_BYTES = 16 << 20,
    KITH_MAX_SHEET_CELLS = 250000000, /* rows x columns: a sheet need not store its empty cells */
    KITH_MAX_CATEGORIES = 1000,
    KITH_MAX_SPARSE_COLUMNS = 1000000,
    KITH_MAX_SPARSE_ENTRIES = 250000000,
    KITH_MAX_UNPACKED_GIB = 64,
    KITH_MAX_PACKING = 500 /* unpacked over packed size; real tables stay far below it */
};

/* The ratio stops a small file that unpacks without end long before the total would. */
static inline kith_status kith_check_unpacking(const char *name, uint64_t packed, uint64_t unpacked,
                                               kith_error *error) {
    if (unpacked <= 64u << 20 || (unpacked <= (uint64_t)KITH_MAX_UNPACKED_GIB << 30 &&
                                  unpacked / KITH_MAX_PACKING <= packed))
        return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: it unpacks to more than kith's limit (%d GiB, or %d times its size)",
                     name, KITH_MAX_UNPACKED_GIB, KITH_MAX_PACKING);
}

#endif
