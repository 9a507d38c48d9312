/* A run's results, kept in memory: tables as typed columns, and other files as bytes. */
#ifndef KITH_IO_KEPT_H
#define KITH_IO_KEPT_H

#include <stdio.h>

#include "kith/data.h"

typedef struct kith_kept_file kith_kept_file;

/* Start from {0}. */
typedef struct {
    kith_kept_file *first, *last;
} kith_kept;

/* Adds a file that is only a name so far; NULL when out of memory. */
kith_kept_file *kith_keep_file(kith_kept *kept, const char *name, bool confidential);

/* A stream for the file's bytes, which the file owns; NULL when out of memory. */
FILE *kith_keep_bytes(kith_kept_file *file);

/* These make it a table, row by row. The first row holds the names. NULL and NaN are missing. A
 * lack of memory is reported by kith_finish_kept(). */
void kith_keep_text(kith_kept_file *file, const char *text, size_t length);
void kith_keep_number(kith_kept_file *file, double number, bool whole);
void kith_keep_row_end(kith_kept_file *file);

/* Makes the files ready to be read. False if memory ran out at any time. */
bool kith_finish_kept(kith_kept *kept);

/* NULL past the last. */
const kith_output *kith_kept_at(const kith_kept *kept, int index);

/* Leaves it empty. */
void kith_kept_free(kith_kept *kept);

#endif
