#include "jobs/assess/assessment.h"

#include <math.h>

#include "eval/clusters.h"

/* With fewer in a class, the AUC's interval covers most of its range. */
enum { FEWEST_PER_CLASS = 10 };

kith_judged_risks kith_judged_outside(const kith_judged_risks *all, const int32_t *marks,
                                      int32_t mark, kith_arena *arena) {
    kith_judged_risks part = *all;
    int32_t *folds = all->folds ? KITH_NEW(arena, int32_t, all->examples.count) : NULL, count = 0;
    for (int32_t i = 0; folds && i < all->examples.count; i++)
        if (marks[i] != mark) folds[count++] = all->folds[i];
    part.examples = kith_examples_outside(&all->examples, marks, mark, mark, arena);
    part.folds = folds;
    return part;
}

int32_t kith_judged_prediction(const kith_results *results, int32_t row) {
    const kith_predictions held_out = {.risks = (double *)results->judged.risks,
                                       .threshold = results->predictions.threshold};
    return kith_predicted_class(&results->cohort, &held_out, row);
}

bool kith_has_enough_labels(kith_run *run, const kith_examples *examples, int32_t class_count) {
    int32_t *counts = KITH_NEW(&run->arena, int32_t, class_count), ample = 0;
    for (int32_t i = 0; counts && i < examples->count; i++)
        ample += ++counts[examples->classes[i]] == FEWEST_PER_CLASS;
    return ample >= 2;
}

static const char TOO_FEW_GROUPS[] = "the labels fall into too few groups to test on one another";

/* Figures from this share of the rows describe the cohort, however the others differ. */
static const double MOST_OF_A_COHORT = 0.8;

/* NULL if figures can be given. */
static const char *reason_to_withhold(kith_run *run, const kith_label_sets *sets,
                                      const kith_selection *selection,
                                      const kith_judged_risks *judged) {
    const int32_t classes = judged->class_count;
    if (!judged->folds)
        return kith_has_enough_labels(run, &sets->test, classes)
                   ? NULL
                   : "the test labels are too few; it takes 10 each of two classes";
    if (!kith_has_enough_labels(run, &sets->labels.train, classes))
        return "the labels are too few; it takes 10 each of two classes";
    if (run->options->folds == 1) return "--folds 1 skips the cross-validation";
    if (judged->examples.count == 0 && sets->labels.val.count > 0)
        return "there are no test rows; mark some, or ask for cross-validation with --folds";
    if (!kith_has_enough_labels(run, &judged->examples, classes)) return TOO_FEW_GROUPS;
    if (!selection->differs || sets->known.count >= MOST_OF_A_COHORT * judged->rows) return NULL;
    return "figures from labelled patients who differ from the cohort would not hold for it";
}

void kith_put_figure(kith_run *run, json_t *metrics, const char *name, kith_interval figure) {
    char key[64];
    kith_put(run, metrics, name, kith_json_number(figure.value));
    snprintf(key, sizeof key, "%s_low", name);
    kith_put(run, metrics, key, kith_json_number(figure.low));
    snprintf(key, sizeof key, "%s_high", name);
    kith_put(run, metrics, key, kith_json_number(figure.high));
}

static void describe_calibration(kith_run *run, json_t *metrics, const kith_performance *figures) {
    const kith_interval brier = {figures->brier, fmax(figures->brier - figures->brier_margin, 0),
                                 figures->brier + figures->brier_margin};
    const kith_interval slope = {figures->slope, figures->slope - figures->slope_margin,
                                 figures->slope + figures->slope_margin};
    kith_put_figure(run, metrics, "brier", brier);
    kith_put(run, metrics, "baseline_brier", kith_json_number(figures->baseline_brier));
    kith_put_figure(run, metrics, "calibration_slope", slope);
    fprintf(run->text,
            "  Brier score        %.3f  %.3f to %.3f; 0 is perfect, and the prevalence alone "
            "scores %.3f\n",
            brier.value, brier.low, brier.high, figures->baseline_brier);
    if (isnan(slope.value)) return;
    fprintf(run->text, "  calibration slope  %-5.2f  ", slope.value);
    if (isfinite(slope.low)) fprintf(run->text, "%.2f to %.2f; ", slope.low, slope.high);
    fputs("1 is right; below it the risks are too extreme\n", run->text);
}

/* Of the judged rows as they are, whatever the prevalence. */
static void describe_accuracy(kith_run *run, json_t *metrics, const kith_results *results,
                              double *terms, double *totals) {
    const kith_examples *examples = &results->judged.examples;
    double right = 0;
    for (int32_t i = 0; i < examples->count; i++)
        right += terms[i] =
            kith_judged_prediction(results, examples->rows[i]) == examples->classes[i];
    const double share = right / examples->count;
    for (int32_t i = 0; i < examples->count; i++) terms[i] -= share;
    const kith_interval accuracy =
        kith_wilson_interval(share, examples->count / kith_design_effect(examples, terms, totals));
    kith_put_figure(run, metrics, "accuracy", accuracy);
    if (!results->cohort.has_positive)
        fprintf(run->text,
                "  accuracy           %.3f  %.3f to %.3f; the share whose class it predicts\n",
                accuracy.value, accuracy.low, accuracy.high);
}

static void tell_of_groups(kith_run *run, double groups) {
    enum { AMPLE_GROUPS = 10 };
    if (groups < KITH_FEWEST_GROUPS)
        kith_warn_openly(run, "most of the labels come from one or two groups, so the intervals "
                              "hold for those groups and not for others");
    else if (groups < AMPLE_GROUPS)
        kith_warn_openly(run,
                         "most of the labels come from about %.0f groups. The intervals are wide, "
                         "as they allow for a new group being unlike those",
                         groups);
}

/* `heading` is for the text. */
static kith_status describe(kith_run *run, const char *source, const char *heading,
                            const kith_results *results) {
    const kith_performance *figures = &results->performance;
    json_t *metrics = kith_put(run, run->summary, "metrics", json_object());
    kith_put(run, metrics, "source", json_string(source));
    kith_put(run, metrics, "rows", json_integer(results->judged.examples.count));
    kith_put_figure(run, metrics, "auc", figures->auc);
    double *terms = KITH_NEW(&run->arena, double, results->judged.examples.count);
    double *totals = KITH_NEW(&run->arena, double, results->judged.rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    fprintf(run->text,
            "\nHow well it does%s:\n"
            "  AUC                %.3f  95%% interval %.3f to %.3f; 0.5 is chance, 1 is perfect\n",
            heading, figures->auc.value, figures->auc.low, figures->auc.high);
    describe_accuracy(run, metrics, results, terms, totals);
    describe_calibration(run, metrics, figures);
    if (run->options->group)
        tell_of_groups(run, kith_effective_groups(&results->judged.examples, totals));
    if (figures->auc.low <= 0.5)
        kith_warn_openly(run, "these labels do not show that the model does better than chance");
    return KITH_OK;
}

static void withhold(kith_run *run, const char *reason) {
    kith_put(run, kith_put(run, run->summary, "metrics", json_object()), "withheld",
             json_string(reason));
    fprintf(run->text, "\nNo AUC, Brier score or calibration slope is given:\n%s.\n", reason);
}

kith_status kith_assess_fit(kith_run *run, const kith_label_sets *sets,
                            const kith_validation *validation, const kith_selection *selection,
                            kith_results *results) {
    const bool tested = sets->test.count > 0;
    kith_judged_risks judged = {.rows = results->cohort.rows,
                                .class_count = results->cohort.class_count,
                                .risks = results->predictions.held_out,
                                .examples = sets->test,
                                .prevalence = results->predictor.calibration.prevalence};
    if (!tested) {
        judged.examples = sets->known;
        judged.folds = validation->folds;
        judged = kith_judged_outside(&judged, validation->folds, KITH_NO_FOLD, &run->arena);
        if (run->arena.failed) return kith_out_of_memory(run->error);
    }
    const char *reason = reason_to_withhold(run, sets, selection, &judged);
    if (!reason) {
        KITH_TRY(kith_measure_performance(&judged, &results->performance, run->error));
        if (isnan(results->performance.auc.value)) reason = TOO_FEW_GROUPS;
    }
    if (reason) {
        withhold(run, reason);
    } else {
        results->judged = judged;
        const int32_t count = judged.examples.count, folds = validation->fold_count;
        const char *heading =
            tested ? kith_arena_format(&run->arena, " on the %d test rows", count)
                   : kith_arena_format(&run->arena, ", in %d-fold cross-validation on %d labels",
                                       folds, count);
        KITH_TRY(describe(run, tested ? "test" : "cross-validation", heading, results));
        if (!tested)
            kith_put(run, json_object_get(run->summary, "metrics"), "folds", json_integer(folds));
    }
    kith_end_stage(run, "assessment");
    return KITH_OK;
}

kith_status kith_assess_external(kith_run *run, const kith_judged_risks *judged,
                                 kith_results *results) {
    if (!kith_has_enough_labels(run, &judged->examples, judged->class_count)) {
        withhold(run, "the new labels are too few; it takes 10 each of two classes");
        return KITH_OK;
    }
    KITH_TRY(kith_measure_performance(judged, &results->performance, run->error));
    results->judged = *judged;
    const char *heading =
        kith_arena_format(&run->arena, " on %d labels of this table", judged->examples.count);
    KITH_TRY(describe(run, "external", heading, results));
    /* With --prevalence the labelled rows need not be the cohort's mix, and the ratio says nothing.
     */
    if (results->cohort.has_positive && run->options->prevalence == 0) {
        const kith_interval ratio = results->performance.observed_over_expected;
        kith_put_figure(run, json_object_get(run->summary, "metrics"), "observed_over_expected",
                        ratio);
        fprintf(run->text,
                "  observed/expected  %-5.2f  %.2f to %.2f; 1 is right; above it the risks are too "
                "low\n",
                ratio.value, ratio.low, ratio.high);
    }
    kith_end_stage(run, "assessment");
    return KITH_OK;
}
