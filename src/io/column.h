/* One column of a table. A cell takes eight bytes: a number is itself, and any other cell is a NaN
 * whose payload is the place of its text among the column's distinct words. */
#ifndef KITH_IO_COLUMN_H
#define KITH_IO_COLUMN_H

#include <math.h>
#include <stdint.h>
#include <string.h>

#include "io/cell.h"
#include "io/dictionary.h"

/* How many numbers show each decimal mark, and how many leave it open. */
typedef struct {
    int64_t points, commas, open_points, open_commas;
} kith_mark_counts;

/* Of the open numbers that one decimal mark would make thousands, and of the others. */
typedef struct {
    double least_grouped, greatest_other;
    int64_t grouped, others;
} kith_number_sizes;

/* What decides how a column's open numbers are read. Start from {0}. */
typedef struct {
    kith_mark_counts marks;
    kith_number_sizes by_mark[2]; /* were the decimal mark a point, or a comma */
} kith_number_survey;

/* What decides how a column's value labels are read. Start from {0}. */
typedef struct {
    kith_dictionary labelled; /* the codes that have one, as they first occur */
    kith_dictionary bare;     /* of the others, no more than there are labels */
    double least, greatest;   /* of all the bare ones, if there are any */
} kith_code_survey;

/* What is known of a column that is read in parts: see io/parts.h. */
typedef struct {
    kith_number_survey numbers;
    kith_code_survey codes;
    char unit[24];
    bool units_differ; /* or some values have none */
    /* For finding the footer: of the parts before the last. */
    double sum;
    int32_t terms;
    bool has_gap;
} kith_column_survey;

typedef struct {
    const char *name;        /* distinct within its table */
    const char *heading;     /* as the file has it, which may be empty or repeated */
    const char *key;         /* the heading, folded */
    const char *description; /* the variable label of SAS, SPSS or Stata; or NULL */
    const char *label_set;   /* the name of its value labels; or NULL */
    int32_t source;          /* its file, among the table's sources */
    bool verbatim;           /* no text is taken for a number or for missing: it holds ids */
    bool single_precision;   /* its file stored floats */

    double *cells;
    size_t capacity;
    float *narrowed; /* what kith_column_narrow() leaves in place of the cells */
    kith_dictionary words;
    kith_meaning *meanings; /* of each word */
    size_t meaning_capacity;
    kith_mark_counts marks;
    char decimal_mark;          /* by which it was settled; 0 if unknown */
    const char *unit;           /* that all its numbers were typed with, or NULL */
    kith_column_survey *survey; /* NULL if it holds all its rows */
} kith_column;

#define KITH_WORD_TAG UINT64_C(0x7ffc0000)

/* The cell's place among the column's words; -1 for a plain number or a missing cell. */
static inline int32_t kith_cell_word(const kith_column *column, int32_t row) {
    uint64_t bits;
    memcpy(&bits, &column->cells[row], sizeof bits);
    return bits >> 32 == KITH_WORD_TAG ? (int32_t)(bits & INT32_MAX) : -1;
}

/* For a settled column. */
static inline kith_meaning kith_cell(const kith_column *column, int32_t row) {
    if (!isnan(column->cells[row])) return (kith_meaning){KITH_CELL_NUMBER, column->cells[row]};
    const int32_t word = kith_cell_word(column, row);
    return word < 0 ? (kith_meaning){KITH_CELL_MISSING, NAN} : column->meanings[word];
}

/* A word as written, a number as spelled into `room`, or "" for a missing cell. */
const char *kith_cell_text(const kith_column *column, int32_t row, kith_spelling *room);

/* For each word, whether it is `text` apart from its spelling. NULL when out of memory. Release it
 * with free(). */
bool *kith_match_words(const kith_column *column, const char *text);

/* Filling a column: reserve, set each cell, and settle. Each is false when out of memory. */
bool kith_column_reserve(kith_column *column, int32_t rows);
bool kith_set_number(kith_column *column, int32_t row, double number);
bool kith_set_text(kith_column *column, int32_t row, const char *text, size_t length); /* trimmed */

/* The same, faster, for a text that has KITH_CELL_PADDING bytes after it. */
bool kith_set_padded_text(kith_column *column, int32_t row, const char *text, size_t length);

/* Adds an unsettled column to a survey. */
void kith_survey_numbers(const kith_column *column, int32_t rows, kith_number_survey *survey);

/* Gives every word its meaning, and every open number its value by `decimal_mark` (0: unknown).
 * Unless the user `stated` the mark, a few thousands far above all else stay unread: among 1.015
 * and 1.02, one 1,020 is a slip. */
bool kith_column_settle(kith_column *column, int32_t rows, char decimal_mark, bool stated);

/* Sets a cell of a settled column. A word that the column has already keeps its meaning. */
bool kith_set_word(kith_column *column, int32_t row, const char *text, kith_meaning meaning);

/* Replaces the cells by the numbers in `rows`, which rise, as floats in half the memory. */
void kith_column_narrow(kith_column *column, const int32_t *rows, int32_t count);

void kith_column_free(kith_column *column);

#endif
