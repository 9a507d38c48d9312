/* CSV and TSV through libcsv. Each round of the file is cut into blocks of whole rows, which are
 * parsed side by side. */
#include <csv.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/numbers.h"
#include "base/sort.h"
#include "io/build.h"
#include "io/grid.h"
#include "io/limits.h"

enum { BLOCKS = 16, BLOCK_BYTES = 1 << 17, FIRST_ROUND_BYTES = 1 << 19, SAMPLE_LINES = 200 };
enum { STRICTLY = CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL };
static const char SEPARATORS[] = "\t;,|";

typedef enum { SOUND, BAD_TEXT, STRAY_QUOTE, OPEN_QUOTE, LONG_CELL, NO_MEMORY } block_fault;

/* Lines count from 0 within the block. */
typedef struct {
    const char *start, *end;
    kith_rows *rows;
    int32_t line, row_line; /* the line being parsed, and where its row began */
    block_fault fault;
} block;

/* Past the cell that the quote at `at` opens, or `end` if it does not close. Only a quote at the
 * start of a cell opens one: any other is a character like the rest, as in 5'10". */
static const char *skip_quote(const char *start, const char *at, const char *end,
                              const char *separators) {
    for (const char *cell = at++; cell > start; cell--) {
        if (cell[-1] == '\n' || cell[-1] == '\r' || strchr(separators, cell[-1])) break;
        if (cell[-1] != ' ' && cell[-1] != '\t') return at;
    }
    for (; (at = memchr(at, '"', (size_t)(end - at))); at += 2)
        if (at + 1 == end || at[1] != '"') return at + 1;
    return end;
}

/* How many of the first lines agree on a number of separators above 0; ties go to more cells. */
static int64_t score_separator(const char *text, const char *end, char separator) {
    int32_t counts[SAMPLE_LINES + 1] = {0}, lines = 0;
    for (const char *at = text; at < end;
         at = *at == '"' ? skip_quote(text, at, end, SEPARATORS) : at + 1) {
        counts[lines] += *at == separator;
        lines += (*at == '\n' || *at == '\r') && counts[lines] > 0;
    }
    lines += counts[lines] > 0;
    qsort(counts, (size_t)lines, sizeof *counts, kith_by_rising_count);
    int64_t best = 0, agreeing = 0;
    for (int32_t i = 0; i < lines; i++) {
        agreeing = i > 0 && counts[i] == counts[i - 1] ? agreeing + 1 : 1;
        best = kith_max(best, agreeing << 32 | counts[i]);
    }
    return best;
}

static char find_separator(const char *text) {
    /* One stretch for all, so that a mark which the header lacks falls a line short. */
    const char *end = text;
    for (int32_t lines = 0; *end && lines < SAMPLE_LINES; end++)
        lines += *end == '\n' || *end == '\r';

    char best = ',';
    int64_t best_score = 0;
    for (const char *candidate = SEPARATORS; *candidate; candidate++) {
        const int64_t score = score_separator(text, end, *candidate);
        if (score <= best_score) continue;
        best = *candidate;
        best_score = score;
    }
    return best;
}

/* The end of the last row that ends between `start`, where a row begins, and `end`; or `start`. */
static const char *last_row_end(const char *start, const char *end, char separator) {
    const char *found = start;
    if (end > start && end[-1] == '\r') end--; /* its LF may not have been read yet */
    for (const char *at = start; at < end;) {
        const char *quote = memchr(at, '"', (size_t)(end - at));
        const size_t unquoted = (size_t)((quote ? quote : end) - at);
        const char *line_end = memrchr(at, '\n', unquoted);
        if (line_end || (line_end = memrchr(at, '\r', unquoted))) found = line_end + 1;
        at = quote ? skip_quote(start, quote, end, (const char[]){separator, 0}) : end;
    }
    return found;
}

/* Returns the number of blocks: 0 if the text does not hold one whole row. */
static int32_t cut_blocks(const kith_input *input, char separator, int32_t most, block *blocks) {
    const char *at = input->text.bytes, *const end = at + input->text.length;
    int32_t count = 0;
    for (int32_t piece = 1; piece <= most; piece++) {
        const char *limit = input->text.bytes + input->text.length * (size_t)piece / (size_t)most;
        const char *cut = limit == end && input->ended ? end : last_row_end(at, limit, separator);
        if (cut > at) blocks[count++] = (block){.start = at, .end = cut};
        at = cut;
    }
    return count;
}

static void on_cell(void *text, size_t length, void *data) {
    block *self = data;
    if (length > KITH_MAX_CELL_BYTES) self->fault = LONG_CELL;
    kith_rows_add_text(self->rows, text ? text : "", length);
}

static void on_row_end(int ending, void *data) {
    (void)ending;
    block *self = data;
    kith_rows_end_row(self->rows, self->row_line);
    if (self->fault == SOUND) self->row_line = self->line + 1;
}

/* libcsv's strictness catches a quoted cell that ends too soon. It would also refuse a quote inside
 * an unquoted cell, so it is lifted for that byte. */
static bool parse_text(block *self, struct csv_parser *parser, const char *at, size_t length) {
    for (size_t done; (done = csv_parse(parser, at, length, on_cell, on_row_end, self)) < length;) {
        if (csv_error(parser) != CSV_EPARSE || parser->quoted) return false;
        csv_set_opts(parser, STRICTLY & ~CSV_STRICT);
        done += csv_parse(parser, at + done, 1, on_cell, on_row_end, self);
        csv_set_opts(parser, STRICTLY);
        at += done;
        length -= done;
    }
    return true;
}

/* Line by line, because libcsv does not count them. Most lines need none of its care. */
static void parse_lines(block *self, struct csv_parser *parser) {
    const char *const valid_end =
        self->start + kith_valid_length(self->start, (size_t)(self->end - self->start));
    for (const char *at = self->start; at < self->end; self->line++) {
        const size_t length = strcspn(at, "\r\n");
        if (valid_end < self->end && at + length >= valid_end) {
            self->fault = BAD_TEXT;
        } else if (self->row_line == self->line && length <= KITH_MAX_CELL_BYTES &&
                   kith_rows_add_plain_line(self->rows, at, length, (char)csv_get_delim(parser))) {
            on_row_end('\n', self);
        } else if (!parse_text(self, parser, at, length) || !parse_text(self, parser, "\n", 1)) {
            self->fault = csv_error(parser) == CSV_EPARSE ? STRAY_QUOTE : NO_MEMORY;
        }
        if (self->fault != SOUND) return;
        if (at + length == self->end) break;
        at = kith_next_line(at + length);
    }
    if (csv_fini(parser, on_cell, on_row_end, self) != 0) self->fault = OPEN_QUOTE;
}

static void parse_block(block *shared, kith_rows *shared_rows, char separator) {
    /* Neighbouring blocks share cache lines, so each thread works on its own copies. */
    kith_rows rows = *shared_rows;
    block self = *shared;
    self.rows = &rows;
    kith_rows_clear(&rows);
    struct csv_parser parser;
    csv_init(&parser, STRICTLY);
    csv_set_delim(&parser, (unsigned char)separator);
    csv_set_blk_size(&parser, 1 << 16);
    parse_lines(&self, &parser);
    csv_free(&parser);
    self.rows = shared_rows;
    *shared_rows = rows;
    *shared = self;
}

static kith_status report_fault(const kith_input *input, const block *self, int32_t first_line,
                                kith_error *error) {
    const int32_t line = first_line + self->row_line;
    switch (self->fault) {
    case BAD_TEXT:
        return kith_input_bad_text(input, first_line + self->line, error);
    case STRAY_QUOTE:
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, line %d: a quote (\") is out of place or never closed. Remove it, "
                         "or put quotes around its cell and write it twice",
                         input->name, line);
    case OPEN_QUOTE:
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, line %d: a quote (\") is never closed. Close it, or remove it",
                         input->name, line);
    case LONG_CELL:
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s, line %d: a cell is longer than kith's limit of %d bytes", input->name,
                         line, KITH_MAX_CELL_BYTES);
    case NO_MEMORY:
        return kith_out_of_memory(error);
    default:
        return KITH_OK;
    }
}

/* Reads on until the text holds a whole row, or is too long to be one. */
static kith_status next_blocks(kith_input *input, kith_grid *grid, int32_t line, block *blocks,
                               int32_t *count, kith_error *error) {
    const bool first = line == 1; /* the header is sought in a single batch */
    for (size_t size = first ? FIRST_ROUND_BYTES : BLOCKS * BLOCK_BYTES;; size *= 2) {
        KITH_TRY(kith_input_fill(input, size, error));
        if (!grid->header_cells) grid->separator = find_separator(input->text.bytes);
        *count = cut_blocks(input, grid->separator, first ? 1 : BLOCKS, blocks);
        if (*count > 0 || input->ended) return KITH_OK;
        if (strlen(input->text.bytes) < input->text.length)
            return kith_input_bad_text(input, line, error);
        if (size >= KITH_MAX_LINE_BYTES)
            return kith_fail(error, KITH_ERR_INPUT,
                             "%s, line %d: a quote (\") is never closed, or the row is longer "
                             "than kith's limit of %d bytes",
                             input->name, line, KITH_MAX_LINE_BYTES);
    }
}

static kith_status read_rounds(kith_input *input, kith_grid *grid, kith_rows *batches,
                               const kith_monitor *monitor, kith_error *error) {
    for (int32_t line = 1;;) {
        block blocks[BLOCKS];
        int32_t count;
        KITH_TRY(next_blocks(input, grid, line, blocks, &count, error));
        if (count == 0) return KITH_OK;
#pragma omp parallel for schedule(dynamic) if (count > 1)
        for (int32_t b = 0; b < count; b++) parse_block(&blocks[b], &batches[b], grid->separator);

        for (int32_t b = 0; b < count; b++) {
            KITH_TRY(report_fault(input, &blocks[b], line, error));
            for (int32_t row = 0; row < batches[b].count; row++) batches[b].rows[row].line += line;
            line += blocks[b].line;
        }
        if (!input->ended) KITH_TRY(kith_grid_pause(grid, batches, count, error));
        KITH_TRY(kith_grid_check_lines(grid, line - 1, error));
        KITH_TRY(kith_grid_add(grid, batches, count, error));
        kith_input_consume(input, (size_t)(blocks[count - 1].end - input->text.bytes));
        KITH_TRY(kith_progress(monitor, "reading", kith_input_progress(input), error));
    }
}

kith_status kith_fill_grid(kith_input *input, kith_grid *grid, const kith_monitor *monitor,
                           kith_error *error) {
    grid->table->sources->row_word = "line";
    grid->separator = ',';
    kith_rows batches[BLOCKS] = {{0}};
    const kith_status status = read_rounds(input, grid, batches, monitor, error);
    for (int32_t b = 0; b < BLOCKS; b++) kith_rows_free(&batches[b]);
    return status;
}

kith_status kith_read_csv(kith_input *input, const kith_read_options *options, kith_table *table,
                          const kith_monitor *monitor, kith_error *error) {
    kith_grid grid = {.table = table, .options = options};
    KITH_TRY(kith_fill_grid(input, &grid, monitor, error));
    return kith_grid_finish(&grid, error);
}
