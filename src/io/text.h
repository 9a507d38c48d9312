/* Users' text: checking, trimming and matching it. */
#ifndef KITH_IO_TEXT_H
#define KITH_IO_TEXT_H

#include <stdint.h>

#include "base/memory.h"

/* The values of an option that may be repeated. */
typedef struct {
    int32_t count;
    const char *const *items;
} kith_strings;

/* Sentences for the user, without a full stop. Start from {0}. */
typedef struct kith_note {
    const char *text;
    struct kith_note *next;
} kith_note;
typedef struct {
    kith_note *first, *last;
} kith_notes;

/* Appends `text`, which must last as long as the arena. A failure sets arena->failed. */
void kith_add_note(kith_notes *notes, kith_arena *arena, const char *text);

/* Adds a formatted note to anything that has `notes` and an `arena`. */
#define KITH_NOTE(owner, ...)                                                                      \
    kith_add_note(&(owner)->notes, &(owner)->arena, kith_arena_format(&(owner)->arena, __VA_ARGS__))

static inline bool kith_is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* The length of the longest prefix that is UTF-8 and holds no NUL. */
size_t kith_valid_length(const char *text, size_t length);

/* Moves `*text` past white space, Unicode's too, and returns the length without any at the end. */
size_t kith_trim(const char **text, size_t length);

/* The form in which texts are matched: composed, in lower case, with ASCII for full-width signs
 * and single spaces. NULL when out of memory. Release it with free(). */
char *kith_fold(const char *text);

/* As kith_fold, and without a full stop at the end: the form in which cells are matched. */
char *kith_fold_value(const char *text);

/* Whether a folded text matches a folded pattern, in which * stands for anything. */
bool kith_matches(const char *pattern, const char *text);

/* How many edits turn one text into the other, without regard to ASCII case. */
int32_t kith_edit_distance(const char *a, const char *b);

/* Whether `text` is one of `words`, which are separated by |, without regard to ASCII case. */
bool kith_is_one_of(const char *text, const char *words);

/* A user's text made fit for a message: cut short, and without control characters. */
typedef struct {
    char text[100];
} kith_excerpt;
kith_excerpt kith_show(const char *text);

#endif
