#include "eval/folds.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"

typedef struct {
    uint64_t lot; /* the same for all of a group, and for no other */
    int32_t size; /* of its group */
    int32_t example;
} entry;

static int largest_group_first(const void *left, const void *right) {
    const entry *a = left, *b = right;
    if (a->size != b->size) return b->size - a->size;
    return a->lot != b->lot ? (a->lot > b->lot ? 1 : -1) : a->example - b->example;
}

static void order_groups(const kith_examples *examples, uint64_t seed, entry *order) {
    const int32_t count = examples->count, *groups = examples->groups;
    for (int32_t i = 0; i < count; i++)
        order[i] = (entry){kith_derive(seed, (uint64_t)(groups ? groups[i] : i)), 0, i};
    qsort(order, (size_t)count, sizeof *order, largest_group_first);
    for (int32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && order[end].lot == order[first].lot) end++;
        for (int32_t i = first; i < end; i++) order[i].size = end - first;
    }
    qsort(order, (size_t)count, sizeof *order, largest_group_first);
}

kith_status kith_assign_folds(const kith_examples *examples, int32_t class_count,
                              int32_t fold_count, uint64_t seed, int32_t *folds,
                              kith_error *error) {
    kith_arena arena = {0};
    entry *order = KITH_NEW(&arena, entry, examples->count);
    int32_t *totals = KITH_NEW(&arena, int32_t, class_count);
    int32_t *sizes = KITH_NEW(&arena, int32_t, fold_count);
    int32_t *held = KITH_NEW(&arena, int32_t, (int64_t)fold_count * class_count);
    if (arena.failed) {
        kith_arena_free(&arena);
        return kith_out_of_memory(error);
    }
    for (int32_t i = 0; i < examples->count; i++) totals[examples->classes[i]]++;
    order_groups(examples, seed, order);

    /* Each group goes to the fold that has the least of its classes, or else the fewest rows. */
    for (const entry *group = order; group < order + examples->count; group += group->size) {
        int32_t best = 0;
        double least = INFINITY;
        for (int32_t fold = 0; fold < fold_count; fold++) {
            double crowding = 0;
            for (int32_t i = 0; i < group->size; i++) {
                const int32_t k = examples->classes[group[i].example];
                crowding += (double)held[(int64_t)fold * class_count + k] / totals[k] / totals[k];
            }
            if (crowding > least || (crowding == least && sizes[fold] >= sizes[best])) continue;
            least = crowding;
            best = fold;
        }
        for (int32_t i = 0; i < group->size; i++) {
            folds[group[i].example] = best;
            held[(int64_t)best * class_count + examples->classes[group[i].example]]++;
        }
        sizes[best] += group->size;
    }
    kith_arena_free(&arena);
    return KITH_OK;
}

kith_examples kith_examples_outside(const kith_examples *examples, const int32_t *folds,
                                    int32_t first, int32_t second, kith_arena *arena) {
    int32_t *rows = KITH_NEW(arena, int32_t, examples->count), count = 0;
    int32_t *classes = KITH_NEW(arena, int32_t, examples->count);
    int32_t *groups = examples->groups ? KITH_NEW(arena, int32_t, examples->count) : NULL;
    for (int32_t i = 0; !arena->failed && i < examples->count; i++) {
        if (folds[i] == first || folds[i] == second) continue;
        if (groups) groups[count] = examples->groups[i];
        rows[count] = examples->rows[i];
        classes[count++] = examples->classes[i];
    }
    return (kith_examples){count, rows, classes, groups};
}

int32_t *kith_mark_echoes(const kith_examples *examples, int32_t class_count, int32_t rows,
                          const int32_t *twins, kith_arena *arena) {
    enum { MOST_COPIES = 4 };
    int32_t *echoes = KITH_NEW(arena, int32_t, examples->count);
    int32_t *copies = KITH_NEW(arena, int32_t, rows), *homes = KITH_NEW(arena, int32_t, rows);
    bool *has_example = KITH_NEW(arena, bool, class_count);
    if (arena->failed) return NULL;
    for (int32_t i = 0; i < examples->count; i++) {
        const int32_t twin = twins[examples->rows[i]];
        if (copies[twin]++ == 0) homes[twin] = examples->groups[i];
    }
    for (int32_t i = 0; i < examples->count; i++) {
        const int32_t twin = twins[examples->rows[i]];
        echoes[i] = copies[twin] <= MOST_COPIES && homes[twin] != examples->groups[i];
        has_example[examples->classes[i]] |= !echoes[i];
    }
    for (int32_t i = 0; i < examples->count; i++) echoes[i] &= has_example[examples->classes[i]];
    return echoes;
}
