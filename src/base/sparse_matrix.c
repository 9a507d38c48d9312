#include "base/sparse_matrix.h"

#include <math.h>

static const char COLUMNS[] = "sparse.columns", OFFSETS[] = "sparse.offsets",
                  INDICES[] = "sparse.indices", VALUES[] = "sparse.values";

kith_sparse_matrix kith_new_sparse(kith_arena *arena, int32_t rows, int32_t columns,
                                   int64_t entries) {
    return (kith_sparse_matrix){rows, columns, KITH_NEW(arena, int64_t, rows + 1),
                                KITH_NEW(arena, int32_t, entries), KITH_NEW(arena, float, entries)};
}

static void append_row(const kith_sparse_matrix *to, int32_t row, kith_sparse_row from) {
    memcpy(to->indices + to->offsets[row], from.indices, (size_t)from.count * sizeof(int32_t));
    memcpy(to->values + to->offsets[row], from.values, (size_t)from.count * sizeof(float));
    to->offsets[row + 1] = to->offsets[row] + from.count;
}

kith_sparse_matrix kith_pick_sparse_rows(kith_arena *arena, const kith_sparse_matrix *from,
                                         const int32_t *rows, int32_t count) {
    int64_t entries = 0;
    for (int32_t i = 0; i < count; i++) entries += kith_sparse_row_of(from, rows[i]).count;
    const kith_sparse_matrix picked = kith_new_sparse(arena, count, from->columns, entries);
    for (int32_t i = 0; i < count && !arena->failed; i++)
        append_row(&picked, i, kith_sparse_row_of(from, rows[i]));
    return picked;
}

kith_sparse_matrix kith_transpose_sparse(kith_arena *arena, const kith_sparse_matrix *from) {
    /* With a spare offset: the counts lie two places on, so that placing leaves them where they
     * belong. */
    kith_sparse_matrix to =
        kith_new_sparse(arena, from->columns + 1, from->rows, kith_entry_count(from));
    to.rows--;
    if (arena->failed) return to;
    for (int64_t at = 0; at < kith_entry_count(from); at++) to.offsets[from->indices[at] + 2]++;
    for (int32_t c = 0; c < from->columns; c++) to.offsets[c + 2] += to.offsets[c + 1];
    for (int32_t r = 0; r < from->rows; r++)
        for (int64_t at = from->offsets[r]; at < from->offsets[r + 1]; at++) {
            const int64_t place = to.offsets[from->indices[at] + 1]++;
            to.indices[place] = r;
            if (from->values) to.values[place] = from->values[at];
        }
    return to;
}

void kith_normalise_rows(const kith_sparse_matrix *matrix) {
    for (int32_t r = 0; r < matrix->rows; r++) {
        const kith_sparse_row row = kith_sparse_row_of(matrix, r);
        double sum = 0;
        for (int32_t i = 0; i < row.count; i++) sum += fabsf(row.values[i]);
        for (int32_t i = 0; i < row.count && sum > 0; i++)
            row.values[i] = (float)(row.values[i] / sum);
    }
}

kith_sparse_matrix kith_store_sparse(kith_store *store, const kith_sparse_matrix *matrix) {
    const int64_t entries = kith_entry_count(matrix);
    int32_t *columns = kith_store_add(store, COLUMNS, KITH_INT32, 1);
    kith_sparse_matrix copy = {matrix->rows, matrix->columns};
    copy.offsets = kith_store_add(store, OFFSETS, KITH_INT64, matrix->rows + 1);
    copy.indices = kith_store_add(store, INDICES, KITH_INT32, entries);
    copy.values = kith_store_add(store, VALUES, KITH_FLOAT, entries);
    if (store->arena.failed) return copy;
    *columns = matrix->columns;
    for (int32_t r = 0; r < matrix->rows; r++) append_row(&copy, r, kith_sparse_row_of(matrix, r));
    return copy;
}

static bool is_sound_row(kith_sparse_row row, int32_t columns) {
    for (int32_t i = 0; i < row.count; i++)
        if (row.indices[i] <= (i ? row.indices[i - 1] : -1) || row.indices[i] >= columns ||
            !isfinite(row.values[i]))
            return false;
    return true;
}

bool kith_stored_sparse(const kith_store *store, int32_t rows, int32_t most_columns,
                        kith_sparse_matrix *out) {
    *out = (kith_sparse_matrix){0};
    const int32_t *columns = kith_store_get(store, COLUMNS, KITH_INT32, 1);
    if (!columns) return true;
    int64_t *offsets = kith_store_get(store, OFFSETS, KITH_INT64, (int64_t)rows + 1);
    if (*columns < 1 || *columns > most_columns || !offsets || offsets[0] != 0) return false;
    for (int32_t r = 0; r < rows; r++)
        if (offsets[r + 1] < offsets[r] || offsets[r + 1] - offsets[r] > *columns) return false;
    const kith_sparse_matrix matrix = {rows, *columns, offsets,
                                       kith_store_get(store, INDICES, KITH_INT32, offsets[rows]),
                                       kith_store_get(store, VALUES, KITH_FLOAT, offsets[rows])};
    if (!matrix.indices || !matrix.values) return false;
    for (int32_t r = 0; r < rows; r++)
        if (!is_sound_row(kith_sparse_row_of(&matrix, r), *columns)) return false;
    *out = matrix;
    return true;
}
