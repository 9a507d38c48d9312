/* SAS, SPSS and Stata files, through ReadStat. */
#include <readstat.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/build.h"
#include "io/grid.h"

enum { DAY_SECONDS = 86400, SECONDS_1960_TO_1970 = 315619200 };

/* How a variable's numbers become seconds since 1970. A unit of 0: they are not dates. */
typedef struct {
    double unit, offset;
} date_scale;

typedef struct {
    const char *name;
    readstat_error_t (*parse)(readstat_parser_t *parser, const char *path, void *user);
    date_scale (*scale_of)(const char *format);
    bool has_labels;
} stat_format;

typedef struct {
    const stat_format *format;
    kith_grid *grid;
    kith_value_labels *labels;
    kith_buffer scales; /* date_scale, for each variable */
    bool row_is_kept;
    const kith_monitor *monitor;
    kith_status status;
    kith_error *error;
} stat_reader;

/* Whether a display format, apart from its width, is one of `names`. */
static bool is_format(const char *format, const char *names) {
    char name[32];
    snprintf(name, sizeof name, "%s", format);
    size_t length = strlen(name);
    while (length > 0 && strchr("0123456789.", name[length - 1])) name[--length] = '\0';
    return kith_is_one_of(name, names);
}

static date_scale sas_scale(const char *format) {
    if (is_format(format,
                  "date|yymmdd|yymmddn|yymmddd|yymmdds|mmddyy|mmddyys|mmddyyd|ddmmyy|ddmmyys|"
                  "ddmmyyp|ddmmyyd|monyy|yymon|weekdate|worddate|julian|e8601da|b8601da|is8601da"))
        return (date_scale){DAY_SECONDS, -SECONDS_1960_TO_1970};
    return (date_scale){
        is_format(format, "datetime|dateampm|e8601dt|b8601dt|is8601dt|time|hhmm|tod"),
        -SECONDS_1960_TO_1970};
}

static date_scale spss_scale(const char *format) {
    const double seconds_1582_to_1970 = 12219379200;
    return (date_scale){
        is_format(format, "date|adate|edate|jdate|sdate|qyr|moyr|wkyr|datetime|ymdhms|time"),
        -seconds_1582_to_1970};
}

static date_scale stata_scale(const char *format) {
    const double year = 365.25 * DAY_SECONDS; /* longer periods come out near their start */
    static const char periods[] = "cCdwmqh";
    const double units[] = {1e-3, 1e-3, DAY_SECONDS, year / 52, year / 12, year / 4, year / 2};
    format += strspn(format, "%-");
    const char *period = format[0] == 't' && format[1] ? strchr(periods, format[1]) : NULL;
    return (date_scale){period             ? units[period - periods]
                        : format[0] == 'd' ? DAY_SECONDS
                                           : 0,
                        -SECONDS_1960_TO_1970};
}

/* The first failure stays, because ReadStat does not heed every request to stop. */
static int go_on(stat_reader *self, kith_status status) {
    if (self->status == KITH_OK) self->status = status;
    return self->status == KITH_OK ? READSTAT_HANDLER_OK : READSTAT_HANDLER_ABORT;
}

static kith_status add_variable(stat_reader *self, readstat_variable_t *variable,
                                const char *label_set) {
    kith_table *table = self->grid->table;
    const char *name = readstat_variable_get_name(variable),
               *label = readstat_variable_get_label(variable),
               *format = readstat_variable_get_format(variable);
    KITH_TRY(kith_table_add_column(table, name ? name : "", self->error));
    kith_column *column = &table->columns[table->column_count - 1];
    column->single_precision = readstat_variable_get_type(variable) == READSTAT_TYPE_FLOAT;
    if (label && label[0])
        column->description = kith_arena_format(
            &table->arena, "%.*s", (int)kith_valid_length(label, strlen(label)), label);
    if (label_set) column->label_set = kith_arena_format(&table->arena, "%s", label_set);
    const date_scale scale = self->format->scale_of(format ? format : "");
    return kith_buffer_add(&self->scales, &scale, sizeof scale) && !table->arena.failed
               ? KITH_OK
               : kith_out_of_memory(self->error);
}

static int on_variable(int index, readstat_variable_t *variable, const char *label_set,
                       void *user) {
    (void)index;
    return go_on(user, add_variable(user, variable, label_set));
}

static kith_status start_row(stat_reader *self) {
    kith_grid *grid = self->grid;
    kith_table *table = grid->table;
    if (grid->rows_seen == 0)
        KITH_TRY(kith_table_mark_verbatim(table, grid->options, self->error));
    else if (grid->pause && table->rows > 0)
        KITH_TRY(grid->pause(grid->user, self->error));
    KITH_TRY(kith_grid_check_lines(grid, grid->rows_seen + 1, self->error));
    self->row_is_kept = kith_grid_wants_row(grid);
    if (!self->row_is_kept) return KITH_OK;
    int32_t *lines = kith_grow(table->sources->lines, &grid->line_capacity, (size_t)table->rows + 1,
                               sizeof *lines);
    if (!lines) return kith_out_of_memory(self->error);
    table->sources->lines = lines;
    lines[table->rows] = grid->rows_seen;
    for (int32_t c = 0; c < table->column_count; c++) {
        if (!kith_column_reserve(&table->columns[c], table->rows + 1))
            return kith_out_of_memory(self->error);
        table->columns[c].cells[table->rows] = NAN;
    }
    table->rows++;
    return KITH_OK;
}

static bool is_text(readstat_value_t value) {
    return readstat_value_type_class(value) == READSTAT_TYPE_CLASS_STRING;
}

static kith_status set_value(stat_reader *self, int32_t file_row, readstat_variable_t *variable,
                             readstat_value_t value) {
    kith_table *table = self->grid->table;
    const int32_t c = readstat_variable_get_index_after_skipping(variable);
    while (file_row >= self->grid->rows_seen) KITH_TRY(start_row(self));
    if (file_row < 0 || file_row + 1 < self->grid->rows_seen || c < 0 || c >= table->column_count)
        return kith_fail(self->error, KITH_ERR_INPUT, "%s: the file is damaged",
                         table->sources->name);
    if (!self->row_is_kept || readstat_value_is_missing(value, variable)) return KITH_OK;
    const int32_t row = table->rows - 1;
    if (is_text(value))
        return kith_table_set_text(table, c, row, readstat_string_value(value), self->error);
    const double number = readstat_double_value(value);
    const date_scale scale = ((const date_scale *)self->scales.bytes)[c];
    if (scale.unit > 0)
        return kith_table_set_text(
            table, c, row, kith_spell_date(number * scale.unit + scale.offset).text, self->error);
    return kith_set_number(&table->columns[c], row, number) ? KITH_OK
                                                            : kith_out_of_memory(self->error);
}

static int on_value(int row, readstat_variable_t *variable, readstat_value_t value, void *user) {
    stat_reader *self = user;
    return go_on(self, self->status == KITH_OK ? set_value(self, row, variable, value) : KITH_OK);
}

static int on_value_label(const char *set, readstat_value_t value, const char *text, void *user) {
    stat_reader *self = user;
    if (!set || !text || value.is_system_missing || value.is_tagged_missing)
        return READSTAT_HANDLER_OK;
    const kith_spelling number =
        kith_spell_number(is_text(value) ? 0 : readstat_double_value(value));
    const char *code = is_text(value) ? readstat_string_value(value) : number.text;
    const bool added = !code || kith_add_value_label(self->labels, set, code, text);
    return go_on(self, added ? KITH_OK : kith_out_of_memory(self->error));
}

static int on_progress(double fraction, void *user) {
    stat_reader *self = user;
    return go_on(self, kith_progress(self->monitor, "reading", fraction, self->error));
}

/* Stata's labels come after its rows, so a parse that skips the rows gets them first. */
static kith_status parse(stat_reader *self, const char *path, bool only_labels) {
    readstat_parser_t *parser = readstat_parser_init();
    if (!parser) return kith_out_of_memory(self->error);
    if (only_labels) {
        readstat_set_value_label_handler(parser, on_value_label);
    } else {
        readstat_set_variable_handler(parser, on_variable);
        readstat_set_value_handler(parser, on_value);
        readstat_set_progress_handler(parser, on_progress);
    }
    if (self->grid->options->encoding)
        readstat_set_file_character_encoding(parser, self->grid->options->encoding);
    const readstat_error_t result = self->format->parse(parser, path, self);
    readstat_parser_free(parser);
    KITH_TRY(self->status);
    if (result != READSTAT_OK)
        return kith_fail(self->error, KITH_ERR_INPUT, "%s: this %s file cannot be read (%s). %s",
                         self->grid->table->sources->name, self->format->name,
                         readstat_error_message(result),
                         result == READSTAT_ERROR_CONVERT_BAD_STRING
                             ? "Name its encoding, as in --encoding windows-1252"
                             : "Copy it again, or export it as CSV");
    return KITH_OK;
}

/* NULL unless the bytes start one of the formats. */
static const stat_format *find_format(const kith_buffer *start) {
    static const stat_format xport = {"SAS transport", readstat_parse_xport, sas_scale},
                             sas = {"SAS", readstat_parse_sas7bdat, sas_scale},
                             spss = {"SPSS", readstat_parse_sav, spss_scale, true},
                             stata = {"Stata", readstat_parse_dta, stata_scale, true};
    if (start->length < 32) return NULL;
    const char *bytes = start->bytes;
    if (memcmp(bytes, "HEADER RECORD*******LIB", 23) == 0) return &xport;
    if (memcmp(bytes + 12, "\xc2\xea\x81\x60\xb3\x14\x11\xcf", 8) == 0) return &sas;
    if (memcmp(bytes, "$FL2", 4) == 0 || memcmp(bytes, "$FL3", 4) == 0) return &spss;
    /* Before Stata 13: the version, the byte order and a 1. */
    const bool old_stata =
        bytes[0] >= 104 && bytes[0] <= 115 && (bytes[1] == 1 || bytes[1] == 2) && bytes[2] == 1;
    return old_stata || memcmp(bytes, "<stata_dta>", 11) == 0 ? &stata : NULL;
}

bool kith_is_stat_file(const kith_input *input) {
    return find_format(&input->raw) != NULL;
}

kith_status kith_fill_grid_from_stat(kith_input *input, kith_grid *grid, kith_value_labels *labels,
                                     const kith_monitor *monitor, kith_error *error) {
    stat_reader self = {find_format(&input->raw), grid, labels, .monitor = monitor, .error = error};
    if (!self.format)
        return kith_fail(error, KITH_ERR_INPUT, "%s is no SAS, SPSS or Stata file", input->name);
    const char *path;
    KITH_TRY(kith_input_as_file(input, &path, monitor, error));
    /* A transport file gives no row count, so only its length can show that it was cut. */
    if (self.format->parse == readstat_parse_xport && input->total % 80 != 0)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: this SAS transport file is cut short. Copy it again", input->name);
    if (labels && self.format->has_labels) KITH_TRY(parse(&self, path, true));
    const kith_status status = parse(&self, path, false);
    free(self.scales.bytes);
    return status;
}

kith_status kith_read_stat(kith_input *input, const kith_read_options *options, kith_table *table,
                           const kith_monitor *monitor, kith_error *error) {
    kith_grid grid = {.table = table, .options = options};
    kith_value_labels labels = {0};
    kith_status status = kith_fill_grid_from_stat(input, &grid, &labels, monitor, error);
    if (status == KITH_OK) status = kith_table_settle(table, options, 0, error);
    if (status == KITH_OK) status = kith_apply_value_labels(&labels, table, error);
    kith_value_labels_free(&labels);
    return status;
}
