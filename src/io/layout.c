#include "io/layout.h"

#include "base/numbers.h"

enum { SAMPLE_ROWS = 100 };

static const char SUMMARY_WORDS[] = "total|totals|total:|grand total|sum|mean|average|median|sd";

static double number_in(kith_raw_cell cell) {
    return cell.text ? kith_numeral_value(kith_scan_number(cell.text, cell.length), '.')
                     : cell.number;
}

typedef struct {
    int32_t filled, names; /* cells that are not empty; those of them that are not numbers */
} row_content;

static row_content count_content(const kith_rows *rows, int32_t row) {
    row_content content = {0};
    for (int32_t c = 0; c < rows->rows[row].cell_count; c++) {
        const kith_raw_cell cell = kith_rows_cell(rows, row, c);
        content.filled += cell.length > 0;
        content.names += cell.length > 0 && isnan(number_in(cell));
    }
    /* R and pandas leave the column of row names unnamed. */
    if (content.filled > 0 && content.filled == rows->rows[row].cell_count - 1 &&
        kith_rows_cell(rows, row, 0).length == 0) {
        content.filled++;
        content.names++;
    }
    return content;
}

static bool is_comment(const kith_rows *rows, int32_t row) {
    const char *first = kith_rows_cell(rows, row, 0).text;
    return first && first[0] == '#';
}

/* A header has about as many names as any row. A title, or a row of group names, has far fewer. */
int32_t kith_find_header(const kith_rows *rows) {
    row_content contents[SAMPLE_ROWS], most = {0};
    int32_t places[SAMPLE_ROWS], count = 0, widest = 0;
    for (int32_t row = 0; row < rows->count && count < SAMPLE_ROWS; row++) {
        if (kith_rows_width(rows, row) == 0) continue;
        contents[count] = count_content(rows, row);
        if (contents[count].filled > most.filled) widest = count;
        most.filled = contents[widest].filled;
        most.names = (int32_t)kith_max(most.names, contents[count].names);
        places[count++] = row;
    }
    for (int32_t i = 0; i < count; i++) {
        if (is_comment(rows, places[i]) && contents[i].filled < most.filled) continue;
        if (i == widest
                ? contents[i].names > 0
                : 2 * contents[i].filled > most.filled && 4 * contents[i].names >= 3 * most.names)
            return places[i];
    }
    return count > 0 ? places[widest] : -1;
}

/* Numbers that name columns, such as years or minutes, rise. */
bool kith_looks_like_data(const kith_rows *rows, int32_t row) {
    const row_content content = count_content(rows, row);
    if (2 * content.names > content.filled) return false;
    double previous = -INFINITY;
    for (int32_t c = 0; c < rows->rows[row].cell_count; c++) {
        const double number = number_in(kith_rows_cell(rows, row, c));
        if (number < previous) return true;
        if (!isnan(number)) previous = number;
    }
    return false;
}

static bool has_number_below(const kith_rows *rows, int32_t row, int32_t column) {
    for (int32_t below = row + 1; below < kith_min(rows->count, row + SAMPLE_ROWS); below++) {
        const kith_raw_cell cell = kith_rows_cell(rows, below, column);
        if (cell.length > 0) return !isnan(number_in(cell));
    }
    return false;
}

/* Units stand above columns of numbers. So does a patient's NA or <5, which is no unit. */
bool kith_looks_like_units(const kith_rows *rows, int32_t row) {
    int32_t units = 0, dashes = 0, others = 0;
    for (int32_t c = 0; c < rows->rows[row].cell_count; c++) {
        const kith_raw_cell cell = kith_rows_cell(rows, row, c);
        if (cell.length == 0) continue;
        kith_meaning meaning;
        if (!cell.text || !kith_interpret(cell.text, '.', &meaning) || !isnan(meaning.number))
            return false;
        if (meaning.kind == KITH_CELL_DASH)
            dashes++;
        else if (meaning.kind == KITH_CELL_TEXT && has_number_below(rows, row, c))
            units++;
        else
            others++;
    }
    return units >= 2 || (others == 0 && units + dashes >= 2);
}

static bool is_filled(const kith_table *table, int32_t column, int32_t row) {
    return kith_cell(&table->columns[column], row).kind != KITH_CELL_MISSING;
}

static bool is_only_one(const kith_table *table, const kith_column *column, int32_t row) {
    for (int32_t other = 0; other < table->rows; other++)
        if (other != row && kith_cell_word(column, other) == kith_cell_word(column, row))
            return false;
    return true;
}

/* A row that says what it is: "Total", or a remark alone in the first column. */
static bool announces_itself(const kith_table *table, int32_t row, bool after_gap) {
    const kith_column *first = &table->columns[0];
    if (kith_cell(first, row).kind != KITH_CELL_TEXT) return false;
    const char *text = kith_dictionary_text(&first->words, kith_cell_word(first, row));
    const bool summary = kith_is_one_of(text, SUMMARY_WORDS); /* has numbers, but no other words */
    for (int32_t c = 1; c < table->column_count; c++)
        if (summary ? kith_cell(&table->columns[c], row).kind == KITH_CELL_TEXT
                    : is_filled(table, c, row))
            return false;
    if (summary) return is_only_one(table, first, row);
    return table->column_count > 1 && (strchr("#*(`", text[0]) || (after_gap && strchr(text, ' ')));
}

/* A row that lacks the first of the columns which every patient fills, and most of the others. */
static bool lacks_what_all_have(const kith_table *table, int32_t patients, int32_t row) {
    int32_t complete = 0, lacking = 0;
    for (int32_t c = 0; c < table->column_count; c++) {
        int32_t filled = 0;
        while (filled < patients && is_filled(table, c, filled)) filled++;
        if (filled < patients) continue;
        if (complete++ == 0 && is_filled(table, c, row)) return false;
        lacking += !is_filled(table, c, row);
    }
    return patients >= KITH_LONGEST_FOOTER && 2 * lacking > complete;
}

int32_t kith_find_footer(const kith_table *table, int32_t after_gap) {
    int32_t footer = table->rows;
    while (footer > kith_max(1, table->rows - KITH_LONGEST_FOOTER)) {
        const int32_t row = footer - 1;
        if (!announces_itself(table, row, row >= after_gap) &&
            !(row >= after_gap && lacks_what_all_have(table, after_gap, row)))
            break;
        footer = row;
    }
    return footer;
}
