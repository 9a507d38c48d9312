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
/* With fewer held-out patients than this, the labels cannot choose. */
enum { FEWEST_HELD_OUT = 16, FEWEST_ON_EACH_SIDE = 3 };
/* Further folds are spared once this many patients are held out, with enough on either side. */
enum { AMPLE_HELD_OUT = 1200, AMPLE_ON_EACH_SIDE = 100 };

/* The labelled patients: first any val rows, then the train rows, fold after fold. */
typedef struct {
    kith_space space;
    const kith_model_settings *settings;
    const kith_monitor *monitor;
    int32_t class_count, *classes;
    kith_patients patients;
    int32_t val_count;
    int32_t fold_count, fold_starts[FOLDS + 1];
    kith_formula *formulas;
    kith_blend *blends;
} course;

/* One class against the rest. */
typedef struct {
    const course *course;
    int32_t index;
    float *targets;
    kith_matrix held_out; /* candidates x the patients of the folds that are used */
    kith_formula parts[KITH_CANDIDATES];
} question;

/* Fits a candidate without the patients in [first, end). */
static kith_status teach(const question *asked, int32_t candidate, int32_t first, int32_t end,
                         kith_formula *formula, kith_error *error) {
    const course *all = asked->course;
    const uint64_t key = kith_derive(all->settings->seed, (uint64_t)asked->index);
    kith_arena arena = {0};
    kith_lesson lesson = {.space = &all->space,
                          .settings = all->settings,
                          .two_classes = all->class_count == 2,
                          .key = kith_derive(kith_derive(key, (uint64_t)candidate), (uint64_t)end)};
    kith_status status =
        kith_start_formula(formula, all->space.points.columns)
            ? kith_set_lesson(&all->patients, asked->targets, first, end, &arena, &lesson, error)
            : kith_out_of_memory(error);
    if (status == KITH_OK)
        status = CANDIDATES[candidate].learn(&lesson, &arena, formula, all->monitor, error);
    kith_arena_free(&arena);
    return status;
}

/* The slow candidates come first, so that the threads finish together. */
static int32_t candidate_of(int64_t task) {
    return (int32_t)((task + KITH_BOOSTED) % KITH_CANDIDATES);
}

static kith_status try_on_fold(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const question *asked = user;
    const int32_t *starts = asked->course->fold_starts + task / KITH_CANDIDATES;
    const int32_t candidate = candidate_of(task);
    if (starts[0] == starts[1]) return KITH_OK;
    kith_formula formula;
    const kith_status status = teach(asked, candidate, starts[0], starts[1], &formula, error);
    if (status == KITH_OK)
        kith_evaluate(&formula, &asked->course->patients, starts[0], starts[1] - starts[0],
                      kith_row(&asked->held_out, candidate) + starts[0]);
    kith_free_formula(&formula);
    return status;
}

static kith_status learn_part(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    question *asked = user;
    const int32_t candidate = candidate_of(task);
    if (asked->course->blends[asked->index].weights[candidate] == 0) return KITH_OK;
    return teach(asked, candidate, 0, asked->course->val_count, &asked->parts[candidate], error);
}

static int32_t count_members(const float *targets, int32_t first, int32_t end) {
    int32_t members = 0;
    for (int32_t i = first; i < end; i++) members += targets[i] > 0;
    return members;
}

static int32_t smaller_side(const float *targets, int32_t first, int32_t end) {
    const int32_t members = count_members(targets, first, end);
    return (int32_t)kith_min(members, end - first - members);
}

/* 0 if the labels are too few to choose with, or one fold holds all of a side. */
static int32_t folds_to_use(const question *asked) {
    const course *all = asked->course;
    const int32_t count = all->patients.own.rows, *starts = all->fold_starts;
    const int32_t members = count_members(asked->targets, 0, count);
    int32_t used = 0, side = 0;
    while (used < all->fold_count && (starts[used] < AMPLE_HELD_OUT || side < AMPLE_ON_EACH_SIDE)) {
        const int32_t left =
            members - count_members(asked->targets, starts[used], starts[used + 1]);
        if (left == 0 || left == count - (starts[used + 1] - starts[used])) return 0;
        side = smaller_side(asked->targets, 0, starts[++used]);
    }
    return starts[used] >= FEWEST_HELD_OUT && side >= FEWEST_ON_EACH_SIDE ? used : 0;
}

static kith_status weigh(question *asked, kith_arena *arena, kith_blend *blend, kith_error *error) {
    const course *all = asked->course;
    const int32_t folds = folds_to_use(asked), count = all->patients.own.rows;
    *blend = (kith_blend){.weights[KITH_DIFFUSION] = 1};
    if (folds == 0) return KITH_OK;
    asked->held_out = kith_new_matrix(arena, KITH_CANDIDATES, all->fold_starts[folds]);
    if (arena->failed) return kith_out_of_memory(error);
    const kith_tasks trials = {(int64_t)folds * KITH_CANDIDATES, try_on_fold, asked};
    KITH_TRY(kith_run_tasks(&trials, all->monitor, error));
    const int32_t learned = count - all->val_count;
    const double share = (double)count_members(asked->targets, all->val_count, count) / learned;
    *blend = kith_weigh_candidates(&asked->held_out, asked->targets, learned, share);
    return KITH_OK;
}

static kith_status answer(question *asked, kith_arena *arena, kith_error *error) {
    const course *all = asked->course;
    kith_formula *formula = &all->formulas[asked->index];
    kith_blend *blend = &all->blends[asked->index];
    asked->targets = KITH_NEW(arena, float, all->patients.own.rows);
    if (!asked->targets || !kith_start_formula(formula, all->space.points.columns))
        return kith_out_of_memory(error);
    const int32_t class = all->class_count == 2 ? 1 : asked->index;
    for (int32_t i = 0; i < all->patients.own.rows; i++)
        asked->targets[i] = (float)(all->classes[i] == class);

    KITH_TRY(weigh(asked, arena, blend, error));
    const kith_tasks parts = {KITH_CANDIDATES, learn_part, asked};
    KITH_TRY(kith_run_tasks(&parts, all->monitor, error));
    kith_row(&formula->weights, KITH_CONSTANT)[0] = (float)blend->constant;
    for (int32_t c = 0; c < KITH_CANDIDATES; c++)
        if (blend->weights[c] > 0 &&
            !kith_add_formula(formula, (float)blend->weights[c], &asked->parts[c]))
            return kith_out_of_memory(error);
    return KITH_OK;
}

static kith_status learn_class(void *user, int64_t index, void *scratch, kith_error *error) {
    (void)scratch;
    kith_arena arena = {0};
    question asked = {.course = user, .index = (int32_t)index};
    const kith_status status = answer(&asked, &arena, error);
    for (int32_t c = 0; c < KITH_CANDIDATES; c++) kith_free_formula(&asked.parts[c]);
    kith_arena_free(&arena);
    return status;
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

static kith_status keep(const course *all, kith_store *fitted, kith_error *error) {
    const int32_t count = kith_formula_count(all->class_count);
    double *parts = kith_store_add(fitted, PARTS, KITH_DOUBLE, KITH_CANDIDATES);
    if (!parts) return kith_out_of_memory(error);
    for (int32_t f = 0; f < count; f++) {
        const double *weights = all->blends[f].weights;
        double total = 0;
        for (int32_t c = 0; c < KITH_CANDIDATES; c++) total += weights[c];
        for (int32_t c = 0; c < KITH_CANDIDATES; c++) parts[c] += weights[c] / total / count;
        KITH_TRY(kith_store_formula(&all->formulas[f], f, fitted, error));
    }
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
                  .formulas = KITH_NEW(&arena, kith_formula, count),
                  .blends = KITH_NEW(&arena, kith_blend, count)};
    const kith_tasks classes = {count, learn_class, &all, .stage = "training"};
    kith_status status =
        arena.failed ? kith_out_of_memory(error) : kith_load_space(data, &all.space, error);
    if (status == KITH_OK) status = enrol(&all, labels, weighs, &arena, error);
    if (status == KITH_OK) status = kith_run_tasks(&classes, monitor, error);
    if (status == KITH_OK) status = keep(&all, fitted, error);
    for (int32_t f = 0; all.formulas && f < count; f++) kith_free_formula(&all.formulas[f]);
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
