/* Named arrays. Whatever is learned from a cohort lives in a store, so that one piece of code can
 * save and load all of it. A store may come from a file: readers check every shape and index. */
#ifndef KITH_BASE_STORE_H
#define KITH_BASE_STORE_H

#include <stdint.h>

#include "base/matrix.h"
#include "base/memory.h"

typedef enum { KITH_BYTES, KITH_INT32, KITH_INT64, KITH_FLOAT, KITH_DOUBLE } kith_item_type;

typedef struct kith_array {
    const char *name;
    kith_item_type type;
    int64_t count;
    void *items;
    struct kith_array *next;
} kith_array;

/* Start from {0}. Arrays are listed in the order they were added. */
typedef struct {
    kith_arena arena;
    kith_array *first, *last;
} kith_store;

size_t kith_item_size(kith_item_type type);

/* Adds an array of zeros and returns its items, or NULL with store->arena.failed set. */
void *kith_store_add(kith_store *store, const char *name, kith_item_type type, int64_t count);
kith_matrix kith_store_add_matrix(kith_store *store, const char *name, int32_t rows,
                                  int32_t columns);

/* NULL if there is no such array of that type. */
const kith_array *kith_store_find(const kith_store *store, const char *name, kith_item_type type);

/* The items (or the matrix's values) are NULL unless the array has exactly this type and size. */
void *kith_store_get(const kith_store *store, const char *name, kith_item_type type, int64_t count);
kith_matrix kith_store_get_matrix(const kith_store *store, const char *name, int32_t rows,
                                  int32_t columns);

/* Leaves the store empty and ready for use. */
void kith_store_free(kith_store *store);

#endif
