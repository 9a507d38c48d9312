#include "io/repeats.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "base/numbers.h"

enum { BATCH = 1024 };

typedef struct {
    uint64_t low;
    uint32_t high;
    int32_t number; /* its place, from 1 */
} record;

static kith_status fail_to_keep(kith_error *error) {
    return kith_fail(error, KITH_ERR_OUTPUT, "cannot check the ids in a temporary file: %m");
}

kith_status kith_add_text(kith_repeats *repeats, const char *text, kith_error *error) {
    if (!repeats->file) repeats->file = tmpfile();
    const XXH128_hash_t hash = XXH3_128bits(text, strlen(text));
    const record added = {hash.low64, (uint32_t)hash.high64, ++repeats->count};
    return repeats->file && fwrite(&added, sizeof added, 1, repeats->file) == 1
               ? KITH_OK
               : fail_to_keep(error);
}

typedef struct {
    record *slots;
    size_t size, used;
} record_set;

/* Returns the number of an equal record, or else 0. A set that is full takes no more. */
static int32_t add_record(record_set *set, record added) {
    record *slot = &set->slots[(added.low >> 32) * set->size >> 32];
    while (slot->number && (slot->low != added.low || slot->high != added.high))
        slot = slot + 1 == set->slots + set->size ? set->slots : slot + 1;
    if (slot->number) return slot->number;
    if (++set->used < set->size) *slot = added;
    return 0;
}

/* Looks at one of `shares` shares of the hashes, as far as the earliest repeat so far. */
static kith_status search_share(const kith_repeats *repeats, uint32_t share, uint32_t shares,
                                record_set set, int32_t places[2], kith_error *error) {
    memset(set.slots, 0, set.size * sizeof *set.slots);
    if (fseek(repeats->file, 0, SEEK_SET) != 0) return fail_to_keep(error);
    for (int64_t left = places[1] >= 0 ? places[1] : repeats->count; left > 0; left -= BATCH) {
        record batch[BATCH];
        const size_t count = (size_t)kith_min(left, BATCH);
        if (fread(batch, sizeof *batch, count, repeats->file) != count) return fail_to_keep(error);
        for (size_t i = 0; i < count; i++) {
            if ((uint64_t)batch[i].high * shares >> 32 != share) continue;
            const int32_t earlier = add_record(&set, batch[i]);
            if (!earlier) continue;
            places[0] = earlier - 1;
            places[1] = batch[i].number - 1;
            return KITH_OK;
        }
    }
    return KITH_OK;
}

kith_status kith_find_repeat(const kith_repeats *repeats, int32_t held, int32_t places[2],
                             const kith_monitor *monitor, kith_error *error) {
    places[0] = places[1] = -1;
    const size_t size = 2 * (size_t)kith_min(held, repeats->count) + BATCH;
    const record_set set = {KITH_ALLOCATE(record, size), size};
    kith_status status = set.slots ? KITH_OK : kith_out_of_memory(error);
    const uint32_t shares = (uint32_t)kith_pieces(repeats->count, held);
    for (uint32_t share = 0; share < shares && status == KITH_OK; share++) {
        status = search_share(repeats, share, shares, set, places, error);
        if (status == KITH_OK) status = kith_poll(monitor, error);
    }
    free(set.slots);
    return status;
}

void kith_repeats_free(kith_repeats *repeats) {
    if (repeats->file) fclose(repeats->file);
    *repeats = (kith_repeats){0};
}
