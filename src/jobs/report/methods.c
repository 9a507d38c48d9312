/* A methods paragraph that can be pasted into a paper, and the command that was run. */
#include <string.h>

#include "jobs/command_line.h"
#include "jobs/report/sections.h"
#include "kernels/cpu.h"

enum { MOST_ARGUMENTS = 200 };

static void tell_of_search(kith_report *report) {
    const json_t *search = json_object_get(report->run->summary, "search");
    const json_t *donors = json_object_get(search, "imputation_recall");
    const json_t *neighbors = json_object_get(search, "graph_recall");
    if (!donors && !neighbors) return;
    kith_page *page = &report->page;
    kith_page_more(page,
                   " Similar patients were found by an approximate search, whose recall in a "
                   "random sample%s was",
                   report->cohort->replayed ? " of the fitted cohort" : "");
    if (donors)
        kith_page_more(page, " %.2f for the missing values%s", json_number_value(donors),
                       neighbors ? " and" : "");
    if (neighbors) kith_page_more(page, " %.2f for the links", json_number_value(neighbors));
    kith_page_more(page, ".");
}

static void tell_of_features(kith_report *report) {
    const kith_cohort *cohort = report->cohort;
    kith_page *page = &report->page;
    if (cohort->documents.column) {
        kith_page_more(page, " The texts were cut into lower-case words, and words in only one "
                             "text or in all were left out.");
        if (report->results && report->results->predictor.model->reads_words_alone)
            kith_page_more(page, " The words were weighted by TF-IDF.");
        else
            kith_page_more(page,
                           " Texts were linked to their words by TF-IDF, and words to each "
                           "other by five times their pointwise mutual information in windows "
                           "of 20, if that was over 2 (after Yao, Mao and Luo 2019).");
    } else if (cohort->featureless) {
        kith_page_more(page, " There were no features.");
    } else if (cohort->sparse.columns) {
        kith_page_more(
            page,
            " Each patient's sparse features were divided by the sum of their absolute values.");
    } else {
        if (json_integer_value(json_object_get(report->run->summary, "missing_cells")))
            kith_page_more(page, " Each missing value was replaced by the mean of the 10 most "
                                 "similar patients who had it.");
        kith_page_more(page, " Any categories were coded as indicators, and all columns were "
                             "standardised.");
    }
}

void kith_tell_preparation(kith_report *report) {
    const json_t *graph = json_object_get(report->run->summary, "graph");
    const char *rule = json_string_value(json_object_get(graph, "rule"));
    kith_page *page = &report->page;
    tell_of_features(report);
    tell_of_search(report);
    if (!rule) return;
    if (strcmp(rule, "own") == 0)
        kith_page_more(page, " Patients were linked by a graph that was supplied");
    else if (strcmp(rule, "kernel") == 0)
        kith_page_more(
            page, " Patients were linked by the kernel of Kim, Wang and Choe (2024), with μ = %.4g",
            json_number_value(json_object_get(graph, "mu")));
    else
        kith_page_more(
            page, " Each patient was linked to the %d most similar ones",
            (int32_t)kith_min(report->run->options->neighbors, report->cohort->rows - 1));
    kith_page_more(page, " (mean degree %.1f).",
                   json_number_value(json_object_get(graph, "mean_degree")));
}

static void tell_of_model(kith_report *report) {
    const kith_predictor *predictor = &report->results->predictor;
    const kith_model *model = predictor->model;
    kith_page *page = &report->page;
    if (report->cohort->replayed) {
        kith_page_more(page,
                       " A stored model (‘%s’: %s) was applied without refitting, and the data "
                       "were prepared as those that it was fitted on.",
                       model->name, model->summary);
        tell_of_search(report);
    } else {
        kith_tell_preparation(report);
        kith_page_more(page,
                       " The model ‘%s’ (%s) was fitted to the diagnosed patients, and its scores "
                       "were turned into probabilities by logistic calibration.",
                       model->name, model->summary);
    }
    if (predictor->prevalence_stated)
        kith_page_more(page, " The risks assume a prevalence of %.3g%%, which was given.",
                       100 * predictor->calibration.prevalence[1]);
    else if (report->cohort->replayed)
        kith_page_more(page, " The risks assume the prevalence in the fitted cohort.");
    else
        kith_page_more(page, " The risks assume the prevalence that was %s the cohort.",
                       report->labelled == report->cohort->rows && !report->cohort->splits
                           ? "observed in"
                           : "estimated for");
}

static void tell_of_testing(kith_report *report) {
    const kith_judged_risks *judged = &report->results->judged;
    const json_t *metrics = json_object_get(report->run->summary, "metrics");
    const kith_interval auc = report->results->performance.auc;
    kith_page *page = &report->page;
    if (judged->examples.count == 0) {
        kith_page_more(page, " Performance was not assessed.");
        return;
    }
    const bool grouped = report->run->options->group != NULL;
    if (judged->folds)
        kith_page_more(page,
                       " Performance was assessed in %d diagnosed patients by %d-fold "
                       "cross-validation around the model's tuning and calibration%s.",
                       judged->examples.count,
                       (int)json_integer_value(json_object_get(metrics, "folds")),
                       grouped ? ", with the rows of a group kept in one fold"
                       : report->results->predictor.basis.own_graph
                           ? ""
                           : ", with identical rows kept in one fold");
    else
        kith_page_more(page, " Performance was assessed in %d %s patients.", judged->examples.count,
                       report->cohort->replayed ? "new" : "held-out");
    kith_page_more(page,
                   " The area under the ROC curve%s was %.3f (95%% confidence interval %.3f to "
                   "%.3f, from DeLong's variance). Intervals of proportions are Wilson's.%s",
                   judged->class_count > 2 ? ", as the mean of each class against the rest," : "",
                   auc.value, auc.low, auc.high,
                   grouped ? " All intervals allow for the rows of a group being alike." : "");
    const kith_interval slope = kith_recorded_figure(report, "metrics", "calibration_slope");
    if (!isnan(slope.value))
        kith_page_more(page, " The Brier score was %.3f, and the calibration slope %.2f.",
                       report->results->performance.brier, slope.value);
    const kith_interval lead = kith_recorded_figure(report, "comparison", "difference");
    if (!isnan(lead.value))
        kith_page_more(page, " The paired difference in AUC from %.60s was %+.3f (%+.3f to %+.3f).",
                       report->run->options->compare, lead.value, lead.low, lead.high);
    if (!report->cohort->replayed)
        kith_page_more(page, " The values of held-out patients, but not their diagnoses, took part "
                             "in preparing the data.");
}

static void tell_of_reasons(kith_report *report) {
    const kith_results *results = report->results;
    if (results->explanations.count == 0) return;
    kith_page_more(&report->page,
                   results->explanations.method == KITH_GNNEXPLAINER
                       ? " Predictions were explained by GNNExplainer's feature masks"
                       : " Predictions were explained by additive, Shapley-style "
                         "attributions on the log-odds scale");
    kith_page_more(&report->page,
                   results->population.size
                       ? ", which were clustered by patient and by column with Ward's method."
                       : ".");
}

static void add_argument(kith_report *report, const char *text) {
    enum { LONGEST = 2000 };
    kith_arena *arena = &report->run->arena;
    const size_t length = kith_valid_length(text, strnlen(text, LONGEST));
    if (text[length]) text = kith_arena_format(arena, "%.*s…", (int)length, text);
    kith_page_more(&report->page, " %s", text ? kith_shell_word(arena, text) : "");
}

typedef struct {
    kith_report *report;
    int32_t count;
} shown_options;

/* A path, a sheet's name or a list of ids may name a patient, and gives way to a placeholder. */
static void add_option(void *user, const kith_option_info *option, const char *text) {
    shown_options *shown = user;
    kith_report *report = shown->report;
    if (++shown->count > MOST_ARGUMENTS) return;
    kith_page_more(&report->page, " --%s", option->name);
    if (!text) return;
    if (kith_is_one_of(option->value_name, "DIR|FILE|ID|ID,ID") ||
        strcmp(option->name, "sheet") == 0)
        text = option->value_name;
    add_argument(report,
                 strcmp(option->name, "exclude") == 0 ? kith_shareable_rule(report, text) : text);
}

static void add_options(kith_report *report) {
    shown_options shown = {report};
    kith_visit_given_options(report->run, add_option, &shown);
    if (shown.count > MOST_ARGUMENTS) kith_page_more(&report->page, " …");
}

void kith_report_command(kith_report *report) {
    const kith_run *run = report->run;
    kith_page *page = &report->page;
    if (run->arena.failed) return;
    const bool has_model = report->cohort->replayed;
    kith_page_add(page, KITH_CODE, "kith %s%s TABLE%s",
                  json_string_value(json_object_get(run->summary, "command")),
                  has_model ? " MODEL" : "",
                  run->options->inputs.count > 1 + has_model ? "..." : "");
    add_options(report);
    kith_page_add(page, KITH_ASIDE,
                  "kith " KITH_VERSION
                  ", built by compiler version %s, at CPU level %s, with seed %d. "
                  "Paths, and values that could be a patient's, are left out of the "
                  "command: " KITH_SUMMARY_FILE " has them, with a hash of each input.",
                  __VERSION__, kith_cpu_level_name(), run->options->seed);
}

void kith_report_methods(kith_report *report) {
    kith_page *page = &report->page;
    kith_page_add(page, KITH_HEADING, "Methods");
    kith_page_add(page, KITH_QUOTATION, "The data");
    const int32_t all = report->results->sampled_from, rows = report->cohort->rows;
    if (rows >= report->least) kith_page_more(page, " of %d patients", all ? all : rows);
    kith_page_more(page, " were analysed with kith " KITH_VERSION ".");
    if (all > rows)
        kith_page_more(
            page, " The tables and figures%s describe a random sample of %d.",
            report->results->judged.examples.count ? ", but for those of performance," : "", rows);
    tell_of_model(report);
    tell_of_testing(report);
    tell_of_reasons(report);
    kith_report_command(report);
}
