/* The report's opening: what was found, in plain words. */
#include <math.h>

#include "jobs/fit/examples.h"
#include "jobs/report/sections.h"

enum { REASONS_NAMED = 3 };

void kith_report_warnings(kith_report *report) {
    const kith_run *run = report->run;
    int32_t others = (int32_t)json_array_size(json_object_get(run->summary, "warnings"));
    for (const kith_note *note = run->open_warnings.first; note; note = note->next, others--)
        kith_page_add(&report->page, KITH_WARNING, "%s.", note->text);
    if (others > 0)
        kith_page_add(&report->page, KITH_WARNING,
                      "the run gave %d warning%s that this page leaves out, as %s may quote a "
                      "patient's value or a file's name. See " KITH_SUMMARY_FILE ".",
                      others, kith_plural(others), others == 1 ? "it" : "they");
}

static void tell_of_scoring(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    kith_page *page = &report->page;
    const char *what = cohort->has_positive ? "a risk" : "a likeliest class";
    int32_t known = 0;
    for (int32_t row = 0; row < cohort->rows; row++) known += kith_is_known(cohort, row);
    if (report->results->sampled_from > cohort->rows)
        kith_page_add(
            page, KITH_LEAD,
            "A stored model gave each of %d patients %s. <b>This report describes a random "
            "%d of them.</b>%s",
            report->results->sampled_from, what, cohort->rows,
            report->results->judged.examples.count ? " Its tests of the risks use all diagnoses."
                                                   : "");
    else if (cohort->replayed)
        kith_page_add(page, KITH_LEAD, "A stored model gave each of %d patients %s.", cohort->rows,
                      what);
    else if (known < report->least)
        kith_page_add(page, KITH_LEAD,
                      "From a handful of diagnoses, kith gave each of %d patients %s.",
                      cohort->rows, what);
    else
        kith_page_add(page, KITH_LEAD, "From %d diagnoses, kith gave each of %d patients %s.",
                      known, cohort->rows, what);
}

static int32_t count_flagged(const kith_report *report) {
    int32_t count = 0;
    for (int32_t row = 0; row < report->cohort->rows; row++)
        count += kith_predicted_class(report->cohort, &report->results->predictions, row) == 1;
    return count;
}

static bool splits_safely(const kith_report *report, int32_t flagged) {
    return !kith_is_small(flagged, report->least) &&
           !kith_is_small(report->cohort->rows - flagged, report->least);
}

static void tell_of_flagged(kith_report *report, int32_t flagged) {
    kith_page *page = &report->page;
    if (flagged == 0)
        kith_page_more(page, " <b>None</b> has");
    else if (splits_safely(report, flagged))
        kith_page_more(page, " <b>%d</b> of them (%.0f%%) have", flagged,
                       100.0 * flagged / report->cohort->rows);
    else
        kith_page_more(page, " <b>%s than %d</b> have",
                       flagged < report->least ? "Fewer" : "All but fewer", report->least);
    kith_page_more(page, " a risk of %.4g%% or more.",
                   100 * report->results->predictions.threshold);
}

static void tell_of_classes(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    int32_t *sizes = KITH_NEW(&report->run->arena, int32_t, cohort->class_count), told = 0;
    bool *shown = KITH_NEW(&report->run->arena, bool, cohort->class_count);
    if (report->run->arena.failed) return;
    for (int32_t row = 0; row < cohort->rows; row++)
        sizes[kith_predicted_class(cohort, &report->results->predictions, row)]++;
    const int32_t rest =
        kith_choose_shown(cohort->class_count, sizes, report->least, KITH_CLASSES_SHOWN, shown);
    for (int32_t k = 0; k < cohort->class_count; k++)
        if (shown[k])
            kith_page_more(&report->page, "%s ‘%.60s’ for <b>%d</b>", told++ ? "," : " It is",
                           cohort->class_names[k], sizes[k]);
    if (told && rest) kith_page_more(&report->page, ", and another for %d", rest);
    if (told) kith_page_more(&report->page, ".");
}

static void tell_of_performance(kith_report *report) {
    kith_page *page = &report->page;
    const kith_interval auc = report->results->performance.auc;
    if (report->results->judged.examples.count == 0) {
        kith_page_add(page, KITH_LEAD,
                      "<b>This run does not show how good the predictions are.</b>");
        return;
    }
    const bool has_positive = report->cohort->has_positive;
    kith_page_add(page, KITH_LEAD,
                  "Given one patient %s and one without, the model ranks them rightly <b>%.0f "
                  "times in 100</b>, where guessing gives 50. "
                  "This was tested on %d diagnoses that it had not seen, so the true figure may "
                  "lie between %.0f and %.0f%s.",
                  has_positive ? "with the condition" : "with a given class", 100 * auc.value,
                  report->results->judged.examples.count, 100 * auc.low, 100 * auc.high,
                  auc.low <= 0.5 ? ": it may be no better than guessing" : "");
}

static void tell_of_comparison(kith_report *report) {
    const json_t *score = json_object_get(report->run->summary, "comparison");
    const char *name = json_string_value(json_object_get(score, "column"));
    if (!name) return;
    const kith_interval lead = kith_recorded_figure(report, "comparison", "difference");
    kith_page_add(&report->page, KITH_LEAD,
                  "On the same patients it is <b>%s %.60s</b>: %.0f times in 100, against %.0f.",
                  lead.low > 0    ? "better than"
                  : lead.high < 0 ? "worse than"
                                  : "not clearly different from",
                  name, 100 * kith_recorded_figure(report, "comparison", "auc").value,
                  100 * kith_recorded_figure(report, "comparison", "its_auc").value);
}

static void tell_of_calibration(kith_report *report) {
    const kith_interval ratio = kith_recorded_figure(report, "metrics", "observed_over_expected");
    if (isnan(ratio.value)) return;
    kith_page_add(&report->page, KITH_LEAD,
                  "In this cohort the risks are <b>%s</b> on average: for every 100 cases that "
                  "they foretold, there were %.0f.",
                  ratio.low > 1    ? "too low"
                  : ratio.high < 1 ? "too high"
                                   : "not clearly too high or too low",
                  100 * ratio.value);
}

static void tell_of_reasons(kith_report *report) {
    const kith_results *results = report->results;
    if (results->population.size < report->least) return;
    int32_t ranked[REASONS_NAMED];
    const int32_t count = kith_leading(results->explanations.columns.count,
                                       results->population.importance, REASONS_NAMED, ranked);
    kith_page_add(&report->page, KITH_LEAD, "The predictions rest most on ");
    for (int32_t i = 0; i < count; i++) {
        const kith_cohort_column *column = kith_explained_column(results, ranked[i]);
        kith_page_more(&report->page, "%s<b>%.80s</b>",
                       i == 0          ? ""
                       : i + 1 < count ? ", "
                                       : " and ",
                       column->feature_count ? kith_label_of(column) : "the graph's links");
    }
    kith_page_more(&report->page, ".");
}

/* A prevalence that was counted in this table gives the number of cases away. */
static void add_prevalence_tile(kith_report *report) {
    const kith_predictor *predictor = &report->results->predictor;
    const double prevalence = predictor->calibration.prevalence[1];
    const kith_interval *share = predictor->calibration.in_cohort;
    const bool estimated = share && !predictor->prevalence_stated;
    if (estimated && fmin(prevalence, 1 - prevalence) * report->cohort->rows < report->least - 0.01)
        return;
    kith_page_add(&report->page, KITH_TILE, "<b>%.3g%%</b>prevalence that the risks assume, %s",
                  100 * prevalence,
                  predictor->prevalence_stated    ? "as given"
                  : !share                        ? "as in the fitted cohort"
                  : share[1].low == share[1].high ? "as in this table"
                                                  : "estimated");
    if (estimated && share[1].low < share[1].high)
        kith_page_more(&report->page, " (%.3g%% to %.3g%%)", 100 * share[1].low,
                       100 * share[1].high);
}

static void add_decision_tiles(kith_report *report) {
    const kith_question question = kith_ask_about(&report->results->judged, 1, &report->run->arena);
    if (report->run->arena.failed) return;
    kith_band flagged, cleared;
    kith_split_by_prediction(report, &question, NULL, 0, &flagged, &cleared);
    if (!kith_can_tell_decisions(report, flagged, cleared)) return;
    const kith_decisions found = kith_judge_decisions(&question, flagged, cleared);
    kith_page_add(&report->page, KITH_TILE,
                  "<b>%.0f%%</b>sensitivity: cases whose risk is %.4g%% or more",
                  100 * found.sensitivity.value, 100 * report->results->predictions.threshold);
    kith_page_add(&report->page, KITH_TILE,
                  "<b>%.0f%%</b>specificity: others whose risk is below that",
                  100 * found.specificity.value);
}

void kith_report_answer(kith_report *report) {
    const kith_results *results = report->results;
    const bool has_positive = report->cohort->has_positive;
    tell_of_scoring(report);
    if (has_positive)
        tell_of_flagged(report, count_flagged(report));
    else
        tell_of_classes(report);
    tell_of_performance(report);
    tell_of_comparison(report);
    tell_of_calibration(report);
    tell_of_reasons(report);
    kith_report_warnings(report);
    if (results->judged.examples.count) {
        const kith_interval auc = results->performance.auc;
        kith_page_add(&report->page, KITH_TILE,
                      "<b>%.2f</b>AUC, with a 95%% interval of %.2f to %.2f", auc.value, auc.low,
                      auc.high);
        const kith_interval right = kith_recorded_figure(report, "metrics", "accuracy");
        if (has_positive)
            add_decision_tiles(report);
        else if (fmin(right.value, 1 - right.value) * results->judged.examples.count >=
                 report->least)
            kith_page_add(&report->page, KITH_TILE,
                          "<b>%.1f%%</b>accuracy, with a 95%% interval of %.0f%% to %.0f%%",
                          100 * right.value, 100 * right.low, 100 * right.high);
    }
    if (has_positive) add_prevalence_tile(report);
}
