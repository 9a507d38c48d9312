/* Turns the rows of a CSV file or a sheet into a table, batch by batch. SAS, SPSS and Stata have
 * no layout to find, and use a grid only to pause and to choose rows. */
#ifndef KITH_IO_GRID_H
#define KITH_IO_GRID_H

#include "io/input.h"
#include "io/layout.h"
#include "io/value_labels.h"

/* Set the first three fields and, for a long table, the next ones. Leave the others zero. */
typedef struct {
    kith_table *table; /* with its one source */
    const kith_read_options *options;
    char separator; /* 0 for a sheet, whose rows may differ in length */

    /* Called where the rows so far can be no footer. It may take them out of the table. */
    kith_status (*pause)(void *user, kith_error *error);
    void *user;
    int32_t known_rows;    /* if not 0, the rows past these are a footer, and are skipped */
    const int32_t *chosen; /* if not NULL, the only rows to keep, rising */
    int32_t chosen_count;

    int32_t rows_seen, rows_chosen;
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

/* Calls grid->pause, if the batches that come next allow it. */
kith_status kith_grid_pause(kith_grid *grid, const kith_rows *batches, int32_t batch_count,
                            kith_error *error);

/* Counts the file's next row, and says whether to keep it. */
bool kith_grid_wants_row(kith_grid *grid);

/* Fails if so many lines are past the limit, which is higher for a table that is read in parts. */
kith_status kith_grid_check_lines(const kith_grid *grid, int64_t lines, kith_error *error);

/* Adds all the rows of a CSV file. */
kith_status kith_fill_grid(kith_input *input, kith_grid *grid, const kith_monitor *monitor,
                           kith_error *error);

/* Adds all the rows of a SAS, SPSS or Stata file, and first reads its `labels` unless that is NULL.
 * The table is then to be settled, and the labels applied. */
kith_status kith_fill_grid_from_stat(kith_input *input, kith_grid *grid, kith_value_labels *labels,
                                     const kith_monitor *monitor, kith_error *error);

/* Leaves the table of a CSV file or a sheet settled. */
kith_status kith_grid_finish(kith_grid *grid, kith_error *error);

#endif
