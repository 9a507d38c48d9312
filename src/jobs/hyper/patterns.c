#include "jobs/hyper/patterns.h"

#include "hyper/search.h"

static int32_t *add_open(kith_tuples *patterns) {
    int32_t *pattern = kith_tuple(patterns, patterns->count++);
    for (int32_t c = 0; c < patterns->arity; c++) pattern[c] = KITH_OPEN;
    return pattern;
}

static kith_status read_completion(const kith_known_tuples *known, const char *text,
                                   kith_rows *fields, int32_t *pattern, kith_error *error) {
    const int32_t arity = known->list.arity, count = kith_split_tuple(text, fields);
    if (fields->failed) return kith_out_of_memory(error);
    int32_t open = 0;
    for (int32_t c = 0; count == arity && c < arity; c++) {
        const kith_raw_cell id = kith_rows_cell(fields, 0, c);
        if (kith_is_one_of(id.text, "?"))
            open++;
        else if ((pattern[c] = kith_node_of_id(known, c, (kith_substring){id.text, id.length})) < 0)
            return kith_fail(error, KITH_ERR_USAGE, "--complete names '%s', which is no id in '%s'",
                             kith_show(id.text).text, kith_show(known->names[c]).text);
    }
    if (open > 0) return KITH_OK;
    return kith_fail(error, KITH_ERR_USAGE,
                     "--complete is '%s'; give %d ids with commas between, ? for the open one, and "
                     "double quotes around one that holds a comma",
                     kith_show(text).text, arity);
}

/* The number of nodes that "id" or "column:id" could mean, and one of them. */
static int32_t find_meanings(const kith_known_tuples *known, kith_substring id, int32_t *node) {
    int32_t count = 0;
    for (int32_t c = 0; c < known->list.arity; c++) {
        const size_t prefix = strlen(known->names[c]) + 1;
        const bool named = id.length > prefix && id.text[prefix - 1] == ':' &&
                           strncmp(id.text, known->names[c], prefix - 1) == 0;
        int32_t found =
            named
                ? kith_node_of_id(known, c, (kith_substring){id.text + prefix, id.length - prefix})
                : -1;
        if (found < 0) found = kith_node_of_id(known, c, id);
        if (found >= 0) *node = found;
        count += found >= 0;
    }
    return count;
}

/* An id may hold commas itself, so the whole list is tried first. */
static kith_status read_origins(const kith_known_tuples *known, const char *list,
                                kith_tuples *patterns, kith_error *error) {
    int32_t node = 0;
    const bool whole = find_meanings(known, (kith_substring){list, strlen(list)}, &node) > 0;
    for (const char *next = list; next;) {
        const char *comma = whole ? NULL : strchr(next, ',');
        kith_substring id = {next};
        id.length = kith_trim(&id.text, comma ? (size_t)(comma - next) : strlen(next));
        next = comma ? comma + 1 : NULL;
        const int32_t meanings = find_meanings(known, id, &node);
        if (meanings == 0)
            return kith_fail(error, KITH_ERR_USAGE, "--from names '%.*s', and no tuple has that id",
                             (int)id.length, id.text);
        const int32_t column = kith_column_of(&known->graph.ranges, node);
        if (meanings > 1)
            return kith_fail(
                error, KITH_ERR_USAGE,
                "--from names '%.*s', which is an id in %d columns; say which, as in '%s:%.*s'",
                (int)id.length, id.text, meanings, kith_show(known->names[column]).text,
                (int)id.length, id.text);
        add_open(patterns)[column] = node;
    }
    return KITH_OK;
}

kith_status kith_read_patterns(kith_run *run, const kith_known_tuples *known, kith_tuples *out) {
    const kith_strings complete = run->options->complete, from = run->options->from;
    int64_t room = 1 + complete.count;
    for (int32_t i = 0; i < from.count; i++) room += (int64_t)strlen(from.items[i]);
    *out = kith_new_tuples(&run->arena, known->list.arity, room);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < from.count; i++)
        KITH_TRY(read_origins(known, from.items[i], out, run->error));
    for (int32_t i = 0; i < complete.count; i++) {
        kith_rows fields = {0};
        const kith_status status =
            read_completion(known, complete.items[i], &fields, add_open(out), run->error);
        kith_rows_free(&fields);
        KITH_TRY(status);
    }
    if (out->count == 0) add_open(out);
    return KITH_OK;
}
