/* Excel 97-2003 workbooks, through FreeXL. */
#include <freexl.h>
#include <stdlib.h>

#include "base/error.h"
#include "io/build.h"
#include "io/workbook.h"
#include "io/xls_formulas.h"

typedef struct {
    const void *book;
    const char *name;
    kith_buffer records;
    kith_sheet_styles styles;
    kith_arena arena;
} xls;

static kith_status unreadable(const xls *self, kith_error *error) {
    return kith_fail(
        error, KITH_ERR_INPUT,
        "%s: this workbook is damaged or has a password. Save it again as .xlsx or CSV, "
        "without one",
        self->name);
}

static kith_status worded(const xls *self, kith_status status, kith_error *error) {
    if (status == KITH_ERR_MEMORY) return kith_out_of_memory(error);
    return status == KITH_OK ? KITH_OK : unreadable(self, error);
}

static kith_status put_cell(const xls *self, int32_t row, int32_t column, kith_sheet *sheet,
                            kith_error *error) {
    FreeXL_CellValue cell;
    if (freexl_get_cell_value(self->book, (unsigned)row, (unsigned short)column, &cell) !=
        FREEXL_OK)
        return unreadable(self, error);
    switch (cell.type) {
    case FREEXL_CELL_NULL:
        return KITH_OK;
    case FREEXL_CELL_INT:
        return kith_sheet_put(sheet, row + 1, column + 1, NULL, cell.value.int_value, error);
    case FREEXL_CELL_DOUBLE:
        return kith_sheet_put(sheet, row + 1, column + 1, NULL, cell.value.double_value, error);
    default:
        return kith_sheet_put(sheet, row + 1, column + 1,
                              cell.value.text_value ? cell.value.text_value : "", 0, error);
    }
}

/* A program that computes nothing stores an empty text as the result of every formula. */
static const kith_formula *first_if_all_blank(const kith_formula *results, size_t count) {
    const kith_formula *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (results[i].typed) continue;
        if (!results[i].text || results[i].text[0]) return NULL;
        if (!first) first = &results[i];
    }
    return first;
}

static kith_status put_cells(const xls *self, const kith_buffer *formulas, kith_sheet *sheet,
                             kith_error *error) {
    unsigned rows;
    unsigned short columns;
    if (freexl_worksheet_dimensions(self->book, &rows, &columns) != FREEXL_OK)
        return unreadable(self, error);
    const kith_formula *results = (const kith_formula *)formulas->bytes;
    const size_t count = formulas->length / sizeof *results;
    const kith_formula *blank = first_if_all_blank(results, count);
    if (blank) return kith_sheet_uncomputed(sheet, blank->row + 1, blank->column + 1, error);
    size_t next = 0;
    for (int32_t row = 0; row < (int64_t)rows; row++) {
        for (int32_t column = 0; column < columns; column++) {
            if (next < count && results[next].row == row && results[next].column == column) {
                kith_formula result = results[next++];
                kith_spelling date;
                if (!result.text)
                    result.text =
                        kith_apply_style(&self->styles, result.style, &result.number, &date);
                KITH_TRY(
                    kith_sheet_put(sheet, row + 1, column + 1, result.text, result.number, error));
            } else {
                KITH_TRY(put_cell(self, row, column, sheet, error));
            }
        }
    }
    return next == count ? KITH_OK : unreadable(self, error);
}

static kith_status read_sheet(void *reader, int32_t index, kith_sheet *sheet, kith_error *error) {
    xls *self = reader;
    if (freexl_select_active_worksheet(self->book, (unsigned short)index) != FREEXL_OK)
        return unreadable(self, error);
    kith_buffer formulas = {0};
    kith_status status = worded(
        self, kith_xls_formulas(&self->records, &self->styles, index, &formulas, &self->arena),
        error);
    if (status == KITH_OK) status = put_cells(self, &formulas, sheet, error);
    free(formulas.bytes);
    return status;
}

static kith_status read_book(xls *self, const char *path, const kith_read_options *options,
                             kith_table *table, const kith_monitor *monitor, kith_error *error) {
    unsigned protection, count;
    if (freexl_open(path, &self->book) != FREEXL_OK ||
        freexl_get_info(self->book, FREEXL_BIFF_PASSWORD, &protection) != FREEXL_OK ||
        protection == FREEXL_BIFF_OBFUSCATED ||
        freexl_get_info(self->book, FREEXL_BIFF_SHEET_COUNT, &count) != FREEXL_OK)
        return unreadable(self, error);
    KITH_TRY(worded(self, kith_xls_records(path, self->book, &self->records), error));
    KITH_TRY(worded(self, kith_xls_styles(&self->records, &self->styles, &self->arena), error));
    const char **names = KITH_NEW(&self->arena, const char *, count);
    if (!names) return kith_out_of_memory(error);
    for (unsigned i = 0; i < count; i++)
        if (freexl_get_worksheet_name(self->book, (unsigned short)i, &names[i]) != FREEXL_OK ||
            !names[i])
            return unreadable(self, error);
    const kith_workbook book = {(int32_t)count, names, read_sheet, self};
    return kith_read_workbook(&book, options, table, monitor, error);
}

kith_status kith_read_xls(kith_input *input, const kith_read_options *options, kith_table *table,
                          const kith_monitor *monitor, kith_error *error) {
    const char *path;
    KITH_TRY(kith_input_as_file(input, &path, monitor, error));
    xls self = {.name = input->name};
    const kith_status status = read_book(&self, path, options, table, monitor, error);
    if (self.book) freexl_close(self.book);
    free(self.records.bytes);
    kith_sheet_styles_free(&self.styles);
    kith_arena_free(&self.arena);
    return status;
}
