#include "io/edge_reader.h"

#include <float.h>
#include <math.h>

#include "base/monitor.h"
#include "base/numbers.h"
#include "io/build.h"
#include "io/escape.h"

enum { BATCH = KITH_LOOKUP_BATCH / 2 };

/* Successive lines that need no parser, split and waiting for their ids to be looked up. */
typedef struct {
    int32_t count, width;
    kith_substring lines[BATCH], ends[BATCH][2], weights[BATCH];
} line_batch;

static inline bool append(void *array, size_t *capacity, int64_t count, const void *item,
                          size_t size) {
    char *items;
    memcpy(&items, array, sizeof items);
    if ((size_t)count == *capacity) {
        if (!(items = kith_grow(items, capacity, (size_t)count + 1, size))) return false;
        memcpy(array, &items, sizeof items);
    }
    memcpy(items + (size_t)count * size, item, size);
    return true;
}

static bool append_weight(kith_edge_reader *reader, double weight) {
    const int64_t count = reader->edges->count;
    const double exact = fmax(weight, 1e-200); /* so that its reciprocal is finite */
    const float rounded = fmaxf((float)weight, FLT_MIN);
    size_t *capacity = &reader->weight_capacity;
    return reader->exact_weights
               ? append(reader->exact_weights, capacity, count, &exact, sizeof exact)
               : append(&reader->edges->weights, capacity, count, &rounded, sizeof rounded);
}

static bool append_edge(kith_edge_reader *reader, const int32_t ends[2], double weight) {
    kith_edges *edges = reader->edges;
    if ((reader->weighted && !append_weight(reader, weight)) ||
        !append(&edges->from, &reader->from_capacity, edges->count, &ends[0], sizeof *ends) ||
        !append(&edges->to, &reader->to_capacity, edges->count, &ends[1], sizeof *ends))
        return false;
    edges->count++;
    return true;
}

static kith_status read_weight(kith_edge_reader *reader, int32_t count, kith_substring text,
                               double *weight, kith_error *error) {
    if (reader->known) {
        reader->had_edge = true;
        *weight = 1;
        return KITH_OK;
    }
    if (!reader->by_heading && (count > KITH_EDGE_ROLES || reader->places[KITH_EDGE_WEIGHT] < 0))
        return KITH_FAIL_AT_LINE(reader, error,
                                 "it has %d fields. Keep two ids and an optional weight, or add a "
                                 "header that calls them from, to and weight",
                                 count);
    /* A third column of words, such as each edge's type. */
    if (reader->ends_named && !reader->by_heading && !reader->weighted && kith_is_word(text))
        text.length = 0;
    const bool may_be_no_weight = !reader->had_edge && kith_is_word(text);
    if (!reader->had_edge) reader->weighted = text.length > 0;
    reader->had_edge = true;
    if (reader->weighted != (text.length > 0))
        return KITH_FAIL_AT_LINE(
            reader, error,
            "some edges have a weight and some do not. Give all or none of them one");
    *weight = reader->weighted ? kith_lone_number(text.text, text.length) : 1;
    for (size_t i = 0; i < text.length; i++) {
        reader->had_point |= text.text[i] == '.';
        reader->had_comma |= text.text[i] == ',';
    }
    if (*weight >= 0 && reader->had_point && reader->had_comma)
        return KITH_FAIL_AT_LINE(reader, error,
                                 "the weights hold both points and commas. Write them with one "
                                 "decimal mark, and none between the thousands");
    if (*weight >= 0) return KITH_OK;
    return KITH_FAIL_AT_LINE(
        reader, error, "'%.*s' is not a weight. Write a number from 0 to %g, as in 1.5%s",
        (int)kith_valid_length(text.text, (size_t)kith_min((int64_t)text.length, 80)), text.text,
        KITH_LARGEST_NUMBER,
        may_be_no_weight && !reader->by_heading
            ? ". If that column holds something else, let a header call the first two from and to"
            : "");
}

static kith_status keep_edge(kith_edge_reader *reader, const int32_t ends[2], double weight,
                             kith_error *error) {
    if (ends[0] >= reader->kept_ids || ends[1] >= reader->kept_ids)
        reader->edges->left_out++;
    else if (weight > 0 && !append_edge(reader, ends, weight))
        return kith_out_of_memory(error);
    return KITH_OK;
}

static kith_status add_weighed(kith_edge_reader *reader, const int32_t ends[2], int32_t count,
                               kith_substring weight_text, kith_error *error) {
    reader->width = count;
    double weight = 0;
    KITH_TRY(read_weight(reader, count, weight_text, &weight, error));
    return keep_edge(reader, ends, weight, error);
}

kith_status kith_add_edge(kith_edge_reader *reader, const int32_t ends[2], int32_t count,
                          kith_error *error) {
    return add_weighed(reader, ends, count,
                       kith_edge_cell(reader, reader->places[KITH_EDGE_WEIGHT]), error);
}

/* Adds the line to the batch if it has the form of the edge before it, and nothing to unquote,
 * trim or unescape. Returns its end, or else NULL. */
static const char *split_plain(const kith_edge_reader *reader, const char *line,
                               line_batch *batch) {
    if (!reader->had_edge || *line == '#' || *line == '%') return NULL;
    const uint8_t separator = (uint8_t)reader->separator;
    const char *at = line;
    batch->weights[batch->count] = (kith_substring){0};
    for (int32_t i = 0; i < reader->width; i++) {
        const char *text = at + (i > 0);
        if (i > 0 && *at != reader->separator) return NULL;
        uint8_t bits = 0;
        for (at = text; (uint8_t)*at >= ' ' && (uint8_t)*at != separator && *at != '"'; at++)
            bits |= (uint8_t)*at;
        const size_t length = (size_t)(at - text);
        if (length == 0 || *text == KITH_ESCAPE || *text == '{' || *text == ' ' || at[-1] == ' ')
            return NULL;
        if (bits >= 0x80 &&
            (kith_valid_length(text, length) < length || kith_trim(&text, length) < length))
            return NULL;
        const kith_substring found = {text, length};
        if (i == reader->places[KITH_EDGE_FROM]) batch->ends[batch->count][0] = found;
        if (i == reader->places[KITH_EDGE_TO]) batch->ends[batch->count][1] = found;
        if (i == reader->places[KITH_EDGE_WEIGHT]) batch->weights[batch->count] = found;
    }
    /* A CR that ends the bytes at hand may be half of a line's end. */
    if (*at != '\n' && (*at != '\r' || !at[1])) return NULL;
    batch->width = reader->width;
    batch->lines[batch->count++] = (kith_substring){line, (size_t)(at - line)};
    return at;
}

static kith_status read_batch(kith_edge_reader *reader, line_batch *batch, kith_error *error) {
    const int32_t count = batch->count;
    int32_t ends[BATCH][2];
    batch->count = 0;
    if (count)
        kith_dictionary_find_batch(reader->ids, (const kith_substring *)batch->ends, 2 * count,
                                   (int32_t *)ends);
    for (int32_t i = 0; i < count; i++) {
        reader->input.line++;
        if ((ends[i][0] < 0 || ends[i][1] < 0) && reader->add_ids)
            KITH_TRY(reader->add_ids(reader, batch->ends[i], ends[i], error));
        KITH_TRY(
            ends[i][0] >= 0 && ends[i][1] >= 0
                ? add_weighed(reader, ends[i], batch->width, batch->weights[i], error)
                : kith_read_edge_line(reader, batch->lines[i].text, batch->lines[i].length, error));
    }
    return KITH_OK;
}

static kith_status skim_plain_lines(void *user, const char **at, kith_error *error) {
    kith_edge_reader *reader = user;
    line_batch batch;
    batch.count = 0;
    for (const char *end; (end = split_plain(reader, *at, &batch));) {
        *at = kith_next_line(end);
        if (batch.count == BATCH) KITH_TRY(read_batch(reader, &batch, error));
    }
    return read_batch(reader, &batch, error);
}

/* Row -1 holds the table's headings: a sheet's first row, which may be a title or an edge. */
static kith_status read_row(kith_edge_reader *reader, const kith_table *table, int32_t row,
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
    if (count == 1 && *kith_edge_field(reader, 0) == '#' && !reader->input.given) return KITH_OK;
    return reader->read_fields(reader, count, error);
}

/* In a given table, a row of two known ids and a plain weight need not be spelt out. `numbers` has
 * each end's ids plus 1, by the words of its column. False for any other row. */
static bool is_plain_row(const kith_edge_reader *reader, const kith_table *table, int32_t row,
                         int32_t *const numbers[2], int32_t ends[2], double *weight) {
    for (int32_t end = 0; end < 2; end++) {
        const kith_column *column = &table->columns[reader->places[end]];
        const int32_t word = kith_cell_word(column, row);
        if (word < 0) return false;
        if (!numbers[end][word]) {
            const char *id = kith_dictionary_text(&column->words, word);
            numbers[end][word] = 1 + kith_dictionary_find(reader->ids, id, strlen(id));
        }
        if ((ends[end] = numbers[end][word] - 1) < 0) return false;
    }
    *weight = reader->weighted ? table->columns[reader->places[KITH_EDGE_WEIGHT]].cells[row] : 1;
    return *weight >= 0;
}

static kith_status read_rows(kith_edge_reader *reader, kith_table *table,
                             const kith_monitor *monitor, kith_error *error) {
    int32_t *numbers[2] = {0}, ends[2];
    for (int32_t row = -1; row < table->rows; row++) {
        double weight;
        KITH_TRY(numbers[0] && is_plain_row(reader, table, row, numbers, ends, &weight)
                     ? keep_edge(reader, ends, weight, error)
                     : read_row(reader, table, row, error));
        if (row % 65536 == 0)
            KITH_TRY(kith_progress(monitor, "reading edges", (double)row / table->rows, error));
        if (row != 0 || !reader->input.given || !reader->ids || !reader->had_edge ||
            table->column_count != 2 + reader->weighted)
            continue;
        for (int32_t end = 0; end < 2; end++)
            numbers[end] =
                KITH_NEW(&table->arena, int32_t, table->columns[reader->places[end]].words.count);
        if (table->arena.failed) return kith_out_of_memory(error);
    }
    return KITH_OK;
}

/* A workbook, a file of SAS, SPSS or Stata, or a given table. */
static kith_status read_table(kith_edge_reader *reader, kith_reader *format,
                              const kith_monitor *monitor, kith_error *error) {
    const kith_read_options options = {.encoding = reader->input.encoding, .verbatim = true};
    kith_table table = {0};
    reader->row_word = "row";
    kith_status status = kith_table_start(&table, reader->name, error);
    if (status == KITH_OK) status = format(&reader->input, &options, &table, monitor, error);
    if (status == KITH_OK) status = read_rows(reader, &table, monitor, error);
    kith_table_free(&table);
    return status;
}

static kith_status read_all(kith_edge_reader *reader, const kith_monitor *monitor,
                            kith_error *error) {
    kith_reader *format = kith_choose_reader(&reader->input);
    reader->name = reader->input.name;
    KITH_TRY(format == kith_read_csv ? kith_read_lines(&reader->input, kith_read_edge_line, reader,
                                                       "reading edges", monitor, error)
                                     : read_table(reader, format, monitor, error));
    reader->edges->hash = kith_input_hash(&reader->input);
    if (reader->had_edge || !reader->ids) return KITH_OK;
    KITH_TRY(kith_check_doubted_lines(reader, error));
    return kith_fail(error, KITH_ERR_INPUT, "%s: it holds no edges", reader->name);
}

kith_status kith_read_edge_file(kith_edge_reader *reader, const char *path, const char *encoding,
                                const kith_monitor *monitor, kith_error *error) {
    reader->separator = '\t';
    reader->row_word = "line";
    if (reader->ids) reader->input.skim = skim_plain_lines;
    for (int32_t role = 0; role < KITH_EDGE_ROLES; role++) reader->places[role] = role;
    csv_init(&reader->parser, CSV_STRICT | CSV_STRICT_FINI);
    kith_status status = kith_input_open(&reader->input, path, encoding, error);
    if (status == KITH_OK) status = read_all(reader, monitor, error);
    kith_input_close(&reader->input);
    csv_free(&reader->parser);
    kith_rows_free(&reader->fields);
    return status;
}
