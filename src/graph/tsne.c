#include "graph/tsne.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "graph/layout.h"
#include "graph/nearest.h"
#include "kernels/principal.h"
#include "kernels/repulsion.h"

enum { NEIGHBORS = 10, EARLY_STEPS = 80, STEPS = 250, FEW = 100 };
/* Attraction is strong at first, so that groups gather. A few rows need less of it in the end, or
 * each group would shrink to a point. */
static const float EARLY_PULL = 12, LATE_PULL = 1, PULL_OF_FEW = 0.6f, MOMENTUM = 0.8f,
                   LONGEST_MOVE = 2;

typedef struct {
    int32_t count;
    kith_matrix places, moves, forces; /* 2 x count */
    float *nearness;
} plane;

/* From the principal components, with a jitter that parts equal rows. */
static void start(const kith_matrix *rows, const plane *on, kith_arena *arena) {
    float *means = KITH_NEW(arena, float, rows->columns);
    const kith_matrix along = kith_new_matrix(arena, rows->rows, 2);
    if (arena->failed) return;
    kith_centre_columns(rows, means);
    double *squares;
    const kith_matrix axes = kith_principal_axes(arena, rows, 2, &squares);
    if (arena->failed) return;
    kith_multiply(*rows, axes, NULL, along, KITH_REPLACE);
    const double spread = sqrt(squares[0] / rows->rows) + 1e-20;
    kith_random random = {0};
    for (int32_t i = 0; i < on->count; i++)
        for (int32_t axis = 0; axis < 2; axis++)
            kith_row(&on->places, axis)[i] =
                (float)(0.1 * kith_row(&along, i)[axis] / spread + 0.01 * kith_normal(&random));
}

static void repel(const plane *on) {
    const float *x = kith_row(&on->places, 0), *y = kith_row(&on->places, 1);
#pragma omp parallel for if (on->count > 500)
    for (int32_t i = 0; i < on->count; i++) {
        const kith_push push = kith_repulsion()->on_point(on->count, x, y, i);
        on->nearness[i] = push.nearness - 1;
        kith_row(&on->forces, 0)[i] = push.x;
        kith_row(&on->forces, 1)[i] = push.y;
    }
    float total = 1e-6f;
    for (int32_t i = 0; i < on->count; i++) total += on->nearness[i];
    for (int32_t i = 0; i < 2 * on->forces.stride; i++)
        on->forces.values[i] *= (float)on->count / total;
}

static void attract(const plane *on, const kith_nearest *nearest, float pull) {
    const float *x = kith_row(&on->places, 0), *y = kith_row(&on->places, 1);
    for (int32_t at = 0; at < on->count * nearest->k; at++) {
        const int32_t i = at / nearest->k, j = nearest->neighbors[at];
        const float gap[2] = {x[i] - x[j], y[i] - y[j]};
        const float share =
            pull / (float)(2 * nearest->k) / (1 + gap[0] * gap[0] + gap[1] * gap[1]);
        for (int32_t axis = 0; axis < 2; axis++) {
            kith_row(&on->forces, axis)[i] -= share * gap[axis];
            kith_row(&on->forces, axis)[j] += share * gap[axis];
        }
    }
}

static void move(const plane *on, float rate) {
    for (int32_t i = 0; i < 2 * on->places.stride; i++) {
        const float step = MOMENTUM * on->moves.values[i] + rate * on->forces.values[i];
        on->places.values[i] += on->moves.values[i] =
            fmaxf(fminf(step, LONGEST_MOVE), -LONGEST_MOVE);
    }
}

static kith_status lay_out(const kith_matrix *rows, double (*places)[2], kith_arena *arena,
                           const kith_monitor *monitor, kith_error *error) {
    const int32_t count = rows->rows;
    kith_nearest nearest;
    KITH_TRY(kith_find_nearest(rows, (int32_t)kith_min(NEIGHBORS, kith_pieces(count, 5)), arena,
                               &nearest, monitor, error));
    const plane on = {count, kith_new_matrix(arena, 2, count), kith_new_matrix(arena, 2, count),
                      kith_new_matrix(arena, 2, count), KITH_NEW(arena, float, count)};
    start(rows, &on, arena);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t step = 0; step < STEPS; step++) {
        KITH_TRY(kith_poll(monitor, error));
        const float pull = step < EARLY_STEPS ? EARLY_PULL : count < FEW ? PULL_OF_FEW : LATE_PULL;
        repel(&on);
        attract(&on, &nearest, pull);
        move(&on, 1 / pull);
    }
    for (int32_t axis = 0; axis < 2; axis++) {
        for (int32_t i = 0; i < count; i++) places[i][axis] = kith_row(&on.places, axis)[i];
        kith_fit_to_square(count, places, axis);
    }
    return KITH_OK;
}

kith_status kith_tsne(const kith_matrix *rows, double (*places)[2], const kith_monitor *monitor,
                      kith_error *error) {
    kith_arena arena = {0};
    const kith_status status = lay_out(rows, places, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}
