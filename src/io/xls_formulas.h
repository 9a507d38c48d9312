/* FreeXL reads a formula's cell as empty, so a computed column would pass for a missing one. The
 * file stores each formula's last result, and this finds them. */
#ifndef KITH_IO_XLS_FORMULAS_H
#define KITH_IO_XLS_FORMULAS_H

#include "base/memory.h"
#include "io/dictionary.h"
#include "kith/status.h"

typedef struct {
    int32_t row, column; /* from 0 */
    const char *text;    /* NULL for a number */
    double number;
    bool typed; /* no formula, but TRUE, FALSE or an error, which FreeXL gives as numbers */
} kith_formula;

/* Reads the workbook's records out of the file that FreeXL has open as `book`. The caller words any
 * failure. */
kith_status kith_xls_records(const char *path, const void *book, kith_buffer *records);

/* Appends the kith_formula results of one sheet, in reading order. */
kith_status kith_xls_formulas(const kith_buffer *records, int32_t sheet, kith_buffer *formulas,
                              kith_arena *arena);

#endif
