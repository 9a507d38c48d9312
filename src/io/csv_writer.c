#include "io/csv_writer.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>

#include "io/escape.h"

static void start_cell(kith_csv_writer *csv) {
    if (csv->in_row) fputc(',', csv->stream);
    csv->in_row = true;
}

/* Semicolons and tabs are quoted too: some spreadsheets split at them, and would then find a
 * formula in the middle of a text. */
static bool needs_quotes(const char *text) {
    return strpbrk(text, ",;\t\"\r\n#") || *text == ' ' || text[strlen(text) - 1] == ' ';
}

/* A text such as the class -1 is a number to every program, and no formula. */
static bool is_negative_integer(const char *text) {
    return text[0] == '-' && text[1] && !text[1 + strspn(text + 1, "0123456789")];
}

void kith_write_text(kith_csv_writer *csv, const char *text) {
    start_cell(csv);
    if (!text || !*text) return;
    const bool quoted = needs_quotes(text);
    if (quoted) fputc(CSV_QUOTE, csv->stream);
    if (kith_needs_escape(text) && !is_negative_integer(text)) fputc(KITH_ESCAPE, csv->stream);
    for (; *text; text++) {
        if (*text == CSV_QUOTE) fputc(CSV_QUOTE, csv->stream);
        fputc(*text, csv->stream);
    }
    if (quoted) fputc(CSV_QUOTE, csv->stream);
}

void kith_write_number(kith_csv_writer *csv, double value, int digits) {
    start_cell(csv);
    if (!isnan(value)) fprintf(csv->stream, "%.*g", digits, value);
}

void kith_write_integer(kith_csv_writer *csv, int64_t value) {
    start_cell(csv);
    fprintf(csv->stream, "%" PRId64, value);
}

void kith_end_row(kith_csv_writer *csv) {
    fputc('\n', csv->stream);
    csv->in_row = false;
}
