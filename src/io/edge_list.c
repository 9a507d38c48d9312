#include "io/edge_list.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/cell.h"
#include "io/edge_reader.h"

static const char DIGITS[] = "0123456789";

static bool has_digit(const char *text) {
    return strpbrk(text, DIGITS) != NULL;
}

bool kith_starts_with_heading_word(const char *text) {
    char word[16];
    snprintf(word, sizeof word, "%.*s", (int)strcspn(text, "0123456789_-. "), text);
    return kith_is_one_of(
        word, "source|target|from|to|src|dst|head|tail|start|end|parent|child|id|"
              "node|vertex|u|v|gene|protein|drug|disease|patient|user|item|"
              "citing|cited|sender|receiver|origin|destination|"
              "subject|predicate|object|relation|case|reaction|event|medication|diagnosis|"
              "chemical|compound|indication|condition|symptom|phenotype");
}

bool kith_has_relatives(const kith_dictionary *ids, int32_t first, const char *text) {
    const size_t stem = strcspn(text, DIGITS);
    for (int32_t i = first; text[stem] && i < ids->count; i++)
        if (strncmp(kith_dictionary_text(ids, i), text, stem) == 0 &&
            kith_is_digit(kith_dictionary_text(ids, i)[stem]))
            return true;
    return false;
}

/* For a list whose first two ids stand on the first line and nowhere else. */
static kith_first_line judge_first_line(const kith_dictionary *ids) {
    const char *from = kith_dictionary_text(ids, 0), *to = kith_dictionary_text(ids, 1);
    if (ids->count < 3 || kith_has_relatives(ids, 2, from) || kith_has_relatives(ids, 2, to))
        return KITH_FIRST_IS_EDGE;
    /* The names that pandas gives to unnamed columns. */
    if (strcmp(from, "0") == 0 && strcmp(to, "1") == 0) return KITH_FIRST_IS_HEADER;
    if (kith_starts_with_heading_word(from) && kith_starts_with_heading_word(to))
        return KITH_FIRST_IS_HEADER;
    bool all_numbers = true, all_have_digits = true;
    for (int32_t i = 2; i < ids->count && all_have_digits; i++) {
        all_numbers &= !kith_dictionary_text(ids, i)[strspn(kith_dictionary_text(ids, i), DIGITS)];
        all_have_digits = has_digit(kith_dictionary_text(ids, i));
    }
    if (kith_is_digit(from[0]) || kith_is_digit(to[0])) return KITH_FIRST_IS_EDGE;
    if (all_numbers || (all_have_digits && !has_digit(from) && !has_digit(to)))
        return KITH_FIRST_IS_HEADER;
    return KITH_FIRST_MAY_BE_HEADER;
}

static kith_status add_ids(kith_edge_reader *reader, const kith_substring texts[2], int32_t ends[2],
                           kith_error *error) {
    for (int32_t i = 0; i < 2; i++) {
        if (ends[i] >= 0) continue;
        if (!texts[i].length) return KITH_FAIL_AT_LINE(reader, error, "an id is empty");
        ends[i] = kith_dictionary_add(reader->ids, texts[i].text, texts[i].length);
        if (ends[i] < 0) return kith_out_of_memory(error);
    }
    if (reader->ids->count <= KITH_MAX_NODES) return KITH_OK;
    return KITH_FAIL_AT_LINE(reader, error, "the list has more than kith's limit of %d ids",
                             KITH_MAX_NODES);
}

static bool names_weights(const char *text) {
    return isnan(kith_lone_number(text, strlen(text))) && !kith_is_digit(text[0]) &&
           !kith_is_one_of(text, "na|n/a|nan|null|none|inf");
}

static bool is_known(const kith_dictionary *known, const char *from, const char *to) {
    return known && (kith_dictionary_find(known, from, strlen(from)) >= 0 ||
                     kith_dictionary_find(known, to, strlen(to)) >= 0);
}

static bool is_header(kith_edge_reader *reader, int32_t count) {
    return kith_read_edge_headings(reader, count) ||
           (reader->input.given && reader->input.line == 0) ||
           ((reader->known ? count >= KITH_EDGE_ROLES : count == KITH_EDGE_ROLES) &&
            !reader->had_header &&
            !is_known(reader->known, kith_edge_field(reader, 0), kith_edge_field(reader, 1)) &&
            *kith_edge_field(reader, KITH_EDGE_FROM) &&
            names_weights(kith_edge_field(reader, KITH_EDGE_WEIGHT)));
}

typedef struct {
    kith_edge_reader reader; /* first, so that its callbacks can reach the rest */
    kith_edge_list *list;
} list_reader;

static void keep_heading(kith_edge_list *list, int32_t end, const char *text) {
    const size_t most = (size_t)kith_min((int64_t)strlen(text), sizeof(kith_heading) - 1);
    snprintf(list->headings[end], sizeof(kith_heading), "%.*s", (int)kith_valid_length(text, most),
             text);
}

static kith_status read_fields(kith_edge_reader *reader, int32_t count, kith_error *error) {
    if (count < 2) {
        if (reader->had_edge)
            return KITH_FAIL_AT_LINE(
                reader, error, "an edge needs two ids, separated as those of the first edge are");
        kith_error fault;
        (void)KITH_FAIL_AT_LINE(reader, &fault,
                                "an edge needs two ids, separated by a tab, a comma or spaces");
        return kith_doubt_edge_line(reader, &fault, error);
    }
    if (!reader->had_edge && is_header(reader, count)) {
        reader->had_header = true;
        for (int32_t end = 0; end < 2; end++)
            keep_heading(((list_reader *)reader)->list, end,
                         kith_edge_field(reader, reader->places[end]));
        return KITH_OK;
    }
    const kith_substring texts[2] = {kith_edge_cell(reader, reader->places[KITH_EDGE_FROM]),
                                     kith_edge_cell(reader, reader->places[KITH_EDGE_TO])};
    int32_t ends[2] = {-1, -1};
    KITH_TRY(add_ids(reader, texts, ends, error));
    return kith_add_edge(reader, ends, count, error);
}

static kith_status read_line(kith_edge_reader *reader, const char *line, size_t length,
                             kith_error *error) {
    if (strncmp(line, "%%MatrixMarket", strlen("%%MatrixMarket")) == 0)
        return KITH_FAIL_AT_LINE(reader, error,
                                 "this is a matrix. Remove this line and the one that gives its "
                                 "size, to make it an edge list");
    if (kith_is_edge_comment(line, length)) return KITH_OK;
    const int32_t count = kith_split_like_first_line(reader, line, length);
    if (reader->fields.failed) return kith_out_of_memory(error);
    return read_fields(reader, count, error);
}

/* Takes out the first edge and the first two ids, which were a header. False when out of memory. */
static bool remove_header(kith_edge_list *list) {
    kith_edges *edges = &list->edges;
    for (int32_t end = 0; end < 2; end++)
        keep_heading(list, end, kith_dictionary_text(&list->ids, end));
    edges->count--;
    for (int64_t e = 0; e < edges->count; e++) {
        edges->from[e] = edges->from[e + 1] - 2;
        edges->to[e] = edges->to[e + 1] - 2;
    }
    kith_dictionary all = list->ids;
    list->ids = (kith_dictionary){0};
    bool whole = true;
    for (int32_t i = 2; whole && i < all.count; i++) {
        const char *id = kith_dictionary_text(&all, i);
        whole = kith_dictionary_add(&list->ids, id, strlen(id)) >= 0;
    }
    kith_dictionary_free(&all);
    return whole;
}

/* A given table can name nodes that no edge touches. */
static kith_status add_lone_nodes(const kith_table_data *table, int32_t place, kith_dictionary *ids,
                                  kith_error *error) {
    const kith_column_data *column = &table->columns[place];
    for (int32_t i = 0; column->texts && column->codes && i < column->text_count; i++) {
        const char *id = column->texts[i] ? column->texts[i] : "";
        const size_t length = kith_trim(&id, kith_valid_length(id, strlen(id)));
        if (length > 0 && kith_dictionary_add(ids, id, length) < 0)
            return kith_out_of_memory(error);
    }
    return KITH_OK;
}

kith_status kith_edge_list_read(const char *path, const char *encoding, kith_edge_list *list,
                                const kith_monitor *monitor, kith_error *error) {
    list_reader own = {
        {read_line, read_fields, add_ids, &list->ids, .kept_ids = INT32_MAX, .edges = &list->edges,
         .exact_weights = list->exact ? &list->exact_weights : NULL, .known = list->known},
        list};
    kith_edge_reader *reader = &own.reader;
    KITH_TRY(kith_read_edge_file(reader, path, encoding, monitor, error));
    const kith_given *given = kith_find_given(path);
    if (given)
        return add_lone_nodes(given->table, reader->places[KITH_EDGE_FROM], &list->ids, error);
    if (reader->had_header) list->first_line = KITH_FIRST_IS_HEADER;
    if (reader->had_header || reader->first_ids_recur || reader->weighted ||
        list->edges.to[0] == 0 ||
        is_known(list->known, kith_dictionary_text(&list->ids, 0),
                 kith_dictionary_text(&list->ids, 1)))
        return KITH_OK;
    list->first_line = judge_first_line(&list->ids);
    return list->first_line != KITH_FIRST_IS_HEADER || remove_header(list)
               ? KITH_OK
               : kith_out_of_memory(error);
}

void kith_edge_list_free(kith_edge_list *list) {
    kith_dictionary_free(&list->ids);
    kith_edges_free(&list->edges);
    free(list->exact_weights);
    *list = (kith_edge_list){0};
}
