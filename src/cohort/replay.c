/* Saves a cohort's encoding, and gives new rows the same one. The arrays are:
 *
 * - encoding.shape, int32: whether class 1 is the positive one; the number of classes; then each
 *   column's number of categories, which is 0 for numbers.
 * - encoding.texts, bytes: the class names; then each column's name, description and categories.
 *   Each ends in a NUL.
 * - encoding.codes, double: the number behind each class, then each category, or NaN.
 * - encoding.label, bytes: what the classes are of, for the pages' titles. It may be absent.
 */
#include <stdlib.h>

#include "base/error.h"
#include "cohort/features.h"
#include "cohort/patients.h"
#include "cohort/profile.h"
#include "io/limits.h"

enum { HAS_POSITIVE, CLASS_COUNT, FIRST_COLUMN };

typedef struct {
    kith_buffer shape, texts, codes;
} encoding;

static bool put_count(encoding *self, int32_t count) {
    return kith_buffer_add(&self->shape, &count, sizeof count);
}

static bool put_text(encoding *self, const char *text) {
    return kith_buffer_add(&self->texts, text, strlen(text) + 1);
}

static bool put_categories(encoding *self, const char *const *names, const double *codes,
                           int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (!put_text(self, names[i])) return false;
    return put_count(self, count) &&
           kith_buffer_add(&self->codes, codes, (size_t)count * sizeof *codes);
}

static bool store_buffer(kith_store *store, const char *name, kith_item_type type,
                         const kith_buffer *buffer) {
    void *items =
        kith_store_add(store, name, type, (int64_t)(buffer->length / kith_item_size(type)));
    if (items && buffer->length > 0) memcpy(items, buffer->bytes, buffer->length);
    return items != NULL;
}

kith_status kith_cohort_save(const kith_cohort *cohort, kith_store *store, kith_error *error) {
    encoding self = {0};
    bool saved =
        put_count(&self, cohort->has_positive) &&
        put_categories(&self, cohort->class_names, cohort->class_codes, cohort->class_count);
    for (int32_t c = 0; c < cohort->column_count && saved; c++) {
        const kith_cohort_column *column = &cohort->columns[c];
        if (column->dropped) continue;
        saved = put_text(&self, column->name) &&
                put_text(&self, column->description ? column->description : "") &&
                put_categories(&self, column->categories, column->codes, column->category_count);
    }
    if (cohort->label) {
        const kith_buffer label = {.bytes = (char *)cohort->label, .length = strlen(cohort->label)};
        saved = saved && store_buffer(store, "encoding.label", KITH_BYTES, &label);
    }
    saved = saved && store_buffer(store, "encoding.shape", KITH_INT32, &self.shape) &&
            store_buffer(store, "encoding.texts", KITH_BYTES, &self.texts) &&
            store_buffer(store, "encoding.codes", KITH_DOUBLE, &self.codes);
    free(self.shape.bytes);
    free(self.texts.bytes);
    free(self.codes.bytes);
    return saved ? KITH_OK : kith_out_of_memory(error);
}

/* Whether the three arrays fit each other, so that reading them needs no further check. */
static bool is_sound(const kith_array *shape, const kith_array *texts, const kith_array *codes) {
    if (!shape || !texts || !codes || shape->count < FIRST_COLUMN ||
        shape->count > FIRST_COLUMN + KITH_MAX_COLUMNS)
        return false;
    const int32_t *counts = shape->items;
    if (counts[HAS_POSITIVE] && counts[CLASS_COUNT] != 2) return false;
    int64_t categories = 0, text_count = 0;
    for (int64_t i = CLASS_COUNT; i < shape->count; i++) {
        if (counts[i] < 0 || counts[i] > KITH_MAX_CATEGORIES) return false;
        categories += counts[i];
    }
    for (const char *at = texts->items, *end = at + texts->count; at < end; at++, text_count++) {
        at += kith_valid_length(at, (size_t)(end - at));
        if (at == end || *at) return false;
    }
    return codes->count == categories &&
           text_count == categories + 2 * (shape->count - FIRST_COLUMN);
}

typedef struct {
    const char *text;
    double *codes;
} cursor;

static const char *take_text(cursor *at) {
    const char *text = at->text;
    at->text += strlen(text) + 1;
    return text;
}

static const char **take_categories(cursor *at, int32_t count, double **codes, kith_arena *arena) {
    const char **names = KITH_NEW(arena, const char *, count);
    for (int32_t i = 0; names && i < count; i++) names[i] = take_text(at);
    *codes = at->codes;
    at->codes += count;
    return names;
}

static void *copy_items(kith_arena *arena, const kith_array *array) {
    const size_t size = kith_item_size(array->type);
    void *copy = kith_arena_allocate(arena, (size_t)array->count, size);
    return copy ? memcpy(copy, array->items, (size_t)array->count * size) : NULL;
}

kith_status kith_cohort_restore(const kith_store *store, kith_cohort *cohort, kith_error *error) {
    const kith_array *shape = kith_store_find(store, "encoding.shape", KITH_INT32);
    const kith_array *texts = kith_store_find(store, "encoding.texts", KITH_BYTES);
    const kith_array *codes = kith_store_find(store, "encoding.codes", KITH_DOUBLE);
    if (!is_sound(shape, texts, codes))
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model's list of columns is damaged. Fit it again");
    const int32_t *counts = shape->items;
    kith_arena *arena = &cohort->arena;
    cursor at = {copy_items(arena, texts), copy_items(arena, codes)};
    cohort->columns = KITH_NEW(arena, kith_cohort_column, shape->count - FIRST_COLUMN);
    if (arena->failed) return kith_out_of_memory(error);

    const kith_array *label = kith_store_find(store, "encoding.label", KITH_BYTES);
    if (label)
        cohort->label = kith_arena_format(
            arena, "%.*s", (int)kith_valid_length(label->items, (size_t)label->count),
            (const char *)label->items);
    cohort->replayed = true;
    cohort->has_positive = counts[HAS_POSITIVE] != 0;
    cohort->class_count = counts[CLASS_COUNT];
    cohort->class_names = take_categories(&at, cohort->class_count, &cohort->class_codes, arena);
    cohort->column_count = (int32_t)shape->count - FIRST_COLUMN;
    cohort->columns_replaced = cohort->column_count == 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        kith_cohort_column *column = &cohort->columns[c];
        column->name = take_text(&at);
        const char *description = take_text(&at);
        column->description = description[0] ? description : NULL;
        column->category_count = counts[FIRST_COLUMN + c];
        column->type = column->category_count ? KITH_TYPE_CATEGORY : KITH_TYPE_NUMBER;
        column->categories = take_categories(&at, column->category_count, &column->codes, arena);
        column->minimum = column->maximum = NAN;
    }
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

/* Gives each saved column the table's column of that name, or -1. Exact names go first, so that
 * where the fit had both "b" and "B", one does not stand in for the other. */
static kith_status find_sources(const kith_table *table, kith_cohort *cohort, int32_t *sources,
                                kith_error *error) {
    bool *taken = KITH_NEW(&cohort->arena, bool, table->column_count);
    kith_dictionary names = {0};
    for (int32_t c = 0; taken && c < table->column_count; c++)
        if (kith_dictionary_add(&names, table->columns[c].name, strlen(table->columns[c].name)) < 0)
            taken = NULL;
    for (int32_t c = 0; taken && c < cohort->column_count; c++) {
        const char *name = cohort->columns[c].name;
        sources[c] = kith_dictionary_find(&names, name, strlen(name));
        if (sources[c] >= 0 && taken[sources[c]]) sources[c] = -1;
        if (sources[c] >= 0) taken[sources[c]] = true;
    }
    kith_dictionary_free(&names);
    if (!taken) return kith_out_of_memory(error);
    for (int32_t c = 0; c < cohort->column_count; c++) {
        if (sources[c] >= 0) continue;
        KITH_TRY(kith_table_lookup(table, cohort->columns[c].name, &sources[c], error));
        if (sources[c] >= 0 && taken[sources[c]]) sources[c] = -1;
        if (sources[c] >= 0) taken[sources[c]] = true;
    }
    return KITH_OK;
}

static kith_status match_columns(const kith_table *table, const kith_cohort_column *totals,
                                 kith_cohort *cohort, int32_t *sources, kith_error *error) {
    KITH_TRY(find_sources(table, cohort, sources, error));
    int32_t present = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        kith_cohort_column *column = &cohort->columns[c];
        column->absent = sources[c] < 0;
        present += !column->absent;
        if (column->absent) {
            column->missing = cohort->rows;
            KITH_NOTE(cohort, "column '%s' is absent, and is read as missing",
                      kith_show(column->name).text);
        } else if (column->type == KITH_TYPE_NUMBER) {
            const kith_slice slice = kith_kept_cells(table, cohort, sources[c]);
            const kith_tally tally = kith_tally_cells(slice);
            KITH_TRY(kith_require_numbers(slice, &tally, error));
            kith_describe_numbers(&tally, column);
            if (totals) column->censored = totals[c].censored;
            kith_note_limits(cohort, column);
        }
    }
    if (present > 0 || cohort->columns_replaced) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "%s has none of the model's columns, such as '%s'",
                     table->sources->name, kith_show(cohort->columns[0].name).text);
}

kith_status kith_cohort_replay_patients(const kith_table *table, const kith_cohort_options *options,
                                        const kith_store *store, kith_cohort *cohort,
                                        kith_error *error) {
    const kith_cohort_options own = {.label = options->label,
                                     .id = options->id,
                                     .group = options->group,
                                     .compare = options->compare,
                                     .positive = options->positive,
                                     .exclude = options->exclude,
                                     .excluded = options->excluded,
                                     .by = options->by,
                                     .roles_only = options->roles_only,
                                     .labels_optional = true};
    kith_roles roles;
    KITH_TRY(kith_cohort_restore(store, cohort, error));
    KITH_TRY(kith_choose_patients(table, &own, cohort, &roles, error));
    return own.label ? kith_read_known_classes(table, &own, cohort, error) : KITH_OK;
}

kith_status kith_cohort_replay(kith_table *table, const kith_cohort_options *options,
                               const kith_store *store, kith_cohort *cohort,
                               const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(kith_cohort_replay_patients(table, options, store, cohort, error));
    if (cohort->rows == 0) return KITH_OK; /* a part whose rows are all excluded */
    int32_t *sources = KITH_NEW(&cohort->arena, int32_t, cohort->column_count);
    if (!sources) return kith_out_of_memory(error);
    KITH_TRY(match_columns(table, options->totals, cohort, sources, error));
    KITH_TRY(kith_build_features(table, sources, cohort, monitor, error));
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}
