#include "models/trees/grow.h"

#include <math.h>

#include "base/error.h"
#include "base/numbers.h"
#include "kernels/subsets.h"

/* Neighbouring columns whose random cuts are tried at once. */
enum { WINDOW = KITH_PAD };

/* A node's rows, and the best way found to part them. */
typedef struct kith_twig {
    int32_t first, count;
    kith_effort total;
    int32_t slot; /* of its histograms */
    kith_cut cut;
    float gain; /* 0 if it is to stay a leaf, or is one no more */
} twig;

static int32_t column_count(const kith_grower *grower) {
    return grower->samples.values.rows;
}

/* Shuffled, and going round again, so that a window may start at any column. */
static void shuffle_columns(kith_grower *grower, kith_arena *arena) {
    const kith_matrix *values = &grower->samples.values;
    grower->gathered = KITH_NEW(arena, kith_effort, values->columns);
    grower->shuffled = kith_new_matrix(arena, values->columns, column_count(grower) + WINDOW);
    kith_shuffle(&grower->random, grower->column_order, column_count(grower));
    for (int32_t c = 0; !arena->failed && c < grower->shuffled.columns; c++) {
        const float *raw = kith_row(values, grower->column_order[c % column_count(grower)]);
        for (int32_t i = 0; i < values->columns; i++) kith_row(&grower->shuffled, i)[c] = raw[i];
    }
}

kith_status kith_start_grower(const kith_samples *samples, const kith_tree_settings *settings,
                              uint64_t key, kith_arena *arena, kith_grower *grower,
                              kith_error *error) {
    const int32_t columns = samples->values.rows, rows = samples->values.columns;
    *grower = (kith_grower){.samples = *samples,
                            .settings = *settings,
                            .random = {.key = key},
                            .efforts = KITH_NEW(arena, kith_effort, rows),
                            .rows = KITH_NEW(arena, int32_t, rows),
                            .column_order = KITH_NEW(arena, int32_t, columns),
                            .twigs = KITH_NEW(arena, twig, 2 * settings->most_leaves),
                            .nodes = KITH_NEW(arena, kith_node, 2 * settings->most_leaves)};
    if (arena->failed) return kith_out_of_memory(error);
    const int32_t tried = grower->settings.tried_columns = (int32_t)kith_min(
        settings->tried_columns, settings->random_cuts ? kith_min(columns, WINDOW) : columns);
    for (int32_t i = 0; i < rows; i++) grower->rows[i] = i;
    for (int32_t c = 0; c < columns; c++) grower->column_order[c] = c;
    if (settings->random_cuts)
        shuffle_columns(grower, arena);
    else
        grower->histograms =
            kith_new_histograms(samples, grower->column_order, tried, settings->most_leaves, arena);
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

/* Moves a random `wanted` of the items to the front, by drawing them or the rest. */
static void draw(kith_random *random, int32_t *items, int32_t count, int32_t wanted) {
    const bool few = 2 * (int64_t)wanted < count;
    for (int32_t left = count; left > (few ? count - wanted : wanted); left--) {
        int32_t *pool = few ? items + count - left : items, *place = few ? pool : pool + left - 1;
        const int32_t drawn = kith_below(random, left), item = pool[drawn];
        pool[drawn] = *place;
        *place = item;
    }
}

static inline kith_effort rest_of(kith_effort total, kith_effort part) {
    return (kith_effort){total.pull - part.pull, total.weight - part.weight};
}

/* Each column is cut once, somewhere within the range of the node's rows. */
static kith_cut best_random_cut(kith_grower *grower, const twig *node, const kith_cut_rule *rule) {
    kith_cut best = {0};
    bool mixed = false;
    for (int32_t i = 0; i < node->count; i++) {
        grower->gathered[i] = grower->efforts[grower->rows[node->first + i]];
        mixed |= grower->gathered[i].pull != grower->gathered[0].pull;
    }
    if (!mixed) return best;

    const int32_t start = kith_below(&grower->random, column_count(grower));
    const kith_window window = {&grower->shuffled, start, node->count, grower->rows + node->first};
    float cuts[WINDOW], high[WINDOW], pulls[WINDOW], weights[WINDOW];
    kith_subsets()->span(&window, cuts, high);
    for (int32_t w = 0; w < grower->settings.tried_columns; w++)
        cuts[w] += (float)kith_uniform(&grower->random) * (high[w] - cuts[w]);
    kith_subsets()->sum_below(&window, cuts, (const float *)grower->gathered, pulls, weights);
    for (int32_t w = 0; w < grower->settings.tried_columns; w++) {
        const kith_effort left = {pulls[w], weights[w]}, right = rest_of(node->total, left);
        if (left.weight < rule->least_weight || right.weight < rule->least_weight) continue;
        const float worth = left.pull * left.pull / (left.weight + rule->ridge) +
                            right.pull * right.pull / (right.weight + rule->ridge);
        if (worth > best.worth) best = (kith_cut){worth, start + w, cuts[w], left};
    }
    best.column = grower->column_order[best.column % column_count(grower)];
    return best;
}

/* Makes a leaf of some rows, and finds its best split if it may have one. */
static void sprout(kith_grower *grower, int32_t index, twig node, bool may_split) {
    const kith_tree_settings *settings = &grower->settings;
    const float value = node.total.pull / (node.total.weight + settings->ridge);
    grower->nodes[index] = (kith_node){.threshold = INFINITY, .value = settings->rate * value};
    if (may_split && node.total.weight >= 2 * settings->least_weight) {
        const kith_cut_rule rule = {node.total, settings->ridge, settings->least_weight};
        node.cut = settings->random_cuts ? best_random_cut(grower, &node, &rule)
                                         : kith_best_cut(&grower->histograms, node.slot, &rule);
        node.gain =
            node.cut.worth - node.total.pull * value - (index == 0 ? 1e-3f : settings->least_gain);
    }
    grower->twigs[index] = node;
}

static void fill_histograms(const kith_grower *grower, const twig *node) {
    kith_fill_histograms(&grower->histograms, node->slot, node->count, grower->rows + node->first,
                         grower->efforts);
}

static void split(kith_grower *grower, int32_t index, int32_t child, bool may_go_on) {
    const twig node = grower->twigs[index];
    const float *raw = kith_row(&grower->samples.values, node.cut.column);
    int32_t *rows = grower->rows + node.first, lefts = 0;
    for (int32_t i = 0; i < node.count; i++) {
        const int32_t row = rows[i];
        rows[i] = rows[lefts];
        rows[lefts] = row;
        lefts += raw[row] <= node.cut.threshold;
    }
    grower->nodes[index].feature = node.cut.column;
    grower->nodes[index].step = child - index;
    grower->nodes[index].threshold = node.cut.threshold;
    grower->twigs[index].gain = 0;

    twig left = {node.first, lefts, node.cut.left, node.slot};
    twig right = {node.first + lefts, node.count - lefts, rest_of(node.total, left.total),
                  node.slot};
    if (may_go_on && !grower->settings.random_cuts) {
        twig *smaller = left.count < right.count ? &left : &right;
        smaller->slot = (child + 1) / 2;
        fill_histograms(grower, smaller);
        kith_subtract_histograms(&grower->histograms, node.slot, smaller->slot);
    }
    sprout(grower, child, left, may_go_on);
    sprout(grower, child + 1, right, may_go_on);
}

void kith_grow_tree(kith_grower *grower, int32_t sampled) {
    const kith_tree_settings *settings = &grower->settings;
    const int32_t most_nodes = 2 * settings->most_leaves - 1;
    draw(&grower->random, grower->rows, grower->samples.values.columns, sampled);
    twig root = {.count = sampled};
    for (int32_t i = 0; i < sampled; i++)
        kith_add_effort(&root.total, grower->efforts[grower->rows[i]]);
    if (!settings->random_cuts) {
        draw(&grower->random, grower->column_order, column_count(grower), settings->tried_columns);
        fill_histograms(grower, &root);
    }
    sprout(grower, 0, root, true);
    int32_t count = 1;
    for (int32_t open = 0; count < most_nodes; count += 2) {
        while (open < count && !(grower->twigs[open].gain > 0)) open++;
        if (open == count) break;
        /* Random trees are grown in full, so their order does not matter. */
        int32_t best = open;
        for (int32_t n = open; !settings->random_cuts && n < count; n++)
            if (grower->twigs[n].gain > grower->twigs[best].gain) best = n;
        split(grower, best, count, count + 2 < most_nodes);
    }
    grower->node_count = count;
}

void kith_copy_tree(const kith_grower *grower, kith_node *nodes) {
    for (int32_t n = 0; n < grower->node_count; n++) {
        nodes[n] = grower->nodes[n];
        nodes[n].feature = grower->samples.features[nodes[n].feature];
    }
}
