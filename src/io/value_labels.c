#include "io/value_labels.h"

#include <stdlib.h>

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

/* What one of a column's distinct values turns into. */
typedef struct {
    const char *text; /* NULL if it has no label */
    kith_meaning meaning;
} labelled_value;

static bool look_up(kith_value_labels *labels, const char *set, const char *code,
                    labelled_value *value) {
    if (!make_key(labels, set, code)) return false;
    const int32_t number =
        kith_dictionary_find(&labels->codes, labels->key.bytes, labels->key.length);
    if (number < 0) return true;
    value->text = ((const char **)labels->texts.bytes)[number];
    if (!kith_interpret(value->text, '.', &value->meaning)) return false;
    if (value->meaning.kind != KITH_CELL_MISSING && value->meaning.kind != KITH_CELL_UNKNOWN)
        value->meaning.kind = KITH_CELL_CODED;
    value->meaning.number = kith_lone_number(code, strlen(code));
    return true;
}

/* Two codes with one text stay two categories. */
static bool tell_apart(kith_value_labels *labels, const kith_dictionary *codes,
                       labelled_value *values) {
    kith_dictionary texts = {0};
    bool told = true;
    for (int32_t i = 0; i < codes->count && told; i++) {
        if (!values[i].text) continue;
        const int32_t known = texts.count;
        told = kith_dictionary_add(&texts, values[i].text, strlen(values[i].text)) >= 0;
        if (texts.count == known)
            values[i].text = kith_arena_format(&labels->arena, "%s (%s)", values[i].text,
                                               kith_dictionary_text(codes, i));
    }
    kith_dictionary_free(&texts);
    return told && !labels->arena.failed;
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

static void mark_off_scale(const kith_dictionary *codes, labelled_value *values) {
    double least = INFINITY, greatest = -INFINITY;
    for (int32_t i = 0; i < codes->count; i++) {
        const char *code = kith_dictionary_text(codes, i);
        const double number = values[i].text ? NAN : kith_lone_number(code, strlen(code));
        least = fmin(least, number);
        greatest = fmax(greatest, number);
    }
    for (int32_t i = 0; i < codes->count && least <= greatest; i++)
        if (values[i].text &&
            is_off_scale(kith_dictionary_text(codes, i), &values[i], least, greatest))
            values[i].meaning.kind = KITH_CELL_UNKNOWN;
}

static bool relabel(kith_value_labels *labels, const char *set, kith_table *table,
                    kith_column *column, kith_dictionary *codes, int32_t *code_of_row) {
    const int32_t rows = table->rows;
    for (int32_t row = 0; row < rows; row++) {
        kith_spelling room;
        const char *code = kith_cell_text(column, row, &room);
        if ((code_of_row[row] = kith_dictionary_add(codes, code, strlen(code))) < 0) return false;
    }
    labelled_value *values = KITH_NEW(&labels->arena, labelled_value, codes->count);
    int32_t named = 0, bare = 0;
    for (int32_t i = 0; i < codes->count; i++) {
        const char *code = kith_dictionary_text(codes, i);
        if (!values || !look_up(labels, set, code, &values[i])) return false;
        named += values[i].meaning.kind == KITH_CELL_CODED;
        bare += !values[i].text && code[0];
    }
    if (bare >= named) mark_off_scale(codes, values);
    if (!tell_apart(labels, codes, values)) return false;
    for (int32_t i = 0; i < codes->count && bare >= named; i++)
        if (values[i].meaning.kind == KITH_CELL_UNKNOWN)
            KITH_NOTE(table, "in '%s', %s ('%s') is read as missing", kith_show(column->name).text,
                      kith_show(kith_dictionary_text(codes, i)).text,
                      kith_show(values[i].text).text);
    for (int32_t row = 0; row < rows; row++) {
        const labelled_value *value = &values[code_of_row[row]];
        if (!value->text) continue;
        if (value->meaning.kind == KITH_CELL_MISSING ||
            (bare >= named && value->meaning.kind == KITH_CELL_UNKNOWN))
            column->cells[row] = NAN;
        else if (bare < named && !kith_set_word(column, row, value->text, value->meaning))
            return false;
    }
    return true;
}

bool kith_apply_value_labels(kith_value_labels *labels, const char *set, kith_table *table,
                             int32_t column) {
    kith_dictionary codes = {0};
    int32_t *code_of_row = KITH_ALLOCATE(int32_t, table->rows);
    const bool applied =
        code_of_row && relabel(labels, set, table, &table->columns[column], &codes, code_of_row);
    free(code_of_row);
    kith_dictionary_free(&codes);
    return applied;
}

void kith_value_labels_free(kith_value_labels *labels) {
    kith_dictionary_free(&labels->codes);
    free(labels->texts.bytes);
    free(labels->key.bytes);
    kith_arena_free(&labels->arena);
}
