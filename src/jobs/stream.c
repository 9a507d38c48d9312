#include "jobs/stream.h"

#include <stdlib.h>

#include "base/random.h"
#include "base/sort.h"
#include "cohort/documents.h"
#include "io/repeats.h"
#include "jobs/highest.h"
#include "jobs/load.h"
#include "jobs/predict.h"
#include "jobs/reason_files.h"
#include "jobs/reasons.h"
#include "jobs/report/pages.h"
#include "jobs/roster.h"

static const kith_table_size WHOLE = {100000, 12000000}, PART = {20000, 2500000};
enum { FEWEST_SAMPLED = 3000, IDS_HELD = 1 << 20 };

typedef struct {
    kith_run *run;
    kith_long_table *file;
    kith_results *sample;
    int32_t *sampled;  /* the sample's rows in the file */
    kith_cohort whole; /* its columns count every row, and it has no features */
    kith_roster roster;
    kith_highest highest;
    kith_results browsed, correct; /* each owns only its cohort */
    kith_repeats ids;
    kith_outcomes outcomes;
    kith_csv_writer predictions;
    kith_reason_files reasons;
    bool writing;
} stream;

/* A list of edges or of sparse features may name any row on any line. */
bool kith_can_stream(const kith_run *run, const kith_predictor *predictor) {
    const kith_basis *basis = &predictor->basis;
    return run->options->inputs.count == 2 && !run->options->edges && !basis->own_graph &&
           (!basis->sparse.columns || kith_saved_text_column(&basis->state));
}

kith_long_table kith_table_to_stream(const kith_run *run, const kith_predictor *predictor,
                                     const char *text) {
    return (kith_long_table){run->options->inputs.items[1],
                             kith_read_options_of(run, predictor->missing, text), WHOLE, PART,
                             run->options->output};
}

/* The place in the file of a row that is kept. */
static int32_t file_row(const stream *self, int32_t kept) {
    return self->roster.excluded ? self->roster.cohort.table_rows[kept] : kept;
}

static kith_status admit(const stream *self, kith_run *run, kith_table *table,
                         kith_cohort_options options, kith_results *results) {
    options.id = run->options->id;
    options.excluded = self->roster.excluded;
    KITH_TRY(kith_admit_patients(run, table, &options, results));
    kith_label_rows(&self->roster, table, &results->cohort);
    return KITH_OK;
}

typedef kith_status part_step(stream *self, kith_run *run, const kith_table *table,
                              kith_results *part);

/* A part has a run of its own, whose arena ends with it. */
static kith_status take_part(stream *self, kith_table *table, part_step *step) {
    const kith_monitor quiet = kith_silenced(self->run->monitor);
    kith_run run = *self->run;
    run.monitor = &quiet;
    run.arena = (kith_arena){0};
    kith_results part = {.predictor = self->sample->predictor};
    kith_status status = admit(self, &run, table, (kith_cohort_options){0}, &part);
    if (status == KITH_OK) status = step(self, &run, table, &part);
    if (status == KITH_OK && run.arena.failed) status = kith_out_of_memory(run.error);
    self->run->stage_start = run.stage_start;
    kith_arena_free(&run.arena);
    kith_cohort_free(&part.cohort);
    return status;
}

static kith_status count_part(stream *self, kith_run *own_run, const kith_table *table,
                              kith_results *results) {
    (void)table;
    kith_run *run = self->run;
    if (run->options->label)
        KITH_TRY(kith_recognise_rows(own_run, results, &self->roster.recognition));
    const kith_cohort *part = &results->cohort;
    kith_cohort *whole = &self->whole;
    if (!whole->columns)
        whole->columns = KITH_NEW(&run->arena, kith_cohort_column, part->column_count);
    if (!whole->columns) return kith_out_of_memory(run->error);
    for (int32_t c = 0; c < part->column_count; c++) {
        kith_cohort_column *total = &whole->columns[c];
        const kith_cohort_column *column = &part->columns[c];
        if (column->unseen && !total->unseen)
            total->first_unseen = kith_arena_format(&run->arena, "%s", column->first_unseen);
        total->missing += column->missing;
        total->censored += column->censored;
        total->unseen += column->unseen;
    }
    whole->rows += part->rows;
    whole->documents.words_read += part->documents.words_read;
    whole->documents.words_used += part->documents.words_used;
    whole->documents.empty += part->documents.empty;
    for (int32_t i = 0; run->options->id && i < part->dropped_row_count; i++)
        self->roster.cohort.dropped_rows[whole->dropped_row_count++].id =
            kith_arena_format(&run->arena, "%s", part->dropped_ids[i]);
    for (int32_t row = 0; run->options->id && row < part->rows; row++)
        KITH_TRY(kith_add_text(&self->ids, part->ids[row], run->error));
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status check_part(void *user, kith_table *table) {
    return take_part(user, table, count_part);
}

static kith_status load_rows(stream *self, const int32_t *rows, int32_t count,
                             kith_results *results) {
    kith_run *run = self->run;
    const kith_cohort_options options = {
        .group = run->options->group, .by = run->options->by, .totals = self->whole.columns};
    kith_table table = {0};
    kith_status status = kith_read_rows(self->file, rows, count, &table, run->monitor, run->error);
    if (status == KITH_OK) status = admit(self, run, &table, options, results);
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

static kith_status load_sample(stream *self) {
    kith_run *run = self->run;
    /* A repeated id fails as it would in any table of those two rows. */
    int32_t repeat[2];
    KITH_TRY(kith_find_repeat(&self->ids, IDS_HELD, repeat, run->monitor, run->error));
    if (repeat[0] >= 0)
        KITH_TRY(load_rows(self, (int32_t[]){file_row(self, repeat[0]), file_row(self, repeat[1])},
                           2, self->sample));
    kith_cohort_free(&self->sample->cohort);

    const int32_t all = self->whole.rows;
    const int64_t fitting = kith_min(PART.rows, PART.cells / self->file->column_count);
    const int32_t count = (int32_t)kith_min(all, kith_max(FEWEST_SAMPLED, fitting));
    self->sampled = KITH_NEW(&run->arena, int32_t, count);
    self->highest = kith_start_highest((count + 1) / 2, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    draw_rows(run, self->roster.excluded ? self->roster.cohort.table_rows : NULL, all, count,
              self->sampled);
    return load_rows(self, self->sampled, count, self->sample);
}

static void describe_whole(stream *self) {
    kith_cohort *sample = &self->sample->cohort;
    const kith_cohort *roster = &self->roster.cohort;
    for (const kith_note *note = roster->notes.first; note; note = note->next) {
        const kith_note *same = sample->notes.first;
        while (same && strcmp(same->text, note->text) != 0) same = same->next;
        if (!same) KITH_NOTE(sample, "%s", note->text);
    }
    self->whole.documents.column = sample->documents.column;
    kith_cohort_column *columns = self->whole.columns;
    for (int32_t c = 0; c < sample->column_count; c++) {
        const kith_cohort_column total = columns[c];
        columns[c] = sample->columns[c];
        columns[c].missing = total.missing;
        columns[c].unseen = total.unseen;
        columns[c].first_unseen = total.first_unseen;
    }
    self->whole = (kith_cohort){.rows = self->whole.rows,
                                .classes = roster->classes,
                                .dropped_row_count = roster->dropped_row_count,
                                .dropped_rows = roster->dropped_rows,
                                .documents = self->whole.documents,
                                .sparse.columns = sample->sparse.columns,
                                .class_count = sample->class_count,
                                .class_names = sample->class_names,
                                .has_positive = sample->has_positive,
                                .column_count = sample->column_count,
                                .columns = columns,
                                .features.columns = sample->features.columns,
                                .notes = sample->notes};
}

static kith_status start_files(stream *self, const kith_explainer *explainer) {
    kith_run *run = self->run;
    self->writing = true;
    if (!run->options->no_report) KITH_TRY(kith_start_reason_files(explainer, &self->reasons));
    KITH_TRY(kith_folder_add_beside(run->folder, KITH_PREDICTIONS_FILE, KITH_OWNER_ONLY,
                                    &self->predictions, run->error));
    kith_write_prediction_heading(run, &self->predictions, &self->whole);
    return KITH_OK;
}

static kith_status explain_all(kith_explainer *explainer, kith_results *results) {
    kith_run *run = explainer->run;
    const int32_t count = results->cohort.rows;
    int32_t *rows = KITH_NEW(&run->arena, int32_t, count);
    if (!rows) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < count; row++) rows[row] = row;
    return kith_explain_rows(explainer, rows, count, &run->arena, &results->explanations);
}

static kith_status write_part(stream *self, kith_run *run, const kith_table *table,
                              kith_results *part) {
    const kith_cohort *cohort = &part->cohort;
    if (cohort->rows == 0) return KITH_OK;
    KITH_TRY(kith_place_rows(run, &part->predictor, cohort, &part->placement));
    KITH_TRY(kith_score_patients(run, part, &self->outcomes));
    if (run->options->label) kith_record_labelled(&self->roster, part);
    kith_explainer explainer;
    KITH_TRY(kith_start_explainer(run, part, &explainer));
    if (!self->writing) KITH_TRY(start_files(self, &explainer));
    KITH_TRY(kith_write_prediction_rows(run, &self->predictions, cohort, &part->predictions));
    kith_end_stage(run, "writing");
    if (run->options->no_report) return KITH_OK;

    for (int32_t row = 0; row < cohort->rows; row++)
        kith_offer_risk(&self->highest, part, row, table->file_rows[cohort->table_rows[row]]);
    KITH_TRY(explain_all(&explainer, part));
    kith_write_reasons(&self->reasons, cohort, &part->explanations);
    kith_end_stage(run, "explaining");
    return KITH_OK;
}

static kith_status score_part(void *user, kith_table *table) {
    return take_part(user, table, write_part);
}

/* For rows that the files and the summary have counted already. */
static kith_status score_again(kith_run *run, kith_results *results) {
    kith_outcomes unused;
    KITH_TRY(kith_start_outcomes(run, &results->cohort, &unused));
    return kith_score_patients(run, results, &unused);
}

static kith_status fetch_rows(stream *self, const int32_t *rows, int32_t count,
                              kith_results *results) {
    results->predictor = self->sample->predictor;
    KITH_TRY(load_rows(self, rows, count, results));
    KITH_TRY(
        kith_place_rows(self->run, &results->predictor, &results->cohort, &results->placement));
    return score_again(self->run, results);
}

static kith_status explain_again(kith_run *run, kith_results *results) {
    kith_explainer explainer;
    KITH_TRY(kith_start_explainer(run, results, &explainer));
    return explain_all(&explainer, results);
}

/* The highest risks of the file, the heatmap's patients and half of the sample, in the file's
 * order. */
static int32_t choose_browsed(stream *self, const int32_t *grouped, int32_t *rows) {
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
static kith_status load_browsed(stream *self, const int32_t *grouped) {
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

static kith_status group_sample(stream *self) {
    KITH_TRY(kith_give_reasons(self->run, self->sample, NULL));
    kith_remark(self->run,
                "the table is long, so the report and the groups of patients describe a random %d "
                "of its %d rows. The predictions and explanations cover them all",
                self->sample->cohort.rows, self->whole.rows);
    return load_browsed(self, self->sampled);
}

/* The sample may hold few rows that have a label, so these get one of their own. */
static kith_status group_correct_rows(stream *self) {
    kith_run *run = self->run;
    int32_t *rows = self->roster.correct;
    const int32_t all = self->roster.correct_count,
                  count = (int32_t)kith_min(all, self->sample->cohort.rows);
    draw_rows(run, rows, all, count, rows);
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

static kith_status write_pages(stream *self) {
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

static kith_status run_passes(stream *self) {
    kith_run *run = self->run;
    kith_results *sample = self->sample;
    KITH_TRY(kith_read_roster(run, self->file, &sample->predictor, &self->roster));
    KITH_TRY(kith_read_parts(self->file, check_part, self, "checking", run->monitor, run->error));
    KITH_TRY(load_sample(self));
    describe_whole(self);
    KITH_TRY(kith_place_patients(run, &self->whole, sample));
    if (run->options->label) KITH_TRY(kith_choose_judged(run, &self->roster));

    KITH_TRY(kith_start_outcomes(run, &self->whole, &self->outcomes));
    KITH_TRY(kith_read_parts(self->file, score_part, self, "scoring", run->monitor, run->error));
    kith_describe_outcomes(run, &self->whole, sample, &self->outcomes);
    if (run->options->label) KITH_TRY(kith_assess_roster(run, &self->roster, sample));
    return run->options->no_report ? KITH_OK : write_pages(self);
}

kith_status kith_predict_in_parts(kith_run *run, kith_long_table *file, kith_results *results) {
    kith_record_input(run, file->path, file->hash);
    stream self = {run, file, results};
    const kith_status status = run_passes(&self);
    kith_repeats_free(&self.ids);
    kith_cohort_free(&self.roster.cohort);
    kith_cohort_free(&self.browsed.cohort);
    kith_cohort_free(&self.correct.cohort);
    return status;
}
