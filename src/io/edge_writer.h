#ifndef KITH_IO_EDGE_WRITER_H
#define KITH_IO_EDGE_WRITER_H

#include "io/csv_writer.h"

/* Writes a symmetric graph as CSV that kith_edges_read reads back, each edge once. Row i's links
 * are offsets[i] to offsets[i + 1] - 1. `weights` may be NULL. */
void kith_write_edges(kith_csv_writer *csv, int32_t rows, const char *const *ids,
                      const int64_t *offsets, const int32_t *neighbors, const float *weights);

#endif
