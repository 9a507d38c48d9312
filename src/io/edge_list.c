#include "io/edge_list.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/edge_reader.h"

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
            kith_is_word(kith_edge_cell(reader, KITH_EDGE_WEIGHT)));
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
                                "an edge needs two ids, separated by a tab, a comma or spaces. If "
                                "this is a title, put # before it");
        return kith_doubt_edge_line(reader, &fault, error);
    }
    if (!reader->had_edge && is_header(reader, count)) {
        reader->had_header = true;
        reader->preamble = 0;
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
    return kith_read_separated_line(reader, line, length, error);
}

/* Whether `from` and `to` are on no other edge than the one from the first to the second. */
static bool keep_to_themselves(const kith_edges *edges, int32_t from, int32_t to) {
    for (int64_t e = 0; e < edges->count; e++)
        if ((edges->from[e] == from) != (edges->to[e] == to) || edges->from[e] == to ||
            edges->to[e] == from)
            return false;
    return true;
}

/* Takes out two such ids, with their edges. False when out of memory. */
static bool remove_pair(kith_edge_list *list, int32_t from, int32_t to) {
    kith_edges *edges = &list->edges;
    int64_t kept = 0;
    for (int64_t e = 0; e < edges->count; e++) {
        const int32_t a = edges->from[e], b = edges->to[e];
        edges->from[kept] = a - (a > from) - (a > to);
        edges->to[kept] = b - (b > from) - (b > to);
        kept += a != from;
    }
    edges->count = kept;
    kith_dictionary all = list->ids;
    list->ids = (kith_dictionary){0};
    bool whole = true;
    for (int32_t i = 0; whole && i < all.count; i++) {
        const char *id = kith_dictionary_text(&all, i);
        whole = i == from || i == to || kith_dictionary_add(&list->ids, id, strlen(id)) >= 0;
    }
    kith_dictionary_free(&all);
    return whole;
}

/* For a list whose first line was read as an edge without a weight. */
static void judge_first_edge(kith_edge_list *list) {
    if (list->ids.count < 2) return;
    const kith_first_field ends[] = {{kith_dictionary_text(&list->ids, 0), &list->ids, 2},
                                     {kith_dictionary_text(&list->ids, 1), &list->ids, 2}};
    if (is_known(list->known, ends[0].text, ends[1].text) ||
        !keep_to_themselves(&list->edges, 0, 1))
        return;
    list->first_line = kith_judge_first_line(ends, 2);
    for (int32_t end = 0; end < 2 && list->first_line == KITH_FIRST_IS_HEADER; end++)
        keep_heading(list, end, ends[end].text);
}

/* A header is read as an edge if only the later lines show what it is, and wherever files that were
 * joined end to end repeat it. False when out of memory. */
static bool remove_headers(kith_edge_list *list, bool judged) {
    if (judged) return remove_pair(list, 0, 1);
    int32_t ends[2];
    for (int32_t end = 0; end < 2; end++)
        ends[end] =
            kith_dictionary_find(&list->ids, list->headings[end], strlen(list->headings[end]));
    return ends[0] < 0 || ends[1] < 0 || !keep_to_themselves(&list->edges, ends[0], ends[1]) ||
           remove_pair(list, ends[0], ends[1]);
}

/* A title that splits as an edge does would make edges of itself and of the header. */
static kith_status check_for_late_header(const kith_edge_list *list, const char *name,
                                         kith_error *error) {
    for (int32_t i = 2; i + 1 < list->ids.count && i <= 2 * KITH_LONGEST_PREAMBLE; i++) {
        const char *from = kith_dictionary_text(&list->ids, i),
                   *to = kith_dictionary_text(&list->ids, i + 1);
        if (kith_is_one_of(from, KITH_FROM_HEADINGS) && kith_is_one_of(to, KITH_TO_HEADINGS) &&
            keep_to_themselves(&list->edges, i, i + 1))
            return kith_fail(error, KITH_ERR_INPUT,
                             "%s: the header with '%s' and '%s' comes after lines that look like "
                             "edges. Put # before each title",
                             name, from, to);
    }
    return KITH_OK;
}

static kith_status settle_header(const kith_edge_reader *reader, kith_edge_list *list,
                                 kith_error *error) {
    if (reader->had_header)
        list->first_line = KITH_FIRST_IS_HEADER;
    else if (!reader->weighted)
        judge_first_edge(list);
    const bool has_header = list->first_line == KITH_FIRST_IS_HEADER;
    const bool judged = has_header && !reader->had_header;
    if (!judged) KITH_TRY(kith_check_doubted_lines(reader, error));
    if (has_header && !reader->weighted && !remove_headers(list, judged))
        return kith_out_of_memory(error);
    if (list->ids.count == 0)
        return kith_fail(error, KITH_ERR_INPUT, "%s: it holds no edges", reader->name);
    return check_for_late_header(list, reader->name, error);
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
    return given ? add_lone_nodes(given->table, reader->places[KITH_EDGE_FROM], &list->ids, error)
                 : settle_header(reader, list, error);
}

void kith_edge_list_free(kith_edge_list *list) {
    kith_dictionary_free(&list->ids);
    kith_edges_free(&list->edges);
    free(list->exact_weights);
    *list = (kith_edge_list){0};
}
