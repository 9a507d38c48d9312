#include "io/tuple_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

#include "base/numbers.h"
#include "io/edge_reader.h"

/* The first row is kept apart, since only the rows after it show whether it is a header. */
typedef struct {
    kith_edge_reader lines; /* first, so that a pointer to it leads back here */
    const kith_tuple_options *options;
    kith_tuple_list *list;
    kith_rows first;
    int32_t width;                  /* of the first row; 0 before it */
    int64_t first_line;             /* and its place in the file */
    int32_t places[KITH_MAX_ARITY]; /* of the kept columns among the fields */
    bool chosen;                    /* by name or number, so other fields may be anything */
    size_t capacity;
} tuple_reader;

static const char *first_field(const tuple_reader *reader, int32_t place) {
    return kith_rows_cell(&reader->first, 0, place).text;
}

static int32_t find_heading(const tuple_reader *reader, const char *name, size_t length) {
    for (int32_t place = 0; place < reader->width; place++) {
        const char *field = first_field(reader, place);
        if (strlen(field) == length && strncasecmp(field, name, length) == 0) return place;
    }
    return -1;
}

static kith_status keep_field(tuple_reader *reader, int32_t place, kith_error *error) {
    kith_tuple_list *list = reader->list;
    for (int32_t c = 0; c < list->arity; c++)
        if (reader->places[c] == place)
            return kith_fail(error, KITH_ERR_USAGE, "--columns names column %d twice", place + 1);
    if (list->arity == KITH_MAX_ARITY)
        return KITH_FAIL_AT_LINE(&reader->lines, error,
                                 "a tuple has %d columns at most. Choose them with --columns",
                                 KITH_MAX_ARITY);
    reader->places[list->arity++] = place;
    return KITH_OK;
}

static kith_status keep_listed(tuple_reader *reader, const char *names, kith_error *error) {
    for (const char *next = names; next;) {
        const char *name = next, *comma = strchr(name, ',');
        next = comma ? comma + 1 : NULL;
        const size_t length = kith_trim(&name, comma ? (size_t)(comma - name) : strlen(name));
        const bool numbered = length > 0 && strspn(name, "0123456789") == length;
        const long place =
            numbered ? strtol(name, NULL, 10) - 1 : find_heading(reader, name, length);
        if (place < 0 || place >= reader->width)
            return KITH_FAIL_AT_LINE(&reader->lines, error,
                                     "--columns names '%.*s', which is none of these %d columns",
                                     (int)length, name, reader->width);
        reader->lines.had_header |= !numbered;
        KITH_TRY(keep_field(reader, (int32_t)place, error));
    }
    return KITH_OK;
}

static bool find_earlier_names(tuple_reader *reader, const kith_tuple_list *like) {
    for (int32_t c = 0; c < like->arity; c++) {
        const char *name = kith_dictionary_text(&like->names, c);
        if ((reader->places[c] = find_heading(reader, name, strlen(name))) < 0) return false;
    }
    reader->list->arity = like->arity;
    return reader->lines.had_header = true;
}

static kith_status choose_columns(tuple_reader *reader, kith_error *error) {
    const kith_tuple_list *like = reader->options->like;
    const kith_strings wanted = reader->options->columns;
    kith_tuple_list *list = reader->list;
    list->arity = 0;
    reader->lines.had_header = reader->lines.input.given != NULL;
    reader->chosen = like && find_earlier_names(reader, like);
    if (reader->chosen) return KITH_OK;
    reader->chosen = wanted.count > 0 && !(like && like->arity == reader->width);
    for (int32_t i = 0; reader->chosen && i < wanted.count; i++)
        KITH_TRY(keep_listed(reader, wanted.items[i], error));
    /* pandas and R write row numbers under an empty heading. */
    const bool numbers_rows = !*first_field(reader, 0) && reader->width > KITH_MIN_ARITY;
    reader->lines.had_header |= numbers_rows;
    for (int32_t place = numbers_rows; !reader->chosen && place < reader->width; place++)
        KITH_TRY(keep_field(reader, place, error));
    if (like && list->arity != like->arity)
        return KITH_FAIL_AT_LINE(&reader->lines, error,
                                 "it has %d fields, and the known tuples have %d", list->arity,
                                 like->arity);
    if (list->arity >= KITH_MIN_ARITY) return KITH_OK;
    return KITH_FAIL_AT_LINE(&reader->lines, error,
                             "a tuple needs three ids or more, separated by tabs, commas or "
                             "spaces. For pairs, leave out --hyper; before a title, put #");
}

static kith_status read_first(tuple_reader *reader, int32_t count, kith_error *error) {
    kith_rows_clear(&reader->first);
    for (int32_t place = 0; place < count; place++) {
        const kith_substring cell = kith_edge_cell(&reader->lines, place);
        kith_rows_add_text(&reader->first, cell.text, cell.length);
    }
    kith_rows_end_row(&reader->first, 0);
    if (reader->first.failed) return kith_out_of_memory(error);
    reader->width = count;
    reader->first_line = reader->lines.input.line;
    kith_error fault;
    const kith_status status = choose_columns(reader, &fault);
    reader->lines.had_edge = status == KITH_OK;
    if (status == KITH_ERR_USAGE) return kith_fail(error, status, "%s", fault.message);
    return status == KITH_OK ? KITH_OK : kith_doubt_edge_line(&reader->lines, &fault, error);
}

static kith_status add_tuple(tuple_reader *reader, const kith_rows *row, kith_error *error) {
    kith_tuple_list *list = reader->list;
    if (list->count == KITH_MAX_TUPLES)
        return KITH_FAIL_AT_LINE(&reader->lines, error,
                                 "the list has more than kith's limit of %d tuples",
                                 KITH_MAX_TUPLES);
    const size_t used = (size_t)list->count * list->arity;
    int32_t *members =
        kith_grow(list->members, &reader->capacity, used + list->arity, sizeof *members);
    if (!members) return kith_out_of_memory(error);
    list->members = members;
    for (int32_t c = 0; c < list->arity; c++) {
        const kith_raw_cell cell = kith_rows_cell(row, 0, reader->places[c]);
        if (!cell.length)
            return KITH_FAIL_AT_LINE(&reader->lines, error,
                                     "column %d has no id. Fill it in, or remove the row",
                                     reader->places[c] + 1);
        if ((members[used + c] = kith_dictionary_add(&list->ids[c], cell.text, cell.length)) < 0)
            return kith_out_of_memory(error);
    }
    list->count++;
    return KITH_OK;
}

static bool repeats_first(const tuple_reader *reader) {
    for (int32_t c = 0; c < reader->list->arity; c++)
        if (strcmp(first_field(reader, reader->places[c]),
                   kith_edge_field(&reader->lines, reader->places[c])) != 0)
            return false;
    return true;
}

typedef struct {
    kith_first_field items[KITH_MAX_ARITY];
} first_fields;

static first_fields first_fields_of(const tuple_reader *reader) {
    const kith_tuple_list *others = reader->options->like ? reader->options->like : reader->list;
    first_fields fields;
    for (int32_t c = 0; c < reader->list->arity; c++)
        fields.items[c] =
            (kith_first_field){first_field(reader, reader->places[c]), &others->ids[c]};
    return fields;
}

/* As where files were joined end to end. */
static bool repeats_header(const tuple_reader *reader) {
    return !reader->options->like && repeats_first(reader) &&
           (reader->lines.had_header ||
            kith_has_heading_words(first_fields_of(reader).items, reader->list->arity));
}

static kith_status read_fields(kith_edge_reader *lines, int32_t count, kith_error *error) {
    tuple_reader *reader = (tuple_reader *)lines;
    if (!lines->had_edge) return read_first(reader, count, error);
    /* Empty fields at the end are not counted, so without a header a row may be the wider. */
    const bool fits = count == reader->width || (reader->chosen && count > 0 &&
                                                 (count < reader->width || !lines->had_header));
    if (fits) return repeats_header(reader) ? KITH_OK : add_tuple(reader, &lines->fields, error);
    return KITH_FAIL_AT_LINE(
        lines, error, "it has %d field%s, and %s %lld has %d. %s", count, count == 1 ? "" : "s",
        lines->row_word, (long long)reader->first_line, reader->width,
        count < reader->width ? "Fill in the missing id, or remove the row"
                              : "Put quotes around an id that holds the separator");
}

static bool is_known(const kith_dictionary *ids, const char *text) {
    return kith_dictionary_find(ids, text, strlen(text)) >= 0;
}

/* A name that is empty, or that an earlier column has, gets the column's number. */
static bool name_columns(const tuple_reader *reader) {
    kith_tuple_list *list = reader->list;
    for (int32_t c = 0; c < list->arity; c++) {
        const char *heading =
            list->first_line == KITH_FIRST_IS_HEADER ? first_field(reader, reader->places[c]) : "";
        char name[256];
        const int length =
            (int)kith_valid_length(heading, (size_t)kith_min((int64_t)strlen(heading), 200));
        snprintf(name, sizeof name, "%.*s", length, heading);
        for (int32_t number = reader->places[c] + 1; !*name || is_known(&list->names, name);
             number++)
            snprintf(name, sizeof name, "%.*s%d", length ? length : 6, length ? heading : "column",
                     number);
        if (kith_dictionary_add(&list->names, name, strlen(name)) < 0) return false;
    }
    return true;
}

/* Adds the first row, and moves it to the front. */
static kith_status add_first(tuple_reader *reader, kith_error *error) {
    kith_tuple_list *list = reader->list;
    reader->lines.input.line = reader->first_line;
    KITH_TRY(add_tuple(reader, &reader->first, error));
    int32_t first[KITH_MAX_ARITY];
    const size_t row = list->arity * sizeof *first, others = (size_t)(list->count - 1);
    memcpy(first, list->members + others * list->arity, row);
    memmove(list->members + list->arity, list->members, others * row);
    memcpy(list->members, first, row);
    return KITH_OK;
}

static kith_status read_all(tuple_reader *reader, const char *path, const kith_monitor *monitor,
                            kith_error *error) {
    kith_tuple_list *list = reader->list;
    const kith_edge_reader *lines = &reader->lines;
    KITH_TRY(kith_read_edge_file(&reader->lines, path, reader->options->encoding, monitor, error));
    list->hash = lines->edges->hash;
    if (lines->had_edge)
        list->first_line = lines->had_header
                               ? KITH_FIRST_IS_HEADER
                               : kith_judge_first_line(first_fields_of(reader).items, list->arity);
    if (list->first_line != KITH_FIRST_IS_HEADER) {
        KITH_TRY(kith_check_doubted_lines(lines, error));
        if (lines->had_edge) KITH_TRY(add_first(reader, error));
    }
    if (list->count == 0)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it holds no tuples", lines->name);
    return name_columns(reader) ? KITH_OK : kith_out_of_memory(error);
}

kith_status kith_tuple_list_read(const char *path, const kith_tuple_options *options,
                                 kith_tuple_list *list, const kith_monitor *monitor,
                                 kith_error *error) {
    kith_edges none = {0};
    tuple_reader reader = {{kith_read_separated_line, read_fields, .edges = &none}, options, list};
    const kith_status status = read_all(&reader, path, monitor, error);
    kith_rows_free(&reader.first);
    return status;
}

void kith_tuple_list_free(kith_tuple_list *list) {
    for (int32_t c = 0; c < KITH_MAX_ARITY; c++) kith_dictionary_free(&list->ids[c]);
    kith_dictionary_free(&list->names);
    free(list->members);
    *list = (kith_tuple_list){0};
}

int32_t kith_split_tuple(const char *text, kith_rows *fields) {
    kith_edge_reader reader = {.fields = *fields};
    csv_init(&reader.parser, CSV_STRICT | CSV_STRICT_FINI);
    const int32_t count = kith_split_edge_line(&reader, text, strlen(text), ',');
    csv_free(&reader.parser);
    *fields = reader.fields;
    return count;
}
