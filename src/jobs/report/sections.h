/* The sections of report.html. People send that file around, so each holds to one rule: no id, no
 * path, no value of one patient, and no figure about fewer than `least` rows. A section that runs
 * out of memory sets run->arena.failed and returns. */
#ifndef KITH_JOBS_REPORT_SECTIONS_H
#define KITH_JOBS_REPORT_SECTIONS_H

#include "eval/bands.h"
#include "eval/disclosure.h"
#include "jobs/predict/results.h"
#include "report/page.h"

enum { KITH_MOST_PICTURES = 5, KITH_CLASSES_SHOWN = 6 };

typedef struct {
    kith_run *run;
    const kith_cohort *cohort;
    const kith_results *results; /* NULL in a study */
    int32_t least;
    int32_t labelled, *class_sizes;
    bool *class_shown; /* whether its size and its patients may be described */
    kith_page page;
    int32_t picture_count;
    kith_picture pictures[KITH_MOST_PICTURES]; /* to be saved as files too */
} kith_report;

/* Adds report.html to the folder, and writes its title. `results` may be NULL. */
kith_status kith_start_report(kith_run *run, const kith_cohort *cohort, const kith_results *results,
                              const char *title, kith_report *report);

/* Closes the page, and saves its pictures. */
kith_status kith_finish_report(kith_report *report);

/* As kith_page_picture(). What it shows must lie in the run's arena. */
void kith_add_picture(kith_report *report, kith_picture picture);

/* Goes on with a column's name, after its variable label if it has one. */
void kith_name_column(kith_page *page, const char *name, const char *description);

/* A table's cell with a figure and any interval, or a dash for NaN. A fine one has three decimals.
 */
void kith_add_percent(kith_page *page, kith_interval share);
void kith_add_figure(kith_page *page, kith_interval figure, bool fine);

/* A figure in an object of the summary, with its interval. What is not there is NaN. */
kith_interval kith_recorded_figure(const kith_report *report, const char *object, const char *name);

/* The column behind the explanations' column `c`. That of the links has no features. */
static inline const kith_cohort_column *kith_explained_column(const kith_results *results,
                                                              int32_t c) {
    static const kith_cohort_column links = {KITH_LINKS_REASON};
    const int32_t place = results->explanations.columns.places[c];
    return place < 0 ? &links : &results->cohort.columns[place];
}

static inline const char *kith_label_of(const kith_cohort_column *column) {
    return column->description ? column->description : column->name;
}

/* What the risks are of: "fatty_liver", or "outcome = died". Never NULL. */
const char *kith_condition(kith_run *run, const kith_cohort *cohort);

/* The rows that were judged, by whether they are predicted to have the question's class. Those
 * whose entry in `groups` is not `group` are left out, unless `groups` is NULL. */
void kith_split_by_prediction(const kith_report *report, const kith_question *question,
                              const int32_t *groups, int32_t group, kith_band *flagged,
                              kith_band *cleared);

/* Whether the cases, the others, the flagged and the cleared are each enough to speak of. */
static inline bool kith_can_tell_decisions(const kith_report *report, kith_band flagged,
                                           kith_band cleared) {
    const kith_band all = kith_joined(flagged, cleared);
    return kith_min(all.cases, all.size - all.cases) >= report->least &&
           !kith_is_small(flagged.size, report->least) &&
           !kith_is_small(cleared.size, report->least);
}

/* Sets the four figures in an object of the summary. */
void kith_record_decisions(kith_run *run, json_t *entry, const kith_decisions *found);

void kith_report_answer(kith_report *report);
void kith_report_warnings(kith_report *report);
void kith_report_cohort(kith_report *report);
void kith_report_characteristics(kith_report *report);
void kith_report_performance(kith_report *report);
void kith_report_subgroups(kith_report *report);
void kith_report_reasons(kith_report *report);
void kith_report_map(kith_report *report);
void kith_report_graph(kith_report *report);
void kith_report_leading_features(kith_report *report);
void kith_report_methods(kith_report *report);

/* Parts of the methods, which a study shares. The first goes on with a paragraph. */
void kith_tell_preparation(kith_report *report);
void kith_report_command(kith_report *report);

/* An exclusion without its value, if that could be a patient's. Never NULL. */
const char *kith_shareable_rule(const kith_report *report, const char *rule);

/* The population's heatmap, with `least` patients or more in each column. NULL if it has none. */
kith_heatmap *kith_population_heatmap(kith_run *run, const kith_results *results, int32_t least);

#endif
