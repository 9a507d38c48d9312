#include "kernels/trees.h"

#include "base/numbers.h"
#include "kernels/simd/vector.h"

/* Loads that are one float apart part the pulls from the weights without a shuffle. The even lanes
 * get the first half of the columns, and the odd lanes the second. */
static void best_cuts(const kith_effort *histograms, int32_t bins, const kith_cut_rule *rule,
                      float *worths, int32_t *cuts) {
    const int_vector even = (lane_numbers() & 1) == 0;
    const kith_cut_rule by = *rule;
    for (int32_t first = 0; first < KITH_PAD; first += LANES) {
        vector pull = {0}, weight = {0}, best = {0}, best_bin = {0}, bin = {0};
        for (int32_t b = 0; b < bins - 1; b++, bin += 1) {
            const float *at = (const float *)(histograms + b * KITH_PAD + first);
            pull += choose(even, load(at), load(at + LANES - 1));
            weight += choose(even, load(at + 1), load(at + LANES));
            const vector other_pull = by.total.pull - pull, other = by.total.weight - weight;
            const vector below = weight + by.ridge, above = other + by.ridge;
            const vector worth =
                choose(smaller(weight, other) >= by.least_weight,
                       (pull * pull * above + other_pull * other_pull * below) / (below * above),
                       splat(0));
            best_bin = larger(best_bin, choose(worth > best, bin, splat(0)));
            best = larger(worth, best);
        }
        for (int32_t lane = 0; lane < LANES; lane++) {
            const int32_t column = first + lane / 2 + lane % 2 * (LANES / 2);
            worths[column] = best[lane];
            cuts[column] = (int32_t)best_bin[lane];
        }
    }
}

enum { BLOCK = 256 };

/* A node comes before its children, so one pass over the nodes takes every row to its leaf. */
static void add_tree(const kith_node *nodes, int32_t count, const kith_matrix *columns,
                     float *scores) {
    for (int32_t first = 0; first < columns->columns; first += BLOCK) {
        const int32_t rows = (int32_t)kith_min(BLOCK, columns->columns - first);
        const int32_t vectors = (rows + LANES - 1) / LANES;
        union {
            int_vector vectors[BLOCK / LANES];
            int32_t rows[BLOCK];
        } at = {{{0}}};
        for (int32_t n = 0; n < count; n++) {
            const kith_node node = nodes[n];
            if (node.step == 0) continue;
            const float *values = kith_row(columns, node.feature) + first;
            for (int32_t v = 0; v < vectors; v++)
                at.vectors[v] += (at.vectors[v] == n) &
                                 (node.step - (load(values + v * LANES) > node.threshold));
        }
        for (int32_t i = 0; i < rows; i++) scores[first + i] += nodes[at.rows[i]].value;
    }
}

static void credit_tree(const kith_node *nodes, int32_t count, const kith_matrix *columns,
                        const kith_matrix *credits) {
    for (int32_t first = 0; first < columns->columns; first += BLOCK) {
        const int32_t vectors =
            (int32_t)kith_pieces(kith_min(BLOCK, columns->columns - first), LANES);
        int_vector at[BLOCK / LANES] = {{0}};
        for (int32_t n = 0; n < count; n++) {
            const kith_node node = nodes[n];
            if (node.step == 0) continue;
            const float *values = kith_row(columns, node.feature) + first;
            float *sums = kith_row(credits, node.feature) + first;
            const vector to_left = splat(nodes[n + node.step].value - node.value),
                         to_right = splat(nodes[n + node.step + 1].value - node.value);
            for (int32_t v = 0; v < vectors; v++) {
                const int_vector here = at[v] == n,
                                 right = load(values + v * LANES) > node.threshold;
                add_to(sums + v * LANES,
                       (vector)(here & (int_vector)choose(right, to_right, to_left)));
                at[v] += here & (node.step - right);
            }
        }
    }
}

DEFINE_KERNELS(trees) = {best_cuts, add_tree, credit_tree};
