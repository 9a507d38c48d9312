/* Matrix Market files: coordinate or array; real, integer or pattern; general or symmetric. */
#ifndef KITH_IO_MATRIX_MARKET_H
#define KITH_IO_MATRIX_MARKET_H

#include "base/sparse_matrix.h"
#include "kith/status.h"

/* Reads a file, or a given matrix, that must have `rows` rows, into `arena`. Entries may come in
 * any order. Repeated ones add up, and zeros are left out. `hash` is XXH3 of the file's bytes,
 * after gunzip. */
kith_status kith_read_matrix_market(const char *path, int32_t rows, kith_arena *arena,
                                    kith_sparse_matrix *matrix, uint64_t *hash,
                                    const kith_monitor *monitor, kith_error *error);

#endif
