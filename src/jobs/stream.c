#include "jobs/stream.h"

#include "base/random.h"
#include "io/repeats.h"
#include "jobs/load.h"
#include "jobs/predict.h"
#include "jobs/reason_files.h"

static const kith_table_size WHOLE = {100000, 12000000}, PART = {20000, 2500000};
enum { FEWEST_SAMPLED = 3000, IDS_HELD = 1 << 20 };

typedef struct {
    kith_run *run;
    kith_long_table *file;
    kith_results *sample;
    kith_cohort whole; /* its columns count every row, and it has no arrays of rows */
    kith_repeats ids;
    kith_outcomes outcomes;
    kith_csv_writer predictions;
    kith_reason_files reasons;
    bool writing;
} stream;

/* Labels are judged together, and an exclusion is read in the light of its whole column. */
bool kith_can_stream(const kith_run *run, const kith_predictor *predictor) {
    const kith_options *options = run->options;
    return options->inputs.count == 2 && !options->label && !options->compare &&
           !options->exclude.count && !options->edges && !predictor->basis.own_graph &&
           !predictor->basis.sparse.columns;
}

kith_long_table kith_table_to_stream(const kith_run *run, const kith_predictor *predictor) {
    return (kith_long_table){run->options->inputs.items[1],
                             kith_read_options_of(run, predictor->missing, NULL), WHOLE, PART};
}

/* --by and --group serve only the pages, and so the sample. */
static kith_status replay_part(const stream *self, kith_table *part, kith_cohort *cohort) {
    const kith_run *run = self->run;
    const kith_monitor quiet = kith_silenced(run->monitor);
    return kith_cohort_replay(part, &(kith_cohort_options){.id = run->options->id},
                              &self->sample->predictor.basis.state, cohort, &quiet, run->error);
}

static kith_status count_part(stream *self, const kith_cohort *part) {
    kith_run *run = self->run;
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
    for (int32_t row = 0; run->options->id && row < part->rows; row++)
        KITH_TRY(kith_add_text(&self->ids, part->ids[row], run->error));
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

static kith_status check_part(void *user, kith_table *part) {
    kith_cohort cohort = {0};
    kith_status status = replay_part(user, part, &cohort);
    if (status == KITH_OK) status = count_part(user, &cohort);
    kith_cohort_free(&cohort);
    return status;
}

static kith_status load_rows(stream *self, const int32_t *rows, int32_t count) {
    kith_run *run = self->run;
    kith_table table = {0};
    kith_status status = kith_read_rows(self->file, rows, count, &table, run->monitor, run->error);
    if (status == KITH_OK)
        status = kith_admit_patients(run, &table, self->whole.columns, self->sample);
    kith_table_free(&table);
    return status;
}

static kith_status load_sample(stream *self) {
    kith_run *run = self->run;
    /* A repeated id fails as it would in any table of those two rows. */
    int32_t repeat[2];
    KITH_TRY(kith_find_repeat(&self->ids, IDS_HELD, repeat, run->monitor, run->error));
    if (repeat[0] >= 0) KITH_TRY(load_rows(self, repeat, 2));
    kith_cohort_free(&self->sample->cohort);

    const int32_t all = self->file->rows;
    const int64_t fitting = kith_min(PART.rows, PART.cells / self->file->column_count);
    const int32_t count = (int32_t)kith_min(all, kith_max(FEWEST_SAMPLED, fitting));
    int32_t *rows = KITH_NEW(&run->arena, int32_t, count);
    if (!rows) return kith_out_of_memory(run->error);
    kith_random random = {.key = kith_derive_named((uint64_t)run->options->seed, "long table")};
    for (int32_t row = 0, taken = 0; taken < count; row++)
        if (kith_below(&random, all - row) < count - taken) rows[taken++] = row;
    return load_rows(self, rows, count);
}

static void describe_whole(stream *self) {
    const kith_cohort *sample = &self->sample->cohort;
    kith_cohort_column *columns = self->whole.columns;
    for (int32_t c = 0; c < sample->column_count; c++) {
        const kith_cohort_column total = columns[c];
        columns[c] = sample->columns[c];
        columns[c].missing = total.missing;
        columns[c].unseen = total.unseen;
        columns[c].first_unseen = total.first_unseen;
    }
    self->whole = (kith_cohort){.rows = self->file->rows,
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

static kith_status write_part(stream *self, kith_run *run, kith_results *part) {
    const kith_cohort *cohort = &part->cohort;
    kith_end_stage(run, "reading");
    KITH_TRY(kith_place_rows(run, &part->predictor, cohort, &part->placement));
    KITH_TRY(kith_score_patients(run, part, &self->outcomes));
    kith_explainer explainer;
    KITH_TRY(kith_start_explainer(run, part, &explainer));
    if (!self->writing) KITH_TRY(start_files(self, &explainer));
    KITH_TRY(kith_write_prediction_rows(run, &self->predictions, cohort, &part->predictions));
    kith_end_stage(run, "writing");
    if (run->options->no_report) return KITH_OK;

    int32_t *rows = KITH_NEW(&run->arena, int32_t, cohort->rows);
    if (!rows) return kith_out_of_memory(run->error);
    for (int32_t row = 0; row < cohort->rows; row++) rows[row] = row;
    KITH_TRY(kith_explain_rows(&explainer, rows, cohort->rows, &run->arena, &part->explanations));
    kith_write_reasons(&self->reasons, cohort, &part->explanations);
    kith_end_stage(run, "explaining");
    return KITH_OK;
}

/* A part has a run of its own, whose arena ends with it. */
static kith_status score_part(void *user, kith_table *table) {
    stream *self = user;
    const kith_monitor quiet = kith_silenced(self->run->monitor);
    kith_run run = *self->run;
    run.monitor = &quiet;
    run.arena = (kith_arena){0};
    kith_results part = {.predictor = self->sample->predictor};
    kith_status status = replay_part(self, table, &part.cohort);
    if (status == KITH_OK) status = write_part(self, &run, &part);
    if (status == KITH_OK && run.arena.failed) status = kith_out_of_memory(run.error);
    self->run->stage_start = run.stage_start;
    kith_arena_free(&run.arena);
    kith_cohort_free(&part.cohort);
    return status;
}

static kith_status run_passes(stream *self) {
    kith_run *run = self->run;
    kith_results *sample = self->sample;
    KITH_TRY(kith_read_parts(self->file, check_part, self, "checking", run->monitor, run->error));
    KITH_TRY(load_sample(self));
    describe_whole(self);
    KITH_TRY(kith_place_patients(run, &self->whole, sample));

    KITH_TRY(kith_start_outcomes(run, &self->whole, &self->outcomes));
    KITH_TRY(kith_read_parts(self->file, score_part, self, "scoring", run->monitor, run->error));
    kith_describe_outcomes(run, &self->whole, sample, &self->outcomes);
    if (run->options->no_report) return KITH_OK;

    sample->sampled_from = self->file->rows;
    kith_put(run, run->summary, "sampled_rows", json_integer(sample->cohort.rows));
    kith_remark(run,
                "the table is long, so the pages and the groups of patients describe a random %d "
                "of its %d rows. The predictions and explanations cover them all",
                sample->cohort.rows, self->file->rows);
    kith_outcomes unused;
    KITH_TRY(kith_start_outcomes(run, &sample->cohort, &unused));
    return kith_score_patients(run, sample, &unused);
}

kith_status kith_predict_in_parts(kith_run *run, kith_long_table *file, kith_results *results) {
    kith_record_input(run, file->path, file->hash);
    stream self = {run, file, results};
    const kith_status status = run_passes(&self);
    kith_repeats_free(&self.ids);
    return status;
}
