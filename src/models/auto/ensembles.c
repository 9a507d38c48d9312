/* The candidates that find thresholds and interactions: `boosted` (Friedman 2001) and `forest`, of
 * extremely randomised trees (Geurts, Ernst and Wehenkel 2006). */
#include "base/error.h"
#include "base/monitor.h"
#include "kernels/sigmoid.h"
#include "models/auto/lesson.h"
#include "models/trees/grow.h"

/* More than these add little to one tree. */
enum { MOST_ROWS = 20000, MOST_COLUMNS = 64 };

static int32_t within(double value, int32_t low, int32_t high) {
    return (int32_t)fmin(fmax(round(value), low), high);
}

static kith_status start_grower(const kith_lesson *lesson, const kith_tree_settings *settings,
                                kith_arena *arena, kith_grower *grower, kith_error *error) {
    kith_samples samples = {lesson->raw, lesson->features, lesson->space->knots};
    samples.values.rows = (int32_t)kith_min(lesson->columns, KITH_LEADING_COLUMNS);
    return kith_start_grower(&samples, settings, lesson->key, arena, grower, error);
}

static kith_status grow_tree(kith_grower *grower, int32_t sampled, kith_formula *formula,
                             kith_error *error) {
    kith_grow_tree(grower, sampled);
    kith_node *nodes = kith_add_nodes(&formula->trees, (size_t)grower->node_count);
    if (!nodes) return kith_out_of_memory(error);
    kith_copy_tree(grower, nodes);
    return KITH_OK;
}

kith_status kith_learn_boosted(const kith_lesson *lesson, kith_arena *arena, kith_formula *formula,
                               const kith_monitor *monitor, kith_error *error) {
    const int32_t rows = lesson->rows, sampled = within(0.8 * rows, 1, MOST_ROWS);
    const int32_t rounds = within(4 * sqrt(rows), 30, 150);
    /* The gain is a chi-squared statistic, so a tree grows only as far as the labels bear out. */
    const kith_tree_settings settings = {.most_leaves = within(sqrt(rows) / 2, 4, 31),
                                         .tried_columns = MOST_COLUMNS,
                                         .least_weight = 0.1f,
                                         .least_gain = 7,
                                         .ridge = 0.5f,
                                         .rate = 0.1f};
    kith_grower grower;
    float *log_odds = KITH_NEW(arena, float, lesson->raw.stride);
    float *errors = KITH_NEW(arena, float, rows);
    KITH_TRY(start_grower(lesson, &settings, arena, &grower, error));
    const float start = kith_row(&formula->weights, KITH_CONSTANT)[0] =
        kith_log_odds(lesson->share);
    for (int32_t i = 0; i < rows; i++) log_odds[i] = start;
    for (int32_t round = 0; round < rounds; round++) {
        KITH_TRY(kith_poll(monitor, error));
        kith_sigmoid()->residuals(rows, log_odds, 0, log_odds, lesson->targets, errors);
#pragma omp simd
        for (int32_t i = 0; i < rows; i++)
            grower.efforts[i] = (kith_effort){-errors[i], fabsf(errors[i]) - errors[i] * errors[i]};
        KITH_TRY(grow_tree(&grower, sampled, formula, error));
        kith_trees()->add_tree(grower.nodes, grower.node_count, &lesson->raw, log_odds);
    }
    return KITH_OK;
}

/* The trees average the class's share. A straight line, not a logarithm, takes that to log-odds, so
 * that the formula stays a sum. */
kith_status kith_learn_forest(const kith_lesson *lesson, kith_arena *arena, kith_formula *formula,
                              const kith_monitor *monitor, kith_error *error) {
    static const float log_odds_per_share = 6;
    const int32_t rows = lesson->rows, sampled = within(rows, 1, MOST_ROWS);
    /* A forest counts for little with few labels, and is slow and steady with many. */
    const int32_t trees = within(fmin(rows / 3.0, 1e5 / rows), 40, 120);
    const int32_t leaf = within(sampled / 600.0, 1, sampled);
    const kith_tree_settings settings = {.most_leaves = sampled / leaf + 1,
                                         .tried_columns =
                                             within(2 * sqrt(lesson->columns), 1, KITH_PAD),
                                         .random_cuts = true,
                                         .least_weight = (float)leaf,
                                         .least_gain = 0.1f,
                                         .rate = log_odds_per_share / (float)trees};
    kith_grower grower;
    KITH_TRY(start_grower(lesson, &settings, arena, &grower, error));
    kith_row(&formula->weights, KITH_CONSTANT)[0] = kith_log_odds(lesson->share);
    for (int32_t i = 0; i < rows; i++)
        grower.efforts[i] = (kith_effort){lesson->targets[i] - (float)lesson->share, 1};
    for (int32_t tree = 0; tree < trees; tree++) {
        KITH_TRY(kith_poll(monitor, error));
        KITH_TRY(grow_tree(&grower, sampled, formula, error));
    }
    return KITH_OK;
}
