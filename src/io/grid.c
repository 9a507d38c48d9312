#include "io/grid.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/numbers.h"
#include "io/build.h"
#include "io/limits.h"

/* Columns that one thread fills together, so that it reads whole cache lines of each row. */
enum { COLUMN_GROUP = 16, LOOK_AHEAD = 4 };

typedef struct {
    const kith_rows *batch;
    int32_t row;
} patient_row;

static void note_skipped(kith_table *table, int32_t first, int32_t last, const char *what) {
    const kith_source *source = table->sources;
    if (first == last)
        KITH_NOTE(table, "%s: skipped %s %d (%s)", source->name, source->row_word, first, what);
    else
        KITH_NOTE(table, "%s: skipped %ss %d to %d (%s)", source->name, source->row_word, first,
                  last, what);
}

static int32_t next_filled_row(const kith_rows *batch, int32_t row) {
    while (row < batch->count && kith_rows_width(batch, row) == 0) row++;
    return row;
}

static kith_status add_columns(kith_grid *grid, const kith_rows *batch, kith_header header,
                               kith_error *error) {
    kith_table *table = grid->table;
    grid->header_cells = (int32_t)kith_max(batch->rows[header.upper].cell_count,
                                           batch->rows[header.lower].cell_count);
    grid->named_columns = (int32_t)kith_max(kith_rows_width(batch, header.upper),
                                            kith_rows_width(batch, header.lower));
    for (int32_t c = 0; c < grid->named_columns; c++) {
        const kith_raw_cell cell = kith_heading(batch, header, c);
        const kith_spelling number = kith_spell_number(cell.number);
        KITH_TRY(kith_table_add_column(table, cell.text ? cell.text : number.text, error));
    }
    return kith_table_mark_verbatim(table, grid->options, error);
}

/* Sets `next` to the first row of the batch that may be a patient's. */
static kith_status read_header(kith_grid *grid, const kith_rows *batch, int32_t *next,
                               kith_error *error) {
    kith_table *table = grid->table;
    const int32_t found = kith_find_header(batch, grid->options);
    *next = batch->count;
    if (found < 0) return KITH_OK;
    const int32_t top = next_filled_row(batch, 0);
    if (grid->options->verbatim) {
        *next = top + 1;
        return add_columns(grid, batch, (kith_header){top, top}, error);
    }
    if (kith_looks_like_data(batch, found))
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, %s %d: this looks like data, not column names. Add a header row",
                         table->sources->name, table->sources->row_word, batch->rows[found].line);
    const kith_header header = kith_extend_header(batch, found);
    const int32_t line = batch->rows[header.upper].line;
    if (top < header.upper)
        note_skipped(table, batch->rows[top].line, line - 1, "above the header");
    if (header.lower > header.upper)
        KITH_NOTE(table, "%s: the column names are in %ss %d and %d", table->sources->name,
                  table->sources->row_word, line, batch->rows[header.lower].line);

    KITH_TRY(add_columns(grid, batch, header, error));

    *next = next_filled_row(batch, header.lower + 1);
    if (*next < batch->count && kith_looks_like_units(batch, *next)) {
        const int32_t units = batch->rows[(*next)++].line;
        note_skipped(table, units, units, "the columns' units");
    }
    return KITH_OK;
}

static kith_status fail_ragged(const kith_grid *grid, kith_error *error) {
    const kith_source *source = grid->table->sources;
    const int32_t expected = grid->row_cells ? grid->row_cells : grid->header_cells;
    return kith_fail(error, KITH_ERR_INPUT, "%s, line %d: it has %d cell%s, but the %s has %d. %s",
                     source->name, source->lines[grid->ragged_row], grid->ragged_cells,
                     grid->ragged_cells == 1 ? "" : "s",
                     expected == grid->header_cells ? "header" : "first row", expected,
                     grid->ragged_cells > expected
                         ? "Put quotes around any cell that holds the separator"
                         : "Add the missing cells, or remove the line if it was cut short");
}

/* A cell too many or too few shifts the others, even if the last is empty. So the rows must agree,
 * though they may all differ from the header by empty cells at the end. A lone cell may prove to
 * be a footnote, so its failure waits. */
static kith_status check_length(kith_grid *grid, int32_t row, int32_t cells, int32_t width,
                                kith_error *error) {
    const bool fits_header = cells >= grid->named_columns && width <= grid->header_cells;
    if (!grid->row_cells && fits_header) grid->row_cells = cells;
    const bool ragged = !fits_header || cells != grid->row_cells;
    if (ragged && !grid->ragged_cells) {
        grid->ragged_row = row;
        grid->ragged_cells = cells;
    }
    if ((ragged && cells > 1) ||
        (grid->ragged_cells && row - grid->ragged_row >= KITH_LONGEST_FOOTER))
        return fail_ragged(grid, error);
    return KITH_OK;
}

bool kith_grid_wants_row(kith_grid *grid) {
    const int32_t row = grid->rows_seen++;
    if (!grid->chosen) return !grid->known_rows || row < grid->known_rows;
    if (grid->rows_chosen == grid->chosen_count || grid->chosen[grid->rows_chosen] != row)
        return false;
    grid->rows_chosen++;
    return true;
}

kith_status kith_grid_check_lines(const kith_grid *grid, int64_t lines, kith_error *error) {
    const bool in_parts = grid->known_rows || grid->rows_seen > grid->table->rows;
    return kith_table_check_limit(grid->table, lines,
                                  in_parts ? KITH_MAX_STREAMED_LINES : KITH_MAX_LINES, error);
}

/* Appends the batch's patients to `patients`, and adds any unnamed columns that they reach. */
static kith_status choose_rows(kith_grid *grid, const kith_rows *batch, patient_row *patients,
                               int32_t *count, kith_error *error) {
    kith_table *table = grid->table;
    int32_t row = 0;
    if (!grid->header_cells) KITH_TRY(read_header(grid, batch, &row, error));
    for (; row < batch->count; row++) {
        const kith_row_span span = batch->rows[row];
        const int32_t width = kith_rows_width(batch, row), place = table->rows + *count;
        if (width > 0 && kith_grid_wants_row(grid)) {
            table->sources->lines[place] = span.line;
            if (grid->separator) KITH_TRY(check_length(grid, place, span.cell_count, width, error));
            while (table->column_count < width) {
                KITH_TRY(kith_table_add_column(table, "", error));
                table->columns[table->column_count - 1].verbatim = grid->options->verbatim;
            }
            grid->recent_gaps = grid->recent_gaps << 1 | grid->in_gap;
            patients[(*count)++] = (patient_row){batch, row};
        }
        grid->in_gap = width == 0;
    }
    return KITH_OK;
}

static bool fill_group(kith_table *table, int32_t first, const patient_row *patients,
                       int32_t count) {
    const int32_t end = (int32_t)kith_min(first + COLUMN_GROUP, table->column_count);
    for (int32_t c = first; c < end; c++)
        if (!kith_column_reserve(&table->columns[c], table->rows + count)) return false;
    for (int32_t i = 0; i < count; i++) {
        /* Rows lie too far apart for the CPU to fetch the next ones by itself. */
        if (i + 2 * LOOK_AHEAD < count) {
            const patient_row far = patients[i + 2 * LOOK_AHEAD], near = patients[i + LOOK_AHEAD];
            kith_rows_prefetch(far.batch, far.row, first, false);
            kith_rows_prefetch(near.batch, near.row, first, true);
        }
        for (int32_t c = first; c < end; c++) {
            const kith_raw_cell cell = kith_rows_cell(patients[i].batch, patients[i].row, c);
            kith_column *column = &table->columns[c];
            if (cell.text ? !kith_set_padded_text(column, table->rows + i, cell.text, cell.length)
                          : !kith_set_number(column, table->rows + i, cell.number))
                return false;
        }
    }
    return true;
}

static kith_status fill_columns(kith_grid *grid, const patient_row *patients, int32_t count,
                                kith_error *error) {
    kith_table *table = grid->table;
    const int64_t columns = table->column_count;
    if (!grid->separator && (table->rows + count) * columns > KITH_MAX_SHEET_CELLS)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: it has more than kith's limit of %d cells in a sheet. Save it as CSV",
                         table->sources->name, KITH_MAX_SHEET_CELLS);
    bool filled = true;
#pragma omp parallel for schedule(dynamic) reduction(&& : filled) if (count * columns > 10000)
    for (int32_t first = 0; first < table->column_count; first += COLUMN_GROUP)
        filled = filled && fill_group(table, first, patients, count);
    if (!filled) return kith_out_of_memory(error);
    table->rows += count;
    return KITH_OK;
}

kith_status kith_grid_add(kith_grid *grid, const kith_rows *batches, int32_t batch_count,
                          kith_error *error) {
    kith_source *source = grid->table->sources;
    size_t most = 0;
    for (int32_t b = 0; b < batch_count; b++) {
        if (batches[b].failed) return kith_out_of_memory(error);
        most += (size_t)batches[b].count;
    }
    int32_t *lines = kith_grow(source->lines, &grid->line_capacity,
                               (size_t)grid->table->rows + most, sizeof *lines);
    if (!lines) return kith_out_of_memory(error);
    source->lines = lines;
    patient_row *patients = KITH_ALLOCATE(patient_row, most);
    if (!patients) return kith_out_of_memory(error);

    int32_t count = 0;
    kith_status status = KITH_OK;
    for (int32_t b = 0; b < batch_count && status == KITH_OK; b++)
        status = choose_rows(grid, &batches[b], patients, &count, error);
    if (status == KITH_OK) status = fill_columns(grid, patients, count, error);
    free(patients);
    return status;
}

kith_status kith_grid_pause(kith_grid *grid, const kith_rows *batches, int32_t batch_count,
                            kith_error *error) {
    enum { ENOUGH = 3 * KITH_LONGEST_FOOTER };
    if (!grid->pause || grid->ragged_cells) return KITH_OK;
    int32_t filled = 0;
    for (int32_t b = 0; b < batch_count; b++)
        for (int32_t row = 0; row < batches[b].count && filled < ENOUGH; row++)
            filled += kith_rows_width(&batches[b], row) > 0;
    return filled == ENOUGH ? grid->pause(grid->user, error) : KITH_OK;
}

/* Columns with neither a name nor a value only space a sheet out. */
static void remove_spacers(kith_table *table) {
    int32_t kept = 0;
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_column *column = &table->columns[c];
        bool used = column->heading[0] != '\0';
        for (int32_t row = 0; row < table->rows && !used; row++)
            used = kith_cell(column, row).kind != KITH_CELL_MISSING;
        if (used)
            table->columns[kept++] = *column;
        else
            kith_column_free(column);
    }
    table->column_count = kept;
}

kith_status kith_grid_finish(kith_grid *grid, kith_error *error) {
    kith_table *table = grid->table;
    KITH_TRY(kith_table_settle(table, grid->options, grid->separator, error));
    remove_spacers(table);
    if (grid->options->verbatim) return KITH_OK;

    int32_t after_gap = table->rows;
    for (int32_t back = 0; back < kith_min(KITH_LONGEST_FOOTER, table->rows - 1); back++)
        if (grid->recent_gaps >> back & 1) after_gap = table->rows - 1 - back;
    const int32_t footer = kith_find_footer(table, after_gap);
    if (grid->ragged_cells && grid->ragged_row < footer) return fail_ragged(grid, error);
    if (footer < table->rows)
        note_skipped(table, table->sources->lines[footer], table->sources->lines[table->rows - 1],
                     "totals or remarks below the table");
    table->rows = footer;
    return table->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}
