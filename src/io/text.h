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

#endif
