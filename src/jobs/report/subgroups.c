/* --by: how well the risks do in subgroups. */
#include <math.h>

#include "jobs/assess/assessment.h"
#include "jobs/report/sections.h"

enum { MOST_SUBGROUPS = 20, NO_SUBGROUP = -1 };

/* The judged rows of one column's subgroups. */
typedef struct {
    kith_report *report;
    const kith_question *question;
    const kith_subgroups *by;
    int32_t count, named[MOST_SUBGROUPS];
    int32_t *of_row;
    int32_t widened; /* the subgroup that took in a few other rows, or NO_SUBGROUP */
    bool leaves_enough;
} division;

/* The figures of a few rows that are in no named subgroup could be had by subtraction from those of
 * everyone. So they join the largest, whose figures they move least. */
static void divide(division *self) {
    const kith_report *report = self->report;
    const kith_examples *examples = &self->question->judged->examples;
    const kith_subgroups *by = self->by;
    kith_arena *arena = &report->run->arena;
    int32_t *sizes = KITH_NEW(arena, int32_t, by->count), rest = examples->count;
    bool *named = KITH_NEW(arena, bool, by->count);
    self->of_row = KITH_NEW(arena, int32_t, self->question->judged->rows);
    if (arena->failed) return;
    for (int32_t i = 0; i < examples->count; i++)
        if (by->of_row[examples->rows[i]] >= 0) sizes[by->of_row[examples->rows[i]]]++;
    int32_t largest = 0;
    for (int32_t group = 0; group < by->count && self->count < MOST_SUBGROUPS; group++) {
        if (sizes[group] < report->least) continue;
        if (self->count == 0 || sizes[group] > sizes[largest]) largest = group;
        self->named[self->count++] = group;
        named[group] = true;
        rest -= sizes[group];
    }
    self->widened = kith_is_small(rest, report->least) ? largest : NO_SUBGROUP;
    for (int32_t row = 0; row < self->question->judged->rows; row++) {
        const int32_t group = by->of_row[row];
        self->of_row[row] = group >= 0 && named[group] ? group : self->widened;
    }
}

/* The judged rows of one subgroup. `ample` counts its classes that are not small. */
static kith_judged_risks subset(const division *self, int32_t group, kith_arena *arena,
                                int32_t *ample) {
    const kith_judged_risks *all = self->question->judged;
    int32_t *inside = KITH_NEW(arena, int32_t, all->examples.count);
    int32_t *sizes = KITH_NEW(arena, int32_t, all->class_count);
    if (arena->failed) return *all;
    for (int32_t i = 0; i < all->examples.count; i++) {
        inside[i] = self->of_row[all->examples.rows[i]] == group;
        *ample += inside[i] && ++sizes[all->examples.classes[i]] == self->report->least;
    }
    return kith_judged_outside(all, inside, false, arena);
}

/* Whether the flagged and the cleared who are in no subgroup that shows them are not a few. */
static bool leaves_enough(const division *self) {
    const kith_report *report = self->report;
    kith_band flagged, cleared;
    kith_split_by_prediction(report, self->question, NULL, 0, &flagged, &cleared);
    for (int32_t i = 0; i < self->count; i++) {
        kith_band above, below;
        kith_split_by_prediction(report, self->question, self->of_row, self->named[i], &above,
                                 &below);
        if (!kith_can_tell_decisions(report, above, below)) continue;
        flagged.size -= above.size;
        cleared.size -= below.size;
    }
    return !kith_is_small(flagged.size, report->least) &&
           !kith_is_small(cleared.size, report->least);
}

/* `repeats` are the subgroup's own, as in kith_question. */
static void add_decisions(const division *self, int32_t group, double repeats, json_t *entry) {
    kith_question question = *self->question;
    question.repeats = repeats;
    kith_report *report = self->report;
    kith_page *page = &report->page;
    kith_band flagged, cleared;
    kith_split_by_prediction(report, self->question, self->of_row, group, &flagged, &cleared);
    const kith_decisions found = kith_judge_decisions(&question, flagged, cleared);
    const kith_band all = kith_joined(flagged, cleared);
    const kith_interval none = {NAN}, rate = kith_observed_rate(&question, all);
    const bool told = self->leaves_enough && kith_can_tell_decisions(report, flagged, cleared);
    kith_add_percent(page, told ? found.sensitivity : none);
    kith_add_percent(page, told ? found.specificity : none);
    kith_add_percent(page, (kith_interval){kith_mean_risk(all), NAN, NAN});
    kith_add_percent(page, rate);
    kith_record_decisions(report->run, entry, &found);
    kith_put(report->run, entry, "mean_risk", kith_json_number(kith_mean_risk(all)));
    kith_put_figure(report->run, entry, "observed_rate", rate);
}

static void add_subgroup(const division *self, int32_t group) {
    kith_run *run = self->report->run;
    kith_page *page = &self->report->page;
    kith_arena scratch = {0};
    int32_t ample = 0;
    const kith_judged_risks judged = subset(self, group, &scratch, &ample);
    const double repeats = kith_ask_about(&judged, 1, &scratch).repeats;
    kith_performance figures = {0};
    if (scratch.failed ||
        (ample >= 2 && kith_measure_performance(&judged, &figures, NULL) != KITH_OK))
        run->arena.failed = true;
    kith_arena_free(&scratch);
    kith_page_add(page, KITH_INNER_ROW_HEAD, "%.60s", self->by->names[group]);
    if (group == self->widened) kith_page_more(page, " <small>and a few others</small>");
    kith_page_add(page, KITH_NUMBER_CELL, "%d", judged.examples.count);
    if (ample < 2) {
        kith_page_add(page, KITH_NUMBER_CELL, "<small>too few of a class</small>");
        return;
    }
    kith_add_figure(page, figures.auc, false);
    json_t *entry = kith_push(run, kith_summary_list(run, "subgroups"), json_object());
    kith_put(run, entry, "column", kith_json_text(self->by->column));
    kith_put(run, entry, "value", kith_json_text(self->by->names[group]));
    kith_put(run, entry, "with_others", json_boolean(group == self->widened));
    kith_put(run, entry, "rows", json_integer(judged.examples.count));
    kith_put_figure(run, entry, "auc", figures.auc);
    if (self->report->cohort->has_positive) add_decisions(self, group, repeats, entry);
}

static void add_column(kith_report *report, const kith_question *question,
                       const kith_subgroups *by) {
    division self = {report, question, by};
    divide(&self);
    if (report->run->arena.failed) return;
    kith_page_add(&report->page, KITH_ROW_HEAD, "<b>");
    kith_name_column(&report->page, by->column, by->description);
    kith_page_more(&report->page, "</b>");
    if (self.count == 0)
        kith_page_add(&report->page, KITH_INNER_ROW_HEAD, "<i>all are too small</i>");
    self.leaves_enough = leaves_enough(&self);
    for (int32_t i = 0; i < self.count; i++) add_subgroup(&self, self.named[i]);
    if (self.count == MOST_SUBGROUPS && self.named[MOST_SUBGROUPS - 1] + 1 < by->count)
        kith_page_add(&report->page, KITH_INNER_ROW_HEAD, "<i>only the first %d are shown</i>",
                      MOST_SUBGROUPS);
}

void kith_report_subgroups(kith_report *report) {
    static const char *const HEADINGS[] = {"Patients",    "AUC",       "Sensitivity",
                                           "Specificity", "Mean risk", "Observed rate"};
    const kith_cohort *cohort = kith_judged_cohort(report->results);
    kith_page *page = &report->page;
    if (cohort->subgroup_count == 0) return;
    if (report->results->judged.examples.count == 0) {
        kith_remark(report->run, "--by gave no figures, as there are none for the whole cohort");
        return;
    }
    const kith_question question = kith_ask_about(&report->results->judged, 1, &report->run->arena);
    if (report->run->arena.failed) return;
    kith_page_add(page, KITH_SUBHEADING, "By subgroup");
    kith_page_add(page, KITH_CORNER, "Subgroup");
    for (int32_t i = 0; i < (cohort->has_positive ? KITH_COUNT(HEADINGS) : 2); i++)
        kith_page_add(page, KITH_NUMBER_HEAD, "%s", HEADINGS[i]);
    for (int32_t i = 0; i < cohort->subgroup_count; i++)
        add_column(report, &question, &cohort->subgroups[i]);
    kith_page_add(page, KITH_ASIDE,
                  "Where intervals overlap widely, a difference may be chance. A subgroup is named "
                  "if it has %d of the patients that were judged, and gets figures if it has as "
                  "many of two classes. A dash stands where a figure would single out fewer.",
                  report->least);
}
