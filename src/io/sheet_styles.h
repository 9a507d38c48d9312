/* A sheet stores a date as a count of days, and 5.7% as 0.057. Its cell styles tell them from other
 * numbers, in the same way in .xlsx and .xls. */
#ifndef KITH_IO_SHEET_STYLES_H
#define KITH_IO_SHEET_STYLES_H

#include "io/cell.h"
#include "io/dictionary.h"

/* Start from {0}. */
typedef struct {
    bool from_1904;
    kith_buffer formats; /* what each number format shows, by its id */
    kith_buffer styles;  /* what each cell style shows */
} kith_sheet_styles;

/* The workbook's own formats come first, then its cell styles in order. False when out of memory.
 */
bool kith_add_number_format(kith_sheet_styles *styles, uint16_t id, const char *code);
bool kith_add_cell_style(kith_sheet_styles *styles, uint16_t format);

/* Whether the style shows a number as it is stored. An unknown style does. */
bool kith_is_plain_style(const kith_sheet_styles *styles, int64_t style);

/* Turns a stored number into the one shown and returns NULL, or spells a date into `room`. */
const char *kith_apply_style(const kith_sheet_styles *styles, int64_t style, double *number,
                             kith_spelling *room);

void kith_sheet_styles_free(kith_sheet_styles *styles);

#endif
