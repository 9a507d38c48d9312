/* A batch of rows as a CSV file or a sheet gives them, before anything is known of their roles. */
#ifndef KITH_IO_ROWS_H
#define KITH_IO_ROWS_H

#include "io/dictionary.h"

typedef struct {
    int32_t line;
    uint32_t first_cell;
    int32_t cell_count;
} kith_row_span;

/* Start from {0}. `failed` stays set once memory has run out. */
typedef struct {
    int32_t count;
    kith_row_span *rows;
    size_t row_capacity;
    uint32_t cell_count, open_cells; /* in all, and in the row that has not been ended */
    uint32_t *cell_ends;             /* where each cell's bytes and their NUL end in `texts` */
    size_t cell_capacity;
    kith_buffer texts;
    bool failed;
} kith_rows;

/* Trims the text, and undoes the writer's escape. */
void kith_rows_add_text(kith_rows *rows, const char *text, size_t length);

/* Adds the cells of a line in one sweep. False, with nothing added, if the line has a quote or a
 * cell that may need kith_rows_add_text(). */
bool kith_rows_add_plain_line(kith_rows *rows, const char *line, size_t length, char separator);

/* A sheet's number, which has no spelling. */
void kith_rows_add_number(kith_rows *rows, double number);

void kith_rows_end_row(kith_rows *rows, int32_t line);

/* Empties the batch and keeps its memory. */
void kith_rows_clear(kith_rows *rows);
void kith_rows_free(kith_rows *rows);

/* Starts the bytes of a number. No UTF-8 text holds it. */
#define KITH_NUMBER_BYTE '\xff'

typedef struct {
    const char *text; /* ends in a NUL, and is padded; NULL for a sheet's number */
    size_t length;    /* 0 for an empty cell */
    double number;
} kith_raw_cell;

/* Cells beyond the row's last are empty. */
static inline kith_raw_cell kith_rows_cell(const kith_rows *rows, int32_t row, int32_t column) {
    if (column >= rows->rows[row].cell_count || !rows->texts.bytes)
        return (kith_raw_cell){.text = ""};
    const uint32_t cell = rows->rows[row].first_cell + (uint32_t)column;
    const uint32_t start = cell ? rows->cell_ends[cell - 1] : 0;
    kith_raw_cell raw = {rows->texts.bytes + start, rows->cell_ends[cell] - start - 1, 0};
    if (raw.text[0] == KITH_NUMBER_BYTE) {
        __builtin_memcpy(&raw.number, raw.text + 1, sizeof raw.number);
        raw.text = NULL;
    }
    return raw;
}

/* Asks the cache for two lines of where the cells lie or, once that has come, of their text. GCC
 * would drop a call that only prefetches. */
__attribute__((always_inline)) static inline void
kith_rows_prefetch(const kith_rows *rows, int32_t row, int32_t column, bool text) {
    if (column >= rows->rows[row].cell_count) return;
    const uint32_t *end = &rows->cell_ends[rows->rows[row].first_cell + (uint32_t)column];
    const char *start = text ? rows->texts.bytes + *end - 1 : (const char *)end;
    __builtin_prefetch(start);
    __builtin_prefetch(start + 64);
}

/* The number of cells up to the last that is not empty. */
int32_t kith_rows_width(const kith_rows *rows, int32_t row);

#endif
