#include "io/column.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "io/short_number.h"
#include "io/text.h"

/* Until the column is settled, 1.234 and 1,234 wait as their digits under a tag of their own. */
enum { OPEN_POINT_TAG = 0x7ffd0000, OPEN_COMMA_TAG = 0x7ffe0000 };

static void set_tagged(kith_column *column, int32_t row, uint64_t tag, int32_t payload) {
    const uint64_t bits = tag << 32 | (uint32_t)payload;
    memcpy(&column->cells[row], &bits, sizeof bits);
}

static bool add_word(kith_column *column, int32_t row, const char *text, size_t length) {
    const int32_t word = kith_dictionary_add(&column->words, text, length);
    if (word >= 0) set_tagged(column, row, KITH_WORD_TAG, word);
    return word >= 0;
}

const char *kith_cell_text(const kith_column *column, int32_t row, kith_spelling *room) {
    const int32_t word = kith_cell_word(column, row);
    if (word >= 0) return kith_dictionary_text(&column->words, word);
    if (isnan(column->cells[row])) return "";
    *room = kith_spell_number(column->cells[row]);
    return room->text;
}

bool *kith_match_words(const kith_column *column, const char *text) {
    char *wanted = kith_fold_value(text);
    bool *matches = wanted ? KITH_ALLOCATE(bool, column->words.count) : NULL;
    for (int32_t word = 0; matches && word < column->words.count; word++) {
        char *key = kith_fold_value(kith_dictionary_text(&column->words, word));
        if (key) {
            matches[word] = strcmp(key, wanted) == 0;
        } else {
            free(matches);
            matches = NULL;
        }
        free(key);
    }
    free(wanted);
    return matches;
}

bool kith_column_reserve(kith_column *column, int32_t rows) {
    double *cells = kith_grow(column->cells, &column->capacity, (size_t)rows, sizeof *cells);
    if (cells) column->cells = cells;
    return cells != NULL;
}

bool kith_set_number(kith_column *column, int32_t row, double number) {
    if (fabs(number) > KITH_LARGEST_NUMBER) {
        const kith_spelling spelling = kith_spell_number(number);
        return add_word(column, row, spelling.text, strlen(spelling.text));
    }
    column->cells[row] = isnan(number) ? NAN : number; /* a caller's NaN may have any payload */
    return true;
}

__attribute__((noinline)) bool kith_set_text(kith_column *column, int32_t row, const char *text,
                                             size_t length) {
    column->cells[row] = NAN;
    if (length == 0) return true;
    if (column->verbatim) return add_word(column, row, text, length);
    const kith_numeral numeral = kith_scan_number(text, length);
    if (numeral.form == KITH_NOT_A_NUMBER || numeral.is_code)
        return add_word(column, row, text, length);
    column->marks.points += numeral.form == KITH_DECIMAL_POINT;
    column->marks.commas += numeral.form == KITH_DECIMAL_COMMA;
    if (numeral.form == KITH_OPEN_POINT) {
        column->marks.open_points++;
        set_tagged(column, row, OPEN_POINT_TAG, (int32_t)numeral.value);
    } else if (numeral.form == KITH_OPEN_COMMA) {
        column->marks.open_commas++;
        set_tagged(column, row, OPEN_COMMA_TAG, (int32_t)numeral.value);
    } else {
        column->cells[row] = numeral.value;
    }
    return true;
}

/* Without a branch on the form, which changes at random in a column of three decimals. */
bool kith_set_padded_text(kith_column *column, int32_t row, const char *text, size_t length) {
    kith_short_number number;
    if (column->verbatim || !kith_scan_short_number(text, length, &number))
        return kith_set_text(column, row, text, length);
    column->marks.points += (number.decimals > 0) - number.open;
    column->marks.open_points += number.open;
    const double value = number.digits / kith_powers_of_ten[number.decimals];
    uint64_t bits[2] = {0, (uint64_t)OPEN_POINT_TAG << 32 | (uint32_t)number.digits};
    memcpy(&bits[0], &value, sizeof value);
    memcpy(&column->cells[row], &bits[number.open], sizeof value);
    return true;
}

/* Its form is KITH_NOT_A_NUMBER unless the cell waits for the decimal mark. */
static kith_numeral open_number(const kith_column *column, int32_t row) {
    uint64_t bits;
    memcpy(&bits, &column->cells[row], sizeof bits);
    const kith_number_form form = bits >> 32 == OPEN_POINT_TAG   ? KITH_OPEN_POINT
                                  : bits >> 32 == OPEN_COMMA_TAG ? KITH_OPEN_COMMA
                                                                 : KITH_NOT_A_NUMBER;
    return (kith_numeral){form, false, (int32_t)(uint32_t)bits};
}

static void survey_sizes(const kith_column *column, int32_t rows, bool comma,
                         kith_number_survey *survey) {
    const kith_number_form grouped = comma ? KITH_OPEN_POINT : KITH_OPEN_COMMA;
    kith_number_sizes sizes = survey->by_mark[comma];
    for (int32_t row = 0; row < rows; row++) {
        const kith_numeral open = open_number(column, row);
        if (open.form == grouped) {
            if (sizes.grouped++ == 0 || fabs(open.value) < sizes.least_grouped)
                sizes.least_grouped = fabs(open.value);
            continue;
        }
        const double other =
            open.form == KITH_NOT_A_NUMBER ? column->cells[row] : open.value / 1000;
        sizes.others += fabs(other) > 0;
        if (fabs(other) > sizes.greatest_other) sizes.greatest_other = fabs(other);
    }
    survey->by_mark[comma] = sizes;
}

void kith_survey_numbers(const kith_column *column, int32_t rows, kith_number_survey *survey) {
    survey->marks.points += column->marks.points;
    survey->marks.commas += column->marks.commas;
    survey->marks.open_points += column->marks.open_points;
    survey->marks.open_commas += column->marks.open_commas;
    survey_sizes(column, rows, false, survey);
    survey_sizes(column, rows, true, survey);
}

static bool thousands_stand_out(const kith_column *column, int32_t rows, char decimal_mark) {
    enum { FAR = 20, FEW = 4 };
    const bool comma = decimal_mark != '.';
    if ((comma ? column->marks.open_points : column->marks.open_commas) == 0) return false;
    kith_number_survey survey = column->survey ? column->survey->numbers : (kith_number_survey){0};
    if (!column->survey) survey_sizes(column, rows, comma, &survey);
    const kith_number_sizes sizes = survey.by_mark[comma];
    return sizes.others >= FEW * sizes.grouped && sizes.least_grouped > FAR * sizes.greatest_other;
}

static bool settle_open_number(kith_column *column, int32_t row, bool doubt_thousands) {
    const kith_numeral open = open_number(column, row);
    if (open.form == KITH_NOT_A_NUMBER) return true;
    column->cells[row] = kith_numeral_value(open, column->decimal_mark);
    if (column->decimal_mark && !(doubt_thousands && column->cells[row] == open.value)) return true;
    const int32_t digits = (int32_t)open.value;
    char text[24];
    snprintf(text, sizeof text, "%d%c%03d", digits / 1000, open.form == KITH_OPEN_POINT ? '.' : ',',
             abs(digits % 1000));
    return add_word(column, row, text, strlen(text));
}

/* The usual case, without a branch: each 1.234 has a decimal point. */
static void settle_open_points(kith_column *column, int32_t rows) {
    for (int32_t row = 0; row < rows; row++) {
        uint64_t bits[2];
        memcpy(&bits[0], &column->cells[row], sizeof *bits);
        const double value = (int32_t)(uint32_t)bits[0] / 1000.0;
        memcpy(&bits[1], &value, sizeof *bits);
        memcpy(&column->cells[row], &bits[bits[0] >> 32 == OPEN_POINT_TAG], sizeof *bits);
    }
}

static bool reserve_meanings(kith_column *column, int32_t count) {
    kith_meaning *meanings =
        kith_grow(column->meanings, &column->meaning_capacity, (size_t)count, sizeof *meanings);
    if (meanings) column->meanings = meanings;
    return meanings != NULL;
}

bool kith_column_settle(kith_column *column, int32_t rows, char decimal_mark, bool stated) {
    column->decimal_mark = decimal_mark;
    const int32_t written_words = column->words.count;
    if (decimal_mark == '.' && column->marks.open_commas == 0) {
        if (column->marks.open_points > 0) settle_open_points(column, rows);
    } else if (column->marks.open_points + column->marks.open_commas > 0) {
        const bool doubt = !stated && thousands_stand_out(column, rows, decimal_mark);
        for (int32_t row = 0; row < rows; row++)
            if (!settle_open_number(column, row, doubt)) return false;
    }
    if (column->words.count == 0) return true;
    if (!reserve_meanings(column, column->words.count)) return false;
    for (int32_t word = 0; word < column->words.count; word++) {
        const char *text = kith_dictionary_text(&column->words, word);
        kith_meaning *meaning = &column->meanings[word];
        if (column->verbatim) {
            meaning->number = kith_lone_number(text, strlen(text));
            meaning->kind = isnan(meaning->number) ? KITH_CELL_TEXT : KITH_CELL_NUMBER;
        } else if (!kith_interpret(text, word < written_words ? decimal_mark : 0, meaning)) {
            return false;
        }
    }
    return true;
}

bool kith_set_word(kith_column *column, int32_t row, const char *text, kith_meaning meaning) {
    const int32_t known = column->words.count;
    if (!reserve_meanings(column, known + 1) || !add_word(column, row, text, strlen(text)))
        return false;
    if (column->words.count > known) column->meanings[known] = meaning;
    return true;
}

void kith_column_narrow(kith_column *column, const int32_t *rows, int32_t count) {
    for (int32_t i = 0; i < count; i++) {
        const kith_meaning cell = kith_cell(column, rows[i]);
        const float number = cell.kind == KITH_CELL_UNKNOWN ? NAN : (float)cell.number;
        memcpy((char *)column->cells + (size_t)i * sizeof number, &number, sizeof number);
    }
    void *shrunk = realloc(column->cells, (size_t)count * sizeof(float));
    column->narrowed = shrunk ? shrunk : (void *)column->cells;
    column->cells = NULL;
}

void kith_column_free(kith_column *column) {
    free(column->narrowed);
    free(column->cells);
    free(column->meanings);
    kith_dictionary_free(&column->words);
    *column = (kith_column){0};
}
