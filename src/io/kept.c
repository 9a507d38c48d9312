#include "io/kept.h"

#include <stdlib.h>

#include "base/memory.h"
#include "io/column.h"

typedef struct {
    kith_column cells;
    bool holds_numbers, has_whole, has_real;
} kept_column;

struct kith_kept_file {
    kith_output output;
    kith_kept_file *next;
    kith_arena arena; /* its `failed` stands for the whole file */

    FILE *stream;
    char *bytes;

    kith_table_data table;
    kept_column *columns;
    size_t capacity;
    bool named;       /* the first row has ended */
    int32_t position; /* of the next cell in its row */
};

kith_kept_file *kith_keep_file(kith_kept *kept, const char *name, bool confidential) {
    kith_kept_file *file = KITH_ALLOCATE(kith_kept_file, 1);
    if (!file) return NULL;
    file->output.name = kith_arena_format(&file->arena, "%s", name);
    file->output.confidential = confidential;
    *(kept->last ? &kept->last->next : &kept->first) = file;
    return kept->last = file;
}

FILE *kith_keep_bytes(kith_kept_file *file) {
    return file->stream = open_memstream(&file->bytes, &file->output.size);
}

static void add_column(kith_kept_file *file, const char *name, size_t length) {
    const size_t count = (size_t)file->table.column_count;
    kept_column *columns = kith_grow(file->columns, &file->capacity, count + 1, sizeof *columns);
    file->arena.failed |= !columns;
    if (!columns) return;
    file->columns = columns;
    columns[file->table.column_count++] = (kept_column){
        {.name = kith_arena_format(&file->arena, "%.*s", (int)length, name), .verbatim = true}};
}

/* The column of the next cell, with room for it; or NULL. */
static kept_column *next_column(kith_kept_file *file) {
    if (file->arena.failed || file->position == file->table.column_count) return NULL;
    kept_column *column = &file->columns[file->position++];
    file->arena.failed = !kith_column_reserve(&column->cells, file->table.rows + 1);
    return file->arena.failed ? NULL : column;
}

void kith_keep_text(kith_kept_file *file, const char *text, size_t length) {
    if (!file->named) {
        add_column(file, text ? text : "", length);
        return;
    }
    kept_column *column = next_column(file);
    if (column) file->arena.failed = !kith_set_text(&column->cells, file->table.rows, text, length);
}

void kith_keep_number(kith_kept_file *file, double number, bool whole) {
    kept_column *column = next_column(file);
    if (!column) return;
    column->cells.cells[file->table.rows] = isnan(number) ? NAN : number;
    column->holds_numbers = true;
    if (!isnan(number)) *(whole ? &column->has_whole : &column->has_real) = true;
}

void kith_keep_row_end(kith_kept_file *file) {
    while (file->named && !file->arena.failed && file->position < file->table.column_count)
        kith_keep_text(file, NULL, 0);
    file->table.rows += file->named;
    file->named = true;
    file->position = 0;
}

/* A number among texts becomes one of them. */
static void finish_texts(kith_column *column, int32_t rows, kith_arena *arena,
                         kith_column_data *data) {
    int32_t *codes = KITH_NEW(arena, int32_t, rows);
    for (int32_t row = 0; codes && row < rows; row++) {
        if (!isnan(column->cells[row])) {
            const kith_spelling number = kith_spell_number(column->cells[row]);
            arena->failed |= !kith_set_text(column, row, number.text, strlen(number.text));
        }
        codes[row] = kith_cell_word(column, row);
    }
    const char **texts = KITH_NEW(arena, const char *, column->words.count);
    for (int32_t i = 0; texts && i < column->words.count; i++)
        texts[i] = kith_dictionary_text(&column->words, i);
    *data = (kith_column_data){column->name, NULL, texts, codes, column->words.count};
}

static void finish_table(kith_kept_file *file) {
    kith_column_data *data = KITH_NEW(&file->arena, kith_column_data, file->table.column_count);
    for (int32_t c = 0; !file->arena.failed && c < file->table.column_count; c++) {
        kept_column *column = &file->columns[c];
        if (column->cells.words.count == 0 && column->holds_numbers)
            data[c] = (kith_column_data){column->cells.name, column->cells.cells,
                                         .whole = column->has_whole && !column->has_real};
        else
            finish_texts(&column->cells, file->table.rows, &file->arena, &data[c]);
    }
    file->table.columns = data;
    file->output.table = &file->table;
}

bool kith_finish_kept(kith_kept *kept) {
    for (kith_kept_file *file = kept->first; file; file = file->next) {
        if (file->named) finish_table(file);
        if (file->stream) {
            const bool whole = !ferror(file->stream);
            file->arena.failed |= fclose(file->stream) != 0 || !whole || !file->bytes;
            file->stream = NULL;
            file->output.bytes = file->bytes;
        }
        if (file->arena.failed) return false;
    }
    return true;
}

const kith_output *kith_kept_at(const kith_kept *kept, int index) {
    for (const kith_kept_file *file = kept->first; file; file = file->next)
        if (index-- == 0) return &file->output;
    return NULL;
}

void kith_kept_free(kith_kept *kept) {
    for (kith_kept_file *file; (file = kept->first);) {
        kept->first = file->next;
        if (file->stream) fclose(file->stream);
        for (int32_t c = 0; c < file->table.column_count; c++)
            kith_column_free(&file->columns[c].cells);
        free(file->columns);
        free(file->bytes);
        kith_arena_free(&file->arena);
        free(file);
    }
    kept->last = NULL;
}
