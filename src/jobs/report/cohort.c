/* Which rows and columns were used, and which were left out. */
#include <string.h>

#include "jobs/report/sections.h"

enum { MOST_RULES = 100, MOST_REASONS = 20, NAMES_PER_REASON = 200 };

static const char EXCLUDED_BY[] = "excluded by ";

static const json_t *rows_left_out(const kith_report *report, size_t rule) {
    return json_array_get(json_object_get(report->run->summary, "dropped_rows"), rule);
}

static int32_t count_of(const json_t *left_out) {
    return (int32_t)json_array_size(json_object_get(left_out, "ids"));
}

static const char *rule_of(const json_t *left_out) {
    return json_string_value(json_object_get(left_out, "reason")) + strlen(EXCLUDED_BY);
}

static bool is_named(const char *name, const char *text, size_t length) {
    return name && strlen(name) == length && strncasecmp(name, text, length) == 0;
}

/* Whether the column's values may be ids, names or dates. */
static bool may_identify(const kith_report *report, const char *name, size_t length) {
    const kith_options *options = report->run->options;
    length = kith_trim(&name, length);
    if (is_named(options->id, name, length) || is_named(options->group, name, length)) return true;
    for (int32_t c = 0; c < report->cohort->column_count; c++) {
        const kith_cohort_column *column = &report->cohort->columns[c];
        if (is_named(column->name, name, length))
            return column->type != KITH_TYPE_NUMBER && column->type != KITH_TYPE_CATEGORY;
    }
    return true;
}

const char *kith_shareable_rule(const kith_report *report, const char *rule) {
    int32_t removed = 0;
    const json_t *left_out;
    for (size_t i = 0; (left_out = rows_left_out(report, i)) && !report->run->arena.failed; i++)
        if (strcmp(rule_of(left_out), rule) == 0) removed = count_of(left_out);
    const size_t name = strcspn(rule, "<>=!"), signs = strspn(rule + name, "<>=!");
    if (kith_min(removed, report->cohort->rows) >= report->least &&
        !may_identify(report, rule, name))
        return rule;
    const char *cut =
        signs ? kith_arena_format(&report->run->arena, "%.*s…", (int)(name + signs), rule) : NULL;
    return cut ? cut : "…";
}

static void tell_of_labels(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    kith_page *page = &report->page;
    if (report->labelled == 0) return;
    if (report->labelled < report->least) {
        kith_page_more(page, " Fewer than %d have a diagnosis.", report->least);
        return;
    }
    kith_page_more(page, " %d have a diagnosis", report->labelled);
    if (cohort->has_positive && report->class_shown[0] && report->class_shown[1]) {
        kith_page_more(page, ": %d with the condition, and %d without.", report->class_sizes[1],
                       report->class_sizes[0]);
        return;
    }
    int32_t rest = report->labelled;
    for (int32_t k = 0; k < cohort->class_count; k++) {
        if (!report->class_shown[k]) continue;
        kith_page_more(page, "%s %d ‘%.60s’", rest == report->labelled ? ":" : ",",
                       report->class_sizes[k], cohort->class_names[k]);
        rest -= report->class_sizes[k];
    }
    if (rest == report->labelled)
        kith_page_more(page, "; a class is too small for their counts to be given");
    else if (rest)
        kith_page_more(page, ", and %d of other classes", rest);
    kith_page_more(page, ".");
}

/* The number of rows that were read is not given: it would give a small count by subtraction. */
static void list_rows(kith_report *report) {
    kith_page *page = &report->page;
    if (!rows_left_out(report, 0)) {
        kith_page_more(page, " No row was left out.");
        return;
    }
    kith_page_add(page, KITH_CORNER, "Rows left out by the rule");
    kith_page_add(page, KITH_NUMBER_HEAD, "Rows");
    const json_t *left_out;
    for (size_t i = 0; i < MOST_RULES && (left_out = rows_left_out(report, i)); i++) {
        kith_page_add(page, KITH_ROW_HEAD, "<code>%.200s</code>",
                      kith_shareable_rule(report, rule_of(left_out)));
        if (count_of(left_out) < report->least)
            kith_page_add(page, KITH_NUMBER_CELL, "fewer than %d", report->least);
        else
            kith_page_add(page, KITH_NUMBER_CELL, "%d", count_of(left_out));
    }
    if (rows_left_out(report, MOST_RULES))
        kith_page_add(page, KITH_ASIDE, "Further rules are in " KITH_SUMMARY_FILE ".");
}

/* NULL for a column that is in use. An exact share of missing cells could count a few patients. */
static const char *reason_for(const kith_cohort_column *column) {
    if (column->absent) return "absent from this table, and filled in";
    return column->dropped && strstr(column->dropped, "% missing") ? "more than half missing"
                                                                   : column->dropped;
}

static void list_columns_for(kith_report *report, const char *reason) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_ROW_HEAD, "%.200s", reason);
    kith_page_add(page, KITH_TEXT_CELL, "%s", "");
    int32_t count = 0;
    for (int32_t c = 0; c < report->cohort->column_count; c++) {
        const kith_cohort_column *column = &report->cohort->columns[c];
        const char *own = reason_for(column);
        if (!own || strcmp(own, reason) != 0 || count++ >= NAMES_PER_REASON) continue;
        if (count > 1) kith_page_more(page, ", ");
        kith_name_column(page, column->name, column->description);
    }
    if (count > NAMES_PER_REASON) kith_page_more(page, ", and %d more", count - NAMES_PER_REASON);
}

static void list_columns(kith_report *report) {
    const char *listed[MOST_REASONS];
    int32_t count = 0;
    for (int32_t c = 0; c < report->cohort->column_count && count < MOST_REASONS; c++) {
        const char *reason = reason_for(&report->cohort->columns[c]);
        int32_t known = 0;
        while (reason && known < count && strcmp(listed[known], reason) != 0) known++;
        if (!reason || known < count) continue;
        if (count == 0) {
            kith_page_add(&report->page, KITH_CORNER, "Why columns were left out");
            kith_page_add(&report->page, KITH_TEXT_HEAD, "Columns");
        }
        listed[count++] = reason;
        list_columns_for(report, reason);
    }
}

void kith_report_cohort(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    kith_page *page = &report->page;
    int32_t columns = 0;
    double missing = 0;
    for (int32_t c = 0; c < cohort->column_count; c++) {
        columns += !cohort->columns[c].dropped;
        missing += cohort->columns[c].dropped ? 0 : cohort->columns[c].missing;
    }
    kith_page_add(page, KITH_HEADING, "What was used");
    columns += cohort->sparse.columns;
    if (cohort->featureless)
        kith_page_add(page, KITH_PARAGRAPH, "%d patients are described by their links alone.",
                      cohort->rows);
    else
        kith_page_add(page, KITH_PARAGRAPH, "%d patients are described by %d %s%s.", cohort->rows,
                      columns,
                      cohort->documents.column ? "word"
                      : cohort->sparse.columns ? "sparse feature"
                                               : "column",
                      kith_plural(columns));
    if (report->run->options->group)
        kith_page_more(page, " Each row counts as a patient here, although the rows of a group may "
                             "be one person's.");
    if (report->least > KITH_SMALLEST_GROUP)
        kith_page_more(page, " To be sure of %d people, each figure rests on %d rows or more.",
                       KITH_SMALLEST_GROUP, report->least);
    tell_of_labels(report);
    const double percent = 100 * missing / cohort->rows / columns;
    if (percent >= 1)
        kith_page_more(page, " %.0f%% of the values were missing, and were filled in.", percent);
    else if (percent > 0)
        kith_page_more(page, " Under 1%% of the values were missing, and were filled in.");
    const int32_t cautions =
        (int32_t)json_integer_value(json_object_get(report->run->summary, "cautions"));
    if (cautions)
        kith_page_more(
            page,
            " The risks of %s%d patients are marked as doubtful, for lack of data or for "
            "values far outside the cohort.",
            cautions < report->least ? "fewer than " : "",
            (int32_t)kith_max(cautions, report->least));
    if (!report->run->arena.failed) list_rows(report);
    list_columns(report);
}
