#include "io/edges.h"

#include <csv.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/build.h"
#include "io/rows.h"

enum { LONGEST_PREAMBLE = 10 };
enum { FROM, TO, WEIGHT, ROLES };

static const char *const HEADINGS[ROLES] = {"from|source|src", "to|target|dst", "weight|weights"};

typedef struct {
    kith_input input;
    struct csv_parser parser;
    kith_rows fields;    /* of the current line */
    kith_dictionary ids; /* the kept ones, then the excluded */
    int32_t kept_ids;
    char separator; /* that of the last edge */
    const char *name, *row_word;
    int32_t places[ROLES]; /* among the fields; the weight's is -1 if the header has none */
    bool by_heading;       /* the header gave them, so other fields may be anything */
    bool had_header, had_edge, weighted;
    int32_t preamble; /* lines that made no sense, and may prove to be titles */
    kith_error doubt; /* the first of them */
    kith_edges *edges;
    size_t from_capacity, to_capacity, weight_capacity;
} edge_reader;

static void on_field(void *text, size_t length, void *data) {
    edge_reader *reader = data;
    /* A run of spaces is one separator. */
    if (length > 0 || csv_get_delim(&reader->parser) != ' ')
        kith_rows_add_text(&reader->fields, text ? text : "", length);
}

/* Returns the number of fields, which is 0 if the quotes do not fit this separator. */
static int32_t split(edge_reader *reader, const char *line, size_t length, char separator) {
    kith_rows_clear(&reader->fields);
    csv_set_delim(&reader->parser, (unsigned char)separator);
    bool parsed = csv_parse(&reader->parser, line, length, on_field, NULL, reader) == length;
    if (!parsed && csv_error(&reader->parser) == CSV_ENOMEM) reader->fields.failed = true;
    parsed &= csv_fini(&reader->parser, on_field, NULL, reader) == 0;
    if (!parsed) {
        csv_free(&reader->parser);
        csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    }
    kith_rows_end_row(&reader->fields, 0);
    return parsed && !reader->fields.failed ? kith_rows_width(&reader->fields, 0) : 0;
}

static const char *field(const edge_reader *reader, int32_t place) {
    return kith_rows_cell(&reader->fields, 0, place).text;
}

static int32_t find_id(const edge_reader *reader, int32_t place) {
    const kith_raw_cell cell = kith_rows_cell(&reader->fields, 0, place);
    return kith_dictionary_find(&reader->ids, cell.text, cell.length);
}

static bool append_end(int32_t **ends, size_t *capacity, int64_t count, int32_t id) {
    int32_t *grown = kith_grow(*ends, capacity, (size_t)count + 1, sizeof id);
    if (!grown) return false;
    grown[count] = id;
    *ends = grown;
    return true;
}

static bool append_edge(edge_reader *reader, const int32_t ends[2], float weight) {
    kith_edges *edges = reader->edges;
    if (reader->weighted) {
        float *weights = kith_grow(edges->weights, &reader->weight_capacity,
                                   (size_t)edges->count + 1, sizeof weight);
        if (!weights) return false;
        weights[edges->count] = weight;
        edges->weights = weights;
    }
    if (!append_end(&edges->from, &reader->from_capacity, edges->count, ends[0]) ||
        !append_end(&edges->to, &reader->to_capacity, edges->count, ends[1]))
        return false;
    edges->count++;
    return true;
}

#define FAIL_AT_LINE(reader, error, format, ...)                                                   \
    kith_fail(error, KITH_ERR_INPUT, "%s, %s %lld: " format, (reader)->name, (reader)->row_word,   \
              (long long)(reader)->input.line, ##__VA_ARGS__)

static kith_status read_weight(edge_reader *reader, int32_t count, double *weight,
                               kith_error *error) {
    if (!reader->by_heading && (count > ROLES || reader->places[WEIGHT] < 0))
        return FAIL_AT_LINE(reader, error,
                            "it has %d fields. Keep two ids and an optional weight, or add a "
                            "header that calls them from, to and weight",
                            count);
    const char *text = reader->places[WEIGHT] < 0 ? "" : field(reader, reader->places[WEIGHT]);
    if (!reader->had_edge) reader->weighted = text[0] != '\0';
    reader->had_edge = true;
    if (reader->weighted != (text[0] != '\0'))
        return FAIL_AT_LINE(
            reader, error,
            "some edges have a weight and some do not. Give all or none of them one");
    *weight = reader->weighted ? kith_lone_number(text, strlen(text)) : 1;
    if (*weight >= 0) return KITH_OK;
    return FAIL_AT_LINE(reader, error,
                        "'%s' is not a weight. Write a number of 0 or more, as in 1.5",
                        kith_show(text).text);
}

static bool find_ends(const edge_reader *reader, int32_t ends[2]) {
    ends[0] = find_id(reader, reader->places[FROM]);
    ends[1] = find_id(reader, reader->places[TO]);
    return ends[0] >= 0 && ends[1] >= 0;
}

static kith_status add_edge(edge_reader *reader, const int32_t ends[2], int32_t count,
                            kith_error *error) {
    if (reader->preamble > 0) return kith_fail(error, KITH_ERR_INPUT, "%s", reader->doubt.message);
    double weight = 0;
    KITH_TRY(read_weight(reader, count, &weight, error));
    if (ends[0] >= reader->kept_ids || ends[1] >= reader->kept_ids)
        reader->edges->left_out++;
    else if (weight > 0 && !append_edge(reader, ends, fmaxf((float)weight, FLT_MIN)))
        return kith_out_of_memory(error);
    return KITH_OK;
}

/* "source" or "node1", but not "17" or, among ids such as P001, "P2". */
static bool looks_like_heading(const edge_reader *reader, const char *text) {
    const size_t stem = strcspn(text, "0123456789");
    if (text[stem] == '\0') return stem > 0;
    if (stem == 0 || text[stem + 1] != '\0') return false;
    for (int32_t i = 0; i < reader->ids.count; i++)
        if (strncmp(kith_dictionary_text(&reader->ids, i), text, stem) == 0) return false;
    return true;
}

static bool is_header(const edge_reader *reader, int32_t count) {
    for (int32_t i = 0; i < count; i++)
        if (!looks_like_heading(reader, field(reader, i)) || (i < 2 && find_id(reader, i) >= 0))
            return false;
    return true;
}

/* Takes the fields' roles from a header that has the usual names for both ends. */
static bool read_headings(edge_reader *reader, int32_t count) {
    int32_t places[ROLES] = {-1, -1, -1}, named = 0;
    for (int32_t i = 0; i < count; i++) {
        named += field(reader, i)[0] != '\0';
        for (int32_t role = 0; role < ROLES; role++)
            if (kith_is_one_of(field(reader, i), HEADINGS[role])) places[role] = i;
    }
    if (places[FROM] < 0 || places[TO] < 0) return false;
    /* A column of another name may hold weights or not; one without a name numbers the rows. */
    const bool ends_first = places[FROM] + places[TO] == 1;
    reader->by_heading = places[WEIGHT] >= 0 || (named == 2 && !ends_first);
    if (!reader->by_heading && ends_first) places[WEIGHT] = WEIGHT;
    memcpy(reader->places, places, sizeof places);
    return true;
}

static kith_status fail_as_edge(const edge_reader *reader, int32_t count, kith_error *error) {
    if (count < 2)
        return FAIL_AT_LINE(reader, error,
                            "an edge needs two ids, separated by a tab, a comma or spaces");
    const int32_t unknown = reader->places[find_id(reader, reader->places[FROM]) >= 0 ? TO : FROM];
    return FAIL_AT_LINE(reader, error,
                        "the id '%s' is not in the table. Edges use the ids of --id, or else row "
                        "numbers from 1",
                        kith_show(field(reader, unknown)).text);
}

/* Fields that do not give two known ids: the header, a title above it, or a mistake. */
static kith_status read_other(edge_reader *reader, int32_t count, kith_error *error) {
    if (reader->had_edge) return fail_as_edge(reader, count, error);
    const bool usual_names = read_headings(reader, count);
    if (usual_names) reader->preamble = 0;
    if (usual_names || (count >= 2 && !reader->had_header && is_header(reader, count))) {
        reader->had_header = true;
        return KITH_OK;
    }
    if (reader->preamble++ == 0) (void)fail_as_edge(reader, count, &reader->doubt);
    if (reader->preamble <= LONGEST_PREAMBLE) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "%s", reader->doubt.message);
}

/* The separator is whichever gives two known ids, so ids may hold the other ones. */
static kith_status read_line(void *user, const char *line, size_t length, kith_error *error) {
    edge_reader *reader = user;
    length = kith_trim(&line, length);
    if (length == 0) return KITH_OK;
    const char separators[] = {reader->separator, '\t', ';', ',', ' '};
    for (size_t i = 0; i < sizeof separators; i++) {
        const int32_t count = split(reader, line, length, separators[i]);
        int32_t ends[2];
        if (count < 2 || !find_ends(reader, ends)) continue;
        reader->separator = separators[i];
        return add_edge(reader, ends, count, error);
    }
    int32_t count = 0;
    for (size_t i = 0; i < sizeof separators && count < 2; i++)
        count = split(reader, line, length, separators[i]);
    if (reader->fields.failed) return kith_out_of_memory(error);
    if (strchr("#%", line[0]) || strspn(line, "\t,; ") >= length) return KITH_OK;
    return read_other(reader, count, error);
}

static bool add_ids(kith_dictionary *dictionary, kith_strings ids) {
    for (int32_t i = 0; i < ids.count; i++)
        if (ids.items[i][0] &&
            kith_dictionary_add(dictionary, ids.items[i], strlen(ids.items[i])) < 0)
            return false;
    return true;
}

/* Row -1 is the table's header, which is an edge if the sheet has none. */
static kith_status read_row(edge_reader *reader, const kith_table *table, int32_t row,
                            kith_error *error) {
    kith_rows_clear(&reader->fields);
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_spelling room;
        const kith_column *column = &table->columns[c];
        const char *text = row < 0 ? column->heading : kith_cell_text(column, row, &room);
        kith_rows_add_text(&reader->fields, text, strlen(text));
    }
    kith_rows_end_row(&reader->fields, 0);
    if (reader->fields.failed) return kith_out_of_memory(error);
    reader->input.line =
        row < 0 ? kith_table_line(table, 0, 0) - 1 : kith_table_line(table, 0, row);
    const int32_t count = kith_rows_width(&reader->fields, 0);
    int32_t ends[2];
    return find_ends(reader, ends) ? add_edge(reader, ends, count, error)
                                   : read_other(reader, count, error);
}

/* A workbook, or a file of SAS, SPSS or Stata. */
static kith_status read_table(edge_reader *reader, kith_reader *format, const kith_monitor *monitor,
                              kith_error *error) {
    const kith_read_options options = {.encoding = reader->input.encoding, .verbatim = true};
    kith_table table = {0};
    reader->row_word = "row";
    kith_status status = kith_table_start(&table, reader->name, error);
    if (status == KITH_OK) status = format(&reader->input, &options, &table, monitor, error);
    for (int32_t row = -1; row < table.rows && status == KITH_OK; row++)
        status = read_row(reader, &table, row, error);
    kith_table_free(&table);
    return status;
}

static kith_status read_all(edge_reader *reader, const kith_monitor *monitor, kith_error *error) {
    kith_reader *format = kith_choose_reader(&reader->input);
    reader->name = reader->input.name;
    KITH_TRY(format == kith_read_csv ? kith_read_lines(&reader->input, read_line, reader,
                                                       "reading edges", monitor, error)
                                     : read_table(reader, format, monitor, error));
    reader->edges->hash = kith_input_hash(&reader->input);
    if (reader->had_edge) return KITH_OK;
    if (reader->preamble > 0) return kith_fail(error, KITH_ERR_INPUT, "%s", reader->doubt.message);
    return kith_fail(error, KITH_ERR_INPUT, "%s: it holds no edges", reader->name);
}

kith_status kith_edges_read(const char *path, const char *encoding, kith_strings ids,
                            kith_strings excluded_ids, kith_edges *edges,
                            const kith_monitor *monitor, kith_error *error) {
    edge_reader reader = {.kept_ids = ids.count,
                          .separator = '\t',
                          .row_word = "line",
                          .places = {0, 1, 2},
                          .edges = edges};
    csv_init(&reader.parser, CSV_STRICT | CSV_STRICT_FINI);
    kith_status status = add_ids(&reader.ids, ids) && add_ids(&reader.ids, excluded_ids)
                             ? kith_input_open(&reader.input, path, encoding, error)
                             : kith_out_of_memory(error);
    if (status == KITH_OK) status = read_all(&reader, monitor, error);
    kith_input_close(&reader.input);
    csv_free(&reader.parser);
    kith_rows_free(&reader.fields);
    kith_dictionary_free(&reader.ids);
    return status;
}

void kith_edges_free(kith_edges *edges) {
    free(edges->from);
    free(edges->to);
    free(edges->weights);
    *edges = (kith_edges){0};
}
