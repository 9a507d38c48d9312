#include "io/table.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"

void kith_table_free(kith_table *table) {
    for (int32_t c = 0; c < table->column_count; c++) kith_column_free(&table->columns[c]);
    for (int32_t s = 0; s < table->source_count; s++) free(table->sources[s].lines);
    free(table->columns);
    kith_arena_free(&table->arena);
    *table = (kith_table){0};
}

/* Counts the columns that answer to `name`: those that have it exactly or, failing any, those whose
 * heading has its key, if one is given. Gives the last of them, and marks each in `chosen` unless
 * that is NULL. */
static int32_t answer(const kith_table *table, const char *name, const char *key, int32_t *last,
                      bool *chosen) {
    int32_t count = 0;
    for (int pass = 0; pass < (key ? 2 : 1) && count == 0; pass++) {
        for (int32_t c = 0; c < table->column_count; c++) {
            const kith_column *column = &table->columns[c];
            if (pass == 0 ? strcmp(column->name, name) != 0 && strcmp(column->heading, name) != 0
                          : strcmp(column->key, key) != 0)
                continue;
            count++;
            *last = c;
            if (chosen) chosen[c] = true;
        }
    }
    return count;
}

kith_status kith_table_lookup(const kith_table *table, const char *name, int32_t *column,
                              kith_error *error) {
    char *key = kith_fold(name);
    if (!key) return kith_out_of_memory(error);
    if (answer(table, name, key, column, NULL) != 1) *column = -1;
    free(key);
    return KITH_OK;
}

static const char *table_name(const kith_table *table) {
    return table->source_count == 1 ? table->sources->name : "the joined table";
}

static kith_status no_such_column(const kith_table *table, const char *name, const char *option,
                                  kith_error *error) {
    const char *nearest = "";
    int32_t least = INT32_MAX;
    for (int32_t c = 0; c < table->column_count; c++) {
        const int32_t distance = kith_edit_distance(name, table->columns[c].name);
        if (distance >= least) continue;
        least = distance;
        nearest = table->columns[c].name;
    }
    return kith_fail(error, KITH_ERR_INPUT,
                     2 * (size_t)least <= strlen(name) + 1
                         ? "%s: %s has no column '%s'. Did you mean '%s'?"
                         : "%s: %s has no column '%s'. The nearest name is '%s'; `kith check` "
                           "lists them all",
                     option, table_name(table), kith_show(name).text, kith_show(nearest).text);
}

kith_status kith_table_find(const kith_table *table, const char *name, const char *option,
                            int32_t *column, kith_error *error) {
    char *key = kith_fold(name);
    if (!key) return kith_out_of_memory(error);
    const int32_t count = answer(table, name, key, column, NULL);
    free(key);
    if (count == 0) return no_such_column(table, name, option, error);
    if (count == 1) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: %s has %d columns named '%s'. Give each a name of its own", option,
                     table_name(table), count, kith_show(name).text);
}

/* Marks the columns of one name or pattern, and says whether there were any. */
static kith_status select_one(const kith_table *table, const char *name, bool *chosen, bool *found,
                              kith_error *error) {
    char *key = kith_fold(name);
    if (!key) return kith_out_of_memory(error);
    int32_t last;
    *found = answer(table, name, key, &last, chosen) > 0;
    if (!*found && strchr(key, '*')) {
        for (int32_t c = 0; c < table->column_count; c++) {
            const kith_column *column = &table->columns[c];
            if (kith_matches(key, column->key) || kith_matches(name, column->name))
                *found = chosen[c] = true;
        }
    }
    free(key);
    return KITH_OK;
}

/* A name may hold commas itself. So a list that is one column's exact name means that column, and
 * the parts of any other are joined again until they match. */
static kith_status select_list(const kith_table *table, char *list, const char *option,
                               bool *chosen, kith_error *error) {
    int32_t last;
    if (answer(table, list, NULL, &last, chosen) > 0) return KITH_OK;
    while (*(list += strspn(list, ", "))) {
        char *end = list + strcspn(list, ",");
        for (bool found = false;; end += 1 + strcspn(end + 1, ",")) {
            const char after = *end;
            *end = '\0';
            KITH_TRY(select_one(table, list, chosen, &found, error));
            *end = after;
            if (found) break;
            if (after) continue;
            if (!option) {
                end = list + strcspn(list, ",");
                break;
            }
            list[strcspn(list, ",")] = '\0';
            return no_such_column(table, list, option, error);
        }
        list = end;
    }
    return KITH_OK;
}

kith_status kith_table_select(const kith_table *table, kith_strings lists, const char *option,
                              bool *chosen, kith_error *error) {
    kith_arena arena = {0};
    kith_status status = KITH_OK;
    for (int32_t i = 0; i < lists.count && status == KITH_OK; i++) {
        char *list = kith_arena_format(&arena, "%s", lists.items[i]);
        status = list ? select_list(table, list, option, chosen, error) : kith_out_of_memory(error);
    }
    kith_arena_free(&arena);
    return status;
}

static const kith_source *source_of(const kith_table *table, int32_t column, int32_t row) {
    const kith_source *source = &table->sources[table->columns[column].source];
    /* A column that several files share has this row from the first that holds it. */
    while (source->lines && source->lines[row] == 0 &&
           source + 1 < table->sources + table->source_count)
        source++;
    return source;
}

int32_t kith_table_line(const kith_table *table, int32_t column, int32_t row) {
    const kith_source *source = source_of(table, column, row);
    return source->lines ? source->lines[row] : row + 1;
}

kith_place kith_table_place(const kith_table *table, int32_t column, int32_t row) {
    const kith_source *source = source_of(table, column, row);
    kith_place place;
    snprintf(place.text, sizeof place.text, "%.340s, %s %d, column '%s'", source->name,
             source->row_word, kith_table_line(table, column, row),
             kith_show(table->columns[column].name).text);
    return place;
}

kith_status kith_table_bad_id(const kith_table *table, int32_t column, int32_t row, int32_t first,
                              const char *advice, kith_error *error) {
    kith_spelling room;
    const char *id = kith_cell_text(&table->columns[column], row, &room);
    const kith_place place = kith_table_place(table, column, row);
    if (!id[0])
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: the id is empty. Fill it in, or remove the row", place.text);
    if (strstr(id, "E+") && !isnan(kith_lone_number(id, strlen(id))))
        advice = "A spreadsheet has cut these ids short: export them again, as text";
    return kith_fail(error, KITH_ERR_INPUT, "%s: the id '%s' is repeated from %s %d. %s",
                     place.text, kith_show(id).text, source_of(table, column, row)->row_word,
                     kith_table_line(table, column, first), advice);
}
