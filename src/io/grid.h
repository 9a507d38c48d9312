/* Turns the rows of a CSV file or a sheet into a table, batch by batch. */
#ifndef KITH_IO_GRID_H
#define KITH_IO_GRID_H

#include "io/layout.h"

/* Set the first three fields, and leave the others zero. */
typedef struct {
    kith_table *table; /* with its one source */
    const kith_read_options *options;
    char separator; /* 0 for a sheet, whose rows may differ in length */

    int32_t header_cells, row_cells; /* 0 until the header, and then the first row, is seen */
    int32_t named_columns;
    size_t line_capacity;
    bool in_gap;
    uint32_t recent_gaps; /* bit i: an empty row came before the row i from the end */
    int32_t ragged_row, ragged_cells;
} kith_grid;

/* The first batch that is not empty must reach past the header. */
kith_status kith_grid_add(kith_grid *grid, const kith_rows *batches, int32_t batch_count,
                          kith_error *error);

/* Leaves the table settled. */
kith_status kith_grid_finish(kith_grid *grid, kith_error *error);

#endif
