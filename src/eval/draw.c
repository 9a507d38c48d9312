#include "eval/draw.h"

#include <math.h>
#include <string.h>

#include "base/error.h"
#include "base/random.h"

/* An order of a few large groups may leave none to train on, and is then drawn again. */
enum { ATTEMPTS = 200 };

typedef struct {
    const kith_cohort *cohort;
    kith_random random;
    int32_t labelled;
    int32_t *rows;     /* the labelled ones, shuffled */
    kith_split *parts; /* for each row of the cohort */
    int32_t *counts;   /* for each class */
    /* Without groups, each row is one. A group's rows are chained by their places in `rows`. */
    int32_t *group_order, *first_in_group, *next_in_group;
} dealer;

static kith_status start_dealer(dealer *d, kith_arena *arena, kith_error *error) {
    const kith_cohort *cohort = d->cohort;
    d->rows = KITH_NEW(arena, int32_t, cohort->rows);
    d->parts = KITH_NEW(arena, kith_split, cohort->rows);
    d->counts = KITH_NEW(arena, int32_t, cohort->class_count);
    d->group_order = KITH_NEW(arena, int32_t, cohort->rows);
    d->first_in_group = KITH_NEW(arena, int32_t, cohort->rows);
    d->next_in_group = KITH_NEW(arena, int32_t, cohort->rows);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t row = 0; row < cohort->rows; row++) {
        if (cohort->classes[row] != KITH_UNLABELLED) d->rows[d->labelled++] = row;
        d->group_order[row] = row;
        d->first_in_group[row] = -1;
    }
    kith_shuffle(&d->random, d->rows, d->labelled);
    for (int32_t place = 0; place < d->labelled; place++) {
        const int32_t row = d->rows[place], group = cohort->groups ? cohort->groups[row] : row;
        d->next_in_group[place] = d->first_in_group[group];
        d->first_in_group[group] = place;
    }
    return KITH_OK;
}

/* Counts the classes in a part, and returns the rarest. */
static int32_t count_classes(const dealer *d, kith_split part) {
    memset(d->counts, 0, (size_t)d->cohort->class_count * sizeof *d->counts);
    for (int32_t i = 0; i < d->labelled; i++)
        d->counts[d->cohort->classes[d->rows[i]]] += d->parts[d->rows[i]] == part;
    int32_t rarest = 0;
    for (int32_t c = 1; c < d->cohort->class_count; c++)
        if (d->counts[c] < d->counts[rarest]) rarest = c;
    return rarest;
}

/* Shares `size` among the classes in proportion, with at least one row for each. */
static void set_quotas(const dealer *d, int32_t size, int32_t *quotas) {
    int64_t before = 0, shared = 0;
    for (int32_t c = 0; c < d->cohort->class_count; c++) {
        before += d->counts[c];
        const int64_t due = llround((double)size * (double)before / d->labelled) - shared;
        shared += due;
        quotas[c] = (int32_t)kith_max(1, due);
    }
}

/* If a part wants any of the group's rows it takes those, and no other part may have the rest. */
static bool offer_group(const dealer *d, int32_t group, kith_split part, int32_t *quotas) {
    bool wanted = false;
    for (int32_t at = d->first_in_group[group]; at >= 0; at = d->next_in_group[at])
        wanted |= quotas[d->cohort->classes[d->rows[at]]] > 0;
    for (int32_t at = d->first_in_group[group]; wanted && at >= 0; at = d->next_in_group[at]) {
        int32_t *quota = &quotas[d->cohort->classes[d->rows[at]]];
        d->parts[d->rows[at]] = *quota > 0 ? part : KITH_SPLIT_NONE;
        *quota -= *quota > 0;
    }
    return wanted;
}

static kith_status deal(dealer *d, bool with_val, kith_arena *arena, kith_error *error) {
    const kith_cohort *cohort = d->cohort;
    const int32_t test_size = (int32_t)kith_min(KITH_TEST_ROWS, d->labelled / 3);
    int32_t *test = KITH_NEW(arena, int32_t, cohort->class_count);
    int32_t *val = KITH_NEW(arena, int32_t, cohort->class_count);
    if (arena->failed) return kith_out_of_memory(error);
    int32_t rarest = 0;
    for (int attempt = 0; attempt < (cohort->groups ? ATTEMPTS : 1); attempt++) {
        for (int32_t i = 0; i < d->labelled; i++) d->parts[d->rows[i]] = KITH_SPLIT_TRAIN;
        count_classes(d, KITH_SPLIT_TRAIN);
        set_quotas(d, test_size, test);
        if (with_val) set_quotas(d, test_size * KITH_VAL_ROWS / KITH_TEST_ROWS, val);
        kith_shuffle(&d->random, d->group_order, cohort->rows);
        for (int32_t g = 0; g < cohort->rows; g++)
            if (!offer_group(d, d->group_order[g], KITH_SPLIT_TEST, test))
                offer_group(d, d->group_order[g], KITH_SPLIT_VAL, val);
        rarest = count_classes(d, KITH_SPLIT_TRAIN);
        if (d->counts[rarest] > 0) return KITH_OK;
    }
    return kith_fail(error, KITH_ERR_INPUT,
                     "the class '%s' has too few %s to give some to %s and keep some for training",
                     cohort->class_names[rarest], cohort->groups ? "groups" : "labelled rows",
                     with_val ? "testing and to validation" : "testing");
}

static kith_status follow_own_split(const dealer *d, kith_error *error) {
    memcpy(d->parts, d->cohort->splits, (size_t)d->cohort->rows * sizeof *d->parts);
    for (int testing = 0; testing < 2; testing++) {
        const int32_t rarest = count_classes(d, testing ? KITH_SPLIT_TEST : KITH_SPLIT_TRAIN);
        if (d->counts[rarest] == 0)
            return kith_fail(error, KITH_ERR_INPUT,
                             "the split column marks no row of the class '%s' as %s; mark some, or "
                             "leave out --split",
                             d->cohort->class_names[rarest], testing ? "test" : "train");
    }
    return KITH_OK;
}

static kith_examples examples_of(const kith_cohort *cohort, const int32_t *rows, int32_t count,
                                 kith_arena *arena) {
    int32_t *classes = KITH_NEW(arena, int32_t, count);
    int32_t *groups = cohort->groups ? KITH_NEW(arena, int32_t, count) : NULL;
    for (int32_t i = 0; classes && i < count; i++) {
        classes[i] = cohort->classes[rows[i]];
        if (groups) groups[i] = cohort->groups[rows[i]];
    }
    return (kith_examples){count, rows, classes, groups};
}

static kith_examples gather(const dealer *d, kith_split part, kith_arena *arena) {
    int32_t *rows = KITH_NEW(arena, int32_t, d->labelled), count = 0;
    for (int32_t row = 0; rows && row < d->cohort->rows; row++)
        if (d->parts[row] == part && d->cohort->classes[row] != KITH_UNLABELLED)
            rows[count++] = row;
    return examples_of(d->cohort, rows, count, arena);
}

static kith_examples gather_pool(const dealer *d, int32_t per_class, kith_arena *arena) {
    const int32_t class_count = d->cohort->class_count;
    int32_t *rows = KITH_NEW(arena, int32_t, per_class * class_count);
    int32_t *taken = KITH_NEW(arena, int32_t, class_count);
    if (arena->failed) return (kith_examples){0};
    for (int32_t i = 0; i < d->labelled; i++) {
        const int32_t row = d->rows[i], class = d->cohort->classes[row];
        if (d->parts[row] == KITH_SPLIT_TRAIN && taken[class] < per_class)
            rows[taken[class]++ * class_count + class] = row;
    }
    return examples_of(d->cohort, rows, per_class * class_count, arena);
}

kith_status kith_draw_split(const kith_cohort *cohort, bool with_val, uint64_t seed, int32_t repeat,
                            kith_arena *arena, kith_draw *draw, kith_error *error) {
    const uint64_t key = kith_derive(kith_derive_named(seed, "study split"), (uint64_t)repeat);
    dealer d = {.cohort = cohort, .random = {.key = key}};
    KITH_TRY(start_dealer(&d, arena, error));
    KITH_TRY(cohort->splits ? follow_own_split(&d, error) : deal(&d, with_val, arena, error));
    draw->class_count = cohort->class_count;
    draw->most_per_class = d.counts[count_classes(&d, KITH_SPLIT_TRAIN)];
    draw->pool = gather_pool(&d, draw->most_per_class, arena);
    draw->train = gather(&d, KITH_SPLIT_TRAIN, arena);
    draw->val = gather(&d, KITH_SPLIT_VAL, arena);
    draw->test = gather(&d, KITH_SPLIT_TEST, arena);
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}

kith_labels kith_drawn_labels(const kith_draw *draw, int32_t per_class) {
    if (per_class == KITH_ALL_LABELS)
        return (kith_labels){draw->class_count, draw->train, draw->val};
    kith_labels labels = {draw->class_count, draw->pool, draw->val};
    labels.train.count = per_class * draw->class_count;
    return labels;
}
