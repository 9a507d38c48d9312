#include "jobs/fit/shareable.h"

#include <math.h>

#include "cohort/coarse.h"
#include "eval/softmax.h"
#include "jobs/fit/examples.h"
#include "jobs/predict/cautions.h"
#include "models/additive.h"

static const char SHAREABLE_FILE[] = "shareable.kith";

enum { FEWEST_ROWS = 100, MOST_ROWS = 20000, MOST_FEATURES = 200 };

/* So that the weights are always far fewer than the patients, and cannot spell one out. */
enum { ROWS_PER_FEATURE = 10 };

/* Test rows may be most of the cohort, so they are held out of the imitation a part at a time. */
enum { TEST_PARTS = 5 };

typedef struct {
    kith_run *run;
    const kith_results *results;
    int32_t *rows, count; /* those that it learns from: one of each set of identical rows */
    kith_coarse_cohort coarse;
    float *targets, *logits; /* rows x classes */
    double *offsets;         /* to add to the logits */
    kith_predictor copy;
} imitation;

static kith_status refuse(kith_run *run, int32_t rows) {
    return kith_fail(run->error, KITH_ERR_INPUT,
                     "--shareable needs %d different patients, or one of them could be made out "
                     "in the model, and there are %d%s",
                     FEWEST_ROWS, rows, run->options->group ? ", with each --group as one" : "");
}

/* The weights for a class of a few patients point along those patients' own values. */
static kith_status check_classes(kith_run *run, const kith_cohort *cohort) {
    int32_t *counted = KITH_NEW(&run->arena, int32_t, cohort->rows); /* the last class, plus 1 */
    if (!counted) return kith_out_of_memory(run->error);
    for (int32_t k = 0; k < cohort->class_count; k++) {
        int32_t size = 0;
        for (int32_t row = 0; row < cohort->rows; row++) {
            if (cohort->classes[row] != k || kith_role_of(cohort, row) != KITH_SPLIT_TRAIN)
                continue;
            int32_t *last = &counted[cohort->groups ? cohort->groups[row] : row];
            size += *last != k + 1;
            *last = k + 1;
        }
        if (size < KITH_FEWEST_ALIKE)
            return kith_fail(run->error, KITH_ERR_INPUT,
                             "--shareable needs %d patients of each class to learn from, or their "
                             "values could be made out in the model, and '%s' has %d%s. Diagnose "
                             "more, or merge a rare class with another",
                             KITH_FEWEST_ALIKE, cohort->class_names[k], size,
                             cohort->groups ? ", with each --group as one" : "");
    }
    return KITH_OK;
}

kith_status kith_check_shareable(kith_run *run, const kith_cohort *cohort) {
    if (cohort->sparse.columns)
        return kith_fail(run->error, KITH_ERR_USAGE, "--shareable needs a table's columns%s",
                         cohort->featureless        ? ""
                         : cohort->documents.column ? ", not --text"
                                                    : ", not --features");
    if (cohort->rows < FEWEST_ROWS) return refuse(run, cohort->rows);
    KITH_TRY(check_classes(run, cohort));
    return kith_folder_check(run->folder, SHAREABLE_FILE, run->error);
}

/* One row stands for each patient, so that a figure of 10 rows is a figure of 10 patients. */
static kith_status choose_rows(imitation *self, const kith_validation *validation) {
    const kith_cohort *cohort = &self->results->cohort;
    int32_t last_group = 0;
    for (int32_t row = 0; cohort->groups && row < cohort->rows; row++)
        last_group = (int32_t)kith_max(last_group, cohort->groups[row]);
    bool *seen = KITH_NEW(&self->run->arena, bool, last_group + 1);
    self->rows = KITH_NEW(&self->run->arena, int32_t, cohort->rows);
    if (self->run->arena.failed) return kith_out_of_memory(self->run->error);
    int32_t count = 0;
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (validation->stand_ins[row] != row) continue;
        if (cohort->groups && seen[cohort->groups[row]]) continue;
        if (cohort->groups) seen[cohort->groups[row]] = true;
        self->rows[count++] = row;
    }
    self->count = (int32_t)kith_min(count, MOST_ROWS);
    for (int64_t i = 0; i < self->count; i++) self->rows[i] = self->rows[i * count / self->count];
    return count < FEWEST_ROWS ? refuse(self->run, count) : KITH_OK;
}

/* Imitates one of the fits on `count` rows, and leaves every row's logits in self->logits. The
 * fits' scores share a scale, so the calibration of the first serves them all. */
static kith_status imitate(imitation *self, const kith_validation *validation, int32_t fit,
                           const int32_t *rows, int32_t count, kith_store *fitted, float *shares) {
    const kith_run *run = self->run;
    const kith_calibration *calibration = &self->results->predictor.calibration;
    const kith_scoring *first = &validation->fits[0];
    const kith_matrix *features = &self->coarse.cohort.features;
    const int32_t classes = self->copy.class_count;
    const double slope = first->scale > 0 ? calibration->slope / first->scale : 0;
    for (int64_t i = 0; i < (int64_t)features->rows * classes; i++)
        self->targets[i] =
            (float)(slope * (validation->fits[fit].scores[i] - first->shifts[i % classes]) +
                    calibration->offsets[i % classes]);
    KITH_TRY(kith_fit_additive(features, rows, count, self->targets, classes, fitted, self->offsets,
                               shares, run->error));
    const kith_query all = {.count = features->rows, .guests = features};
    return kith_additive.score(&kith_additive, NULL, fitted, classes, &all, self->logits,
                               run->monitor, run->error);
}

/* The risks of one fold's judged rows, from an imitation that saw neither their labels nor them. */
static kith_status judge_fold(imitation *self, const kith_validation *validation, int32_t fold,
                              double *risks) {
    const kith_judged_risks *judged = &self->results->judged;
    bool *held = KITH_NEW(&self->run->arena, bool, judged->rows);
    int32_t *rows = KITH_NEW(&self->run->arena, int32_t, self->count), count = 0;
    if (self->run->arena.failed) return kith_out_of_memory(self->run->error);
    for (int32_t i = 0; i < judged->examples.count; i++)
        held[judged->examples.rows[i]] =
            (judged->folds ? judged->folds[i] : i % TEST_PARTS) == fold;
    for (int32_t i = 0; i < self->count; i++)
        if (!held[self->rows[i]]) rows[count++] = self->rows[i];

    kith_store fitted = {0};
    const int32_t fit = judged->folds ? kith_fit_without(validation, fold, fold) : 0;
    const kith_status status = imitate(self, validation, fit, rows, count, &fitted, NULL);
    kith_store_free(&fitted);
    KITH_TRY(status);
    const int64_t classes = judged->class_count;
    for (int32_t row = 0; row < judged->rows; row++)
        if (held[row])
            kith_softmax(judged->class_count, self->logits + row * classes, 1, self->offsets,
                         risks + row * classes);
    return KITH_OK;
}

static kith_status tell_cost(imitation *self, const kith_validation *validation) {
    kith_run *run = self->run;
    const kith_judged_risks *judged = &self->results->judged;
    json_t *facts = kith_put(run, run->summary, "shareable", json_object());
    const int32_t columns = self->coarse.cohort.column_count;
    kith_put(run, facts, "columns", json_integer(columns));
    fprintf(run->text, "\n%s reads %d column%s, and holds no patient's values.\n", SHAREABLE_FILE,
            columns, kith_plural(columns));
    if (judged->examples.count == 0) {
        fputs("What that costs is not known, as no AUC is given.\n", run->text);
        return KITH_OK;
    }
    double *risks = KITH_NEW(&run->arena, double, (int64_t)judged->rows * judged->class_count);
    if (!risks) return kith_out_of_memory(run->error);
    for (int32_t fold = 0; fold < (judged->folds ? validation->fold_count : TEST_PARTS); fold++)
        KITH_TRY(judge_fold(self, validation, fold, risks));
    kith_auc_comparison cost;
    KITH_TRY(kith_compare_aucs(judged, risks, &cost, run->error));
    kith_put(run, facts, "auc", kith_json_number(cost.other));
    kith_put(run, facts, "cost", kith_json_number(cost.difference.value));
    kith_put(run, facts, "cost_low", kith_json_number(cost.difference.low));
    kith_put(run, facts, "cost_high", kith_json_number(cost.difference.high));
    fprintf(run->text, "Its AUC is %.3f: a cost of %.3f (95%% interval %.3f to %.3f).\n",
            cost.other, cost.difference.value, cost.difference.low, cost.difference.high);
    return KITH_OK;
}

/* An imitation is less extreme than its model, so its offsets must move to keep the mean risks. */
static void match_mean_risks(imitation *self, double *scratch) {
    const kith_results *results = self->results;
    const int32_t rows = results->cohort.rows, classes = self->copy.class_count;
    double *means = scratch + kith_softmax_scratch(classes);
    for (int64_t i = 0; i < (int64_t)rows * classes; i++)
        means[i % classes] += results->predictions.risks[i] / rows;
    kith_match_shares(&(kith_scores){rows, classes, self->logits}, 1, means, self->offsets,
                      scratch);
}

static kith_status save(imitation *self, const kith_validation *validation) {
    kith_run *run = self->run;
    const kith_matrix *features = &self->coarse.cohort.features;
    kith_predictor *copy = &self->copy;
    float *shares = KITH_NEW(&run->arena, float, features->columns);
    double *scratch =
        KITH_NEW(&run->arena, double, kith_softmax_scratch(copy->class_count) + copy->class_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(imitate(self, validation, 0, self->rows, self->count, &copy->fitted, shares));
    match_mean_risks(self, scratch);
    copy->calibration =
        (kith_calibration){1, self->offsets, self->results->predictor.calibration.prevalence};
    copy->relevance = shares;
    copy->logits = self->logits; /* none are saved, as it has no rows */
    copy->oddness = ceil(2 * kith_greatest_oddness(features)) / 2;

    kith_range *ranges = kith_add_ranges(&copy->basis.state, features->columns);
    for (int32_t f = 0; ranges && f < features->columns; f++) ranges[f] = self->coarse.ranges[f];
    KITH_TRY(
        kith_start_empty_basis(self->coarse.scale, features->columns, &copy->basis, run->error));
    return kith_save_predictor(run, SHAREABLE_FILE, &self->coarse.cohort, copy);
}

static kith_status run_stages(imitation *self, const kith_validation *validation) {
    kith_run *run = self->run;
    const kith_results *results = self->results;
    KITH_TRY(choose_rows(self, validation));
    KITH_TRY(kith_coarsen(&results->cohort, results->predictor.relevance,
                          (int32_t)kith_min(MOST_FEATURES, self->count / ROWS_PER_FEATURE),
                          self->rows, self->count, &run->arena, &self->coarse, run->error));
    if (self->coarse.cohort.column_count == 0)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "--shareable found no column in which at least %d patients differ from "
                         "the rest",
                         KITH_FEWEST_ALIKE);
    const int64_t cells = (int64_t)results->cohort.rows * results->cohort.class_count;
    self->targets = KITH_NEW(&run->arena, float, cells);
    self->logits = KITH_NEW(&run->arena, float, cells);
    self->offsets = KITH_NEW(&run->arena, double, results->cohort.class_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(tell_cost(self, validation));
    return save(self, validation);
}

kith_status kith_write_shareable(kith_run *run, const kith_validation *validation,
                                 const kith_results *results) {
    const kith_predictor *original = &results->predictor;
    imitation self = {run, results,
                      .copy = {.model = &kith_additive,
                               .class_count = original->class_count,
                               .prevalence_stated = original->prevalence_stated,
                               .threshold = original->threshold}};
    const kith_status status = run_stages(&self, validation);
    kith_predictor_free(&self.copy);
    kith_end_stage(run, "shareable model");
    return status;
}
