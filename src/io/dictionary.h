/* Distinct texts, numbered from 0 in the order they were first added. */
#ifndef KITH_IO_DICTIONARY_H
#define KITH_IO_DICTIONARY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Bytes that grow at the end, with room for a NUL after them. Start from {0}; free `bytes`. */
typedef struct {
    char *bytes;
    size_t length, capacity;
} kith_buffer;

/* Each is false when out of memory. */
bool kith_buffer_reserve(kith_buffer *buffer, size_t more);
bool kith_buffer_add(kith_buffer *buffer, const void *bytes, size_t length);

/* Start from {0}. */
typedef struct {
    int32_t count;
    kith_buffer texts;
    size_t *starts, start_capacity; /* count + 1 */
    uint32_t *slots;
    size_t slot_count;
} kith_dictionary;

/* The text's number, which is the old count if it is new; -1 when out of memory. */
int32_t kith_dictionary_add(kith_dictionary *dictionary, const char *text, size_t length);

/* -1 if it is absent. */
int32_t kith_dictionary_find(const kith_dictionary *dictionary, const char *text, size_t length);

/* A text that need not end in a NUL. */
typedef struct {
    const char *text;
    size_t length;
} kith_substring;

enum { KITH_LOOKUP_BATCH = 128 };

/* Finds up to KITH_LOOKUP_BATCH texts in a dictionary that is not empty. In a large one this is
 * several times faster than one by one, since the waits for memory overlap. */
void kith_dictionary_find_batch(const kith_dictionary *dictionary, const kith_substring *texts,
                                int32_t count, int32_t *numbers);

/* Sets the mark of each text in a list with commas. A text may hold commas itself, so the whole
 * list is tried first. False if one is absent, which is then `unknown`. */
bool kith_mark_listed(const kith_dictionary *dictionary, const char *list, bool *marks,
                      kith_substring *unknown);

/* Valid until the next addition. */
static inline const char *kith_dictionary_text(const kith_dictionary *dictionary, int32_t number) {
    return dictionary->texts.bytes + dictionary->starts[number];
}

/* Leaves the dictionary empty. */
void kith_dictionary_free(kith_dictionary *dictionary);

#endif
