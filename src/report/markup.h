/* Writing HTML and SVG in which a user's text stays text. A failed write stays in the stream's
 * error flag. */
#ifndef KITH_REPORT_MARKUP_H
#define KITH_REPORT_MARKUP_H

#include <stdarg.h>
#include <stdio.h>

/* As fprintf for int, double and text, except that every %s and %c is escaped, and that %.40s cuts
 * after 40 characters with an ellipsis. Markup belongs in the format. There is no * in a
 * conversion. */
void kith_markup(FILE *stream, const char *format, ...) __attribute__((format(printf, 2, 3)));
void kith_markup_list(FILE *stream, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* How many characters a UTF-8 text has. */
int kith_characters(const char *text);

/* Starts a white picture with its title and subtitle, whose text begins at `left`. */
void kith_open_svg(FILE *stream, int width, int height, int left, const char *title,
                   const char *subtitle);

#endif
