/* Writes CSV, cell by cell. A failed write stays in the stream's error flag. */
#ifndef KITH_IO_CSV_WRITER_H
#define KITH_IO_CSV_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Start from {.stream = stream}. */
typedef struct {
    FILE *stream;
    bool in_row;
} kith_csv_writer;

/* Quoted where needed, and escaped so that no spreadsheet runs it. NULL is an empty cell. */
void kith_write_text(kith_csv_writer *csv, const char *text);

/* With `digits` significant digits. NaN is an empty cell. */
void kith_write_number(kith_csv_writer *csv, double value, int digits);

/* Finite values, to six decimal places: many times faster. */
void kith_write_decimals(kith_csv_writer *csv, const float *values, int32_t count);
void kith_write_integer(kith_csv_writer *csv, int64_t value);

void kith_end_row(kith_csv_writer *csv);

#endif
