#include "jobs/load/sparse_features.h"

#include <stdlib.h>

#include "explain/explanations.h"
#include "io/matrix_market.h"

/* Whether the ids are row numbers, from 0 or from 1, in an order of their own. The user may then
 * take the matrix's rows to follow the ids. */
static bool ids_are_shuffled_numbers(const kith_cohort *cohort, int32_t table_rows) {
    bool from_zero = true, from_one = true, in_order = true;
    for (int32_t row = 0; row < cohort->rows; row++) {
        char *end;
        const long number = strtol(cohort->ids[row], &end, 10);
        if (*end || end == cohort->ids[row]) return false;
        from_zero &= number >= 0 && number < table_rows;
        from_one &= number >= 1 && number <= table_rows;
        in_order &= row == 0 || number > strtol(cohort->ids[row - 1], NULL, 10);
    }
    return (from_zero || from_one) && !in_order;
}

kith_status kith_load_sparse_features(kith_run *run, int32_t table_rows, kith_cohort *cohort) {
    const char *path = run->options->features;
    const bool all_kept = cohort->rows == table_rows;
    kith_arena whole = {0};
    uint64_t hash;
    const kith_status status =
        kith_read_matrix_market(path, table_rows, all_kept ? &cohort->arena : &whole,
                                &cohort->sparse, &hash, run->monitor, run->error);
    if (status == KITH_OK && !all_kept)
        cohort->sparse = kith_pick_sparse_rows(&cohort->arena, &cohort->sparse, cohort->table_rows,
                                               cohort->rows);
    kith_arena_free(&whole);
    KITH_TRY(status);
    if (cohort->arena.failed) return kith_out_of_memory(run->error);
    if (!cohort->replayed && kith_entry_count(&cohort->sparse) == 0)
        return kith_fail(run->error, KITH_ERR_INPUT, "%s: it holds nothing but zeros", path);
    kith_record_input(run, path, hash);
    kith_normalise_rows(&cohort->sparse);
    if (ids_are_shuffled_numbers(cohort, table_rows))
        kith_warn(
            run,
            "the ids look like row numbers, but are not in order. The rows of %s were matched "
            "to the table's by position; if they follow the ids, sort the table by id",
            path);
    return KITH_OK;
}

kith_excerpt kith_sparse_name(const kith_cohort *cohort, int32_t feature) {
    if (feature == cohort->sparse.columns) return kith_show(KITH_LINKS_REASON);
    if (cohort->documents.column) return kith_show(cohort->documents.words[feature]);
    kith_excerpt name;
    snprintf(name.text, sizeof name.text, "%s %d", cohort->featureless ? "fitted row" : "feature",
             feature + 1);
    return name;
}
