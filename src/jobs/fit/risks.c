#include "jobs/fit/risks.h"

#include <math.h>

#include "base/tasks.h"
#include "eval/softmax.h"
#include "jobs/load/load.h"

/* The width of an interval whose middle is little more than a guess. */
static const double VAGUE_PREVALENCE = 0.4;

kith_status kith_check_risk_options(kith_run *run, const kith_cohort *cohort) {
    const kith_options *options = run->options;
    if (cohort->has_positive || (options->prevalence == 0 && options->threshold == 0))
        return KITH_OK;
    const char *option = options->prevalence > 0 ? "--prevalence" : "--threshold";
    if (cohort->class_count > 2)
        return kith_fail(run->error, KITH_ERR_USAGE, "%s needs two classes, and there are %d",
                         option, cohort->class_count);
    return kith_fail(run->error, KITH_ERR_USAGE,
                     "%s needs to know which of '%s' and '%s' is the condition; tell kith fit with "
                     "--positive",
                     option, cohort->class_names[0], cohort->class_names[1]);
}

/* Which fit vouches for each known example outside the fold `outer`, which may be KITH_NO_FOLD. */
static int32_t *choose_witnesses(const kith_label_sets *sets, const kith_validation *validation,
                                 int32_t outer, kith_arena *arena) {
    int32_t *witness = KITH_NEW(arena, int32_t, sets->known.count), count = 0;
    const bool whole = outer == KITH_NO_FOLD;
    for (int32_t i = 0; witness && i < sets->known.count; i++) {
        const int32_t fold = validation->folds[i];
        if (i >= sets->labels.train.count) /* no fit learns from a val row */
            witness[count++] = whole ? 0 : kith_fit_without(validation, outer, outer);
        else if (fold == KITH_NO_FOLD)
            witness[count++] = -1;
        else if (fold != outer)
            witness[count++] =
                kith_fit_without(validation, fold, validation->nested && !whole ? outer : fold);
    }
    return witness;
}

typedef struct {
    const kith_label_sets *sets;
    const kith_validation *validation;
    const kith_calibration_input *whole;
    const kith_results *results;
} fold_risks;

static kith_status give_fold_its_risks(const fold_risks *job, int32_t fold, kith_arena *arena,
                                       kith_error *error) {
    const kith_validation *validation = job->validation;
    const kith_examples *known = &job->sets->known;
    kith_calibration_input input = *job->whole;
    const int64_t classes = input.class_count;
    const float *scores = validation->fits[kith_fit_without(validation, fold, fold)].scores;
    const kith_scoring fit = {(float *)scores, 1, KITH_NEW(arena, double, classes)};
    input.fit = &fit;
    input.known = kith_examples_outside(known, validation->folds, fold, fold, arena);
    input.witness = choose_witnesses(job->sets, validation, fold, arena);
    if (arena->failed) return kith_out_of_memory(error);
    kith_calibration calibration;
    KITH_TRY(kith_calibrate(&input, arena, &calibration, error));
    kith_assume_prevalence(&calibration, input.class_count,
                           job->results->predictor.calibration.prevalence);

    for (int32_t i = 0; i < known->count; i++) {
        const int64_t at = known->rows[i] * classes;
        if (validation->folds[i] == fold)
            kith_softmax(input.class_count, scores + at, calibration.slope, calibration.offsets,
                         job->results->predictions.held_out + at);
    }
    return KITH_OK;
}

static kith_status calibrate_fold(void *user, int64_t fold, void *scratch, kith_error *error) {
    (void)scratch;
    kith_arena arena = {0};
    const kith_status status = give_fold_its_risks(user, (int32_t)fold, &arena, error);
    kith_arena_free(&arena);
    return status;
}

static void warn_of_selection(kith_run *run, const kith_cohort *cohort,
                              const kith_selection *selection) {
    const bool higher = selection->shift > 0;
    const char *how = higher ? "their values are more extreme" : "their values are more ordinary";
    if (selection->feature == KITH_CONFORMITY)
        how = higher ? "they follow the cohort's common patterns more closely"
                     : "they follow the cohort's common patterns less closely";
    if (selection->feature >= 0)
        how = kith_arena_format(&run->arena, "their %s is %.1f standard deviations %s",
                                cohort->feature_names[selection->feature], fabs(selection->shift),
                                higher ? "higher" : "lower");
    kith_warn(run,
              "the labelled patients differ from the cohort in more than their diagnoses: %s. They "
              "are no random sample, so the risks of the others are an extrapolation%s",
              how ? how : "",
              cohort->has_positive && run->options->prevalence == 0
                  ? "; give --prevalence if you know it"
                  : "");
    kith_reword_warning(
        run,
        "the diagnosed patients differ from the cohort in more than their "
        "diagnoses. They are no random sample, so the risks of the others are an extrapolation");
}

kith_status kith_calibrate_fit(kith_run *run, const kith_label_sets *sets,
                               const kith_validation *validation, kith_results *results,
                               kith_selection *selection) {
    kith_predictor *predictor = &results->predictor;
    kith_calibration_input input = {
        .rows = results->cohort.rows,
        .class_count = predictor->class_count,
        .fit = &validation->fits[0],
        .witnesses = validation->fits,
        .witness_count = validation->fit_count,
        .known = sets->known,
        .witness = choose_witnesses(sets, validation, KITH_NO_FOLD, &run->arena),
        .stated = run->options->prevalence,
        .has_positive = results->cohort.has_positive};
    if (!input.witness) return kith_out_of_memory(run->error);
    KITH_TRY(kith_calibrate(&input, &run->arena, &predictor->calibration, run->error));
    KITH_TRY(kith_test_selection(&predictor->basis.features, &sets->known, input.class_count,
                                 predictor->calibration.in_unlabelled, selection, run->error));
    kith_put(run, run->summary, "labelled_rows_differ", json_boolean(selection->differs));
    if (selection->differs) {
        warn_of_selection(run, &results->cohort, selection);
        input.chosen_by_features = true;
        KITH_TRY(kith_calibrate(&input, &run->arena, &predictor->calibration, run->error));
    }
    if (validation->fold_count == 0 && sets->labels.val.count == 0)
        kith_warn_openly(run,
                         "no label could be set aside to calibrate the risks, so trust their order "
                         "more than their size");
    predictor->prevalence_stated = input.stated > 0;
    predictor->threshold = run->options->threshold > 0 ? run->options->threshold : 0.5;

    fold_risks job = {sets, validation, &input, results};
    const kith_tasks folds = {validation->fold_count, calibrate_fold, &job, .stage = "calibration"};
    KITH_TRY(kith_run_tasks(&folds, run->monitor, run->error));
    kith_end_stage(run, "calibration");
    return KITH_OK;
}

void kith_assign_risks(kith_results *results, const float *logits) {
    const kith_predictor *predictor = &results->predictor;
    const int64_t classes = predictor->class_count;
    for (int64_t row = 0; row < results->cohort.rows; row++)
        kith_softmax(predictor->class_count, logits + row * classes, predictor->calibration.slope,
                     predictor->calibration.offsets, results->predictions.risks + row * classes);
    results->predictions.logits = logits;
    results->predictions.threshold = predictor->threshold;
}

static void put_share(kith_run *run, json_t *object, const kith_calibration *calibration,
                      int32_t k) {
    kith_put(run, object, "assumed", kith_json_number(calibration->prevalence[k]));
    if (!calibration->in_cohort) return;
    kith_put(run, object, "estimate", kith_json_number(calibration->in_cohort[k].value));
    kith_put(run, object, "low", kith_json_number(calibration->in_cohort[k].low));
    kith_put(run, object, "high", kith_json_number(calibration->in_cohort[k].high));
}

static void print_origin(FILE *text, const kith_predictor *predictor, int32_t k) {
    const kith_interval *share = predictor->calibration.in_cohort;
    if (predictor->prevalence_stated)
        fputs("as given", text);
    else if (!share)
        fputs("as in the cohort that was fitted", text);
    else if (isnan(share[k].low))
        fputs("a rough estimate", text);
    else if (share[k].low == share[k].high)
        fputs("as in this table", text);
    else
        fprintf(text, "an estimate (95%% interval %.1f%% to %.1f%%)", 100 * share[k].low,
                100 * share[k].high);
}

static void describe_two_classes(kith_run *run, const kith_results *results, json_t *prevalence,
                                 const kith_risk_counts *counts) {
    const int32_t *predicted = counts->predicted;
    const kith_predictor *predictor = &results->predictor;
    const kith_cohort *cohort = &results->cohort;
    const double assumed = predictor->calibration.prevalence[1];
    const double mean = counts->mean;
    put_share(run, prevalence, &predictor->calibration, 1);
    kith_put(run, run->summary, "threshold", kith_json_number(predictor->threshold));
    kith_put(run, run->summary, "mean_risk", kith_json_number(mean));

    fprintf(run->text, "The risks assume a prevalence of %.1f%%, ", 100 * assumed);
    print_origin(run->text, predictor, 1);
    if (counts->rows == 1)
        fprintf(run->text, ".\nThis %s's risk is %.1f%%. The threshold is %.4g%%.\n",
                kith_row_noun(run), 100 * mean, 100 * predictor->threshold);
    else
        fprintf(run->text,
                ".\nThe mean risk is %.1f%%. %d %s%s a risk of %.4g%% or more: predicted '%s'.\n",
                100 * mean, predicted[1], kith_row_noun(run), predicted[1] == 1 ? " has" : "s have",
                100 * predictor->threshold, cohort->class_names[1]);
    const kith_interval *share = predictor->calibration.in_cohort;
    if (share && predictor->prevalence_stated &&
        (assumed < share[1].low - 0.02 || assumed > share[1].high + 0.02))
        kith_remark(run, "this table suggests a prevalence of %.1f%%, and --prevalence says %.1f%%",
                    100 * share[1].value, 100 * assumed);
    if (share && !predictor->prevalence_stated && share[1].high - share[1].low > VAGUE_PREVALENCE)
        kith_warn_openly(
            run, "these labels say little about the prevalence, so all the risks may be too "
                 "high or too low; give --prevalence if you know it");
}

static void describe_each_class(kith_run *run, const kith_results *results, json_t *prevalence,
                                const kith_risk_counts *counts) {
    const int32_t *predicted = counts->predicted;
    const kith_predictor *predictor = &results->predictor;
    json_t *classes = kith_put(run, prevalence, "classes", json_object());
    fprintf(run->text,
            "Each %s is predicted to have the likeliest class. The probabilities assume:\n",
            kith_row_noun(run));
    for (int32_t k = 0; k < predictor->class_count; k++) {
        const char *name = results->cohort.class_names[k];
        put_share(run, kith_put(run, classes, name, json_object()), &predictor->calibration, k);
        fprintf(run->text, "  '%s' in %.1f%%, ", name, 100 * predictor->calibration.prevalence[k]);
        print_origin(run->text, predictor, k);
        fprintf(run->text, "; predicted for %d\n", predicted[k]);
    }
    if (predictor->class_count == 2 && !results->cohort.replayed)
        kith_remark(run,
                    "for a risk, with sensitivity and specificity, say with --positive which of "
                    "'%s' and '%s' is the condition",
                    results->cohort.class_names[0], results->cohort.class_names[1]);
}

kith_risk_counts kith_new_risk_counts(kith_run *run, const kith_cohort *cohort) {
    return (kith_risk_counts){cohort->rows, KITH_NEW(&run->arena, int32_t, cohort->class_count)};
}

void kith_count_risks(const kith_results *results, kith_risk_counts *counts) {
    const kith_cohort *cohort = &results->cohort;
    for (int32_t row = 0; row < cohort->rows; row++) {
        counts->predicted[kith_predicted_class(cohort, &results->predictions, row)]++;
        if (cohort->has_positive)
            counts->mean += results->predictions.risks[2 * (int64_t)row + 1] / counts->rows;
    }
}

void kith_describe_risks(kith_run *run, const kith_results *results,
                         const kith_risk_counts *counts) {
    const kith_cohort *cohort = &results->cohort;
    json_t *predicted = kith_put(run, run->summary, "predicted", json_object());
    for (int32_t k = 0; k < cohort->class_count; k++)
        kith_put(run, predicted, cohort->class_names[k], json_integer(counts->predicted[k]));

    json_t *prevalence = kith_put(run, run->summary, "prevalence", json_object());
    kith_put(run, prevalence, "source",
             json_string(results->predictor.prevalence_stated ? "given" : "estimated"));
    fputc('\n', run->text);
    (cohort->has_positive ? describe_two_classes : describe_each_class)(run, results, prevalence,
                                                                        counts);
}
