#include "jobs/report/curves.h"

#include <math.h>
#include <string.h>

#include "base/sort.h"

enum { MOST_ROC_BANDS = 60, CALIBRATION_BANDS = 10, TREAT_ALL_POINTS = 30 };
static const double HIGHEST_THRESHOLD = 0.8;

static const kith_point DIAGONAL[] = {{0, 0}, {100, 100}};

/* A chart that is being filled. */
typedef struct {
    kith_chart chart;
    kith_series series[KITH_CLASSES_SHOWN + 2];
} figure;

static figure *new_figure(kith_report *report, const char *title, const char *subtitle,
                          const char *x, const char *y) {
    figure *made = KITH_NEW(&report->run->arena, figure, 1);
    if (made) made->chart = (kith_chart){title, subtitle, {x}, {y}, 0, made->series, true};
    return made;
}

static void add_series(figure *to, kith_series series) {
    if (series.count > 0) to->series[to->chart.series_count++] = series;
}

static kith_band whole_of(kith_bands bands) {
    kith_band all = {0};
    for (int32_t i = 0; i < bands.count; i++) all = kith_joined(all, bands.items[i]);
    return all;
}

static kith_series trace_roc(const char *name, kith_bands bands, kith_arena *arena) {
    kith_point *points = KITH_NEW(arena, kith_point, bands.count + 1);
    const kith_band all = whole_of(bands);
    kith_band above = {0};
    for (int32_t i = 0; points && i < bands.count; i++) {
        above = kith_joined(above, bands.items[i]);
        points[i + 1] = (kith_point){100 * above.other_weight / all.other_weight,
                                     100 * above.case_weight / all.case_weight};
    }
    return (kith_series){name, bands.count + 1, points, .bare = true};
}

static int32_t band_size(const kith_report *report) {
    return (int32_t)kith_max(report->least,
                             report->results->judged.examples.count / MOST_ROC_BANDS);
}

kith_bands kith_curve_bands(const kith_report *report, const kith_question *question) {
    return kith_cut_bands(question, band_size(report), report->results->predictions.threshold,
                          &report->run->arena);
}

/* The judged rows that have the clinic's score, from the worst score down; each word's item is an
 * example. If only a few lack it, more are left out with them, so that the two curves together tell
 * nothing of those few. */
static int32_t rank_by_score(const kith_report *report, bool rises, uint64_t *words) {
    const kith_examples *examples = &report->results->judged.examples;
    int32_t count = 0;
    for (int32_t i = 0; i < examples->count; i++) {
        const float score = (float)kith_judged_cohort(report->results)->compared[examples->rows[i]];
        if (!isnan(score)) words[count++] = kith_keyed(rises ? -score : score, (uint32_t)i);
    }
    if (count < examples->count) count = (int32_t)kith_min(count, examples->count - report->least);
    kith_sort_keyed(count, words, words + examples->count);
    return count;
}

static void trace_score(figure *roc, const kith_report *report, const kith_question *question) {
    const json_t *facts = json_object_get(report->run->summary, "comparison");
    if (!facts) return;
    kith_arena *arena = &report->run->arena;
    const int32_t examples = question->judged->examples.count, least = band_size(report);
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * (int64_t)examples);
    kith_bands bands = {1, KITH_NEW(arena, kith_band, examples / least + 1)};
    const char *column = json_string_value(json_object_get(facts, "column"));
    if (!column) return;
    const char *name = kith_arena_format(
        arena, "%.*s, AUC %.2f", (int)kith_valid_length(column, strnlen(column, 24)), column,
        kith_recorded_figure(report, "comparison", "its_auc").value);
    if (arena->failed) return;
    const int32_t count =
        rank_by_score(report, json_is_true(json_object_get(facts, "risk_rises_with_it")), words);
    for (int32_t i = 0; i < count; i++) {
        bands.count += bands.items[bands.count - 1].size >= least && count - i >= least &&
                       words[i] >> 32 != words[i - 1] >> 32;
        kith_add_to_band(question, kith_item_of(words[i]), &bands.items[bands.count - 1]);
    }
    const kith_band all = whole_of(bands);
    if (all.cases > 0 && all.cases < all.size) add_series(roc, trace_roc(name, bands, arena));
}

static kith_series trace_calibration(const char *name, const kith_question *question,
                                     kith_bands bands, bool with_intervals, kith_arena *arena) {
    kith_point *points = KITH_NEW(arena, kith_point, bands.count);
    for (int32_t i = 0; points && i < bands.count; i++) {
        const kith_interval rate = kith_observed_rate(question, bands.items[i]);
        const double reach = with_intervals ? 100 : 0;
        points[i] = (kith_point){100 * kith_mean_risk(bands.items[i]), 100 * rate.value,
                                 reach * (rate.value - rate.low), reach * (rate.high - rate.value)};
    }
    return (kith_series){name, bands.count, points};
}

/* The line for acting on everyone ends soon after it falls below that for no one. */
static void trace_decisions(figure *to, kith_bands bands, kith_arena *arena) {
    kith_point *model = KITH_NEW(arena, kith_point, bands.count);
    kith_point *everyone = KITH_NEW(arena, kith_point, TREAT_ALL_POINTS);
    kith_point *no_one = KITH_NEW(arena, kith_point, 2);
    if (arena->failed) return;
    const kith_band all = whole_of(bands);
    kith_band above = {0};
    int32_t count = 0;
    for (int32_t i = 0; i < bands.count; i++) {
        above = kith_joined(above, bands.items[i]);
        if (above.cut <= HIGHEST_THRESHOLD)
            model[count++] =
                (kith_point){100 * above.cut, 100 * kith_net_benefit(above, all, above.cut)};
    }
    const double prevalence = kith_net_benefit(all, all, 0);
    const double last = 1.1 * prevalence / (1 + 0.1 * prevalence);
    for (int32_t i = 0; i < TREAT_ALL_POINTS; i++) {
        const double threshold = last * i / (TREAT_ALL_POINTS - 1);
        everyone[i] = (kith_point){100 * threshold, 100 * kith_net_benefit(all, all, threshold)};
    }
    no_one[1].x = fmax(model[0].x, 100 * last);
    add_series(to, (kith_series){"Act on the risks", count, model, .bare = true});
    add_series(to, (kith_series){"Act on everyone", TREAT_ALL_POINTS, everyone, .bare = true});
    add_series(to, (kith_series){"Act on no one", 2, no_one, .guide = true});
}

/* Where all risks are low, the whole square would leave the points in one corner of it. */
static void add_perfect_line(figure *calibration, kith_arena *arena) {
    kith_point *ends = KITH_NEW(arena, kith_point, 2);
    if (!ends) return;
    double reach = 0;
    for (int32_t s = 0; s < calibration->chart.series_count; s++)
        for (int32_t p = 0; p < calibration->series[s].count; p++) {
            const kith_point *point = &calibration->series[s].points[p];
            reach = fmax(reach, fmax(point->x, point->y + point->above));
        }
    ends[1].x = ends[1].y = reach > 50 ? 100 : reach;
    add_series(calibration, (kith_series){"Perfect", 2, ends, .guide = true});
}

static void add_figures(kith_report *report, figure *roc, figure *calibration, figure *decisions) {
    kith_page *page = &report->page;
    const bool has_positive = report->cohort->has_positive;
    add_series(roc, (kith_series){"Guessing", 2, DIAGONAL, .guide = true});
    add_perfect_line(calibration, &report->run->arena);
    kith_add_picture(report, (kith_picture){"roc.svg", &roc->chart});
    kith_page_more(page,
                   "The nearer the top left corner, the better. Each segment pools %d patients or "
                   "more.",
                   report->least);
    kith_add_picture(report, (kith_picture){"calibration.svg", &calibration->chart});
    kith_page_more(page, "On the diagonal, a risk can be taken at its word.%s",
                   has_positive ? " The bars are 95% intervals." : "");
    if (!has_positive) return;
    kith_add_picture(report, (kith_picture){"decision_curve.svg", &decisions->chart});
    kith_page_more(page, "The risks help where their line is the highest. A threshold of 20%% "
                         "means that one case found is worth four false alarms.");
}

void kith_add_curves(kith_report *report, int32_t count, const kith_question *questions) {
    kith_arena *arena = &report->run->arena;
    const bool has_positive = report->cohort->has_positive;
    const int32_t examples = questions->judged->examples.count;
    const char *source = questions->judged->folds ? "Cross-validated" : "Held-out";
    const char *subtitle = kith_arena_format(arena, "%s risks of %d %s", source, examples,
                                             report->page.of_nodes ? "nodes" : "patients");
    figure *roc =
        new_figure(report, "ROC curve", subtitle, "100 − specificity (%)", "Sensitivity (%)");
    figure *calibration =
        new_figure(report, "Calibration", subtitle, "Predicted risk (%)", "Observed rate (%)");
    figure *decisions = new_figure(report, "Decision curve", subtitle, "Threshold (%)",
                                   "Net benefit (cases per 100)");
    const int32_t least = band_size(report);
    const char *scored =
        kith_arena_format(arena, "This model, AUC %.2f", report->results->performance.auc.value);
    for (int32_t q = 0; q < count; q++) {
        const kith_question *question = &questions[q];
        const char *name =
            has_positive ? "This model" : report->cohort->class_names[question->positive];
        kith_bands bands = kith_curve_bands(report, question);
        if (arena->failed) return;
        add_series(roc, trace_roc(has_positive ? scored : name, bands, arena));
        trace_score(roc, report, question);
        if (has_positive) trace_decisions(decisions, bands, arena);
        kith_widen_bands(&bands, (int32_t)kith_max(fmin(2.0 * least, examples / 3.0),
                                                   examples / (CALIBRATION_BANDS + 1)));
        add_series(calibration, trace_calibration(name, question, bands, has_positive, arena));
    }
    if (!arena->failed) add_figures(report, roc, calibration, decisions);
}
