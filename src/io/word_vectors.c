#include "io/word_vectors.h"

#include <ctype.h>
#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/error.h"
#include "base/monitor.h"

enum { LONGEST_NUMBER = 24, MOST_PLACES = 12, BATCH_BYTES = 4 << 20 };

static bool must_encode(const char *at, utf8proc_int32_t code) {
    if (code == '%') return isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2]);
    if (code > ' ' && code < 0x7f) return false;
    const utf8proc_category_t category = utf8proc_category(code);
    return category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC;
}

/* True if it had to be changed. */
static bool write_id(FILE *stream, const char *id) {
    const char *plain = id;
    for (const char *at = id; *at;) {
        utf8proc_int32_t code;
        const char *next = at + kith_max(1, utf8proc_iterate((const uint8_t *)at, -1, &code));
        if (code < 0 || must_encode(at, code)) {
            fwrite(plain, 1, (size_t)(at - plain), stream);
            for (; at < next; at++) fprintf(stream, "%%%02X", (unsigned char)*at);
            plain = next;
        }
        at = next;
    }
    fputs(plain, stream);
    return plain != id;
}

/* The eight digits of a number below 10^8, as text in memory's order. */
static uint64_t eight_digits(uint32_t number) {
    uint64_t parts = number / 10000 | (uint64_t)(number % 10000) << 32;
    uint64_t high = (parts * 10486 >> 20) & 0x0000007f0000007f;
    parts = high | (parts - 100 * high) << 16;
    high = (parts * 103 >> 10) & 0x000f000f000f000f;
    return htole64((high | (parts - 10 * high) << 8) + 0x3030303030303030);
}

/* A row's numbers share their places, so that spelling one takes no branch. Returns the end. */
static char *spell_row(const float *row, int32_t count, char *at) {
    float largest = 0;
    for (int32_t c = 0; c < count; c++) largest = fabsf(row[c]) > largest ? fabsf(row[c]) : largest;
    const int places = largest > 0 ? 5 - (int)floor(log10((double)largest)) : 1;
    const bool plain = places >= 1 && places <= MOST_PLACES;
    const double scale = pow(10, places);
    const int whole = (int)kith_max(1, 7 - places);
    for (int32_t c = 0; !plain && c < count; c++) at += snprintf(at, LONGEST_NUMBER, " %g", row[c]);
    for (int32_t c = 0; plain && c < count; c++) {
        const uint32_t number = (uint32_t)(fabsf(row[c]) * scale + 0.5);
        char text[32] = "0000000000000000";
        const uint64_t digits = eight_digits(number);
        memcpy(text + 8, &digits, sizeof digits);
        at[0] = ' ';
        at[1] = '-';
        at += 1 + ((row[c] < 0) & (number > 0));
        const char *point = text + 16 - places, *first = point - whole;
        while (first + 1 < point && *first == '0') first++;
        memcpy(at, first, 8);
        at += point - first;
        *at++ = '.';
        memcpy(at, point, MOST_PLACES);
        at += places;
    }
    *at = '\n';
    return at + 1;
}

kith_status kith_write_word_vectors(FILE *stream, const kith_dictionary *ids,
                                    const kith_matrix *vectors, int32_t *encoded,
                                    const kith_monitor *monitor, kith_error *error) {
    const int64_t line = ((int64_t)vectors->columns + 1) * LONGEST_NUMBER;
    const int32_t batch = (int32_t)kith_min(vectors->rows, kith_pieces(BATCH_BYTES, line));
    char *text = KITH_ALLOCATE(char, batch *line), **ends = KITH_ALLOCATE(char *, batch);
    kith_status status = text && ends ? KITH_OK : kith_out_of_memory(error);
    fprintf(stream, "%d %d\n", vectors->rows, vectors->columns);
    *encoded = 0;
    for (int32_t first = 0; status == KITH_OK && first < vectors->rows; first += batch) {
        const int32_t count = (int32_t)kith_min(batch, vectors->rows - first);
#pragma omp parallel for if (count > 256)
        for (int32_t i = 0; i < count; i++)
            ends[i] = spell_row(kith_row(vectors, first + i), vectors->columns, text + i * line);
        for (int32_t i = 0; i < count; i++) {
            *encoded += write_id(stream, kith_dictionary_text(ids, first + i));
            fwrite(text + i * line, 1, (size_t)(ends[i] - text - i * line), stream);
        }
        status = kith_progress(monitor, "writing", (double)first / vectors->rows, error);
    }
    free((void *)ends);
    free(text);
    return status;
}
