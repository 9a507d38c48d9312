/* The one escape that keeps a user's text from running as a spreadsheet formula: an apostrophe is
 * written before a text that starts, after any apostrophes, with = + - @, a tab or a carriage
 * return. Numbers that kith computes are written without it. */
#ifndef KITH_IO_ESCAPE_H
#define KITH_IO_ESCAPE_H

#include <stdbool.h>
#include <string.h>

#define KITH_ESCAPE '\''

/* Whether the writer puts KITH_ESCAPE before `text`, inside any quotes. */
static inline bool kith_needs_escape(const char *text) {
    while (*text == KITH_ESCAPE) text++;
    return *text != '\0' && strchr("=+-@\t\r", *text) != NULL;
}

/* The text as it was before the writer escaped it. */
static inline const char *kith_unescaped(const char *text) {
    return text + (*text == KITH_ESCAPE && kith_needs_escape(text));
}

#endif
