/* Cross-validates three blends of `auto`'s probes on the same folds: those that read the features,
 * those that read the links, and all. */
#include "jobs/advise/evidence.h"

#include "base/random.h"
#include "base/tasks.h"
#include "eval/folds.h"
#include "eval/metrics.h"
#include "eval/performance.h"
#include "eval/softmax.h"
#include "jobs/assess/assessment.h"
#include "kernels/dense.h"
#include "models/trust/places.h"
#include "models/trust/probes.h"
#include "models/trust/votes.h"
#include "models/trust/weigh.h"

enum { FOLDS = 5 };

/* A fold's blend is weighed on the folds up to this far on either side, each held out with it. Two
 * folds would leave none to learn from, and many would be too small: there, it is held out with
 * each half of the rest. */
enum { MOST_REACH = 2, MOST_WHOLE_FOLDS = 10 };

/* Rougher than in `auto`. Many classes need a wider embedding. */
enum { SMOOTHING_STEPS = 5, SPREADING_STEPS = 8, PLACE_ROUNDS = 3 };
enum { PLACE_COLUMNS = 32, FEW_CLASSES = 16 };

typedef struct {
    kith_model_data data;
    kith_probing probing;
    int32_t classes, fold_count, *folds;
    /* The trials lie fold after fold: first the one that tests it, and then those that weigh it. */
    int32_t reach;
    bool by_halves;
    double
        *risks[KITH_SOURCE_COUNT];  /* rows x classes, filled at the known rows; NULL: not tried */
    bool *right[KITH_SOURCE_COUNT]; /* for each row */
} inquiry;

static kith_trial *trials_of(const inquiry *self, int32_t fold) {
    return self->probing.trials + (int64_t)(fold % self->fold_count) * (1 + self->reach);
}

static kith_status plan_trials(kith_run *run, inquiry *self, uint64_t key) {
    const kith_examples *known = &self->probing.known;
    const int32_t count = self->fold_count;
    const bool ample = 2 * (int64_t)known->count >= (int64_t)KITH_AMPLE_HELD_OUT * count;
    self->by_halves = count == 2 || count > MOST_WHOLE_FOLDS;
    self->reach = !self->by_halves && (ample || count < FOLDS) ? 1 : MOST_REACH;
    self->probing.trial_count = count * (1 + self->reach);
    self->probing.trials = KITH_NEW(&run->arena, kith_trial, self->probing.trial_count);
    int32_t *halves = KITH_NEW(&run->arena, int32_t, known->count);
    int32_t *steps = KITH_NEW(&run->arena, int32_t, known->count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_assign_folds(known, self->classes, 2, ~key, halves, run->error));
    for (int32_t fold = 0; fold < count; fold++) {
        for (int32_t i = 0; i < known->count; i++) { /* the step at which each is held out */
            const int32_t onwards = (self->folds[i] - fold + count) % count;
            steps[i] = self->by_halves && onwards > 0 ? 1 + halves[i] : onwards;
        }
        for (int32_t step = 0; step <= self->reach; step++)
            trials_of(self, fold)[step] =
                kith_trial_without(known, steps, 0, step, self->classes, &run->arena);
    }
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status try_probes(kith_run *run, inquiry *self) {
    const kith_csr *graph = self->data.graph;
    kith_probing *probing = &self->probing;
    bool *tried = probing->tried;
    tried[KITH_LINEAR] = tried[KITH_CONTRASTED] = tried[KITH_SMOOTHED] = !self->data.featureless;
    tried[KITH_COLUMNS] = !self->data.sparse;
    tried[KITH_EMBEDDING] = tried[KITH_SPREAD_LABELS] = tried[KITH_DEGREE] = true;
    tried[KITH_PAIRED_LABELS] = kith_can_pair(graph, &probing->known, self->classes, &run->arena);
    probing->data = &self->data;
    probing->smoother = (kith_smoother){
        kith_mean_links(graph, NULL, graph->rows, graph->rows, &run->arena), SMOOTHING_STEPS};
    probing->spreading_steps = SPREADING_STEPS;
    probing->places = kith_new_matrix(&run->arena, graph->rows,
                                      (self->classes > FEW_CLASSES ? 2 : 1) * PLACE_COLUMNS);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_find_places(graph, PLACE_ROUNDS, (uint64_t)run->options->seed, &probing->places,
                              run->monitor, run->error));
    kith_end_stage(run, "preparation");
    return kith_run_probes(probing, NULL, &run->arena, run->monitor, run->error);
}

static bool belongs_to(int32_t source, int32_t candidate) {
    if (source == KITH_FEATURES_ALONE) return candidate == KITH_LINEAR || candidate == KITH_COLUMNS;
    return source == KITH_BOTH || candidate >= KITH_FIRST_VOTER;
}

/* The logits that weigh a fold's blend. No fit behind them saw a label of that fold. */
static kith_trial witnesses_of(const inquiry *self, int32_t fold, kith_arena *arena) {
    const kith_examples *tested = &trials_of(self, fold)->held;
    const kith_trial *trials[2 * MOST_REACH];
    int32_t count = 0;
    for (int32_t step = 1; step <= self->reach; step++) {
        trials[count++] = trials_of(self, fold) + step;
        if (!self->by_halves)
            trials[count++] = trials_of(self, fold + self->fold_count - step) + step;
    }
    bool *spared = KITH_NEW(arena, bool, self->data.features->rows);
    for (int32_t i = 0; spared && i < tested->count; i++) spared[tested->rows[i]] = true;
    return kith_pool_trials(trials, count, spared, arena);
}

static void test_fold(const inquiry *self, int32_t source, int32_t fold, kith_arena *arena) {
    const kith_trial *trial = trials_of(self, fold), witnesses = witnesses_of(self, fold, arena);
    const int64_t classes = self->classes;
    float weights[KITH_TRUST_COUNT], *logits = KITH_NEW(arena, float, classes);
    for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
        weights[c] = self->probing.tried[c] && belongs_to(source, c);
    kith_weigh_alike(&witnesses, weights, arena);
    for (int32_t i = 0; i < trial->held.count && !arena->failed; i++) {
        const int32_t row = trial->held.rows[i];
        for (int32_t k = 0; k < classes; k++) logits[k] = logf(trial->shares[k]);
        for (int32_t c = 0; c < KITH_TRUST_COUNT; c++)
            kith_dense()->add_scaled(classes, weights[c], trial->logits[c] + i * classes, logits);
        kith_softmax(self->classes, logits, 1, NULL, self->risks[source] + row * classes);
        self->right[source][row] = kith_top_class(self->classes, logits) == trial->held.classes[i];
    }
}

/* The slow blends come first, so that the threads finish together. */
static kith_status run_task(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const inquiry *self = user;
    const int32_t source = KITH_BOTH - (int32_t)(task / self->fold_count);
    kith_arena arena = {0};
    if (self->risks[source]) test_fold(self, source, (int32_t)(task % self->fold_count), &arena);
    const bool failed = arena.failed;
    kith_arena_free(&arena);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status judge(kith_run *run, const inquiry *self, const double *shares,
                         kith_source_evidence *evidence) {
    kith_judged_risks judged = {self->data.features->rows, self->classes, NULL,
                                self->probing.known,       self->folds,   shares};
    for (int32_t s = 0; s < KITH_SOURCE_COUNT; s++) {
        if (!self->risks[s]) continue;
        kith_auc_comparison found;
        judged.risks = self->risks[s];
        KITH_TRY(kith_compare_aucs(&judged, self->risks[self->risks[KITH_BOTH] ? KITH_BOTH : s],
                                   &found, run->error));
        if (isnan(found.own)) evidence->folds = 0; /* no fold holds two classes */
        double right = 0;
        for (int32_t row = 0; row < judged.rows; row++) right += self->right[s][row];
        const kith_interval lead = found.difference;
        evidence->sources[s] =
            (kith_source_figures){evidence->folds > 0, found.own_interval,
                                  kith_wilson_interval(right / evidence->labels, evidence->labels),
                                  (kith_interval){0 - lead.value, 0 - lead.high, 0 - lead.low}};
    }
    return KITH_OK;
}

kith_status kith_try_sources(kith_run *run, const kith_cohort *cohort, const kith_basis *basis,
                             kith_source_evidence *evidence) {
    kith_arena *arena = &run->arena;
    kith_label_sets sets;
    KITH_TRY(kith_sort_labels(run, cohort, basis, &sets));
    const int32_t *echoes =
        kith_mark_echoes(&sets.known, cohort->class_count, cohort->rows, sets.twins, arena);
    if (!echoes) return kith_out_of_memory(run->error);
    sets.known = kith_examples_outside(&sets.known, echoes, 1, 1, arena);
    if (arena->failed) return kith_out_of_memory(run->error);
    inquiry self = {
        kith_data_for(kith_find_model_for(KITH_FROM_COLUMNS_AND_EDGES, "auto"), basis, NULL),
        {.known = sets.known},
        cohort->class_count,
        run->options->folds ? run->options->folds : FOLDS,
        KITH_NEW(arena, int32_t, sets.known.count)};
    *evidence = (kith_source_evidence){
        sets.known.count,
        .homophily = kith_measure_homophily(&basis->graph, &sets.known, self.classes, arena)};
    double *shares = KITH_NEW(arena, double, self.classes);
    for (int32_t s = 0; s < KITH_SOURCE_COUNT; s++) {
        if (basis->featureless && s != KITH_LINKS_ALONE) continue;
        self.risks[s] = KITH_NEW(arena, double, (int64_t)cohort->rows *self.classes);
        self.right[s] = KITH_NEW(arena, bool, cohort->rows);
    }
    if (arena->failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < sets.known.count; i++)
        evidence->commonest =
            fmax(evidence->commonest, shares[sets.known.classes[i]] += 1.0 / sets.known.count);
    if (!kith_has_enough_labels(run, &sets.known, self.classes)) return KITH_OK;

    const uint64_t key = kith_derive_named((uint64_t)run->options->seed, "outer folds");
    KITH_TRY(
        kith_assign_folds(&sets.known, self.classes, self.fold_count, key, self.folds, run->error));
    bool divided = false;
    for (int32_t i = 0; i < sets.known.count; i++) divided |= self.folds[i] != self.folds[0];
    if (!divided) return KITH_OK;
    evidence->folds = self.fold_count;
    KITH_TRY(plan_trials(run, &self, key));
    KITH_TRY(try_probes(run, &self));
    const kith_tasks tasks = {(int64_t)KITH_SOURCE_COUNT * self.fold_count, run_task, &self,
                              .stage = "cross-validation"};
    KITH_TRY(kith_run_tasks(&tasks, run->monitor, run->error));
    KITH_TRY(judge(run, &self, shares, evidence));
    kith_end_stage(run, "cross-validation");
    return KITH_OK;
}
