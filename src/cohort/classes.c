/* From a label column or a comparison to each patient's class. */
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "cohort/comparison.h"
#include "cohort/patients.h"
#include "cohort/profile.h"

enum { MOST_CLASSES = 200, MOST_NUMBERED_CLASSES = 20, COMMON_CLASS = 5 };

/* The label as it was found. Its classes are in their own order, not yet the cohort's. */
typedef struct {
    int32_t column;
    kith_categories classes;
    int32_t positive; /* -1 if it is unknown */
} label;

static int32_t find_key(const kith_categories *classes, const char *key) {
    for (int32_t i = 0; i < classes->count; i++)
        if (strcmp(classes->items[i].key, key) == 0) return i;
    return -1;
}

/* The positive class of a conventional pair of words among the classes, or -1. */
static int32_t positive_word(const kith_categories *classes) {
    static const char *const pairs[][2] = {
        {"no", "yes"}, {"false", "true"}, {"negative", "positive"}};
    for (int32_t i = 0; i < KITH_COUNT(pairs); i++)
        if (find_key(classes, pairs[i][0]) >= 0 && find_key(classes, pairs[i][1]) >= 0)
            return find_key(classes, pairs[i][1]);
    return -1;
}

static int32_t conventional_positive(const kith_categories *classes) {
    if (classes->count != 2) return -1;
    if (positive_word(classes) >= 0) return positive_word(classes);
    for (int32_t i = 0; i < 2; i++) {
        const double other = classes->items[1 - i].code;
        if (classes->items[i].code == 1 && (other == 0 || other == -1)) return i;
    }
    return -1;
}

typedef struct {
    char text[400];
} class_list;

static class_list list_classes(const kith_categories *classes) {
    class_list list = {"none"};
    size_t length = 0;
    for (int32_t i = 0; i < classes->count && length < sizeof list.text - 120; i++)
        length += (size_t)snprintf(list.text + length, sizeof list.text - length, "%s'%s'",
                                   i ? ", " : "", kith_show(classes->items[i].name).text);
    return list;
}

static kith_status choose_positive(label *self, const kith_cohort_options *options,
                                   kith_error *error) {
    const kith_categories *classes = &self->classes;
    self->positive = conventional_positive(classes);
    if (!options->positive || (classes->count < 2 && options->labels_optional)) return KITH_OK;
    if (classes->count > 2)
        return kith_fail(error, KITH_ERR_INPUT,
                         "--positive needs two classes, but the label has %d: %s. For one class "
                         "against the rest, write --label '%s=%s'",
                         classes->count, list_classes(classes).text, kith_show(options->label).text,
                         kith_show(options->positive).text);
    char *key = kith_fold_value(options->positive);
    if (!key) return kith_out_of_memory(error);
    self->positive = find_key(classes, key);
    for (int32_t i = 0; i < classes->count && self->positive < 0; i++)
        if (classes->items[i].code == kith_lone_number(key, strlen(key))) self->positive = i;
    free(key);
    if (self->positive >= 0) return KITH_OK;
    return kith_fail(error, KITH_ERR_INPUT, "--positive: '%s' is not a class. The label has %s",
                     kith_show(options->positive).text, list_classes(classes).text);
}

static kith_status read_comparison(const kith_table *table, const char *text,
                                   const kith_cohort *cohort, label *self, kith_error *error) {
    kith_categories *classes = &self->classes;
    classes->items = KITH_NEW(&classes->arena, kith_category, 2);
    classes->of_row = KITH_NEW(&classes->arena, int32_t, cohort->rows);
    if (classes->arena.failed) return kith_out_of_memory(error);
    KITH_TRY(kith_compare(table, text, "--label", cohort, classes->of_row, &self->column, error));
    classes->count = 2;
    classes->items[KITH_FALSE] = (kith_category){.name = "0", .key = "0", .is_number = true};
    classes->items[KITH_TRUE] =
        (kith_category){.name = "1", .key = "1", .code = 1, .is_number = true};
    for (int32_t i = 0; i < cohort->rows; i++)
        if (classes->of_row[i] != KITH_UNDECIDED) classes->items[classes->of_row[i]].size++;
    return KITH_OK;
}

/* Whether a word is a common class's name, but for one letter or two swapped ones. */
static bool is_misspelt(const kith_category *word, const kith_category *common) {
    if (common->size < COMMON_CLASS || strlen(common->key) < 3 || strpbrk(word->key, "0123456789"))
        return false;
    size_t at = 0;
    while (word->key[at] && word->key[at] == common->key[at]) at++;
    const char *a = word->key + at, *b = common->key + at;
    return kith_edit_distance(a, b) == 1 ||
           (a[0] && b[0] && a[0] == b[1] && a[1] == b[0] && strcmp(a + 2, b + 2) == 0);
}

/* One stray cell would turn a risk into three classes or, in a comparison, pass for healthy. */
static kith_status check_strays(kith_slice slice, const kith_categories *classes,
                                kith_error *error) {
    const bool yes_and_no = positive_word(classes) >= 0;
    for (int32_t i = 0; i < classes->count; i++) {
        const kith_category *item = &classes->items[i];
        if (item->size > 1 || kith_is_one_of(item->key, "no|yes|false|true|negative|positive"))
            continue;
        const bool misspelt =
            classes->count == 3 && (is_misspelt(item, &classes->items[(i + 1) % 3]) ||
                                    is_misspelt(item, &classes->items[(i + 2) % 3]));
        if (!yes_and_no && !misspelt) continue;
        const kith_excerpt text = kith_show(item->name),
                           name = kith_show(kith_slice_column(slice)->name);
        return kith_fail(
            error, KITH_ERR_INPUT,
            "%s: '%s' would be a class of one patient. Correct it, or count it as "
            "undiagnosed with --missing '%s=%s'. If it is right, add --categorical '%s'",
            kith_table_place(slice.table, slice.column, item->first_row).text, text.text, name.text,
            text.text, name.text);
    }
    return KITH_OK;
}

static kith_status check_compared_column(kith_slice slice, kith_error *error) {
    const kith_tally tally = kith_tally_cells(slice);
    if (kith_holds_numbers(&tally)) return KITH_OK;
    kith_categories found = {0};
    kith_status status = KITH_OK;
    if (!kith_find_categories(slice, kith_missing_kinds(slice, &tally) | KITH_KIND(UNKNOWN),
                              MOST_CLASSES, &found))
        status = kith_out_of_memory(error);
    else if (found.count <= MOST_CLASSES)
        status = check_strays(slice, &found, error);
    kith_arena_free(&found.arena);
    return status;
}

static kith_status read_column(kith_slice slice, bool categorical, label *self, kith_error *error) {
    const kith_tally tally = kith_tally_cells(slice);
    const bool numeric = !categorical && kith_holds_numbers(&tally);
    if (numeric) KITH_TRY(kith_require_numbers(slice, &tally, error));
    const uint32_t missing_kinds = kith_missing_kinds(slice, &tally) | KITH_KIND(UNKNOWN);
    kith_categories *classes = &self->classes;
    if (!kith_find_categories(slice, missing_kinds, MOST_CLASSES, classes))
        return kith_out_of_memory(error);

    /* Numbered classes run from 0 or 1; a measurement does not. */
    const bool measured =
        numeric && classes->count > MOST_NUMBERED_CLASSES &&
        (tally.minimum > 1 || tally.maximum != tally.minimum + classes->count - 1);
    const kith_excerpt name = kith_show(kith_slice_column(slice)->name);
    if (classes->count > MOST_CLASSES || measured)
        return kith_fail(error, KITH_ERR_INPUT,
                         "--label: column '%s' has over %d different values, too many for "
                         "classes. For a measurement, give a threshold, as in --label '%s>=100'",
                         name.text, measured ? MOST_NUMBERED_CLASSES : MOST_CLASSES, name.text);
    return categorical ? KITH_OK : check_strays(slice, classes, error);
}

static kith_status read_label(const kith_table *table, const kith_cohort_options *options,
                              kith_cohort *cohort, label *self, kith_error *error) {
    KITH_TRY(kith_table_lookup(table, options->label, &self->column, error));
    bool *categorical = KITH_NEW(&cohort->arena, bool, table->column_count);
    if (!categorical) return kith_out_of_memory(error);
    KITH_TRY(kith_table_select(table, options->categorical, "--categorical", categorical, error));
    cohort->label = kith_arena_format(&cohort->arena, "%s", options->label);
    if (self->column < 0 && kith_has_comparison_sign(options->label)) {
        KITH_TRY(read_comparison(table, options->label, cohort, self, error));
        if (categorical[self->column] || cohort->replayed) return KITH_OK;
        return check_compared_column(kith_kept_cells(table, cohort, self->column), error);
    }
    KITH_TRY(kith_table_find(table, options->label, "--label", &self->column, error));
    const char *description = table->columns[self->column].description;
    if (description) cohort->label = kith_arena_format(&cohort->arena, "%s", description);
    return read_column(kith_kept_cells(table, cohort, self->column), categorical[self->column],
                       self, error);
}

static kith_status require_two_classes(const label *self, const char *text, kith_error *error) {
    const kith_category *last = NULL;
    int32_t present = 0;
    for (int32_t i = 0; i < self->classes.count; i++) {
        if (self->classes.items[i].size == 0) continue;
        last = &self->classes.items[i];
        present++;
    }
    if (present >= 2) return KITH_OK;
    if (!last)
        return kith_fail(error, KITH_ERR_INPUT,
                         "--label: '%s' is empty for every row. Label at least one patient of "
                         "each class",
                         kith_show(text).text);
    return kith_fail(error, KITH_ERR_INPUT,
                     "--label: '%s' has only one class, '%s'. Label at least one patient of "
                     "another class; an empty cell means undiagnosed, not healthy",
                     kith_show(text).text, kith_show(last->name).text);
}

static kith_status adopt_classes(const label *self, kith_cohort *cohort, kith_error *error) {
    const kith_categories *classes = &self->classes;
    cohort->class_names = KITH_NEW(&cohort->arena, const char *, classes->count);
    cohort->class_codes = KITH_NEW(&cohort->arena, double, classes->count);
    if (cohort->arena.failed) return kith_out_of_memory(error);
    cohort->class_count = classes->count;
    cohort->has_positive = self->positive >= 0;
    const int32_t swap = self->positive == 0;
    for (int32_t i = 0; i < classes->count; i++) {
        const kith_category *item = &classes->items[i];
        cohort->class_names[i ^ swap] = kith_arena_format(&cohort->arena, "%s", item->name);
        cohort->class_codes[i ^ swap] = item->code;
    }
    for (int32_t i = 0; i < cohort->rows; i++)
        if (classes->of_row[i] >= 0) cohort->classes[i] = classes->of_row[i] ^ swap;
    return cohort->arena.failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_status kith_read_classes(const kith_table *table, const kith_cohort_options *options,
                              kith_cohort *cohort, kith_roles *roles, kith_error *error) {
    label self = {0};
    kith_status status = read_label(table, options, cohort, &self, error);
    if (status == KITH_OK && !options->labels_optional)
        status = require_two_classes(&self, options->label, error);
    if (status == KITH_OK) status = choose_positive(&self, options, error);
    if (status == KITH_OK) status = adopt_classes(&self, cohort, error);
    roles->label = self.column;
    kith_arena_free(&self.classes.arena);
    return status;
}

/* Classes match by name. Failing that, yes and no still match 1 and 0, by their direction.
 * `stated`: the user named the positive one. */
static kith_status match_classes(const kith_table *table, label *self, bool stated,
                                 kith_cohort *cohort, kith_error *error) {
    kith_categories *classes = &self->classes;
    int32_t *places = kith_match_categories(classes, cohort->class_names, cohort->class_codes,
                                            cohort->class_count);
    if (!places) return kith_out_of_memory(error);
    for (int32_t i = 0; i < classes->count; i++) {
        if (places[i] >= 0) continue;
        if (self->positive < 0 || !cohort->has_positive)
            return kith_fail(
                error, KITH_ERR_INPUT,
                "%s: '%s' is not one of the model's classes, such as '%s'. Name the "
                "classes as they were named in the fit",
                kith_table_place(table, self->column, classes->items[i].first_row).text,
                kith_show(classes->items[i].name).text, kith_show(cohort->class_names[0]).text);
        places[self->positive] = 1;
        places[1 - self->positive] = 0;
    }
    if (stated && cohort->has_positive && self->positive >= 0 && places[self->positive] == 0)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model's positive class is '%s', and this table's is '%s'. Give "
                         "--positive as in the fit or, if the codes are the other way round here, "
                         "--label '%s=%s'",
                         kith_show(cohort->class_names[1]).text,
                         kith_show(classes->items[self->positive].name).text,
                         kith_show(table->columns[self->column].name).text,
                         kith_show(classes->items[self->positive].name).text);
    for (int32_t i = 0; i < cohort->rows; i++)
        if (classes->of_row[i] >= 0) cohort->classes[i] = places[classes->of_row[i]];
    return KITH_OK;
}

kith_status kith_read_known_classes(const kith_table *table, const kith_cohort_options *options,
                                    kith_cohort *cohort, kith_error *error) {
    if (cohort->class_count == 0)
        return kith_fail(error, KITH_ERR_USAGE, "--label: the model was fitted without classes");
    label self = {0};
    kith_status status = read_label(table, options, cohort, &self, error);
    if (status == KITH_OK) status = choose_positive(&self, options, error);
    if (status == KITH_OK)
        status = match_classes(table, &self, options->positive != NULL, cohort, error);
    kith_arena_free(&self.classes.arena);
    return status;
}
