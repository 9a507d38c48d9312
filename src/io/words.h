/* Cutting free text into words. */
#ifndef KITH_IO_WORDS_H
#define KITH_IO_WORDS_H

#include "io/dictionary.h"

/* A longer run of letters is an encoded attachment or the like, and is passed over. */
enum { KITH_LONGEST_WORD = 60 };

/* Replaces what `words` holds by the words of `text`, which is valid UTF-8, each with a NUL after
 * it. False when out of memory.
 *
 * A word is a run of letters, digits and combining marks, in lower case and Unicode's form NFKC. An
 * apostrophe within it is left out. Chinese and Japanese have no spaces, so there each ideograph is
 * a word. */
bool kith_split_words(const char *text, kith_buffer *words);

#endif
