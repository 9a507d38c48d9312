#include "io/words.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

typedef enum { GAP, LETTER, APOSTROPHE, IDEOGRAPH } character_kind;

/* Of a character beyond ASCII. */
static character_kind kind_of(int32_t point) {
    if (point == 0x2019 || point == 0x2bc) return APOSTROPHE;
    if ((point >= 0x3400 && point <= 0x9fff) || (point >= 0x20000 && point <= 0x3ffff))
        return IDEOGRAPH;
    const utf8proc_category_t category = utf8proc_category(point);
    return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO ? LETTER : GAP;
}

/* Ends the word that began at `start`, and returns where the next begins. */
static size_t end_word(kith_buffer *words, size_t start) {
    if (words->length - start > KITH_LONGEST_WORD) words->length = start;
    if (words->length > start) words->bytes[words->length++] = '\0';
    return words->length;
}

/* Up to the next other character. No branch waits on where a word ends, which cannot be foreseen.
 */
static const uint8_t *split_ascii(const uint8_t *at, kith_buffer *words, size_t *word_start) {
    char *const bytes = words->bytes;
    size_t length = words->length, run = length - *word_start;
    for (; (int8_t)*at > 0; at++) {
        const uint8_t byte = *at, lower = byte | ' ';
        const size_t letter = ((uint8_t)(lower - 'a') < 26) | ((uint8_t)(byte - '0') < 10),
                     gap = !letter & (byte != '\'');
        if (__builtin_expect(run > KITH_LONGEST_WORD, 0) && gap) {
            length -= run;
            run = 0;
        }
        bytes[length] = (char)(lower & -letter);
        length += letter | (gap & (run > 0));
        run = (run + letter) & (gap - 1);
    }
    words->length = length;
    *word_start = length - run;
    return at;
}

static bool split_folded(const uint8_t *at, kith_buffer *words) {
    if (!kith_buffer_reserve(words, 2 * strlen((const char *)at))) return false;
    size_t start = 0;
    while (*(at = split_ascii(at, words, &start))) {
        int32_t point;
        const ptrdiff_t length = utf8proc_iterate(at, -1, &point);
        if (length < 0) break;
        const character_kind kind = kind_of(point);
        if (kind == GAP || kind == IDEOGRAPH) start = end_word(words, start);
        for (ptrdiff_t i = 0; i < length && (kind == LETTER || kind == IDEOGRAPH); i++)
            words->bytes[words->length++] = (char)at[i];
        if (kind == IDEOGRAPH) start = end_word(words, start);
        at += length;
    }
    end_word(words, start);
    return true;
}

/* Marks that only look like a gap, or that folding would make one. */
static int32_t plain_mark(int32_t point, void *unused) {
    (void)unused;
    if (point == 0xb4) return '\''; /* an acute accent, typed for an apostrophe */
    return point == 0x200b ? ' ' : point;
}

bool kith_split_words(const char *text, kith_buffer *words) {
    const uint8_t *bytes = (const uint8_t *)text;
    words->length = 0;
    const size_t length = strlen(text);
    uint8_t bits = 0;
#pragma omp simd reduction(| : bits)
    for (size_t i = 0; i < length; i++) bits |= bytes[i];
    if (bits < 0x80) return split_folded(bytes, words);
    uint8_t *folded = NULL;
    const utf8proc_option_t nfkc = UTF8PROC_NULLTERM | UTF8PROC_COMPOSE | UTF8PROC_COMPAT |
                                   UTF8PROC_CASEFOLD | UTF8PROC_IGNORE;
    const bool whole = utf8proc_map_custom(bytes, 0, &folded, nfkc, plain_mark, NULL) >= 0 &&
                       split_folded(folded, words);
    free(folded);
    return whole;
}
