/* kith predict: risks for new patients, who read from the fitted cohort and never change it. */
#include "jobs/predict.h"

#include "cohort/documents.h"
#include "jobs/cautions.h"
#include "jobs/columns.h"
#include "jobs/commands.h"
#include "jobs/comparison.h"
#include "jobs/external.h"
#include "jobs/featureless.h"
#include "jobs/load.h"
#include "jobs/reasons.h"
#include "jobs/report/pages.h"
#include "jobs/risks.h"
#include "jobs/sparse_features.h"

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

static kith_status check_kind_of_input(const kith_run *run, bool text, bool sparse) {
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

static kith_status load_patients(kith_run *run, kith_results *results) {
    const kith_strings inputs = run->options->inputs;
    const kith_predictor *predictor = &results->predictor;
    const kith_cohort_options options = kith_cohort_options_of(run);
    kith_cohort *cohort = &results->cohort;
    const int32_t sparse_columns = predictor->basis.sparse.columns;
    const char *text = kith_saved_text_column(&predictor->basis.state);
    KITH_TRY(check_kind_of_input(run, text != NULL,
                                 sparse_columns > 0 && !predictor->basis.featureless));
    if (text && run->options->text) text = run->options->text;
    kith_table table = {0};
    kith_status status = kith_load_new_table(
        run, (kith_strings){inputs.count - 1, inputs.items + 1}, predictor->missing, text, &table);
    if (status == KITH_OK)
        status = kith_cohort_replay(&table, &options, &predictor->basis.state, cohort, run->monitor,
                                    run->error);
    if (status == KITH_OK) status = check_dropped(run, &table, cohort);
    if (status == KITH_OK && text)
        status = kith_replay_documents(&table, text, &predictor->basis.state, cohort, run->monitor,
                                       run->error);
    else if (status == KITH_OK && predictor->basis.featureless)
        status = kith_mark_nodes(run, &predictor->basis.state, cohort);
    else if (status == KITH_OK && sparse_columns)
        status = kith_load_sparse_features(run, table.rows, cohort);
    kith_table_free(&table);
    KITH_TRY(status);
    if (!text && cohort->sparse.columns != sparse_columns)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s has %d columns, and the model was fitted on %d",
                         run->options->features, cohort->sparse.columns, sparse_columns);
    if (cohort->sparse.columns != sparse_columns || cohort->class_count != predictor->class_count ||
        cohort->features.columns != predictor->basis.features.columns)
        return kith_fail(run->error, KITH_ERR_INPUT,
                         "%s is damaged: its columns do not fit its model", inputs.items[0]);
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

static kith_status predict(kith_run *run, kith_results *results) {
    float *logits;
    KITH_TRY(kith_score_placed(run, &results->predictor, &results->placement, &logits));
    KITH_TRY(kith_new_predictions(run, &results->cohort, &results->predictions));
    kith_assign_risks(results, logits);
    for (int32_t row = 0; row < results->cohort.rows; row++)
        results->predictions.roles[row] =
            results->placement.members[row] == KITH_GUEST ? "new" : "cohort";

    const int32_t recognised = results->cohort.rows - results->placement.guests.rows;
    kith_put(run, run->summary, "recognised", json_integer(recognised));
    if (recognised)
        fprintf(run->text, "%d %s in the fitted cohort, and keep%s the risk that fit gave.\n",
                recognised, recognised == 1 ? "was" : "were", recognised == 1 ? "s" : "");
    return KITH_OK;
}

kith_status kith_predict_table(kith_run *run, kith_results *results) {
    if (run->options->correct_only && !run->options->label)
        return kith_fail(run->error, KITH_ERR_USAGE, "--correct-only needs --label");
    KITH_TRY(kith_load_predictor(run, run->options->inputs.items[0], &results->predictor));
    KITH_TRY(load_patients(run, results));
    KITH_TRY(apply_risk_options(run, results));
    KITH_TRY(kith_check_comparison(run, &results->cohort));
    KITH_TRY(kith_check_absent_columns(run, results));
    KITH_TRY(kith_place_rows(run, &results->predictor, &results->cohort, &results->placement));
    KITH_TRY(kith_check_units(run, results));

    kith_describe_cohort(run, &results->cohort);
    kith_describe_search(run, &results->predictor.basis, &results->predictor.prepared);
    const kith_csr *links = &results->placement.guest_links;
    kith_put(run, run->summary, "edges",
             json_integer(links->rows ? links->offsets[links->rows] : 0));
    KITH_TRY(predict(run, results));
    kith_describe_model(run, &results->predictor);
    kith_describe_risks(run, results);
    kith_add_cautions(run, results);
    KITH_TRY(kith_assess_new_rows(run, results));
    return kith_compare_with_score(run, results);
}

static kith_status run_stages(kith_run *run, kith_results *results) {
    KITH_TRY(kith_folder_check(run->folder, KITH_PREDICTIONS_FILE, run->error));
    KITH_TRY(kith_check_page_files(run));
    KITH_TRY(kith_predict_table(run, results));
    KITH_TRY(kith_write_predictions(run, &results->cohort, &results->predictions));
    kith_end_stage(run, "writing");
    if (run->options->no_report) return KITH_OK;
    KITH_TRY(kith_give_reasons(run, results, NULL));
    return kith_write_pages(run, results);
}

kith_status kith_run_predict(kith_run *run) {
    kith_results results = {0};
    const kith_status status = run_stages(run, &results);
    kith_results_free(&results);
    return status;
}
