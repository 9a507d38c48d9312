/* Most cells are a few digits with perhaps a point. This reads them eight bytes at once, with no
 * branch that depends on their length. */
#ifndef KITH_IO_SHORT_NUMBER_H
#define KITH_IO_SHORT_NUMBER_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { KITH_CELL_PADDING = 8 }; /* bytes after a cell that may be read */

/* The number of eight digits that lie one to a byte, the last in the highest. */
static inline int32_t kith_join_digits(uint64_t digits) {
    digits = (digits * 10 + (digits >> 8)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16)) & 0x0000ffff0000ffff;
    return (int32_t)((digits * 10000 + (digits >> 32)) & 0xffffffff);
}

/* The number that the next eight bytes spell, or -1 unless all are digits. */
static inline int32_t kith_eight_digits(const char *text) {
    const uint64_t ones = 0x0101010101010101;
    uint64_t digits;
    memcpy(&digits, text, sizeof digits);
    digits ^= '0' * ones;
    if (((digits + 0x76 * ones) | digits) & 0x80 * ones ||
        __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
        return -1;
    return kith_join_digits(digits);
}

typedef struct {
    int32_t digits;   /* with the sign, and without the point */
    int32_t decimals; /* how many of them follow the point */
    bool open;        /* the point may separate thousands */
} kith_short_number;

/* False where it takes kith_scan_number() to tell. */
static inline bool kith_scan_short_number(const char *text, size_t length, kith_short_number *out) {
    const uint64_t ones = 0x0101010101010101;
    const bool negative = *text == '-';
    text += negative;
    length -= negative;
    if (length - 1 >= 8 || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__) return false;

    uint64_t digits; /* one to a byte, the last in the highest */
    memcpy(&digits, text, sizeof digits);
    digits = (digits ^ '0' * ones) << 8 * (8 - length);
    const uint64_t point = (((digits + 0x76 * ones) | digits) >> 7) & ones; /* what is above 9 */
    const uint64_t before = point - (point != 0);
    const size_t decimals = (size_t)__builtin_clzll(point | (uint64_t)!point << 63) / 8;
    const size_t whole_digits = length - decimals - (point != 0);
    if ((point & (point - 1)) | ((digits & 0xff * point) != ('.' ^ '0') * point) | (point >> 56) |
        (whole_digits == 0) | ((*text == '0') & (whole_digits > 1)))
        return false;

    digits = (digits & before) << 8 | (digits & ~before & ~(0xff * point));
    const int32_t whole = kith_join_digits(digits);
    const bool open = (decimals == 3) & (whole_digits <= 3) & (*text != '0');
    *out = (kith_short_number){(1 - 2 * negative) * whole, (int32_t)decimals, open};
    return true;
}

#endif
