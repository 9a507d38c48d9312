#include "io/dictionary.h"

#include <stdlib.h>
#include <string.h>

#define XXH_INLINE_ALL /* most texts are so short that the call costs as much as the hash */
#include <xxhash.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "io/text.h"

enum { MEMCMP_REACH = 31 }; /* it reads a whole vector, however short the text */

bool kith_buffer_reserve(kith_buffer *buffer, size_t more) {
    char *bytes = kith_grow(buffer->bytes, &buffer->capacity, buffer->length + more + 1, 1);
    if (bytes) buffer->bytes = bytes;
    return bytes != NULL;
}

bool kith_buffer_add(kith_buffer *buffer, const void *bytes, size_t length) {
    if (!kith_buffer_reserve(buffer, length)) return false;
    if (length > 0) memcpy(buffer->bytes + buffer->length, bytes, length);
    buffer->length += length;
    buffer->bytes[buffer->length] = '\0';
    return true;
}

static size_t text_length(const kith_dictionary *dictionary, int32_t number) {
    return dictionary->starts[number + 1] - dictionary->starts[number] - 1;
}

/* A slot holds a text's number + 1 in its low bits. The bits that no number can reach hold a tag
 * from the text's hash, which spares most comparisons with other texts. */
static uint32_t tag_of(const kith_dictionary *dictionary, uint64_t hash) {
    return (uint32_t)(hash >> 32 & ~(dictionary->slot_count - 1));
}

/* -1 for an empty slot. */
static int32_t number_in(const kith_dictionary *dictionary, uint32_t slot) {
    return (int32_t)(slot & (dictionary->slot_count - 1)) - 1;
}

/* The first slot from `at` on that is empty or has the hash's tag. */
static size_t next_candidate(const kith_dictionary *dictionary, uint64_t hash, size_t at) {
    const size_t mask = dictionary->slot_count - 1;
    for (;; at++) {
        const uint32_t slot = dictionary->slots[at & mask];
        if (slot == 0 || (slot & ~mask) == tag_of(dictionary, hash)) return at & mask;
    }
}

/* The slot from `at` on that holds the text, or else the empty one where it belongs. */
static inline uint32_t *find_slot(const kith_dictionary *dictionary, const char *text,
                                  size_t length, uint64_t hash, size_t at) {
    for (;; at++) {
        at = next_candidate(dictionary, hash, at);
        const int32_t number = number_in(dictionary, dictionary->slots[at]);
        if (number < 0 || (text_length(dictionary, number) == length &&
                           memcmp(kith_dictionary_text(dictionary, number), text, length) == 0))
            return &dictionary->slots[at];
    }
}

static bool double_slots(kith_dictionary *dictionary) {
    const size_t count = dictionary->slot_count ? 2 * dictionary->slot_count : 16;
    uint32_t *slots = KITH_ALLOCATE(uint32_t, count);
    if (!slots) return false;
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (int32_t i = 0; i < dictionary->count; i++) {
        const char *text = kith_dictionary_text(dictionary, i);
        const size_t length = text_length(dictionary, i);
        const uint64_t hash = XXH3_64bits(text, length);
        *find_slot(dictionary, text, length, hash, hash) =
            tag_of(dictionary, hash) | (uint32_t)(i + 1);
    }
    return true;
}

int32_t kith_dictionary_add(kith_dictionary *dictionary, const char *text, size_t length) {
    const size_t count = (size_t)dictionary->count;
    if (2 * count >= dictionary->slot_count && !double_slots(dictionary)) return -1;
    const uint64_t hash = XXH3_64bits(text, length);
    uint32_t *slot = find_slot(dictionary, text, length, hash, hash);
    if (*slot) return number_in(dictionary, *slot);

    size_t *starts =
        kith_grow(dictionary->starts, &dictionary->start_capacity, count + 2, sizeof *starts);
    if (!starts) return -1;
    dictionary->starts = starts;
    starts[count] = dictionary->texts.length;
    if (!kith_buffer_add(&dictionary->texts, text, length)) return -1;
    starts[count + 1] = ++dictionary->texts.length;
    *slot = tag_of(dictionary, hash) | (uint32_t)++dictionary->count;
    return dictionary->count - 1;
}

int32_t kith_dictionary_find(const kith_dictionary *dictionary, const char *text, size_t length) {
    if (dictionary->count == 0) return -1;
    const uint64_t hash = XXH3_64bits(text, length);
    return number_in(dictionary, *find_slot(dictionary, text, length, hash, hash));
}

void kith_dictionary_find_batch(const kith_dictionary *dictionary, const kith_substring *texts,
                                int32_t count, int32_t *numbers) {
    const size_t mask = dictionary->slot_count - 1;
    uint64_t hashes[KITH_LOOKUP_BATCH];
    size_t places[KITH_LOOKUP_BATCH];
    for (int32_t i = 0; i < count; i++) {
        hashes[i] = XXH3_64bits(texts[i].text, texts[i].length);
        __builtin_prefetch(&dictionary->slots[hashes[i] & mask]);
    }
    for (int32_t i = 0; i < count; i++) {
        places[i] = next_candidate(dictionary, hashes[i], hashes[i]);
        numbers[i] = (int32_t)kith_max(number_in(dictionary, dictionary->slots[places[i]]), 0);
        __builtin_prefetch(&dictionary->starts[numbers[i]]);
        __builtin_prefetch(&dictionary->starts[numbers[i] + 1]);
    }
    for (int32_t i = 0; i < count; i++) {
        const char *text = kith_dictionary_text(dictionary, numbers[i]);
        __builtin_prefetch(text);
        __builtin_prefetch(text + MEMCMP_REACH);
    }
    for (int32_t i = 0; i < count; i++)
        numbers[i] = number_in(dictionary, *find_slot(dictionary, texts[i].text, texts[i].length,
                                                      hashes[i], places[i]));
}

bool kith_mark_listed(const kith_dictionary *dictionary, const char *list, bool *marks,
                      kith_substring *unknown) {
    const bool whole = kith_dictionary_find(dictionary, list, strlen(list)) >= 0;
    for (const char *at = list; at;) {
        const char *text = at, *comma = whole ? NULL : strchr(at, ',');
        size_t length = comma ? (size_t)(comma - at) : strlen(at);
        if (!whole) length = kith_trim(&text, length);
        const int32_t number = kith_dictionary_find(dictionary, text, length);
        *unknown = (kith_substring){text, length};
        if (number < 0) return false;
        marks[number] = true;
        at = comma ? comma + 1 : NULL;
    }
    return true;
}

void kith_dictionary_free(kith_dictionary *dictionary) {
    free(dictionary->texts.bytes);
    free(dictionary->starts);
    free(dictionary->slots);
    *dictionary = (kith_dictionary){0};
}
