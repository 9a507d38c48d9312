/* FreeXL reads a formula's cell as empty, so a computed column would pass for a missing one. The
 * file stores each formula's last result, and this finds them. It also finds the dates and
 * percentages, of which FreeXL knows only some. */
#ifndef KITH_IO_XLS_FORMULAS_H
#define KITH_IO_XLS_FORMULAS_H

#include "base/memory.h"
#include "io/sheet_styles.h"
#include "kith/status.h"

typedef struct {
    int32_t row, column; /* from 0 */
    const char *text;    /* NULL for a number */
    double number;
    bool typed; /* no formula, but a styled number, TRUE, FALSE or an error */
    uint32_t style;
} kith_formula;

/* Reads the workbook's records out of the file that FreeXL has open as `book`. The caller words any
 * failure. */
kith_status kith_xls_records(const char *path, const void *book, kith_buffer *records);

kith_status kith_xls_styles(const kith_buffer *records, kith_sheet_styles *styles,
                            kith_arena *arena);

/* Appends the kith_formula results of one sheet, in reading order. */
kith_status kith_xls_formulas(const kith_buffer *records, const kith_sheet_styles *styles,
                              int32_t sheet, kith_buffer *formulas, kith_arena *arena);

#endif
