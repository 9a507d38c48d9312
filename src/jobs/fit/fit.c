/* kith fit: from a table to a calibrated risk for every patient, and a model for new ones. */
#include <string.h>

#include "io/edge_writer.h"
#include "io/model_file.h"
#include "jobs/assess/assessment.h"
#include "jobs/assess/comparison.h"
#include "jobs/assess/learned.h"
#include "jobs/commands.h"
#include "jobs/explain/reasons.h"
#include "jobs/fit/shareable.h"
#include "jobs/load/load.h"
#include "jobs/load/text.h"
#include "jobs/predict/cautions.h"
#include "jobs/predict/nodes.h"
#include "jobs/report/pages.h"

static const char EDGES_FILE[] = "edges.csv";

static kith_status check_request(kith_run *run, kith_predictor *predictor) {
    const kith_options *options = run->options;
    KITH_TRY(kith_choose_model(run, options->model, &predictor->model));
    if (options->layers && !predictor->model->has_layers)
        kith_remark(run, "--layers does not change the model %s", options->model);
    if ((options->higher.count || options->lower.count) && !predictor->model->takes_directions)
        kith_warn_openly(run, "--higher and --lower do not change the model %s", options->model);
    KITH_TRY(kith_folder_check(run->folder, KITH_PREDICTIONS_FILE, run->error));
    KITH_TRY(kith_check_page_files(run));
    KITH_TRY(kith_folder_check(run->folder, KITH_MODEL_FILE, run->error));
    if (!options->write_graph) return KITH_OK;
    if (options->graph && strcmp(options->graph, "none") == 0)
        return kith_fail(run->error, KITH_ERR_USAGE, "--graph none leaves no graph to write");
    return kith_folder_check(run->folder, EDGES_FILE, run->error);
}

static kith_status read_cohort(kith_run *run, kith_cohort *cohort) {
    KITH_TRY(kith_load_cohort(run, false, cohort));
    KITH_TRY(kith_check_risk_options(run, cohort));
    KITH_TRY(kith_check_training_rows(run, cohort));
    KITH_TRY(kith_check_comparison(run, cohort));
    if (run->options->shareable) KITH_TRY(kith_check_shareable(run, cohort));
    kith_describe_cohort(run, cohort);
    return KITH_OK;
}

/* A test row's risk is held out as it stands. */
static void assign_roles(kith_results *results) {
    static const char *const ROLES[] = {
        [KITH_SPLIT_NONE] = "unused", [KITH_SPLIT_TRAIN] = "train", [KITH_SPLIT_VAL] = "val"};
    const kith_cohort *cohort = &results->cohort;
    const kith_predictions *predictions = &results->predictions;
    const int64_t classes = cohort->class_count;
    for (int32_t row = 0; row < cohort->rows; row++) {
        const kith_split role = kith_role_of(cohort, row);
        if (role == KITH_SPLIT_TEST) {
            predictions->roles[row] = "test";
            memcpy(predictions->held_out + row * classes, predictions->risks + row * classes,
                   (size_t)classes * sizeof(double));
        } else {
            const bool labelled = cohort->classes[row] != KITH_UNLABELLED;
            predictions->roles[row] = labelled ? ROLES[role] : "unlabelled";
        }
    }
}

static kith_status learn(kith_run *run, kith_results *results) {
    const kith_cohort *cohort = &results->cohort;
    kith_predictor *predictor = &results->predictor;
    kith_label_sets sets;
    kith_validation validation;
    kith_selection selection;
    KITH_TRY(kith_sort_labels(run, cohort, &predictor->basis, &sets));
    KITH_TRY(kith_train_predictor(run, &sets, predictor));
    kith_describe_basis(run, &predictor->basis, &predictor->prepared);
    kith_describe_model(run, predictor);
    KITH_TRY(kith_cross_validate(run, cohort, &sets, predictor, &validation));

    KITH_TRY(kith_new_predictions(run, cohort, &results->predictions));
    KITH_TRY(kith_calibrate_fit(run, &sets, &validation, results, &selection));
    results->placement = (kith_placement){.features = predictor->basis.features,
                                          .sparse = predictor->basis.sparse,
                                          .members = sets.twins};
    kith_assign_risks(results, predictor->logits);
    assign_roles(results);
    kith_risk_counts counts = kith_new_risk_counts(run, cohort);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    kith_count_risks(results, &counts);
    kith_describe_risks(run, results, &counts);
    KITH_TRY(kith_learn_what_is_usual(run, cohort, predictor));
    kith_describe_cautions(run, results, kith_add_cautions(run, results));
    KITH_TRY(kith_assess_fit(run, &sets, &validation, &selection, results));
    KITH_TRY(kith_compare_with_score(run, results));
    KITH_TRY(kith_store_learned_rows(run, results));
    KITH_TRY(kith_tell_twins_apart(run, cohort, predictor));
    return run->options->shareable ? kith_write_shareable(run, &validation, results) : KITH_OK;
}

static kith_status write_files(kith_run *run, kith_results *results) {
    KITH_TRY(kith_write_predictions(run, &results->cohort, &results->predictions));
    KITH_TRY(kith_save_predictor(run, KITH_MODEL_FILE, &results->cohort, &results->predictor));
    if (run->options->write_graph) {
        const kith_csr graph =
            kith_graph_in_use(&results->predictor.basis, &results->predictor.prepared);
        kith_csv_writer csv;
        KITH_TRY(kith_folder_add_table(run->folder, EDGES_FILE, KITH_OWNER_ONLY, &csv, run->error));
        kith_write_edges(&csv, graph.rows, results->cohort.ids, graph.offsets, graph.neighbors,
                         graph.weights);
    }
    kith_end_stage(run, "writing");
    return KITH_OK;
}

static kith_status run_stages(kith_run *run, kith_results *results) {
    kith_predictor *predictor = &results->predictor;
    KITH_TRY(check_request(run, predictor));
    KITH_TRY(read_cohort(run, &results->cohort));
    const bool wants_graph = predictor->model->links_itself
                                 ? run->options->edges != NULL
                                 : predictor->model->uses_graph || run->options->write_graph;
    KITH_TRY(kith_prepare_basis(run, &results->cohort, wants_graph, &predictor->basis));
    KITH_TRY(learn(run, results));
    KITH_TRY(write_files(run, results));
    if (run->options->no_report) return KITH_OK;
    KITH_TRY(kith_give_reasons(run, results, NULL));
    return kith_write_pages(run, results);
}

kith_status kith_run_fit(kith_run *run) {
    kith_results results = {0};
    const kith_status status = run_stages(run, &results);
    kith_results_free(&results);
    return status;
}
