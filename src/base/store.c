#include "base/store.h"

#include <string.h>

size_t kith_item_size(kith_item_type type) {
    static const size_t sizes[] = {
        [KITH_BYTES] = 1, [KITH_INT32] = 4, [KITH_INT64] = 8, [KITH_FLOAT] = 4, [KITH_DOUBLE] = 8};
    return sizes[type];
}

void *kith_store_add(kith_store *store, const char *name, kith_item_type type, int64_t count) {
    kith_array *array = KITH_NEW(&store->arena, kith_array, 1);
    const char *own_name = kith_arena_format(&store->arena, "%s", name);
    void *items = kith_arena_allocate(&store->arena, (size_t)count, kith_item_size(type));
    if (!array || !own_name || !items) return NULL;
    *array = (kith_array){.name = own_name, .type = type, .count = count, .items = items};
    *(store->last ? &store->last->next : &store->first) = array;
    store->last = array;
    return items;
}

kith_matrix kith_store_add_matrix(kith_store *store, const char *name, int32_t rows,
                                  int32_t columns) {
    const int32_t stride = kith_padded(columns);
    float *values = kith_store_add(store, name, KITH_FLOAT, (int64_t)rows * stride);
    return (kith_matrix){rows, columns, stride, values};
}

const kith_array *kith_store_find(const kith_store *store, const char *name, kith_item_type type) {
    for (const kith_array *array = store->first; array; array = array->next)
        if (array->type == type && strcmp(array->name, name) == 0) return array;
    return NULL;
}

void *kith_store_get(const kith_store *store, const char *name, kith_item_type type,
                     int64_t count) {
    const kith_array *array = kith_store_find(store, name, type);
    return array && array->count == count ? array->items : NULL;
}

kith_matrix kith_store_get_matrix(const kith_store *store, const char *name, int32_t rows,
                                  int32_t columns) {
    const int32_t stride = kith_padded(columns);
    float *values = kith_store_get(store, name, KITH_FLOAT, (int64_t)rows * stride);
    return (kith_matrix){rows, columns, stride, values};
}

void kith_store_free(kith_store *store) {
    kith_arena_free(&store->arena);
    *store = (kith_store){0};
}
