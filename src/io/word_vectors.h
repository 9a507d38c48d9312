/* Vectors in word2vec's text format: their number and length, and then a line for each. */
#ifndef KITH_IO_WORD_VECTORS_H
#define KITH_IO_WORD_VECTORS_H

#include <stdio.h>

#include "base/matrix.h"
#include "io/dictionary.h"
#include "kith/status.h"

/* The format cannot quote, so a space or control character in an id is written as in a URL, and so
 * is a % before two hexadecimal digits. *encoded counts the ids that change. A number is exact to
 * 6 digits of the largest in its row. */
kith_status kith_write_word_vectors(FILE *stream, const kith_dictionary *ids,
                                    const kith_matrix *vectors, int32_t *encoded,
                                    const kith_monitor *monitor, kith_error *error);

#endif
