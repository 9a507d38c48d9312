#include "jobs/fit/training.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/random.h"
#include "base/tasks.h"
#include "eval/folds.h"

static const char STAGE[] = "cross-validation";

/* A deep model, or one of many texts, takes seconds for each fit. Others take milliseconds. */
enum { FOLDS = 5, DEEP_FOLDS = 3 };

/* This many val rows calibrate well enough alone. */
enum { AMPLE_VAL_ROWS = 100 };

/* A fold's calibration is best fitted on scores from fits that never saw that fold. Past this many
 * labels, what two numbers could learn of it through the other folds' fits is too little to see. */
enum { MOST_NESTED_LABELS = 1000 };
/* A fit's cost grows with the classes too, so many of them get there sooner. */
enum { MOST_NESTED_LABELS_TIMES_CLASSES = 10000 };

/* Of the rows without a known label, a fold's fit needs only how their scores are spread. A sample
 * of this many, or of this many for each label, shows that far better than the labels show the
 * rest. */
enum { SCORED_ROWS = 50000, SCORED_PER_LABEL = 10 };

/* Shows one fit's progress as a part of all the fits'. */
typedef struct {
    const kith_monitor *whole;
    double start, width, reached;
} progress_part;

static void report_part(void *user, const char *stage, double fraction) {
    (void)stage;
    progress_part *part = user;
    part->reached = fmax(part->reached, fraction);
    kith_progress(part->whole, STAGE, part->start + part->width * part->reached, NULL);
}

static bool part_cancelled(void *user) {
    return kith_cancelled(((const progress_part *)user)->whole);
}

/* Fits, and gives every row the score of its stand-in. Twins can have different neighbours, so
 * they all have the first for that. */
static kith_status fit_and_score(kith_run *run, const int32_t *stand_ins,
                                 const kith_predictor *predictor, const kith_labels *labels,
                                 kith_store *fitted, float *logits, const kith_monitor *monitor) {
    const kith_model *model = predictor->model;
    const kith_model_data data = kith_data_for(model, &predictor->basis, &predictor->prepared);
    const kith_model_settings settings = kith_settings_of(run, &predictor->basis);
    KITH_TRY(model->fit(model, &data, labels, &settings, fitted, monitor, run->error));

    const int64_t rows = data.features->rows, classes = labels->class_count;
    int32_t *scored = KITH_ALLOCATE(int32_t, rows);
    if (!scored) return kith_out_of_memory(run->error);
    kith_query query = {.members = scored};
    for (int32_t row = 0; row < rows; row++)
        if (stand_ins[row] == row) scored[query.count++] = row;
    const kith_status status = kith_score(run, predictor, fitted, &query, logits, monitor);
    const size_t bytes = (size_t)classes * sizeof *logits;
    for (int64_t i = query.count - 1; i >= 0; i--)
        memmove(logits + scored[i] * classes, logits + i * classes, bytes);
    for (int64_t row = 0; row < rows; row++)
        memmove(logits + row * classes, logits + stand_ins[row] * classes, bytes);
    free(scored);
    return status;
}

kith_status kith_train_predictor(kith_run *run, const kith_label_sets *sets,
                                 kith_predictor *predictor) {
    const kith_model_settings settings = kith_settings_of(run, &predictor->basis);
    KITH_TRY(kith_prepare_model(run, predictor->model, &predictor->basis, &settings,
                                &predictor->prepared));
    predictor->class_count = sets->labels.class_count;
    predictor->logits = KITH_NEW(&run->arena, float,
                                 (int64_t)predictor->basis.features.rows * predictor->class_count);
    if (!predictor->logits) return kith_out_of_memory(run->error);
    KITH_TRY(fit_and_score(run, sets->twins, predictor, &sets->labels, &predictor->fitted,
                           predictor->logits, run->monitor));
    kith_end_stage(run, "training");
    return KITH_OK;
}

static int32_t choose_fold_count(const kith_run *run, const kith_cohort *cohort,
                                 const kith_labels *labels, const kith_model *model) {
    if (run->options->folds) return run->options->folds > 1 ? run->options->folds : 0;
    bool has_test_rows = false;
    for (int32_t row = 0; row < cohort->rows; row++)
        has_test_rows |= kith_role_of(cohort, row) == KITH_SPLIT_TEST;
    const bool val_suffices = labels->val.count >= kith_min(AMPLE_VAL_ROWS, labels->train.count);
    if (val_suffices && (has_test_rows || model->has_layers)) return 0;
    const bool many_texts = cohort->documents.column && labels->train.count > MOST_NESTED_LABELS;
    return model->has_layers || many_texts ? DEEP_FOLDS : FOLDS;
}

/* Every fit needs every class. So a class that too few folds hold stays with all the fits, and with
 * it the other rows of its groups. */
static kith_status spare_rare_classes(kith_run *run, const kith_labels *labels, int32_t rows,
                                      kith_validation *validation) {
    const kith_examples *train = &labels->train;
    const int64_t fold_count = validation->fold_count;
    bool *holds = KITH_NEW(&run->arena, bool, labels->class_count *fold_count);
    int32_t *spread = KITH_NEW(&run->arena, int32_t, labels->class_count);
    bool *spared = KITH_NEW(&run->arena, bool, rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < train->count; i++) {
        if (validation->echoes[i]) continue;
        bool *held = &holds[train->classes[i] * fold_count + validation->folds[i]];
        spread[train->classes[i]] += !*held;
        *held = true;
    }
    const int32_t needed = validation->nested ? 3 : 2;
    int32_t common_classes = 0;
    for (int32_t k = 0; k < labels->class_count; k++) common_classes += spread[k] >= needed;
    for (int32_t i = 0; i < train->count; i++)
        spared[train->groups[i]] |= spread[train->classes[i]] < needed || common_classes < 2;
    for (int32_t i = 0; i < train->count; i++)
        if (spared[train->groups[i]] || validation->echoes[i]) validation->folds[i] = KITH_NO_FOLD;
    return KITH_OK;
}

/* Renumbers the folds that hold anything from 0. */
static void drop_empty_folds(kith_validation *validation, int32_t count) {
    int32_t used = 0;
    for (int32_t fold = 0; fold < validation->fold_count; fold++) {
        bool any = false;
        for (int32_t i = 0; i < count; i++) {
            if (validation->folds[i] != fold) continue;
            validation->folds[i] = used;
            any = true;
        }
        used += any;
    }
    validation->fold_count = used;
}

static kith_status set_echoes_aside(kith_run *run, const kith_label_sets *sets, int32_t rows,
                                    kith_validation *validation) {
    const kith_labels *labels = &sets->labels;
    validation->echoes =
        kith_mark_echoes(&labels->train, labels->class_count, rows, sets->twins, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    int32_t count = 0;
    for (int32_t i = 0; i < labels->train.count; i++) count += validation->echoes[i];
    if (count)
        kith_remark(run,
                    "the cross-validation leaves out %d row%s with the values of a row of "
                    "another --group",
                    count, kith_plural(count));
    return KITH_OK;
}

static kith_status plan_folds(kith_run *run, const kith_cohort *cohort, const kith_label_sets *sets,
                              const kith_model *model, kith_validation *validation) {
    const kith_examples *train = &sets->labels.train;
    const int32_t count = choose_fold_count(run, cohort, &sets->labels, model);
    *validation = (kith_validation){.fold_count = count,
                                    .folds = KITH_NEW(&run->arena, int32_t, sets->known.count),
                                    .nested = !model->has_layers && count >= 3 && count <= FOLDS &&
                                              train->count <= MOST_NESTED_LABELS &&
                                              train->count * cohort->class_count <=
                                                  MOST_NESTED_LABELS_TIMES_CLASSES};
    if (!validation->folds) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < sets->known.count; i++) validation->folds[i] = KITH_NO_FOLD;
    if (count == 0) return KITH_OK;
    const uint64_t key = kith_derive_named((uint64_t)run->options->seed, "outer folds");
    KITH_TRY(
        kith_assign_folds(train, cohort->class_count, count, key, validation->folds, run->error));
    KITH_TRY(set_echoes_aside(run, sets, cohort->rows, validation));
    KITH_TRY(spare_rare_classes(run, &sets->labels, cohort->rows, validation));
    drop_empty_folds(validation, train->count);
    return KITH_OK;
}

static kith_status choose_stand_ins(kith_run *run, const kith_label_sets *sets, int32_t rows,
                                    kith_validation *validation) {
    validation->stand_ins = sets->twins;
    const int64_t wanted = kith_max(SCORED_ROWS, (int64_t)SCORED_PER_LABEL * sets->known.count);
    if (rows - sets->known.count <= wanted) return KITH_OK;
    bool *known = KITH_NEW(&run->arena, bool, rows);
    int32_t *others = KITH_NEW(&run->arena, int32_t, rows), count = 0;
    int32_t *stand_ins = KITH_NEW(&run->arena, int32_t, rows);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < sets->known.count; i++) known[sets->known.rows[i]] = true;
    for (int32_t row = 0; row < rows; row++)
        if (!known[row]) others[count++] = row;
    kith_random random = {.key = kith_derive_named((uint64_t)run->options->seed, "stand-ins")};
    kith_shuffle(&random, others, count);
    memcpy(stand_ins, sets->twins, (size_t)rows * sizeof *stand_ins);
    for (int64_t i = wanted; i < count; i++) stand_ins[others[i]] = sets->twins[others[i % wanted]];
    /* The first of some twins may stand in, although it was not drawn itself. */
    for (int64_t i = 0; i < wanted; i++) known[others[i]] = true;
    for (int32_t row = 0; row < rows; row++)
        if (known[row]) stand_ins[sets->twins[row]] = sets->twins[row];
    validation->stand_ins = stand_ins;
    return KITH_OK;
}

int32_t kith_fit_without(const kith_validation *validation, int32_t first, int32_t second) {
    if (first == second) return 1 + first;
    const int64_t high = kith_max(first, second);
    return (int32_t)(1 + validation->fold_count + high * (high - 1) / 2 + kith_min(first, second));
}

typedef struct {
    const kith_run *run;
    const kith_label_sets *sets;
    const kith_predictor *predictor;
    const kith_validation *validation;
} fold_work;

/* Makes validation->fits[1 + task]. Safe on any thread. */
static kith_status fit_folds(const fold_work *work, int32_t task, const kith_monitor *monitor,
                             kith_error *error) {
    const kith_validation *validation = work->validation;
    int32_t first = task, second = task;
    if (task >= validation->fold_count)
        for (first = 1, second = task - validation->fold_count; second >= first; first++)
            second -= first;

    kith_run own = {.options = work->run->options, .error = error};
    kith_store fitted = {0};
    kith_labels labels = work->sets->labels;
    int32_t *folds = KITH_NEW(&own.arena, int32_t, labels.train.count);
    for (int32_t i = 0; folds && i < labels.train.count; i++)
        folds[i] = validation->echoes[i] ? first : validation->folds[i];
    labels.train = kith_examples_outside(&labels.train, folds, first, second, &own.arena);
    float *logits = validation->fits[kith_fit_without(validation, first, second)].scores;
    const kith_status status = own.arena.failed
                                   ? kith_out_of_memory(error)
                                   : fit_and_score(&own, validation->stand_ins, work->predictor,
                                                   &labels, &fitted, logits, monitor);
    kith_store_free(&fitted);
    kith_arena_free(&own.arena);
    return status;
}

static kith_status fit_as_task(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const fold_work *work = user;
    const kith_monitor monitor = kith_silenced(work->run->monitor);
    return fit_folds(work, (int32_t)task, &monitor, error);
}

/* The many small fits of nested folds run one to a thread. Large ones share the threads. */
static kith_status fit_all_folds(fold_work work) {
    const kith_run *run = work.run;
    const int32_t count = work.validation->fit_count - 1;
    if (work.validation->nested) {
        const kith_tasks tasks = {count, fit_as_task, &work, .stage = STAGE};
        return kith_run_tasks(&tasks, run->monitor, run->error);
    }
    for (int32_t task = 0; task < count; task++) {
        progress_part part = {run->monitor, (double)task / count, 1.0 / count};
        KITH_TRY(kith_progress(run->monitor, STAGE, part.start, run->error));
        KITH_TRY(fit_folds(&work, task, &(kith_monitor){report_part, part_cancelled, &part},
                           run->error));
    }
    return KITH_OK;
}

kith_status kith_cross_validate(kith_run *run, const kith_cohort *cohort,
                                const kith_label_sets *sets, const kith_predictor *predictor,
                                kith_validation *validation) {
    KITH_TRY(plan_folds(run, cohort, sets, predictor->model, validation));
    KITH_TRY(choose_stand_ins(run, sets, cohort->rows, validation));
    const int32_t folds = validation->fold_count, classes = cohort->class_count;
    const int64_t cells = (int64_t)cohort->rows * classes;
    validation->fit_count = 1 + folds + (validation->nested ? folds * (folds - 1) / 2 : 0);
    kith_scoring *fits = KITH_NEW(&run->arena, kith_scoring, validation->fit_count);
    for (int32_t i = 0; fits && i < validation->fit_count; i++)
        fits[i] = (kith_scoring){.scores = KITH_NEW(&run->arena, float, cells),
                                 .shifts = KITH_NEW(&run->arena, double, classes)};
    if (!fits || run->arena.failed) return kith_out_of_memory(run->error);
    validation->fits = fits;
    memcpy(fits[0].scores, predictor->logits, (size_t)cells * sizeof(float));

    KITH_TRY(fit_all_folds((fold_work){run, sets, predictor, validation}));
    for (int32_t i = 0; i < validation->fit_count; i++)
        kith_standardise(&fits[i], cohort->rows, classes);
    kith_end_stage(run, STAGE);
    return KITH_OK;
}
