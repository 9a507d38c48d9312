#include "io/csv_writer.h"

#include <csv.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>

#include "base/numbers.h"
#include "io/cell.h"
#include "io/escape.h"

/* False if there is no stream to write it to. */
static bool start_cell(kith_csv_writer *csv) {
    if (!csv->stream) return false;
    if (csv->in_row) putc_unlocked(',', csv->stream);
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
    if (quoted) putc_unlocked(CSV_QUOTE, csv->stream);
    if (kith_needs_escape(text) && !is_negative_integer(text))
        putc_unlocked(KITH_ESCAPE, csv->stream);
    for (; *text; text++) {
        if (*text == CSV_QUOTE) putc_unlocked(CSV_QUOTE, csv->stream);
        putc_unlocked(*text, csv->stream);
    }
    if (quoted) putc_unlocked(CSV_QUOTE, csv->stream);
}

enum { LONGEST_NUMBER = 32, MOST_QUICK_DIGITS = 12 };

/* Rounds a positive number to `digits` digits, the first of which stands for 10^*exponent. Returns
 * -1 if one exact power of ten cannot do that, or if it lies too near a tie to be sure. */
static int64_t round_to_digits(double size, int digits, int *exponent) {
    const double *const powers = kith_powers_of_ten;
    if (digits > MOST_QUICK_DIGITS || !(size > 0 && size < powers[digits] - 1)) return -1;
    int places = 0;
    while (places < KITH_EXACT_POWER && size * powers[places] < powers[digits - 1]) places++;
    const double scaled = size * powers[places];
    const int64_t rounded = (int64_t)(scaled + 0.5);
    *exponent = digits - 1 - places;
    const bool sure = scaled >= powers[digits - 1] && scaled < powers[digits] - 1 &&
                      fabs(scaled - (double)rounded) < 0.499;
    return sure ? rounded : -1;
}

/* As %.*g does, which takes ten times as long. Returns the end of what it wrote. */
static char *spell_number(double value, int digits, char *at) {
    int exponent;
    int64_t rest = round_to_digits(fabs(value), digits, &exponent);
    if (rest < 0) return at + snprintf(at, LONGEST_NUMBER, "%.*g", digits, value);
    const bool scientific = exponent < -4;
    int decimals = digits - 1 - (scientific ? 0 : exponent);
    for (; decimals > 0 && rest % 10 == 0; decimals--) rest /= 10;
    if (value < 0) *at++ = '-';
    char *const point = at + 1 + kith_max(exponent, 0),
                *end = point + (decimals ? 1 + decimals : 0);
    for (char *digit = end; digit-- > at;) {
        *digit = digit == point ? '.' : (char)('0' + rest % 10);
        if (digit != point) rest /= 10;
    }
    if (!scientific) return end;
    return mempcpy(
        end, (const char[]){'e', '-', (char)('0' - exponent / 10), (char)('0' - exponent % 10)}, 4);
}

void kith_write_number(kith_csv_writer *csv, double value, int digits) {
    if (csv->kept) kith_keep_number(csv->kept, value, false);
    if (!start_cell(csv) || isnan(value)) return;
    char text[LONGEST_NUMBER];
    fwrite_unlocked(text, 1, (size_t)(spell_number(value, digits, text) - text), csv->stream);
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
    if (csv->stream) putc_unlocked('\n', csv->stream);
    csv->in_row = false;
}
