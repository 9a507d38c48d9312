/* How well the risks do on patients whose diagnoses played no part in them. */
#include <math.h>

#include "jobs/assess/assessment.h"
#include "jobs/report/curves.h"

static const json_t *metric(const kith_report *report, const char *key) {
    return json_object_get(json_object_get(report->run->summary, "metrics"), key);
}

static void tell_of_source(kith_report *report) {
    const kith_judged_risks *judged = &report->results->judged;
    kith_page *page = &report->page;
    if (judged->folds)
        kith_page_add(page, KITH_PARAGRAPH,
                      "These figures come from %d-fold cross-validation on %d diagnosed patients: "
                      "each risk is from a model that never saw that patient's diagnosis.",
                      (int)json_integer_value(metric(report, "folds")), judged->examples.count);
    else if (report->cohort->replayed)
        kith_page_add(
            page, KITH_PARAGRAPH,
            "This is an external validation, on %d patients whose diagnoses the model never saw.",
            judged->examples.count);
    else
        kith_page_add(
            page, KITH_PARAGRAPH,
            "These figures come from %d test patients, whose diagnoses the model never saw.",
            judged->examples.count);
    if (report->cohort->has_positive)
        kith_page_more(page, " Those that depend on the prevalence are weighted to %.3g%%.",
                       100 * judged->prevalence[1]);
    else
        kith_page_more(page, " They are weighted to the mix of classes %s.",
                       report->cohort->replayed ? "among them" : "that the model assumes");
    kith_page_more(page, " In brackets are 95%% intervals.");
}

/* Goes on with the cell that explains it. Returns false, and adds nothing, if it was not measured.
 */
static bool add_measure(kith_report *report, const char *title, const char *object,
                        const char *name, bool fine) {
    const kith_interval figure = kith_recorded_figure(report, object, name);
    if (isnan(figure.value)) return false;
    kith_page_add(&report->page, KITH_ROW_HEAD, "%.100s", title);
    kith_add_figure(&report->page, figure, fine);
    kith_page_add(&report->page, KITH_TEXT_CELL, "%s", "");
    return true;
}

static void add_measures(kith_report *report) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_CORNER, "Measure");
    kith_page_add(page, KITH_NUMBER_HEAD, "Value");
    kith_page_add(page, KITH_TEXT_HEAD, "How to read it");
    if (add_measure(report, "AUC", "metrics", "auc", true))
        kith_page_more(page, "0.5 is chance, and 1 is perfect%s",
                       report->cohort->class_count > 2 ? "; the mean of each class against the rest"
                                                       : "");
    if (add_measure(report, "Brier score", "metrics", "brier", true))
        kith_page_more(page, "0 is perfect; the prevalence alone scores %.3f",
                       report->results->performance.baseline_brier);
    if (add_measure(report, "Calibration slope", "metrics", "calibration_slope", false))
        kith_page_more(page, "1 is right; below it the risks are too extreme");
    if (add_measure(report, "Observed over expected cases", "metrics", "observed_over_expected",
                    false))
        kith_page_more(page, "1 is right; above it the risks are too low");
    if (add_measure(report, "AUC lost by the shareable model", "shareable", "cost", true))
        kith_page_more(page, "that model holds no patient's values, and scores %.3f",
                       kith_recorded_figure(report, "shareable", "auc").value);
}

/* The count of those who have the score is rounded if only a few lack it. */
static void add_comparison(kith_report *report) {
    const json_t *facts = json_object_get(report->run->summary, "comparison");
    const int32_t rows = (int32_t)json_integer_value(json_object_get(facts, "rows"));
    if (rows == 0) return;
    const char *name = json_string_value(json_object_get(facts, "column"));
    kith_page *page = &report->page;
    kith_page_add(page, KITH_SUBHEADING, "Against %.60s", name);
    if (kith_is_small(report->results->judged.examples.count - rows, report->least))
        kith_page_add(page, KITH_PARAGRAPH,
                      "Both are judged on the same patients: all but a few, who lack that score.");
    else
        kith_page_add(page, KITH_PARAGRAPH,
                      "Both are judged on the same %d patients, who have that score.", rows);
    if (json_is_false(json_object_get(facts, "risk_rises_with_it")))
        kith_page_more(page, " A lower score is read as a higher risk.");
    kith_page_add(page, KITH_CORNER, "Measure");
    kith_page_add(page, KITH_NUMBER_HEAD, "Value");
    kith_page_add(page, KITH_TEXT_HEAD, "How to read it");
    add_measure(report, "AUC of this model", "comparison", "auc", true);
    add_measure(report, "AUC of that score", "comparison", "its_auc", true);
    if (add_measure(report, "Difference", "comparison", "difference", true))
        kith_page_more(page, "paired; an interval that covers 0 shows no clear difference");
}

void kith_record_decisions(kith_run *run, json_t *entry, const kith_decisions *found) {
    kith_put_figure(run, entry, "sensitivity", found->sensitivity);
    kith_put_figure(run, entry, "specificity", found->specificity);
    kith_put_figure(run, entry, "ppv", found->positive_value);
    kith_put_figure(run, entry, "npv", found->negative_value);
}

/* Returns whether there were enough patients for the figures. */
static bool add_decision_cells(kith_report *report, const kith_question *question,
                               kith_band flagged, kith_band cleared) {
    const bool told = kith_can_tell_decisions(report, flagged, cleared);
    const kith_decisions found = kith_judge_decisions(question, flagged, cleared);
    const kith_interval figures[] = {found.sensitivity, found.specificity, found.positive_value,
                                     found.negative_value};
    for (int32_t i = 0; i < KITH_COUNT(figures); i++)
        kith_add_percent(&report->page, told ? figures[i] : (kith_interval){NAN});
    return told;
}

/* Where the condition is rare, a threshold of 50% flags almost no one. This one is a cut between
 * the curves' bands, so that no few patients lie between the two. */
static void add_row_near_prevalence(kith_report *report, const kith_question *question) {
    const kith_bands bands = kith_curve_bands(report, question);
    const double prevalence = question->judged->prevalence[1];
    int32_t last = 0;
    for (int32_t i = 1; i < bands.count - 1; i++)
        if (fabs(bands.items[i].cut - prevalence) < fabs(bands.items[last].cut - prevalence))
            last = i;
    kith_band flagged = {0}, cleared = {0};
    for (int32_t i = 0; i < bands.count; i++) {
        kith_band *side = i <= last ? &flagged : &cleared;
        *side = kith_joined(*side, bands.items[i]);
    }
    const double own = report->results->predictions.threshold;
    if (cleared.size == 0 || fabs(flagged.cut - prevalence) + 1e-6 > fabs(own - prevalence)) return;
    kith_page_add(&report->page, KITH_ROW_HEAD, "risk ≥ %.3g%% <small>near the prevalence</small>",
                  100 * flagged.cut);
    add_decision_cells(report, question, flagged, cleared);
}

static void add_decisions(kith_report *report, int32_t count, const kith_question *questions) {
    static const char *const HEADINGS[][2] = {
        {"Sensitivity", "cases that are flagged"},
        {"Specificity", "others that are not"},
        {"Positive predictive value", "flagged who are cases"},
        {"Negative predictive value", "unflagged who are not"}};
    kith_run *run = report->run;
    kith_page *page = &report->page;
    const bool has_positive = report->cohort->has_positive;
    kith_page_add(page, KITH_SUBHEADING, has_positive ? "At a threshold" : "For each class");
    kith_page_add(page, KITH_CORNER, "Flagged if");
    for (int32_t i = 0; i < KITH_COUNT(HEADINGS); i++)
        kith_page_add(page, KITH_NUMBER_HEAD, "%s<small>%s</small>", HEADINGS[i][0],
                      HEADINGS[i][1]);
    bool whole = true;
    for (int32_t q = 0; q < count; q++) {
        const char *name = report->cohort->class_names[questions[q].positive];
        kith_band flagged, cleared;
        kith_split_by_prediction(report, &questions[q], NULL, 0, &flagged, &cleared);
        const kith_decisions found = kith_judge_decisions(&questions[q], flagged, cleared);
        json_t *entry = kith_push(run, kith_summary_list(run, "decisions"), json_object());
        kith_put(run, entry, "class", kith_json_text(name));
        kith_record_decisions(run, entry, &found);
        if (has_positive)
            kith_page_add(page, KITH_ROW_HEAD, "risk ≥ %.4g%%",
                          100 * report->results->predictions.threshold);
        else
            kith_page_add(page, KITH_ROW_HEAD, "‘%.60s’ is likeliest", name);
        whole &= add_decision_cells(report, &questions[q], flagged, cleared);
    }
    if (has_positive) add_row_near_prevalence(report, questions);
    if (!whole)
        kith_page_add(page, KITH_ASIDE,
                      "Dashes stand where fewer than %d patients are flagged, or are not. Those "
                      "figures are in " KITH_SUMMARY_FILE ".",
                      report->least);
}

/* One for the positive class, or else for each large class. Returns how many. */
static int32_t ask_questions(kith_report *report, kith_question *questions) {
    const kith_judged_risks *judged = &report->results->judged;
    kith_arena *arena = &report->run->arena;
    int32_t *sizes = KITH_NEW(arena, int32_t, judged->class_count), count = 0;
    bool *shown = KITH_NEW(arena, bool, judged->class_count);
    if (arena->failed) return 0;
    for (int32_t i = 0; i < judged->examples.count; i++) sizes[judged->examples.classes[i]]++;
    kith_choose_shown(judged->class_count, sizes, report->least, KITH_CLASSES_SHOWN, shown);
    for (int32_t k = report->cohort->has_positive; k < judged->class_count; k++)
        if (shown[k]) questions[count++] = kith_ask_about(judged, k, arena);
    return arena->failed ? 0 : count;
}

void kith_report_performance(kith_report *report) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_HEADING, "How well it does");
    if (report->results->judged.examples.count == 0) {
        const char *reason = json_string_value(metric(report, "withheld"));
        kith_page_add(page, KITH_PARAGRAPH, "No figure or curve is given: %s.",
                      reason ? reason
                             : "that takes the diagnoses of new patients, which kith predict reads "
                               "with --label");
        return;
    }
    tell_of_source(report);
    add_measures(report);

    kith_question questions[KITH_CLASSES_SHOWN];
    const int32_t count = ask_questions(report, questions);
    if (count > 0) {
        kith_add_curves(report, count, questions);
        add_decisions(report, count, questions);
    }
    if (count < report->cohort->class_count - report->cohort->has_positive)
        kith_page_add(page, KITH_ASIDE,
                      "Curves are drawn only for the largest classes, and for none that is small.");
    add_comparison(report);
}
