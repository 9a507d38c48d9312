#include "cohort/twins.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/error.h"

/* A comparison ends at a row's first values, and a hash reads them all. */
enum { FEW_ROWS = 4 };

/* An open hash table of rows, each stored as its number plus 1. */
typedef struct {
    kith_feature_rows cohort;
    int32_t *slots;
    size_t mask;
} row_index;

typedef struct {
    const void *values, *indices;
    size_t value_bytes, index_bytes;
} row_bytes;

static row_bytes bytes_of(kith_feature_rows rows, int32_t row) {
    if (!kith_if_sparse(rows.sparse)) {
        const float *values = kith_row(rows.dense, row);
        return (row_bytes){values, values, (size_t)rows.dense->columns * sizeof(float), 0};
    }
    const kith_sparse_row entries = kith_sparse_row_of(rows.sparse, row);
    return (row_bytes){entries.values, entries.indices, (size_t)entries.count * sizeof(float),
                       (size_t)entries.count * sizeof(int32_t)};
}

static bool are_equal(row_bytes a, row_bytes b) {
    return a.value_bytes == b.value_bytes && memcmp(a.values, b.values, a.value_bytes) == 0 &&
           memcmp(a.indices, b.indices, a.index_bytes) == 0;
}

static uint64_t hash_of(row_bytes row) {
    return XXH3_64bits_withSeed(row.values, row.value_bytes,
                                XXH3_64bits(row.indices, row.index_bytes));
}

uint64_t kith_hash_row(kith_feature_rows rows, int32_t row) {
    return hash_of(bytes_of(rows, row));
}

/* The slot that holds an equal row, or else the empty one where it would go. */
static int32_t *slot_for(const row_index *index, row_bytes row) {
    for (size_t at = hash_of(row);; at++) {
        int32_t *slot = &index->slots[at & index->mask];
        if (!*slot || are_equal(bytes_of(index->cohort, *slot - 1), row)) return slot;
    }
}

static int32_t first_equal(kith_feature_rows cohort, row_bytes row) {
    for (int32_t member = 0; member < cohort.dense->rows; member++)
        if (are_equal(bytes_of(cohort, member), row)) return member;
    return -1;
}

kith_status kith_find_twins(kith_feature_rows cohort, kith_feature_rows rows, int32_t *twins,
                            kith_error *error) {
    if (rows.dense->rows <= FEW_ROWS) {
        for (int32_t row = 0; row < rows.dense->rows; row++)
            twins[row] = first_equal(cohort, bytes_of(rows, row));
        return KITH_OK;
    }
    size_t size = 2;
    while (size < 2 * (size_t)cohort.dense->rows) size *= 2;
    const row_index index = {cohort, KITH_ALLOCATE(int32_t, size), size - 1};
    if (!index.slots) return kith_out_of_memory(error);
    for (int32_t row = 0; row < cohort.dense->rows; row++) {
        int32_t *slot = slot_for(&index, bytes_of(cohort, row));
        if (!*slot) *slot = row + 1;
    }
    for (int32_t row = 0; row < rows.dense->rows; row++)
        twins[row] = *slot_for(&index, bytes_of(rows, row)) - 1;
    free(index.slots);
    return KITH_OK;
}

kith_status kith_find_equal_hashes(const uint64_t *hashes, int32_t count, int32_t *twins,
                                   kith_error *error) {
    enum { WIDTH = sizeof *hashes / sizeof(float) }; /* only the bytes of a row are read */
    const kith_feature_rows rows = {&(kith_matrix){count, WIDTH, WIDTH, (float *)hashes},
                                    &(kith_sparse_matrix){0}};
    return kith_find_twins(rows, rows, twins, error);
}

static int32_t find_root(int32_t *parents, int32_t row) {
    for (; parents[row] != row; row = parents[row]) parents[row] = parents[parents[row]];
    return row;
}

kith_status kith_join_groups(int32_t rows, const int32_t *twins, const int32_t *groups,
                             int32_t *joined, kith_error *error) {
    enum { LARGEST_CHAIN = 50 };
    memcpy(joined, twins, (size_t)rows * sizeof *joined);
    if (!groups) return KITH_OK;
    int32_t highest = 0;
    for (int32_t row = 0; row < rows; row++) highest = (int32_t)kith_max(highest, groups[row]);
    int32_t *sizes = KITH_ALLOCATE(int32_t, (int64_t)rows + highest + 1);
    if (!sizes) return kith_out_of_memory(error);
    int32_t *first = sizes + rows; /* each group's first row, plus 1 */
    for (int32_t row = 0; row < rows; row++) {
        if (!first[groups[row]]) first[groups[row]] = row + 1;
        sizes[joined[row] = first[groups[row]] - 1]++;
    }
    for (int32_t row = 0; row < rows; row++) {
        const int32_t a = find_root(joined, row), b = find_root(joined, twins[row]);
        if (a == b || sizes[a] + sizes[b] > LARGEST_CHAIN) continue;
        joined[kith_max(a, b)] = (int32_t)kith_min(a, b);
        sizes[kith_min(a, b)] = sizes[a] + sizes[b];
    }
    for (int32_t row = 0; row < rows; row++) joined[row] = find_root(joined, row);
    free(sizes);
    return KITH_OK;
}
