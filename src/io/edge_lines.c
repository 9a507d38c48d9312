/* From a line of a list to its fields: separators, headers and titles. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "io/build.h"
#include "io/edge_reader.h"

enum { SAMPLE_LINES = 50 };

static const char *const HEADINGS[KITH_EDGE_ROLES] = {KITH_FROM_HEADINGS, KITH_TO_HEADINGS,
                                                      "weight|weights"};

static void on_field(void *text, size_t length, void *data) {
    kith_edge_reader *reader = data;
    /* A run of spaces is one separator. */
    if (length > 0 || csv_get_delim(&reader->parser) != ' ')
        kith_rows_add_text(&reader->fields, text ? text : "", length);
}

int32_t kith_split_edge_line(kith_edge_reader *reader, const char *line, size_t length,
                             char separator) {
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

static bool names_both_ends(const kith_edge_reader *reader, int32_t count,
                            int32_t places[KITH_EDGE_ROLES]) {
    for (int32_t role = 0; role < KITH_EDGE_ROLES; role++) {
        places[role] = count - 1;
        while (places[role] >= 0 &&
               !kith_is_one_of(kith_edge_field(reader, places[role]), HEADINGS[role]))
            places[role]--;
    }
    return places[KITH_EDGE_FROM] >= 0 && places[KITH_EDGE_TO] >= 0;
}

/* The length of a line without the attributes that NetworkX writes last, as in a b {'weight': 2},
 * and the separator before them. */
static size_t length_of_ends(const kith_edge_reader *reader, const char *line, size_t length) {
    if (!reader->ids || length == 0 || line[length - 1] != '}') return length;
    for (size_t i = 0; i + 2 < length; i++)
        if (strchr("\t;, ", line[i]) && line[i + 1] == '{' && strchr("'}", line[i + 2])) return i;
    return length;
}

/* Reads such a line as its ends, and its weight if it has one. */
static kith_status read_with_attributes(kith_edge_reader *reader, const char *line, size_t ends,
                                        size_t length, kith_error *error) {
    static const char KEY[] = "'weight': ";
    const char *weight = memmem(line + ends, length - ends, KEY, strlen(KEY));
    if (!weight) return reader->read_line(reader, line, ends, error);
    weight += strlen(KEY);
    const size_t type = strcspn(weight, "(,}"); /* as in np.float64(0.5) */
    if (weight[type] == '(') weight += type + 1;
    char *plain;
    const int written =
        asprintf(&plain, "%.*s%.*s", (int)ends + 1, line, (int)strcspn(weight, "),}"), weight);
    if (written < 0) return kith_out_of_memory(error);
    const kith_status status = reader->read_line(reader, plain, (size_t)written, error);
    free(plain);
    return status;
}

/* As in "a b 0,5". */
static bool ends_in_weight(kith_edge_reader *reader, const char *line, size_t length) {
    if (kith_split_edge_line(reader, line, length, ' ') != KITH_EDGE_ROLES) return false;
    const kith_substring last = kith_edge_cell(reader, KITH_EDGE_WEIGHT);
    return last.text && memchr(last.text, ',', last.length) &&
           !isnan(kith_lone_number(last.text, last.length));
}

/* Whether a line is the one before it up to its last space, as "Case no 2,7" is "Case no 1,5". */
static bool starts_alike(const char *line, size_t length, const char *before) {
    const char *space = memrchr(line, ' ', length);
    return space && before && strncmp(line, before, (size_t)(space - line) + 1) == 0;
}

/* The separator of most of the lines from `at` on, or 0. Spaces also stand within ids and titles,
 * so they count only where they show a comma to be a decimal mark. */
static char find_usual_separator(kith_edge_reader *reader, const char *at) {
    enum { MARKS = 3 };
    static const char SEPARATORS[MARKS] = {'\t', ';', ','};
    int32_t votes[MARKS] = {0}, lines = 0, weights = 0, alike = 0, best = 0;
    const char *before = NULL;
    for (const char *line = at; *line && lines < SAMPLE_LINES; line = at + strspn(at, "\r\n")) {
        at = line + strcspn(line, "\r\n");
        const size_t whole = kith_trim(&line, (size_t)(at - line));
        const size_t length = length_of_ends(reader, line, whole);
        if (kith_is_edge_comment(line, length) || kith_valid_length(line, length) < length)
            continue;
        lines++;
        weights += ends_in_weight(reader, line, length);
        alike += starts_alike(line, length, before);
        before = line;
        for (int32_t i = 0; i < MARKS; i++)
            votes[i] += kith_split_edge_line(reader, line, length, SEPARATORS[i]) > 0 &&
                        reader->fields.cell_count > 1;
    }
    for (int32_t i = 1; i < MARKS; i++)
        if (votes[i] > votes[best]) best = i;
    if (SEPARATORS[best] == ',' && weights == votes[best] && 2 * alike < weights) return ' ';
    return 2 * votes[best] > lines ? SEPARATORS[best] : 0;
}

int32_t kith_split_first_line(kith_edge_reader *reader, const char *line, size_t length) {
    const char usual = reader->usual_separator;
    int32_t count =
        usual ? kith_split_edge_line(reader, line, length, reader->separator = usual) : 0;
    if (count >= 2) return count;
    for (const char *separator = "\t;, "; *separator && count < 2; separator++)
        count = kith_split_edge_line(reader, line, length, reader->separator = *separator);
    /* Only a header may have a separator of its own. */
    if (!usual || names_both_ends(reader, count, (int32_t[KITH_EDGE_ROLES]){0})) return count;
    return kith_split_edge_line(reader, line, length, reader->separator = usual);
}

/* As "1 2<tab>0.5" does. Without a table of ids, nothing else would show the mistake. */
static bool mixes_separators(const kith_edge_reader *reader, int32_t count) {
    if (!reader->add_ids || count != 2) return false;
    int32_t spaces = 0;
    for (int32_t i = 0; i < count; i++)
        for (const char *at = kith_edge_field(reader, i); *at; at++) {
            if (!strchr("0123456789. ", *at)) return false;
            spaces += *at == ' ';
        }
    return spaces == 1;
}

kith_status kith_read_separated_line(kith_edge_reader *reader, const char *line, size_t length,
                                     kith_error *error) {
    if (kith_is_edge_comment(line, length)) return KITH_OK;
    const int32_t count = reader->had_edge
                              ? kith_split_edge_line(reader, line, length, reader->separator)
                              : kith_split_first_line(reader, line, length);
    if (reader->fields.failed) return kith_out_of_memory(error);
    if (!reader->had_edge && mixes_separators(reader, count))
        return KITH_FAIL_AT_LINE(reader, error,
                                 "it parts its numbers both by a space and otherwise. Use one "
                                 "separator throughout");
    if (count > 0) return reader->read_fields(reader, count, error);
    kith_error fault;
    (void)KITH_FAIL_AT_LINE(reader, &fault, "its quotes do not match");
    return reader->had_edge ? kith_fail(error, KITH_ERR_INPUT, "%s", fault.message)
                            : kith_doubt_edge_line(reader, &fault, error);
}

bool kith_is_word(kith_substring text) {
    if (!text.text || text.length == 0) return false;
    char start[8] = "";
    memcpy(start, text.text, (size_t)kith_min((int64_t)text.length, sizeof start - 1));
    return !kith_is_digit(*start) && isnan(kith_lone_number(text.text, text.length)) &&
           !kith_is_one_of(start, "na|n/a|nan|null|none|inf");
}

bool kith_read_edge_headings(kith_edge_reader *reader, int32_t count) {
    int32_t places[KITH_EDGE_ROLES], named = 0;
    if (!names_both_ends(reader, count, places)) return false;
    for (int32_t i = 0; i < count; i++) named += kith_edge_field(reader, i)[0] != '\0';
    reader->ends_named = true;
    /* A column of another name may hold weights or not; one without a name numbers the rows. */
    const bool ends_first = places[KITH_EDGE_FROM] + places[KITH_EDGE_TO] == 1;
    reader->by_heading = places[KITH_EDGE_WEIGHT] >= 0 || (named == 2 && !ends_first);
    if (!reader->by_heading && ends_first) places[KITH_EDGE_WEIGHT] = KITH_EDGE_WEIGHT;
    memcpy(reader->places, places, sizeof places);
    reader->preamble = 0;
    return true;
}

kith_status kith_doubt_edge_line(kith_edge_reader *reader, const kith_error *fault,
                                 kith_error *error) {
    if (reader->preamble++ == 0) reader->doubt = *fault;
    if (reader->preamble <= KITH_LONGEST_PREAMBLE) return KITH_OK;
    return kith_check_doubted_lines(reader, error);
}

kith_status kith_check_doubted_lines(const kith_edge_reader *reader, kith_error *error) {
    return reader->preamble ? kith_fail(error, KITH_ERR_INPUT, "%s", reader->doubt.message)
                            : KITH_OK;
}

kith_status kith_read_edge_line(void *user, const char *line, size_t length, kith_error *error) {
    kith_edge_reader *reader = user;
    if (reader->input.line == 1) reader->usual_separator = find_usual_separator(reader, line);
    const char *start = line;
    length = kith_trim(&start, length);
    if (length == 0) return KITH_OK;
    const size_t ends = length_of_ends(reader, start, length);
    if (ends < length) return read_with_attributes(reader, start, ends, length, error);
    /* pandas starts a header with a tab, above the row numbers. */
    const bool unnamed_first =
        !reader->had_edge && start == line + 1 && *line == '\t' && memchr(start, '\t', length);
    return reader->read_line(reader, start - unnamed_first, length + unnamed_first, error);
}
