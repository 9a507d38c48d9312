#include "jobs/predict/stream.h"

#include "cohort/documents.h"
#include "io/repeats.h"
#include "jobs/explain/reason_files.h"
#include "jobs/load/load.h"
#include "jobs/predict/predict.h"
#include "jobs/predict/sampled.h"

static const kith_table_size WHOLE = {100000, 12000000}, PART = {20000, 2500000};
enum { IDS_HELD = 1 << 20 };

typedef struct {
    kith_run *run;
    kith_sampled_table table;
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
    return self->table.roster.excluded ? self->table.roster.cohort.table_rows[kept] : kept;
}

typedef kith_status part_step(stream *self, kith_run *run, const kith_table *table,
                              kith_results *part);

/* A part has a run of its own, whose arena ends with it. */
static kith_status take_part(stream *self, kith_table *table, part_step *step) {
    const kith_monitor quiet = kith_silenced(self->run->monitor);
    kith_run run = *self->run;
    run.monitor = &quiet;
    run.arena = (kith_arena){0};
    kith_results part = {.predictor = self->table.sample->predictor};
    kith_status status =
        kith_admit_rows(&self->table, &run, table, (kith_cohort_options){0}, &part);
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
        KITH_TRY(kith_recognise_rows(own_run, results, &self->table.roster.recognition));
    const kith_cohort *part = &results->cohort;
    kith_cohort *whole = &self->table.whole;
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
        self->table.roster.cohort.dropped_rows[whole->dropped_row_count++].id =
            kith_arena_format(&run->arena, "%s", part->dropped_ids[i]);
    for (int32_t row = 0; run->options->id && row < part->rows; row++)
        KITH_TRY(kith_add_text(&self->ids, part->ids[row], run->error));
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status check_part(void *user, kith_table *table) {
    return take_part(user, table, count_part);
}

/* A repeated id fails as it would in any table of those two rows. */
static kith_status check_ids(stream *self) {
    kith_run *run = self->run;
    int32_t repeat[2];
    KITH_TRY(kith_find_repeat(&self->ids, IDS_HELD, repeat, run->monitor, run->error));
    if (repeat[0] < 0) return KITH_OK;
    const int32_t rows[] = {file_row(self, repeat[0]), file_row(self, repeat[1])};
    KITH_TRY(kith_load_rows(&self->table, rows, 2, self->table.sample));
    kith_cohort_free(&self->table.sample->cohort);
    return KITH_OK;
}

static void describe_whole(stream *self) {
    kith_cohort *sample = &self->table.sample->cohort;
    const kith_cohort *roster = &self->table.roster.cohort;
    for (const kith_note *note = roster->notes.first; note; note = note->next) {
        const kith_note *same = sample->notes.first;
        while (same && strcmp(same->text, note->text) != 0) same = same->next;
        if (!same) KITH_NOTE(sample, "%s", note->text);
    }
    self->table.whole.documents.column = sample->documents.column;
    kith_cohort_column *columns = self->table.whole.columns;
    for (int32_t c = 0; c < sample->column_count; c++) {
        const kith_cohort_column total = columns[c];
        columns[c] = sample->columns[c];
        columns[c].missing = total.missing;
        columns[c].unseen = total.unseen;
        columns[c].first_unseen = total.first_unseen;
    }
    self->table.whole = (kith_cohort){.rows = self->table.whole.rows,
                                      .classes = roster->classes,
                                      .dropped_row_count = roster->dropped_row_count,
                                      .dropped_rows = roster->dropped_rows,
                                      .documents = self->table.whole.documents,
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
    kith_write_prediction_heading(run, &self->predictions, &self->table.whole);
    return KITH_OK;
}

static kith_status write_part(stream *self, kith_run *run, const kith_table *table,
                              kith_results *part) {
    const kith_cohort *cohort = &part->cohort;
    if (cohort->rows == 0) return KITH_OK;
    KITH_TRY(kith_place_rows(run, &part->predictor, cohort, &part->placement));
    KITH_TRY(kith_score_patients(run, part, &self->outcomes));
    if (run->options->label) kith_record_labelled(&self->table.roster, part);
    kith_explainer explainer;
    KITH_TRY(kith_start_explainer(run, part, &explainer));
    if (!self->writing) KITH_TRY(start_files(self, &explainer));
    KITH_TRY(kith_write_prediction_rows(run, &self->predictions, cohort, &part->predictions));
    kith_end_stage(run, "writing");
    if (run->options->no_report) return KITH_OK;

    for (int32_t row = 0; row < cohort->rows; row++)
        kith_offer_risk(&self->table.highest, part, row, table->file_rows[cohort->table_rows[row]]);
    KITH_TRY(kith_explain_all(&explainer, part));
    kith_write_reasons(&self->reasons, cohort, &part->explanations);
    kith_end_stage(run, "explaining");
    return KITH_OK;
}

static kith_status score_part(void *user, kith_table *table) {
    return take_part(user, table, write_part);
}

static kith_status run_passes(stream *self) {
    kith_run *run = self->run;
    kith_results *sample = self->table.sample;
    KITH_TRY(kith_read_roster(run, self->table.file, &sample->predictor, &self->table.roster));
    KITH_TRY(
        kith_read_parts(self->table.file, check_part, self, "checking", run->monitor, run->error));
    KITH_TRY(check_ids(self));
    KITH_TRY(kith_load_sample(&self->table));
    describe_whole(self);
    KITH_TRY(kith_place_patients(run, &self->table.whole, sample));
    if (run->options->label) KITH_TRY(kith_choose_judged(run, &self->table.roster));

    KITH_TRY(kith_start_outcomes(run, &self->table.whole, &self->outcomes));
    KITH_TRY(
        kith_read_parts(self->table.file, score_part, self, "scoring", run->monitor, run->error));
    kith_describe_outcomes(run, &self->table.whole, sample, &self->outcomes);
    if (run->options->label) KITH_TRY(kith_assess_roster(run, &self->table.roster, sample));
    return run->options->no_report ? KITH_OK : kith_write_sampled_pages(&self->table);
}

kith_status kith_predict_in_parts(kith_run *run, kith_long_table *file, kith_results *results) {
    kith_record_input(run, file->path, file->hash);
    stream self = {run, {run, file, results}};
    const kith_status status = run_passes(&self);
    kith_repeats_free(&self.ids);
    kith_sampled_table_free(&self.table);
    return status;
}
