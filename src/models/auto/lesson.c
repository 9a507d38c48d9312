#include "models/auto/lesson.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/random.h"
#include "kernels/dense.h"

/* A linear fit costs the square of the smaller side times the larger. */
enum { SMALL_SIDE = 512, LARGE_SIDE = 4096 };
/* Among many classes, each needs only a sample of the rest: so many for each member, or for each
 * member of a class of the mean size. */
enum { OTHERS_PER_MEMBER = 8, FEWEST_OTHERS = 128 };

typedef struct {
    float promise;
    int32_t feature;
} ranked_feature;

static int by_falling_promise(const void *a, const void *b) {
    const ranked_feature *x = a, *y = b;
    if (x->promise != y->promise) return x->promise < y->promise ? 1 : -1;
    return x->feature - y->feature;
}

/* By covariance with the targets. The prior weights break ties, as when there are no labels. */
static void rank_features(const kith_matrix *own, const int32_t *rows, kith_arena *arena,
                          const kith_lesson *lesson) {
    float *sums = KITH_NEW(arena, float, own->stride);
    ranked_feature *ranking = KITH_NEW(arena, ranked_feature, own->columns);
    if (arena->failed) return;
    double mean = 0;
    for (int32_t i = 0; i < lesson->rows; i++) mean += lesson->targets[i];
    mean /= (double)kith_max(lesson->rows, 1);
    for (int32_t i = 0; i < lesson->rows; i++)
        kith_dense()->add_scaled(own->stride, lesson->targets[i] - (float)mean,
                                 kith_row(own, rows[i]), sums);
    const int8_t *directions = lesson->settings->directions;
    for (int32_t f = 0; f < own->columns; f++) {
        const float promise = fabsf(sums[f]) + lesson->space->scales[f];
        ranking[f] = (ranked_feature){directions && directions[f] ? INFINITY : promise, f};
    }
    qsort(ranking, (size_t)own->columns, sizeof *ranking, by_falling_promise);
    for (int32_t c = 0; c < lesson->columns; c++) lesson->features[c] = ranking[c].feature;
}

kith_matrix kith_gather_columns(const kith_lesson *lesson, const kith_matrix *view,
                                const int32_t *rows, int32_t count, kith_arena *arena) {
    const kith_matrix out = kith_new_matrix(arena, lesson->columns, count);
    for (int32_t first = 0; !arena->failed && first < count; first += KITH_PAD) {
        const int32_t width = (int32_t)kith_min(KITH_PAD, count - first);
        const float *from[KITH_PAD];
        for (int32_t i = 0; i < width; i++)
            from[i] = kith_row(view, rows ? rows[first + i] : first + i);
        for (int32_t c = 0; c < lesson->columns; c++) {
            float *to = kith_row(&out, c) + first;
            for (int32_t i = 0; i < width; i++) to[i] = from[i][lesson->features[c]];
        }
    }
    return out;
}

/* Keeps the class's members and a random sample of the others, in their order. */
static void thin_others(const float *targets, int32_t members, int32_t *rows, kith_lesson *lesson) {
    const int32_t others = lesson->rows - members;
    const int64_t size = kith_max(members, lesson->rows / kith_max(lesson->class_count, 1));
    int64_t wanted = kith_max(FEWEST_OTHERS, OTHERS_PER_MEMBER * size);
    if (wanted >= others) return;
    lesson->thinning = logf((float)wanted / (float)others);
    kith_random random = {.key = kith_derive_named(lesson->key, "others")};
    int32_t kept = 0;
    for (int32_t i = 0, unseen = others; i < members + others; i++) {
        const bool is_member = targets[rows[i]] > 0;
        if (!is_member && kith_below(&random, unseen--) >= wanted) continue;
        wanted -= !is_member;
        rows[kept++] = rows[i];
    }
    lesson->rows = kept;
}

kith_status kith_set_lesson(const kith_patients *patients, const float *targets, int32_t held_first,
                            int32_t held_end, kith_arena *arena, kith_lesson *lesson,
                            kith_error *error) {
    const int32_t features = patients->own.columns, held = held_end - held_first;
    lesson->rows = patients->own.rows - held;
    int32_t *rows = KITH_NEW(arena, int32_t, lesson->rows), members = 0;
    if (!rows) return kith_out_of_memory(error);
    for (int32_t i = 0; i < lesson->rows; i++) {
        rows[i] = i < held_first ? i : i + held;
        members += targets[rows[i]] > 0;
    }
    thin_others(targets, members, rows, lesson);

    const int32_t count = lesson->rows;
    lesson->share = kith_share(members, count);
    lesson->columns = (int32_t)kith_min(features, count > SMALL_SIDE ? SMALL_SIDE : LARGE_SIDE);
    lesson->features = KITH_NEW(arena, int32_t, lesson->columns);
    lesson->targets = KITH_NEW(arena, float, kith_padded(count));
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < count; i++) lesson->targets[i] = targets[rows[i]];
    for (int32_t c = 0; c < lesson->columns; c++) lesson->features[c] = c;
    if (features > KITH_LEADING_COLUMNS) rank_features(&patients->own, rows, arena, lesson);
    lesson->own = kith_gather_columns(lesson, &patients->own, rows, count, arena);
    lesson->near = kith_gather_columns(lesson, &patients->near, rows, count, arena);
    lesson->raw = kith_gather_columns(lesson, &patients->raw, rows, count, arena);
    return arena->failed ? kith_out_of_memory(error) : KITH_OK;
}
