/* A CSV, SAS, SPSS or Stata file that is too long to hold, read a part at a time.
 *
 * How a cell is read can depend on its whole column: the decimal mark, a unit, value labels, a
 * row of totals. So a first pass surveys the file, and later ones read each cell as
 * kith_table_read() would. */
#ifndef KITH_IO_PARTS_H
#define KITH_IO_PARTS_H

#include "io/input.h"
#include "io/table.h"
#include "io/value_labels.h"

/* Rows are enough once they reach either figure. Parts of a CSV file end between rounds of 2 MB. */
typedef struct {
    int32_t rows;
    int64_t cells;
} kith_table_size;

/* Set the first five fields, and leave the others zero. */
typedef struct {
    const char *path;
    kith_read_options options;
    kith_table_size whole, part; /* the most that is held whole, and else at a time */
    const char *spill_folder;    /* as in kith_input, for a file that is copied */

    bool is_stat;
    kith_input pipe; /* or a gzipped file that ReadStat must seek in: its copy is read instead */
    int32_t rows;    /* 0 if the table was held whole */
    int32_t column_count;
    uint64_t hash;
    kith_column_survey *columns;
    size_t column_capacity;
    kith_value_labels labels;
    int64_t *emptied; /* by each code for missing, in the last kith_read_parts() */
    kith_notes notes;
    kith_arena arena;
} kith_long_table;

/* Surveys the file. If it is short or of another kind, this fills `table` instead.
 * The caller frees both, even after a failure. */
kith_status kith_survey_table(kith_long_table *file, kith_table *table, const kith_monitor *monitor,
                              kith_error *error);

/* A part may be used up. Its notes mean nothing. */
typedef kith_status kith_part_reader(void *user, kith_table *part);

/* Hands over each part in turn, and reports progress as `stage`. */
kith_status kith_read_parts(kith_long_table *file, kith_part_reader *read, void *user,
                            const char *stage, const kith_monitor *monitor, kith_error *error);

/* Some rows, which rise from 0, with the notes of the whole file. Call kith_read_parts() first.
 * Frees as kith_table_read. */
kith_status kith_read_rows(kith_long_table *file, const int32_t *rows, int32_t count,
                           kith_table *table, const kith_monitor *monitor, kith_error *error);

/* Marks the columns to keep, given the first part. */
typedef kith_status kith_column_chooser(void *user, const kith_table *part, bool *chosen);

/* All the rows of a few columns. The others have their names, and no cells. Frees as
 * kith_table_read. */
kith_status kith_read_columns(kith_long_table *file, kith_column_chooser *choose, void *user,
                              kith_table *table, const kith_monitor *monitor, kith_error *error);

void kith_long_table_free(kith_long_table *file);

#endif
