#include "support/matrices.h"

#include <math.h>

#include "graph/build.h"
#include "support/check.h"

kith_matrix matrix_of(kith_arena *arena, int32_t rows, int32_t columns, const float *values) {
    const kith_matrix matrix = kith_new_matrix(arena, rows, columns);
    assert_false(arena->failed);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < columns; c++) kith_row(&matrix, r)[c] = *values++;
    return matrix;
}

kith_matrix normal_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns) {
    const kith_matrix matrix = kith_new_matrix(arena, rows, columns);
    assert_false(arena->failed);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < columns; c++) kith_row(&matrix, r)[c] = (float)kith_normal(random);
    return matrix;
}

kith_matrix lattice_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns,
                           int32_t levels) {
    const kith_matrix matrix = kith_new_matrix(arena, rows, columns);
    assert_false(arena->failed);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < columns; c++)
            kith_row(&matrix, r)[c] = (float)kith_below(random, levels);
    return matrix;
}

kith_csr random_graph(kith_arena *arena, kith_random *random, int32_t rows, int32_t edges) {
    int32_t *ends = KITH_NEW(arena, int32_t, 2 * edges);
    assert_non_null(ends);
    for (int32_t i = 0; i < 2 * edges; i++) ends[i] = kith_below(random, rows);
    kith_csr graph;
    kith_error error;
    assert_ok(kith_graph_from_pairs(rows, &(kith_pairs){edges, ends, ends + edges}, arena, &graph,
                                    &error),
              error);
    return graph;
}

kith_matrix row_of(const kith_matrix *matrix, int32_t row) {
    return (kith_matrix){1, matrix->columns, matrix->stride, kith_row(matrix, row)};
}

double plain_distance(const kith_matrix *a, int32_t a_row, const kith_matrix *b, int32_t b_row) {
    double sum = 0;
    for (int32_t c = 0; c < a->columns; c++)
        sum += pow((double)kith_row(a, a_row)[c] - kith_row(b, b_row)[c], 2);
    return sum;
}

static void note_progress(void *stop, const char *stage, double fraction) {
    (void)stage;
    if (fraction > 0) *(_Atomic bool *)stop = true;
}

static bool is_stopped(void *stop) {
    return *(_Atomic bool *)stop;
}

kith_monitor impatient_monitor(_Atomic bool *stop) {
    *stop = false;
    return (kith_monitor){note_progress, is_stopped, (void *)stop};
}

kith_sparse_matrix sparse_of(kith_arena *arena, const kith_matrix *dense) {
    const kith_sparse_matrix sparse =
        kith_new_sparse(arena, dense->rows, dense->columns, (int64_t)dense->rows * dense->columns);
    int64_t count = 0;
    for (int32_t r = 0; r < dense->rows; r++) {
        for (int32_t c = 0; c < dense->columns; c++) {
            if (kith_row(dense, r)[c] == 0) continue;
            sparse.indices[count] = c;
            sparse.values[count++] = kith_row(dense, r)[c];
        }
        sparse.offsets[r + 1] = count;
    }
    return sparse;
}
