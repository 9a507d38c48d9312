/* A table that was given in memory. */
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/build.h"

static kith_status copy_numbers(kith_table *table, int32_t c, const double *numbers, bool as_ids,
                                kith_error *error) {
    for (int32_t row = 0; row < table->rows; row++) {
        if (as_ids && !isnan(numbers[row]))
            KITH_TRY(
                kith_table_set_text(table, c, row, kith_spell_number(numbers[row]).text, error));
        else if (!kith_set_number(&table->columns[c], row, numbers[row]))
            return kith_out_of_memory(error);
    }
    return KITH_OK;
}

/* A code's text is read once if it proves a word. A number is read each time, because each one
 * counts towards the decimal mark. */
static kith_status copy_coded(kith_table *table, int32_t c, const kith_column_data *data,
                              kith_error *error) {
    kith_column *column = &table->columns[c];
    double *words = KITH_ALLOCATE(double, data->text_count); /* as cells, which are never 0 */
    if (!words) return kith_out_of_memory(error);
    kith_status status = KITH_OK;
    for (int32_t row = 0; row < table->rows && status == KITH_OK; row++) {
        const int32_t code = data->codes[row];
        if (code < 0) continue;
        if (words[code] != 0) {
            column->cells[row] = words[code];
            continue;
        }
        status = kith_table_set_text(table, c, row, data->texts[code], error);
        if (kith_cell_word(column, row) >= 0) words[code] = column->cells[row];
    }
    free(words);
    return status;
}

static kith_status copy_column(kith_table *table, int32_t c, const kith_column_data *data,
                               const kith_read_options *options, kith_error *error) {
    if (data->numbers)
        return copy_numbers(table, c, data->numbers,
                            table->columns[c].verbatim && !options->verbatim, error);
    if (data->codes) return copy_coded(table, c, data, error);
    for (int32_t row = 0; row < table->rows; row++)
        KITH_TRY(kith_table_set_text(table, c, row, data->texts[row], error));
    return KITH_OK;
}

static void hash_column(XXH3_state_t *hash, const kith_column *column, int32_t rows) {
    XXH3_64bits_update(hash, column->heading, strlen(column->heading) + 1);
    XXH3_64bits_update(hash, column->cells, (size_t)rows * sizeof *column->cells);
    XXH3_64bits_update(hash, column->words.texts.bytes, column->words.texts.length);
}

kith_status kith_read_given(kith_input *input, const kith_read_options *options, kith_table *table,
                            const kith_monitor *monitor, kith_error *error) {
    const kith_table_data *data = input->given->table;
    if (!data) return kith_wrong_given(input->given, "a table", error);
    KITH_TRY(kith_table_check_rows(table, data->rows, error));
    table->rows = data->rows;
    for (int32_t c = 0; c < data->column_count; c++)
        KITH_TRY(kith_table_add_column(table, data->columns[c].name, error));
    KITH_TRY(kith_table_mark_verbatim(table, options, error));
    for (int32_t c = 0; c < data->column_count; c++) {
        KITH_TRY(kith_progress(monitor, "reading", (double)c / data->column_count, error));
        KITH_TRY(copy_column(table, c, &data->columns[c], options, error));
        hash_column(input->hash, &table->columns[c], table->rows);
    }
    return kith_table_settle(table, options, 0, error);
}
