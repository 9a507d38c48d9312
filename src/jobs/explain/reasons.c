/* The rows that the pages draw on are explained first, and kept. The rest pass through memory a
 * block at a time, on their way to the files. */
#include "jobs/explain/reasons.h"

#include <string.h>

#include "base/random.h"
#include "jobs/explain/groups.h"
#include "jobs/explain/reason_files.h"
#include "jobs/load/sparse_features.h"
#include "jobs/predict/highest.h"

enum { MOST_KEPT = 20000, FEWEST_KEPT = 3000, KEPT_CELLS = 1 << 22 };
enum { FEWEST_IN_VIEW = 30, MOST_TOLD = 5 };

typedef struct {
    int32_t count;
    int32_t *rows;
} row_list;

typedef struct {
    kith_run *run;
    kith_results *results;
    kith_explainer explainer;
    row_list chosen;
    int32_t block; /* how many rows' explanations are held at once */
} stage;

static bool is_in_view(const kith_results *results, int32_t row) {
    return !results->population.correct_only ||
           results->cohort.classes[row] ==
               kith_predicted_class(&results->cohort, &results->predictions, row);
}

/* Moves a random `count` of the rows to the front, in their order. */
static void sample(row_list *list, int32_t count, uint64_t key) {
    kith_random random = {.key = key};
    int32_t taken = 0;
    for (int32_t i = 0; i < list->count; i++)
        if (kith_below(&random, list->count - i) < count - taken)
            list->rows[taken++] = list->rows[i];
    list->count = taken;
}

static uint64_t key_for(const kith_run *run, const char *purpose) {
    return kith_derive_named((uint64_t)run->options->seed, purpose);
}

/* A class that the sample missed would join, and misname, another's group. */
static void add_missed_classes(const stage *self, row_list *leaves) {
    bool *present = KITH_NEW(&self->run->arena, bool, self->results->cohort.class_count);
    if (!present) return;
    for (int32_t i = 0; i < leaves->count; i++)
        present[kith_reported_class(self->results, leaves->rows[i])] = true;
    for (int32_t i = 0; i < self->chosen.count; i++) {
        const int32_t row = self->chosen.rows[i], class = kith_reported_class(self->results, row);
        if (present[class] || !is_in_view(self->results, row)) continue;
        present[class] = true;
        leaves->rows[leaves->count++] = row;
    }
}

/* The rows to cluster; none if they are too few. */
static row_list choose_leaves(const stage *self) {
    const kith_options *options = self->run->options;
    const bool asked = options->correct_only || options->patient_groups || options->column_groups;
    if (self->explainer.columns.leading) {
        if (asked)
            kith_warn_openly(self->run, "no groups were formed: that takes a table's columns");
        return (row_list){0};
    }
    row_list leaves = {0, KITH_NEW(&self->run->arena, int32_t, self->chosen.count)};
    for (int32_t i = 0; leaves.rows && i < self->chosen.count; i++)
        if (is_in_view(self->results, self->chosen.rows[i]))
            leaves.rows[leaves.count++] = self->chosen.rows[i];
    if (leaves.count >= FEWEST_IN_VIEW) {
        sample(&leaves, KITH_MOST_CLUSTERED_PATIENTS, key_for(self->run, "leaves"));
        add_missed_classes(self, &leaves);
        return leaves;
    }
    if (asked)
        kith_warn_openly(
            self->run, "no groups were formed: that takes %d %spatients, and there %s %d",
            FEWEST_IN_VIEW, options->correct_only ? "labelled and correctly predicted " : "",
            leaves.count == 1 ? "is" : "are", leaves.count);
    return (row_list){0};
}

/* The leaves, the highest risks in half of the room that is left, and a sample of the rest. */
static row_list choose_kept(const stage *self, row_list leaves) {
    const row_list chosen = self->chosen;
    if (chosen.count <= self->block) return chosen;
    kith_arena *arena = &self->run->arena;
    bool *marked = KITH_NEW(arena, bool, self->results->cohort.rows);
    kith_highest highest = kith_start_highest((self->block - leaves.count) / 2, arena);
    row_list list = {0, KITH_NEW(arena, int32_t, chosen.count)};
    if (arena->failed) return list;
    for (int32_t i = 0; i < leaves.count; i++) marked[leaves.rows[i]] = true;
    for (int32_t i = 0; i < chosen.count; i++)
        kith_offer_risk(&highest, self->results, chosen.rows[i], chosen.rows[i]);
    kith_settle_highest(&highest);
    for (int32_t i = 0; i < highest.count; i++) marked[highest.rows[i].row] = true;

    for (int32_t i = 0; i < chosen.count; i++)
        if (!marked[chosen.rows[i]]) list.rows[list.count++] = chosen.rows[i];
    sample(&list, self->block - (chosen.count - list.count), key_for(self->run, "kept"));
    for (int32_t i = 0; i < list.count; i++) marked[list.rows[i]] = true;
    list.count = 0;
    for (int32_t i = 0; i < chosen.count; i++)
        if (marked[chosen.rows[i]]) list.rows[list.count++] = chosen.rows[i];
    return list;
}

static kith_status cluster(const stage *self, row_list leaves) {
    kith_run *run = self->run;
    const kith_matrix *values = &self->results->explanations.values;
    kith_population_view *view = &self->results->population;
    view->patients = (kith_axis){.items = leaves.rows, .group_count = run->options->patient_groups};
    view->columns = (kith_axis){.group_count = run->options->column_groups};
    view->heat = kith_new_matrix(&run->arena, leaves.count, values->columns);
    view->patients.kinds = KITH_NEW(&run->arena, int32_t, leaves.count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t leaf = 0; leaf < leaves.count; leaf++) {
        view->patients.kinds[leaf] = kith_reported_class(self->results, leaves.rows[leaf]);
        memcpy(kith_row(&view->heat, leaf),
               kith_row(values, self->explainer.kept[leaves.rows[leaf]]),
               (size_t)values->columns * sizeof(float));
    }
    KITH_TRY(
        kith_cluster_view(view, self->results->cohort.rows, &run->arena, run->monitor, run->error));
    kith_end_stage(run, "clustering");
    return KITH_OK;
}

static void add_to_view(kith_results *results, const kith_explanations *block) {
    for (int32_t i = 0; results->population.groups && i < block->count; i++) {
        const int32_t row = block->rows[i], known = results->cohort.classes[row];
        if (!is_in_view(results, row)) continue;
        const int32_t reported = kith_reported_class(results, row);
        const kith_viewed_patient patient = {row,
                                             reported,
                                             kith_row(&block->values, i),
                                             kith_reported_risk(results, row),
                                             known != KITH_UNLABELLED,
                                             known == reported};
        kith_add_to_view(&results->population, &patient);
    }
}

static kith_status stream(stage *self) {
    kith_run *run = self->run;
    kith_reason_files files;
    const bool written = self->results->sampled_from > 0;
    if (!written) KITH_TRY(kith_start_reason_files(&self->explainer, &files));
    for (int32_t first = 0; first < self->chosen.count; first += self->block) {
        KITH_TRY(kith_progress(run->monitor, "explaining", (double)first / self->chosen.count,
                               run->error));
        const int32_t count = (int32_t)kith_min(self->block, self->chosen.count - first);
        kith_arena arena = {0};
        kith_explanations block;
        const kith_status status =
            kith_explain_rows(&self->explainer, self->chosen.rows + first, count, &arena, &block);
        if (status == KITH_OK) {
            if (!written) kith_write_reasons(&files, &self->results->cohort, &block);
            add_to_view(self->results, &block);
        }
        kith_arena_free(&arena);
        KITH_TRY(status);
    }
    return run->options->mask_links ? kith_write_link_masks(&self->explainer) : KITH_OK;
}

static kith_explained_columns name_leading(kith_run *run, const kith_results *results, int32_t i) {
    const int32_t *features = kith_features_of(&results->explanations, i);
    kith_explained_columns columns = {0,
                                      KITH_NEW(&run->arena, const char *, KITH_LEADING_FEATURES)};
    for (; columns.names && columns.count < KITH_LEADING_FEATURES &&
           features[columns.count] != KITH_NO_FEATURE;
         columns.count++)
        columns.names[columns.count] = kith_arena_format(
            &run->arena, "%s", kith_sparse_name(&results->cohort, features[columns.count]).text);
    return columns;
}

static void tell_of_patient(kith_run *run, const kith_results *results, int32_t i) {
    const kith_explanations *kept = &results->explanations;
    double *values = KITH_NEW(&run->arena, double, kept->columns.count);
    if (!values) return;
    for (int32_t c = 0; c < kept->columns.count; c++) values[c] = kith_row(&kept->values, i)[c];
    int32_t leading[KITH_LEADING_REASONS];
    kith_explanations named = *kept;
    if (kept->columns.leading) named.columns = name_leading(run, results, i);
    if (run->arena.failed) return;
    const int32_t count = kith_leading(named.columns.count, values, KITH_LEADING_REASONS, leading);
    const int32_t row = kept->rows[i];
    fprintf(run->text, "  %s (%.1f%% '%s'): ", kith_show(results->cohort.ids[row]).text,
            100 * kith_reported_risk(results, row),
            kith_show(results->cohort.class_names[kith_reported_class(results, row)]).text);
    kith_print_reasons(run->text, &named, values, leading, count);
}

static void describe(const stage *self) {
    kith_run *run = self->run;
    const bool masks = self->explainer.method == KITH_GNNEXPLAINER;
    json_t *facts = kith_put(run, run->summary, "explanations", json_object());
    kith_put(run, facts, "method", json_string(masks ? "gnnexplainer" : "shapley"));
    kith_put(run, facts, "rows",
             json_integer(kith_max(self->chosen.count, self->results->sampled_from)));
    if (masks) kith_put(run, facts, "narrowed", json_integer(self->explainer.narrowed));
    if (self->explainer.narrowed)
        kith_remark(run,
                    "%d patient%s so many others that only their own values and links were masked",
                    self->explainer.narrowed, self->explainer.narrowed == 1 ? " reads" : "s read");
    if (self->chosen.count > MOST_TOLD) return;
    fprintf(run->text, "\nThe leading reasons, %s:\n",
            masks ? "as masks from 0 to 1" : "in log-odds; + raises the risk");
    for (int32_t i = 0; i < self->chosen.count; i++) tell_of_patient(run, self->results, i);
}

kith_status kith_give_reasons(kith_run *run, kith_results *results, const bool *chosen) {
    const kith_cohort *cohort = &results->cohort;
    stage self = {run, results, .chosen = {0, KITH_NEW(&run->arena, int32_t, cohort->rows)}};
    KITH_TRY(kith_start_explainer(run, results, &self.explainer));
    self.block = (int32_t)kith_max(
        FEWEST_KEPT, kith_min(MOST_KEPT, KEPT_CELLS / kith_max(cohort->features.columns, 1)));
    for (int32_t row = 0; row < cohort->rows; row++)
        if (!chosen || chosen[row]) self.chosen.rows[self.chosen.count++] = row;
    results->population.correct_only = run->options->correct_only;

    const row_list leaves = choose_leaves(&self), kept = choose_kept(&self, leaves);
    KITH_TRY(kith_explain_rows(&self.explainer, kept.rows, kept.count, &run->arena,
                               &results->explanations));
    for (int32_t i = 0; i < kept.count; i++) self.explainer.kept[kept.rows[i]] = i;
    kith_end_stage(run, "explaining");
    if (leaves.count) KITH_TRY(cluster(&self, leaves));
    KITH_TRY(stream(&self));
    describe(&self);
    if (leaves.count) {
        kith_finish_view(&results->population);
        KITH_TRY(kith_report_groups(run, results));
    }
    kith_end_stage(run, "explaining");
    return KITH_OK;
}
