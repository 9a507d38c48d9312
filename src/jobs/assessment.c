#include "jobs/assessment.h"

#include <math.h>

/* With fewer in a class, the AUC's interval covers most of its range. */
enum { FEWEST_PER_CLASS = 10 };

static kith_status judge_folds(kith_run *run, const kith_label_sets *sets,
                               const kith_validation *validation, kith_judged_risks *judged) {
    judged->examples = kith_examples_outside(&sets->known, validation->folds, KITH_NO_FOLD,
                                             KITH_NO_FOLD, &run->arena);
    int32_t *folds = KITH_NEW(&run->arena, int32_t, sets->known.count), count = 0;
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < sets->known.count; i++)
        if (validation->folds[i] != KITH_NO_FOLD) folds[count++] = validation->folds[i];
    judged->folds = folds;
    return KITH_OK;
}

static bool has_enough(kith_run *run, const kith_examples *examples, int32_t class_count) {
    int32_t *counts = KITH_NEW(&run->arena, int32_t, class_count), ample = 0;
    for (int32_t i = 0; counts && i < examples->count; i++)
        ample += ++counts[examples->classes[i]] == FEWEST_PER_CLASS;
    return ample >= 2;
}

static const char TOO_FEW_GROUPS[] = "the labels fall into too few groups to test on one another";

/* NULL if figures can be given. */
static const char *reason_to_withhold(kith_run *run, const kith_label_sets *sets,
                                      const kith_selection *selection,
                                      const kith_judged_risks *judged) {
    const int32_t classes = judged->class_count;
    if (!judged->folds)
        return has_enough(run, &sets->test, classes)
                   ? NULL
                   : "the test labels are too few; it takes 10 of each class";
    if (!has_enough(run, &sets->labels.train, classes))
        return "the labels are too few; it takes 10 of each class";
    if (run->options->folds == 1) return "--folds 1 skips the cross-validation";
    if (judged->examples.count == 0 && sets->labels.val.count > 0)
        return "there are no test rows; mark some, or ask for cross-validation with --folds";
    if (!has_enough(run, &judged->examples, classes)) return TOO_FEW_GROUPS;
    return selection->differs ? "figures from labelled patients who differ from the cohort would "
                                "not hold for it"
                              : NULL;
}

static void describe(kith_run *run, json_t *metrics, const kith_results *results, int32_t folds) {
    const kith_performance *figures = &results->performance;
    const int32_t count = results->judged.examples.count;
    kith_put(run, metrics, "source", json_string(folds ? "cross-validation" : "test"));
    if (folds) kith_put(run, metrics, "folds", json_integer(folds));
    kith_put(run, metrics, "rows", json_integer(count));
    kith_put(run, metrics, "auc", kith_json_number(figures->auc.value));
    kith_put(run, metrics, "auc_low", kith_json_number(figures->auc.low));
    kith_put(run, metrics, "auc_high", kith_json_number(figures->auc.high));
    kith_put(run, metrics, "brier", kith_json_number(figures->brier));
    kith_put(run, metrics, "baseline_brier", kith_json_number(figures->baseline_brier));
    kith_put(run, metrics, "calibration_slope", kith_json_number(figures->slope));

    FILE *text = run->text;
    if (folds)
        fprintf(text, "\nHow well it does, in %d-fold cross-validation on %d labels:\n", folds,
                count);
    else
        fprintf(text, "\nHow well it does on the %d test rows:\n", count);
    fprintf(text,
            "  AUC                %.3f  95%% interval %.3f to %.3f; 0.5 is chance, 1 is perfect\n",
            figures->auc.value, figures->auc.low, figures->auc.high);
    fprintf(text, "  Brier score        %.3f  0 is perfect; the prevalence alone scores %.3f\n",
            figures->brier, figures->baseline_brier);
    if (!isnan(figures->slope))
        fprintf(text,
                "  calibration slope  %-5.2f  1 is right; below it the risks are too extreme\n",
                figures->slope);
    if (figures->auc.low <= 0.5)
        kith_warn(run, "these labels do not show that the model does better than chance");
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
    if (!tested) KITH_TRY(judge_folds(run, sets, validation, &judged));
    const char *reason = reason_to_withhold(run, sets, selection, &judged);
    if (!reason) {
        KITH_TRY(kith_measure_performance(&judged, &results->performance, run->error));
        if (isnan(results->performance.auc.value)) reason = TOO_FEW_GROUPS;
    }

    json_t *metrics = kith_put(run, run->summary, "metrics", json_object());
    if (reason) {
        kith_put(run, metrics, "withheld", json_string(reason));
        fprintf(run->text, "\nNo AUC, Brier score or calibration slope is given:\n%s.\n", reason);
    } else {
        results->judged = judged;
        describe(run, metrics, results, tested ? 0 : validation->fold_count);
    }
    kith_end_stage(run, "assessment");
    return KITH_OK;
}
