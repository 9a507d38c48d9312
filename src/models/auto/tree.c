#include "models/auto/tree.h"

#include <string.h>

#include "base/error.h"
#include "kernels/subsets.h"

/* Histograms filled side by side, so that runs of one bin do not wait for each other. */
enum { ABREAST = 4 };
/* Neighbouring columns whose random cuts are tried at once. */
enum { WINDOW = KITH_PAD };

/* A node's rows, and the best way found to part them. */
typedef struct kith_twig {
    int32_t first, count;
    kith_effort total, left;
    float gain; /* 0 if it is to stay a leaf, or is one no more */
    int32_t column;
    float threshold;
} twig;

static uint8_t *bins_of(const kith_grower *grower, int32_t column) {
    return grower->bins + (int64_t)column * grower->lesson->rows;
}

static void bin_columns(kith_grower *grower, kith_arena *arena) {
    const kith_lesson *lesson = grower->lesson;
    const int32_t rows = lesson->rows, coarseness = (rows < 250) + (rows < 1000);
    grower->coarseness = coarseness;
    grower->bins = KITH_NEW(arena, uint8_t, (int64_t)grower->columns * rows);
    for (int32_t c = 0; grower->bins && c < grower->columns; c++) {
        const float *knots = kith_row(&lesson->space->knots, lesson->features[c]);
        const float *raw = kith_row(&lesson->raw, c);
        uint8_t *bins = bins_of(grower, c);
        for (int32_t i = 0; i < rows; i++)
            bins[i] = (uint8_t)(kith_knots_below(knots, raw[i]) >> coarseness);
    }
}

/* Shuffled, and going round again, so that a window may start at any column. */
static void shuffle_columns(kith_grower *grower, kith_arena *arena) {
    const kith_lesson *lesson = grower->lesson;
    grower->shuffled = kith_new_matrix(arena, lesson->rows, grower->columns + WINDOW);
    kith_shuffle(&grower->random, grower->column_order, grower->columns);
    for (int32_t c = 0; !arena->failed && c < grower->shuffled.columns; c++) {
        const float *raw = kith_row(&lesson->raw, grower->column_order[c % grower->columns]);
        for (int32_t i = 0; i < lesson->rows; i++) kith_row(&grower->shuffled, i)[c] = raw[i];
    }
}

kith_status kith_start_grower(const kith_lesson *lesson, const kith_tree_settings *settings,
                              kith_arena *arena, kith_grower *grower, kith_error *error) {
    const int32_t rows = lesson->rows;
    const int32_t columns = (int32_t)kith_min(lesson->columns, KITH_LEADING_COLUMNS);
    *grower = (kith_grower){.lesson = lesson,
                            .settings = *settings,
                            .random = {.key = lesson->key},
                            .efforts = KITH_NEW(arena, kith_effort, rows),
                            .rows = KITH_NEW(arena, int32_t, rows),
                            .columns = columns,
                            .column_order = KITH_NEW(arena, int32_t, columns),
                            .gathered = KITH_NEW(arena, kith_effort, rows),
                            .twigs = KITH_NEW(arena, twig, 2 * settings->most_leaves),
                            .nodes = KITH_NEW(arena, kith_node, 2 * settings->most_leaves)};
    if (arena->failed) return kith_out_of_memory(error);
    grower->settings.tried_columns = (int32_t)kith_min(
        settings->tried_columns, settings->random_cuts ? kith_min(columns, WINDOW) : columns);
    for (int32_t i = 0; i < rows; i++) grower->rows[i] = i;
    for (int32_t c = 0; c < columns; c++) grower->column_order[c] = c;
    if (settings->random_cuts)
        shuffle_columns(grower, arena);
    else
        bin_columns(grower, arena);
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

/* Moves a random `wanted` of the items to the front. */
static void draw(kith_random *random, int32_t *items, int32_t count, int32_t wanted) {
    for (int32_t i = 0; i < wanted; i++) {
        const int32_t other = i + kith_below(random, count - i), item = items[other];
        items[other] = items[i];
        items[i] = item;
    }
}

static inline void add_effort(kith_effort *sum, kith_effort effort) {
    sum->pull += effort.pull;
    sum->weight += effort.weight;
}

static inline kith_effort rest_of(kith_effort total, kith_effort part) {
    return (kith_effort){total.pull - part.pull, total.weight - part.weight};
}

/* While a node is searched, its gain includes what it is worth unsplit. */
static inline bool improves(const kith_tree_settings *settings, twig *node, kith_effort left) {
    const kith_effort right = rest_of(node->total, left);
    const float below = left.weight + settings->ridge, above = right.weight + settings->ridge;
    const float worth = left.pull * left.pull * above + right.pull * right.pull * below;
    if (worth <= node->gain * below * above) return false;
    if (left.weight < settings->least_weight || right.weight < settings->least_weight) return false;
    node->gain = worth / (below * above);
    node->left = left;
    return true;
}

static void scan_histogram(const kith_grower *grower, const kith_effort *histogram, int32_t column,
                           twig *node) {
    const int32_t bins = KITH_KNOTS >> grower->coarseness;
    const kith_tree_settings settings = grower->settings;
    twig best = *node;
    kith_effort left = {0};
    int32_t cut = -1;
    for (int32_t bin = 0; bin < bins - 1; bin++) {
        add_effort(&left, histogram[bin]);
        if (improves(&settings, &best, left)) cut = bin;
    }
    if (cut < 0) return;
    /* Unseen values are best served by a cut in the middle of the gap. */
    int32_t low = cut, high = cut;
    while (low > 0 && histogram[low].weight == 0) low--;
    while (high < bins - 2 && histogram[high + 1].weight == 0) high++;
    best.column = column;
    const kith_lesson *lesson = grower->lesson;
    const float *knots = kith_row(&lesson->space->knots, lesson->features[column]);
    best.threshold = knots[(((low + high) / 2 + 1) << grower->coarseness) - 1];
    *node = best;
}

static void try_every_cut(kith_grower *grower, twig *node) {
    const int32_t tried = grower->settings.tried_columns, *rows = grower->rows + node->first;
    const size_t bytes = (size_t)(KITH_KNOTS >> grower->coarseness) * sizeof(kith_effort);
    draw(&grower->random, grower->column_order, grower->columns, tried);
    for (int32_t first = 0; first < tried; first += ABREAST) {
        kith_effort histograms[ABREAST][KITH_KNOTS];
        const uint8_t *bins[ABREAST];
        for (int32_t a = 0; a < ABREAST; a++) {
            bins[a] = bins_of(grower, grower->column_order[(first + a) % tried]);
            memset(histograms[a], 0, bytes);
        }
        for (int32_t i = 0, count = node->count; i < count; i++) {
            const kith_effort effort = grower->gathered[i];
            const int32_t row = rows[i];
#pragma GCC unroll 4
            for (int32_t a = 0; a < ABREAST; a++) add_effort(&histograms[a][bins[a][row]], effort);
        }
        for (int32_t a = 0; a < ABREAST && first + a < tried; a++)
            scan_histogram(grower, histograms[a], grower->column_order[first + a], node);
    }
}

/* Each column is cut once, somewhere within the range of the node's rows. */
static void try_random_cuts(kith_grower *grower, twig *node) {
    const int32_t start = kith_below(&grower->random, grower->columns);
    const kith_window window = {&grower->shuffled, start, node->count, grower->rows + node->first};
    float cuts[WINDOW], high[WINDOW], pulls[WINDOW], weights[WINDOW];
    kith_subsets()->span(&window, cuts, high);
    for (int32_t w = 0; w < grower->settings.tried_columns; w++)
        cuts[w] += (float)kith_uniform(&grower->random) * (high[w] - cuts[w]);
    kith_subsets()->sum_below(&window, cuts, (const float *)grower->gathered, pulls, weights);
    for (int32_t w = 0; w < grower->settings.tried_columns; w++) {
        if (!improves(&grower->settings, node, (kith_effort){pulls[w], weights[w]})) continue;
        node->column = grower->column_order[(start + w) % grower->columns];
        node->threshold = cuts[w];
    }
}

/* Makes a leaf of some rows, and finds its best split if it may have one. */
static void sprout(kith_grower *grower, int32_t index, twig node, bool may_split) {
    const kith_tree_settings *settings = &grower->settings;
    const float value = node.total.pull / (node.total.weight + settings->ridge);
    grower->nodes[index] = (kith_node){.threshold = INFINITY, .value = settings->rate * value};
    grower->twigs[index].gain = 0;
    if (!may_split || node.total.weight < 2 * settings->least_weight) return;

    bool mixed = false;
    for (int32_t i = 0; i < node.count; i++) {
        grower->gathered[i] = grower->efforts[grower->rows[node.first + i]];
        mixed |= grower->gathered[i].pull != grower->gathered[0].pull;
    }
    if (!mixed) return;
    const float unsplit = node.gain =
        node.total.pull * value + (index == 0 ? 1e-3f : settings->least_gain);
    if (settings->random_cuts)
        try_random_cuts(grower, &node);
    else
        try_every_cut(grower, &node);
    node.gain -= unsplit;
    grower->twigs[index] = node;
}

static void split(kith_grower *grower, int32_t index, int32_t child, bool may_go_on) {
    const twig node = grower->twigs[index];
    const float *raw = kith_row(&grower->lesson->raw, node.column);
    int32_t *rows = grower->rows + node.first, lefts = 0;
    for (int32_t i = 0; i < node.count; i++) {
        const int32_t row = rows[i];
        rows[i] = rows[lefts];
        rows[lefts] = row;
        lefts += raw[row] <= node.threshold;
    }
    grower->nodes[index].feature = node.column;
    grower->nodes[index].step = child - index;
    grower->nodes[index].threshold = node.threshold;
    grower->twigs[index].gain = 0;
    sprout(grower, child, (twig){node.first, lefts, node.left}, may_go_on);
    sprout(grower, child + 1,
           (twig){node.first + lefts, node.count - lefts, rest_of(node.total, node.left)},
           may_go_on);
}

kith_status kith_grow_tree(kith_grower *grower, int32_t sampled, kith_formula *formula,
                           kith_error *error) {
    const int32_t most_nodes = 2 * grower->settings.most_leaves - 1;
    if (sampled < grower->lesson->rows)
        draw(&grower->random, grower->rows, grower->lesson->rows, sampled);
    twig root = {.count = sampled};
    for (int32_t i = 0; i < sampled; i++) add_effort(&root.total, grower->efforts[grower->rows[i]]);
    sprout(grower, 0, root, true);
    int32_t count = 1;
    for (int32_t open = 0; count < most_nodes; count += 2) {
        while (open < count && !(grower->twigs[open].gain > 0)) open++;
        if (open == count) break;
        /* Random trees are grown in full, so their order does not matter. */
        int32_t best = open;
        for (int32_t n = open; !grower->settings.random_cuts && n < count; n++)
            if (grower->twigs[n].gain > grower->twigs[best].gain) best = n;
        split(grower, best, count, count + 2 < most_nodes);
    }

    kith_node *nodes = kith_add_nodes(formula, (size_t)count);
    if (!nodes) return kith_out_of_memory(error);
    for (int32_t n = 0; n < count; n++) {
        nodes[n] = grower->nodes[n];
        nodes[n].feature = grower->lesson->features[nodes[n].feature];
    }
    return KITH_OK;
}
