/* The ceiling makes the loss other than convex, which kernels/lbfgs.h cannot search. */
#include "links/regression.h"

#include "base/monitor.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"

enum { MOST_ROUNDS = 25, MOST_HALVINGS = 20 };
static const double SETTLED = 1e-3;   /* a round gains less than this share of the loss */
static const float DAMPING = 1.0001f; /* of the diagonal, against rounding in single precision */

typedef struct {
    const kith_regression *problem;
    const float *prior;
    float *moved, *step;             /* for each column */
    float *errors, *curves, *change; /* for each row */
} solver;

/* The loss after `length` of the step. Each row's slope and curvature there are kept. */
static double loss_after(const solver *s, float length) {
    const kith_regression *problem = s->problem;
    const int32_t last = problem->columns.rows - 1;
    const float doubt = expf(s->prior[last] + s->moved[last] + length * s->step[last]);
    float *towards_doubt = kith_row(&problem->columns, last);
    double loss = 0;
    for (int32_t c = 0; c <= last; c++)
        loss += problem->ridge / 2 * pow(s->moved[c] + length * s->step[c], 2);
    for (int32_t i = 0; i < problem->columns.columns; i++) {
        const kith_response at =
            kith_respond(problem->sums[i] + length * s->change[i], doubt, problem->factors[i]);
        const float slope = at.slope + 1e-6f;
        loss -= logf(problem->targets[i] > 0 ? at.chance : 1 - at.chance + 1e-9f);
        s->errors[i] = (problem->targets[i] - at.chance) * slope;
        s->curves[i] = (at.chance * (1 - at.chance) + 1e-9f) * slope * slope;
        towards_doubt[i] = (at.slope - 1) / slope;
    }
    return loss;
}

/* The change in the sums that these weights make. */
static void combine(const solver *s, const float *weights) {
    kith_matrix columns = s->problem->columns;
    columns.rows--;
    kith_combine_rows(&columns, weights, s->change);
}

static bool find_step(const solver *s) {
    const kith_matrix *columns = &s->problem->columns;
    kith_arena scratch = {0};
    const kith_matrix lower = kith_gram(&scratch, columns, s->curves);
    const bool failed = scratch.failed;
    for (int32_t c = 0; !failed && c < lower.rows; c++) kith_row(&lower, c)[c] *= DAMPING;
    for (int32_t c = 0; c < columns->rows; c++)
        s->step[c] = kith_dense()->dot(columns->columns, kith_row(columns, c), s->errors) -
                     s->problem->ridge * s->moved[c];
    if (!failed) {
        kith_cholesky(&lower, s->problem->ridge);
        kith_solve_cholesky(&lower, s->step);
    }
    kith_arena_free(&scratch);
    combine(s, s->step);
    return !failed;
}

kith_status kith_regress(const kith_regression *problem, float *weights,
                         kith_link_context context) {
    const int32_t count = problem->columns.rows, stride = problem->columns.stride;
    kith_arena *arena = context.arena;
    const solver s = {problem,
                      weights,
                      KITH_NEW(arena, float, count),
                      KITH_NEW(arena, float, count),
                      KITH_NEW(arena, float, stride),
                      KITH_NEW(arena, float, stride),
                      KITH_NEW(arena, float, stride)};
    if (arena->failed) return kith_out_of_memory(context.error);
    if (stride == 0) return KITH_OK;
    combine(&s, weights);
    kith_dense()->add_scaled(stride, 1, s.change, problem->sums);
    double loss = loss_after(&s, 0);
    for (int32_t round = 0; round < MOST_ROUNDS; round++) {
        KITH_TRY(kith_poll(context.monitor, context.error));
        if (!find_step(&s)) return kith_out_of_memory(context.error);
        float length = 1;
        double reached = loss_after(&s, length);
        for (int32_t i = 0; i < MOST_HALVINGS && !(reached < loss); i++)
            reached = loss_after(&s, length /= 2);
        if (!(reached < loss)) break;
        kith_dense()->add_scaled(count, length, s.step, s.moved);
        kith_dense()->add_scaled(stride, length, s.change, problem->sums);
        if (length == 1 && loss - reached < SETTLED * loss) break;
        loss = reached;
    }
    kith_dense()->add_scaled(count, 1, s.moved, weights);
    return KITH_OK;
}
