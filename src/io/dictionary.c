#include "io/dictionary.h"

#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

#include "base/memory.h"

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

/* The slot that holds the text, or else the empty one where it belongs. */
static int32_t *find_slot(const kith_dictionary *dictionary, const char *text, size_t length) {
    for (size_t at = XXH3_64bits(text, length);; at++) {
        int32_t *slot = &dictionary->slots[at & (dictionary->slot_count - 1)];
        if (*slot == 0 || (text_length(dictionary, *slot - 1) == length &&
                           memcmp(kith_dictionary_text(dictionary, *slot - 1), text, length) == 0))
            return slot;
    }
}

static bool double_slots(kith_dictionary *dictionary) {
    const size_t count = dictionary->slot_count ? 2 * dictionary->slot_count : 16;
    int32_t *slots = KITH_ALLOCATE(int32_t, count);
    if (!slots) return false;
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = count;
    for (int32_t i = 0; i < dictionary->count; i++)
        *find_slot(dictionary, kith_dictionary_text(dictionary, i), text_length(dictionary, i)) =
            i + 1;
    return true;
}

int32_t kith_dictionary_add(kith_dictionary *dictionary, const char *text, size_t length) {
    const size_t count = (size_t)dictionary->count;
    if (2 * count >= dictionary->slot_count && !double_slots(dictionary)) return -1;
    int32_t *slot = find_slot(dictionary, text, length);
    if (*slot) return *slot - 1;

    size_t *starts =
        kith_grow(dictionary->starts, &dictionary->start_capacity, count + 2, sizeof *starts);
    if (!starts) return -1;
    dictionary->starts = starts;
    starts[count] = dictionary->texts.length;
    if (!kith_buffer_add(&dictionary->texts, text, length)) return -1;
    starts[count + 1] = ++dictionary->texts.length;
    *slot = ++dictionary->count;
    return *slot - 1;
}

int32_t kith_dictionary_find(const kith_dictionary *dictionary, const char *text, size_t length) {
    return dictionary->count ? *find_slot(dictionary, text, length) - 1 : -1;
}

void kith_dictionary_free(kith_dictionary *dictionary) {
    free(dictionary->texts.bytes);
    free(dictionary->starts);
    free(dictionary->slots);
    *dictionary = (kith_dictionary){0};
}
