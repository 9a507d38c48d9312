/* kith predict: risks for new patients, who read from the fitted cohort and never change it. */
#include "jobs/predict/predict.h"

#include "cohort/documents.h"
#include "jobs/assess/comparison.h"
#include "jobs/assess/external.h"
#include "jobs/commands.h"
#include "jobs/explain/reasons.h"
#include "jobs/fit/risks.h"
#include "jobs/load/columns.h"
#include "jobs/load/featureless.h"
#include "jobs/load/load.h"
#include "jobs/load/sparse_features.h"
#include "jobs/predict/cautions.h"
#include "jobs/predict/stream.h"
#include "jobs/report/pages.h"

/* Fit's own --drop may be repeated here, but the model has settled which columns it reads. */
static kith_status check_dropped(kith_run *run, const kith_table *table,
                                 const kith_cohort *cohort) {
    bool *drop = KITH_NEW(&run->arena, bool, table->column_count);
    bool *keep = KITH_NEW(&run->arena, bool, table->column_count);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    KITH_TRY(kith_table_select(table, run->options->drop, NULL, drop, run->error));
    KITH_TRY(kith_table_select(table, run->options->keep, NULL, keep, run->error));
    for (int32_t c = 0; run->options->drop.count > 0 && c < cohort->column_count; c++) {
        int32_t found;
        KITH_TRY(kith_table_lookup(table, cohort->columns[c].name, &found, run->error));
        if (found >= 0 && drop[found] && !keep[found])
            return kith_fail(run->error, KITH_ERR_USAGE,
                             "--drop names '%s', which the model reads; fit again without it",
                             cohort->columns[c].name);
    }
    return KITH_OK;
}

static kith_status check_kind_of_input(const kith_run *run, const kith_basis *basis) {
    const bool text = kith_saved_text_column(&basis->state) != NULL,
               sparse = basis->sparse.columns > 0 && !basis->featureless;
    const kith_options *options = run->options;
    if (sparse && !text && !options->features)
        return kith_fail(
            run->error, KITH_ERR_USAGE,
            "this model was fitted on sparse features, so give those of these rows with "
            "--features");
    const char *unwanted = options->text && !text                   ? "text"
                           : options->features && (text || !sparse) ? "features"
                                                                    : NULL;
    if (!unwanted) return KITH_OK;
    return kith_fail(run->error, KITH_ERR_USAGE,
                     "this model was fitted on %s, so it cannot read --%s",
                     text     ? "text"
                     : sparse ? "sparse features"
                              : "a table's columns",
                     unwanted);
}

static const char *text_column(const kith_run *run, const kith_predictor *predictor) {
    const char *text = kith_saved_text_column(&predictor->basis.state);
    return text && run->options->text ? run->options->text : text;
}

kith_status kith_admit_patients(kith_run *run, kith_table *table,
                                const kith_cohort_options *options, kith_results *results) {
    const kith_predictor *predictor = &results->predictor;
    const kith_store *state = &predictor->basis.state;
    kith_cohort *cohort = &results->cohort;
    const int32_t sparse_columns = predictor->basis.sparse.columns;
    const char *text = text_column(run, predictor);
    KITH_TRY(kith_cohort_replay(table, options, state, cohort, run->monitor, run->error));
    if (cohort->rows == 0) return KITH_OK; /* a part whose rows are all excluded */
    KITH_TRY(check_dropped(run, table, cohort));
    if (text)
        KITH_TRY(kith_replay_documents(table, text, state, cohort, run->monitor, run->error));
    else if (predictor->basis.featureless)
        KITH_TRY(kith_mark_nodes(run, state, cohort));
    else if (sparse_columns)
        KITH_TRY(kith_load_sparse_features(run, table->rows, cohort));
    if (!text && cohort->sparse.columns != sparse_columns)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s has %d columns, and the model was fitted on %d",
                         run->options->features, cohort->sparse.columns, sparse_columns);
    if (cohort->sparse.columns != sparse_columns || cohort->class_count != predictor->class_count ||
        cohort->features.columns != predictor->basis.features.columns)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s is damaged: its columns do not fit its model",
                         run->options->inputs.items[0]);
    kith_end_stage(run, "reading");
    return KITH_OK;
}

static kith_status apply_risk_options(kith_run *run, kith_results *results) {
    KITH_TRY(kith_check_risk_options(run, &results->cohort));
    kith_predictor *predictor = &results->predictor;
    const double prevalence = run->options->prevalence;
    if (run->options->threshold > 0) predictor->threshold = run->options->threshold;
    if (prevalence > 0) {
        kith_assume_prevalence(&predictor->calibration, 2,
                               (const double[]){1 - prevalence, prevalence});
        predictor->prevalence_stated = true;
    }
    return KITH_OK;
}

kith_status kith_place_patients(kith_run *run, const kith_cohort *whole, kith_results *results) {
    KITH_TRY(apply_risk_options(run, results));
    KITH_TRY(kith_check_comparison(run, &results->cohort));
    KITH_TRY(kith_check_label_rule(run, &results->predictor));
    KITH_TRY(kith_check_absent_columns(run, whole, results));
    kith_warn_of_unseen(run, whole);
    KITH_TRY(kith_place_rows(run, &results->predictor, &results->cohort, &results->placement));
    return kith_check_units(run, results);
}

kith_status kith_start_outcomes(kith_run *run, const kith_cohort *whole, kith_outcomes *outcomes) {
    *outcomes = (kith_outcomes){kith_new_risk_counts(run, whole)};
    return run->arena.failed ? kith_out_of_memory(run->error) : KITH_OK;
}

kith_status kith_score_patients(kith_run *run, kith_results *results, kith_outcomes *outcomes) {
    const kith_placement *placement = &results->placement;
    float *logits;
    KITH_TRY(kith_score_placed(run, &results->predictor, placement, &logits));
    KITH_TRY(kith_new_predictions(run, &results->cohort, &results->predictions));
    kith_assign_risks(results, logits);
    for (int32_t row = 0; row < results->cohort.rows; row++)
        results->predictions.roles[row] = placement->members[row] == KITH_GUEST ? "new" : "cohort";
    kith_count_risks(results, &outcomes->risks);
    outcomes->cautions += kith_add_cautions(run, results);
    outcomes->recognised += results->cohort.rows - placement->guests.rows;
    const kith_csr *links = &placement->guest_links;
    outcomes->links += links->rows ? links->offsets[links->rows] : 0;
    return KITH_OK;
}

void kith_describe_outcomes(kith_run *run, const kith_cohort *whole, const kith_results *results,
                            const kith_outcomes *outcomes) {
    const kith_predictor *predictor = &results->predictor;
    const int32_t recognised = outcomes->recognised;
    kith_describe_cohort(run, whole);
    kith_describe_search(run, &predictor->basis, &predictor->prepared);
    kith_put(run, run->summary, "edges", json_integer(outcomes->links));
    kith_put(run, run->summary, "recognised", json_integer(recognised));
    if (recognised)
        fprintf(run->text, "%d %s in the fitted cohort, and keep%s the risk that fit gave.\n",
                recognised, recognised == 1 ? "was" : "were", recognised == 1 ? "s" : "");
    kith_describe_model(run, predictor);
    kith_describe_risks(run, results, &outcomes->risks);
    kith_describe_cautions(run, results, outcomes->cautions);
}

static kith_status load_model(kith_run *run, kith_predictor *predictor) {
    if (run->options->correct_only && !run->options->label)
        return kith_fail(run->error, KITH_ERR_USAGE, "--correct-only needs --label");
    KITH_TRY(kith_load_predictor(run, run->options->inputs.items[0], predictor));
    return check_kind_of_input(run, &predictor->basis);
}

/* Makes results->cohort, unless `file` is not NULL and proves to be long. */
static kith_status load_patients(kith_run *run, kith_long_table *file, kith_results *results) {
    const kith_strings inputs = run->options->inputs;
    const kith_predictor *predictor = &results->predictor;
    kith_table table = {0};
    kith_status status =
        file ? kith_survey_table(file, &table, run->monitor, run->error)
             : kith_load_new_table(run, (kith_strings){inputs.count - 1, inputs.items + 1},
                                   predictor->missing, text_column(run, predictor), &table);
    if (status == KITH_OK && table.sources) {
        if (file) kith_record_input(run, file->path, table.sources->hash);
        const kith_cohort_options options = kith_cohort_options_of(run);
        status = kith_admit_patients(run, &table, &options, results);
    }
    kith_table_free(&table);
    return status;
}

static kith_status predict_together(kith_run *run, kith_results *results) {
    kith_outcomes outcomes;
    KITH_TRY(kith_place_patients(run, &results->cohort, results));
    KITH_TRY(kith_start_outcomes(run, &results->cohort, &outcomes));
    KITH_TRY(kith_score_patients(run, results, &outcomes));
    kith_describe_outcomes(run, &results->cohort, results, &outcomes);
    KITH_TRY(kith_assess_new_rows(run, results));
    return kith_compare_with_score(run, results);
}

kith_status kith_predict_table(kith_run *run, kith_results *results) {
    KITH_TRY(load_model(run, &results->predictor));
    KITH_TRY(load_patients(run, NULL, results));
    return predict_together(run, results);
}

static kith_status run_stages(kith_run *run, kith_long_table *file, kith_results *results) {
    KITH_TRY(kith_folder_check(run->folder, KITH_PREDICTIONS_FILE, run->error));
    KITH_TRY(kith_check_page_files(run));
    KITH_TRY(load_model(run, &results->predictor));
    *file = kith_table_to_stream(run, &results->predictor, text_column(run, &results->predictor));
    KITH_TRY(load_patients(run, kith_can_stream(run, &results->predictor) ? file : NULL, results));
    if (file->rows > 0) return kith_predict_in_parts(run, file, results);
    KITH_TRY(predict_together(run, results));
    KITH_TRY(kith_write_predictions(run, &results->cohort, &results->predictions));
    kith_end_stage(run, "writing");
    if (run->options->no_report) return KITH_OK;
    KITH_TRY(kith_give_reasons(run, results, NULL));
    return kith_write_pages(run, results);
}

kith_status kith_run_predict(kith_run *run) {
    kith_results results = {0};
    kith_long_table file = {0};
    const kith_status status = run_stages(run, &file, &results);
    kith_long_table_free(&file);
    kith_results_free(&results);
    return status;
}
