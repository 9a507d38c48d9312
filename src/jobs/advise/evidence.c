/* Cross-validates `auto` three times on the same folds: blind to the links, blind to the features,
 * and as fit runs it. */
#include "jobs/advise/evidence.h"

#include <math.h>

#include "base/random.h"
#include "base/tasks.h"
#include "eval/metrics.h"
#include "eval/performance.h"
#include "eval/softmax.h"
#include "jobs/assessment.h"

enum { FOLDS = 5 };

/* With this many labels in a fold, one more fold can weigh the candidates. That spares each fit a
 * cross-validation of its own. */
enum { AMPLE_FOLD = 60 };

typedef struct {
    const kith_model *model;
    kith_model_data data;
    kith_model_settings settings;
    const kith_monitor *monitor;
    kith_examples known;
    int32_t classes, fold_count, *folds;
    double
        *risks[KITH_SOURCE_COUNT];  /* rows x classes, filled at the known rows; NULL: not tried */
    bool *right[KITH_SOURCE_COUNT]; /* for each row */
} trial;

static kith_examples fold_of(const trial *self, int32_t fold, kith_arena *arena) {
    int32_t *elsewhere = KITH_NEW(arena, int32_t, self->known.count);
    if (!elsewhere) return (kith_examples){0};
    for (int32_t i = 0; i < self->known.count; i++) elsewhere[i] = self->folds[i] != fold;
    return kith_examples_outside(&self->known, elsewhere, true, true, arena);
}

static kith_status test_fold(const trial *self, int32_t source, int32_t fold, kith_store *fitted,
                             kith_arena *arena, kith_error *error) {
    const bool spares = self->fold_count >= FOLDS && self->known.count >= AMPLE_FOLD * FOLDS;
    const int32_t next = spares ? (fold + 1) % self->fold_count : fold;
    const int64_t classes = self->classes;
    const kith_labels labels = {self->classes,
                                kith_examples_outside(&self->known, self->folds, fold, next, arena),
                                spares ? fold_of(self, next, arena) : (kith_examples){0}};
    const kith_examples held = fold_of(self, fold, arena);
    float *logits = KITH_NEW(arena, float, held.count *classes);
    if (arena->failed) return kith_out_of_memory(error);
    if (held.count == 0 || labels.train.count == 0) return KITH_OK;

    const kith_model *model = self->model;
    const kith_monitor quiet = kith_silenced(self->monitor);
    kith_model_settings settings = self->settings;
    settings.ignores_links = source == KITH_FEATURES_ALONE;
    settings.ignores_features = source == KITH_LINKS_ALONE;
    KITH_TRY(model->fit(model, &self->data, &labels, &settings, fitted, &quiet, error));
    KITH_TRY(model->score(model, &self->data, fitted, self->classes,
                          &(kith_query){held.count, held.rows}, logits, &quiet, error));
    for (int32_t i = 0; i < held.count; i++, logits += classes) {
        kith_softmax(self->classes, logits, 1, NULL, self->risks[source] + held.rows[i] * classes);
        self->right[source][held.rows[i]] =
            kith_top_class(self->classes, logits) == held.classes[i];
    }
    return KITH_OK;
}

/* The slow fits come first, so that the threads finish together. */
static kith_status run_task(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    const trial *self = user;
    const int32_t source = KITH_BOTH - (int32_t)(task / self->fold_count);
    if (!self->risks[source]) return KITH_OK;
    kith_arena arena = {0};
    kith_store fitted = {0};
    const kith_status status =
        test_fold(self, source, (int32_t)(task % self->fold_count), &fitted, &arena, error);
    kith_store_free(&fitted);
    kith_arena_free(&arena);
    return status;
}

static kith_status judge(kith_run *run, const trial *self, const double *shares,
                         kith_source_evidence *evidence) {
    kith_judged_risks judged = {
        self->data.features->rows, self->classes, NULL, self->known, self->folds, shares};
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
                             kith_store *prepared, kith_source_evidence *evidence) {
    kith_arena *arena = &run->arena;
    kith_label_sets sets;
    KITH_TRY(kith_sort_labels(run, cohort, basis, &sets));
    const kith_model *model = kith_find_model_for(KITH_FROM_COLUMNS_AND_EDGES, "auto");
    trial self = {model,
                  kith_data_for(model, basis, prepared),
                  kith_settings_of(run, basis),
                  run->monitor,
                  sets.known,
                  cohort->class_count,
                  run->options->folds ? run->options->folds : FOLDS,
                  KITH_NEW(arena, int32_t, sets.known.count)};
    /* Links by similarity are tried as the user's would be, and so the features go without them. */
    self.data.own_graph = true;
    self.settings.unlinked = !basis->own_graph;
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

    KITH_TRY(model->prepare(&self.data, &self.settings, prepared, run->monitor, run->error));
    kith_end_stage(run, "preparation");
    KITH_TRY(kith_assign_folds(&sets.known, self.classes, self.fold_count,
                               kith_derive_named(self.settings.seed, "outer folds"), self.folds,
                               run->error));
    bool divided = false;
    for (int32_t i = 0; i < sets.known.count; i++) divided |= self.folds[i] != self.folds[0];
    if (!divided) return KITH_OK;
    evidence->folds = self.fold_count;
    const kith_tasks tasks = {(int64_t)KITH_SOURCE_COUNT * self.fold_count, run_task, &self,
                              .stage = "cross-validation"};
    KITH_TRY(kith_run_tasks(&tasks, run->monitor, run->error));
    KITH_TRY(judge(run, &self, shares, evidence));
    kith_end_stage(run, "cross-validation");
    return KITH_OK;
}
