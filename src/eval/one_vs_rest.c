/* L-BFGS for KITH_PAD labels in step, so that they share each pass over the rows. The features are
 * first centred and turned to their principal axes, which leaves the penalty as it is and makes the
 * Hessian nearly diagonal: so the scale of the features hardly changes the number of steps. */
#include "eval/one_vs_rest.h"

#include <math.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/tasks.h"
#include "kernels/dense.h"
#include "kernels/lbfgs.h"
#include "kernels/principal.h"
#include "kernels/sigmoid.h"

enum { CHUNK = 96, MOST_STEPS = 500 };
static const double SETTLED = 1e-4; /* twice what a step would gain, in log-likelihood */

typedef struct {
    const kith_matrix *x;
    const kith_sparse_matrix *members;
    const kith_monitor *monitor;
    kith_matrix axes; /* in the columns */
    double *squares;  /* summed along each axis */
    float *means;
    const kith_one_vs_rest *out;
} problem;

/* The solver's vectors are in units of `scales`, with the bias last. */
typedef struct {
    bool active;
    float *scales;
    kith_lbfgs solver;
    int32_t rows;
    float *targets, *logits, *change, *residuals; /* for each row */
    double cross, length; /* the penalty's slope along the direction, and its curvature */
} label_fit;

typedef struct {
    const problem *of;
    int32_t count, size;
    label_fit fits[KITH_PAD];
    kith_matrix directions;         /* features x labels */
    kith_matrix changes, residuals; /* labels x rows */
    kith_matrix slopes;             /* labels x features */
} batch;

static label_fit start_fit(const batch *b, int32_t label, kith_arena *arena) {
    const int32_t rows = b->of->x->rows, bias = b->size - 1;
    const kith_sparse_row members = kith_sparse_row_of(b->of->members, label);
    label_fit fit = {members.count > 0 && members.count < rows,
                     KITH_NEW(arena, float, b->size),
                     kith_new_lbfgs(arena, b->size),
                     rows,
                     KITH_NEW(arena, float, rows),
                     KITH_NEW(arena, float, rows)};
    if (arena->failed) return fit;
    fit.change = kith_row(&b->changes, label % KITH_PAD);
    fit.residuals = kith_row(&b->residuals, label % KITH_PAD);
    const double share = (double)members.count / rows, curvature = share * (1 - share);
    const double prior = log(share) - log(1 - share);
    for (int32_t f = 0; f < bias; f++)
        fit.scales[f] = (float)(1 / sqrt(1 + curvature * b->of->squares[f]));
    fit.scales[bias] = fit.active ? (float)(1 / sqrt(curvature * rows)) : 1;
    fit.solver.point[bias] = (float)(prior / fit.scales[bias]);
    for (int32_t i = 0; i < members.count; i++) fit.targets[members.indices[i]] = 1;
    for (int32_t r = 0; r < rows; r++) {
        fit.logits[r] = (float)prior;
        fit.residuals[r] = (float)share - fit.targets[r];
    }
    return fit;
}

static void multiply_back(const batch *b) {
    const kith_matrix *x = b->of->x;
    for (int32_t first = 0; first < x->rows; first += CHUNK)
        kith_dense()->multiply(&(kith_product){.rows = b->count,
                                               .columns = x->stride,
                                               .depth = (int32_t)kith_min(CHUNK, x->rows - first),
                                               .a = b->residuals.values + first,
                                               .a_row_step = b->residuals.stride,
                                               .a_depth_step = 1,
                                               .b = kith_row(x, first),
                                               .b_stride = x->stride,
                                               .c = b->slopes.values,
                                               .c_stride = b->slopes.stride,
                                               .accumulate = first > 0});
}

static void multiply_forward(const batch *b) {
    const kith_matrix *x = b->of->x;
    float part[CHUNK * KITH_PAD];
    for (int32_t first = 0; first < x->rows; first += CHUNK) {
        const kith_matrix rows = kith_some_rows(x, first, CHUNK);
        kith_multiply(rows, b->directions, kith_row(&b->directions, x->columns),
                      (kith_matrix){rows.rows, KITH_PAD, KITH_PAD, part}, KITH_REPLACE);
        kith_dense()->transpose(rows.rows, KITH_PAD, part, KITH_PAD, b->changes.values + first,
                                b->changes.stride);
    }
}

/* From the slopes to the next direction; or the fit ends. */
static void choose_direction(const batch *b, int32_t place, label_fit *fit) {
    const int32_t bias = b->size - 1;
    kith_lbfgs *solver = &fit->solver;
    float sum = 0;
#pragma omp simd reduction(+ : sum) simdlen(16)
    for (int32_t r = 0; r < fit->rows; r++) sum += fit->residuals[r];
    for (int32_t f = 0; f <= bias; f++) {
        const float scale = fit->scales[f];
        solver->gradient[f] =
            scale * (f == bias ? sum : kith_row(&b->slopes, place)[f] + scale * solver->point[f]);
    }
    kith_lbfgs_aim(solver);
    fit->active = -solver->slope > SETTLED;
    fit->cross = fit->length = 0;
    for (int32_t f = 0; f <= bias; f++) {
        const double along = kith_row(&b->directions, f)[place] =
            fit->scales[f] * solver->direction[f];
        fit->cross += f == bias ? 0 : along * fit->scales[f] * solver->point[f];
        fit->length += f == bias ? 0 : along * along;
    }
}

static double slope_after(void *user, float step) {
    const label_fit *fit = user;
    return fit->cross + step * fit->length +
           kith_sigmoid()->residuals(fit->rows, fit->logits, step, fit->change, fit->targets,
                                     fit->residuals);
}

static void take_step(label_fit *fit) {
    const float step = kith_lbfgs_step(&fit->solver, slope_after, fit);
    kith_dense()->add_scaled(fit->rows, step, fit->change, fit->logits);
    fit->active = step > 0;
}

static void hand_over(const batch *b, int32_t label, const label_fit *fit) {
    const problem *of = b->of;
    const int32_t features = b->size - 1;
    float *point = fit->solver.point;
    for (int32_t f = 0; f <= features; f++) point[f] *= fit->scales[f];
    double bias = point[features];
    for (int32_t f = 0; f < features; f++) {
        const float weight = kith_dense()->dot(features, kith_row(&of->axes, f), point);
        kith_row(&of->out->weights, f)[label] = weight;
        bias -= weight * of->means[f];
    }
    of->out->bias[label] = (float)bias;
}

static kith_status solve(const problem *of, int32_t first, kith_arena *arena, kith_error *error) {
    const int32_t rows = of->x->rows, features = of->x->columns;
    const int32_t count = (int32_t)kith_min(KITH_PAD, of->members->rows - first);
    batch b = {of,
               count,
               features + 1,
               .directions = kith_new_matrix(arena, features + 1, KITH_PAD),
               .changes = kith_new_matrix(arena, KITH_PAD, rows),
               .residuals = kith_new_matrix(arena, KITH_PAD, rows),
               .slopes = kith_new_matrix(arena, KITH_PAD, features)};
    for (int32_t i = 0; i < count; i++) b.fits[i] = start_fit(&b, first + i, arena);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t step = 0; step < MOST_STEPS; step++) {
        KITH_TRY(kith_poll(of->monitor, error));
        multiply_back(&b);
        bool any = false;
        for (int32_t i = 0; i < count; i++) {
            if (b.fits[i].active) choose_direction(&b, i, &b.fits[i]);
            any |= b.fits[i].active;
        }
        if (!any) break;
        multiply_forward(&b);
        for (int32_t i = 0; i < count; i++)
            if (b.fits[i].active) take_step(&b.fits[i]);
    }
    for (int32_t i = 0; i < count; i++) hand_over(&b, first + i, &b.fits[i]);
    return KITH_OK;
}

static kith_status fit_batch(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)scratch;
    kith_arena arena = {0};
    const uint64_t mode = kith_flush_denormals();
    const kith_status status = solve(user, (int32_t)task * KITH_PAD, &arena, error);
    kith_restore_float_mode(mode);
    kith_arena_free(&arena);
    return status;
}

kith_status kith_fit_one_vs_rest(const kith_matrix *x, const kith_sparse_matrix *members,
                                 kith_arena *arena, kith_one_vs_rest *out,
                                 const kith_monitor *monitor, kith_error *error) {
    *out = (kith_one_vs_rest){kith_new_matrix(arena, x->columns, members->rows),
                              KITH_NEW(arena, float, kith_padded(members->rows))};
    problem of = {x, members, monitor, .means = KITH_NEW(arena, float, x->columns), .out = out};
    const kith_matrix turned = kith_new_matrix(arena, CHUNK, x->columns);
    if (arena->failed) return kith_out_of_memory(error);
    kith_centre_columns(x, of.means);
    of.axes = kith_principal_axes(arena, x, x->columns, &of.squares);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t first = 0; first < x->rows; first += CHUNK) {
        const kith_matrix rows = kith_some_rows(x, first, CHUNK);
        kith_multiply(rows, of.axes, NULL, turned, KITH_REPLACE);
        memcpy(rows.values, turned.values, (size_t)rows.rows * rows.stride * sizeof(float));
    }
    const kith_tasks tasks = {kith_pieces(members->rows, KITH_PAD), fit_batch, &of};
    return kith_run_tasks(&tasks, monitor, error);
}
