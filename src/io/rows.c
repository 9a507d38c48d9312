#include "io/rows.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "io/escape.h"
#include "io/short_number.h"
#include "io/text.h"

static bool make_room(kith_rows *rows, size_t cells, size_t length) {
    uint32_t *ends =
        kith_grow(rows->cell_ends, &rows->cell_capacity, rows->cell_count + cells, sizeof *ends);
    if (ends) rows->cell_ends = ends;
    if (!ends || rows->texts.length + length >= UINT32_MAX ||
        !kith_buffer_reserve(&rows->texts, length + KITH_CELL_PADDING))
        rows->failed = true;
    return !rows->failed;
}

/* Returns the cell's bytes, or NULL. */
static inline char *add_cell(kith_rows *rows, const char *bytes, size_t length) {
    kith_buffer *texts = &rows->texts;
    const bool fits = rows->cell_count < rows->cell_capacity &&
                      texts->length + length + KITH_CELL_PADDING < texts->capacity;
    if (!fits && !make_room(rows, 1, length)) return NULL;
    char *cell = memcpy(texts->bytes + texts->length, bytes, length);
    cell[length] = '\0';
    texts->length += length + 1;
    rows->cell_ends[rows->cell_count++] = (uint32_t)texts->length;
    rows->open_cells++;
    return cell;
}

void kith_rows_add_text(kith_rows *rows, const char *text, size_t length) {
    length = kith_trim(&text, length);
    char *cell = add_cell(rows, length ? text : "", length);
    if (cell && kith_unescaped(cell) != cell) {
        memmove(cell, cell + 1, length);
        rows->cell_ends[rows->cell_count - 1] = (uint32_t)--rows->texts.length;
    }
}

bool kith_rows_add_plain_line(kith_rows *rows, const char *line, size_t length, char separator) {
    if (memchr(line, '"', length) || !make_room(rows, length + 1, length)) return false;
    const uint32_t start = (uint32_t)rows->texts.length;
    uint32_t *const ends = rows->cell_ends + rows->cell_count, count = 0;
    for (uint32_t at = 0; at < length; at++) {
        ends[count] = start + at + 1;
        count += line[at] == separator;
    }
    ends[count++] = start + (uint32_t)length + 1;

    char *const bytes = rows->texts.bytes;
    memcpy(bytes + start, line, length);
    bool plain = true; /* spaces, the escape and all that is not ASCII compare as low */
    for (uint32_t cell = 0, first = start; cell < count; first = ends[cell++]) {
        const uint32_t end = ends[cell] - 1;
        bytes[end] = '\0';
        plain &= (first == end) | (((int8_t)bytes[first] > KITH_ESCAPE) &
                                   ((int8_t)bytes[end - (first < end)] > ' '));
    }
    if (!plain) return false;
    rows->texts.length += length + 1;
    rows->cell_count += count;
    rows->open_cells += count;
    return true;
}

void kith_rows_add_number(kith_rows *rows, double number) {
    char bytes[1 + sizeof number] = {KITH_NUMBER_BYTE};
    memcpy(bytes + 1, &number, sizeof number);
    add_cell(rows, bytes, sizeof bytes);
}

void kith_rows_end_row(kith_rows *rows, int32_t line) {
    kith_row_span *spans =
        kith_grow(rows->rows, &rows->row_capacity, (size_t)rows->count + 1, sizeof *spans);
    if (spans) {
        rows->rows = spans;
        spans[rows->count++] =
            (kith_row_span){line, rows->cell_count - rows->open_cells, (int32_t)rows->open_cells};
    }
    rows->failed |= !spans;
    rows->open_cells = 0;
}

void kith_rows_clear(kith_rows *rows) {
    rows->count = 0;
    rows->cell_count = rows->open_cells = 0;
    rows->texts.length = 0;
}

void kith_rows_free(kith_rows *rows) {
    free(rows->rows);
    free(rows->cell_ends);
    free(rows->texts.bytes);
    *rows = (kith_rows){0};
}

int32_t kith_rows_width(const kith_rows *rows, int32_t row) {
    int32_t width = rows->rows[row].cell_count;
    while (width > 0 && kith_rows_cell(rows, row, width - 1).length == 0) width--;
    return width;
}
