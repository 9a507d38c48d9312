#include "embed/huffman.h"

#include "base/numbers.h"
#include "base/sort.h"

kith_huffman kith_new_huffman(kith_arena *arena, int32_t leaves, const double *counts) {
    kith_huffman tree = {.to_leaf = KITH_NEW(arena, int32_t, leaves),
                         .to_fork = KITH_NEW(arena, int32_t, leaves)};
    kith_arena scratch = {0};
    uint64_t *rising = KITH_NEW(&scratch, uint64_t, 2 * (int64_t)leaves);
    double *sums = KITH_NEW(&scratch, double, leaves);
    int32_t *heights = KITH_NEW(&scratch, int32_t, leaves);
    arena->failed |= scratch.failed;
    if (arena->failed) goto cleanup;

    int32_t used = 0;
    for (int32_t leaf = 0; leaf < leaves; leaf++) {
        tree.to_leaf[leaf] = tree.to_fork[leaf] = -1;
        if (counts[leaf] > 0) rising[used++] = kith_keyed((float)counts[leaf], (uint32_t)leaf);
    }
    kith_sort_keyed(used, rising, rising + leaves);

    /* Forks are made in rising order too, so the lightest of all heads one of the two lists. */
    int32_t next_leaf = 0, next_fork = 0;
    for (; tree.forks < used - 1; tree.forks++) {
        const int32_t fork = tree.forks;
        for (int32_t branch = 2 * fork; branch < 2 * fork + 2; branch++) {
            const int32_t leaf = next_leaf < used ? kith_item_of(rising[next_leaf]) : -1;
            if (leaf >= 0 && (next_fork == fork || counts[leaf] <= sums[next_fork])) {
                tree.to_leaf[leaf] = branch;
                sums[fork] += counts[leaf];
                next_leaf++;
            } else {
                tree.to_fork[next_fork] = branch;
                sums[fork] += sums[next_fork];
                heights[fork] = (int32_t)kith_max(heights[fork], heights[next_fork++]);
            }
        }
        tree.depth = ++heights[fork];
    }

cleanup:
    kith_arena_free(&scratch);
    return tree;
}
