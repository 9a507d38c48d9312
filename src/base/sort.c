#include "base/sort.h"

/* A radix sort. After its four passes the words are back where they began. */
void kith_sort_keyed(int32_t count, uint64_t *words, uint64_t *spare) {
    for (int shift = 32; shift < 64; shift += 8) {
        int32_t starts[257] = {0};
        for (int32_t i = 0; i < count; i++) starts[(words[i] >> shift & 255) + 1]++;
        for (int digit = 0; digit < 256; digit++) starts[digit + 1] += starts[digit];
        for (int32_t i = 0; i < count; i++) spare[starts[words[i] >> shift & 255]++] = words[i];
        uint64_t *sorted = spare;
        spare = words;
        words = sorted;
    }
}
