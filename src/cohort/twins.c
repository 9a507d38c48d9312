#include "cohort/twins.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"

/* An open hash table of rows, each stored as its number plus 1. */
typedef struct {
    const kith_matrix *cohort;
    int32_t *slots;
    size_t mask;
} row_index;

/* The slot that holds an equal row, or else the empty one where it would go. */
static int32_t *slot_for(const row_index *index, const float *row) {
    const size_t bytes = (size_t)index->cohort->columns * sizeof *row;
    for (size_t at = XXH3_64bits(row, bytes);; at++) {
        int32_t *slot = &index->slots[at & index->mask];
        if (!*slot || memcmp((const char *)kith_row(index->cohort, *slot - 1), row, bytes) == 0)
            return slot;
    }
}

kith_status kith_find_twins(const kith_matrix *cohort, const kith_matrix *rows, int32_t *twins,
                            kith_error *error) {
    size_t size = 2;
    while (size < 2 * (size_t)cohort->rows) size *= 2;
    const row_index index = {cohort, KITH_ALLOCATE(int32_t, size), size - 1};
    if (!index.slots) return kith_out_of_memory(error);
    for (int32_t row = 0; row < cohort->rows; row++) {
        int32_t *slot = slot_for(&index, kith_row(cohort, row));
        if (!*slot) *slot = row + 1;
    }
    for (int32_t row = 0; row < rows->rows; row++)
        twins[row] = *slot_for(&index, kith_row(rows, row)) - 1;
    free(index.slots);
    return KITH_OK;
}

static int32_t find_root(int32_t *parents, int32_t row) {
    for (; parents[row] != row; row = parents[row]) parents[row] = parents[parents[row]];
    return row;
}

kith_status kith_join_groups(int32_t rows, const int32_t *twins, const int32_t *groups,
                             int32_t *joined, kith_error *error) {
    memcpy(joined, twins, (size_t)rows * sizeof *joined);
    if (!groups) return KITH_OK;
    int32_t highest = 0;
    for (int32_t row = 0; row < rows; row++) highest = (int32_t)kith_max(highest, groups[row]);
    int32_t *first = KITH_ALLOCATE(int32_t, highest + 1); /* each group's first row, plus 1 */
    if (!first) return kith_out_of_memory(error);
    for (int32_t row = 0; row < rows; row++) {
        if (!first[groups[row]]) first[groups[row]] = row + 1;
        const int32_t a = find_root(joined, row), b = find_root(joined, first[groups[row]] - 1);
        joined[kith_max(a, b)] = (int32_t)kith_min(a, b);
    }
    for (int32_t row = 0; row < rows; row++) joined[row] = find_root(joined, row);
    free(first);
    return KITH_OK;
}
