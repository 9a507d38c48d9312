/* Whether the first line of a list of pairs or tuples is a header, where any text may be an id. */
#ifndef KITH_IO_FIRST_LINE_H
#define KITH_IO_FIRST_LINE_H

#include "io/dictionary.h"

typedef enum { KITH_FIRST_IS_EDGE, KITH_FIRST_MAY_BE_HEADER, KITH_FIRST_IS_HEADER } kith_first_line;

/* A field of the first line, and the ids that its column has on other lines. */
typedef struct {
    const char *text;
    const kith_dictionary *ids;
    int32_t first_id; /* those before it do not count */
} kith_first_field;

kith_first_line kith_judge_first_line(const kith_first_field *fields, int32_t count);

/* Whether two of the texts are usual names of columns, such as "Drug" or "Source ID". */
bool kith_has_heading_words(const kith_first_field *fields, int32_t count);

#endif
