/* The outer join of several files on the patient's id. Rows come in the order first seen. */
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "io/build.h"

typedef struct {
    kith_dictionary ids;      /* numbered as the joined rows are */
    kith_dictionary loose;    /* the ids without what a spreadsheet adds or strips */
    kith_dictionary headings; /* folded */
    int32_t *id_columns;      /* of each part */
    int32_t **places;         /* each part's rows among the joined ones */
    kith_arena arena;
} join;

/* 007 becomes 7, and P1 becomes p1. */
static int32_t add_loose_id(kith_dictionary *loose, const char *id) {
    char *folded = kith_fold(id);
    if (!folded) return -1;
    const char *start = folded + strspn(folded, "0");
    const int32_t number = kith_dictionary_add(loose, start, strlen(start));
    free(folded);
    return number;
}

/* A program that keeps ids as floats writes 7 as 7.0. */
static size_t length_without_fraction(const char *id) {
    const size_t digits = strspn(id, "0123456789");
    return digits > 0 && strcmp(id + digits, ".0") == 0 ? digits : strlen(id);
}

static kith_status place_rows(join *self, const kith_table *part, int32_t p, kith_error *error) {
    const int32_t column = self->id_columns[p];
    kith_dictionary own = {0};
    kith_status status = KITH_OK;
    for (int32_t row = 0; row < part->rows && status == KITH_OK; row++) {
        kith_spelling room;
        const char *id = kith_cell_text(&part->columns[column], row, &room);
        const int32_t first = kith_dictionary_add(&own, id, length_without_fraction(id));
        self->places[p][row] = kith_dictionary_add(&self->ids, id, length_without_fraction(id));
        if (first < 0 || self->places[p][row] < 0)
            status = kith_out_of_memory(error);
        else if (first < row || !id[0])
            status =
                kith_table_bad_id(part, column, row, first,
                                  "To be joined, a file needs one row for each patient", error);
    }
    kith_dictionary_free(&own);
    return status;
}

/* An id that is new but for its spelling would split one patient in two. */
static kith_status check_spellings(join *self, const kith_table *part, int32_t p,
                                   int32_t earlier_ids, kith_error *error) {
    const int32_t earlier_loose = self->loose.count;
    for (int32_t row = 0; row < part->rows; row++) {
        if (self->places[p][row] < earlier_ids) continue;
        const char *id = kith_dictionary_text(&self->ids, self->places[p][row]);
        const int32_t loose = add_loose_id(&self->loose, id);
        if (loose < 0) return kith_out_of_memory(error);
        if (loose < earlier_loose)
            return kith_fail(error, KITH_ERR_INPUT,
                             "%s: an earlier file has the id '%s' with other zeros or capitals. "
                             "Spell each id the same way in every file",
                             kith_table_place(part, self->id_columns[p], row).text,
                             kith_show(id).text);
    }
    return KITH_OK;
}

static kith_status match_ids(join *self, const kith_table *parts, int32_t count, const char *id,
                             kith_error *error) {
    self->id_columns = KITH_NEW(&self->arena, int32_t, count);
    self->places = KITH_NEW(&self->arena, int32_t *, count);
    if (self->arena.failed) return kith_out_of_memory(error);
    for (int32_t p = 0; p < count; p++) {
        const int32_t earlier_ids = self->ids.count;
        self->places[p] = KITH_NEW(&self->arena, int32_t, parts[p].rows);
        if (self->arena.failed) return kith_out_of_memory(error);
        KITH_TRY(kith_table_find(&parts[p], id, "--id", &self->id_columns[p], error));
        KITH_TRY(place_rows(self, &parts[p], p, error));
        KITH_TRY(check_spellings(self, &parts[p], p, earlier_ids, error));
        KITH_TRY(kith_table_check_rows(&parts[p], self->ids.count, error));
    }
    return KITH_OK;
}

static kith_status join_sources(join *self, const kith_table *parts, int32_t count,
                                kith_table *table, kith_error *error) {
    int32_t *holders = KITH_NEW(&self->arena, int32_t, table->rows);
    table->sources = KITH_NEW(&table->arena, kith_source, count);
    if (!holders || !table->sources) return kith_out_of_memory(error);
    for (int32_t p = 0; p < count; p++) {
        kith_source *source = &table->sources[table->source_count++];
        *source = *parts[p].sources;
        source->name = kith_arena_format(&table->arena, "%s", source->name);
        source->path = kith_arena_format(&table->arena, "%s", source->path);
        source->lines = KITH_ALLOCATE(int32_t, table->rows);
        if (!source->lines || table->arena.failed) return kith_out_of_memory(error);
        for (int32_t row = 0; row < parts[p].rows; row++) {
            source->lines[self->places[p][row]] = kith_table_line(&parts[p], 0, row);
            holders[self->places[p][row]]++;
        }
        for (const kith_note *note = parts[p].notes.first; note; note = note->next)
            KITH_NOTE(table, "%s", note->text);
    }
    int32_t complete = 0;
    for (int32_t row = 0; row < table->rows; row++) complete += holders[row] == count;
    KITH_NOTE(table, "joined %d files: %d of %d ids are in all of them", count, complete,
              table->rows);
    for (int32_t p = 0; p < count; p++) {
        kith_source *source = &table->sources[p];
        source->unmatched = source->rows - complete;
        if (source->rows < table->rows)
            KITH_NOTE(table, "%s lacks %d of the ids", source->name, table->rows - source->rows);
    }
    return KITH_OK;
}

/* Whether two words differ by letter case or spacing at most. Out of memory, they differ. */
static bool same_word(const char *a, const char *b) {
    if (strcmp(a, b) == 0) return true;
    char *a_key = kith_fold_value(a), *b_key = kith_fold_value(b);
    const bool same = a_key && b_key && strcmp(a_key, b_key) == 0;
    free(a_key);
    free(b_key);
    return same;
}

/* A number is also the same as its value label, and as its float. */
static bool same_cell(const kith_column *a, int32_t a_row, const kith_column *b, int32_t b_row) {
    const kith_meaning x = kith_cell(a, a_row), y = kith_cell(b, b_row);
    const uint32_t kinds = 1u << x.kind | 1u << y.kind;
    if ((kinds & ~(1u << KITH_CELL_CODED)) == 1u << KITH_CELL_NUMBER)
        return a->single_precision || b->single_precision ? (float)x.number == (float)y.number
                                                          : x.number == y.number;
    kith_spelling a_room, b_room;
    return same_word(kith_cell_text(a, a_row, &a_room), kith_cell_text(b, b_row, &b_room));
}

static bool agree(const kith_column *joined, const kith_column *column, const int32_t *places,
                  int32_t rows) {
    for (int32_t row = 0; row < rows && !column->verbatim; row++)
        if (kith_cell(joined, places[row]).kind != KITH_CELL_MISSING &&
            kith_cell(column, row).kind != KITH_CELL_MISSING &&
            !same_cell(joined, places[row], column, row))
            return false;
    return true;
}

/* The first file to give a cell keeps its spelling, but a value label says more than its code. */
static bool copy_cells(kith_column *joined, const kith_column *column, const int32_t *places,
                       int32_t rows) {
    for (int32_t row = 0; row < rows; row++) {
        const kith_meaning cell = kith_cell(column, row);
        const int32_t word = kith_cell_word(column, row);
        if (cell.kind == KITH_CELL_MISSING ||
            (kith_cell(joined, places[row]).kind != KITH_CELL_MISSING &&
             cell.kind != KITH_CELL_CODED))
            continue;
        if (word < 0)
            joined->cells[places[row]] = cell.number;
        else if (!kith_set_word(joined, places[row], kith_dictionary_text(&column->words, word),
                                cell))
            return false;
    }
    return true;
}

/* Where one file has value labels and another only their codes, the codes get the labels. */
static bool spread_value_labels(kith_column *column, int32_t rows) {
    kith_dictionary codes = {0};
    kith_buffer labelled = {0}; /* double: a cell with each code's label */
    bool added = true;
    for (int32_t row = 0; row < rows && column->words.count > 0 && added; row++) {
        const kith_meaning cell = kith_cell(column, row);
        if (isnan(cell.number) || (cell.kind != KITH_CELL_CODED && cell.kind != KITH_CELL_UNKNOWN))
            continue;
        const int32_t known = codes.count;
        const int32_t code =
            kith_dictionary_add(&codes, (const char *)&cell.number, sizeof(double));
        added = code >= 0 &&
                (code < known || kith_buffer_add(&labelled, &column->cells[row], sizeof(double)));
    }
    for (int32_t row = 0; row < rows && codes.count > 0 && added; row++) {
        if (isnan(column->cells[row])) continue;
        const int32_t code =
            kith_dictionary_find(&codes, (const char *)&column->cells[row], sizeof(double));
        if (code >= 0)
            memcpy(&column->cells[row], labelled.bytes + (size_t)code * sizeof(double),
                   sizeof(double));
    }
    free(labelled.bytes);
    kith_dictionary_free(&codes);
    return added;
}

/* The earlier files' column of the same name, or -1. Tables can be wide, so it is searched for
 * only when it exists and is not in the same place. */
static kith_status find_twin(join *self, const kith_table *earlier, const kith_column *column,
                             int32_t place, int32_t *twin, kith_error *error) {
    const int32_t known = self->headings.count;
    const int32_t heading = kith_dictionary_add(&self->headings, column->key, strlen(column->key));
    if (heading < 0) return kith_out_of_memory(error);
    *twin = -1;
    if (heading == known || (!column->heading[0] && !column->verbatim)) return KITH_OK;
    if (place >= earlier->column_count ||
        strcmp(earlier->columns[place].heading, column->heading) != 0)
        return kith_table_lookup(earlier, column->heading, twin, error);
    *twin = place;
    return KITH_OK;
}

/* A column that an earlier file has too is merged with it, unless they disagree on a patient. */
static kith_status join_columns(join *self, kith_table *table, kith_table *part, int32_t p,
                                const kith_monitor *monitor, kith_error *error) {
    const int32_t *places = self->places[p];
    kith_table earlier = *table;
    for (int32_t c = 0; c < part->column_count; c++) {
        KITH_TRY(kith_progress(monitor, "joining", (double)c / part->column_count, error));
        kith_column *column = &part->columns[c];
        int32_t target;
        earlier.columns = table->columns;
        KITH_TRY(find_twin(self, &earlier, column, c, &target, error));
        if (target < 0 || !agree(&table->columns[target], column, places, part->rows)) {
            KITH_TRY(kith_table_add_column(table, column->heading, error));
            target = table->column_count - 1;
            table->columns[target].source = p;
            table->columns[target].decimal_mark = column->decimal_mark;
        }
        kith_column *joined = &table->columns[target];
        if (joined->decimal_mark != column->decimal_mark) joined->decimal_mark = 0;
        joined->verbatim |= column->verbatim;
        joined->single_precision |= column->single_precision;
        if (column->description && !joined->description)
            joined->description = kith_arena_format(&table->arena, "%s", column->description);
        if (!copy_cells(joined, column, places, part->rows)) return kith_out_of_memory(error);
        kith_column_free(column);
    }
    return KITH_OK;
}

/* A file with neither an id nor a column in common with the others is surely keyed otherwise. */
static kith_status check_overlap(const kith_table *table, int32_t columns_before,
                                 const kith_table *part, int32_t p, kith_error *error) {
    if (table->column_count - columns_before < part->column_count - 1) return KITH_OK;
    for (int32_t row = 0; row < table->rows; row++)
        for (int32_t other = 0; other < table->source_count && table->sources[p].lines[row];
             other++)
            if (other != p && table->sources[other].lines[row]) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: none of its ids is in another file. Check that --id names the column "
                     "that the files share",
                     table->sources[p].name);
}

kith_status kith_table_join(kith_table *parts, int32_t count, const char *id, kith_table *table,
                            const kith_monitor *monitor, kith_error *error) {
    join self = {0};
    kith_status status = match_ids(&self, parts, count, id, error);
    table->rows = self.ids.count;
    if (status == KITH_OK) status = join_sources(&self, parts, count, table, error);
    for (int32_t p = 0; p < count && status == KITH_OK; p++) {
        const int32_t columns_before = table->column_count;
        status = join_columns(&self, table, &parts[p], p, monitor, error);
        if (status == KITH_OK && p > 0)
            status = check_overlap(table, columns_before, &parts[p], p, error);
    }
    for (int32_t c = 0; c < table->column_count && status == KITH_OK; c++)
        if (!spread_value_labels(&table->columns[c], table->rows))
            status = kith_out_of_memory(error);
    kith_dictionary_free(&self.ids);
    kith_dictionary_free(&self.loose);
    kith_dictionary_free(&self.headings);
    kith_arena_free(&self.arena);
    return status;
}
