#include "jobs/predict/sampled.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sort.h"
#include "jobs/explain/reasons.h"
#include "jobs/predict/predict.h"
#include "jobs/report/pages.h"

enum { FEWEST_SAMPLED = 3000 };

kith_status kith_admit_rows(const kith_sampled_table *self, kith_run *run, kith_table *table,
                            kith_cohort_options options, kith_results *results) {
    options.id = run->options->id;
    options.excluded = self->roster.excluded;
    KITH_TRY(kith_admit_patients(run, table, &options, results));
    kith_label_rows(&self->roster, table, &results->cohort);
    return KITH_OK;
}

kith_status kith_load_rows(kith_sampled_table *self, const int32_t *rows, int32_t count,
                           kith_results *results) {
    kith_run *run = self->run;
    const kith_cohort_options options = {
        .group = run->options->group, .by = run->options->by, .totals = self->whole.columns};
    kith_table table = {0};
    kith_status status = kith_read_rows(self->file, rows, count, &table, run->monitor, run->error);
    if (status == KITH_OK) status = kith_admit_rows(self, run, &table, options, results);
    kith_table_free(&table);
    return status;
}

/* A random `count` of `all` the rows in a list, or else of the first so many, in their order. */
static void draw_rows(const kith_run *run, const int32_t *list, int32_t all, int32_t count,
                      int32_t *drawn) {
    kith_random random = {.key = kith_derive_named((uint64_t)run->options->seed, "long table")};
    for (int32_t i = 0, taken = 0; taken < count; i++)
        if (kith_below(&random, all - i) < count - taken) drawn[taken++] = list ? list[i] : i;
}

kith_status kith_load_sample(kith_sampled_table *self) {
    kith_run *run = self->run;
    const kith_table_size part = self->file->part;
    const int32_t all = self->whole.rows;
    const int64_t fitting = kith_min(part.rows, part.cells / self->file->column_count);
    const int32_t count = (int32_t)kith_min(all, kith_max(FEWEST_SAMPLED, fitting));
    self->sampled = KITH_NEW(&run->arena, int32_t, count);
    self->highest = kith_start_highest((count + 1) / 2, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    draw_rows(run, self->roster.excluded ? self->roster.cohort.table_rows : NULL, all, count,
              self->sampled);
    return kith_load_rows(self, self->sampled, count, self->sample);
}

kith_status kith_explain_all(kith_explainer *explainer, kith_results *results) {
    kith_run *run = explainer->run;
    const int32_t count = results->cohort.rows;
    int32_t *rows = KITH_NEW(&run->arena, int32_t, count);
    if (!rows) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < count; row++) rows[row] = row;
    return kith_explain_rows(explainer, rows, count, &run->arena, &results->explanations);
}

/* For rows that the files and the summary have counted already. */
static kith_status score_again(kith_run *run, kith_results *results) {
    kith_outcomes unused;
    KITH_TRY(kith_start_outcomes(run, &results->cohort, &unused));
    return kith_score_patients(run, results, &unused);
}

static kith_status fetch_rows(kith_sampled_table *self, const int32_t *rows, int32_t count,
                              kith_results *results) {
    results->predictor = self->sample->predictor;
    KITH_TRY(kith_load_rows(self, rows, count, results));
    KITH_TRY(
        kith_place_rows(self->run, &results->predictor, &results->cohort, &results->placement));
    return score_again(self->run, results);
}

static kith_status explain_again(kith_run *run, kith_results *results) {
    kith_explainer explainer;
    KITH_TRY(kith_start_explainer(run, results, &explainer));
    return kith_explain_all(&explainer, results);
}

/* The highest risks of the file, the heatmap's patients and half of the sample, in the file's
 * order. */
static int32_t choose_browsed(kith_sampled_table *self, const int32_t *grouped, int32_t *rows) {
    const kith_axis *axis = &self->sample->population.patients;
    int32_t count = 0, distinct = 0;
    kith_settle_highest(&self->highest);
    for (int32_t i = 0; i < self->highest.count; i++) rows[count++] = self->highest.rows[i].row;
    for (int32_t i = 0; i < axis->tree.leaves; i++) rows[count++] = grouped[axis->items[i]];
    for (int32_t i = 0; i < self->sample->cohort.rows; i += 2) rows[count++] = self->sampled[i];
    qsort(rows, (size_t)count, sizeof *rows, kith_by_rising_count);
    for (int32_t i = 0; i < count; i++)
        if (distinct == 0 || rows[i] != rows[distinct - 1]) rows[distinct++] = rows[i];
    return distinct;
}

/* patients.html gets rows of its own, so that the report's stay a random sample. `grouped` has the
 * place in the file of each row that the heatmap was drawn from. */
static kith_status load_browsed(kith_sampled_table *self, const int32_t *grouped) {
    kith_run *run = self->run;
    kith_results *sample = self->sample, *browsed = &self->browsed;
    const kith_axis *axis = &sample->population.patients;
    int32_t *rows = KITH_NEW(&run->arena, int32_t, sample->cohort.rows + 1 + axis->tree.leaves);
    int32_t *leaves = KITH_NEW(&run->arena, int32_t, axis->tree.leaves);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    const int32_t count = choose_browsed(self, grouped, rows);
    for (int32_t i = 0; i < axis->tree.leaves; i++) {
        const int32_t *found = bsearch(&grouped[axis->items[i]], rows, (size_t)count, sizeof *rows,
                                       kith_by_rising_count);
        leaves[i] = (int32_t)(found - rows);
    }
    browsed->population.patients = (kith_axis){.items = leaves, .tree = axis->tree};
    sample->browsed = browsed;
    KITH_TRY(fetch_rows(self, rows, count, browsed));
    return explain_again(run, browsed);
}

static kith_status group_sample(kith_sampled_table *self) {
    KITH_TRY(kith_give_reasons(self->run, self->sample, NULL));
    kith_remark(self->run,
                "the table is long, so the report and the groups of patients describe a random %d "
                "of its %d rows. The predictions and explanations cover them all",
                self->sample->cohort.rows, self->whole.rows);
    return load_browsed(self, self->sampled);
}

/* The sample may hold few rows that have a label, so these get one of their own. */
static kith_status group_correct_rows(kith_sampled_table *self) {
    kith_run *run = self->run;
    const int32_t all = self->roster.correct_count,
                  count = (int32_t)kith_min(all, self->sample->cohort.rows);
    int32_t *rows = KITH_NEW(&run->arena, int32_t, count);
    if (!rows) return kith_out_of_memory(run->error);
    draw_rows(run, self->roster.correct, all, count, rows);
    KITH_TRY(fetch_rows(self, rows, count, &self->correct));
    self->correct.sampled_from = self->whole.rows;
    KITH_TRY(kith_give_reasons(run, &self->correct, NULL));
    self->sample->population = self->correct.population;
    KITH_TRY(explain_again(run, self->sample));
    kith_remark(run,
                "the table is long, so the report describes a random %d of its %d rows, and the "
                "groups %d of the %d that were predicted correctly. The predictions and "
                "explanations cover them all",
                self->sample->cohort.rows, self->whole.rows, count, all);
    return load_browsed(self, rows);
}

kith_status kith_write_sampled_pages(kith_sampled_table *self) {
    kith_run *run = self->run;
    kith_results *sample = self->sample;
    sample->sampled_from = self->whole.rows;
    KITH_TRY(score_again(run, sample));
    if (sample->cohort.rows == self->whole.rows) {
        KITH_TRY(kith_give_reasons(run, sample, NULL));
    } else {
        kith_put(run, run->summary, "sampled_rows", json_integer(sample->cohort.rows));
        const bool correct_only = run->options->correct_only && self->roster.correct_count > 0;
        KITH_TRY((correct_only ? group_correct_rows : group_sample)(self));
        kith_end_stage(run, "explaining");
    }
    return kith_write_pages(run, sample);
}

void kith_sampled_table_free(kith_sampled_table *self) {
    kith_cohort_free(&self->roster.cohort);
    kith_cohort_free(&self->browsed.cohort);
    kith_cohort_free(&self->correct.cohort);
}
