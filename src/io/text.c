#include "io/text.h"

#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

#include "base/numbers.h"

void kith_add_note(kith_notes *notes, kith_arena *arena, const char *text) {
    kith_note *note = KITH_NEW(arena, kith_note, 1);
    if (!note || !text) return;
    note->text = text;
    *(notes->last ? &notes->last->next : &notes->first) = note;
    notes->last = note;
}

/* The length of the character at `text`, or a negative number if it is not UTF-8. */
static ptrdiff_t decode(const char *text, size_t length, int32_t *point) {
    return utf8proc_iterate((const uint8_t *)text, (ptrdiff_t)length, point);
}

static bool starts_with_eight_ascii(const char *text) {
    uint64_t bytes;
    memcpy(&bytes, text, sizeof bytes);
    return (bytes & 0x8080808080808080u) == 0;
}

size_t kith_valid_length(const char *text, size_t length) {
    length = strnlen(text, length);
    size_t at = 0;
    while (at < length) {
        int32_t point;
        const ptrdiff_t step = length - at >= 8 && starts_with_eight_ascii(text + at)
                                   ? 8
                                   : decode(text + at, length - at, &point);
        if (step < 0) break;
        at += (size_t)step;
    }
    return at;
}

static bool is_space(int32_t point) {
    if (point < 0x80) return point == ' ' || (point >= '\t' && point <= '\r');
    return point == 0x200b || point == 0xfeff || utf8proc_category(point) == UTF8PROC_CATEGORY_ZS;
}

static bool continues_character(char byte) {
    return ((uint8_t)byte & 0xc0) == 0x80;
}

size_t kith_trim(const char **text, size_t length) {
    const char *start = *text, *end = start + length;
    if (length > 0 && (int8_t)start[0] > ' ' && (int8_t)end[-1] > ' ') return length;
    int32_t point;
    while (start < end) {
        const ptrdiff_t step = decode(start, (size_t)(end - start), &point);
        if (step < 0 || !is_space(point)) break;
        start += step;
    }
    while (start < end) {
        const char *last = end - 1;
        while (last > start && continues_character(*last)) last--;
        if (decode(last, (size_t)(end - last), &point) < 0 || !is_space(point)) break;
        end = last;
    }
    *text = start;
    return (size_t)(end - start);
}

/* Not NFKC, which would also turn m² into m2. */
static int32_t plain_sign(int32_t point, void *unused) {
    (void)unused;
    if (point >= 0xff01 && point <= 0xff5e) return point - 0xff01 + '!';
    if (point == 0x2212 || (point >= 0x2010 && point <= 0x2014)) return '-';
    if (point == 0x2019) return '\'';
    return is_space(point) ? ' ' : point;
}

/* The C library's tolower() would follow the caller's locale. */
static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static uint8_t *fold_characters(const char *text, size_t length) {
    uint8_t *folded = NULL;
    size_t plain = 0;
    while (plain < length && (int8_t)text[plain] >= ' ') plain++;
    if (plain < length) {
        utf8proc_map_custom((const uint8_t *)text, (ptrdiff_t)length, &folded,
                            UTF8PROC_COMPOSE | UTF8PROC_CASEFOLD, plain_sign, NULL);
    } else if ((folded = malloc(length + 1))) { /* many times faster, for ASCII */
        for (size_t i = 0; i < length; i++) folded[i] = (uint8_t)lower(text[i]);
        folded[length] = '\0';
    }
    return folded;
}

char *kith_fold(const char *text) {
    const size_t length = kith_trim(&text, kith_valid_length(text, strlen(text)));
    uint8_t *folded = fold_characters(text, length);
    if (!folded) return NULL;
    uint8_t *end = folded;
    for (const uint8_t *at = folded; *at; at++)
        if (at[0] != ' ' || at[1] != ' ') *end++ = *at;
    *end = '\0';
    return (char *)folded;
}

char *kith_fold_value(const char *text) {
    char *folded = kith_fold(text);
    const size_t length = folded ? strlen(folded) : 0;
    if (length > 1 && folded[length - 1] == '.') folded[length - 1] = '\0';
    return folded;
}

bool kith_matches(const char *pattern, const char *text) {
    const char *after_star = NULL, *retry = NULL;
    while (*text) {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = text;
        } else if (*pattern == *text) {
            pattern++;
            text++;
        } else if (after_star) {
            pattern = after_star;
            text = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

int32_t kith_edit_distance(const char *a, const char *b) {
    enum { LONGEST = 64 };
    const int32_t a_length = (int32_t)strnlen(a, LONGEST), b_length = (int32_t)strnlen(b, LONGEST);
    int32_t costs[LONGEST + 1];
    for (int32_t j = 0; j <= LONGEST; j++) costs[j] = j;
    for (int32_t i = 0; i < a_length; i++) {
        int32_t diagonal = costs[0]++;
        for (int32_t j = 0; j < b_length; j++) {
            const int32_t replace = diagonal + (lower(a[i]) != lower(b[j]));
            diagonal = costs[j + 1];
            costs[j + 1] = (int32_t)kith_min(replace, kith_min(costs[j], diagonal) + 1);
        }
    }
    return costs[b_length];
}

bool kith_is_one_of(const char *text, const char *words) {
    for (;;) {
        const size_t length = strcspn(words, "|");
        size_t same = 0;
        while (same < length && lower(text[same]) == lower(words[same])) same++;
        if (same == length && text[same] == '\0') return true;
        if (words[length] == '\0') return false;
        words += length + 1;
    }
}

kith_excerpt kith_show(const char *text) {
    kith_excerpt excerpt = {{0}};
    const size_t length = kith_valid_length(text, sizeof excerpt.text - sizeof "...");
    for (size_t i = 0; i < length; i++)
        excerpt.text[i] = (uint8_t)text[i] < ' ' || text[i] == 0x7f ? ' ' : text[i];
    if (text[length]) memcpy(excerpt.text + length, "...", 3);
    return excerpt;
}
