#include "cohort/profile.h"

#include "base/error.h"
#include "io/limits.h"
#include "io/units.h"

enum {
    USUAL_CATEGORIES = 100, /* a text column with more is left out unless the user asks for it */
    FEW_CATEGORIES = 10,
    SENTENCE_BYTES = 60
};

/* Kinds that stand for a number, and kinds that are wrong among numbers. */
static const uint32_t NUMERIC_KINDS = KITH_KIND(NUMBER) | KITH_KIND(BELOW) | KITH_KIND(ABOVE) |
                                      KITH_KIND(UNCLEAR),
                      FAULTY_KINDS = KITH_KIND(TEXT) | KITH_KIND(DATE) | KITH_KIND(UNCLEAR);

const char *kith_type_name(kith_column_type type) {
    static const char *const names[] = {[KITH_TYPE_EMPTY] = "empty",
                                        [KITH_TYPE_NUMBER] = "number",
                                        [KITH_TYPE_CATEGORY] = "category",
                                        [KITH_TYPE_DATE] = "date",
                                        [KITH_TYPE_FREE_TEXT] = "free text"};
    return names[type];
}

kith_tally kith_tally_cells(kith_slice slice) {
    const kith_column *column = kith_slice_column(slice);
    kith_tally tally = {.first_fault = -1};
    double minimum = INFINITY, maximum = -INFINITY;
    for (int32_t i = 0; i < slice.count; i++) {
        const kith_meaning cell = kith_cell(column, slice.rows[i]);
        tally.of_kind[cell.kind]++;
        minimum = cell.number < minimum ? cell.number : minimum;
        maximum = cell.number > maximum ? cell.number : maximum;
        if (FAULTY_KINDS >> cell.kind & 1 && tally.first_fault < 0)
            tally.first_fault = slice.rows[i];
    }
    tally.minimum = minimum <= maximum ? minimum : NAN;
    tally.maximum = minimum <= maximum ? maximum : NAN;
    return tally;
}

static int32_t count_kinds(const kith_tally *tally, uint32_t kinds) {
    int32_t count = 0;
    for (int kind = 0; kind < KITH_CELL_KINDS; kind++)
        if (kinds >> kind & 1) count += tally->of_kind[kind];
    return count;
}

static int32_t count_words(const kith_tally *tally) {
    return count_kinds(tally, KITH_KIND(TEXT) | KITH_KIND(DATE));
}

bool kith_holds_numbers(const kith_tally *tally) {
    /* Limits alone are bands, such as <40 and >=40. */
    if (tally->of_kind[KITH_CELL_CODED] > 0 ||
        count_kinds(tally, KITH_KIND(NUMBER) | KITH_KIND(UNCLEAR)) == 0)
        return false;
    const int32_t numbers = count_kinds(tally, NUMERIC_KINDS), words = count_words(tally);
    return words == 1 ? numbers > 1 : numbers >= 4 * words;
}

uint32_t kith_missing_kinds(kith_slice slice, const kith_tally *tally) {
    if (count_words(tally) == 0 && tally->of_kind[KITH_CELL_NUMBER] > 0) return KITH_VAGUE_KINDS;
    const kith_dictionary *words = &kith_slice_column(slice)->words;
    for (int32_t word = 0; word < words->count; word++) {
        const char *text = kith_dictionary_text(words, word);
        if (text[0] == '+' || strcmp(text + 1, "+") == 0) return 0; /* a dipstick's - + 2+ */
    }
    return KITH_KIND(DASH);
}

kith_status kith_require_numbers(kith_slice slice, const kith_tally *tally, kith_error *error) {
    const int32_t row = tally->first_fault;
    if (row < 0) return KITH_OK;
    const kith_column *column = kith_slice_column(slice);
    const kith_place place = kith_table_place(slice.table, slice.column, row);
    kith_spelling room;
    const kith_excerpt text = kith_show(kith_cell_text(column, row, &room));
    if (kith_cell(column, row).kind == KITH_CELL_UNCLEAR)
        return kith_fail(
            error, KITH_ERR_INPUT,
            "%s: '%s' may have a decimal mark or a thousands separator. Correct it, or name the "
            "file's decimal mark with --decimal . or --decimal ,",
            place.text, text.text);
    const kith_excerpt name = kith_show(column->name);
    if (kith_has_unit(text.text))
        return kith_fail(
            error, KITH_ERR_INPUT,
            "%s: '%s' is not a number, and not all of the column has this unit. Give "
            "its values in one unit. If it holds categories, fit with --categorical '%s'",
            place.text, text.text, name.text);
    return kith_fail(error, KITH_ERR_INPUT,
                     "%s: '%s' is not a number. Correct it, or read it as missing with "
                     "--missing '%s=%s'. If the column holds categories, fit with "
                     "--categorical '%s'",
                     place.text, text.text, name.text, text.text, name.text);
}

void kith_describe_numbers(const kith_tally *tally, kith_cohort_column *column) {
    column->type = KITH_TYPE_NUMBER;
    column->missing = count_kinds(tally, KITH_KIND(MISSING) | KITH_VAGUE_KINDS);
    column->censored = count_kinds(tally, KITH_KIND(BELOW) | KITH_KIND(ABOVE));
    column->minimum = tally->minimum;
    column->maximum = tally->maximum;
}

void kith_note_limits(kith_cohort *cohort, const kith_cohort_column *column) {
    if (column->dropped || column->censored == 0) return;
    KITH_NOTE(cohort, "in '%s', %d %s: <x is read as x/2, and >x as x",
              kith_show(column->name).text, column->censored,
              column->censored == 1 ? "value is a limit" : "values are limits");
}

static void profile_numbers(kith_slice slice, const kith_tally *tally, kith_cohort *cohort) {
    kith_cohort_column *column = &cohort->columns[slice.column];
    kith_describe_numbers(tally, column);
    kith_error problem;
    if (kith_require_numbers(slice, tally, &problem) != KITH_OK)
        column->problem = kith_arena_format(&cohort->arena, "%s", problem.message);
    else if ((float)tally->minimum == (float)tally->maximum)
        column->dropped = "constant";
}

/* Names, ids and notes hardly repeat; they must not end up in a model as categories. */
static bool is_free_text(const kith_categories *categories, int32_t observed) {
    if (categories->count > USUAL_CATEGORIES) return true;
    if (categories->count <= FEW_CATEGORIES)
        return categories->count > 2 && categories->count == observed;
    size_t bytes = 0;
    for (int32_t i = 0; i < categories->count; i++) bytes += strlen(categories->items[i].name);
    return 2 * categories->count > observed || bytes > (size_t)categories->count * SENTENCE_BYTES;
}

/* Whether most cells are numbers or nearly so. Without one plain number or unit, they are rather
 * codes such as 1042A. */
static bool is_measurement(kith_slice slice, const kith_tally *tally) {
    const kith_column *column = kith_slice_column(slice);
    const int32_t numbers = count_kinds(tally, NUMERIC_KINDS);
    int32_t marked = 0, with_unit = 0;
    for (int32_t i = 0; i < slice.count; i++) {
        if (kith_cell(column, slice.rows[i]).kind != KITH_CELL_TEXT) continue;
        kith_spelling room;
        const char *text = kith_cell_text(column, slice.rows[i], &room);
        marked += kith_is_marked_number(text);
        with_unit += kith_has_unit(text);
    }
    return !tally->of_kind[KITH_CELL_CODED] && (numbers > 0 || 2 * with_unit > marked) &&
           numbers + marked > count_words(tally) - marked;
}

static void keep_categories(const kith_categories *categories, kith_cohort_column *column,
                            kith_cohort *cohort) {
    column->type = KITH_TYPE_CATEGORY;
    column->categories = KITH_NEW(&cohort->arena, const char *, categories->count);
    column->codes = KITH_NEW(&cohort->arena, double, categories->count);
    if (cohort->arena.failed) return;
    column->category_count = categories->count;
    for (int32_t i = 0; i < categories->count; i++) {
        const kith_category *item = &categories->items[i];
        column->categories[i] = kith_arena_format(&cohort->arena, "%s", item->name);
        column->codes[i] = item->code;
        if (item->other_spelling && !column->respelled)
            column->respelled =
                kith_arena_format(&cohort->arena, "'%s' is read as '%s'",
                                  kith_show(item->other_spelling).text, kith_show(item->name).text);
    }
    if (categories->count < 2) column->dropped = "constant";
}

static kith_status profile_texts(kith_slice slice, const kith_tally *tally, bool categorical,
                                 kith_cohort *cohort, kith_error *error) {
    kith_cohort_column *column = &cohort->columns[slice.column];
    const bool wanted = categorical || column->kept_by_user;
    const uint32_t missing_kinds = kith_missing_kinds(slice, tally);
    column->missing = count_kinds(tally, missing_kinds | KITH_KIND(MISSING));
    const int32_t observed = slice.count - column->missing;
    kith_categories categories = {0};
    const bool found = kith_find_categories(slice, missing_kinds, KITH_MAX_CATEGORIES, &categories);
    if (!found) {
        cohort->arena.failed = true;
    } else if (!categorical &&
               (categories.count > 2 * FEW_CATEGORIES || is_free_text(&categories, observed)) &&
               is_measurement(slice, tally)) {
        profile_numbers(slice, tally, cohort); /* a measurement, with many slips */
    } else if (wanted && categories.count > KITH_MAX_CATEGORIES) {
        column->type = KITH_TYPE_FREE_TEXT;
        column->problem = kith_arena_format(&cohort->arena,
                                            "column '%s' has more than kith's limit of %d "
                                            "categories. Merge some, or leave it out with --drop",
                                            kith_show(column->name).text, KITH_MAX_CATEGORIES);
    } else if (!wanted && is_free_text(&categories, observed)) {
        column->type = KITH_TYPE_FREE_TEXT;
        column->dropped = "free text, or too many different values";
    } else {
        keep_categories(&categories, column, cohort);
    }
    kith_arena_free(&categories.arena);
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_profile_column(kith_slice slice, const kith_tally *tally, bool categorical,
                                kith_cohort *cohort, kith_error *error) {
    kith_cohort_column *column = &cohort->columns[slice.column];
    column->minimum = column->maximum = NAN;
    column->missing = count_kinds(tally, KITH_KIND(MISSING) | KITH_KIND(DASH));
    const int32_t observed = slice.count - column->missing;
    if (observed == 0) {
        column->dropped = "empty";
    } else if (!categorical && 2 * tally->of_kind[KITH_CELL_DATE] > observed) {
        column->type = KITH_TYPE_DATE;
        column->dropped = "dates or times";
    } else if (!categorical && kith_holds_numbers(tally)) {
        profile_numbers(slice, tally, cohort);
    } else {
        return profile_texts(slice, tally, categorical, cohort, error);
    }
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}
