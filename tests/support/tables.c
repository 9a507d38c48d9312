#include "support/tables.h"

static const char *cell_text(const kith_column *column, int32_t row) {
    const kith_meaning cell = kith_cell(column, row);
    kith_spelling room;
    const char *text = kith_cell_text(column, row, &room);
    if (cell.kind == KITH_CELL_MISSING) return "";
    if (cell.kind == KITH_CELL_CODED) return spelled("%g:%s", cell.number, text);
    return spelled(
        "%s", isnan(cell.number) || column->verbatim ? text : kith_spell_number(cell.number).text);
}

static const char *with_notes(const char *text, const kith_notes *notes) {
    for (const kith_note *note = notes->first; note; note = note->next)
        text = spelled("%s# %s\n", text, note->text);
    return text;
}

const char *table_text(kith_strings paths, kith_read_options options) {
    kith_table table = {0};
    kith_error error;
    const bool read = kith_table_read(paths, &options, &table, NULL, &error) == KITH_OK;
    const char *text = "";
    for (int32_t row = -1; read && row < table.rows; row++)
        for (int32_t c = 0; c < table.column_count; c++)
            text = spelled("%s%s%c", text,
                           row < 0 ? table.columns[c].name : cell_text(&table.columns[c], row),
                           c + 1 < table.column_count ? '|' : '\n');
    text = read ? with_notes(text, &table.notes) : spelled("%s", error.message);
    kith_table_free(&table);
    return text;
}

const char *csv_text(const char *content) {
    write_string("t.csv", content);
    return table_text(STRINGS("t.csv"), (kith_read_options){0});
}

kith_status make_cohort(const char *content, kith_cohort_options options, const kith_store *fitted,
                        kith_cohort *cohort, kith_error *error) {
    if (content) write_string("t.csv", content);
    kith_table table = {0};
    kith_status status = kith_table_read(STRINGS("t.csv"), &(kith_read_options){.id = options.id},
                                         &table, NULL, error);
    if (status == KITH_OK)
        status = fitted ? kith_cohort_replay(&table, &options, fitted, cohort, NULL, error)
                        : kith_cohort_plan(&table, &options, cohort, NULL, error);
    if (status == KITH_OK && !fitted) status = kith_cohort_encode(&table, cohort, NULL, error);
    kith_table_free(&table);
    return status;
}

const char *cohort_text(const kith_cohort *cohort) {
    const char *text = "";
    for (int32_t k = 0; k < cohort->class_count; k++)
        text = spelled("%s%s%s ", text, cohort->class_names[k],
                       cohort->has_positive && k == 1 ? "+" : "");
    for (int32_t f = 0; f < cohort->features.columns; f++)
        text = spelled("%s|%s", text, cohort->feature_names[f]);
    for (int32_t row = 0; row < cohort->rows; row++) {
        const int32_t k = cohort->classes[row];
        text = spelled("%s\n%s %s", text, cohort->ids[row],
                       k == KITH_UNLABELLED ? "?" : cohort->class_names[k]);
        for (int32_t f = 0; f < cohort->features.columns; f++) {
            const float value = kith_row(&cohort->features, row)[f];
            text = spelled("%s|%s", text, isnan(value) ? "" : spelled("%g", value));
        }
    }
    for (int32_t i = 0; i < cohort->dropped_row_count; i++)
        text = spelled("%s\n- row %s: %s", text, cohort->dropped_rows[i].id,
                       cohort->dropped_rows[i].reason);
    for (int32_t c = 0; c < cohort->column_count; c++)
        if (cohort->columns[c].dropped && !cohort->columns[c].has_role)
            text =
                spelled("%s\n- %s: %s", text, cohort->columns[c].name, cohort->columns[c].dropped);
    return with_notes(spelled("%s\n", text), &cohort->notes);
}
