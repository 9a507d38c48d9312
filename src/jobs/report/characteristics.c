/* The table of the cohort's characteristics: everyone, and each class of diagnosed patients. */
#include <math.h>

#include "base/sort.h"
#include "jobs/report/sections.h"

enum { COLUMNS_UNFOLDED = 12, MOST_COLUMNS = 300, MOST_CATEGORIES = 10 };

/* The parts of the cohort: the classes that are shown, and then all other rows. */
enum { MOST_PARTS = KITH_CLASSES_SHOWN + 1, LEFT_OUT = -1, EVERYONE = -2 };

typedef struct {
    kith_report *report;
    int32_t class_count, classes[KITH_CLASSES_SHOWN];
    int32_t size;   /* of everyone who is in the table */
    int32_t *parts; /* of each row */
    uint64_t *words;
    float *values, *sorted;
} table;

/* Other rows that are few are left out, or they could be had by subtraction. */
static void divide_rows(table *self) {
    const kith_report *report = self->report;
    const kith_cohort *cohort = report->cohort;
    int32_t others = cohort->rows;
    for (int32_t k = 0; k < cohort->class_count; k++) {
        if (!report->class_shown[k]) continue;
        self->classes[self->class_count++] = k;
        others -= report->class_sizes[k];
    }
    const bool few = others < report->least;
    self->size = cohort->rows - (few ? others : 0);
    for (int32_t row = 0; row < cohort->rows; row++) {
        int32_t part = 0;
        while (part < self->class_count && self->classes[part] != cohort->classes[row]) part++;
        self->parts[row] = part == self->class_count && few ? LEFT_OUT : part;
    }
}

static void add_headings(const table *self) {
    kith_report *report = self->report;
    kith_page_add(&report->page, KITH_CORNER, "Column");
    kith_page_add(&report->page, KITH_NUMBER_HEAD, "All<small>%d patients</small>", self->size);
    for (int32_t part = 0; part < self->class_count; part++) {
        const int32_t k = self->classes[part];
        if (report->cohort->has_positive)
            kith_page_add(&report->page, KITH_NUMBER_HEAD, "%s",
                          k ? "With the condition" : "Without the condition");
        else
            kith_page_add(&report->page, KITH_NUMBER_HEAD, "%.40s", report->cohort->class_names[k]);
        kith_page_more(&report->page, "<small>%d patients</small>", report->class_sizes[k]);
    }
    kith_page_add(&report->page, KITH_NUMBER_HEAD, "Missing");
}

static void add_missing(const table *self, int32_t observed) {
    kith_page *page = &self->report->page;
    const int32_t missing = self->size - observed, least = self->report->least;
    if (kith_is_small(missing, least))
        kith_page_add(page, KITH_NUMBER_CELL, "a few");
    else if (kith_is_small(observed, least))
        kith_page_add(page, KITH_NUMBER_CELL, "nearly all");
    else if (missing > 0 && missing < self->size / 100)
        kith_page_add(page, KITH_NUMBER_CELL, "&lt;1%%");
    else
        kith_page_add(page, KITH_NUMBER_CELL, "%.0f%%", 100.0 * missing / self->size);
}

static void add_number(kith_page *page, double value) {
    kith_page_more(page, fabs(value) >= 999.5 && fabs(value) < 1e9 ? "%.0f" : "%.3g", value);
}

static void add_quartiles(const table *self, int32_t observed, int32_t part) {
    kith_page *page = &self->report->page;
    int32_t count = 0;
    for (int32_t i = 0; i < observed; i++) {
        const int32_t row = kith_item_of(self->words[i]);
        if (part == EVERYONE || self->parts[row] == part) self->sorted[count++] = self->values[row];
    }
    const int32_t least = self->report->least;
    const double median = kith_pooled_quantile(count, self->sorted, 0.5, least),
                 lower = kith_pooled_quantile(count, self->sorted, 0.25, least);
    kith_page_add(page, KITH_NUMBER_CELL, "%s", isnan(median) ? "–" : "");
    if (!isnan(median)) add_number(page, median);
    if (isnan(lower)) return;
    kith_page_more(page, " <small>(");
    add_number(page, lower);
    kith_page_more(page, " to ");
    add_number(page, kith_pooled_quantile(count, self->sorted, 0.75, least));
    kith_page_more(page, ")</small>");
}

static void add_numbers(const table *self) {
    int32_t observed = 0;
    for (int32_t row = 0; row < self->report->cohort->rows; row++)
        if (!isnan(self->values[row]))
            self->words[observed++] = kith_keyed(self->values[row], (uint32_t)row);
    kith_sort_keyed(observed, self->words, self->words + observed);
    add_quartiles(self, observed, EVERYONE);
    for (int32_t part = 0; part < self->class_count; part++) add_quartiles(self, observed, part);
    add_missing(self, observed);
}

/* The categories that are shown, and then all others as one, by part. */
typedef struct {
    int32_t count, categories[MOST_CATEGORIES];
    int32_t cells[MOST_CATEGORIES + 1][MOST_PARTS];
    int32_t totals[MOST_PARTS], observed;
} crossing;

static crossing cross(const table *self, int32_t category_count) {
    kith_arena *arena = &self->report->run->arena;
    const int32_t rows = self->report->cohort->rows;
    int32_t *sizes = KITH_NEW(arena, int32_t, category_count);
    bool *shown = KITH_NEW(arena, bool, category_count);
    crossing found = {0};
    if (arena->failed) return found;
    for (int32_t row = 0; row < rows; row++)
        if (!isnan(self->values[row])) sizes[(int32_t)self->values[row]]++;
    kith_choose_shown(category_count, sizes, self->report->least, MOST_CATEGORIES, shown);
    for (int32_t category = 0; category < category_count; category++)
        if (shown[category]) found.categories[found.count++] = category;
    for (int32_t row = 0; row < rows; row++) {
        if (isnan(self->values[row])) continue;
        int32_t line = 0;
        while (line < found.count && found.categories[line] != (int32_t)self->values[row]) line++;
        found.cells[line][self->parts[row]]++;
        found.totals[self->parts[row]]++;
        found.observed++;
    }
    return found;
}

/* With the totals, one small cell would follow from the others. So all go, or none. */
static bool has_small_cell(const table *self, const crossing *found) {
    for (int32_t line = 0; line <= found->count; line++)
        for (int32_t part = 0; part <= self->class_count; part++)
            if (kith_is_small(found->cells[line][part], self->report->least)) return true;
    return false;
}

static void add_share(kith_page *page, int32_t count, int32_t total) {
    if (total == 0)
        kith_page_add(page, KITH_NUMBER_CELL, "–");
    else
        kith_page_add(page, KITH_NUMBER_CELL, "%.0f%%", 100.0 * count / total);
}

static void add_categories(const table *self, int32_t count, const char *const *names) {
    kith_page *page = &self->report->page;
    const crossing found = cross(self, count);
    const bool by_class = !has_small_cell(self, &found);
    for (int32_t part = 0; part <= self->class_count; part++)
        kith_page_add(page, KITH_NUMBER_CELL, "%s", found.count ? "" : "–");
    add_missing(self, found.observed);
    for (int32_t line = 0; found.count && line <= found.count; line++) {
        int32_t all = 0;
        for (int32_t part = 0; part <= self->class_count; part++) all += found.cells[line][part];
        if (all == 0) continue;
        kith_page_add(page, KITH_INNER_ROW_HEAD, line < found.count ? "%.60s" : "<i>%s</i>",
                      line < found.count ? names[found.categories[line]] : "all others");
        add_share(page, all, found.observed);
        for (int32_t part = 0; part < self->class_count; part++)
            add_share(page, found.cells[line][part], by_class ? found.totals[part] : 0);
    }
}

/* Fills self->values with numbers or categories' places. Returns whether all are 0 or 1. */
static bool gather(const table *self, const kith_cohort_column *column) {
    const kith_cohort *cohort = self->report->cohort;
    bool binary = true;
    for (int32_t row = 0; row < cohort->rows; row++) {
        const float value = self->parts[row] == LEFT_OUT
                                ? NAN
                                : kith_column_value(column, kith_row(&cohort->features, row));
        binary &= isnan(value) || value == 0 || value == 1;
        self->values[row] = value;
    }
    return binary;
}

static void add_column(const table *self, const kith_cohort_column *column) {
    kith_page_add(&self->report->page, KITH_ROW_HEAD, "%s", "");
    kith_name_column(&self->report->page, column->name, column->description);
    const bool binary = gather(self, column);
    if (column->type == KITH_TYPE_CATEGORY)
        add_categories(self, column->category_count, column->categories);
    else if (binary)
        add_categories(self, 2, (const char *[]){"0", "1"});
    else
        add_numbers(self);
}

/* The cohort's columns that became features: the most important first, or without a population
 * view in the table's order. NULL when out of memory. */
static int32_t *rank_columns(kith_run *run, const kith_results *results, int32_t *count) {
    const kith_cohort *cohort = &results->cohort;
    const kith_population_view *view = &results->population;
    uint64_t *words = KITH_NEW(&run->arena, uint64_t, 2 * cohort->column_count);
    int32_t *ranked = KITH_NEW(&run->arena, int32_t, cohort->column_count);
    *count = 0;
    if (run->arena.failed) return NULL;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        if (cohort->columns[c].dropped) continue;
        words[*count] = kith_keyed(view->size ? (float)-view->importance[*count] : 0, (uint32_t)c);
        ++*count;
    }
    kith_sort_keyed(*count, words, words + *count);
    for (int32_t i = 0; i < *count; i++) ranked[i] = kith_item_of(words[i]);
    return ranked;
}

void kith_report_characteristics(kith_report *report) {
    kith_arena *arena = &report->run->arena;
    kith_page *page = &report->page;
    const int32_t rows = report->cohort->rows;
    table self = {report, .parts = KITH_NEW(arena, int32_t, rows),
                  .words = KITH_NEW(arena, uint64_t, 2 * (int64_t)rows),
                  .values = KITH_NEW(arena, float, rows), .sorted = KITH_NEW(arena, float, rows)};
    int32_t count;
    const int32_t *ranked = rank_columns(report->run, report->results, &count);
    if (!ranked || count == 0) return;
    divide_rows(&self);
    kith_page_add(page, KITH_HEADING, "The patients");
    kith_page_add(page, KITH_ASIDE,
                  "Medians with quartiles, or shares, of the values that were measured.%s A figure "
                  "is left out where it would rest on too few patients, or give a few away by "
                  "subtraction.",
                  report->results->population.size ? " The columns that matter most come first."
                                                   : "");
    if (self.size < rows) kith_page_more(page, " So are the few patients who have no diagnosis.");
    const int32_t shown = (int32_t)kith_min(count, MOST_COLUMNS);
    for (int32_t i = 0; i < shown && !kith_cancelled(report->run->monitor); i++) {
        if (i == COLUMNS_UNFOLDED && shown < count)
            kith_page_add(page, KITH_FOLD, "The next %d of the %d other columns", shown - i,
                          count - i);
        else if (i == COLUMNS_UNFOLDED)
            kith_page_add(page, KITH_FOLD, "%d more column%s", count - i, kith_plural(count - i));
        if (i == 0 || i == COLUMNS_UNFOLDED) add_headings(&self);
        add_column(&self, &report->cohort->columns[ranked[i]]);
    }
}
