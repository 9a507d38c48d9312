#include "io/parts.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/build.h"
#include "io/grid.h"
#include "io/units.h"

/* One reading of the file. It is the survey as long as file->rows is 0. */
typedef struct {
    kith_long_table *file;
    kith_input input;
    kith_grid grid;
    int32_t passed; /* rows in the parts so far */
    kith_part_reader *read;
    void *user;
    const char *stage;
    const kith_monitor *monitor;
} pass;

static bool is_survey(const pass *self) {
    return self->file->rows == 0;
}

static kith_status fail_as_changed(const pass *self, kith_error *error) {
    return kith_fail(error, KITH_ERR_INPUT, "%s changed while it was being read. Run kith again",
                     self->input.name);
}

/* Tells the columns of an unsettled table what is known of the whole file. */
static kith_status consult_survey(const pass *self, kith_table *table, kith_error *error) {
    kith_long_table *file = self->file;
    if (table->column_count > file->column_count && !is_survey(self))
        return fail_as_changed(self, error);
    kith_column_survey *surveys = kith_grow(file->columns, &file->column_capacity,
                                            (size_t)table->column_count, sizeof *surveys);
    if (!surveys) return kith_out_of_memory(error);
    file->columns = surveys;
    while (file->column_count < table->column_count)
        surveys[file->column_count++] = (kith_column_survey){.has_gap = self->passed > 0};
    for (int32_t c = 0; c < table->column_count; c++) {
        kith_column *column = &table->columns[c];
        if (is_survey(self)) kith_survey_numbers(column, table->rows, &surveys[c].numbers);
        column->survey = &surveys[c];
        column->marks = surveys[c].numbers.marks;
    }
    return KITH_OK;
}

static kith_status settle(const pass *self, kith_table *table, kith_error *error) {
    KITH_TRY(kith_table_settle(table, &self->file->options, self->grid.separator, error));
    return kith_apply_value_labels(&self->file->labels, table, error);
}

static void survey_unit(const kith_column *column, int32_t rows) {
    kith_column_survey *survey = column->survey;
    if (column->unit) {
        survey->units_differ |= survey->unit[0] && !kith_same_unit(survey->unit, column->unit);
        if (!survey->unit[0]) snprintf(survey->unit, sizeof survey->unit, "%s", column->unit);
    }
    for (int32_t row = 0; !column->unit && !survey->units_differ && row < rows; row++) {
        const kith_meaning cell = kith_cell(column, row);
        survey->units_differ =
            !isnan(cell.number) || cell.kind == KITH_CELL_TEXT || cell.kind == KITH_CELL_UNCLEAR;
    }
}

/* For a settled part. */
static kith_status survey_part(const pass *self, kith_table *part, kith_error *error) {
    for (int32_t c = 0; c < part->column_count; c++) kith_survey_for_footer(part, c);
    KITH_TRY(kith_table_finish(part, &self->file->options, (kith_emptied){NULL, true}, error));
    for (int32_t c = 0; c < part->column_count; c++) survey_unit(&part->columns[c], part->rows);
    return KITH_OK;
}

/* Moves the rows of the grid's table into `part`, which borrows its names. */
static kith_status take_rows(pass *self, kith_table *part, kith_error *error) {
    kith_table *table = self->grid.table;
    part->sources = KITH_NEW(&part->arena, kith_source, 1);
    part->columns = KITH_ALLOCATE(kith_column, table->column_count);
    int32_t *numbers = KITH_NEW(&part->arena, int32_t, table->rows);
    if (part->arena.failed || !part->columns) return kith_out_of_memory(error);
    *part->sources = *table->sources;
    part->source_count = 1;
    part->rows = table->rows;
    part->file_rows = numbers;
    for (int32_t row = 0; row < part->rows; row++) numbers[row] = self->passed + row;
    for (; part->column_count < table->column_count; part->column_count++) {
        kith_column *column = &table->columns[part->column_count];
        part->columns[part->column_count] = *column;
        *column = (kith_column){column->name,
                                column->heading,
                                column->key,
                                column->description,
                                column->label_set,
                                .verbatim = column->verbatim,
                                .single_precision = column->single_precision};
    }
    table->sources->lines = NULL;
    table->rows = 0;
    self->grid.line_capacity = 0;
    return KITH_OK;
}

static kith_status use_part(pass *self, kith_table *part, kith_error *error) {
    const kith_long_table *file = self->file;
    KITH_TRY(take_rows(self, part, error));
    KITH_TRY(consult_survey(self, part, error));
    self->passed += part->rows;
    KITH_TRY(settle(self, part, error));
    if (is_survey(self)) return survey_part(self, part, error);
    KITH_TRY(kith_table_finish(part, &file->options, (kith_emptied){file->emptied, true}, error));
    KITH_TRY(self->read(self->user, part));
    return kith_progress(self->monitor, self->stage, (double)self->passed / file->rows, error);
}

static kith_status end_part(pass *self, kith_error *error) {
    kith_table part = {0};
    const kith_status status = use_part(self, &part, error);
    kith_table_free(&part);
    return status;
}

static kith_status end_part_if_full(void *user, kith_error *error) {
    pass *self = user;
    const kith_table *table = self->grid.table;
    const kith_table_size enough =
        is_survey(self) && self->passed == 0 ? self->file->whole : self->file->part;
    const bool full =
        table->rows >= enough.rows || (int64_t)table->rows * table->column_count >= enough.cells;
    return full ? end_part(self, error) : KITH_OK;
}

/* Leaves the last rows in the grid's table, unsettled. The input is open. */
static kith_status read_through(pass *self, kith_error *error) {
    kith_table *table = self->grid.table;
    self->grid.options = &self->file->options;
    self->grid.user = self;
    self->grid.known_rows = self->file->rows;
    const kith_monitor quiet = kith_silenced(self->monitor);
    KITH_TRY(kith_table_start(table, self->input.name, error));
    const kith_monitor *monitor = self->read ? &quiet : self->monitor;
    kith_value_labels *labels = is_survey(self) ? &self->file->labels : NULL;
    KITH_TRY(self->file->is_stat
                 ? kith_fill_grid_from_stat(&self->input, &self->grid, labels, monitor, error)
                 : kith_fill_grid(&self->input, &self->grid, monitor, error));
    table->sources->hash = kith_input_hash(&self->input);
    return is_survey(self) || table->sources->hash == self->file->hash
               ? KITH_OK
               : fail_as_changed(self, error);
}

static kith_status open_input(pass *self, kith_error *error) {
    const kith_long_table *file = self->file;
    const kith_input *pipe = &file->pipe;
    KITH_TRY(kith_input_open(&self->input, pipe->copy ? pipe->copy_path : file->path,
                             file->options.encoding, error));
    if (pipe->copy) self->input.name = pipe->name;
    return KITH_OK;
}

static int32_t count_missing_codes(const kith_read_options *options) {
    return options->missing.count + options->missing_if_present.count;
}

static kith_status survey(pass *self, kith_error *error) {
    kith_long_table *file = self->file;
    const kith_read_options *options = &file->options;
    kith_table *table = self->grid.table;
    KITH_TRY(open_input(self, error));
    kith_reader *reader = kith_choose_reader(&self->input);
    file->is_stat = reader == kith_read_stat;
    if (reader != kith_read_csv && !file->is_stat) {
        KITH_TRY(kith_read_input(&self->input, options, table, self->monitor, error));
        return kith_table_finish(table, options, (kith_emptied){0}, error);
    }
    if (!kith_can_be_read_again(file->path) || (file->is_stat && !gzdirect(self->input.file))) {
        const char *copy;
        file->pipe = self->input;
        file->pipe.spill_folder = file->spill_folder;
        self->input = (kith_input){0};
        KITH_TRY(kith_input_as_file(&file->pipe, &copy, self->monitor, error));
        KITH_TRY(open_input(self, error));
    }
    file->emptied = KITH_NEW(&file->arena, int64_t, count_missing_codes(options));
    if (!file->emptied) return kith_out_of_memory(error);

    KITH_TRY(read_through(self, error));
    if (self->passed > 0) KITH_TRY(consult_survey(self, table, error));
    KITH_TRY(file->is_stat ? settle(self, table, error) : kith_grid_finish(&self->grid, error));
    table->sources->rows = table->rows;
    if (self->passed == 0) return kith_table_finish(table, options, (kith_emptied){0}, error);
    for (const kith_note *note = table->notes.first; note; note = note->next)
        KITH_NOTE(file, "%s", note->text);
    KITH_TRY(survey_part(self, table, error));
    file->rows = self->passed + table->rows;
    file->hash = table->sources->hash;
    kith_table_free(table);
    return file->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_survey_table(kith_long_table *file, kith_table *table, const kith_monitor *monitor,
                              kith_error *error) {
    pass self = {file, .grid = {.table = table, .pause = end_part_if_full}, .monitor = monitor};
    const kith_status status = survey(&self, error);
    kith_input_close(&self.input);
    return status;
}

kith_status kith_read_parts(kith_long_table *file, kith_part_reader *read, void *user,
                            const char *stage, const kith_monitor *monitor, kith_error *error) {
    kith_table table = {0};
    pass self = {file,           .grid = {.table = &table, .pause = end_part_if_full},
                 .read = read,   .user = user,
                 .stage = stage, .monitor = monitor};
    for (int32_t i = 0; i < count_missing_codes(&file->options); i++) file->emptied[i] = 0;
    kith_status status = open_input(&self, error);
    if (status == KITH_OK) status = read_through(&self, error);
    if (status == KITH_OK) status = end_part(&self, error);
    kith_input_close(&self.input);
    kith_table_free(&table);
    return status;
}

static kith_status read_chosen(pass *self, kith_error *error) {
    kith_long_table *file = self->file;
    kith_table *table = self->grid.table;
    KITH_TRY(open_input(self, error));
    KITH_TRY(read_through(self, error));
    KITH_TRY(consult_survey(self, table, error));
    KITH_TRY(settle(self, table, error));
    table->notes = (kith_notes){0};
    for (const kith_note *note = file->notes.first; note; note = note->next)
        KITH_NOTE(table, "%s", note->text);
    return kith_table_finish(table, &file->options, (kith_emptied){file->emptied, false}, error);
}

kith_status kith_read_rows(kith_long_table *file, const int32_t *rows, int32_t count,
                           kith_table *table, const kith_monitor *monitor, kith_error *error) {
    pass self = {file, .grid = {.table = table, .chosen = rows, .chosen_count = count},
                 .monitor = monitor};
    table->file_rows = rows;
    const kith_status status = read_chosen(&self, error);
    kith_input_close(&self.input);
    return status;
}

typedef struct {
    const kith_long_table *file;
    kith_column_chooser *choose;
    void *user;
    kith_table *table;
    kith_error *error;
} gathering;

static kith_status start_gathering(const gathering *self, const kith_table *part) {
    kith_table *table = self->table;
    KITH_TRY(kith_table_start(table, part->sources->name, self->error));
    table->sources->row_word = part->sources->row_word;
    table->sources->lines = KITH_ALLOCATE(int32_t, self->file->rows);
    bool *chosen = KITH_NEW(&table->arena, bool, part->column_count);
    if (!chosen || !table->sources->lines) return kith_out_of_memory(self->error);
    KITH_TRY(self->choose(self->user, part, chosen));
    for (int32_t c = 0; c < part->column_count; c++) {
        const kith_column *from = &part->columns[c];
        KITH_TRY(kith_table_add_column(table, from->heading, self->error));
        kith_column *column = &table->columns[c];
        column->verbatim = from->verbatim;
        column->single_precision = from->single_precision;
        if (from->description)
            column->description = kith_arena_format(&table->arena, "%s", from->description);
        free(column->cells);
        column->cells = NULL;
        if (table->arena.failed || (chosen[c] && !kith_column_reserve(column, self->file->rows)))
            return kith_out_of_memory(self->error);
    }
    return kith_table_name_columns(table, self->error);
}

static kith_status gather_part(void *user, kith_table *part) {
    const gathering *self = user;
    kith_table *table = self->table;
    if (table->rows == 0) KITH_TRY(start_gathering(self, part));
    for (int32_t c = 0; c < table->column_count; c++) {
        const kith_column *from = &part->columns[c];
        kith_column *to = &table->columns[c];
        for (int32_t row = 0; to->cells && row < part->rows; row++) {
            const int32_t word = kith_cell_word(from, row);
            to->cells[table->rows + row] = from->cells[row];
            if (word >= 0 &&
                !kith_set_word(to, table->rows + row, kith_dictionary_text(&from->words, word),
                               from->meanings[word]))
                return kith_out_of_memory(self->error);
        }
    }
    memcpy(table->sources->lines + table->rows, part->sources->lines,
           (size_t)part->rows * sizeof(int32_t));
    table->rows += part->rows;
    return KITH_OK;
}

kith_status kith_read_columns(kith_long_table *file, kith_column_chooser *choose, void *user,
                              kith_table *table, const kith_monitor *monitor, kith_error *error) {
    gathering self = {file, choose, user, table, error};
    KITH_TRY(kith_read_parts(file, gather_part, &self, "choosing rows", monitor, error));
    table->notes = (kith_notes){0};
    return KITH_OK;
}

void kith_long_table_free(kith_long_table *file) {
    kith_input_close(&file->pipe);
    for (int32_t c = 0; c < file->column_count; c++) kith_code_survey_free(&file->columns[c].codes);
    kith_value_labels_free(&file->labels);
    free(file->columns);
    kith_arena_free(&file->arena);
    *file = (kith_long_table){0};
}
