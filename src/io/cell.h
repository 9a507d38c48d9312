/* What the text of one cell means. Nothing here depends on the locale. */
#ifndef KITH_IO_CELL_H
#define KITH_IO_CELL_H

#include <stdbool.h>
#include <stddef.h>

/* Larger numbers would overflow the features' floats; they are read as text. */
#define KITH_LARGEST_NUMBER 1e30

/* The powers of ten that a double holds exactly. */
enum { KITH_EXACT_POWER = 22 };
extern const double kith_powers_of_ten[KITH_EXACT_POWER + 1];

/* What a number shows of its file's decimal mark. */
typedef enum {
    KITH_NOT_A_NUMBER,
    KITH_NO_MARK,       /* 1234 */
    KITH_DECIMAL_POINT, /* 12.5 and 1,234,567 */
    KITH_DECIMAL_COMMA, /* 12,5 and 1.234,5 */
    KITH_OPEN_POINT,    /* 1.234, whose point may separate thousands */
    KITH_OPEN_COMMA     /* 1,234 */
} kith_number_form;

typedef struct {
    kith_number_form form;
    bool is_code; /* 007, or a whole number too long for a double: its spelling matters */
    double value; /* of an open form, without its mark: 1234 */
} kith_numeral;

/* Reads trimmed ASCII. The value is the nearest double. */
kith_numeral kith_scan_number(const char *text, size_t length);

/* The value where `decimal_mark` is '.', ',' or 0 for unknown. NaN if it has none, or two. */
double kith_numeral_value(kith_numeral numeral, char decimal_mark);

/* A number that was typed on its own, where 1.234 has a decimal point; or NaN. */
double kith_lone_number(const char *text, size_t length);

typedef enum {
    KITH_CELL_MISSING, /* NA */
    KITH_CELL_NUMBER,  /* 12.5, 007, 45% */
    KITH_CELL_BELOW,   /* <5, read as 2.5 */
    KITH_CELL_ABOVE,   /* >90, read as 90 */
    KITH_CELL_UNCLEAR, /* 1,234, where the decimal mark is unknown */
    KITH_CELL_CODED,   /* a value label, whose number is its code */
    KITH_CELL_DATE,    /* or a time of day */
    KITH_CELL_UNKNOWN, /* "not done": missing among numbers and as a label, else a category */
    KITH_CELL_NONE,    /* None: missing among numbers, else a category */
    KITH_CELL_DASH,    /* -: missing, except beside + */
    KITH_CELL_TEXT,
    KITH_CELL_KINDS
} kith_cell_kind;

typedef struct {
    kith_cell_kind kind;
    double number; /* NaN if it has none */
} kith_meaning;

/* False when out of memory. */
bool kith_interpret(const char *text, char decimal_mark, kith_meaning *meaning);

typedef struct {
    char text[32];
} kith_spelling;

/* The shortest text that reads back as `number`. */
kith_spelling kith_spell_number(double number);

/* ISO 8601, from seconds since 1970. Midnight is left off. */
kith_spelling kith_spell_date(double seconds);

#endif
