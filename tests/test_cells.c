/* What single cells mean. The C library's strtod() is the independent answer for numbers. */
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/random.h"
#include "io/cell.h"
#include "io/csv_writer.h"
#include "io/escape.h"
#include "io/short_number.h"
#include "io/table.h"
#include "support/check.h"

static void assert_means(const char *text, char mark, kith_cell_kind kind, double number) {
    kith_meaning meaning;
    assert_true(kith_interpret(text, mark, &meaning));
    if (meaning.kind != kind || (isnan(number) ? !isnan(meaning.number) : meaning.number != number))
        fail_msg("'%s' is kind %d with %g, not kind %d with %g", text, meaning.kind, meaning.number,
                 kind, number);
}

static void spellings_of_numbers(void **state) {
    (void)state;
    static const struct {
        const char *text;
        double number;
    } cases[] = {{"12", 12},
                 {"+12.", 12},
                 {"-.5", -0.5},
                 {"12,5", 12.5},
                 {"0,125", 0.125},
                 {"1234,567", 1234.567},
                 {"1,234.5", 1234.5},
                 {"1.234,5", 1234.5},
                 {"1,234,567", 1234567},
                 {"1.234.567", 1234567},
                 {"1 234,5", 1234.5},
                 {"1'234", 1234},
                 {"1\u00a0234", 1234},
                 {"1\u202f234,5", 1234.5},
                 {"2.75E+01", 27.5},
                 {"1,5e-3", 0.0015},
                 {"1.234e3", 1234},
                 {"−2.5", -2.5},
                 {"２７．５", 27.5},
                 {"007", 7},
                 {"45 %", 45}};
    for (int32_t i = 0; i < KITH_COUNT(cases); i++)
        assert_means(cases[i].text, 0, KITH_CELL_NUMBER, cases[i].number);

    assert_means("1,234", 0, KITH_CELL_UNCLEAR, NAN);
    assert_means("1,234", '.', KITH_CELL_NUMBER, 1234);
    assert_means("1,234", ',', KITH_CELL_NUMBER, 1.234);
    assert_means("-1.234", ',', KITH_CELL_NUMBER, -1234);
}

static void limits_of_a_laboratory(void **state) {
    (void)state;
    assert_means("<5", 0, KITH_CELL_BELOW, 2.5);
    assert_means("<= 0,2", 0, KITH_CELL_BELOW, 0.1);
    assert_means("<-3", 0, KITH_CELL_BELOW, -3);
    assert_means(">90", 0, KITH_CELL_ABOVE, 90);
    assert_means("≥1,000", '.', KITH_CELL_ABOVE, 1000);
}

static void what_is_no_number(void **state) {
    (void)state;
    static const char *const texts[] = {
        "1O",  "1..2", "1,2,3", "12,", "1 2",      "120/80", "2.5-", "(2.5)", "1e", "1e999",
        "inf", "0x10", "+",     "<",   "1,23,456", "none",   "1:40", "4+",    "e5"};
    static const char *const dates[] = {
        "2024-01-31",  "31/01/2024", "1/31/24",          "31.01.2024",
        "31 Jan 2024", "31JAN2024",  "January 31, 2024", "2024-01-31T08:00:00Z",
        "08:30:00",    "8:30 am",    "2024-01",          "Jan-24"};
    static const char *const missing[] = {"NA",      "n/a",  "NaN",    "NULL", ".", "?",
                                          "#DIV/0!", "<NA>", "#WERT!", "#NV",  ".a"};
    for (int32_t i = 0; i < KITH_COUNT(texts); i++)
        assert_means(texts[i], '.', KITH_CELL_TEXT, NAN);
    for (int32_t i = 0; i < KITH_COUNT(dates); i++)
        assert_means(dates[i], '.', KITH_CELL_DATE, NAN);
    for (int32_t i = 0; i < KITH_COUNT(missing); i++)
        assert_means(missing[i], '.', KITH_CELL_MISSING, NAN);
}

static void every_decimal_gives_the_nearest_double(void **state) {
    (void)state;
    kith_random random = {.key = 1};
    for (int32_t trial = 0; trial < 200000; trial++) {
        char text[48], *end = text;
        const int32_t digits = 1 + kith_below(&random, 22), point = kith_below(&random, digits + 1);
        for (int32_t i = 0; i < digits; i++) {
            if (i == point) *end++ = '.';
            /* Runs of zeros and nines lie nearest to a tie. */
            *end++ = (char)('0' + (trial % 4 == 0 && i > 2 ? 9 * (trial / 4 % 2)
                                                           : kith_below(&random, 10)));
        }
        *end = '\0';
        if (trial % 3 == 0) sprintf(end, "e%d", kith_below(&random, 40) - 32);
        const double number = kith_lone_number(text, strlen(text));
        if (number != strtod(text, NULL)) fail_msg("%s is read as %.17g", text, number);
    }
    assert_true(kith_lone_number("9007199254740993", 16) == 9007199254740992.0); /* a tie */
    assert_true(kith_lone_number("9007199254740993.001", 20) == 9007199254740994.0);
}

static void the_short_way_gives_the_same_number(void **state) {
    (void)state;
    static const char signs[] = "0000123456789999...-,/: e\xb0\xff";
    kith_random random = {.key = 3};
    int32_t taken = 0;
    for (int32_t trial = 0; trial < 300000; trial++) {
        char text[10 + KITH_CELL_PADDING];
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = signs[kith_below(&random, trial % 2 ? 20 : sizeof signs)];
        const size_t length = (size_t)kith_below(&random, 11);
        text[length] = '\0';
        kith_short_number fast;
        if (!kith_scan_short_number(text, length, &fast)) continue;
        taken++;
        const kith_numeral slow = kith_scan_number(text, length);
        const kith_number_form form = fast.open       ? KITH_OPEN_POINT
                                      : fast.decimals ? KITH_DECIMAL_POINT
                                                      : KITH_NO_MARK;
        const double value = fast.digits / kith_powers_of_ten[fast.decimals];
        if (form != slow.form || value != kith_numeral_value(slow, '.') || slow.is_code)
            fail_msg("%s is read as %.17g", text, value);
    }
    assert_true(taken > 50000);
}

static void written_numbers_are_those_of_printf(void **state) {
    (void)state;
    kith_random random = {.key = 4};
    char written[40], expected[40];
    FILE *stream = fmemopen(written, sizeof written, "w");
    for (int32_t trial = 0; trial < 100000; trial++) {
        const int digits = 1 + kith_below(&random, 14);
        /* Any number, a short one that may be a tie, and one beside a power of ten. */
        const double bases[] = {kith_normal(&random), kith_below(&random, 2000) / 8.0,
                                1 + kith_normal(&random) * pow(10, -kith_below(&random, 17))};
        const double value = bases[trial % 3] * pow(10, kith_below(&random, 40) - 25);
        rewind(stream);
        kith_write_number(&(kith_csv_writer){.stream = stream}, value, digits);
        fputc('\0', stream);
        fflush(stream);
        snprintf(expected, sizeof expected, "%.*g", digits, value);
        assert_string_equal(written, expected);
    }
    fclose(stream);
}

static void spelled_numbers_read_back(void **state) {
    (void)state;
    kith_random random = {.key = 2};
    for (int32_t trial = 0; trial < 20000; trial++) {
        const double number = kith_normal(&random) * pow(10, kith_below(&random, 40) - 20);
        const kith_spelling spelling = kith_spell_number(number);
        assert_true(kith_lone_number(spelling.text, strlen(spelling.text)) == number);
    }
    assert_string_equal(kith_spell_number(0.1).text, "0.1");
    assert_string_equal(kith_spell_number(123456789012345678.0).text, "123456789012345680");
}

static void the_escape_is_reversed_exactly(void **state) {
    (void)state;
    static const char *const escaped[] = {"=1+1", "-x", "@a", "'=1", "''+", "\tx"};
    static const char *const plain[] = {"", "'", "'a", "a=b", "O'Neil"};
    for (int32_t i = 0; i < KITH_COUNT(escaped); i++) {
        char written[16];
        assert_true(kith_needs_escape(escaped[i]));
        snprintf(written, sizeof written, "%c%s", KITH_ESCAPE, escaped[i]);
        assert_string_equal(kith_unescaped(written), escaped[i]);
    }
    for (int32_t i = 0; i < KITH_COUNT(plain); i++) {
        assert_false(kith_needs_escape(plain[i]));
        assert_string_equal(kith_unescaped(plain[i]), plain[i]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(spellings_of_numbers),
        cmocka_unit_test(limits_of_a_laboratory),
        cmocka_unit_test(what_is_no_number),
        cmocka_unit_test(every_decimal_gives_the_nearest_double),
        cmocka_unit_test(the_short_way_gives_the_same_number),
        cmocka_unit_test(written_numbers_are_those_of_printf),
        cmocka_unit_test(spelled_numbers_read_back),
        cmocka_unit_test(the_escape_is_reversed_exactly),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
