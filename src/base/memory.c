#include "base/memory.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { HUGE_PAGE = 2 << 20 };

/* One cache line, followed by the caller's memory. */
struct kith_arena_block {
    struct kith_arena_block *older;
};

static void *allocate_with_header(size_t header, size_t count, size_t size) {
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > PTRDIFF_MAX / 2) return NULL;
    bytes += header;
    void *memory = NULL;
    const bool huge = bytes >= HUGE_PAGE;
    if (posix_memalign(&memory, huge ? HUGE_PAGE : KITH_CACHE_LINE, bytes ? bytes : 1) != 0)
        return NULL;
    /* Graphs read rows at random, and small pages would miss the address cache at every one. */
    if (huge) madvise(memory, bytes, MADV_HUGEPAGE);
    return memset(memory, 0, bytes);
}

void *kith_allocate(size_t count, size_t size) {
    return allocate_with_header(0, count, size);
}

void *kith_grow(void *items, size_t *capacity, size_t needed, size_t size) {
    if (items && needed <= *capacity) return items;
    size_t larger = *capacity < 16 ? 16 : *capacity + *capacity / 2;
    if (larger < needed) larger = needed;
    void *moved = reallocarray(items, larger, size);
    if (moved) *capacity = larger;
    return moved;
}

void *kith_arena_allocate(kith_arena *arena, size_t count, size_t size) {
    struct kith_arena_block *block = allocate_with_header(KITH_CACHE_LINE, count, size);
    if (!block) {
        arena->failed = true;
        return NULL;
    }
    block->older = arena->newest;
    arena->newest = block;
    return (char *)block + KITH_CACHE_LINE;
}

char *kith_arena_format(kith_arena *arena, const char *format, ...) {
    va_list measuring, writing;
    va_start(measuring, format);
    va_copy(writing, measuring);
    const size_t size = (size_t)vsnprintf(NULL, 0, format, measuring) + 1;
    char *text = KITH_NEW(arena, char, size);
    if (text) vsnprintf(text, size, format, writing);
    va_end(writing);
    va_end(measuring);
    return text;
}

void kith_arena_free(kith_arena *arena) {
    while (arena->newest) {
        struct kith_arena_block *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->failed = false;
}
