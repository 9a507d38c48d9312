#include "io/csv_writer.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "io/escape.h"

/* False if there is no stream to write it to. */
static bool start_cell(kith_csv_writer *csv) {
    if (!csv->stream) return false;
    if (csv->in_row) fputc(',', csv->stream);
    csv->in_row = true;
    return true;
}

void kith_write_words(kith_csv_writer *csv, const char *format, ...) {
    char words[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(words, sizeof words, format, arguments);
    va_end(arguments);
    for (char *rest = words; rest;) kith_write_text(csv, strsep(&rest, ","));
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
    if (csv->kept) kith_keep_text(csv->kept, text, text ? strlen(text) : 0);
    if (!start_cell(csv) || !text || !*text) return;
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
    if (csv->kept) kith_keep_number(csv->kept, value, false);
    if (start_cell(csv) && !isnan(value)) fprintf(csv->stream, "%.*g", digits, value);
}

enum { PLACES = 6, MILLION = 1000000, LONGEST_DECIMAL = 24 };

/* Returns the end of what it wrote. */
static char *spell_decimal(float value, char *at) {
    if (!(fabsf(value) < 1e9f)) return at + snprintf(at, LONGEST_DECIMAL, "%.9g", value);
    const int64_t millionths = (int64_t)(fabs((double)value) * MILLION + 0.5);
    *at = '-';
    at += value < 0 && millionths > 0;
    uint32_t whole = (uint32_t)(millionths / MILLION), fraction = (uint32_t)(millionths % MILLION);
    char *point = at + 1;
    for (uint32_t rest = whole; rest >= 10; rest /= 10) point++;
    for (char *digit = point; digit > at; whole /= 10) *--digit = (char)('0' + whole % 10);
    if (fraction == 0) return point;
    *point = '.';
    for (int place = PLACES; place > 0; place--, fraction /= 10)
        point[place] = (char)('0' + fraction % 10);
    return point + 1 + PLACES;
}

void kith_write_decimals(kith_csv_writer *csv, const float *values, int32_t count) {
    for (int32_t i = 0; csv->kept && i < count; i++) kith_keep_number(csv->kept, values[i], false);
    char text[4096], *at = text;
    for (int32_t i = 0; csv->stream && i < count; i++) {
        if (csv->in_row) *at++ = ',';
        csv->in_row = true;
        at = spell_decimal(values[i], at);
        if (i + 1 < count && at + LONGEST_DECIMAL < text + sizeof text) continue;
        fwrite(text, 1, (size_t)(at - text), csv->stream);
        at = text;
    }
}

void kith_write_integer(kith_csv_writer *csv, int64_t value) {
    if (csv->kept) kith_keep_number(csv->kept, (double)value, true);
    if (start_cell(csv)) fprintf(csv->stream, "%" PRId64, value);
}

void kith_end_row(kith_csv_writer *csv) {
    if (csv->kept) kith_keep_row_end(csv->kept);
    if (csv->stream) fputc('\n', csv->stream);
    csv->in_row = false;
}
