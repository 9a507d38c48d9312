/* Matrices that are mostly zeros, row by row. */
#ifndef KITH_BASE_SPARSE_MATRIX_H
#define KITH_BASE_SPARSE_MATRIX_H

#include "base/store.h"

/* It does not own its arrays. One of 0 columns stands for none. */
typedef struct {
    int32_t rows, columns;
    int64_t *offsets; /* rows + 1: row i's entries are offsets[i] to offsets[i + 1] - 1 */
    int32_t *indices; /* each entry's column, rising within a row */
    float *values;
} kith_sparse_matrix;

typedef struct {
    int32_t count;
    int32_t *indices;
    float *values;
} kith_sparse_row;

static inline kith_sparse_row kith_sparse_row_of(const kith_sparse_matrix *matrix, int32_t row) {
    const int64_t first = matrix->offsets[row];
    return (kith_sparse_row){(int32_t)(matrix->offsets[row + 1] - first), matrix->indices + first,
                             matrix->values + first};
}

static inline int64_t kith_entry_count(const kith_sparse_matrix *matrix) {
    return matrix->columns ? matrix->offsets[matrix->rows] : 0;
}

/* The matrix, or NULL if it stands for none. */
static inline const kith_sparse_matrix *kith_if_sparse(const kith_sparse_matrix *matrix) {
    return matrix->columns ? matrix : NULL;
}

/* Room for `entries`, all zeroed. Check arena->failed before using what these two return. */
kith_sparse_matrix kith_new_sparse(kith_arena *arena, int32_t rows, int32_t columns,
                                   int64_t entries);
kith_sparse_matrix kith_pick_sparse_rows(kith_arena *arena, const kith_sparse_matrix *from,
                                         const int32_t *rows, int32_t count);

/* Each row of the result is in order, and keeps repeats, whatever `from` is like. If `from` has no
 * values, those of the result are 0. Check arena->failed. */
kith_sparse_matrix kith_transpose_sparse(kith_arena *arena, const kith_sparse_matrix *from);

/* Divides each row by the sum of its absolute values. */
void kith_normalise_rows(const kith_sparse_matrix *matrix);

/* Copies a matrix into a store, which holds one at most. Check store->arena.failed. */
kith_sparse_matrix kith_store_sparse(kith_store *store, const kith_sparse_matrix *matrix);

/* Points `out` at the store's matrix, if it has one. False if that is not sound. */
bool kith_stored_sparse(const kith_store *store, int32_t rows, int32_t most_columns,
                        kith_sparse_matrix *out);

#endif
