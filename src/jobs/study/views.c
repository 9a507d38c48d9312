#include "jobs/study/views.h"

#include <math.h>
#include <stdlib.h>

enum { LEVEL_CURVE_LABELS = 10 };

/* The standings along one of the grid's two lists, with the other held at one place. */
typedef struct {
    const kith_study_grid *grid;
    kith_standing *standings;
    bool by_level;
    int32_t held;
} slice;

static const kith_counts *steps_of(const slice *s) {
    return s->by_level ? kith_levels(s->grid) : &s->grid->sizes;
}

static double step_value(const slice *s, int32_t step) {
    return s->grid->attacked ? kith_attack_ratio(s->grid, step) : steps_of(s)->items[step];
}

typedef struct {
    const char *in_title, *corner, *axis;
} step_names;

static step_names name_steps(const slice *s) {
    if (s->grid->attacked)
        return (step_names){"false edges", "false edges per true one",
                            "False edges added for each true one"};
    if (s->by_level) return (step_names){"depth", "layers", "Layers"};
    return (step_names){"number of labels", "labels per class", "Training labels per class"};
}

static const char *metric_of(const kith_study_grid *grid) {
    return grid->attacked ? "accuracy" : "AUC";
}

/* A model without layers is the same at every depth. */
static bool is_flat(const slice *s, const kith_model *model) {
    return s->by_level && !s->grid->attacked && !model->has_layers;
}

static const kith_standing *standing_in(const slice *s, int32_t model, int32_t step) {
    return kith_standing_at(s->grid, s->standings, s->by_level ? step : s->held,
                            s->by_level ? s->held : step, model);
}

/* " at 10 labels per class", " at 4 layers", or nothing. */
static const char *condition_of(const slice *s, kith_arena *arena) {
    const int32_t held = (s->by_level ? s->grid->sizes : s->grid->depths).items[s->held];
    const char *words =
        held ? kith_arena_format(arena, " at %d %s%s%s", held, s->by_level ? "label" : "layer",
                                 kith_plural(held), s->by_level ? " per class" : "")
             : NULL;
    return words ? words : "";
}

static const char *validation_of(const kith_study_grid *grid, kith_arena *arena) {
    const char *words =
        grid->val_rows
            ? kith_arena_format(arena, " Each run also used %d validation labels.", grid->val_rows)
            : NULL;
    return words ? words : "";
}

static const char *caption_of(const slice *s, bool gaps, kith_arena *arena) {
    const kith_study_grid *grid = s->grid;
    if (gaps)
        return kith_arena_format(
            arena,
            "Difference from the best model on the same splits%s, in points of %s, plus or minus "
            "half its 95%% interval. The intervals reflect the choice of labels in this cohort, "
            "not a new cohort.",
            condition_of(s, arena), metric_of(grid));
    return kith_arena_format(
        arena, "Test %s in percent%s: mean and standard error of %d repeat%s, on %d test rows.%s",
        metric_of(grid), condition_of(s, arena), grid->repeats, kith_plural(grid->repeats),
        grid->test_rows, validation_of(grid, arena));
}

static kith_figure figure_of(const slice *s, int32_t model, int32_t step, bool gaps) {
    const kith_standing *standing = standing_in(s, model, step);
    const bool best = standing->best == model && s->grid->model_count > 1;
    if (gaps)
        return (kith_figure){100 * standing->gap.mean, 100 * standing->gap.margin,
                             .word = best ? "best" : NULL};
    return (kith_figure){100 * standing->score.mean, 100 * standing->score.standard_error,
                         .strong = best};
}

static kith_figure_table tabulate(const slice *s, bool gaps, kith_arena *arena) {
    const int32_t rows = s->grid->model_count, columns = steps_of(s)->count;
    const kith_figure_table table = {.caption = caption_of(s, gaps, arena),
                                     .corner = name_steps(s).corner,
                                     .rows = rows,
                                     .columns = columns,
                                     .row_names = KITH_NEW(arena, const char *, rows),
                                     .column_names = KITH_NEW(arena, const char *, columns),
                                     .figures =
                                         KITH_NEW(arena, kith_figure, (int64_t)rows * columns)};
    if (arena->failed) return table;
    for (int32_t c = 0; c < columns; c++)
        table.column_names[c] = kith_arena_format(arena, "%.7g", step_value(s, c));
    for (int32_t m = 0; m < rows; m++) {
        const kith_model *model = s->grid->models[m];
        table.row_names[m] = is_flat(s, model)
                                 ? kith_arena_format(arena, "%s (no layers)", model->name)
                                 : model->name;
        for (int32_t c = 0; c < columns; c++)
            table.figures[(int64_t)m * columns + c] = figure_of(s, m, c, gaps);
    }
    return table;
}

static void add_tables(const kith_study_grid *grid, kith_standing *standings, kith_arena *arena,
                       kith_study_findings *found) {
    const bool by_level = grid->attacked || grid->depths.count > 1;
    const int32_t slices = by_level ? grid->sizes.count : 1;
    found->tables = KITH_NEW(arena, kith_figure_table, 2 * slices);
    for (int32_t held = 0; found->tables && held < slices; held++) {
        const slice s = {grid, standings, by_level, held};
        found->tables[found->table_count++] = tabulate(&s, false, arena);
        if (grid->model_count > 1) found->tables[found->table_count++] = tabulate(&s, true, arena);
    }
}

static int32_t nearest_place(const kith_counts *counts, int32_t wanted) {
    int32_t nearest = 0;
    for (int32_t i = 1; i < counts->count; i++)
        if (abs(counts->items[i] - wanted) < abs(counts->items[nearest] - wanted)) nearest = i;
    return nearest;
}

static kith_chart chart_study(const kith_study_grid *grid, kith_standing *standings, bool by_level,
                              kith_arena *arena) {
    const slice s = {grid, standings, by_level,
                     by_level ? nearest_place(&grid->sizes, LEVEL_CURVE_LABELS) : 0};
    const int32_t steps = steps_of(&s)->count;
    double *ticks = KITH_NEW(arena, double, steps);
    kith_series *series = KITH_NEW(arena, kith_series, grid->model_count);
    kith_point *points = KITH_NEW(arena, kith_point, (int64_t)grid->model_count * steps);
    if (arena->failed) return (kith_chart){0};
    for (int32_t step = 0; step < steps; step++) ticks[step] = step_value(&s, step);
    for (int32_t m = 0; m < grid->model_count; m++, points += steps) {
        const kith_model *model = grid->models[m];
        series[m] = (kith_series){model->name, steps, points, is_flat(&s, model)};
        for (int32_t step = 0; step < steps; step++) {
            const kith_estimate *score = &standing_in(&s, m, step)->score;
            const double margin = 100 * score->standard_error;
            points[step] = (kith_point){ticks[step], 100 * score->mean, margin, margin};
        }
    }
    return (kith_chart){
        .title = kith_arena_format(arena, "Test %s by %s%s", metric_of(grid),
                                   name_steps(&s).in_title, condition_of(&s, arena)),
        .subtitle =
            kith_arena_format(arena, "Mean and standard error of %d repeat%s.%s", grid->repeats,
                              kith_plural(grid->repeats), validation_of(grid, arena)),
        .x = {name_steps(&s).axis, !by_level, steps, ticks},
        .y = {.title = grid->attacked ? "Accuracy (%)" : "AUC (%)"},
        .series_count = grid->model_count,
        .series = series};
}

/* Over all depths, or under the heaviest attack. Its level goes to `level`. */
static kith_study_mark best_at(const kith_study_grid *grid, kith_standing *standings, int32_t size,
                               int32_t *level) {
    kith_study_mark best = {.labels_per_class = grid->sizes.items[size], .score = -1};
    for (int32_t d = grid->attacks.count - 1; d < kith_levels(grid)->count; d++) {
        const int32_t model = kith_standing_at(grid, standings, d, size, 0)->best;
        const double score = kith_standing_at(grid, standings, d, size, model)->score.mean;
        if (score <= best.score) continue;
        best.model = grid->models[model]->name;
        best.layers = grid->models[model]->has_layers ? kith_depth_at(grid, d) : 0;
        best.score = score;
        *level = d;
    }
    return best;
}

kith_study_findings kith_sum_up_study(const kith_study_grid *grid, kith_standing *standings,
                                      kith_arena *arena) {
    const int32_t most = grid->sizes.count - 1;
    int32_t level = 0;
    kith_study_findings found = {grid->repeats, grid->test_rows, grid->val_rows,
                                 .rivals = KITH_NEW(arena, const char *, grid->model_count)};
    found.attacked = grid->attacked;
    found.heaviest_attack = kith_attack_ratio(grid, grid->attacks.count - 1);
    found.best_with_fewest = best_at(grid, standings, 0, &level);
    found.best_with_most = best_at(grid, standings, most, &level);
    for (int32_t m = 0; found.rivals && m < grid->model_count; m++) {
        const kith_standing *standing = kith_standing_at(grid, standings, level, most, m);
        if (m != standing->best && !(standing->gap.mean + standing->gap.margin < 0))
            found.rivals[found.rival_count++] = grid->models[m]->name;
    }
    add_tables(grid, standings, arena, &found);
    found.charts[found.chart_count++] = chart_study(grid, standings, grid->attacked, arena);
    if (grid->depths.count > 1)
        found.charts[found.chart_count++] = chart_study(grid, standings, true, arena);
    return found;
}
