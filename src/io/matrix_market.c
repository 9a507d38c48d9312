#include "io/matrix_market.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "io/cell.h"
#include "io/input.h"
#include "io/limits.h"
#include "io/text.h"

enum { MOST_WORDS = 5 };

typedef struct {
    int32_t row, column;
    float value;
} entry;

typedef struct {
    kith_input input;
    kith_error *error;
    enum { BANNER, SIZE, ENTRIES } next;
    bool array, pattern;
    float mirror; /* 1 if the matrix is symmetric, -1 if skew-symmetric, and otherwise 0 */
    int32_t rows, columns;
    int64_t promised, seen;
    entry cursor; /* of an array: where its next value belongs */
    entry *entries;
    size_t count, capacity;
} matrix_reader;

/* One more than MOST_WORDS stands for any more. */
typedef struct {
    int32_t count;
    const char *starts[MOST_WORDS + 1];
    size_t lengths[MOST_WORDS + 1];
} words;

#define FAIL_AT_LINE(reader, format, ...)                                                          \
    kith_fail((reader)->error, KITH_ERR_INPUT, "%s, line %lld: " format, (reader)->input.name,     \
              (long long)(reader)->input.line, __VA_ARGS__)

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static void split(const char *at, const char *end, words *found) {
    for (found->count = 0; found->count <= MOST_WORDS; found->count++) {
        while (at < end && is_blank(*at)) at++;
        if (at == end) return;
        found->starts[found->count] = at;
        while (at < end && !is_blank(*at)) at++;
        found->lengths[found->count] = (size_t)(at - found->starts[found->count]);
    }
}

static kith_excerpt word(const words *line, int32_t place) {
    char text[2 * sizeof(kith_excerpt)] = "";
    if (place < line->count)
        memcpy(text, line->starts[place],
               kith_valid_length(line->starts[place],
                                 (size_t)kith_min((int64_t)line->lengths[place], sizeof text - 1)));
    return kith_show(text);
}

static bool word_is(const words *line, int32_t place, const char *choices) {
    return kith_is_one_of(word(line, place).text, choices);
}

/* The format knows no decimal commas, and no marks between thousands. NaN if it is no number. */
static double number_at(const words *line, int32_t place) {
    const char *text = line->starts[place];
    const size_t length = line->lengths[place];
    return memchr(text, ',', length) ? NAN : kith_lone_number(text, length);
}

/* -1 unless it is a whole number of 0 or more. R writes round ones as 1e+05. */
static int64_t count_at(const words *line, int32_t place) {
    const char *text = line->starts[place];
    int64_t count = 0;
    size_t digits = 0;
    for (; digits < line->lengths[place] && digits < 15 && kith_is_digit(text[digits]); digits++)
        count = count * 10 + (text[digits] - '0');
    if (digits == line->lengths[place]) return count;
    const double number = number_at(line, place);
    return number >= 0 && number < 1e18 && number == floor(number) ? (int64_t)number : -1;
}

static kith_status read_banner(matrix_reader *reader, const words *line) {
    if (!word_is(line, 0, "%%MatrixMarket|%MatrixMarket"))
        return FAIL_AT_LINE(reader, "a Matrix Market file starts with %s",
                            "'%%MatrixMarket'. Write one with scipy.io.mmwrite or R's writeMM");
    static const char *const CHOICES[] = {"matrix", "coordinate|array",
                                          "real|double|integer|unsigned-integer|pattern",
                                          "general|symmetric|skew-symmetric"};
    for (int32_t i = 0; i < KITH_COUNT(CHOICES); i++)
        if (!word_is(line, i + 1, CHOICES[i]))
            return FAIL_AT_LINE(reader, "word %d is '%s', and kith reads only %s", i + 2,
                                word(line, i + 1).text, CHOICES[i]);
    reader->array = word_is(line, 2, "array");
    reader->pattern = word_is(line, 3, "pattern") && !reader->array;
    reader->mirror = word_is(line, 4, "general") ? 0 : word_is(line, 4, "symmetric") ? 1 : -1;
    reader->next = SIZE;
    return KITH_OK;
}

/* An array lists a column from the top or, if it is mirrored, from the diagonal or below it. */
static int32_t first_row_of(const matrix_reader *reader, int32_t column) {
    return reader->mirror == 0 ? 0 : column + (reader->mirror < 0);
}

static kith_status check_rows(const matrix_reader *reader, long long rows, long long columns) {
    if (rows == reader->rows) return KITH_OK;
    return kith_fail(reader->error, KITH_ERR_INPUT,
                     "%s has %lld rows, and the table has %d. It needs one for each row of the "
                     "table, in the same order%s",
                     reader->input.name, rows, reader->rows,
                     columns == reader->rows ? ". It has as many columns, so transpose it" : "");
}

static kith_status read_size(matrix_reader *reader, const words *line) {
    const bool complete = line->count == (reader->array ? 2 : 3);
    const long long rows = complete ? count_at(line, 0) : -1;
    const long long columns = complete ? count_at(line, 1) : -1;
    reader->promised = complete && !reader->array ? count_at(line, 2) : 0;
    if (rows < 0 || columns < 1 || reader->promised < 0)
        return FAIL_AT_LINE(reader, "it should give the numbers of %s",
                            reader->array ? "rows and columns" : "rows, columns and entries");
    KITH_TRY(check_rows(reader, rows, columns));
    if (columns > KITH_MAX_SPARSE_COLUMNS)
        return FAIL_AT_LINE(reader, "%lld columns are more than kith's limit of %d", columns,
                            KITH_MAX_SPARSE_COLUMNS);
    if (reader->mirror != 0 && rows != columns)
        return FAIL_AT_LINE(reader, "a symmetric matrix cannot have %lld rows and %lld columns",
                            rows, columns);
    if (reader->array)
        reader->promised =
            reader->mirror == 0 ? rows * columns : rows * (rows + (int)reader->mirror) / 2;
    if (reader->promised > KITH_MAX_SPARSE_ENTRIES)
        return FAIL_AT_LINE(reader, "%lld entries are more than kith's limit of %d",
                            (long long)reader->promised, KITH_MAX_SPARSE_ENTRIES);
    reader->columns = (int32_t)columns;
    reader->cursor.row = first_row_of(reader, 0);
    reader->next = ENTRIES;
    return KITH_OK;
}

static kith_status read_place(const matrix_reader *reader, const words *line, entry *found) {
    const int32_t limits[] = {reader->rows, reader->columns};
    int32_t *const places[] = {&found->row, &found->column};
    for (int32_t i = 0; i < 2; i++) {
        const int64_t number = count_at(line, i);
        if (number < 1 || number > limits[i])
            return FAIL_AT_LINE(reader, "'%s' is not a %s; they are numbered from 1 to %d",
                                word(line, i).text, i ? "column" : "row", limits[i]);
        *places[i] = (int32_t)number - 1;
    }
    return KITH_OK;
}

static kith_status read_entry(matrix_reader *reader, const words *line) {
    if (reader->seen++ == reader->promised)
        return FAIL_AT_LINE(reader, "there are more entries than the %lld that the file states",
                            (long long)reader->promised);
    if (line->count != (reader->array ? 1 : reader->pattern ? 2 : 3))
        return FAIL_AT_LINE(reader, "it should hold %s, with spaces between them",
                            reader->array     ? "one value, and no others"
                            : reader->pattern ? "a row and a column"
                                              : "a row, a column and a value");
    entry found = reader->cursor;
    if (!reader->array)
        KITH_TRY(read_place(reader, line, &found));
    else if (++reader->cursor.row == reader->rows)
        reader->cursor.row = first_row_of(reader, ++reader->cursor.column);
    const double value = reader->pattern ? 1 : number_at(line, line->count - 1);
    if (!(fabs(value) <= KITH_LARGEST_NUMBER))
        return FAIL_AT_LINE(reader,
                            "'%s' is not a number. Write one as in 1.5; features cannot be missing",
                            word(line, line->count - 1).text);
    found.value = (float)value;
    if (found.value == 0) return KITH_OK;

    entry *entries = kith_grow(reader->entries, &reader->capacity, reader->count + 2, sizeof found);
    if (!entries) return kith_out_of_memory(reader->error);
    reader->entries = entries;
    entries[reader->count++] = found;
    if (reader->mirror != 0 && found.row != found.column)
        entries[reader->count++] = (entry){found.column, found.row, reader->mirror * found.value};
    return KITH_OK;
}

static kith_status read_line(void *user, const char *text, size_t length, kith_error *error) {
    (void)error;
    matrix_reader *reader = user;
    words line;
    split(text, text + length, &line);
    if (line.count == 0) return KITH_OK;
    if (reader->next == BANNER) return read_banner(reader, &line);
    if (line.starts[0][0] == '%') return KITH_OK;
    return reader->next == SIZE ? read_size(reader, &line) : read_entry(reader, &line);
}

static kith_status read_given(matrix_reader *reader) {
    const kith_sparse_data *data = reader->input.given->sparse;
    if (!data) return kith_wrong_given(reader->input.given, "a sparse matrix", reader->error);
    KITH_TRY(check_rows(reader, data->rows, data->columns));
    const int64_t count = data->offsets[data->rows];
    if (data->columns > KITH_MAX_SPARSE_COLUMNS || count > KITH_MAX_SPARSE_ENTRIES)
        return kith_fail(reader->error, KITH_ERR_INPUT,
                         "%s: it has more than kith's limit of %d columns or %d entries",
                         reader->input.name, KITH_MAX_SPARSE_COLUMNS, KITH_MAX_SPARSE_ENTRIES);
    if (!(reader->entries = KITH_ALLOCATE(entry, count))) return kith_out_of_memory(reader->error);
    for (int32_t row = 0; row < data->rows; row++) {
        for (int64_t i = data->offsets[row]; i < data->offsets[row + 1]; i++) {
            if (!(fabs(data->values[i]) <= KITH_LARGEST_NUMBER))
                return kith_fail(reader->error, KITH_ERR_INPUT,
                                 "%s, row %d: %g cannot be read; features cannot be missing or "
                                 "infinite",
                                 reader->input.name, row + 1, data->values[i]);
            reader->entries[i] = (entry){row, data->indices[i], (float)data->values[i]};
        }
    }
    reader->count = (size_t)count;
    reader->columns = data->columns;
    reader->next = ENTRIES;
    XXH3_64bits_update(reader->input.hash, reader->entries, reader->count * sizeof(entry));
    return KITH_OK;
}

/* A stable counting sort. `starts` has room for the keys and one more. */
static void sort_entries(const matrix_reader *reader, const entry *from, bool by_row,
                         int64_t *starts, entry *to) {
    const int32_t keys = by_row ? reader->rows : reader->columns;
    memset(starts, 0, ((size_t)keys + 1) * sizeof *starts);
    for (size_t i = 0; i < reader->count; i++)
        starts[(by_row ? from[i].row : from[i].column) + 1]++;
    for (int32_t key = 0; key < keys; key++) starts[key + 1] += starts[key];
    for (size_t i = 0; i < reader->count; i++)
        to[starts[by_row ? from[i].row : from[i].column]++] = from[i];
}

static bool precedes(entry a, entry b) {
    return a.row != b.row ? a.row < b.row : a.column < b.column;
}

static bool put_in_order(matrix_reader *reader) {
    size_t sorted = 1;
    while (sorted < reader->count &&
           !precedes(reader->entries[sorted], reader->entries[sorted - 1]))
        sorted++;
    if (sorted >= reader->count) return true;
    kith_arena arena = {0};
    entry *by_column = KITH_NEW(&arena, entry, reader->count);
    int64_t *starts = KITH_NEW(&arena, int64_t, kith_max(reader->rows, reader->columns) + 1);
    const bool ready = !arena.failed;
    if (ready) {
        sort_entries(reader, reader->entries, false, starts, by_column);
        sort_entries(reader, by_column, true, starts, reader->entries);
    }
    kith_arena_free(&arena);
    return ready;
}

static kith_status finish(matrix_reader *reader, kith_arena *arena, kith_sparse_matrix *matrix) {
    const char *name = reader->input.name;
    if (reader->next != ENTRIES)
        return kith_fail(reader->error, KITH_ERR_INPUT, "%s: it holds no matrix", name);
    if (reader->seen < reader->promised)
        return kith_fail(reader->error, KITH_ERR_INPUT,
                         "%s: it ends after %lld of its %lld entries, so it may be cut short", name,
                         (long long)reader->seen, (long long)reader->promised);
    if (!put_in_order(reader)) return kith_out_of_memory(reader->error);
    *matrix = kith_new_sparse(arena, reader->rows, reader->columns, (int64_t)reader->count);
    if (arena->failed) return kith_out_of_memory(reader->error);
    int64_t kept = 0;
    for (size_t i = 0; i < reader->count;) {
        const entry first = reader->entries[i];
        double sum = 0;
        for (; i < reader->count && !precedes(first, reader->entries[i]); i++)
            sum += reader->entries[i].value;
        if (sum == 0) continue;
        matrix->indices[kept] = first.column;
        matrix->values[kept++] = (float)copysign(fmin(fabs(sum), KITH_LARGEST_NUMBER), sum);
        matrix->offsets[first.row + 1]++;
    }
    for (int32_t row = 0; row < matrix->rows; row++)
        matrix->offsets[row + 1] += matrix->offsets[row];
    return KITH_OK;
}

kith_status kith_read_matrix_market(const char *path, int32_t rows, kith_arena *arena,
                                    kith_sparse_matrix *matrix, uint64_t *hash,
                                    const kith_monitor *monitor, kith_error *error) {
    matrix_reader reader = {.error = error, .rows = rows};
    kith_status status = kith_input_open(&reader.input, path, NULL, error);
    if (status == KITH_OK)
        status = reader.input.given ? read_given(&reader)
                                    : kith_read_lines(&reader.input, read_line, &reader,
                                                      "reading features", monitor, error);
    if (status == KITH_OK) status = finish(&reader, arena, matrix);
    if (status == KITH_OK) *hash = kith_input_hash(&reader.input);
    kith_input_close(&reader.input);
    free(reader.entries);
    return status;
}
