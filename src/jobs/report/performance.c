/* How well the risks do on patients whose diagnoses played no part in them, and on subgroups. */
#include <math.h>

#include "jobs/report/curves.h"

enum { MOST_SUBGROUPS = 20 };

static const json_t *metric(const kith_report *report, const char *key) {
    return json_object_get(json_object_get(report->run->summary, "metrics"), key);
}

static void add_percent(kith_page *page, kith_interval share) {
    if (isnan(share.value))
        kith_page_add(page, KITH_NUMBER_CELL, "–");
    else
        kith_page_add(page, KITH_NUMBER_CELL, "%.0f%% <small>(%.0f to %.0f)</small>",
                      100 * share.value, 100 * share.low, 100 * share.high);
}

static void add_figure(kith_page *page, kith_interval figure, int decimals) {
    if (isnan(figure.value)) {
        kith_page_add(page, KITH_NUMBER_CELL, "–");
        return;
    }
    kith_page_add(page, KITH_NUMBER_CELL, decimals == 2 ? "%.2f" : "%.3f", figure.value);
    if (isnan(figure.low)) return;
    kith_page_more(
        page, decimals == 2 ? " <small>(%.2f to %.2f)</small>" : " <small>(%.3f to %.3f)</small>",
        figure.low, figure.high);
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
        kith_page_more(page, " They are weighted to the mix of classes that the model assumes.");
    kith_page_more(page, " In brackets are 95%% intervals.");
}

static void add_measures(kith_report *report) {
    const kith_performance *figures = &report->results->performance;
    kith_page *page = &report->page;
    kith_page_add(page, KITH_CORNER, "Measure");
    kith_page_add(page, KITH_NUMBER_HEAD, "Value");
    kith_page_add(page, KITH_TEXT_HEAD, "How to read it");
    kith_page_add(page, KITH_ROW_HEAD, "AUC");
    add_figure(page, figures->auc, 3);
    kith_page_add(page, KITH_TEXT_CELL, "0.5 is chance, and 1 is perfect%s",
                  report->cohort->class_count > 2 ? "; the mean of each class against the rest"
                                                  : "");
    kith_page_add(page, KITH_ROW_HEAD, "Brier score");
    add_figure(page, (kith_interval){figures->brier, NAN}, 3);
    kith_page_add(page, KITH_TEXT_CELL, "0 is perfect; the prevalence alone scores %.3f",
                  figures->baseline_brier);
    kith_page_add(page, KITH_ROW_HEAD, "Calibration slope");
    add_figure(page, (kith_interval){figures->slope, NAN}, 2);
    kith_page_add(page, KITH_TEXT_CELL, "1 is right; below it the risks are too extreme");
}

static double number_in(const json_t *facts, const char *key) {
    const json_t *number = json_object_get(facts, key);
    return json_is_number(number) ? json_number_value(number) : NAN;
}

/* The count of those who have the score is rounded, as a few may lack it. */
static void add_rivals(kith_report *report) {
    const json_t *score = json_object_get(report->run->summary, "comparison"),
                 *copy = json_object_get(report->run->summary, "shareable");
    kith_page *page = &report->page;
    if (score) {
        const char *name = json_string_value(json_object_get(score, "column"));
        kith_page_add(page, KITH_ROW_HEAD, "AUC above that of %.60s", name);
        add_figure(page,
                   (kith_interval){number_in(score, "difference"),
                                   number_in(score, "difference_low"),
                                   number_in(score, "difference_high")},
                   3);
        kith_page_add(page, KITH_TEXT_CELL,
                      "%.3f against %.3f, paired, on about %.0f patients who have that score%s",
                      number_in(score, "auc"), number_in(score, "its_auc"),
                      10 * round(number_in(score, "rows") / 10),
                      json_is_true(json_object_get(score, "risk_rises_with_it"))
                          ? ""
                          : "; a lower score is worse");
    }
    if (isnan(number_in(copy, "cost"))) return;
    kith_page_add(page, KITH_ROW_HEAD, "AUC lost by the shareable model");
    add_figure(page,
               (kith_interval){number_in(copy, "cost"), number_in(copy, "cost_low"),
                               number_in(copy, "cost_high")},
               3);
    kith_page_add(page, KITH_TEXT_CELL, "that model holds no patient's values, and scores %.3f",
                  number_in(copy, "auc"));
}

static void put_interval(kith_run *run, json_t *object, const char *key, kith_interval figure) {
    kith_put(run, object, key, kith_json_number(figure.value));
    const char *low = kith_arena_format(&run->arena, "%s_low", key),
               *high = kith_arena_format(&run->arena, "%s_high", key);
    kith_put(run, object, low, kith_json_number(figure.low));
    kith_put(run, object, high, kith_json_number(figure.high));
}

static void record_decisions(kith_run *run, json_t *entry, const kith_decisions *found) {
    put_interval(run, entry, "sensitivity", found->sensitivity);
    put_interval(run, entry, "specificity", found->specificity);
    put_interval(run, entry, "ppv", found->positive_value);
    put_interval(run, entry, "npv", found->negative_value);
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
    kith_page_add(page, KITH_CORNER, "Flagged if");
    for (int32_t i = 0; i < KITH_COUNT(HEADINGS); i++)
        kith_page_add(page, KITH_NUMBER_HEAD, "%s<small>%s</small>", HEADINGS[i][0],
                      HEADINGS[i][1]);
    for (int32_t q = 0; q < count; q++) {
        const char *name = report->cohort->class_names[questions[q].positive];
        kith_band flagged, cleared;
        kith_split_by_prediction(report, &questions[q], NULL, 0, &flagged, &cleared);
        const kith_decisions found = kith_judge_decisions(&questions[q], flagged, cleared);
        json_t *entry = kith_push(run, kith_summary_list(run, "decisions"), json_object());
        kith_put(run, entry, "class", kith_json_text(name));
        record_decisions(run, entry, &found);
        if (has_positive)
            kith_page_add(page, KITH_ROW_HEAD, "risk ≥ %.4g%%",
                          100 * report->results->predictions.threshold);
        else
            kith_page_add(page, KITH_ROW_HEAD, "‘%.60s’ is likeliest", name);
        if (!kith_can_tell_decisions(report, flagged, cleared)) {
            kith_page_add(page, KITH_TEXT_CELL, "too few patients are %sflagged",
                          flagged.size < cleared.size ? "" : "un");
            continue;
        }
        add_percent(page, found.sensitivity);
        add_percent(page, found.specificity);
        add_percent(page, found.positive_value);
        add_percent(page, found.negative_value);
    }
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
    add_rivals(report);
    kith_question questions[KITH_CLASSES_SHOWN];
    const int32_t count = ask_questions(report, questions);
    if (count > 0) {
        kith_add_curves(report, count, questions);
        add_decisions(report, count, questions);
    }
    if (count < report->cohort->class_count - report->cohort->has_positive)
        kith_page_add(page, KITH_ASIDE,
                      "Curves are drawn only for the largest classes, and for none that is small.");
}

/* The judged rows of one subgroup. `ample` counts its classes that are not small. */
static kith_judged_risks subset(const kith_report *report, const kith_subgroups *by, int32_t group,
                                kith_arena *arena, int32_t *ample) {
    const kith_judged_risks *all = &report->results->judged;
    const int32_t most = all->examples.count;
    int32_t *rows = KITH_NEW(arena, int32_t, most), *classes = KITH_NEW(arena, int32_t, most),
            *groups = KITH_NEW(arena, int32_t, most), *folds = KITH_NEW(arena, int32_t, most),
            *sizes = KITH_NEW(arena, int32_t, all->class_count), count = 0;
    *ample = 0;
    for (int32_t i = 0; i < most && !arena->failed; i++) {
        if (by->of_row[all->examples.rows[i]] != group) continue;
        rows[count] = all->examples.rows[i];
        classes[count] = all->examples.classes[i];
        groups[count] = all->examples.groups[i];
        folds[count++] = all->folds ? all->folds[i] : 0;
        *ample += ++sizes[all->examples.classes[i]] == report->least;
    }
    kith_judged_risks part = *all;
    part.examples = (kith_examples){count, rows, classes, groups};
    part.folds = all->folds ? folds : NULL;
    return part;
}

static void add_subgroup_decisions(kith_report *report, const kith_question *question,
                                   const kith_subgroups *by, int32_t group, json_t *entry) {
    kith_page *page = &report->page;
    kith_band flagged, cleared;
    kith_split_by_prediction(report, question, by->of_row, group, &flagged, &cleared);
    const kith_decisions found = kith_judge_decisions(question, flagged, cleared);
    const kith_band all = kith_joined(flagged, cleared);
    const kith_interval none = {NAN}, rate = kith_observed_rate(question, all);
    const bool told = kith_can_tell_decisions(report, flagged, cleared);
    add_percent(page, told ? found.sensitivity : none);
    add_percent(page, told ? found.specificity : none);
    kith_page_add(page, KITH_NUMBER_CELL, "%.0f%%", 100 * kith_mean_risk(all));
    add_percent(page, rate);
    record_decisions(report->run, entry, &found);
    kith_put(report->run, entry, "mean_risk", kith_json_number(kith_mean_risk(all)));
    put_interval(report->run, entry, "observed_rate", rate);
}

/* Sizes are rounded, so that those of the subgroups that are left out do not follow from them. */
static void add_subgroup(kith_report *report, const kith_question *question,
                         const kith_subgroups *by, int32_t group) {
    kith_run *run = report->run;
    kith_page *page = &report->page;
    kith_arena scratch = {0};
    int32_t ample;
    const kith_judged_risks judged = subset(report, by, group, &scratch, &ample);
    const int32_t size = judged.examples.count;
    kith_performance figures = {0};
    if (scratch.failed ||
        (ample >= 2 && kith_measure_performance(&judged, &figures, NULL) != KITH_OK))
        run->arena.failed = true;
    kith_arena_free(&scratch);
    kith_page_add(page, KITH_INNER_ROW_HEAD, "%.60s", by->names[group]);
    kith_page_add(page, KITH_NUMBER_CELL, "about %d", (size + 5) / 10 * 10);
    if (ample < 2) {
        kith_page_add(page, KITH_NUMBER_CELL, "<small>too few of a class</small>");
        return;
    }
    add_figure(page, figures.auc, 2);
    json_t *entry = kith_push(run, kith_summary_list(run, "subgroups"), json_object());
    kith_put(run, entry, "column", kith_json_text(by->column));
    kith_put(run, entry, "value", kith_json_text(by->names[group]));
    kith_put(run, entry, "rows", json_integer(size));
    put_interval(run, entry, "auc", figures.auc);
    if (report->cohort->has_positive) add_subgroup_decisions(report, question, by, group, entry);
}

static void add_subgroups(kith_report *report, const kith_question *question,
                          const kith_subgroups *by) {
    const kith_examples *examples = &question->judged->examples;
    int32_t *sizes = KITH_NEW(&report->run->arena, int32_t, by->count), shown = 0;
    if (!sizes) return;
    for (int32_t i = 0; i < examples->count; i++)
        if (by->of_row[examples->rows[i]] >= 0) sizes[by->of_row[examples->rows[i]]]++;
    kith_page_add(&report->page, KITH_ROW_HEAD, "<b>");
    kith_name_column(&report->page, by->column, by->description);
    kith_page_more(&report->page, "</b>");
    for (int32_t group = 0; group < by->count; group++)
        if (sizes[group] >= report->least && shown++ < MOST_SUBGROUPS)
            add_subgroup(report, question, by, group);
    if (shown > MOST_SUBGROUPS)
        kith_page_add(&report->page, KITH_INNER_ROW_HEAD, "<i>%d more are not shown</i>",
                      shown - MOST_SUBGROUPS);
}

void kith_report_subgroups(kith_report *report) {
    static const char *const HEADINGS[] = {"Patients",    "AUC",       "Sensitivity",
                                           "Specificity", "Mean risk", "Observed rate"};
    const kith_cohort *cohort = report->cohort;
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
        add_subgroups(report, &question, &cohort->subgroups[i]);
    kith_page_add(page, KITH_ASIDE,
                  "A subgroup is named if it has %d of the patients that were judged, and gets "
                  "figures if it has as many of two classes. Where intervals overlap widely, a "
                  "difference may be chance.",
                  report->least);
}
