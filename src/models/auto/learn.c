#include "models/auto/learn.h"

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "base/tasks.h"
#include "eval/folds.h"
#include "models/auto/blend.h"
#include "models/auto/lesson.h"

static const char PARTS[] = "formula.parts";
static const struct {
    const char *name;
    kith_candidate *learn;
} CANDIDATES[KITH_CANDIDATES] = {[KITH_DIFFUSION] = {"diffusion", kith_learn_diffusion},
                                 [KITH_SPARSE] = {"sparse", kith_learn_sparse},
                                 [KITH_BOOSTED] = {"boosted", kith_learn_boosted},
                                 [KITH_FOREST] = {"forest", kith_learn_forest}};

enum { FOLDS = 5 };
/* With fewer held-out answers than this to each question, the labels cannot choose. */
enum { FEWEST_HELD_OUT = 16, FEWEST_ON_EACH_SIDE = 3 };
/* Further folds are spared once this many answers are held out in all, with enough on either side.
 */
enum { AMPLE_HELD_OUT = 1200, AMPLE_ON_EACH_SIDE = 100 };

/* One class against the rest. */
typedef struct {
    float *targets;
    float base_odds;
    int32_t fold_count;   /* that it is tried on */
    kith_matrix held_out; /* the evidence from those folds: a view of all the questions' */
    kith_formula parts[KITH_CANDIDATES];
} question;

/* The labelled patients: first any val rows, then the train rows, fold after fold. */
typedef struct {
    kith_space space;
    const kith_model_settings *settings;
    const kith_monitor *monitor;
    int32_t class_count, *classes;
    kith_patients patients;
    int32_t val_count;
    int32_t fold_count, fold_starts[FOLDS + 1];
    kith_matrix raw_columns[FOLDS]; /* of each fold */
    int32_t question_count;
    question *questions;
    kith_blend blend; /* one for all, as few classes have members enough to choose their own */
} course;

/* Fits a candidate without the patients in [first, end). */
static kith_status teach(const course *all, int64_t index, int32_t candidate, int32_t first,
                         int32_t end, kith_formula *formula, kith_error *error) {
    const uint64_t key = kith_derive(all->settings->seed, (uint64_t)index);
    kith_arena arena = {0};
    kith_lesson lesson = {.space = &all->space,
                          .settings = all->settings,
                          .class_count = all->class_count,
                          .key = kith_derive(kith_derive(key, (uint64_t)candidate), (uint64_t)end)};
    const float *targets = all->questions[index].targets;
    kith_status status =
        kith_start_formula(formula, all->space.points.columns)
            ? kith_set_lesson(&all->patients, targets, first, end, &arena, &lesson, error)
            : kith_out_of_memory(error);
    const kith_monitor silent = kith_silenced(all->monitor);
    if (status == KITH_OK)
        status = CANDIDATES[candidate].learn(&lesson, &arena, formula, &silent, error);
    if (status == KITH_OK) kith_row(&formula->weights, KITH_CONSTANT)[0] += lesson.thinning;
    kith_arena_free(&arena);
    return status;
}

/* The slow candidates come first, so that the threads finish together. */
static int32_t candidate_of(int64_t task) {
    return (int32_t)((task + KITH_BOOSTED) % KITH_CANDIDATES);
}

static kith_status try_on_fold(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const course *all = user;
    const int64_t index = task / KITH_CANDIDATES / FOLDS, fold = task / KITH_CANDIDATES % FOLDS;
    const question *asked = &all->questions[index];
    const int32_t *starts = all->fold_starts + fold, candidate = candidate_of(task);
    if (fold >= asked->fold_count || starts[0] == starts[1]) return KITH_OK;
    kith_formula formula;
    const kith_status status = teach(all, index, candidate, starts[0], starts[1], &formula, error);
    if (status == KITH_OK)
        kith_evaluate(&formula, &all->patients, starts[0], &all->raw_columns[fold],
                      kith_row(&asked->held_out, candidate) + starts[0]);
    kith_free_formula(&formula);
    return status;
}

static kith_status learn_part(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const course *all = user;
    const int64_t index = task / KITH_CANDIDATES;
    question *asked = &all->questions[index];
    const int32_t candidate = candidate_of(task);
    if (all->blend.weights[candidate] == 0) return KITH_OK;
    return teach(all, index, candidate, 0, all->val_count, &asked->parts[candidate], error);
}

static int32_t count_members(const question *asked, int32_t first, int32_t end) {
    int32_t members = 0;
    for (int32_t i = first; i < end; i++) members += asked->targets[i] > 0;
    return members;
}

/* Whether each of the first `folds` leaves both sides to learn from. */
static bool can_be_tried(const course *all, const question *asked, int32_t folds) {
    const int32_t count = all->patients.own.rows, *starts = all->fold_starts;
    const int32_t members = count_members(asked, 0, count);
    for (int32_t fold = 0; fold < folds; fold++) {
        const int32_t left = members - count_members(asked, starts[fold], starts[fold + 1]);
        if (left == 0 || left == count - (starts[fold + 1] - starts[fold])) return false;
    }
    return true;
}

/* Sets the folds that each question is tried on. Returns how many answers will be held out, or 0 if
 * the labels are too few to choose with. */
static int32_t choose_folds(const course *all) {
    const int32_t count = all->question_count, fewest_on_a_side = FEWEST_ON_EACH_SIDE * count;
    int32_t held = 0, side = 0;
    for (int32_t folds = 1; folds <= all->fold_count; folds++) {
        int32_t members = held = 0;
        for (int32_t q = 0; q < count; q++) {
            question *asked = &all->questions[q];
            asked->fold_count = can_be_tried(all, asked, folds) ? folds : 0;
            held += all->fold_starts[asked->fold_count];
            members += count_members(asked, 0, all->fold_starts[asked->fold_count]);
        }
        side = (int32_t)kith_min(members, held - members);
        if (held >= AMPLE_HELD_OUT && side >= kith_max(AMPLE_ON_EACH_SIDE, fewest_on_a_side)) break;
    }
    return held >= FEWEST_HELD_OUT * count && side >= fewest_on_a_side ? held : 0;
}

static kith_status weigh(course *all, kith_arena *arena, kith_error *error) {
    const int32_t held = choose_folds(all);
    all->blend = (kith_blend){.weights[KITH_DIFFUSION] = 1};
    if (held == 0) return KITH_OK;
    const kith_matrix evidence = kith_new_matrix(arena, KITH_EVIDENCE_ROWS, held);
    const int32_t *starts = all->fold_starts;
    for (int32_t fold = 0; fold < all->fold_count; fold++)
        all->raw_columns[fold] =
            kith_raw_columns(&all->patients, starts[fold], starts[fold + 1] - starts[fold], arena);
    if (arena->failed) return kith_out_of_memory(error);
    kith_matrix rest = evidence;
    for (int32_t q = 0; q < all->question_count; q++) {
        question *asked = &all->questions[q];
        asked->held_out = rest;
        for (int32_t i = 0; i < starts[asked->fold_count]; i++, rest.values++) {
            *kith_row(&rest, KITH_BASE_ODDS) = asked->base_odds;
            *kith_row(&rest, KITH_TARGET) = asked->targets[i];
        }
    }
    const kith_tasks trials = {(int64_t)all->question_count * FOLDS * KITH_CANDIDATES, try_on_fold,
                               all, .stage = "weighing models"};
    KITH_TRY(kith_run_tasks(&trials, all->monitor, error));
    all->blend = kith_weigh_candidates(&evidence, all->patients.own.rows - all->val_count);
    return KITH_OK;
}

static kith_status pose_questions(const course *all, kith_arena *arena, kith_error *error) {
    const int32_t count = all->patients.own.rows;
    for (int32_t q = 0; q < all->question_count; q++) {
        question *asked = &all->questions[q];
        asked->targets = KITH_NEW(arena, float, count);
        if (!asked->targets) return kith_out_of_memory(error);
        const int32_t class = all->class_count == 2 ? 1 : q;
        for (int32_t i = 0; i < count; i++) asked->targets[i] = (float)(all->classes[i] == class);
        asked->base_odds = kith_log_odds(
            kith_share(count_members(asked, all->val_count, count), count - all->val_count));
    }
    return KITH_OK;
}

static kith_status enrol(course *all, const kith_labels *labels, bool weighs, kith_arena *arena,
                         kith_error *error) {
    const kith_examples *train = &labels->train, *val = &labels->val;
    const bool on_val = weighs && val->count >= kith_max(train->count / FOLDS, FEWEST_HELD_OUT);
    int32_t count = all->val_count = on_val ? val->count : 0;
    int32_t *rows = KITH_NEW(arena, int32_t, count + train->count);
    int32_t *folds = KITH_NEW(arena, int32_t, train->count);
    all->classes = KITH_NEW(arena, int32_t, count + train->count);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < count; i++) {
        rows[i] = val->rows[i];
        all->classes[i] = val->classes[i];
    }
    all->fold_count = on_val ? 1 : weighs ? FOLDS : 0;
    if (all->fold_count == FOLDS)
        KITH_TRY(kith_assign_folds(train, labels->class_count, FOLDS,
                                   kith_derive_named(all->settings->seed, "inner folds"), folds,
                                   error));
    for (int32_t fold = 0; fold < FOLDS; fold++) {
        for (int32_t i = 0; i < train->count; i++) {
            if (folds[i] != fold) continue;
            rows[count] = train->rows[i];
            all->classes[count++] = train->classes[i];
        }
        all->fold_starts[fold + 1] = on_val ? val->count : count;
    }
    const kith_query labelled = {.count = count, .members = rows};
    return kith_view_patients(&all->space, &labelled, arena, &all->patients, all->monitor, error);
}

static kith_status store_blend(const course *all, int32_t index, kith_store *fitted,
                               kith_error *error) {
    const question *asked = &all->questions[index];
    const double *weights = all->blend.weights;
    kith_formula sum;
    bool added = kith_start_formula(&sum, all->space.points.columns);
    double constant = asked->base_odds + all->blend.shift;
    for (int32_t c = 0; added && c < KITH_CANDIDATES; c++) {
        added = weights[c] == 0 || kith_add_formula(&sum, (float)weights[c], &asked->parts[c]);
        constant -= weights[c] * asked->base_odds;
    }
    if (added) kith_row(&sum.weights, KITH_CONSTANT)[0] += (float)constant;
    const kith_status status =
        added ? kith_store_formula(&sum, index, fitted, error) : kith_out_of_memory(error);
    kith_free_formula(&sum);
    return status;
}

static kith_status learn_and_keep(course *all, kith_store *fitted, kith_error *error) {
    const int32_t count = all->question_count;
    const kith_tasks lessons = {(int64_t)count * KITH_CANDIDATES, learn_part, all,
                                .stage = "training"};
    KITH_TRY(kith_run_tasks(&lessons, all->monitor, error));
    double *parts = kith_store_add(fitted, PARTS, KITH_DOUBLE, KITH_CANDIDATES);
    if (!parts) return kith_out_of_memory(error);
    double total = 0;
    for (int32_t c = 0; c < KITH_CANDIDATES; c++) total += all->blend.weights[c];
    for (int32_t c = 0; c < KITH_CANDIDATES; c++) parts[c] = all->blend.weights[c] / total;
    for (int32_t q = 0; q < count; q++) KITH_TRY(store_blend(all, q, fitted, error));
    return KITH_OK;
}

kith_status kith_learn_formulas(const kith_model_data *data, const kith_labels *labels,
                                const kith_model_settings *settings, bool weighs,
                                kith_store *fitted, const kith_monitor *monitor,
                                kith_error *error) {
    const int32_t count = kith_formula_count(labels->class_count);
    kith_arena arena = {0};
    course all = {.settings = settings,
                  .monitor = monitor,
                  .class_count = labels->class_count,
                  .question_count = count,
                  .questions = KITH_NEW(&arena, question, count)};
    if (!all.questions) return kith_out_of_memory(error);
    kith_status status = kith_load_space(data, &all.space, error);
    if (status == KITH_OK) status = enrol(&all, labels, weighs, &arena, error);
    if (status == KITH_OK) status = pose_questions(&all, &arena, error);
    if (status == KITH_OK) status = weigh(&all, &arena, error);
    if (status == KITH_OK) status = learn_and_keep(&all, fitted, error);
    for (int32_t q = 0; q < count; q++)
        for (int32_t c = 0; c < KITH_CANDIDATES; c++) kith_free_formula(&all.questions[q].parts[c]);
    kith_arena_free(&arena);
    return status;
}

json_t *kith_describe_blend(int32_t count, const char *const *names, const double *weights) {
    json_t *blend = json_object();
    for (int32_t c = 0; c < count; c++) {
        const double weight = isfinite(weights[c]) ? round(1000 * weights[c]) / 1000 : 0;
        if (json_object_set_new(blend, names[c], json_real(weight)) == 0) continue;
        json_decref(blend);
        return NULL;
    }
    return json_pack("{so}", "blend", blend);
}

json_t *kith_describe_formulas(const kith_store *fitted) {
    const double *parts = kith_store_get(fitted, PARTS, KITH_DOUBLE, KITH_CANDIDATES);
    const char *names[KITH_CANDIDATES];
    for (int32_t c = 0; c < KITH_CANDIDATES; c++) names[c] = CANDIDATES[c].name;
    return kith_describe_blend(parts ? KITH_CANDIDATES : 0, names, parts);
}
