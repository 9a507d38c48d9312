/* From the population view to a heatmap, for either page. */
#include <math.h>

#include "base/sort.h"
#include "jobs/report/sections.h"

/* Effects fall off quickly, and more rows of them would be blank. Masks do not. */
enum { MOST_EFFECT_ROWS = 50, MOST_MASK_ROWS = 125, MOST_POOLED_COLUMNS = 70 };

/* The share of cells that the colours cover, so that a few extremes do not wash out the rest. */
static const double COVERED = 0.99;

typedef struct {
    int32_t count, *firsts, *sizes, *groups;
} runs;

static runs new_runs(kith_arena *arena, int32_t most) {
    return (runs){0, KITH_NEW(arena, int32_t, most), KITH_NEW(arena, int32_t, most),
                  KITH_NEW(arena, int32_t, most)};
}

static void add_run(runs *to, int32_t first, int32_t size, int32_t group) {
    to->firsts[to->count] = first;
    to->sizes[to->count] = size;
    to->groups[to->count++] = group;
}

static int32_t item_at(const kith_axis *axis, int32_t place) {
    return axis->items[axis->tree.order[place]];
}

static int32_t group_at(const kith_axis *axis, int32_t place) {
    return axis->groups[item_at(axis, place)];
}

/* Each group is cut into equal runs. One that is too small goes with the next, or the last. */
static runs pool_patients(const kith_axis *axis, int32_t least, kith_arena *arena) {
    const int32_t leaves = axis->tree.leaves;
    const int32_t size = least > 1 ? (int32_t)kith_max(least, leaves / MOST_POOLED_COLUMNS) : 1;
    runs pooled = new_runs(arena, leaves);
    for (int32_t first = 0, end = 1; end <= leaves && !arena->failed; end++) {
        const int32_t length = end - first;
        if (end < leaves && (group_at(axis, end) == group_at(axis, end - 1) || length < least ||
                             leaves - end < least))
            continue;
        const int32_t pieces = (int32_t)kith_max(length / size, 1);
        for (int32_t piece = 0; piece < pieces; piece++) {
            const int32_t from = piece * length / pieces, to = (piece + 1) * length / pieces;
            add_run(&pooled, first + from, to - from, group_at(axis, first + length / 2));
        }
        first = end;
    }
    return pooled;
}

static runs choose_rows(const kith_results *results, kith_arena *arena) {
    const kith_population_view *view = &results->population;
    const int32_t most =
        results->explanations.method == KITH_SHAPLEY ? MOST_EFFECT_ROWS : MOST_MASK_ROWS;
    const kith_axis *axis = &view->columns;
    runs rows = new_runs(arena, most);
    for (int32_t place = 0; place < axis->tree.leaves && !arena->failed; place++) {
        const double own = view->importance[item_at(axis, place)];
        int32_t rank = 0;
        for (int32_t other = 0; other < axis->tree.leaves; other++) {
            const double rival = view->importance[item_at(axis, other)];
            rank += rival > own || (rival == own && other < place);
        }
        if (rank < most && rows.count < most) add_run(&rows, place, 1, group_at(axis, place));
    }
    return rows;
}

static void average(const kith_population_view *view, runs rows, runs columns, float *values) {
    for (int32_t column = 0; column < columns.count; column++, values += rows.count)
        for (int32_t i = 0; i < columns.sizes[column]; i++) {
            const float *heat =
                kith_row(&view->heat, view->patients.tree.order[columns.firsts[column] + i]);
            for (int32_t row = 0; row < rows.count; row++)
                values[row] +=
                    heat[item_at(&view->columns, rows.firsts[row])] / columns.sizes[column];
        }
}

/* Rounded up to one digit. `words` is scratch for twice the count. */
static double colour_limit(int32_t count, const float *values, uint64_t *words) {
    for (int32_t i = 0; i < count; i++) words[i] = kith_keyed(fabsf(values[i]), (uint32_t)i);
    kith_sort_keyed(count, words, words + count);
    const double high = fmax(fabsf(values[kith_item_of(words[(int32_t)(COVERED * count)])]), 1e-3);
    const double unit = pow(10, floor(log10(high)));
    return ceil(high / unit) * unit;
}

/* Masks stay near where they start, so a scale from 0 would waste half of its shades. */
static double lowest_mask(int32_t count, const float *values, double limit) {
    double low = limit / 2;
    for (int32_t i = 0; i < count; i++) low = fmin(low, values[i]);
    return floor(20 * low) / 20;
}

static kith_heatmap_side side_of(const kith_axis *axis, runs drawn, int32_t least,
                                 kith_arena *arena) {
    return (kith_heatmap_side){&axis->tree,
                               drawn.count,
                               drawn.firsts,
                               drawn.sizes,
                               drawn.groups,
                               least,
                               KITH_NEW(arena, double, kith_tree_scratch(&axis->tree))};
}

static const char *subtitle_of(const kith_results *results, int32_t rows, int32_t least,
                               kith_arena *arena) {
    const kith_population_view *view = &results->population;
    const int32_t leaves = view->patients.tree.leaves, all = results->explanations.columns.count;
    const char *sample =
        leaves < view->size ? kith_arena_format(arena, "A sample of %d of ", leaves) : "";
    const char *pooled = least > 1 ? kith_arena_format(arena, "%d or more", least) : "one";
    const char *chosen =
        rows < all
            ? kith_arena_format(arena, " The rows are the %d of %d that matter most.", rows, all)
            : "";
    if (arena->failed) return NULL;
    return kith_arena_format(arena, "%s%d %spatients, %s to a column.%s", sample, view->size,
                             view->correct_only ? "correctly predicted " : "", pooled, chosen);
}

kith_heatmap *kith_population_heatmap(kith_run *run, const kith_results *results, int32_t least) {
    const kith_population_view *view = &results->population;
    kith_arena *arena = &run->arena;
    if (view->size == 0 || view->patients.tree.leaves < 2 * least) return NULL;
    const runs rows = choose_rows(results, arena),
               columns = pool_patients(&view->patients, least, arena);
    const int32_t cells = rows.count * columns.count;
    kith_heatmap *heatmap = KITH_NEW(arena, kith_heatmap, 1);
    const char **names = KITH_NEW(arena, const char *, rows.count);
    float *values = KITH_NEW(arena, float, cells);
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * cells);
    if (arena->failed) return NULL;
    for (int32_t row = 0; row < rows.count; row++)
        names[row] = kith_label_of(
            kith_explained_column(results, item_at(&view->columns, rows.firsts[row])));
    average(view, rows, columns, values);
    const bool is_signed = results->explanations.method == KITH_SHAPLEY;
    const char *unit = !is_signed                     ? "GNNExplainer's mask"
                       : results->cohort.has_positive ? "Effect on the risk (log-odds)"
                                                      : "Effect on the predicted class (log-odds)";
    const double limit = colour_limit(cells, values, words);
    *heatmap = (kith_heatmap){"Reasons across the cohort",
                              subtitle_of(results, rows.count, least, arena),
                              side_of(&view->columns, rows, 1, arena),
                              side_of(&view->patients, columns, least, arena),
                              names,
                              values,
                              {unit, limit, is_signed, lowest_mask(cells, values, limit)},
                              .painted = least == 1};
    return arena->failed ? NULL : heatmap;
}
