/* kith advise: whether the signal lies in the features or the links, and so what to use. */
#include <math.h>
#include <string.h>

#include "jobs/advise/evidence.h"
#include "jobs/assess/assessment.h"
#include "jobs/commands.h"
#include "jobs/load/load.h"

static const char ADVICE_FILE[] = "advice.csv";
static const char *const SOURCES[KITH_SOURCE_COUNT] = {"features", "links", "both"};

typedef struct {
    kith_cohort cohort;
    kith_basis basis;
} advice_state;

static kith_status check_request(kith_run *run) {
    const kith_options *options = run->options;
    if (options->graph && strcmp(options->graph, "none") == 0)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "--graph none leaves no links to weigh against the features");
    if (options->folds == 1)
        return kith_fail(run->error, KITH_ERR_USAGE,
                         "the advice rests on cross-validation, so give --folds 2 or more");
    return kith_folder_check(run->folder, ADVICE_FILE, run->error);
}

static void write_row(kith_csv_writer *csv, const char *source, const char *metric,
                      kith_interval figure, double chance) {
    const double cells[] = {figure.value, figure.low, figure.high, chance};
    kith_write_words(csv, "%s,%s", source, metric);
    for (int32_t i = 0; i < KITH_COUNT(cells); i++) kith_write_number(csv, cells[i], 4);
    kith_end_row(csv);
}

static kith_status record(kith_run *run, const kith_source_evidence *evidence) {
    kith_csv_writer csv = {0};
    KITH_TRY(kith_folder_add_table(run->folder, ADVICE_FILE, KITH_SHAREABLE, &csv, run->error));
    kith_write_words(&csv, "source,metric,value,low,high,chance");
    kith_end_row(&csv);
    json_t *metrics = kith_put(run, run->summary, "metrics", json_object());
    kith_put(run, metrics, "labels", json_integer(evidence->labels));
    kith_put(run, metrics, "folds", json_integer(evidence->folds));
    for (int32_t s = 0; s < KITH_SOURCE_COUNT; s++) {
        const kith_source_figures *source = &evidence->sources[s];
        if (!source->measured) continue;
        json_t *figures = kith_put(run, metrics, SOURCES[s], json_object());
        kith_put_figure(run, figures, "auc", source->auc);
        kith_put_figure(run, figures, "accuracy", source->accuracy);
        write_row(&csv, SOURCES[s], "auc", source->auc, 0.5);
        write_row(&csv, SOURCES[s], "accuracy", source->accuracy, evidence->commonest);
        if (s == KITH_BOTH || !evidence->sources[KITH_BOTH].measured) continue;
        kith_put_figure(run, figures, "gain_of_both", source->gain);
        write_row(&csv, SOURCES[s], "gain_of_both", source->gain, 0);
    }
    const kith_homophily *found = &evidence->homophily;
    json_t *homophily = kith_put(run, run->summary, "homophily", json_object());
    kith_put(run, homophily, "links", json_integer(found->links));
    kith_put_figure(run, homophily, "share", found->alike);
    kith_put(run, homophily, "chance", kith_json_number(found->chance));
    write_row(&csv, "links", "homophily", found->alike, found->chance);
    return KITH_OK;
}

static void print_table(FILE *text, const kith_source_evidence *evidence) {
    static const char *const NAMES[] = {"features alone", "links alone", "both"};
    const bool compared = evidence->sources[KITH_BOTH].measured;
    fprintf(text, "\nBy %d-fold cross-validation on %d labels, with 95%% intervals:\n",
            evidence->folds, evidence->labels);
    fprintf(text, "%18s%-24s%s\n", "", "AUC",
            compared ? "accuracy          AUC that both add" : "accuracy");
    for (int32_t s = 0; s < KITH_SOURCE_COUNT; s++) {
        const kith_source_figures *source = &evidence->sources[s];
        const kith_interval auc = source->auc, right = source->accuracy, gain = source->gain;
        if (!source->measured) continue;
        const int width =
            fprintf(text, "  %-16s%.3f (%.3f to %.3f)  %.0f%% (%.0f to %.0f)", NAMES[s], auc.value,
                    auc.low, auc.high, 100 * right.value, 100 * right.low, 100 * right.high);
        if (compared && s != KITH_BOTH)
            fprintf(text, "%*s%+.3f (%+.3f to %+.3f)", 60 - width, "", gain.value, gain.low,
                    gain.high);
        fputc('\n', text);
    }
    fprintf(text, "  %-16s%-24s%.0f%%\n", "guessing", "0.5", 100 * evidence->commonest);
}

static kith_status run_stages(kith_run *run, advice_state *state) {
    KITH_TRY(check_request(run));
    KITH_TRY(kith_load_cohort(run, false, &state->cohort));
    kith_describe_cohort(run, &state->cohort);
    KITH_TRY(kith_prepare_basis(run, &state->cohort, true, &state->basis));
    kith_describe_basis(run, &state->basis, NULL);
    kith_source_evidence evidence;
    KITH_TRY(kith_try_sources(run, &state->cohort, &state->basis, &evidence));
    KITH_TRY(record(run, &evidence));
    if (evidence.folds) print_table(run->text, &evidence);
    kith_give_verdict(run, &evidence);
    if (state->cohort.splits) kith_remark(run, "only the labels of train and val rows were used");
    return KITH_OK;
}

kith_status kith_run_advise(kith_run *run) {
    advice_state state = {0};
    const kith_status status = run_stages(run, &state);
    kith_store_free(&state.basis.state);
    kith_cohort_free(&state.cohort);
    return status;
}
