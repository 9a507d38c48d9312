/* What all sections of report.html share. */

#include <math.h>

#include "jobs/assess/assessment.h"
#include "jobs/report/pages.h"
#include "jobs/report/sections.h"

static int32_t least_rows(kith_run *run, const kith_cohort *cohort) {
    int32_t *sizes = cohort->groups ? KITH_NEW(&run->arena, int32_t, cohort->rows) : NULL;
    for (int32_t row = 0; sizes && row < cohort->rows; row++) sizes[cohort->groups[row]]++;
    return kith_least_rows(sizes ? cohort->rows : 0, sizes);
}

kith_status kith_start_report(kith_run *run, const kith_cohort *cohort, const kith_results *results,
                              const char *title, kith_report *report) {
    *report =
        (kith_report){run,
                      cohort,
                      results,
                      least_rows(run, results && results->grouped ? results->grouped : cohort),
                      .class_sizes = KITH_NEW(&run->arena, int32_t, cohort->class_count),
                      .class_shown = KITH_NEW(&run->arena, bool, cohort->class_count)};
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (cohort->classes[row] == KITH_UNLABELLED) continue;
        report->class_sizes[cohort->classes[row]]++;
        report->labelled++;
    }
    kith_choose_shown(cohort->class_count, report->class_sizes, report->least, KITH_CLASSES_SHOWN,
                      report->class_shown);
    FILE *stream = NULL;
    KITH_TRY(kith_folder_add(run->folder, KITH_REPORT_FILE, KITH_SHAREABLE, &stream, run->error));
    const bool of_nodes = cohort->sparse.columns > 0 && !cohort->documents.column;
    report->page =
        kith_open_page(stream, title,
                       of_nodes ? "A report by kith " KITH_VERSION
                                  ". It holds no id, and describes groups of at least 10 nodes."
                                : "A report by kith " KITH_VERSION ". It holds no id and no single "
                                  "patient's values: it describes groups of at least 10 patients.",
                       of_nodes);
    return KITH_OK;
}

kith_status kith_finish_report(kith_report *report) {
    kith_run *run = report->run;
    if (run->arena.failed) return kith_out_of_memory(run->error);
    kith_close_page(&report->page);
    for (int32_t i = 0; i < report->picture_count; i++) {
        FILE *stream = NULL;
        const kith_picture *picture = &report->pictures[i];
        KITH_TRY(kith_folder_add(run->folder, picture->file, KITH_SHAREABLE, &stream, run->error));
        kith_write_picture(stream, picture);
    }
    return KITH_OK;
}

void kith_add_picture(kith_report *report, kith_picture picture) {
    report->pictures[report->picture_count++] = picture;
    kith_page_picture(&report->page, &picture);
}

void kith_name_column(kith_page *page, const char *name, const char *description) {
    if (description)
        kith_page_more(page, "%.120s <small>%.60s</small>", description, name);
    else
        kith_page_more(page, "%.120s", name);
}

void kith_add_percent(kith_page *page, kith_interval share) {
    if (isnan(share.value)) {
        kith_page_add(page, KITH_NUMBER_CELL, "–");
        return;
    }
    /* Whole percents would turn the figures of a rare condition into 0 or 100. */
    const bool fine = fmax(share.value, share.high) < 0.1 || fmin(share.value, share.low) > 0.98;
    kith_page_add(page, KITH_NUMBER_CELL, fine ? "%.1f%%" : "%.0f%%", 100 * share.value);
    if (isnan(share.low)) return;
    kith_page_more(page, fine ? " <small>(%.1f to %.1f)</small>" : " <small>(%.0f to %.0f)</small>",
                   100 * share.low, 100 * share.high);
}

void kith_add_figure(kith_page *page, kith_interval figure, bool fine) {
    kith_page_add(page, KITH_NUMBER_CELL,
                  isnan(figure.value) ? "–"
                  : fine              ? "%.3f"
                                      : "%.2f",
                  figure.value);
    if (!isfinite(figure.low)) return;
    kith_page_more(page, fine ? " <small>(%.3f to %.3f)</small>" : " <small>(%.2f to %.2f)</small>",
                   figure.low, figure.high);
}

kith_interval kith_recorded_figure(const kith_report *report, const char *object,
                                   const char *name) {
    static const char *const ENDINGS[] = {"", "_low", "_high"};
    double parts[3];
    for (int i = 0; i < 3; i++) {
        char key[64];
        snprintf(key, sizeof key, "%s%s", name, ENDINGS[i]);
        const json_t *number = json_object_get(json_object_get(report->run->summary, object), key);
        parts[i] = json_is_number(number) ? json_number_value(number) : NAN;
    }
    return (kith_interval){parts[0], parts[1], parts[2]};
}

const char *kith_condition(kith_run *run, const kith_cohort *cohort) {
    const char *label = cohort->label;
    if (!cohort->has_positive) return label ? label : "the diagnosis";
    const char *positive = cohort->class_names[1];
    if (kith_is_one_of(positive, "1|y|yes|true|positive")) return label ? label : "the condition";
    const char *both = label ? kith_arena_format(&run->arena, "%s = %s", label, positive) : NULL;
    return both ? both : positive;
}

void kith_split_by_prediction(const kith_report *report, const kith_question *question,
                              const int32_t *groups, int32_t group, kith_band *flagged,
                              kith_band *cleared) {
    const kith_examples *examples = &question->judged->examples;
    *flagged = *cleared = (kith_band){0};
    for (int32_t i = 0; i < examples->count; i++) {
        if (groups && groups[examples->rows[i]] != group) continue;
        const int32_t predicted = kith_judged_prediction(report->results, examples->rows[i]);
        kith_add_to_band(question, i, predicted == question->positive ? flagged : cleared);
    }
}
