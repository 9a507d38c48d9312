/* From paths or memory to a finished table. */
#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "io/build.h"
#include "io/units.h"

/* A file's first bytes tell its format, so that standard input and odd names work too. */
kith_reader *kith_choose_reader(const kith_input *input) {
    if (input->given) return kith_read_given;
    if (input->raw.length < 8) return kith_read_csv;
    if (memcmp(input->raw.bytes, "PK\3\4", 4) == 0) return kith_read_xlsx;
    if (memcmp(input->raw.bytes, "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 8) == 0) return kith_read_xls;
    return kith_is_stat_file(input) ? kith_read_stat : kith_read_csv;
}

kith_status kith_read_input(kith_input *input, const kith_read_options *options, kith_table *table,
                            const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(kith_table_start(table, input->name, error));
    KITH_TRY(kith_choose_reader(input)(input, options, table, monitor, error));
    table->sources->path = kith_arena_format(&table->arena, "%s", input->path);
    table->sources->rows = table->rows;
    table->sources->hash = kith_input_hash(input);
    return table->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status read_file(const char *path, const kith_read_options *options, kith_table *table,
                             const kith_monitor *monitor, kith_error *error) {
    kith_input input = {0};
    kith_status status = kith_input_open(&input, path, options->encoding, error);
    if (status == KITH_OK) status = kith_read_input(&input, options, table, monitor, error);
    kith_input_close(&input);
    return status;
}

static kith_status read_and_join(kith_strings paths, const kith_read_options *options,
                                 kith_table *table, const kith_monitor *monitor,
                                 kith_error *error) {
    if (!options->id)
        return kith_fail(error, KITH_ERR_USAGE,
                         "several files are joined on the patient's id: name its column with --id");
    kith_table *parts = KITH_ALLOCATE(kith_table, paths.count);
    if (!parts) return kith_out_of_memory(error);
    kith_status status = KITH_OK;
    for (int32_t i = 0; i < paths.count && status == KITH_OK; i++)
        status = read_file(paths.items[i], options, &parts[i], monitor, error);
    if (status == KITH_OK)
        status = kith_table_join(parts, paths.count, options->id, table, monitor, error);
    for (int32_t i = 0; i < paths.count; i++) kith_table_free(&parts[i]);
    free(parts);
    return status;
}

/* Empties the cells that hold a code, and counts them. */
static bool clear_code(kith_column *column, int32_t rows, const char *code, int64_t *count) {
    double number = kith_lone_number(code, strlen(code));
    if (column->single_precision) number = (float)number;
    bool *is_code = kith_match_words(column, code);
    if (!is_code) return false;
    for (int32_t row = 0; row < rows; row++) {
        const kith_meaning cell = kith_cell(column, row);
        const int32_t word = kith_cell_word(column, row);
        const bool exact = cell.kind != KITH_CELL_BELOW && cell.kind != KITH_CELL_ABOVE;
        if ((exact && cell.number == number) || (word >= 0 && is_code[word])) {
            column->cells[row] = NAN;
            ++*count;
        }
    }
    free(is_code);
    return true;
}

/* One --missing COLUMNS=CODE. The id is spared, so that *=999 can be given. */
static kith_status apply_missing(kith_table *table, const char *rule, const char *option,
                                 kith_emptied emptied, int32_t index, kith_error *error) {
    const char *equals = strrchr(rule, '=');
    if (!equals)
        return kith_fail(error, KITH_ERR_USAGE,
                         "--missing: '%s' is not COLUMN=CODE. Write it as in weight=999",
                         kith_show(rule).text);
    const char *names = kith_arena_format(&table->arena, "%.*s", (int)(equals - rule), rule);
    bool *chosen = KITH_NEW(&table->arena, bool, table->column_count);
    if (table->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(kith_table_select(table, (kith_strings){1, &names}, option, chosen, error));

    const char *code = equals + 1 + strspn(equals + 1, " ");
    bool cleared = true;
    int64_t count = 0;
    for (int32_t c = 0; c < table->column_count && cleared; c++)
        if (chosen[c] && !table->columns[c].verbatim)
            cleared = clear_code(&table->columns[c], table->rows, code, &count);
    if (!cleared) return kith_out_of_memory(error);
    if (emptied.counts && emptied.more_to_come) emptied.counts[index] += count;
    if (emptied.more_to_come) return KITH_OK;
    if (emptied.counts) count = emptied.counts[index];
    if (option && count == 0 && strchr(code, ','))
        return kith_fail(error, KITH_ERR_USAGE,
                         "--missing: no cell holds '%s'. For several codes, repeat the option",
                         kith_show(code).text);
    if (option || count)
        KITH_NOTE(table, "--missing %s emptied %lld cell%s", kith_show(rule).text, (long long)count,
                  count == 1 ? "" : "s");
    return KITH_OK;
}

kith_status kith_table_finish(kith_table *table, const kith_read_options *options,
                              kith_emptied emptied, kith_error *error) {
    KITH_TRY(kith_table_name_columns(table, error));
    bool has_sheet = false;
    for (int32_t s = 0; s < table->source_count; s++) has_sheet |= table->sources[s].is_sheet;
    if (options->sheet && !has_sheet)
        KITH_NOTE(table, "--sheet changes nothing here: it is for workbooks");
    for (int32_t i = 0; i < options->missing.count; i++)
        KITH_TRY(apply_missing(table, options->missing.items[i], "--missing", emptied, i, error));
    for (int32_t i = 0; i < options->missing_if_present.count; i++)
        KITH_TRY(apply_missing(table, options->missing_if_present.items[i], NULL, emptied,
                               options->missing.count + i, error));
    for (int32_t c = 0; c < table->column_count; c++) KITH_TRY(kith_read_units(table, c, error));
    return table->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_table_read(kith_strings paths, const kith_read_options *options, kith_table *table,
                            const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(paths.count == 1 ? read_file(paths.items[0], options, table, monitor, error)
                              : read_and_join(paths, options, table, monitor, error));
    return kith_table_finish(table, options, (kith_emptied){0}, error);
}
