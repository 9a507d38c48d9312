#include "io/edges.h"

#include <stdlib.h>

#include "io/edge_reader.h"

static int32_t find_id(const kith_edge_reader *reader, int32_t place) {
    const kith_substring cell = kith_edge_cell(reader, place);
    return kith_dictionary_find(reader->ids, cell.text, cell.length);
}

static bool find_ends(const kith_edge_reader *reader, int32_t ends[2]) {
    ends[0] = find_id(reader, reader->places[KITH_EDGE_FROM]);
    ends[1] = find_id(reader, reader->places[KITH_EDGE_TO]);
    return ends[0] >= 0 && ends[1] >= 0;
}

/* "source" or "node1", but not "17" or, among ids such as P001, "P2". */
static bool looks_like_heading(const kith_edge_reader *reader, const char *text) {
    const size_t stem = strcspn(text, "0123456789");
    if (text[stem] == '\0') return stem > 0;
    if (stem == 0 || text[stem + 1] != '\0') return false;
    for (int32_t i = 0; i < reader->ids->count; i++)
        if (strncmp(kith_dictionary_text(reader->ids, i), text, stem) == 0) return false;
    return true;
}

static bool is_header(const kith_edge_reader *reader, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (!looks_like_heading(reader, kith_edge_field(reader, i)) ||
            (i < 2 && find_id(reader, i) >= 0))
            return false;
    return true;
}

static kith_status fail_as_edge(const kith_edge_reader *reader, int32_t count, kith_error *error) {
    if (count < 2)
        return KITH_FAIL_AT_LINE(reader, error,
                                 "an edge needs two ids, separated by a tab, a comma or spaces");
    const int32_t unknown =
        reader->places[find_id(reader, reader->places[KITH_EDGE_FROM]) >= 0 ? KITH_EDGE_TO
                                                                            : KITH_EDGE_FROM];
    return KITH_FAIL_AT_LINE(
        reader, error,
        "the id '%s' is not in the table. Edges use the ids of --id, or else row "
        "numbers from 1",
        kith_show(kith_edge_field(reader, unknown)).text);
}

/* Fields that do not give two known ids: the header, a title above it, or a mistake. */
static kith_status read_other(kith_edge_reader *reader, int32_t count, kith_error *error) {
    if (reader->had_edge) return fail_as_edge(reader, count, error);
    if (kith_read_edge_headings(reader, count) ||
        (count >= 2 && !reader->had_header && is_header(reader, count))) {
        reader->had_header = reader->ends_named = true;
        if (!reader->doubted_pair) reader->preamble = 0;
        return KITH_OK;
    }
    reader->doubted_pair |= count >= 2;
    kith_error fault;
    (void)fail_as_edge(reader, count, &fault);
    return kith_doubt_edge_line(reader, &fault, error);
}

static kith_status add_edge(kith_edge_reader *reader, const int32_t ends[2], int32_t count,
                            kith_error *error) {
    KITH_TRY(kith_check_doubted_lines(reader, error));
    return kith_add_edge(reader, ends, count, error);
}

static kith_status read_fields(kith_edge_reader *reader, int32_t count, kith_error *error) {
    int32_t ends[2];
    return find_ends(reader, ends) ? add_edge(reader, ends, count, error)
                                   : read_other(reader, count, error);
}

/* The separator is whichever gives two known ids, so ids may hold the other ones. */
static kith_status read_line(kith_edge_reader *reader, const char *line, size_t length,
                             kith_error *error) {
    const char separators[] = {reader->separator, '\t', ';', ',', ' '};
    for (size_t i = 0; i < sizeof separators; i++) {
        const int32_t count = kith_split_edge_line(reader, line, length, separators[i]);
        int32_t ends[2];
        if (count < 2 || !find_ends(reader, ends)) continue;
        reader->separator = separators[i];
        return add_edge(reader, ends, count, error);
    }
    int32_t count = reader->had_edge ? 0 : kith_split_first_line(reader, line, length);
    for (size_t i = 0; reader->had_edge && i < sizeof separators && count < 2; i++)
        count = kith_split_edge_line(reader, line, length, separators[i]);
    if (reader->fields.failed) return kith_out_of_memory(error);
    if (kith_is_edge_comment(line, length)) return KITH_OK;
    return read_other(reader, count, error);
}

static bool add_ids(kith_dictionary *dictionary, kith_strings ids) {
    for (int32_t i = 0; i < ids.count; i++)
        if (ids.items[i][0] &&
            kith_dictionary_add(dictionary, ids.items[i], strlen(ids.items[i])) < 0)
            return false;
    return true;
}

kith_status kith_edges_read(const char *path, const char *encoding, kith_strings ids,
                            kith_strings excluded_ids, kith_edges *edges,
                            const kith_monitor *monitor, kith_error *error) {
    kith_dictionary known = {0};
    kith_edge_reader reader = {read_line, read_fields, .ids = &known, .kept_ids = ids.count,
                               .edges = edges};
    const kith_status status = add_ids(&known, ids) && add_ids(&known, excluded_ids)
                                   ? kith_read_edge_file(&reader, path, encoding, monitor, error)
                                   : kith_out_of_memory(error);
    kith_dictionary_free(&known);
    return status;
}

void kith_edges_free(kith_edges *edges) {
    free(edges->from);
    free(edges->to);
    free(edges->weights);
    *edges = (kith_edges){0};
}
