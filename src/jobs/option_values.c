/* An option's value: from its text to its field, and from there to JSON. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/numbers.h"
#include "io/json.h"
#include "jobs/option_entry.h"

static kith_status check_choice(const kith_option_info *option, const char *value,
                                kith_error *error) {
    char choices[512] = "";
    const char *choice;
    for (int i = 0; (choice = kith_option_choice_at(option, i, NULL)); i++) {
        if (strcmp(choice, value) == 0) return KITH_OK;
        const size_t used = strlen(choices);
        snprintf(choices + used, sizeof choices - used, "%s'%s'", i ? ", " : "", choice);
    }
    if (!choices[0]) return KITH_OK;
    return kith_fail(error, KITH_ERR_USAGE, "--%s cannot be '%s'; choose from %s", option->name,
                     value, choices);
}

static kith_status parse_number(const kith_option_entry *entry, const char *value, void *field,
                                kith_error *error) {
    char *end;
    const double number = strtod(value, &end);
    const bool readable = end != value && *end == '\0';
    if (entry->info.kind == KITH_OPTION_REAL) {
        if (!readable || !(number > entry->low && number < entry->high))
            return kith_fail(error, KITH_ERR_USAGE,
                             "--%s is '%s'; give a number above %g and below %g", entry->info.name,
                             value, entry->low, entry->high);
        *(double *)field = number;
    } else {
        if (!readable || number != floor(number) || number < entry->low || number > entry->high)
            return kith_fail(error, KITH_ERR_USAGE,
                             "--%s is '%s'; give a whole number from %.0f to %.0f",
                             entry->info.name, value, entry->low, entry->high);
        *(int32_t *)field = number == 0 ? entry->zero : (int32_t)number;
    }
    return KITH_OK;
}

kith_status kith_strings_append(kith_strings *list, const char *text, kith_arena *arena,
                                kith_error *error) {
    /* The array doubles whenever its count reaches a power of two. */
    const char **items = (const char **)list->items;
    if ((list->count & (list->count - 1)) == 0) {
        items = KITH_NEW(arena, const char *, kith_max(1, 2 * (int64_t)list->count));
        for (int32_t i = 0; items && i < list->count; i++) items[i] = list->items[i];
    }
    const char *copy = kith_arena_format(arena, "%s", text);
    if (!items || !copy) return kith_out_of_memory(error);
    items[list->count] = copy;
    *list = (kith_strings){list->count + 1, items};
    return KITH_OK;
}

static kith_status store_value(kith_options *options, const kith_option_info *option,
                               const char *value, kith_arena *arena, kith_error *error) {
    const kith_option_entry *entry = kith_entry_of(option);
    void *field = (char *)options + entry->field;
    if (entry->info.kind == KITH_OPTION_FLAG) {
        if (value && strcmp(value, "true") != 0 && strcmp(value, "false") != 0)
            return kith_fail(error, KITH_ERR_USAGE, "--%s is '%s'; give true or false",
                             option->name, value);
        *(bool *)field = !value || strcmp(value, "true") == 0;
        return KITH_OK;
    }
    /* The column of row names that R writes has an empty name. */
    if (!value || (!*value && field != &options->id))
        return kith_fail(error, KITH_ERR_USAGE, "--%s needs a value", option->name);
    if (entry->info.kind == KITH_OPTION_INTEGER || entry->info.kind == KITH_OPTION_REAL)
        return parse_number(entry, value, field, error);
    if (entry->info.kind == KITH_OPTION_LIST)
        return kith_strings_append(field, value, arena, error);

    const char *copy = kith_arena_format(arena, "%s", value);
    if (!copy) return kith_out_of_memory(error);
    *(const char **)field = copy;
    return KITH_OK;
}

kith_status kith_option_set(kith_options *options, const kith_option_info *option,
                            const char *value, kith_arena *arena, kith_error *error) {
    /* A list is checked once it is split. */
    if (value && option->kind != KITH_OPTION_LIST) KITH_TRY(check_choice(option, value, error));
    return store_value(options, option, value, arena, error);
}

kith_status kith_options_start(kith_options *options, unsigned sets, kith_arena *arena,
                               kith_error *error) {
    *options = (kith_options){0};
    const kith_option_info *option;
    for (int i = 0; (option = kith_option_at(sets, i)); i++)
        if (option->fallback)
            KITH_TRY(store_value(options, option, option->fallback, arena, error));
    return KITH_OK;
}

static json_t *list_json(const kith_strings *list) {
    json_t *array = json_array();
    for (int32_t i = 0; i < list->count; i++) {
        if (json_array_append_new(array, kith_json_text(list->items[i])) == 0) continue;
        json_decref(array);
        return NULL;
    }
    return array;
}

/* null for an option without a value. */
static json_t *value_json(const kith_option_entry *entry, const void *field) {
    switch (entry->info.kind) {
    case KITH_OPTION_FLAG:
        return json_boolean(*(const bool *)field);
    case KITH_OPTION_INTEGER:
        if (entry->zero && *(const int32_t *)field == entry->zero) return json_integer(0);
        return *(const int32_t *)field || entry->info.fallback
                   ? json_integer(*(const int32_t *)field)
                   : json_null();
    case KITH_OPTION_REAL:
        return *(const double *)field != 0 ? json_real(*(const double *)field) : json_null();
    case KITH_OPTION_TEXT:
        return kith_json_text(*(const char *const *)field);
    default:
        return ((const kith_strings *)field)->count ? list_json(field) : json_null();
    }
}

json_t *kith_options_json(const kith_options *options, unsigned sets) {
    json_t *object = json_object();
    const kith_option_info *option;
    for (int i = 0; (option = kith_option_at(sets, i)); i++) {
        const kith_option_entry *entry = kith_entry_of(option);
        json_t *value = value_json(entry, (const char *)options + entry->field);
        if (json_is_null(value) || json_object_set_new(object, option->name, value) == 0) continue;
        json_decref(object);
        return NULL;
    }
    return object;
}
