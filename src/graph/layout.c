#include "graph/layout.h"

#include <math.h>

#include "base/sort.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/principal.h"

enum { MOST_GROUPS = 150, LINKS_PER_GROUP = 3, SAMPLE = 1000, SMOOTHINGS = 2 };

/* In standard deviations, so that no outlier turns an axis. */
static const float REACH = 4;

typedef struct {
    float *along[2]; /* each row's place */
    uint64_t *words, *spare;
    int32_t group_size;
    kith_group_layout *layout;
} plane;

static void clip_row(const kith_matrix *features, int64_t row, float *to) {
    const float *from = kith_row(features, row);
    for (int32_t f = 0; f < features->columns; f++)
        to[f] = from[f] > REACH ? REACH : from[f] < -REACH ? -REACH : from[f];
}

/* Turns the axis so that its largest feature rises along it, and returns that one. */
static int32_t orient(int32_t width, float *axis) {
    int32_t leading = 0;
    for (int32_t f = 0; f < width; f++)
        if (fabsf(axis[f]) > fabsf(axis[leading])) leading = f;
    kith_scale(width, copysignf(1, axis[leading]), axis);
    return leading;
}

static void project(const kith_matrix *features, const plane *on, kith_arena *arena) {
    const int32_t count = (int32_t)kith_min(features->rows, SAMPLE), width = features->columns;
    const kith_matrix sample = kith_new_matrix(arena, count, width);
    float *clipped = KITH_NEW(arena, float, width);
    if (arena->failed) return;
    for (int64_t i = 0; i < count; i++)
        clip_row(features, i * features->rows / count, kith_row(&sample, i));
    double *values;
    const kith_matrix columns = kith_leading_axes(arena, &sample, 2, 0, &values);
    const kith_matrix axes = kith_transposed(arena, &columns);
    if (arena->failed) return;
    for (int32_t axis = 0; axis < 2; axis++)
        on->layout->leading[axis] = orient(width, kith_row(&axes, axis));
    for (int32_t row = 0; row < features->rows; row++) {
        clip_row(features, row, clipped);
        for (int32_t axis = 0; axis < 2; axis++)
            on->along[axis][row] = kith_dense()->dot(width, clipped, kith_row(&axes, axis));
    }
}

static void smooth(const kith_csr *graph, float *places, float *scratch) {
    for (int32_t row = 0; row < graph->rows; row++) {
        double sum = places[row];
        for (int64_t link = graph->offsets[row]; link < graph->offsets[row + 1]; link++)
            sum += places[graph->neighbors[link]];
        scratch[row] = (float)(sum / (kith_degree(graph, row) + 1));
    }
    for (int32_t row = 0; row < graph->rows; row++) places[row] = (places[row] + scratch[row]) / 2;
}

/* Halves the rows in `words` across each axis in turn, as a k-d tree does. */
static void divide(const plane *on, uint64_t *words, int32_t count, int32_t axis) {
    const int32_t groups = count / on->group_size;
    if (groups < 2) {
        const int32_t group = on->layout->count++;
        for (int32_t i = 0; i < count; i++) {
            const int32_t row = kith_item_of(words[i]);
            on->layout->groups[row] = group;
            for (int32_t a = 0; a < 2; a++)
                on->layout->places[group][a] += on->along[a][row] / count;
        }
        return;
    }
    for (int32_t i = 0; i < count; i++) {
        const int32_t row = kith_item_of(words[i]);
        words[i] = kith_keyed(on->along[axis][row], (uint32_t)row);
    }
    kith_sort_keyed(count, words, on->spare);
    const int32_t half = (int32_t)((int64_t)count * (groups / 2) / groups);
    divide(on, words, half, !axis);
    divide(on, words + half, count - half, !axis);
}

void kith_fit_to_square(int32_t count, double (*places)[2], int32_t axis) {
    double low = INFINITY, high = -INFINITY;
    for (int32_t g = 0; g < count; g++) {
        low = fmin(low, places[g][axis]);
        high = fmax(high, places[g][axis]);
    }
    for (int32_t g = 0; g < count; g++)
        places[g][axis] = high > low ? (places[g][axis] - low) / (high - low) : 0.5;
}

/* Groups x groups; 0 where two are not to be linked. */
static void measure_ties(const kith_group_layout *layout, const kith_csr *graph, double *ties) {
    const int32_t count = layout->count;
    for (int32_t row = 0; row < graph->rows; row++)
        for (int64_t link = graph->offsets[row]; link < graph->offsets[row + 1]; link++)
            ties[layout->groups[row] * count + layout->groups[graph->neighbors[link]]]++;
    for (int32_t a = 0; a < count; a++) {
        for (int32_t b = 0; graph->rows == 0 && b < count; b++)
            ties[a * count + b] = exp(-hypot(layout->places[a][0] - layout->places[b][0],
                                             layout->places[a][1] - layout->places[b][1]));
        ties[a * count + a] = 0;
    }
}

static void link_groups(kith_group_layout *layout, double *ties) {
    for (int32_t a = 0; a < layout->count; a++) {
        double *own = ties + a * layout->count;
        for (int32_t i = 0; i < LINKS_PER_GROUP; i++) {
            int32_t best = 0;
            for (int32_t b = 0; b < layout->count; b++)
                if (own[b] > own[best]) best = b;
            if (own[best] == 0) break;
            own[best] = 0;
            layout->links[layout->link_count][0] = a;
            layout->links[layout->link_count++][1] = best;
        }
    }
}

kith_group_layout kith_lay_out_groups(const kith_matrix *features, const kith_csr *graph,
                                      int32_t least, kith_arena *arena) {
    const int32_t rows = features->rows;
    kith_group_layout layout = {
        .groups = KITH_NEW(arena, int32_t, rows),
        .places = kith_arena_allocate(arena, MOST_GROUPS, sizeof *layout.places),
        .links = kith_arena_allocate(arena, MOST_GROUPS * LINKS_PER_GROUP, sizeof *layout.links)};
    const plane on = {{KITH_NEW(arena, float, rows), KITH_NEW(arena, float, rows)},
                      KITH_NEW(arena, uint64_t, rows),
                      KITH_NEW(arena, uint64_t, rows),
                      (int32_t)kith_max(least, kith_pieces(rows, MOST_GROUPS)),
                      &layout};
    float *scratch = KITH_NEW(arena, float, graph->rows);
    double *ties = KITH_NEW(arena, double, MOST_GROUPS *MOST_GROUPS);
    project(features, &on, arena);
    if (arena->failed) return layout;

    for (int32_t pass = 0; pass < 2 * SMOOTHINGS; pass++)
        smooth(graph, on.along[pass % 2], scratch);
    for (int32_t row = 0; row < rows; row++) on.words[row] = (uint64_t)row;
    divide(&on, on.words, rows, 0);
    for (int32_t axis = 0; axis < 2; axis++) kith_fit_to_square(layout.count, layout.places, axis);
    measure_ties(&layout, graph, ties);
    link_groups(&layout, ties);
    return layout;
}
