/* Finds the first text that repeats an earlier one, among more than memory holds. Only their
 * hashes are kept, in a temporary file without a name. */
#ifndef KITH_IO_REPEATS_H
#define KITH_IO_REPEATS_H

#include <stdint.h>
#include <stdio.h>

#include "kith/status.h"

/* Start from {0}. */
typedef struct {
    FILE *file;
    int32_t count;
} kith_repeats;

kith_status kith_add_text(kith_repeats *repeats, const char *text, kith_error *error);

/* Sets `places` to those of the earlier text and its repeat, or both to -1. It holds about `held`
 * hashes at a time, in 32 bytes each. */
kith_status kith_find_repeat(const kith_repeats *repeats, int32_t held, int32_t places[2],
                             const kith_monitor *monitor, kith_error *error);

void kith_repeats_free(kith_repeats *repeats);

#endif
