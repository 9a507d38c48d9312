#include "cohort/comparison.h"

#include <float.h>
#include <stdlib.h>

#include "base/error.h"
#include "cohort/patients.h"
#include "cohort/profile.h"

/* How a cell stands to the value. A sign accepts a set of these. */
enum { LESS = 1, SAME = 2, MORE = 4 };

typedef struct {
    const char *text, *option;
    int32_t column;
    bool few_rows; /* new patients need not show every value */
    int accepted;
    const char *value;
    double number; /* NaN unless the value is one */
} comparison;

static const struct {
    const char *text;
    int accepted;
} SIGNS[] = {{"<=", LESS | SAME}, {">=", MORE | SAME}, {"!=", LESS | MORE}, {"<>", LESS | MORE},
             {"==", SAME},        {"≤", LESS | SAME},  {"≥", MORE | SAME},  {"≠", LESS | MORE},
             {"<", LESS},         {">", MORE},         {"=", SAME}};

/* The first sign in `text`, as its place in SIGNS and where it starts; or NULL. */
static const char *find_sign(const char *text, int32_t *sign) {
    for (; *text; text++)
        for (*sign = 0; *sign < KITH_COUNT(SIGNS); ++*sign)
            if (strncmp(text, SIGNS[*sign].text, strlen(SIGNS[*sign].text)) == 0) return text;
    return NULL;
}

bool kith_has_comparison_sign(const char *text) {
    int32_t sign;
    return find_sign(text, &sign) != NULL;
}

/* A copy without spaces or quotes around it. */
static char *copy_part(kith_arena *arena, const char *text, size_t length) {
    length = kith_trim(&text, length);
    const bool quoted = length >= 2 && strchr("'\"", text[0]) && text[length - 1] == text[0];
    return kith_arena_format(arena, "%.*s", (int)length - 2 * quoted, text + quoted);
}

/* NaN unless the value is a number, with or without a percent sign. */
static double number_in(const char *value) {
    const char *percent = strchr(value, '%');
    const size_t length = kith_trim(&value, strcspn(value, "%"));
    return percent && percent[1] ? NAN : kith_lone_number(value, length);
}

/* One spelling for all the ways to write a rule. Release it with free(). */
static char *fold_rule(const char *text, kith_arena *arena) {
    int32_t sign = 0;
    const char *at = find_sign(text, &sign);
    if (!at) return kith_fold(text);
    const char *name = copy_part(arena, text, (size_t)(at - text));
    at += strlen(SIGNS[sign].text);
    const char *value = copy_part(arena, at, strlen(at));
    if (arena->failed) return NULL;
    const kith_spelling number = kith_spell_number(isnan(number_in(value)) ? 0 : number_in(value));
    const char *rule = kith_arena_format(arena, "%s=%d=%s", name, SIGNS[sign].accepted,
                                         isnan(number_in(value)) ? value : number.text);
    return rule ? kith_fold(rule) : NULL;
}

kith_status kith_same_rule(const char *a, const char *b, bool *same, kith_error *error) {
    kith_arena arena = {0};
    char *first = fold_rule(a, &arena), *second = fold_rule(b, &arena);
    const bool folded = first && second;
    *same = folded && strcmp(first, second) == 0;
    free(first);
    free(second);
    kith_arena_free(&arena);
    return folded ? KITH_OK : kith_out_of_memory(error);
}

/* Names and values may hold signs too, so the sign is the first that has a column before it. */
static kith_status parse(const kith_table *table, comparison *self, kith_arena *arena,
                         kith_error *error) {
    const char *first_name = NULL;
    int32_t sign = 0;
    self->column = -1;
    for (const char *at = self->text; self->column < 0 && (at = find_sign(at, &sign));) {
        const char *name = copy_part(arena, self->text, (size_t)(at - self->text));
        at += strlen(SIGNS[sign].text);
        self->value = copy_part(arena, at, strlen(at));
        if (arena->failed) return kith_out_of_memory(error);
        if (!first_name) first_name = name;
        KITH_TRY(kith_table_lookup(table, name, &self->column, error));
    }
    if (!first_name || !self->value[0])
        return kith_fail(error, KITH_ERR_USAGE,
                         "%s: '%s' is not a comparison. Write one in quotes, as in 'age<18' or "
                         "'cancer=yes'",
                         self->option, kith_show(self->text).text);
    if (self->column < 0)
        return kith_table_find(table, first_name, self->option, &self->column, error);
    self->accepted = SIGNS[sign].accepted;
    self->number = number_in(self->value);
    return KITH_OK;
}

static bool is_ordering(const comparison *self) {
    return self->accepted != SAME && self->accepted != (LESS | MORE);
}

static bool is_iso_date(const char *text) {
    static const char shape[] = "0000-00-00";
    for (size_t i = 0; shape[i]; i++)
        if (shape[i] == '0' ? !kith_is_digit(text[i]) : text[i] != '-') return false;
    return true;
}

static int order_numbers(const kith_column *column, kith_meaning cell, double number) {
    /* A stored float, or a sheet's computed 0.1 + 0.2, is a last bit away from what was typed. */
    const double slack = fabs(number) * (column->single_precision ? FLT_EPSILON / 2 : DBL_EPSILON);
    if (fabs(cell.number - number) > slack) return cell.number < number ? LESS : MORE;
    return cell.kind == KITH_CELL_ABOVE ? MORE : SAME;
}

static kith_status compare_dates(const comparison *self, kith_slice slice, int32_t *verdicts,
                                 kith_error *error) {
    const kith_column *column = kith_slice_column(slice);
    for (int32_t i = 0; i < slice.count; i++) {
        if ((KITH_KIND(MISSING) | KITH_VAGUE_KINDS) >> kith_cell(column, slice.rows[i]).kind & 1)
            continue;
        kith_spelling room;
        const char *text = kith_cell_text(column, slice.rows[i], &room);
        if (!is_iso_date(text))
            return kith_fail(error, KITH_ERR_INPUT,
                             "%s: '%s' cannot be compared with a date. Write it as YYYY-MM-DD",
                             kith_table_place(slice.table, slice.column, slice.rows[i]).text,
                             kith_show(text).text);
        const int order = strncmp(text, self->value, strlen(self->value));
        verdicts[i] = (self->accepted & (order < 0 ? LESS : order > 0 ? MORE : SAME)) != 0;
    }
    return KITH_OK;
}

static kith_status compare_values(const comparison *self, kith_slice slice, uint32_t missing_kinds,
                                  int32_t *verdicts, kith_error *error) {
    const kith_column *column = kith_slice_column(slice);
    bool *is_value = kith_match_words(column, self->value);
    if (!is_value) return kith_out_of_memory(error);
    for (int32_t i = 0; i < slice.count; i++) {
        const kith_meaning cell = kith_cell(column, slice.rows[i]);
        const int32_t word = kith_cell_word(column, slice.rows[i]);
        if (cell.kind == KITH_CELL_MISSING) continue;
        int order = LESS;
        if (word >= 0 && is_value[word] && !is_ordering(self))
            order = SAME;
        else if (missing_kinds >> cell.kind & 1)
            continue;
        else if (!isnan(cell.number) && !isnan(self->number))
            order = order_numbers(column, cell, self->number);
        verdicts[i] = (self->accepted & order) != 0;
    }
    free(is_value);
    return KITH_OK;
}

static kith_status fail_as_list(const comparison *self, kith_error *error) {
    return kith_fail(error, KITH_ERR_USAGE,
                     "%s: in '%s', no cell holds '%s'. Give one value and one comparison to an "
                     "option; --exclude may be repeated",
                     self->option, kith_show(self->text).text, kith_show(self->value).text);
}

/* Whether the value is rather several, or goes on to another comparison. */
static bool looks_like_list(const comparison *self) {
    return !self->few_rows && (strpbrk(self->value, ",;&|") || strcasestr(self->value, " or ") ||
                               strcasestr(self->value, " and "));
}

/* A text that no cell holds would make 'status!=compelte' true of everyone. */
static kith_status require_value(const comparison *self, kith_slice slice, bool numeric,
                                 kith_error *error) {
    const kith_column *column = kith_slice_column(slice);
    bool *is_value = kith_match_words(column, self->value);
    if (!is_value) return kith_out_of_memory(error);
    const char *nearest = NULL;
    int32_t least = 3;
    bool occurs = false;
    for (int32_t word = 0; word < column->words.count; word++) {
        const char *text = kith_dictionary_text(&column->words, word);
        const int32_t distance = kith_edit_distance(self->value, text);
        occurs |= is_value[word];
        if (distance >= least || 2 * (size_t)distance >= strlen(text) || column->verbatim) continue;
        least = distance;
        nearest = text;
    }
    free(is_value);
    if (!occurs && !nearest && looks_like_list(self)) return fail_as_list(self, error);
    if (occurs || (!numeric && (!nearest || self->few_rows))) return KITH_OK;
    if (numeric)
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: column '%s' holds numbers, but '%s' is not plainly one", self->option,
                         kith_show(column->name).text, kith_show(self->value).text);
    return kith_fail(error, KITH_ERR_INPUT, "%s: column '%s' has no value '%s'. Did you mean '%s'?",
                     self->option, kith_show(column->name).text, kith_show(self->value).text,
                     kith_show(nearest).text);
}

/* 'stage=3,4' reads as 3.4. */
static bool holds_number(kith_slice slice, double number) {
    for (int32_t i = 0; i < slice.count; i++)
        if (kith_cell(kith_slice_column(slice), slice.rows[i]).number == number) return true;
    return false;
}

static kith_status evaluate(const comparison *self, kith_slice slice, int32_t *verdicts,
                            kith_error *error) {
    for (int32_t i = 0; i < slice.count; i++) verdicts[i] = KITH_UNDECIDED;
    if (is_iso_date(self->value)) return compare_dates(self, slice, verdicts, error);
    const kith_tally tally = kith_tally_cells(slice);
    const bool numeric = kith_holds_numbers(&tally) && !kith_slice_column(slice)->verbatim;
    if (isnan(self->number)) {
        if (is_ordering(self))
            return kith_fail(error, KITH_ERR_USAGE,
                             "%s: in '%s', '%s' is not plainly a number or a date. Write it as in "
                             "1234.5 or 2024-01-31, with one comparison to an option",
                             self->option, kith_show(self->text).text, kith_show(self->value).text);
        KITH_TRY(require_value(self, slice, numeric, error));
    } else if (!is_ordering(self) && looks_like_list(self) && !holds_number(slice, self->number)) {
        return fail_as_list(self, error);
    } else if (numeric || is_ordering(self)) {
        KITH_TRY(kith_require_numbers(slice, &tally, error));
    } else if (tally.of_kind[KITH_CELL_TEXT] > 0 && isnan(tally.minimum)) {
        return kith_fail(error, KITH_ERR_INPUT,
                         "%s: column '%s' holds words, so it never equals %s. Use one of its "
                         "values; `kith check` lists them",
                         self->option, kith_show(kith_slice_column(slice)->name).text,
                         kith_show(self->value).text);
    }
    const uint32_t missing_kinds = numeric || is_ordering(self)
                                       ? KITH_VAGUE_KINDS
                                       : kith_missing_kinds(slice, &tally) | KITH_KIND(UNKNOWN);
    return compare_values(self, slice, missing_kinds, verdicts, error);
}

kith_status kith_compared_column(const kith_table *table, const char *text, const char *option,
                                 int32_t *column, kith_error *error) {
    kith_arena arena = {0};
    comparison self = {.text = text, .option = option};
    const kith_status status = parse(table, &self, &arena, error);
    *column = self.column;
    kith_arena_free(&arena);
    return status;
}

kith_status kith_compare(const kith_table *table, const char *text, const char *option,
                         const kith_cohort *cohort, int32_t *verdicts, int32_t *column,
                         kith_error *error) {
    kith_arena arena = {0};
    comparison self = {.text = text, .option = option, .few_rows = cohort->replayed};
    kith_status status = parse(table, &self, &arena, error);
    *column = self.column;
    if (status == KITH_OK)
        status = evaluate(&self, kith_kept_cells(table, cohort, self.column), verdicts, error);
    kith_arena_free(&arena);
    return status;
}
