/* Jansson refuses NaN and bytes that are not UTF-8 with the NULL that also means "out of memory".
 * These accept both, so that NULL has the one meaning. */
#ifndef KITH_IO_JSON_H
#define KITH_IO_JSON_H

#include <jansson.h>

/* null unless the value is finite. */
json_t *kith_json_number(double value);

/* null for NULL. A byte that is not UTF-8, as in a path, becomes a question mark. */
json_t *kith_json_text(const char *text);

/* Indented text, or NULL. Release it with free(). */
char *kith_json_spell(const json_t *value);

/* A count that was stored as a real number, maybe in a damaged file: null if it is no count. */
json_t *kith_json_count(double value);

#endif
