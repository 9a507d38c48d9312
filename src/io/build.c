#include "io/build.h"

#include <stdlib.h>

#include "base/error.h"
#include "io/limits.h"

kith_status kith_table_start(kith_table *table, const char *name, kith_error *error) {
    kith_source *source = KITH_NEW(&table->arena, kith_source, 1);
    const char *own_name = kith_arena_format(&table->arena, "%s", name);
    if (table->arena.failed) return kith_out_of_memory(error);
    *source = (kith_source){.name = own_name, .path = own_name, .row_word = "row"};
    table->sources = source;
    table->source_count = 1;
    return KITH_OK;
}

kith_status kith_table_add_column(kith_table *table, const char *heading, kith_error *error) {
    if (table->column_count == KITH_MAX_COLUMNS)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it has more than kith's limit of %d columns",
                         table->sources->name, KITH_MAX_COLUMNS);
    kith_column *columns = kith_grow(table->columns, &table->column_capacity,
                                     (size_t)table->column_count + 1, sizeof *columns);
    if (!columns) return kith_out_of_memory(error);
    table->columns = columns;
    kith_column *column = &columns[table->column_count++];
    *column = (kith_column){0};

    const size_t length = kith_trim(&heading, kith_valid_length(heading, strlen(heading)));
    char *own = kith_arena_format(&table->arena, "%.*s", (int)length, heading);
    for (char *at = own; at && *at; at++)
        if ((uint8_t)*at < ' ') *at = ' '; /* a heading that was wrapped in its cell */
    column->name = column->heading = own;
    if (length == 0)
        column->name = kith_arena_format(&table->arena, "column_%d", table->column_count);
    char *key = kith_fold(heading);
    if (key) column->key = kith_arena_format(&table->arena, "%s", key);
    free(key);
    if (table->arena.failed || !column->key || !kith_column_reserve(column, table->rows))
        return kith_out_of_memory(error);
    for (int32_t row = 0; row < table->rows; row++) column->cells[row] = NAN;
    return KITH_OK;
}

kith_status kith_table_mark_verbatim(kith_table *table, const kith_read_options *options,
                                     kith_error *error) {
    int32_t id = -1, text = -1;
    if (options->text) KITH_TRY(kith_table_lookup(table, options->text, &text, error));
    if (options->id) KITH_TRY(kith_table_lookup(table, options->id, &id, error));
    for (int32_t c = 0; c < table->column_count; c++)
        table->columns[c].verbatim = c == id || c == text || options->verbatim;
    return KITH_OK;
}

kith_status kith_table_set_text(kith_table *table, int32_t column, int32_t row, const char *text,
                                kith_error *error) {
    if (!text) text = "";
    size_t length = strlen(text);
    if (length > KITH_MAX_CELL_BYTES)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it is longer than kith's limit of %d bytes",
                         kith_table_place(table, column, row).text, KITH_MAX_CELL_BYTES);
    if (kith_valid_length(text, length) < length)
        return kith_fail(
            error, KITH_ERR_INPUT,
            "%s: this is not UTF-8 text. Name the file's encoding, as in --encoding windows-1252",
            kith_table_place(table, column, row).text);
    length = kith_trim(&text, length);
    return kith_set_text(&table->columns[column], row, text, length) ? KITH_OK
                                                                     : kith_out_of_memory(error);
}

kith_status kith_table_check_limit(const kith_table *table, int64_t rows, int32_t limit,
                                   kith_error *error) {
    if (rows <= limit) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "%s: it has more than kith's limit of %d %ss",
                     table->sources->name, limit, table->sources->row_word);
}

kith_status kith_table_check_rows(const kith_table *table, int64_t rows, kith_error *error) {
    return kith_table_check_limit(table, rows, KITH_MAX_LINES, error);
}

/* The mark that nearly all of these numbers show; else 0. */
static char shown_mark(kith_mark_counts marks) {
    if (marks.points > 10 * marks.commas) return '.';
    return marks.commas > 10 * marks.points ? ',' : 0;
}

/* The decimal mark by which a column's 1.234 or 1,234 is read; 0 if it cannot be known. */
static char decimal_mark(kith_mark_counts own, kith_mark_counts file, char separator) {
    enum { ENOUGH = 10 }; /* so many numbers are no slip */
    const int64_t shown = own.points + own.commas;
    if (shown >= ENOUGH) return shown_mark(own);
    /* Semicolons are the sign of a decimal comma; in any other file it needs more proof. */
    char usual = shown_mark(file);
    if (usual == ',' && separator != ';' && file.commas < ENOUGH) usual = 0;
    if (shown > 0) return shown_mark(own) == usual ? usual : 0;
    if (usual) return usual;
    if (separator == ';' || (own.open_points > 0 && own.open_commas > 0)) return 0;
    if (separator == ',') return own.open_commas > 0 && file.commas > 0 ? 0 : '.';
    return own.open_commas > 0 || file.commas > 0 ? 0 : '.';
}

kith_status kith_table_settle(kith_table *table, const kith_read_options *options, char separator,
                              kith_error *error) {
    if (table->rows == 0)
        return kith_fail(error, KITH_ERR_INPUT, "%s: %s", table->sources->name,
                         table->column_count ? "it has a header but no rows" : "it is empty");
    kith_mark_counts file = {0};
    for (int32_t c = 0; c < table->column_count; c++) {
        file.points += table->columns[c].marks.points;
        file.commas += table->columns[c].marks.commas;
    }
    bool settled = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : settled) if (table->rows > 1000)
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_column *column = &table->columns[c];
        const char mark =
            options->decimal ? options->decimal[0] : decimal_mark(column->marks, file, separator);
        settled =
            settled && kith_column_settle(column, table->rows, mark, options->decimal != NULL);
    }
    return settled ? KITH_OK : kith_out_of_memory(error);
}

/* Names the column after the first free one of name.1, name.2 and so on. */
static bool rename_repeat(kith_table *table, kith_column *column, kith_dictionary *names,
                          int32_t *repeats) {
    const int32_t before = names->count;
    const char *name = NULL;
    while (names->count == before) {
        name = kith_arena_format(&table->arena, "%s.%d", column->name, ++*repeats);
        if (!name || kith_dictionary_add(names, name, strlen(name)) < 0) return false;
    }
    KITH_NOTE(table, "%s: another column is also named '%s', so this one is called '%s'",
              table->sources[column->source].name, kith_show(column->name).text,
              kith_show(name).text);
    column->name = name;
    return true;
}

kith_status kith_table_name_columns(kith_table *table, kith_error *error) {
    kith_dictionary names = {0};
    int32_t *repeats = KITH_ALLOCATE(int32_t, table->column_count); /* of each name, from -1 */
    bool named = repeats != NULL;
    for (int32_t c = 0; c < table->column_count && named; c++) {
        const char *name = table->columns[c].name;
        named = kith_dictionary_add(&names, name, strlen(name)) >= 0;
        repeats[c] = -1;
    }
    for (int32_t c = 0; c < table->column_count && named; c++) {
        kith_column *column = &table->columns[c];
        int32_t *count = &repeats[kith_dictionary_find(&names, column->name, strlen(column->name))];
        if (*count < 0)
            *count = 0;
        else
            named = rename_repeat(table, column, &names, count);
    }
    free(repeats);
    kith_dictionary_free(&names);
    return named ? KITH_OK : kith_out_of_memory(error);
}
