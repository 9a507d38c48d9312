/* The map of the cohort, on which each dot is a group of similar patients. */
#include <math.h>

#include "jobs/report/sections.h"

enum { FEWEST_GROUPS = 4 };

static void colour_by_risk(const kith_report *report, const double *means, double *values,
                           kith_map *map) {
    double highest = 0.02;
    for (int32_t g = 0; g < map->layout->count; g++) {
        values[g] = 100 * means[2 * g + 1];
        highest = fmax(highest, values[g]);
    }
    const double step = highest > 20 ? 10 : highest > 2 ? 2 : 0.2;
    map->title = report->cohort->replayed ? "The new patients, by risk" : "The cohort, by risk";
    map->scale = (kith_colour_scale){"Mean risk (%)", fmin(ceil(highest / step) * step, 100)};
}

/* The classes that lead in most groups have colours. */
static void colour_by_class(const kith_report *report, const double *means, double *values,
                            kith_map *map) {
    const kith_cohort *cohort = report->cohort;
    kith_arena *arena = &report->run->arena;
    int32_t *likeliest = KITH_NEW(arena, int32_t, map->layout->count);
    int32_t *dots = KITH_NEW(arena, int32_t, cohort->class_count);
    bool *shown = KITH_NEW(arena, bool, cohort->class_count);
    if (arena->failed) return;
    map->title = "The patients, by likeliest class";
    for (int32_t g = 0; g < map->layout->count; g++, means += cohort->class_count) {
        for (int32_t k = 0; k < cohort->class_count; k++)
            if (means[k] > means[likeliest[g]]) likeliest[g] = k;
        dots[likeliest[g]]++;
        values[g] = -1;
    }
    if (kith_choose_shown(cohort->class_count, dots, 1, KITH_MAP_KINDS, shown))
        map->title = "The patients, by likeliest class (grey: any other)";
    for (int32_t k = 0; k < cohort->class_count; k++) {
        if (!shown[k]) continue;
        for (int32_t g = 0; g < map->layout->count; g++)
            if (likeliest[g] == k) values[g] = map->kind_count;
        map->kinds[map->kind_count++] = cohort->class_names[k];
    }
}

/* Groups x classes. */
static double *mean_risks(const kith_report *report, const kith_group_layout *layout) {
    const int64_t classes = report->cohort->class_count;
    double *means = KITH_NEW(&report->run->arena, double, layout->count *classes);
    int32_t *sizes = KITH_NEW(&report->run->arena, int32_t, layout->count);
    if (report->run->arena.failed) return NULL;
    for (int32_t row = 0; row < report->cohort->rows; row++) sizes[layout->groups[row]]++;
    for (int32_t row = 0; row < report->cohort->rows; row++)
        for (int64_t k = 0, g = layout->groups[row]; k < classes; k++)
            means[g * classes + k] +=
                report->results->predictions.risks[row * classes + k] / sizes[g];
    return means;
}

static const char *axis_title(const kith_report *report, const kith_group_layout *layout,
                              int32_t axis) {
    const kith_cohort *cohort = report->cohort;
    const kith_cohort_column *column =
        &cohort->columns[cohort->feature_columns[layout->leading[axis]]];
    return kith_arena_format(&report->run->arena, "Component %d, led by %s%s", axis + 1,
                             column->type == KITH_TYPE_NUMBER ? "higher " : "",
                             kith_label_of(column));
}

void kith_report_map(kith_report *report) {
    const kith_results *results = report->results;
    const kith_cohort *cohort = report->cohort;
    kith_arena *arena = &report->run->arena;
    if (cohort->rows < FEWEST_GROUPS * report->least || cohort->features.columns < 2) return;
    const kith_csr graph = cohort->replayed ? (kith_csr){0}
                                            : kith_graph_in_use(&results->predictor.basis,
                                                                &results->predictor.prepared);
    kith_group_layout *layout = KITH_NEW(arena, kith_group_layout, 1);
    kith_map *map = KITH_NEW(arena, kith_map, 1);
    if (arena->failed) return;
    *layout = kith_lay_out_groups(&results->placement.features, &graph, report->least, arena);
    double *values = KITH_NEW(arena, double, layout->count);
    const double *means = mean_risks(report, layout);
    if (!means) return;
    *map = (kith_map){
        .subtitle = kith_arena_format(arena, "Each dot is a group of %d or more similar patients.",
                                      cohort->rows / layout->count),
        .x_title = axis_title(report, layout, 0),
        .y_title = axis_title(report, layout, 1),
        .layout = layout,
        .values = values};
    if (arena->failed) return;
    (cohort->has_positive ? colour_by_risk : colour_by_class)(report, means, values, map);
    if (arena->failed) return;
    kith_page_add(&report->page, KITH_HEADING, "A map of the patients");
    kith_add_picture(report, (kith_picture){"map.svg", .map = map});
    kith_page_more(&report->page,
                   "The axes are the two directions in which the patients' values differ most; no "
                   "diagnosis has a part in them. Lines join %s.",
                   graph.rows ? "the groups that share most links in the patient graph"
                              : "each group to its nearest");
}
