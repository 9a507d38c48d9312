#include "io/workbook.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/build.h"
#include "io/limits.h"

enum { BATCH_BYTES = 1 << 20 };

static kith_status hand_over(kith_sheet *sheet, kith_error *error) {
    KITH_TRY(kith_grid_add(&sheet->grid, &sheet->rows, 1, error));
    kith_rows_clear(&sheet->rows);
    return kith_progress(sheet->monitor, "reading", 0, error);
}

kith_status kith_sheet_put(kith_sheet *sheet, int32_t row, int32_t column, const char *text,
                           double number, kith_error *error) {
    kith_rows *rows = &sheet->rows;
    const kith_table *table = sheet->grid.table;
    if (row > sheet->row) {
        KITH_TRY(kith_table_check_rows(table, row, error));
        kith_rows_end_row(rows, sheet->row);
        if (row > sheet->row + 1) kith_rows_end_row(rows, row - 1);
        if (rows->texts.length > BATCH_BYTES) KITH_TRY(hand_over(sheet, error));
        sheet->row = row;
    }
    const size_t length = text ? strlen(text) : 0;
    if (row < sheet->row || column <= (int32_t)rows->open_cells || column > KITH_MAX_COLUMNS ||
        (text && kith_valid_length(text, length) < length))
        return kith_fail(error, KITH_ERR_INPUT, "%s, row %d: the sheet is damaged. Save it again",
                         table->sources->name, row);
    if (length > KITH_MAX_CELL_BYTES || rows->texts.length > BATCH_BYTES + KITH_MAX_LINE_BYTES)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, row %d: it passes kith's limit of %d bytes in a cell or %d in a row",
                         table->sources->name, row, KITH_MAX_CELL_BYTES, KITH_MAX_LINE_BYTES);
    while ((int32_t)rows->open_cells < column - 1 && !rows->failed) kith_rows_add_text(rows, "", 0);
    if (text)
        kith_rows_add_text(rows, text, length);
    else
        kith_rows_add_number(rows, number);
    return rows->failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_sheet_uncomputed(const kith_sheet *sheet, int32_t row, int32_t column,
                                  kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s, row %d, column %d: the formula has no stored result. Open the "
                     "workbook in a spreadsheet program and save it",
                     sheet->grid.table->sources->name, row, column);
}

typedef struct {
    const kith_workbook *book;
    const char *file;
    const kith_read_options *options;
    const kith_monitor *monitor;
} reading;

static kith_status read_sheet(const reading *self, int32_t index, kith_table *table,
                              kith_error *error) {
    KITH_TRY(kith_table_start(table, self->file, error));
    table->sources->name = kith_arena_format(&table->arena, "%s, sheet '%s'", self->file,
                                             kith_show(self->book->sheet_names[index]).text);
    if (table->arena.failed) return kith_out_of_memory(error);
    table->sources->is_sheet = true;
    kith_sheet sheet = {.grid = {table, self->options}, .monitor = self->monitor};
    kith_status status = self->book->read_sheet(self->book->reader, index, &sheet, error);
    kith_rows_end_row(&sheet.rows, sheet.row);
    if (status == KITH_OK)
        status = hand_over(&sheet, error);
    else if (status == KITH_ERR_INPUT && table->column_count == 0)
        (void)kith_grid_add(&sheet.grid, &sheet.rows, 1, NULL); /* its header still rates it */
    if (status == KITH_OK) status = kith_grid_finish(&sheet.grid, error);
    kith_rows_free(&sheet.rows);
    return status;
}

static kith_status ask_for_sheet(const reading *self, const char *problem, kith_error *error) {
    char names[600] = "";
    size_t length = 0;
    for (int32_t i = 0; i < self->book->sheet_count && length < sizeof names - 120; i++)
        length += (size_t)snprintf(names + length, sizeof names - length, "%s'%s'", i ? ", " : "",
                                   kith_show(self->book->sheet_names[i]).text);
    return kith_fail(error, KITH_ERR_INPUT, "%s: %s. Choose one with --sheet: %s", self->file,
                     problem, names);
}

static kith_status find_sheet(const reading *self, int32_t *index, kith_error *error) {
    const char *name = self->options->sheet;
    char *wanted = kith_fold(name);
    bool folded = wanted != NULL;
    *index = -1;
    for (int32_t i = 0; i < self->book->sheet_count && folded && *index < 0; i++) {
        char *key = kith_fold(self->book->sheet_names[i]);
        folded = key != NULL;
        if (key && strcmp(key, wanted) == 0) *index = i;
        free(key);
    }
    free(wanted);
    if (!folded) return kith_out_of_memory(error);
    for (int32_t i = 0; i < self->book->sheet_count && *index < 0; i++)
        if (kith_lone_number(name, strlen(name)) == i + 1) *index = i;
    if (*index >= 0) return KITH_OK;
    char problem[160];
    snprintf(problem, sizeof problem, "there is no sheet '%s'", kith_show(name).text);
    return ask_for_sheet(self, problem, error);
}

/* How well a sheet fits: 0 if it is no table, and 1 more for each of the id and the label. */
static kith_status rate_sheet(const kith_table *table, const kith_read_options *options,
                              int32_t *rating, kith_error *error) {
    *rating = table->column_count > 1;
    const char *const wanted[] = {options->id, options->label};
    for (int i = 0; i < 2 && *rating > 0; i++) {
        if (!wanted[i]) continue;
        int32_t column;
        KITH_TRY(kith_table_lookup(table, kith_name_in(wanted[i]).text, &column, error));
        *rating += column >= 0;
    }
    return KITH_OK;
}

/* A sheet that fails to read still competes, so that its fault is reported and not hidden. */
static kith_status read_best_sheet(const reading *self, kith_table *best, kith_error *error) {
    int32_t best_rating = -1, ties = 0;
    kith_status best_status = KITH_OK;
    for (int32_t i = 0; i < self->book->sheet_count; i++) {
        kith_table table = {0};
        kith_error fault = {""};
        int32_t rating = 0;
        const kith_status status = read_sheet(self, i, &table, &fault);
        const kith_status rated = status == KITH_OK || status == KITH_ERR_INPUT
                                      ? rate_sheet(&table, self->options, &rating, &fault)
                                      : status;
        ties = rating > best_rating ? 0 : ties + (rating == best_rating);
        if (rating > best_rating) {
            kith_table_free(best);
            *best = table;
            best_rating = rating;
            best_status = kith_fail(error, status, "%s", fault.message);
        } else {
            kith_table_free(&table);
        }
        if (rated != KITH_OK) return kith_fail(error, rated, "%s", fault.message);
    }
    if (ties > 0) return ask_for_sheet(self, "more than one sheet could be meant", error);
    if (best_status == KITH_OK && self->book->sheet_count > 1)
        KITH_NOTE(best, "read %s; --sheet chooses another", best->sources->name);
    return best_status;
}

kith_status kith_read_workbook(const kith_workbook *book, const kith_read_options *options,
                               kith_table *table, const kith_monitor *monitor, kith_error *error) {
    kith_table file = *table; /* keeps the file's name while `table` is started anew */
    *table = (kith_table){0};
    const reading self = {book, file.sources->name, options, monitor};
    int32_t index;
    kith_status status;
    if (book->sheet_count == 0)
        status = kith_fail(error, KITH_ERR_INPUT, "%s: the workbook has no sheets", self.file);
    else if (!options->sheet)
        status = read_best_sheet(&self, table, error);
    else if ((status = find_sheet(&self, &index, error)) == KITH_OK)
        status = read_sheet(&self, index, table, error);
    kith_table_free(&file);
    return status;
}
