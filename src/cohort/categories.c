#include "cohort/categories.h"

#include <stdlib.h>

/* One way of writing a category. */
typedef struct {
    int32_t category, size, first;
} spelling;

typedef struct {
    kith_dictionary texts, keys;
    spelling *spellings; /* one for each text */
    size_t capacity;
} census;

static int32_t add_key(kith_dictionary *keys, const char *text) {
    char *key = kith_fold_value(text);
    const int32_t number = key ? kith_dictionary_add(keys, key, strlen(key)) : -1;
    free(key);
    return number;
}

/* Counts the cell under its spelling, and returns its category; -1 when out of memory. */
static int32_t count_cell(census *self, kith_slice slice, int32_t i) {
    kith_spelling room;
    const char *text = kith_cell_text(kith_slice_column(slice), slice.rows[i], &room);
    const int32_t known = self->texts.count;
    const int32_t number = kith_dictionary_add(&self->texts, text, strlen(text));
    if (number < 0) return -1;
    if (number == known) {
        spelling *grown =
            kith_grow(self->spellings, &self->capacity, (size_t)known + 1, sizeof *grown);
        if (!grown) return -1;
        self->spellings = grown;
        grown[number] = (spelling){.category = add_key(&self->keys, text), .first = i};
    }
    self->spellings[number].size++;
    return self->spellings[number].category;
}

static int compare_categories(const void *left, const void *right) {
    const kith_category *a = left, *b = right;
    if (a->is_number != b->is_number) return a->is_number ? -1 : 1;
    if (a->is_number && a->code != b->code) return a->code < b->code ? -1 : 1;
    return strcmp(a->key, b->key);
}

static bool describe(const census *self, kith_slice slice, kith_categories *categories) {
    kith_arena *arena = &categories->arena;
    kith_category *items = categories->items = KITH_NEW(arena, kith_category, categories->count);
    int32_t *commonest = KITH_NEW(arena, int32_t, categories->count);
    char *texts = KITH_NEW(arena, char, self->texts.texts.length);
    char *keys = KITH_NEW(arena, char, self->keys.texts.length);
    if (arena->failed) return false;
    if (!self->texts.texts.bytes || !self->keys.texts.bytes) return true; /* no category */
    memcpy(texts, self->texts.texts.bytes, self->texts.texts.length);
    memcpy(keys, self->keys.texts.bytes, self->keys.texts.length);

    for (int32_t s = 0; s < self->texts.count; s++) {
        const spelling way = self->spellings[s];
        const char *text = texts + self->texts.starts[s];
        kith_category *item = &items[way.category];
        if (item->size == 0) {
            const kith_meaning cell = kith_cell(kith_slice_column(slice), slice.rows[way.first]);
            const bool is_number = cell.kind == KITH_CELL_NUMBER;
            *item = (kith_category){
                .key = keys + self->keys.starts[way.category],
                .code = cell.kind == KITH_CELL_BELOW || cell.kind == KITH_CELL_ABOVE ? NAN
                                                                                     : cell.number,
                .is_number = is_number,
                .first_row = slice.rows[way.first]};
        }
        item->size += way.size;
        item->other_spelling = way.size > commonest[way.category] ? item->name : text;
        if (way.size > commonest[way.category]) {
            item->name = text;
            commonest[way.category] = way.size;
        }
    }
    qsort(items, (size_t)categories->count, sizeof *items, compare_categories);

    int32_t *sorted_place = commonest;
    for (int32_t i = 0; i < categories->count; i++)
        sorted_place[kith_dictionary_find(&self->keys, items[i].key, strlen(items[i].key))] = i;
    for (int32_t i = 0; i < slice.count; i++)
        if (categories->of_row[i] >= 0) categories->of_row[i] = sorted_place[categories->of_row[i]];
    return true;
}

bool kith_find_categories(kith_slice slice, uint32_t missing_kinds, int32_t most,
                          kith_categories *categories) {
    census self = {0};
    int32_t *of_row = categories->of_row = KITH_NEW(&categories->arena, int32_t, slice.count);
    bool found = of_row != NULL;
    missing_kinds |= KITH_KIND(MISSING);
    for (int32_t i = 0; found && i < slice.count && self.keys.count <= most; i++) {
        of_row[i] = -1;
        if (missing_kinds >> kith_cell(kith_slice_column(slice), slice.rows[i]).kind & 1) continue;
        of_row[i] = count_cell(&self, slice, i);
        found = of_row[i] >= 0;
    }
    categories->count = self.keys.count;
    if (found && categories->count <= most) found = describe(&self, slice, categories);
    kith_dictionary_free(&self.texts);
    kith_dictionary_free(&self.keys);
    free(self.spellings);
    return found;
}

int32_t *kith_match_categories(kith_categories *categories, const char *const *names,
                               const double *codes, int32_t count) {
    int32_t *places = KITH_NEW(&categories->arena, int32_t, categories->count);
    kith_dictionary keys = {0};
    for (int32_t i = 0; places && i < count; i++)
        if (add_key(&keys, names[i]) < 0) places = NULL;
    for (int32_t c = 0; places && c < categories->count; c++) {
        const kith_category *item = &categories->items[c];
        places[c] = kith_dictionary_find(&keys, item->key, strlen(item->key));
        /* Two value labels that differ are two things, whatever their codes. */
        for (int32_t i = 0; i < count && places[c] < 0; i++)
            if (codes[i] == item->code &&
                (item->is_number || !isnan(kith_lone_number(names[i], strlen(names[i])))))
                places[c] = i;
    }
    kith_dictionary_free(&keys);
    return places;
}
