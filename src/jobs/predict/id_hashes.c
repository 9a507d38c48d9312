#include "jobs/predict/id_hashes.h"

#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"
#include "io/dictionary.h"

typedef struct {
    char digits[17];
} id_hash;

enum { DIGITS = sizeof(id_hash) - 1 };

static id_hash hash_of(const char *id) {
    id_hash hash;
    snprintf(hash.digits, sizeof hash.digits, "%016llx",
             (unsigned long long)kith_derive_named(0, id));
    return hash;
}

void kith_store_id_hashes(const kith_cohort *cohort, const char *name, kith_store *store) {
    char *hashes = kith_store_add(store, name, KITH_BYTES, (int64_t)cohort->rows * DIGITS);
    for (int64_t row = 0; hashes && row < cohort->rows; row++)
        memcpy(hashes + row * DIGITS, hash_of(cohort->ids[row]).digits, DIGITS);
}

int32_t kith_count_id_hashes(const kith_store *store, const char *name) {
    const kith_array *hashes = kith_store_find(store, name, KITH_BYTES);
    return hashes ? (int32_t)kith_min(hashes->count / DIGITS, INT32_MAX) : 0;
}

kith_status kith_find_by_id(const kith_store *store, const char *name, const kith_cohort *cohort,
                            int32_t *nodes, kith_error *error) {
    const kith_array *hashes = kith_store_find(store, name, KITH_BYTES);
    const int32_t count = kith_count_id_hashes(store, name);
    kith_dictionary known = {0};
    bool whole = true;
    for (int64_t node = 0; whole && node < count; node++)
        whole =
            kith_dictionary_add(&known, (const char *)hashes->items + node * DIGITS, DIGITS) >= 0;
    for (int32_t row = 0; whole && row < cohort->rows; row++)
        nodes[row] = kith_dictionary_find(&known, hash_of(cohort->ids[row]).digits, DIGITS);
    kith_dictionary_free(&known);
    return whole ? KITH_OK : kith_out_of_memory(error);
}
