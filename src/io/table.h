/* A table of named columns, read from files or filled from memory. */
#ifndef KITH_IO_TABLE_H
#define KITH_IO_TABLE_H

#include "base/memory.h"
#include "io/column.h"
#include "io/text.h"
#include "kith/data.h"
#include "kith/status.h"

/* One input file. */
typedef struct kith_source {
    const char *name;     /* as messages give it: the path, and the sheet if there is one */
    const char *path;     /* as given; "-" is standard input */
    const char *row_word; /* "line" or "row" */
    bool is_sheet;        /* of a workbook */
    int32_t *lines;       /* each table row's line in this file, or 0; NULL: its number from 1 */
    int32_t rows;         /* how many rows it held */
    int32_t unmatched;    /* how many of its ids are absent from at least one other file */
    uint64_t hash;        /* XXH3 of its bytes, after gunzip */
} kith_source;

/* Start from {0}. */
typedef struct {
    int32_t rows, column_count, source_count;
    kith_column *columns;
    kith_source *sources;
    const int32_t *file_rows; /* NULL, or each row's place in a long table: see io/parts.h */
    kith_notes notes;         /* what the reader skipped, renamed or could not match */
    size_t column_capacity;
    kith_arena arena;
} kith_table;

/* All may be zero. */
typedef struct {
    const char *id;       /* this column is kept as written, and several files are joined on it */
    const char *text;     /* this column of free text is kept as written too */
    const char *label;    /* only helps to find the header and the sheet */
    const char *sheet;    /* a name, or a number from 1 */
    const char *encoding; /* an iconv name; NULL: UTF-8 */
    const char *decimal;  /* "." or ","; NULL: as the file shows */
    kith_strings missing; /* each COLUMN=CODE */
    kith_strings missing_if_present; /* the same, for columns that the table need not have */
    bool verbatim;                   /* all columns are kept as written, and no row is skipped */
} kith_read_options;

/* Reads CSV, TSV, Excel, SAS, SPSS and Stata files, gzipped or not, and given tables. The caller
 * frees `table`, even after a failure. */
kith_status kith_table_read(kith_strings paths, const kith_read_options *options, kith_table *table,
                            const kith_monitor *monitor, kith_error *error);

/* Leaves the table empty. */
void kith_table_free(kith_table *table);

/* The column of that name, in another letter case if none has it exactly; -1 if there is none or
 * more than one. */
kith_status kith_table_lookup(const kith_table *table, const char *name, int32_t *column,
                              kith_error *error);

/* As kith_table_lookup, but a failure names `option` ("--label") and offers the nearest name. */
kith_status kith_table_find(const kith_table *table, const char *name, const char *option,
                            int32_t *column, kith_error *error);

/* Sets chosen[c] for each column that `lists` names. Each list holds names or patterns with *,
 * separated by commas. One that matches nothing is an error, unless `option` is NULL. */
kith_status kith_table_select(const kith_table *table, kith_strings lists, const char *option,
                              bool *chosen, kith_error *error);

/* Where a cell came from, for a message: "a.csv, line 7, column 'age'". */
typedef struct {
    char text[480];
} kith_place;
kith_place kith_table_place(const kith_table *table, int32_t column, int32_t row);

/* The line or row of its file on which a cell stands. */
int32_t kith_table_line(const kith_table *table, int32_t column, int32_t row);

/* The failure for an id that is empty, or that repeats the one in row `first`. */
kith_status kith_table_bad_id(const kith_table *table, int32_t column, int32_t row, int32_t first,
                              const char *advice, kith_error *error);

#endif
