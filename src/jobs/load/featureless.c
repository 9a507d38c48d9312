#include "jobs/load/featureless.h"

#include "io/limits.h"
#include "jobs/predict/id_hashes.h"

static const char HASHES[] = "basis.node_hashes";

void kith_store_node_hashes(const kith_cohort *cohort, kith_store *store) {
    kith_store_id_hashes(cohort, HASHES, store);
}

bool kith_has_node_hashes(const kith_store *store, int32_t nodes) {
    return kith_count_id_hashes(store, HASHES) == nodes;
}

kith_status kith_mark_nodes(kith_run *run, const kith_store *fitted, kith_cohort *cohort) {
    const int32_t nodes = fitted ? kith_count_id_hashes(fitted, HASHES) : cohort->rows;
    if (nodes > KITH_MAX_SPARSE_COLUMNS)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "a graph without features can have %d nodes, and this one has %d",
                         KITH_MAX_SPARSE_COLUMNS, nodes);
    cohort->featureless = true;
    cohort->sparse = kith_new_sparse(&cohort->arena, cohort->rows, nodes, cohort->rows);
    int32_t *found = KITH_NEW(&cohort->arena, int32_t, cohort->rows);
    if (cohort->arena.failed) return kith_out_of_memory(run->error);
    if (fitted) KITH_TRY(kith_find_by_id(fitted, HASHES, cohort, found, run->error));
    for (int32_t row = 0, count = 0; row < cohort->rows; row++) {
        const int32_t node = fitted ? found[row] : row;
        if (node >= 0) {
            cohort->sparse.indices[count] = node;
            cohort->sparse.values[count++] = 1;
        }
        cohort->sparse.offsets[row + 1] = count;
    }
    return KITH_OK;
}
