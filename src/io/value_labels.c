#include "io/value_labels.h"

#include <stdlib.h>

#include "base/error.h"

static bool make_key(kith_value_labels *labels, const char *set, const char *code) {
    labels->key.length = 0;
    return kith_buffer_add(&labels->key, set, strlen(set)) &&
           kith_buffer_add(&labels->key, "\n", 1) &&
           kith_buffer_add(&labels->key, code, strlen(code));
}

bool kith_add_value_label(kith_value_labels *labels, const char *set, const char *code,
                          const char *text) {
    const size_t length = kith_trim(&text, kith_valid_length(text, strlen(text)));
    if (length == 0) return true;
    const char *copy = kith_arena_format(&labels->arena, "%.*s", (int)length, text);
    if (!copy || !make_key(labels, set, code)) return false;
    const int32_t known = labels->codes.count;
    const int32_t number =
        kith_dictionary_add(&labels->codes, labels->key.bytes, labels->key.length);
    return number >= 0 && (number < known || kith_buffer_add(&labels->texts, &copy, sizeof copy));
}

/* What a labelled code turns into. */
typedef struct {
    const char *text;
    kith_meaning meaning;
} labelled_value;

/* Sets `text` to NULL if the code has no label. */
static bool look_up(kith_value_labels *labels, const char *set, const char *code,
                    const char **text) {
    if (!make_key(labels, set, code)) return false;
    const int32_t number =
        kith_dictionary_find(&labels->codes, labels->key.bytes, labels->key.length);
    *text = number < 0 ? NULL : ((const char **)labels->texts.bytes)[number];
    return true;
}

/* Sets each row's place among the survey's labelled codes, or -1. */
static bool survey_codes(kith_value_labels *labels, const kith_column *column, int32_t rows,
                         kith_code_survey *survey, int32_t *places) {
    for (int32_t row = 0; row < rows; row++) {
        kith_spelling room;
        const char *code = kith_cell_text(column, row, &room), *text;
        const size_t length = strlen(code);
        if (!look_up(labels, column->label_set, code, &text)) return false;
        places[row] = text ? kith_dictionary_add(&survey->labelled, code, length) : -1;
        if (text && places[row] < 0) return false;
        if (text || length == 0) continue;
        const double number = kith_lone_number(code, length);
        survey->least = survey->bare.count ? fmin(survey->least, number) : number;
        survey->greatest = survey->bare.count ? fmax(survey->greatest, number) : number;
        if (survey->bare.count < labels->codes.count &&
            kith_dictionary_add(&survey->bare, code, length) < 0)
            return false;
    }
    return true;
}

static bool read_label(kith_value_labels *labels, const char *set, const char *code,
                       labelled_value *value) {
    if (!look_up(labels, set, code, &value->text) ||
        !kith_interpret(value->text, '.', &value->meaning))
        return false;
    if (value->meaning.kind != KITH_CELL_MISSING && value->meaning.kind != KITH_CELL_UNKNOWN)
        value->meaning.kind = KITH_CELL_CODED;
    value->meaning.number = kith_lone_number(code, strlen(code));
    return true;
}

/* Two codes with one text stay two categories. */
static bool tell_apart(const kith_dictionary *codes, labelled_value *values, kith_arena *arena) {
    kith_dictionary texts = {0};
    bool told = true;
    for (int32_t i = 0; i < codes->count && told; i++) {
        const int32_t known = texts.count;
        told = kith_dictionary_add(&texts, values[i].text, strlen(values[i].text)) >= 0;
        if (texts.count == known)
            values[i].text =
                kith_arena_format(arena, "%s (%s)", values[i].text, kith_dictionary_text(codes, i));
    }
    kith_dictionary_free(&texts);
    return told && !arena->failed;
}

/* A labelled code off a measurement's scale stands for no answer, in whatever language: one below
 * 0 where no value is, or one such as 9, 88 or 997 well above them all. "99 and over" is a value.
 */
static bool is_off_scale(const char *code, const labelled_value *value, double least,
                         double greatest) {
    const double number = value->meaning.number;
    if (strpbrk(value->text, "123456789") && !strpbrk(value->text, "=:")) return false;
    return number < 0 ? least >= 0 : number > greatest + 1 && !code[strspn(code, "6789.")];
}

static void mark_off_scale(const kith_code_survey *survey, labelled_value *values) {
    if (survey->bare.count == 0 || isnan(survey->least)) return;
    for (int32_t i = 0; i < survey->labelled.count; i++)
        if (is_off_scale(kith_dictionary_text(&survey->labelled, i), &values[i], survey->least,
                         survey->greatest))
            values[i].meaning.kind = KITH_CELL_UNKNOWN;
}

static bool relabel(kith_value_labels *labels, kith_table *table, kith_column *column,
                    kith_code_survey *survey, kith_arena *scratch) {
    const kith_dictionary *codes = &survey->labelled;
    int32_t *places = KITH_NEW(scratch, int32_t, table->rows);
    if (!places || !survey_codes(labels, column, table->rows, survey, places)) return false;
    labelled_value *values = KITH_NEW(scratch, labelled_value, codes->count);
    if (!values) return false;
    int32_t named = 0;
    for (int32_t i = 0; i < codes->count; i++) {
        if (!read_label(labels, column->label_set, kith_dictionary_text(codes, i), &values[i]))
            return false;
        named += values[i].meaning.kind == KITH_CELL_CODED;
    }
    const bool measured = survey->bare.count >= named;
    if (measured) mark_off_scale(survey, values);
    if (!tell_apart(codes, values, scratch)) return false;
    for (int32_t i = 0; i < codes->count && measured; i++)
        if (values[i].meaning.kind == KITH_CELL_UNKNOWN)
            KITH_NOTE(table, "in '%s', %s ('%s') is read as missing", kith_show(column->name).text,
                      kith_show(kith_dictionary_text(codes, i)).text,
                      kith_show(values[i].text).text);
    for (int32_t row = 0; row < table->rows; row++) {
        if (places[row] < 0) continue;
        const labelled_value *value = &values[places[row]];
        if (value->meaning.kind == KITH_CELL_MISSING ||
            (measured && value->meaning.kind == KITH_CELL_UNKNOWN))
            column->cells[row] = NAN;
        else if (!measured && !kith_set_word(column, row, value->text, value->meaning))
            return false;
    }
    return true;
}

kith_status kith_apply_value_labels(kith_value_labels *labels, kith_table *table,
                                    kith_error *error) {
    for (int32_t c = 0; c < table->column_count && labels->codes.count > 0; c++) {
        kith_column *column = &table->columns[c];
        if (!column->label_set || column->verbatim) continue;
        kith_code_survey own = {0};
        kith_arena scratch = {0};
        const bool applied = relabel(labels, table, column,
                                     column->survey ? &column->survey->codes : &own, &scratch);
        kith_arena_free(&scratch);
        kith_code_survey_free(&own);
        if (!applied) return kith_out_of_memory(error);
    }
    return KITH_OK;
}

void kith_code_survey_free(kith_code_survey *survey) {
    kith_dictionary_free(&survey->labelled);
    kith_dictionary_free(&survey->bare);
}

void kith_value_labels_free(kith_value_labels *labels) {
    kith_dictionary_free(&labels->codes);
    free(labels->texts.bytes);
    free(labels->key.bytes);
    kith_arena_free(&labels->arena);
}
