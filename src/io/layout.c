#include "io/layout.h"

#include <stdio.h>

#include "base/numbers.h"

enum { SAMPLE_ROWS = 100 };

static const char SUMMARY_WORDS[] =
    "total|totals|grand total|sum|mean|average|median|sd|std|stdev|summe|gesamt|mittelwert|somme|"
    "moyenne|totale|totaal|suma|summa|media|promedio|gemiddelde";
/* These may be a patient's name or a category, unless they go with one of the above. */
static const char MINOR_SUMMARY_WORDS[] = "min|max|minimum|maximum|n|count|missing|se|sem|iqr";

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
static int32_t first_full_row(const kith_rows *rows) {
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

kith_wanted_name kith_name_in(const char *option) {
    kith_wanted_name name = {""};
    if (option) {
        const size_t length = kith_trim(&option, strcspn(option, "<>=!"));
        snprintf(name.text, sizeof name.text, "%.*s", (int)length, option);
    }
    return name;
}

static bool holds_name(const kith_rows *rows, int32_t row, const char *name) {
    for (int32_t c = 0; name[0] && c < rows->rows[row].cell_count; c++) {
        const char *text = kith_rows_cell(rows, row, c).text;
        if (text && text[0] && kith_is_one_of(text, name)) return true;
    }
    return false;
}

static bool names_either(const kith_rows *rows, int32_t row, const kith_read_options *options) {
    return holds_name(rows, row, kith_name_in(options->id).text) ||
           holds_name(rows, row, kith_name_in(options->label).text);
}

/* A wide preamble can pass for the header, and so can a patient below a header with gaps. The
 * columns that the user names then tell. */
int32_t kith_find_header(const kith_rows *rows, const kith_read_options *options) {
    const int32_t first = first_full_row(rows);
    if (first < 0 || names_either(rows, first, options)) return first;
    for (int32_t row = 0; row < kith_min(rows->count, first + SAMPLE_ROWS); row++)
        if (names_either(rows, row, options) &&
            (row == first - 1 || kith_looks_like_units(rows, row)))
            return row;
    return first;
}

/* Whether a cell of the upper row only continues the one to its left. */
static bool continues(const kith_rows *rows, int32_t row, int32_t column) {
    const kith_raw_cell cell = kith_rows_cell(rows, row, column);
    const char *left = column > 0 ? kith_rows_cell(rows, row, column - 1).text : NULL;
    return cell.length == 0 || (cell.text && left && strcmp(cell.text, left) == 0);
}

/* Whether the cell names a column within a group, which the row above names. */
static bool is_subheading(const kith_rows *rows, int32_t row, int32_t column) {
    if (kith_rows_cell(rows, row, column).length == 0) return false;
    return continues(rows, row - 1, column) || (continues(rows, row - 1, column + 1) &&
                                                kith_rows_cell(rows, row, column + 1).length > 0);
}

static bool completes_row_above(const kith_rows *rows, int32_t row) {
    const row_content content = count_content(rows, row);
    bool fills_gap = false, only_subheadings = true;
    for (int32_t c = 0; c < rows->rows[row].cell_count; c++) {
        if (kith_rows_cell(rows, row, c).length == 0) continue;
        fills_gap |= c > 0 && continues(rows, row - 1, c);
        only_subheadings &= c > 0 && is_subheading(rows, row, c);
    }
    return fills_gap && content.names == content.filled && content.filled > 1 &&
           (only_subheadings || kith_looks_like_units(rows, row));
}

kith_header kith_extend_header(const kith_rows *rows, int32_t row) {
    if (row + 1 < rows->count && completes_row_above(rows, row + 1))
        return (kith_header){row, row + 1};
    if (row == 0 || count_content(rows, row - 1).filled < 2 || !completes_row_above(rows, row))
        return (kith_header){row, row};
    /* Above a header that is whole by itself stand only the names of groups. */
    for (int32_t c = 0; c < rows->rows[row].cell_count; c++) {
        const kith_raw_cell above = kith_rows_cell(rows, row - 1, c);
        if (kith_rows_cell(rows, row, c).length == 0 && above.text && above.length > 0)
            return (kith_header){row - 1, row};
    }
    return (kith_header){row, row};
}

kith_raw_cell kith_heading(const kith_rows *rows, kith_header header, int32_t column) {
    const bool lower = header.lower > header.upper && is_subheading(rows, header.lower, column);
    return kith_rows_cell(rows, lower ? header.lower : header.upper, column);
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
    const bool lacks_id = kith_rows_cell(rows, row, 0).length == 0;
    return units >= 2 || (others == 0 && (units + dashes >= 2 || (units == 1 && lacks_id)));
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

/* Whether the row starts with one of `words`, perhaps followed by ":" or "(n=30)", and has no other
 * word. */
static bool is_summary(const kith_table *table, int32_t row, const char *words) {
    const kith_column *first = &table->columns[0];
    if (kith_cell_word(first, row) < 0) return false;
    const char *text = kith_dictionary_text(&first->words, kith_cell_word(first, row));
    const size_t length = kith_trim(&text, strcspn(text, ":("));
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)length, text);
    for (int32_t c = 1; c < table->column_count; c++)
        if (kith_cell(&table->columns[c], row).kind == KITH_CELL_TEXT) return false;
    return kith_is_one_of(word, words) && is_only_one(table, first, row);
}

/* What the earlier parts of a long table held, with the sum of this part's first rows added. */
static kith_column_survey add_up(const kith_column *column, int32_t rows) {
    kith_column_survey above = column->survey ? *column->survey : (kith_column_survey){0};
    for (int32_t row = 0; row < rows; row++) {
        const double term = kith_cell(column, row).number;
        if (!(fabs(term) > 0)) continue;
        above.sum += term;
        above.terms++;
    }
    return above;
}

/* Whether each of the row's numbers is the sum of those above it, whatever the row is called. */
static bool sums_the_rest(const kith_table *table, int32_t row) {
    int32_t proofs = 0; /* sums that could not be a patient's value by chance */
    for (int32_t c = 0; c < table->column_count; c++) {
        const double total = kith_cell(&table->columns[c], row).number;
        if (isnan(total)) continue;
        const kith_column_survey above = add_up(&table->columns[c], row);
        if (fabs(total - above.sum) > 1e-4 * fabs(above.sum)) return false;
        proofs += above.terms >= KITH_LONGEST_FOOTER;
    }
    return proofs > 0;
}

static bool any_other_has_space(const kith_column *column, int32_t row) {
    for (int32_t above = 0; above < row - KITH_LONGEST_FOOTER || above == 0; above++)
        if (kith_cell_word(column, above) >= 0 &&
            strchr(kith_dictionary_text(&column->words, kith_cell_word(column, above)), ' '))
            return true;
    return false;
}

/* A remark stands alone in the first column, and is unlike an id. */
static bool is_remark(const kith_table *table, int32_t row, bool after_gap) {
    const kith_column *first = &table->columns[0];
    if (table->column_count == 1 || kith_cell(first, row).kind != KITH_CELL_TEXT) return false;
    for (int32_t c = 1; c < table->column_count; c++)
        if (is_filled(table, c, row)) return false;
    const char *text = kith_dictionary_text(&first->words, kith_cell_word(first, row));
    const char *space = strchr(text, ' ');
    return strchr("#*(`", text[0]) ||
           (space && (after_gap || (strchr(space + 1, ' ') && !any_other_has_space(first, row))));
}

static bool has_gap(const kith_table *table, int32_t c, int32_t rows) {
    if (table->columns[c].survey && table->columns[c].survey->has_gap) return true;
    int32_t filled = 0;
    while (filled < rows && is_filled(table, c, filled)) filled++;
    return filled < rows;
}

void kith_survey_for_footer(const kith_table *part, int32_t c) {
    const kith_column *column = &part->columns[c];
    *column->survey = add_up(column, part->rows);
    column->survey->has_gap = has_gap(part, c, part->rows);
}

/* A row that lacks the first of the columns which every patient fills, and most of the others. */
static bool lacks_what_all_have(const kith_table *table, int32_t patients, int32_t row) {
    int32_t complete = 0, lacking = 0;
    for (int32_t c = 0; c < table->column_count; c++) {
        if (has_gap(table, c, patients)) continue;
        if (complete++ == 0 && is_filled(table, c, row)) return false;
        lacking += !is_filled(table, c, row);
    }
    return patients >= KITH_LONGEST_FOOTER && 2 * lacking > complete;
}

int32_t kith_find_footer(const kith_table *table, int32_t after_gap) {
    int32_t footer = table->rows;
    for (int32_t row = footer - 1; row >= kith_max(1, table->rows - KITH_LONGEST_FOOTER); row--) {
        const bool minor = is_summary(table, row, MINOR_SUMMARY_WORDS);
        const bool above_summary =
            footer == row + 1 && footer < table->rows && is_summary(table, footer, SUMMARY_WORDS);
        if (is_summary(table, row, SUMMARY_WORDS) || is_remark(table, row, row >= after_gap) ||
            sums_the_rest(table, row) || (minor && (row == after_gap || above_summary)) ||
            (row >= after_gap && lacks_what_all_have(table, after_gap, row)))
            footer = row;
        else if (!minor)
            break;
    }
    return footer;
}
