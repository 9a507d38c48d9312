/* The reading of an edge list, apart from the question of what is an id. edges.c answers that from
 * a table, and edge_list.c from the file alone. Lists of tuples and of labels come in the same
 * forms, and use it for their lines and fields. */
#ifndef KITH_IO_EDGE_READER_H
#define KITH_IO_EDGE_READER_H

#include <csv.h>
#include <string.h>

#include "io/edges.h"
#include "io/input.h"
#include "io/limits.h"
#include "io/rows.h"

enum { KITH_EDGE_FROM, KITH_EDGE_TO, KITH_EDGE_WEIGHT, KITH_EDGE_ROLES };
enum { KITH_LONGEST_PREAMBLE = 10 };

#define KITH_FROM_HEADINGS "from|source|src"
#define KITH_TO_HEADINGS "to|target|dst"

typedef struct kith_edge_reader kith_edge_reader;
struct kith_edge_reader {
    /* The caller sets these, and zeroes the rest. A line is valid text, and not blank. */
    kith_status (*read_line)(kith_edge_reader *reader, const char *line, size_t length,
                             kith_error *error);
    kith_status (*read_fields)(kith_edge_reader *reader, int32_t count, kith_error *error);
    /* Numbers the ends that are -1. If it is NULL, such a line goes to read_line(). */
    kith_status (*add_ids)(kith_edge_reader *reader, const kith_substring texts[2], int32_t ends[2],
                           kith_error *error);
    kith_dictionary *ids; /* the kept ones, then the excluded; NULL if the lines are no edges */
    int32_t kept_ids;
    kith_edges *edges;
    double **exact_weights;       /* not NULL: takes the weights in place of `edges` */
    const kith_dictionary *known; /* see kith_edge_list */

    kith_input input;
    struct csv_parser parser;
    kith_rows fields;     /* of the current line */
    char separator;       /* that of the last edge */
    char usual_separator; /* that of most of the first lines, or 0 */
    int32_t width;        /* its number of fields */
    const char *name, *row_word;
    int32_t
        places[KITH_EDGE_ROLES]; /* among the fields; the weight's is -1 if the header has none */
    bool ends_named;             /* beyond doubt, so a third field need be no weight */
    bool by_heading;             /* it gave all the places, so other fields may be anything */
    bool had_header, had_edge, weighted;
    bool had_point, had_comma; /* in a weight */
    int32_t preamble;          /* lines that made no sense, and may prove to be titles */
    kith_error doubt;          /* the first of them */
    bool doubted_pair;         /* one of them had two fields */
    size_t from_capacity, to_capacity, weight_capacity;
};

#define KITH_FAIL_AT_LINE(reader, error, format, ...)                                              \
    kith_fail(error, KITH_ERR_INPUT, "%s, %s %lld: " format, (reader)->name, (reader)->row_word,   \
              (long long)(reader)->input.line, ##__VA_ARGS__)

kith_status kith_read_edge_file(kith_edge_reader *reader, const char *path, const char *encoding,
                                const kith_monitor *monitor, kith_error *error);

/* Trims a line of the file, and hands it to read_line() of `user`, which is the reader. */
kith_status kith_read_edge_line(void *user, const char *line, size_t length, kith_error *error);

/* Fills the fields and returns their number, which is 0 if the quotes do not fit the separator. */
int32_t kith_split_edge_line(kith_edge_reader *reader, const char *line, size_t length,
                             char separator);

/* The same for a line before the first edge: at the usual separator, so that a title is one field,
 * or else at the first one that splits it. */
int32_t kith_split_first_line(kith_edge_reader *reader, const char *line, size_t length);

/* A read_line() for a file with one separator throughout. */
kith_status kith_read_separated_line(kith_edge_reader *reader, const char *line, size_t length,
                                     kith_error *error);

/* Whether a field is neither a number, nor a slip for one, nor missing. */
bool kith_is_word(kith_substring text);

static inline kith_substring kith_edge_cell(const kith_edge_reader *reader, int32_t place) {
    if (place < 0) return (kith_substring){"", 0};
    const kith_raw_cell cell = kith_rows_cell(&reader->fields, 0, place);
    return (kith_substring){cell.text, cell.length};
}

static inline const char *kith_edge_field(const kith_edge_reader *reader, int32_t place) {
    return kith_edge_cell(reader, place).text;
}

static inline bool kith_is_edge_comment(const char *line, size_t length) {
    return strchr("#%", line[0]) || strspn(line, "\t,; ") >= length;
}

/* Takes the fields' roles from a header that has the usual names for both ends. */
bool kith_read_edge_headings(kith_edge_reader *reader, int32_t count);

/* Adds the edge that the `count` fields give. */
kith_status kith_add_edge(kith_edge_reader *reader, const int32_t ends[2], int32_t count,
                          kith_error *error);

/* For a line before the first edge that makes no sense:
 * passes over it, in case a header proves it a title. */
kith_status kith_doubt_edge_line(kith_edge_reader *reader, const kith_error *fault,
                                 kith_error *error);

/* Fails with the first such line that no header has excused. */
kith_status kith_check_doubted_lines(const kith_edge_reader *reader, kith_error *error);

#endif
