#include "models/trees/ensemble.h"

#include <math.h>

#include "base/numbers.h"

/* The kernels take every row past every split, which beats a walk for a tree of up to this size. */
enum { MOST_SWEPT = 255 };
enum { WALKERS = 16 };

kith_node *kith_add_nodes(kith_ensemble *trees, size_t count) {
    kith_node *nodes =
        kith_grow(trees->nodes, &trees->capacity, trees->count + count, sizeof *nodes);
    if (!nodes) return NULL;
    trees->nodes = nodes;
    trees->count += count;
    return nodes + trees->count - count;
}

bool kith_is_sound_ensemble(const kith_ensemble *trees, int32_t features) {
    for (size_t n = 0; n < trees->count; n++) {
        const kith_node *node = &trees->nodes[n];
        if ((uint32_t)node->feature >= (uint32_t)features || node->step < 0) return false;
        if (node->step ? n + (size_t)node->step + 1 >= trees->count : node->threshold != INFINITY)
            return false;
    }
    return true;
}

/* A tree ends where no node is left waiting for its place. */
static size_t size_of(const kith_ensemble *trees, size_t root) {
    size_t end = root;
    for (int64_t waiting = 1; waiting > 0 && end < trees->count; end++)
        waiting += trees->nodes[end].step ? 1 : -1;
    return end - root;
}

/* Several rows walk down side by side, without branches, so that their loads overlap. One that has
 * reached its leaf stays there. Either output may be NULL. */
static inline void walk(const kith_node *root, const kith_matrix *columns, float *scores,
                        const kith_matrix *credits) {
    for (int32_t first = 0; first < columns->columns; first += WALKERS) {
        const int32_t walkers = (int32_t)kith_min(WALKERS, columns->columns - first);
        const kith_node *at[WALKERS];
        for (int32_t w = 0; w < walkers; w++) at[w] = root;
        for (int32_t moving = root->step; moving;) {
            moving = 0;
            for (int32_t w = 0; w < walkers; w++) {
                const kith_node *from = at[w];
                at[w] +=
                    from->step + (kith_row(columns, from->feature)[first + w] > from->threshold);
                moving |= at[w]->step;
                if (credits)
                    kith_row(credits, from->feature)[first + w] += at[w]->value - from->value;
            }
        }
        for (int32_t w = 0; scores && w < walkers; w++) scores[first + w] += at[w]->value;
    }
}

void kith_add_ensemble(const kith_ensemble *trees, const kith_matrix *columns, float *scores) {
    for (size_t root = 0, size; root < trees->count; root += size) {
        size = size_of(trees, root);
        if (size <= MOST_SWEPT)
            kith_trees()->add_tree(trees->nodes + root, (int32_t)size, columns, scores);
        else
            walk(trees->nodes + root, columns, scores, NULL);
    }
}

void kith_credit_ensemble(const kith_ensemble *trees, const kith_matrix *columns,
                          const kith_matrix *credits) {
    for (size_t root = 0, size; root < trees->count; root += size) {
        size = size_of(trees, root);
        if (size <= MOST_SWEPT)
            kith_trees()->credit_tree(trees->nodes + root, (int32_t)size, columns, credits);
        else
            walk(trees->nodes + root, columns, NULL, credits);
    }
}
