/* A list of tuples, such as (patient, drug, reaction). Each column has its own ids. */
#ifndef KITH_IO_TUPLE_LIST_H
#define KITH_IO_TUPLE_LIST_H

#include "io/first_line.h"
#include "io/limits.h"
#include "io/rows.h"
#include "io/text.h"
#include "kith/status.h"

enum { KITH_MIN_ARITY = 3 };

/* Start from {0}. */
typedef struct {
    int32_t arity, count;
    int32_t *members; /* count x arity, with repeats: each is a number in its column's `ids` */
    kith_dictionary ids[KITH_MAX_ARITY];
    kith_dictionary names; /* of the columns, distinct; "column1" and so on without a header */
    kith_first_line first_line;
    uint64_t hash;
} kith_tuple_list;

/* All may be zero. */
typedef struct {
    const char *encoding;
    kith_strings columns; /* lists of the columns to keep, by name or by number from 1 */
    /* An earlier list. This one then has the same columns, which a header may give in any order
     * and among others. */
    const kith_tuple_list *like;
} kith_tuple_options;

/* Reads the formats of an edge list. The caller frees `list`, even after a failure. */
kith_status kith_tuple_list_read(const char *path, const kith_tuple_options *options,
                                 kith_tuple_list *list, const kith_monitor *monitor,
                                 kith_error *error);

void kith_tuple_list_free(kith_tuple_list *list);

/* Splits a line of CSV into the one row of `fields`, which the caller frees. Returns their number,
 * which is 0 if the quotes do not match. Check fields->failed. */
int32_t kith_split_tuple(const char *text, kith_rows *fields);

#endif
