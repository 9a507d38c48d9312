/* What the readers of the several formats share, and their entry points. Each reader is given an
 * empty table with one source, and leaves it settled. */
#ifndef KITH_IO_BUILD_H
#define KITH_IO_BUILD_H

#include "io/input.h"
#include "io/table.h"

/* Reads a newly opened input into an empty table, and leaves it settled. */
kith_status kith_read_input(kith_input *input, const kith_read_options *options, kith_table *table,
                            const kith_monitor *monitor, kith_error *error);

/* `name` is copied. */
kith_status kith_table_start(kith_table *table, const char *name, kith_error *error);

/* Appends a column of missing cells. Its name is its heading until kith_table_name_columns(). */
kith_status kith_table_add_column(kith_table *table, const char *heading, kith_error *error);

/* Keeps the columns of ids and of free text as written. Call it before any cell is set. */
kith_status kith_table_mark_verbatim(kith_table *table, const kith_read_options *options,
                                     kith_error *error);

/* Sets a cell from a text that has not been checked or trimmed. NULL is missing. */
kith_status kith_table_set_text(kith_table *table, int32_t column, int32_t row, const char *text,
                                kith_error *error);

/* These fail if `rows` is past a limit: the given one, or the usual. */
kith_status kith_table_check_limit(const kith_table *table, int64_t rows, int32_t limit,
                                   kith_error *error);
kith_status kith_table_check_rows(const kith_table *table, int64_t rows, kith_error *error);

/* Decides each column's decimal mark and settles it; fails if there are no rows. `separator` is
 * that of a CSV file, or 0. */
kith_status kith_table_settle(kith_table *table, const kith_read_options *options, char separator,
                              kith_error *error);

/* Makes the names distinct: a second "age" becomes "age.1". */
kith_status kith_table_name_columns(kith_table *table, kith_error *error);

/* How many cells each code for missing empties in a table that is read in parts. */
typedef struct {
    int64_t *counts;   /* NULL, or for `missing` and then `missing_if_present` */
    bool more_to_come; /* add to the counts and say nothing, instead of reporting them */
} kith_emptied;

/* Names the columns of a settled table, applies the codes for missing, and reads units. */
kith_status kith_table_finish(kith_table *table, const kith_read_options *options,
                              kith_emptied emptied, kith_error *error);

/* The outer join of tables of one source each, whose cells it takes. */
kith_status kith_table_join(kith_table *parts, int32_t count, const char *id, kith_table *table,
                            const kith_monitor *monitor, kith_error *error);

typedef kith_status kith_reader(kith_input *input, const kith_read_options *options,
                                kith_table *table, const kith_monitor *monitor, kith_error *error);
kith_reader kith_read_csv, kith_read_xlsx, kith_read_xls, kith_read_stat, kith_read_given;

/* The reader for a newly opened input. */
kith_reader *kith_choose_reader(const kith_input *input);

/* Whether a newly opened input comes from SAS, SPSS or Stata. */
bool kith_is_stat_file(const kith_input *input);

#endif
