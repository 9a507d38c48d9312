/* The report's opening: what was found, in plain words. */
#include <math.h>

#include "jobs/report/sections.h"

enum { REASONS_NAMED = 3 };

void kith_report_warnings(kith_report *report) {
    const kith_run *run = report->run;
    int32_t others = (int32_t)json_array_size(json_object_get(run->summary, "warnings"));
    for (const kith_note *note = run->open_warnings.first; note; note = note->next, others--)
        kith_page_add(&report->page, KITH_WARNING, "%s.", note->text);
    if (json_is_true(json_object_get(run->summary, "labelled_rows_differ"))) {
        kith_page_add(
            &report->page, KITH_WARNING,
            "the diagnosed patients differ from the cohort in more than their diagnoses. "
            "They are no random sample, so the risks of the others are an extrapolation.");
        others--;
    }
    if (others > 0)
        kith_page_add(&report->page, KITH_WARNING,
                      "the run gave %d warning%s that may hold patients' values or paths. "
                      "See " KITH_SUMMARY_FILE ".",
                      others, kith_plural(others));
}

static void tell_of_scoring(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    kith_page *page = &report->page;
    const char *what = cohort->has_positive ? "a risk" : "a likeliest class";
    if (cohort->replayed)
        kith_page_add(page, KITH_LEAD, "A stored model gave each of %d patients %s.", cohort->rows,
                      what);
    else if (report->labelled < report->least)
        kith_page_add(page, KITH_LEAD,
                      "From a handful of diagnoses, kith gave each of %d patients %s.",
                      cohort->rows, what);
    else
        kith_page_add(page, KITH_LEAD, "From %d diagnoses, kith gave each of %d patients %s.",
                      report->labelled, cohort->rows, what);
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
    kith_page_add(page, KITH_LEAD,
                  "Take a patient who has %s and one who has not, neither of whose diagnoses the "
                  "model learned from. It gives the first the higher %s <b>%.0f times in 100</b>, "
                  "where guessing gives 50. The true figure may lie between %.0f and %.0f%s.",
                  report->cohort->has_positive ? "the condition" : "a class",
                  report->cohort->has_positive ? "risk" : "probability of it", 100 * auc.value,
                  100 * auc.low, 100 * auc.high,
                  auc.low <= 0.5 ? ", so it may be no better than guessing" : "");
}

static void tell_of_comparison(kith_report *report) {
    const json_t *score = json_object_get(report->run->summary, "comparison");
    const char *name = json_string_value(json_object_get(score, "column"));
    if (!name) return;
    const bool better = json_number_value(json_object_get(score, "difference_low")) > 0,
               worse = json_number_value(json_object_get(score, "difference_high")) < 0;
    kith_page_more(&report->page, " That is <b>%s</b> %.60s, which gives %.0f.",
                   better  ? "better than"
                   : worse ? "worse than"
                           : "not clearly different from",
                   name, 100 * json_number_value(json_object_get(score, "its_auc")));
}

static void tell_of_reasons(kith_report *report) {
    int32_t count;
    const int32_t *ranked = kith_rank_columns(report->run, report->results, &count);
    if (!ranked || report->results->population.size < report->least) return;
    count = (int32_t)kith_min(count, REASONS_NAMED);
    kith_page_add(&report->page, KITH_LEAD, "The predictions rest most on ");
    for (int32_t i = 0; i < count; i++)
        kith_page_more(&report->page, "%s<b>%.80s</b>",
                       i == 0          ? ""
                       : i + 1 < count ? ", "
                                       : " and ",
                       kith_label_of(&report->cohort->columns[ranked[i]]));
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
        kith_page_more(&report->page, " (%.0f%% to %.0f%%)", 100 * share[1].low,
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
                  "<b>%.0f%%</b>of those with the condition reach the threshold",
                  100 * found.sensitivity.value);
    kith_page_add(&report->page, KITH_TILE, "<b>%.0f%%</b>of those without it stay below",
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
    tell_of_reasons(report);
    kith_report_warnings(report);
    if (results->judged.examples.count) {
        const kith_interval auc = results->performance.auc;
        kith_page_add(&report->page, KITH_TILE,
                      "<b>%.2f</b>AUC, with a 95%% interval of %.2f to %.2f", auc.value, auc.low,
                      auc.high);
        if (has_positive) add_decision_tiles(report);
    }
    if (has_positive) add_prevalence_tile(report);
}
