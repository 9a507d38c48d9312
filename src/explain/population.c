#include "explain/population.h"

#include <math.h>

#include "base/error.h"
#include "kernels/dense.h"
#include "kernels/distance.h"

enum { PAPERS_PATIENT_GROUPS = 3, PAPERS_COLUMN_GROUPS = 2, MOST_FOUND = 8, LEAVES_PER_GROUP = 5 };
enum { MOST_KINDS_APART = 20 };

/* The data ask for a number of groups when the next merge would be this many times higher than the
 * last. Points spread evenly along a line, which have no groups, reach 2.8. */
static const double CLEAR_GAP = 3;

int32_t kith_leading(int32_t count, const double *values, int32_t wanted, int32_t *places) {
    int32_t found = 0;
    for (int32_t i = 0; i < count; i++) {
        int32_t at = found;
        for (; at > 0 && fabs(values[places[at - 1]]) < fabs(values[i]); at--)
            if (at < wanted) places[at] = places[at - 1];
        if (at < wanted) places[at] = i;
        found += found < wanted;
    }
    return found;
}

static int32_t kind_of(const kith_axis *axis, int32_t leaf) {
    return axis->kinds ? axis->kinds[leaf] : 0;
}

/* The leaves of a kind lie side by side. */
static int32_t count_kinds(const kith_axis *axis) {
    const int32_t *order = axis->tree.order;
    int32_t count = 1;
    for (int32_t place = 1; place < axis->tree.leaves; place++)
        count += kind_of(axis, order[place]) != kind_of(axis, order[place - 1]);
    return count;
}

static void choose_count(kith_axis *axis, int32_t papers) {
    const kith_dendrogram *tree = &axis->tree;
    axis->chooser = axis->group_count ? KITH_BY_THE_USER : KITH_AS_IN_THE_PAPER;
    int32_t count = axis->group_count ? axis->group_count : papers;
    double widest = CLEAR_GAP;
    const int64_t most = kith_min(MOST_FOUND, tree->leaves / LEAVES_PER_GROUP);
    for (int32_t groups = 2; !axis->group_count && groups <= most; groups++) {
        const kith_merge *undone = &tree->merges[tree->leaves - groups];
        if (undone->height <= widest * undone[-1].height) continue;
        widest = undone->height / fmax(undone[-1].height, 1e-30);
        count = groups;
    }
    if (!axis->group_count && count != papers) axis->chooser = KITH_BY_THE_DATA;
    axis->group_count = (int32_t)kith_min(count, tree->leaves);
}

/* `points` has a row for each leaf. Items that are no leaf are left without a group. */
static kith_status cluster_axis(kith_axis *axis, const kith_matrix *points, int32_t items,
                                int32_t papers, kith_arena *arena, const kith_monitor *monitor,
                                kith_error *error) {
    KITH_TRY(kith_ward(points, axis->kinds, arena, &axis->tree, monitor, error));
    choose_count(axis, (int32_t)kith_max(papers, kith_min(count_kinds(axis), MOST_KINDS_APART)));
    int32_t *of_leaves = KITH_NEW(arena, int32_t, points->rows);
    int32_t *sizes = KITH_NEW(arena, int32_t, axis->group_count);
    axis->groups = KITH_NEW(arena, int32_t, items);
    axis->group_kinds = KITH_NEW(arena, int32_t, axis->group_count);
    axis->centres = kith_new_matrix(arena, axis->group_count, points->columns);
    if (arena->failed) return kith_out_of_memory(error);
    kith_cut(&axis->tree, axis->group_count, of_leaves);
    for (int32_t item = 0; item < items; item++) axis->groups[item] = KITH_NO_GROUP;
    for (int32_t leaf = 0; leaf < points->rows; leaf++) {
        int32_t *kind = &axis->group_kinds[of_leaves[leaf]];
        const bool first = sizes[of_leaves[leaf]]++ == 0;
        *kind = first || *kind == kind_of(axis, leaf) ? kind_of(axis, leaf) : KITH_SEVERAL_KINDS;
    }
    for (int32_t leaf = 0; leaf < points->rows; leaf++) {
        const int32_t group = axis->groups[axis->items[leaf]] = of_leaves[leaf];
        kith_dense()->add_scaled(points->stride, 1.0f / (float)sizes[group], kith_row(points, leaf),
                                 kith_row(&axis->centres, group));
    }
    return KITH_OK;
}

/* The nearest group of the item's kind; failing that, the nearest of several kinds. */
static int32_t group_of(kith_axis *axis, int32_t item, int32_t kind, const float *point) {
    if (axis->groups[item] != KITH_NO_GROUP) return axis->groups[item];
    const kith_distance_kernels *distance = kith_distance();
    float least = INFINITY;
    bool has_own = false;
    for (int32_t group = 0; group < axis->group_count; group++)
        has_own |= axis->group_kinds[group] == kind;
    axis->groups[item] = 0;
    for (int32_t group = 0; group < axis->group_count; group++) {
        if (axis->group_kinds[group] != (has_own ? kind : KITH_SEVERAL_KINDS)) continue;
        const float gap =
            distance->between(axis->centres.stride, point, kith_row(&axis->centres, group));
        if (gap >= least) continue;
        least = gap;
        axis->groups[item] = group;
    }
    return axis->groups[item];
}

static void copy_column(const kith_matrix *heat, int32_t column, float *to) {
    for (int32_t leaf = 0; leaf < heat->rows; leaf++) to[leaf] = kith_row(heat, leaf)[column];
}

static kith_status cluster_columns(kith_population_view *view, kith_arena *arena,
                                   const kith_monitor *monitor, kith_error *error) {
    const kith_matrix *heat = &view->heat;
    kith_axis *axis = &view->columns;
    const int32_t leaves = (int32_t)kith_min(heat->columns, KITH_MOST_CLUSTERED_COLUMNS);
    const kith_matrix points = kith_new_matrix(arena, leaves, heat->rows);
    double *sizes = KITH_NEW(arena, double, heat->columns);
    float *point = KITH_NEW(arena, float, points.stride);
    axis->items = KITH_NEW(arena, int32_t, leaves);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t leaf = 0; leaf < heat->rows; leaf++)
        for (int32_t c = 0; c < heat->columns; c++) sizes[c] += fabsf(kith_row(heat, leaf)[c]);
    kith_leading(heat->columns, sizes, leaves, axis->items);
    for (int32_t leaf = 0; leaf < leaves; leaf++)
        copy_column(heat, axis->items[leaf], kith_row(&points, leaf));
    KITH_TRY(
        cluster_axis(axis, &points, heat->columns, PAPERS_COLUMN_GROUPS, arena, monitor, error));
    for (int32_t c = 0; c < heat->columns; c++) {
        copy_column(heat, c, point);
        group_of(axis, c, 0, point);
    }
    return KITH_OK;
}

kith_status kith_cluster_view(kith_population_view *view, int32_t rows, kith_arena *arena,
                              const kith_monitor *monitor, kith_error *error) {
    KITH_TRY(cluster_axis(&view->patients, &view->heat, rows, PAPERS_PATIENT_GROUPS, arena, monitor,
                          error));
    KITH_TRY(cluster_columns(view, arena, monitor, error));
    view->importance = KITH_NEW(arena, double, view->heat.columns);
    view->groups = KITH_NEW(arena, kith_patient_group, view->patients.group_count);
    for (int32_t g = 0; view->groups && g < view->patients.group_count; g++) {
        view->groups[g].means = KITH_NEW(arena, double, view->heat.columns);
        view->groups[g].block_means = KITH_NEW(arena, double, view->columns.group_count);
    }
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

void kith_add_to_view(kith_population_view *view, const kith_viewed_patient *patient) {
    kith_patient_group *group =
        &view->groups[group_of(&view->patients, patient->row, patient->kind, patient->values)];
    view->size++;
    group->size++;
    group->mean_risk += patient->risk;
    group->labelled += patient->labelled;
    group->cases += patient->is_case;
    for (int32_t c = 0; c < view->heat.columns; c++) {
        group->means[c] += patient->values[c];
        view->importance[c] += fabsf(patient->values[c]);
    }
}

void kith_finish_view(kith_population_view *view) {
    const int32_t columns = view->heat.columns;
    for (int32_t c = 0; c < columns; c++) view->importance[c] /= view->size;
    for (int32_t g = 0; g < view->patients.group_count; g++) {
        kith_patient_group *group = &view->groups[g];
        group->mean_risk /= group->size;
        for (int32_t c = 0; c < columns; c++) group->means[c] /= group->size;
        group->leading_count =
            kith_leading(columns, group->means, KITH_LEADING_REASONS, group->leading);
        for (int32_t block = 0; block < view->columns.group_count; block++) {
            double sum = 0, count = 0;
            for (int32_t c = 0; c < columns; c++) {
                if (view->columns.groups[c] != block) continue;
                sum += group->means[c];
                count++;
            }
            group->block_means[block] = sum / count;
        }
    }
}
