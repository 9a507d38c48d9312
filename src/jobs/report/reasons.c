/* What drives the predictions, across the cohort and in groups of patients. */
#include <math.h>

#include "jobs/explain/groups.h"
#include "jobs/report/sections.h"

enum { COLUMNS_RANKED = 12, LEADING_NAMED = 3 };

/* A weaker correlation of a value with its effect is given no direction. */
static const double CLEAR_TREND = 0.3;

/* The correlation of one feature with the effect of its column. */
static double trend_of(const kith_results *results, int32_t c) {
    const kith_explanations *reasons = &results->explanations;
    double x = 0, y = 0, xx = 0, yy = 0, xy = 0;
    for (int32_t i = 0; i < reasons->count; i++) {
        const double value =
            kith_row(&results->placement.features, reasons->rows[i])[reasons->columns.firsts[c]];
        const double effect = kith_row(&reasons->values, i)[c];
        x += value;
        y += effect;
        xx += value * value;
        yy += effect * effect;
        xy += value * effect;
    }
    const double n = reasons->count;
    return (xy - x * y / n) / sqrt((xx - x * x / n) * (yy - y * y / n));
}

/* The category with the highest mean effect, of those that are not a few patients'. */
static const char *worst_category(const kith_report *report, int32_t c) {
    const kith_explanations *reasons = &report->results->explanations;
    const kith_cohort_column *column = kith_explained_column(report->results, c);
    double *sums = KITH_NEW(&report->run->arena, double, column->category_count);
    int32_t *sizes = KITH_NEW(&report->run->arena, int32_t, column->category_count), worst = -1;
    if (report->run->arena.failed) return NULL;
    for (int32_t i = 0; i < reasons->count; i++) {
        const float place =
            kith_column_value(column, kith_row(&report->cohort->features, reasons->rows[i]));
        if (isnan(place)) continue;
        sums[(int32_t)place] += kith_row(&reasons->values, i)[c];
        sizes[(int32_t)place]++;
    }
    for (int32_t k = 0; k < column->category_count; k++)
        if (sizes[k] >= report->least && sums[k] > 0 &&
            (worst < 0 || sums[k] / sizes[k] > sums[worst] / sizes[worst]))
            worst = k;
    return worst < 0 ? NULL : column->categories[worst];
}

static void add_direction(kith_report *report, int32_t c) {
    if (kith_explained_column(report->results, c)->feature_count == 0) {
        kith_page_add(&report->page, KITH_TEXT_CELL, "its place in the graph");
        return;
    }
    const bool numeric = kith_explained_column(report->results, c)->type == KITH_TYPE_NUMBER;
    const char *category = numeric ? NULL : worst_category(report, c);
    const double trend = numeric ? trend_of(report->results, c) : 0;
    if (category)
        kith_page_add(&report->page, KITH_TEXT_CELL, "‘%.60s’", category);
    else
        kith_page_add(&report->page, KITH_TEXT_CELL, "%s",
                      trend > CLEAR_TREND    ? "higher values"
                      : trend < -CLEAR_TREND ? "lower values"
                                             : "no one direction");
}

static void add_ranking(kith_report *report) {
    const kith_results *results = report->results;
    const double *importance = results->population.importance;
    kith_page *page = &report->page;
    const bool masks = results->explanations.method == KITH_GNNEXPLAINER;
    const bool directed = !masks && report->cohort->has_positive;
    int32_t ranked[COLUMNS_RANKED];
    const int32_t count =
        kith_leading(results->explanations.columns.count, importance, COLUMNS_RANKED, ranked);
    if (masks)
        kith_page_add(page, KITH_PARAGRAPH,
                      "For each patient, GNNExplainer gives each column a mask "
                      "from 0 to 1: how much the prediction needs it.");
    else
        kith_page_add(
            page, KITH_PARAGRAPH,
            "Each column pushes each patient's %s up or down. Its effect is in log-odds, where "
            "0.69 doubles the odds, and includes anything that comes through similar patients.",
            directed ? "risk" : "probability of the predicted class");
    kith_page_more(page, " These are the model's reasons, and no proof of cause.");
    kith_page_add(page, KITH_CORNER, "Column");
    kith_page_add(page, KITH_NUMBER_HEAD, masks ? "Mean mask" : "Mean size of the effect");
    if (directed) kith_page_add(page, KITH_TEXT_HEAD, "What raises the risk");
    for (int32_t i = 0; i < count; i++) {
        const kith_cohort_column *column = kith_explained_column(results, ranked[i]);
        kith_page_add(page, KITH_ROW_HEAD, "%s", "");
        kith_name_column(page, column->name, column->description);
        kith_page_add(page, KITH_NUMBER_CELL, "%s", "");
        kith_page_bar(page, importance[ranked[i]] / fmax(importance[ranked[0]], 1e-9));
        kith_page_more(page, "%.2f", importance[ranked[i]]);
        if (directed) add_direction(report, ranked[i]);
    }
}

/* The diagnosed patients are often balanced where the cohort is not. */
static double observed_rate(const kith_report *report, const kith_patient_group *group) {
    const double *prevalence = report->results->judged.examples.count
                                   ? report->results->judged.prevalence
                                   : report->results->predictor.calibration.prevalence;
    const double cases = group->cases * prevalence[1] / report->class_sizes[1];
    return cases /
           (cases + (group->labelled - group->cases) * prevalence[0] / report->class_sizes[0]);
}

static void add_group(kith_report *report, int32_t number, bool with_rate, bool rate_shown) {
    const kith_results *results = report->results;
    const kith_patient_group *group = &results->population.groups[number];
    kith_page *page = &report->page;
    kith_page_add(page, KITH_ROW_HEAD, "Group %d", number + 1);
    const char *class = kith_class_of_group(results, number);
    if (class) kith_page_more(page, " <small>predicted ‘%.60s’</small>", class);
    kith_page_add(page, KITH_NUMBER_CELL, "%d", group->size);
    kith_add_percent(page, (kith_interval){group->mean_risk, NAN, NAN});
    if (with_rate)
        kith_add_percent(
            page, (kith_interval){rate_shown ? observed_rate(report, group) : NAN, NAN, NAN});
    kith_page_add(page, KITH_TEXT_CELL, "%s", "");
    for (int32_t i = 0; i < kith_min(group->leading_count, LEADING_NAMED); i++)
        kith_page_more(page,
                       results->explanations.method == KITH_SHAPLEY ? "%s%.60s <small>%+.2f</small>"
                                                                    : "%s%.60s <small>%.2f</small>",
                       i ? ", " : "",
                       kith_label_of(kith_explained_column(results, group->leading[i])),
                       group->means[group->leading[i]]);
}

static void add_groups(kith_report *report) {
    const kith_population_view *view = &report->results->population;
    const int32_t count = view->patients.group_count;
    kith_page *page = &report->page;
    int32_t *sizes = KITH_NEW(&report->run->arena, int32_t, count);
    bool *shown = KITH_NEW(&report->run->arena, bool, count);
    bool *rates_shown = KITH_NEW(&report->run->arena, bool, count);
    if (report->run->arena.failed) return;
    for (int32_t g = 0; g < count; g++) sizes[g] = view->groups[g].size;
    const int32_t rest = kith_choose_shown(count, sizes, report->least, count, shown);
    if (rest == view->size) return;
    for (int32_t g = 0; g < count; g++) sizes[g] = view->groups[g].labelled;
    kith_choose_shown(count, sizes, report->least, count, rates_shown);
    const bool has_positive = report->cohort->has_positive;
    const bool with_rate =
        has_positive && !view->correct_only && report->class_shown[0] && report->class_shown[1];
    kith_page_add(page, KITH_CORNER, "Group");
    kith_page_add(page, KITH_NUMBER_HEAD, "Patients");
    kith_page_add(page, KITH_NUMBER_HEAD,
                  has_positive ? "Mean risk"
                               : "Mean probability<small>of the predicted class</small>");
    if (with_rate) kith_page_add(page, KITH_NUMBER_HEAD, "Observed rate");
    kith_page_add(page, KITH_TEXT_HEAD, "Leading reasons");
    for (int32_t g = 0; g < count; g++)
        if (shown[g]) add_group(report, g, with_rate, rates_shown[g]);
    if (rest) {
        kith_page_add(page, KITH_ROW_HEAD, "<i>all others</i>");
        kith_page_add(page, KITH_NUMBER_CELL, "%d", rest);
    }
    kith_page_add(page, KITH_ASIDE,
                  "Clustering always yields groups: it is no evidence that they are distinct.");
    if (with_rate)
        kith_page_more(
            page, " The observed rate is among the diagnosed, weighted to the prevalence.%s",
            report->cohort->replayed ? ""
                                     : " The model has seen those diagnoses, so it is no test.");
}

void kith_report_reasons(kith_report *report) {
    if (report->results->population.size < report->least) return;
    kith_page_add(&report->page, KITH_HEADING, "What the predictions rest on");
    add_ranking(report);
    const kith_heatmap *heatmap =
        kith_population_heatmap(report->run, report->results, report->least);
    if (!heatmap) return;
    kith_page_add(&report->page, KITH_SUBHEADING, "Groups of patients with like reasons");
    add_groups(report);
    kith_add_picture(report, (kith_picture){"heatmap.svg", .heatmap = heatmap});
    kith_page_more(&report->page,
                   "Each cell is a mean over neighbouring patients; values past the key's ends "
                   "have their colour. The trees are Ward's clustering: "
                   "the later two branches join, the more they differ. Numbers mark the groups of "
                   "patients, and letters the groups of columns.");
}
