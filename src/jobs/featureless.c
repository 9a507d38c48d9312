#include "jobs/featureless.h"

#include "base/random.h"
#include "io/dictionary.h"
#include "io/limits.h"

static const char HASHES[] = "basis.node_hashes";

typedef struct {
    char digits[17];
} id_hash;

static id_hash hash_of(const char *id) {
    id_hash hash;
    snprintf(hash.digits, sizeof hash.digits, "%016llx",
             (unsigned long long)kith_derive_named(0, id));
    return hash;
}

enum { DIGITS = sizeof(id_hash) - 1 };

void kith_store_node_hashes(const kith_cohort *cohort, kith_store *store) {
    char *hashes = kith_store_add(store, HASHES, KITH_BYTES, (int64_t)cohort->rows * DIGITS);
    for (int64_t row = 0; hashes && row < cohort->rows; row++)
        memcpy(hashes + row * DIGITS, hash_of(cohort->ids[row]).digits, DIGITS);
}

bool kith_has_node_hashes(const kith_store *store, int32_t nodes) {
    return kith_store_get(store, HASHES, KITH_BYTES, (int64_t)nodes * DIGITS) != NULL;
}

kith_status kith_mark_nodes(kith_run *run, const kith_store *fitted, kith_cohort *cohort) {
    const kith_array *hashes = fitted ? kith_store_find(fitted, HASHES, KITH_BYTES) : NULL;
    const int32_t nodes = hashes ? (int32_t)(hashes->count / DIGITS) : cohort->rows;
    if (nodes > KITH_MAX_SPARSE_COLUMNS)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "a graph without features can have %d nodes, and this one has %d",
                         KITH_MAX_SPARSE_COLUMNS, nodes);
    cohort->featureless = true;
    cohort->sparse = kith_new_sparse(&cohort->arena, cohort->rows, nodes, cohort->rows);
    kith_dictionary known = {0};
    bool failed = cohort->arena.failed;
    for (int64_t node = 0; hashes && !failed && node < nodes; node++)
        failed =
            kith_dictionary_add(&known, (const char *)hashes->items + node * DIGITS, DIGITS) < 0;
    for (int32_t row = 0, count = 0; !failed && row < cohort->rows; row++) {
        const int32_t node =
            hashes ? kith_dictionary_find(&known, hash_of(cohort->ids[row]).digits, DIGITS) : row;
        if (node >= 0) {
            cohort->sparse.indices[count] = node;
            cohort->sparse.values[count++] = 1;
        }
        cohort->sparse.offsets[row + 1] = count;
    }
    kith_dictionary_free(&known);
    return failed ? kith_out_of_memory(run->error) : KITH_OK;
}
