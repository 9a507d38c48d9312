/* Checked allocation. Sizes that overflow fail like any other allocation. */
#ifndef KITH_BASE_MEMORY_H
#define KITH_BASE_MEMORY_H

#include <stdbool.h>
#include <stddef.h>

enum { KITH_CACHE_LINE = 64 };

/* Zeroed memory on a cache line, or NULL. A count of 0 succeeds. Release it with free(). */
void *kith_allocate(size_t count, size_t size);
#define KITH_ALLOCATE(type, count) ((type *)kith_allocate((size_t)(count), sizeof(type)))

/* Makes a growing array hold at least `needed` items, and returns where it now lies. New items are
 * not zeroed. On failure it returns NULL, and `items` stays valid. Release it with free(). */
void *kith_grow(void *items, size_t *capacity, size_t needed, size_t size);

/* Owns any number of allocations and releases them together. Start from {0}. `failed` stays set
 * after any failure, so a run of allocations needs one check at its end. Not for several threads.
 */
typedef struct {
    struct kith_arena_block *newest;
    bool failed;
} kith_arena;

/* As kith_allocate. */
void *kith_arena_allocate(kith_arena *arena, size_t count, size_t size);
#define KITH_NEW(arena, type, count)                                                               \
    ((type *)kith_arena_allocate((arena), (size_t)(count), sizeof(type)))

/* A formatted string, or NULL. */
char *kith_arena_format(kith_arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Leaves the arena empty and ready for use. */
void kith_arena_free(kith_arena *arena);

#endif
