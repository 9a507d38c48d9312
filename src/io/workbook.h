/* What .xlsx and .xls share: choosing the sheet, and gathering its cells into a table. */
#ifndef KITH_IO_WORKBOOK_H
#define KITH_IO_WORKBOOK_H

#include "io/grid.h"

/* Receives one sheet's cells. */
typedef struct {
    kith_grid grid;
    kith_rows rows;
    int32_t row; /* the one being filled, from 1; 0 before the first */
    const kith_monitor *monitor;
} kith_sheet;

/* A cell's text, or its number if `text` is NULL. Rows and columns count from 1. Cells come in
 * reading order, and empty ones may be left out. */
kith_status kith_sheet_put(kith_sheet *sheet, int32_t row, int32_t column, const char *text,
                           double number, kith_error *error);

/* The failure for a formula that no spreadsheet program has computed. */
kith_status kith_sheet_uncomputed(const kith_sheet *sheet, int32_t row, int32_t column,
                                  kith_error *error);

typedef struct {
    int32_t sheet_count;
    const char **sheet_names;
    kith_status (*read_sheet)(void *reader, int32_t index, kith_sheet *sheet, kith_error *error);
    void *reader;
} kith_workbook;

/* Reads the sheet that the options name, or else the only one that can be meant. */
kith_status kith_read_workbook(const kith_workbook *book, const kith_read_options *options,
                               kith_table *table, const kith_monitor *monitor, kith_error *error);

#endif
