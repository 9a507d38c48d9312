/* Made-up matrices and graphs in memory, and a monitor that cancels. */
#ifndef KITH_TESTS_MATRICES_H
#define KITH_TESTS_MATRICES_H

#include "base/random.h"
#include "base/sparse_matrix.h"
#include "graph/csr.h"
#include "kith/status.h"

/* From rows x columns values, without padding. */
kith_matrix matrix_of(kith_arena *arena, int32_t rows, int32_t columns, const float *values);

kith_matrix normal_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns);

/* Whole numbers from 0 to levels - 1: their distances are exact in floats, and full of ties. */
kith_matrix lattice_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns,
                           int32_t levels);

/* About `edges` edges between random rows. */
kith_csr random_graph(kith_arena *arena, kith_random *random, int32_t rows, int32_t edges);

/* A view of one row. */
kith_matrix row_of(const kith_matrix *matrix, int32_t row);

double plain_distance(const kith_matrix *a, int32_t a_row, const kith_matrix *b, int32_t b_row);

/* Cancels once it has been told of any progress past the start. */
kith_monitor impatient_monitor(_Atomic bool *stop);

/* The entries that are not 0. */
kith_sparse_matrix sparse_of(kith_arena *arena, const kith_matrix *dense);

#endif
