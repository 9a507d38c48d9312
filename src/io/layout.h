/* Which rows of a CSV file or a sheet are not patients: titles, the header, units and totals. */
#ifndef KITH_IO_LAYOUT_H
#define KITH_IO_LAYOUT_H

#include "io/rows.h"
#include "io/table.h"

enum { KITH_LONGEST_FOOTER = 10 };

/* The row that names the columns, among a file's first rows; -1 if all are empty. */
int32_t kith_find_header(const kith_rows *rows, const kith_read_options *options);

/* Merged cells spread a header over two rows: `id` and `BP` above, `sys` and `dia` below `BP`. */
typedef struct {
    int32_t upper, lower; /* the same row unless there are two */
} kith_header;
kith_header kith_extend_header(const kith_rows *rows, int32_t row);
kith_raw_cell kith_heading(const kith_rows *rows, kith_header header, int32_t column);

/* The column that --id or --label names, without any comparison. */
typedef struct {
    char text[256];
} kith_wanted_name;
kith_wanted_name kith_name_in(const char *option);

/* Whether that row is more like a patient's, as in a file without a header. */
bool kith_looks_like_data(const kith_rows *rows, int32_t row);

/* Whether the row below the header gives the columns' units. */
bool kith_looks_like_units(const kith_rows *rows, int32_t row);

/* The first of the totals and footnotes that end a settled table, or table->rows if it has none.
 * `after_gap` is the earliest of its last few rows to follow an empty one, or table->rows. */
int32_t kith_find_footer(const kith_table *table, int32_t after_gap);

/* Adds to the survey of a settled column what that needs to know of a part before the last. */
void kith_survey_for_footer(const kith_table *part, int32_t column);

#endif
