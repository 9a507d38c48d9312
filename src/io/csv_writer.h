/* Writes a table cell by cell: as CSV, into memory, or both. A failed write stays in the stream's
 * error flag. */
#ifndef KITH_IO_CSV_WRITER_H
#define KITH_IO_CSV_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#include "io/kept.h"

/* Start from kith_folder_add_table(), or from {.stream = stream}. A table in memory has no stream,
 * so write only through the functions below. */
typedef struct {
    FILE *stream;
    bool in_row;
    kith_kept_file *kept;
} kith_csv_writer;

/* Cells of kith's own words, separated by commas, as in "id,score". The row stays open. */
void kith_write_words(kith_csv_writer *csv, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Quoted where needed, and escaped so that no spreadsheet runs it. NULL is an empty cell. */
void kith_write_text(kith_csv_writer *csv, const char *text);

/* With `digits` significant digits. NaN is an empty cell. */
void kith_write_number(kith_csv_writer *csv, double value, int digits);

/* Finite values, to six decimal places: many times faster. */
void kith_write_decimals(kith_csv_writer *csv, const float *values, int32_t count);
void kith_write_integer(kith_csv_writer *csv, int64_t value);

void kith_end_row(kith_csv_writer *csv);

#endif
