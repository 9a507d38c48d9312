#include "cohort/patients.h"

#include "base/error.h"
#include "cohort/comparison.h"
#include "cohort/profile.h"
#include "cohort/subgroups.h"

/* Takes the rows that meet one exclusion out of the cohort, and writes its reason for each. */
static kith_status exclude(const kith_table *table, const char *comparison, const char **reasons,
                           kith_cohort *cohort, kith_error *error) {
    int32_t column, *verdicts = cohort->classes, kept = 0; /* the labels are read later */
    KITH_TRY(kith_compare(table, comparison, "--exclude", cohort, verdicts, &column, error));
    const char *reason = kith_arena_format(&cohort->arena, "excluded by %s", comparison);
    if (!reason) return kith_out_of_memory(error);
    for (int32_t i = 0; i < cohort->rows; i++) {
        if (verdicts[i] == KITH_TRUE)
            reasons[cohort->table_rows[i]] = reason;
        else
            cohort->table_rows[kept++] = cohort->table_rows[i];
    }
    if (kept == 0)
        return kith_fail(error, KITH_ERR_INPUT,
                         "--exclude '%s' leaves no rows. It names the rows to leave out",
                         kith_show(comparison).text);
    if (kept == cohort->rows)
        KITH_NOTE(cohort, "--exclude '%s' removed no row", kith_show(comparison).text);
    cohort->rows = kept;
    return KITH_OK;
}

static int32_t number_of(const kith_table *table, int32_t row) {
    return 1 + (table->file_rows ? table->file_rows[row] : row);
}

static const char *id_of(const kith_table *table, int32_t column, int32_t row,
                         kith_spelling *room) {
    if (column >= 0) return kith_cell_text(&table->columns[column], row, room);
    *room = kith_spell_number(number_of(table, row));
    return room->text;
}

/* Shares the table's rows out between the cohort's ids and its dropped rows. */
static kith_status copy_ids(const kith_table *table, int32_t column, const char *const *reasons,
                            kith_cohort *cohort, kith_error *error) {
    kith_spelling room;
    size_t bytes = 0;
    for (int32_t row = 0; row < table->rows; row++)
        bytes += strlen(id_of(table, column, row, &room)) + 1;
    const int32_t dropped = table->rows - cohort->rows;
    char *next = KITH_NEW(&cohort->arena, char, bytes);
    cohort->ids = KITH_NEW(&cohort->arena, const char *, cohort->rows);
    cohort->dropped_ids = KITH_NEW(&cohort->arena, const char *, dropped);
    cohort->dropped_rows = KITH_NEW(&cohort->arena, kith_dropped_row, dropped);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < table->rows; row++) {
        const char *id = next;
        next = stpcpy(next, id_of(table, column, row, &room)) + 1;
        if (reasons[row]) {
            cohort->dropped_ids[cohort->dropped_row_count] = id;
            cohort->dropped_rows[cohort->dropped_row_count++] =
                (kith_dropped_row){id, reasons[row]};
        } else {
            cohort->ids[row - cohort->dropped_row_count] = id;
        }
    }
    return KITH_OK;
}

/* Only kept rows count, so that an exclusion can pick one visit of each patient. */
static kith_status check_ids(kith_slice slice, kith_error *error) {
    kith_dictionary ids = {0};
    kith_status status = KITH_OK;
    for (int32_t i = 0; i < slice.count && status == KITH_OK; i++) {
        kith_spelling room;
        const char *id = kith_cell_text(kith_slice_column(slice), slice.rows[i], &room);
        const int32_t first = kith_dictionary_add(&ids, id, strlen(id));
        if (first < 0)
            status = kith_out_of_memory(error);
        else if (first < i || !id[0])
            status = kith_table_bad_id(slice.table, slice.column, slice.rows[i], slice.rows[first],
                                       "Each row needs its own id; for several rows of one "
                                       "patient, name this column with --group instead",
                                       error);
    }
    kith_dictionary_free(&ids);
    return status;
}

static kith_status read_splits(kith_slice slice, kith_cohort *cohort, kith_error *error) {
    cohort->splits = KITH_NEW(&cohort->arena, kith_split, slice.count);
    if (!cohort->splits) return kith_out_of_memory(error);
    const kith_column *column = kith_slice_column(slice);
    for (int32_t i = 0; i < slice.count; i++) {
        kith_spelling room;
        const char *text = kith_cell_text(column, slice.rows[i], &room);
        if (kith_is_one_of(text, "train|training"))
            cohort->splits[i] = KITH_SPLIT_TRAIN;
        else if (kith_is_one_of(text, "val|valid|validation"))
            cohort->splits[i] = KITH_SPLIT_VAL;
        else if (kith_is_one_of(text, "test|testing"))
            cohort->splits[i] = KITH_SPLIT_TEST;
        else if (kith_cell(column, slice.rows[i]).kind != KITH_CELL_MISSING &&
                 !kith_is_one_of(text, "none|-"))
            return kith_fail(error, KITH_ERR_INPUT,
                             "%s: '%s' is not a split. Write train, val or test, or leave it empty",
                             kith_table_place(slice.table, slice.column, slice.rows[i]).text,
                             kith_show(text).text);
    }
    return KITH_OK;
}

static kith_status read_groups(kith_slice slice, kith_cohort *cohort, kith_error *error) {
    cohort->groups = KITH_NEW(&cohort->arena, int32_t, slice.count);
    kith_categories groups = {0};
    const bool found = cohort->groups && kith_find_categories(slice, 0, slice.count, &groups);
    for (int32_t i = 0; found && i < slice.count; i++)
        cohort->groups[i] = groups.of_row[i] >= 0 ? groups.of_row[i] : groups.count++;
    kith_arena_free(&groups.arena);
    return found ? KITH_OK : kith_out_of_memory(error);
}

static kith_status read_compared(kith_slice slice, kith_cohort *cohort, kith_error *error) {
    cohort->compared = KITH_NEW(&cohort->arena, double, slice.count);
    if (!cohort->compared) return kith_out_of_memory(error);
    const kith_column *column = kith_slice_column(slice);
    const kith_tally tally = kith_tally_cells(slice);
    if (tally.first_fault >= 0 && kith_cell(column, tally.first_fault).kind != KITH_CELL_UNCLEAR) {
        kith_spelling room;
        return kith_fail(error, KITH_ERR_INPUT, "%s: --compare needs numbers, and '%s' is none",
                         kith_table_place(slice.table, slice.column, tally.first_fault).text,
                         kith_show(kith_cell_text(column, tally.first_fault, &room)).text);
    }
    for (int32_t i = 0; i < slice.count; i++)
        cohort->compared[i] = kith_cell(column, slice.rows[i]).number;
    return kith_require_numbers(slice, &tally, error);
}

static kith_status find_role(const kith_table *table, const char *name, const char *option,
                             int32_t *column, kith_error *error) {
    *column = -1;
    return name ? kith_table_find(table, name, option, column, error) : KITH_OK;
}

/* Results that were joined to the table by a heading they share would go to the wrong patients. */
static void note_other_ids(const kith_table *table, kith_cohort *cohort) {
    int32_t column;
    if (kith_table_lookup(table, "id", &column, NULL) != KITH_OK || column < 0) return;
    for (int32_t row = 0; row < table->rows; row++) {
        if (kith_cell(&table->columns[column], row).number == number_of(table, row)) continue;
        KITH_NOTE(cohort,
                  "the ids in the results are row numbers, and differ from the table's column "
                  "'%s'; to use that one, give --id %s",
                  table->columns[column].name, table->columns[column].name);
        return;
    }
}

kith_status kith_choose_patients(const kith_table *table, const kith_cohort_options *options,
                                 kith_cohort *cohort, kith_roles *roles, kith_error *error) {
    roles->label = -1;
    KITH_TRY(find_role(table, options->id, "--id", &roles->id, error));
    KITH_TRY(find_role(table, options->split, "--split", &roles->split, error));
    KITH_TRY(find_role(table, options->group, "--group", &roles->group, error));
    KITH_TRY(find_role(table, options->compare, "--compare", &roles->compare, error));
    KITH_TRY(find_role(table, options->text, "--text", &roles->text, error));
    for (const kith_note *note = table->notes.first; note; note = note->next)
        KITH_NOTE(cohort, "%s", note->text);
    if (roles->id < 0 && !options->roles_only) note_other_ids(table, cohort);

    const char **reasons = KITH_NEW(&cohort->arena, const char *, table->rows);
    cohort->table_rows = KITH_NEW(&cohort->arena, int32_t, table->rows);
    cohort->classes = KITH_NEW(&cohort->arena, int32_t, table->rows);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < table->rows; row++) {
        if (options->excluded) reasons[row] = options->excluded[number_of(table, row) - 1];
        if (!reasons[row]) cohort->table_rows[cohort->rows++] = row;
    }
    for (int32_t i = 0; i < options->exclude.count; i++)
        KITH_TRY(exclude(table, options->exclude.items[i], reasons, cohort, error));
    for (int32_t i = 0; i < cohort->rows; i++) cohort->classes[i] = KITH_UNLABELLED;

    if (roles->id >= 0) KITH_TRY(check_ids(kith_kept_cells(table, cohort, roles->id), error));
    if (roles->split >= 0)
        KITH_TRY(read_splits(kith_kept_cells(table, cohort, roles->split), cohort, error));
    if (roles->group >= 0)
        KITH_TRY(read_groups(kith_kept_cells(table, cohort, roles->group), cohort, error));
    if (roles->compare >= 0)
        KITH_TRY(read_compared(kith_kept_cells(table, cohort, roles->compare), cohort, error));
    KITH_TRY(kith_read_subgroups(table, options->by, cohort, error));
    return copy_ids(table, roles->id, reasons, cohort, error);
}
