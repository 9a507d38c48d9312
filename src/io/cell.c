#include "io/cell.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/numbers.h"
#include "io/short_number.h"
#include "io/text.h"

enum { LONGEST_NUMBER = 80, EXACT_DIGITS = 15, WHOLE_DIGITS = 19 };

const double kith_powers_of_ten[KITH_EXACT_POWER + 1] = {
    1e0,  1e1,  1e2,  1e3,  1e4,  1e5,  1e6,  1e7,  1e8,  1e9,  1e10, 1e11,
    1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22};

static const char MISSING_WORDS[] =
    "|na|n/a|n.a.|n.a|nan|-nan|nat|null|\\n|<na>|.|..|...|?|--|---|missing|(missing)|(blank)|"
    "#n/a|#na|#nv|#n/b|#n/d|#i/t|#н/д";
static const char UNKNOWN_WORDS[] =
    "unknown|unk|not known|don't know|do not know|refused|pending|nd|n.d.|n/d|no data|not done|"
    "not available|not applicable|not measured|not recorded|not tested|not assessed|no answer|"
    "nask|asku|navu";
static const char MONTHS[] = "jan|feb|mar|apr|may|jun|jul|aug|sep|sept|oct|nov|dec|january|"
                             "february|march|april|june|july|august|september|october|november|"
                             "december";

/* A run of digits, and the marks within it. */
typedef struct {
    uint64_t whole; /* the digits as one number, if there are at most WHOLE_DIGITS */
    int32_t count;
    int32_t first_group, last_group; /* digits before the first mark and after the last */
    int32_t marks;
    char first_mark, last_mark;
} digit_run;

/* Returns where the run ends, or NULL unless every mark but the last separates thousands. */
static const char *scan_digits(const char *at, const char *end, digit_run *run) {
    for (uint64_t whole = 0;; at++) {
        const char *const group = at;
        for (int32_t eight; end - at >= 8 && (eight = kith_eight_digits(at)) >= 0; at += 8)
            whole = whole * 100000000 + (uint64_t)eight;
        for (; at < end && kith_is_digit(*at); at++) whole = whole * 10 + (uint64_t)(*at - '0');
        run->whole = whole;
        run->last_group = (int32_t)(at - group);
        run->count += run->last_group;
        if (at == end || (*at != '.' && *at != ',' && *at != ' ' && *at != '\'')) break;
        if (run->marks++ == 0) {
            run->first_mark = *at;
            run->first_group = run->last_group;
        } else if (run->last_group != 3 || run->last_mark != run->first_mark) {
            return NULL;
        }
        run->last_mark = *at;
    }
    return run->count > 0 ? at : NULL;
}

/* Sets `decimals` to the number of digits that are certainly a fraction. */
static kith_number_form read_marks(const digit_run *run, char first_digit, bool has_exponent,
                                   int32_t *decimals) {
    *decimals = 0;
    if (run->marks == 0) return KITH_NO_MARK;
    const bool point = run->last_mark == '.', comma = run->last_mark == ',';
    const bool may_group =
        run->first_group >= 1 && run->first_group <= 3 && first_digit != '0' && !has_exponent;
    if (run->last_mark == run->first_mark && may_group && run->last_group == 3) {
        if (!point && !comma) return KITH_NO_MARK;
        if (run->marks == 1) return point ? KITH_OPEN_POINT : KITH_OPEN_COMMA;
        return point ? KITH_DECIMAL_COMMA : KITH_DECIMAL_POINT;
    }
    if (!point && !comma) return KITH_NOT_A_NUMBER;
    if (run->marks > 1 && (!may_group || run->last_mark == run->first_mark))
        return KITH_NOT_A_NUMBER;
    *decimals = run->last_group;
    if (run->last_group == 0) return point ? KITH_NO_MARK : KITH_NOT_A_NUMBER;
    return point ? KITH_DECIMAL_POINT : KITH_DECIMAL_COMMA;
}

static bool read_exponent(const char *at, const char *end, int32_t *exponent) {
    if (*at != 'e' && *at != 'E') return false;
    const bool negative = ++at < end && *at == '-';
    if (at < end && (*at == '-' || *at == '+')) at++;
    if (at == end || end - at > 3) return false;
    for (; at < end; at++) {
        if (!kith_is_digit(*at)) return false;
        *exponent = *exponent * 10 + (negative ? '0' - *at : *at - '0');
    }
    return true;
}

/* The nearest double to a / b. The quotient has ten bits to spare, and the last of them remembers
 * any remainder, so the conversion rounds it as it would the exact one. */
static double divide_exactly(uint64_t a, uint64_t b) {
    const int shift = __builtin_clzll(a) + 63 - __builtin_clzll(b);
    const unsigned __int128 scaled = (unsigned __int128)a << shift;
    const uint64_t quotient = (uint64_t)(scaled / b);
    const uint64_t bits = (uint64_t)(1023 - shift) << 52; /* of 2^-shift; ldexp() is slow */
    double power;
    memcpy(&power, &bits, sizeof power);
    return (double)(quotient | ((unsigned __int128)quotient * b != scaled)) * power;
}

/* The digits between `at` and `end`, times 10^exponent. */
static double scale_digits(const digit_run *run, const char *at, const char *end,
                           int32_t exponent) {
    const double *const powers = kith_powers_of_ten;
    /* Both operands are exact, so the one rounding gives the nearest double (Clinger 1990). */
    if (run->count <= EXACT_DIGITS && abs(exponent) <= KITH_EXACT_POWER) {
        const double whole = (double)(int64_t)run->whole;
        return exponent < 0 ? whole / powers[-exponent] : whole * powers[exponent];
    }
    if (run->count <= WHOLE_DIGITS && run->whole > 0 && exponent <= 0 && -exponent <= WHOLE_DIGITS)
        return divide_exactly(run->whole, (uint64_t)powers[-exponent]);
    char plain[LONGEST_NUMBER + 8], *out = plain; /* no decimal mark, so no locale */
    for (; at < end; at++)
        if (kith_is_digit(*at)) *out++ = *at;
    *out++ = 'e';
    *out++ = exponent < 0 ? '-' : '+';
    for (int32_t place = 1000; place > 0; place /= 10) *out++ = '0' + abs(exponent) / place % 10;
    *out = '\0';
    return strtod(plain, NULL);
}

kith_numeral kith_scan_number(const char *text, size_t length) {
    const kith_numeral none = {KITH_NOT_A_NUMBER, false, NAN};
    if (length == 0 || length > LONGEST_NUMBER) return none;
    const char *const end = text + length;
    const bool negative = *text == '-';
    const char *const start = text + (negative || *text == '+');

    digit_run run = {0};
    const char *const after = scan_digits(start, end, &run);
    int32_t exponent = 0, decimals;
    if (!after || (after < end && !read_exponent(after, end, &exponent))) return none;
    const kith_number_form form = read_marks(&run, *start, after < end, &decimals);
    if (form == KITH_NOT_A_NUMBER) return none;

    const double size = scale_digits(&run, start, after, exponent - decimals);
    if (size > KITH_LARGEST_NUMBER) return none;
    const bool is_code = run.marks == 0 && after == end &&
                         (run.count > EXACT_DIGITS || (run.count > 1 && *start == '0'));
    return (kith_numeral){form, is_code, negative ? 0 - size : size};
}

double kith_numeral_value(kith_numeral numeral, char decimal_mark) {
    if (numeral.form != KITH_OPEN_POINT && numeral.form != KITH_OPEN_COMMA) return numeral.value;
    if (!decimal_mark) return NAN;
    const bool is_decimal = decimal_mark == (numeral.form == KITH_OPEN_POINT ? '.' : ',');
    return is_decimal ? numeral.value / 1000 : numeral.value;
}

double kith_lone_number(const char *text, size_t length) {
    const kith_numeral numeral = kith_scan_number(text, length);
    return kith_numeral_value(numeral, numeral.form == KITH_OPEN_POINT ? '.' : 0);
}

static bool skip_prefix(const char **text, const char *prefix) {
    const size_t length = strlen(prefix);
    if (strncmp(*text, prefix, length) != 0) return false;
    *text += length;
    return true;
}

/* A number with a laboratory's limit sign before it, or a per cent sign after it. */
static kith_meaning read_measurement(const char *text, char decimal_mark) {
    kith_cell_kind kind = KITH_CELL_NUMBER;
    if (skip_prefix(&text, "<=") || skip_prefix(&text, "<") || skip_prefix(&text, "≤"))
        kind = KITH_CELL_BELOW;
    else if (skip_prefix(&text, ">=") || skip_prefix(&text, ">") || skip_prefix(&text, "≥"))
        kind = KITH_CELL_ABOVE;
    size_t length = strlen(text);
    if (length > 0 && text[length - 1] == '%') length--;
    length = kith_trim(&text, length);

    const kith_numeral numeral = kith_scan_number(text, length);
    if (numeral.form == KITH_NOT_A_NUMBER) return (kith_meaning){KITH_CELL_TEXT, NAN};
    const double value = kith_numeral_value(numeral, decimal_mark);
    if (isnan(value)) return (kith_meaning){KITH_CELL_UNCLEAR, NAN};
    /* Half of a negative limit would lie above it. */
    return (kith_meaning){kind, kind == KITH_CELL_BELOW && value > 0 ? value / 2 : value};
}

/* One sign for each part of a folded text: d for one or two digits, y for four, m for a month's
 * name, ? for other digits or words, and any other character as it is. Spaces are left out. */
static void find_shape(const char *text, char *shape, size_t size) {
    size_t length = 0;
    while (*text && length + 1 < size) {
        const size_t digits = strspn(text, "0123456789");
        const size_t letters = strspn(text, "abcdefghijklmnopqrstuvwxyz");
        if (digits > 0) {
            shape[length++] = digits <= 2 ? 'd' : digits == 4 ? 'y' : '?';
        } else if (letters > 0) {
            char word[12] = {0};
            memcpy(word, text, (size_t)kith_min((int64_t)letters, sizeof word - 1));
            shape[length++] = kith_is_one_of(word, MONTHS) ? 'm' : '?';
        } else if (*text != ' ') {
            shape[length++] = *text;
        }
        text += kith_max(1, (int64_t)(digits + letters));
    }
    shape[length] = '\0';
}

static bool is_date(const char *folded) {
    static const char *const dates[] = {"y-d-d", "y/d/d", "y.d.d", "d/d/y", "d.d.y", "d-d-y",
                                        "d/d/d", "d.d.d", "d-d-d", "d-m-y", "d-m-d", "d/m/y",
                                        "d.my",  "dmy",   "dmd",   "md,y",  "mdy",   "d:d:d",
                                        "y-d",   "d/y",   "d-m",   "m-d",   "m-y",   "my"};
    char shape[16] = "";
    find_shape(folded, shape, sizeof shape);
    for (int32_t i = 0; i < KITH_COUNT(dates); i++) {
        const char *rest = shape;
        if (skip_prefix(&rest, dates[i]) && (*rest == '\0' || strstr(rest, "d:d"))) return true;
    }
    /* A time of day, but no titre such as 1:40. */
    const char *colon = strchr(folded, ':');
    return (strcmp(shape, "d:d") == 0 || strcmp(shape, "d:d?") == 0) && colon[1] < '6' &&
           kith_is_digit(colon[1]) && kith_is_digit(colon[2]) && strncmp(folded, "1:", 2) != 0;
}

/* Also Stata's .a to .z, and Excel's errors in any language: #VALUE!, #WERT!, #NOM? */
static bool is_missing(const char *folded) {
    const size_t length = strlen(folded);
    return kith_is_one_of(folded, MISSING_WORDS) ||
           (length == 2 && folded[0] == '.' && folded[1] >= 'a' && folded[1] <= 'z') ||
           (length > 3 && folded[0] == '#' && strchr("!?", folded[length - 1]));
}

bool kith_interpret(const char *text, char decimal_mark, kith_meaning *meaning) {
    *meaning = (kith_meaning){KITH_CELL_TEXT, NAN};
    if (strnlen(text, LONGEST_NUMBER + 1) > LONGEST_NUMBER) return true;
    char *folded = kith_fold(text);
    if (!folded) return false;
    if (is_missing(folded))
        meaning->kind = KITH_CELL_MISSING;
    else if (kith_is_one_of(folded, UNKNOWN_WORDS))
        meaning->kind = KITH_CELL_UNKNOWN;
    else if (strcmp(text, "None") == 0) /* Python's; a typed "none" may well mean 0 */
        meaning->kind = KITH_CELL_NONE;
    else if (strcmp(folded, "-") == 0)
        meaning->kind = KITH_CELL_DASH;
    else if (is_date(folded))
        meaning->kind = KITH_CELL_DATE;
    else
        *meaning = read_measurement(folded, decimal_mark);
    free(folded);
    return true;
}

kith_spelling kith_spell_number(double number) {
    kith_spelling spelling;
    if (fabs(number) < 1e18 && number == trunc(number)) {
        snprintf(spelling.text, sizeof spelling.text, "%" PRId64, (int64_t)number);
        return spelling;
    }
    for (int digits = EXACT_DIGITS; digits <= 17; digits++) {
        snprintf(spelling.text, sizeof spelling.text, "%.*g", digits, number);
        if (strtod(spelling.text, NULL) == number) break;
    }
    char *comma = strchr(spelling.text, ','); /* the caller's locale may have one */
    if (comma) *comma = '.';
    return spelling;
}

kith_spelling kith_spell_date(double seconds) {
    if (!(fabs(seconds) < 1e12)) return kith_spell_number(seconds);
    const time_t whole = (time_t)llround(seconds);
    struct tm parts;
    gmtime_r(&whole, &parts);
    kith_spelling spelling;
    strftime(spelling.text, sizeof spelling.text, whole % 86400 ? "%F %T" : "%F", &parts);
    return spelling;
}
