#include "cohort/densify.h"

#include <math.h>

#include "base/error.h"

static double inverse_length(kith_sparse_row row) {
    double squares = 0;
    for (int32_t i = 0; i < row.count; i++) squares += (double)row.values[i] * row.values[i];
    return squares > 0 ? 1 / sqrt(squares) : 0;
}

/* Of the unit rows: writes the columns' means, and returns the factor. */
static double measure(const kith_sparse_matrix *cohort, double *means) {
    double variance = 0;
    for (int32_t r = 0; r < cohort->rows; r++) {
        const kith_sparse_row row = kith_sparse_row_of(cohort, r);
        const double share = inverse_length(row) / cohort->rows;
        for (int32_t i = 0; i < row.count; i++) means[row.indices[i]] += share * row.values[i];
        variance += share > 0 ? 1.0 / cohort->rows : 0;
    }
    for (int32_t c = 0; c < cohort->columns; c++) variance -= means[c] * means[c];
    return variance > 1e-9 ? sqrt(cohort->columns / variance) : 1;
}

kith_status kith_densify(const kith_sparse_matrix *cohort, const kith_sparse_matrix *rows,
                         kith_arena *arena, kith_matrix *dense, kith_error *error) {
    if (rows->columns > KITH_MOST_DENSE_COLUMNS ||
        (int64_t)rows->rows * rows->columns > KITH_MOST_DENSE_CELLS)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%d x %d features are too many to write out in full, as this model or the "
                         "similarity graph needs (the limits are %d columns and %d cells). Use a "
                         "model such as gcn, with --edges",
                         rows->rows, rows->columns, KITH_MOST_DENSE_COLUMNS, KITH_MOST_DENSE_CELLS);
    double *means = KITH_NEW(arena, double, cohort->columns);
    *dense = kith_new_matrix(arena, rows->rows, rows->columns);
    if (arena->failed) return kith_out_of_memory(error);
    const double factor = measure(cohort, means);
    for (int32_t r = 0; r < rows->rows; r++) {
        const kith_sparse_row row = kith_sparse_row_of(rows, r);
        const double scale = factor * inverse_length(row);
        float *to = kith_row(dense, r);
        for (int32_t c = 0; c < rows->columns; c++) to[c] = (float)(-factor * means[c]);
        for (int32_t i = 0; i < row.count; i++)
            to[row.indices[i]] += (float)(scale * row.values[i]);
    }
    return KITH_OK;
}
