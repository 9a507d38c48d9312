#include "models/trust/ridge.h"

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/principal.h"
#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "kernels/sparse_product.h"

/* Stopping early only shrinks the faintest directions a little more. */
enum { MOST_STEPS = 30 };
static const float tolerance = 0.02f; /* on the gradient's length, as a share of the first */

/* Scratch for products with the terms. */
typedef struct {
    kith_matrix part;     /* examples x regressions */
    kith_matrix nodes[3]; /* nodes x regressions, if a term has a smoother */
} workspace;

static workspace new_workspace(const kith_term *const *terms, int32_t count, int32_t examples,
                               int32_t width, kith_arena *arena) {
    int32_t nodes = 0;
    for (int32_t t = 0; t < count; t++)
        if (terms[t]->smoother) nodes = terms[t]->sparse.rows;
    workspace work = {kith_new_matrix(arena, examples, width)};
    for (int32_t i = 0; i < KITH_COUNT(work.nodes); i++)
        work.nodes[i] = kith_new_matrix(arena, nodes, width);
    return work;
}

static int64_t cells_of(const kith_matrix *matrix) {
    return (int64_t)matrix->rows * matrix->stride;
}

/* work->part = the unscaled term times `slopes`. */
static void multiply(const kith_term *term, const kith_matrix *slopes, const workspace *work) {
    const kith_matrix *part = &work->part;
    if (!term->sparse.columns) {
        kith_multiply_tall(&term->dense, false, slopes, part);
        return;
    }
    kith_multiply_sparse(&term->sparse, slopes, term->smoother ? work->nodes : part);
    if (!term->smoother) return;
    const kith_matrix *seen = kith_seen(term->smoother, term->sight, work->nodes, work->nodes + 1);
    for (int32_t i = 0; i < part->rows; i++)
        memcpy(kith_row(part, i), kith_row(seen, term->rows[i]),
               (size_t)part->stride * sizeof(float));
}

/* The unscaled term's transpose times `values`. Links go both ways, so the transpose of a smoothing
 * is the same smoothing between a division by the divisors and a product with them. */
static void multiply_back(const kith_term *term, const kith_matrix *values, const workspace *work,
                          const kith_matrix *out) {
    if (!term->sparse.columns) {
        kith_multiply_tall(&term->dense, true, values, out);
        return;
    }
    if (term->smoother) {
        const int32_t *rows = term->rows, width = values->stride;
        kith_clear(work->nodes[0]);
        for (int32_t i = 0; i < values->rows; i++)
            kith_copy_scaled(width, 1 / term->divisors[rows[i]], kith_row(values, i),
                             kith_row(work->nodes, rows[i]));
        values = kith_seen(term->smoother, term->sight, work->nodes, work->nodes + 1);
        for (int32_t node = 0; node < values->rows; node++)
            kith_copy_scaled(width, term->divisors[node], kith_row(values, node),
                             kith_row(values, node));
    }
    kith_multiply_sparse(&term->transposed, values, out);
}

/* The mean variance of a few sums of its columns with random signs (Hutchinson 1989). */
kith_status kith_scale_term(kith_term *term, int32_t examples, kith_error *error) {
    kith_arena arena = {0};
    const workspace work = new_workspace(&(const kith_term *){term}, 1, examples, KITH_PAD, &arena);
    const kith_matrix signs = kith_new_matrix(&arena, kith_term_width(term), KITH_PAD);
    const bool failed = arena.failed;
    if (!failed) {
        float means[KITH_PAD];
        for (int64_t i = 0; i < cells_of(&signs); i++)
            signs.values[i] = kith_derive(0, (uint64_t)i) % 2 ? 1 : -1;
        multiply(term, &signs, &work);
        kith_centre_columns(&work.part, means);
        const int64_t cells = cells_of(&work.part);
        const float *sums = work.part.values;
        const float variance = kith_dense()->dot(cells, sums, sums) / (float)cells;
        const float rounding = 1e-10f * kith_dense()->dot(KITH_PAD, means, means) + 1e-30f;
        term->scale = variance > rounding ? 1 / sqrtf(variance) : 0;
    }
    kith_arena_free(&arena);
    return failed ? kith_out_of_memory(error) : KITH_OK;
}

/* The vectors have a number for each regression. */
typedef struct {
    kith_ridge *ridge;
    workspace work;
    kith_matrix gradients[KITH_MOST_TERMS], directions[KITH_MOST_TERMS];
    kith_matrix moves; /* of the scores, along the directions */
    float *counts, *squares, *earlier, *enough, *curvatures, *factors, *ignored;
} solver;

static void add_squares(const solver *self, const kith_matrix *matrix, float *sums) {
    kith_rowwise()->sum_columns(matrix, matrix, self->ignored, sums);
}

/* Centres each column on the examples that it counts, and zeroes the others. */
static void keep_counted(const solver *self, const kith_matrix *from, const kith_matrix *to) {
    const kith_matrix *counted = &self->ridge->counted;
    float *means = memset(self->factors, 0, (size_t)from->stride * sizeof(float));
    kith_rowwise()->sum_columns(from, counted, self->ignored, means);
    for (int32_t c = 0; c < from->stride; c++) means[c] /= fmaxf(self->counts[c], 1);
    for (int32_t i = 0; i < from->rows; i++) {
        const float *in = kith_row(from, i), *counts = kith_row(counted, i);
        float *out = kith_row(to, i);
#pragma omp simd
        for (int32_t c = 0; c < from->stride; c++) out[c] = counts[c] * (in[c] - means[c]);
    }
}

/* Sets the directions from the residuals. False once every regression is solved. */
static bool turn(solver *self, bool first) {
    const kith_ridge *ridge = self->ridge;
    const int32_t width = ridge->targets.stride;
    memcpy(self->earlier, self->squares, (size_t)width * sizeof(float));
    memset(self->squares, 0, (size_t)width * sizeof(float));
    for (int32_t t = 0; t < ridge->term_count; t++) {
        const kith_matrix *gradient = &self->gradients[t];
        multiply_back(ridge->terms[t], &ridge->targets, &self->work, gradient);
        kith_rowwise()->mix(cells_of(gradient), ridge->terms[t]->scale, gradient->values,
                            -ridge->penalty, ridge->slopes[t].values, gradient->values);
        add_squares(self, gradient, self->squares);
    }
    bool open = false;
    for (int32_t c = 0; c < width; c++) {
        if (first) self->enough[c] = tolerance * tolerance * self->squares[c] + 1e-8f;
        if (self->squares[c] <= self->enough[c]) self->squares[c] = 0;
        self->factors[c] = self->earlier[c] > 0 ? self->squares[c] / self->earlier[c] : 0;
        open |= self->squares[c] > 0;
    }
    for (int32_t t = 0; t < ridge->term_count; t++) {
        const kith_matrix next = self->gradients[t];
        kith_rowwise()->scale_columns(&self->directions[t], self->factors, NULL, &next, true);
        self->gradients[t] = self->directions[t];
        self->directions[t] = next;
    }
    return open;
}

/* Goes to the best point along each direction. */
static void advance(const solver *self) {
    const kith_ridge *ridge = self->ridge;
    const kith_matrix *part = &self->work.part;
    float *strides = self->factors;
    kith_clear(self->moves);
    memset(self->curvatures, 0, (size_t)part->stride * sizeof(float));
    for (int32_t t = 0; t < ridge->term_count; t++) {
        multiply(ridge->terms[t], &self->directions[t], &self->work);
        kith_dense()->add_scaled(cells_of(part), ridge->terms[t]->scale, part->values,
                                 self->moves.values);
        add_squares(self, &self->directions[t], self->curvatures);
    }
    kith_scale(part->stride, ridge->penalty, self->curvatures);
    keep_counted(self, &self->moves, part);
    add_squares(self, part, self->curvatures);

    for (int32_t c = 0; c < part->stride; c++)
        strides[c] = self->squares[c] > 0 ? self->squares[c] / self->curvatures[c] : 0;
    for (int32_t t = 0; t < ridge->term_count; t++)
        kith_rowwise()->scale_columns(&self->directions[t], strides, NULL, &ridge->slopes[t], true);
    kith_rowwise()->scale_columns(&self->moves, strides, NULL, &ridge->scores, true);
    kith_scale(part->stride, -1, strides);
    kith_rowwise()->scale_columns(part, strides, NULL, &ridge->targets, true);
}

kith_status kith_fit_ridge(kith_ridge *ridge, kith_arena *arena, const kith_monitor *monitor,
                           kith_error *error) {
    const int32_t examples = ridge->targets.rows, width = ridge->targets.columns;
    solver self = {ridge, new_workspace(ridge->terms, ridge->term_count, examples, width, arena),
                   .moves = kith_new_matrix(arena, examples, width)};
    float **vectors[] = {&self.counts,     &self.squares, &self.earlier, &self.enough,
                         &self.curvatures, &self.factors, &self.ignored};
    for (int32_t i = 0; i < KITH_COUNT(vectors); i++)
        *vectors[i] = KITH_NEW(arena, float, ridge->targets.stride);
    ridge->scores = kith_new_matrix(arena, examples, width);
    for (int32_t t = 0; t < ridge->term_count; t++) {
        const int32_t columns = kith_term_width(ridge->terms[t]);
        ridge->slopes[t] = kith_new_matrix(arena, columns, width);
        self.gradients[t] = kith_new_matrix(arena, columns, width);
        self.directions[t] = kith_new_matrix(arena, columns, width);
    }
    if (arena->failed) return kith_out_of_memory(error);

    add_squares(&self, &ridge->counted, self.counts);
    keep_counted(&self, &ridge->targets, &ridge->targets);
    for (int32_t step = 0; step < MOST_STEPS && turn(&self, step == 0); step++) {
        KITH_TRY(kith_poll(monitor, error));
        advance(&self);
    }
    for (int32_t t = 0; t < ridge->term_count; t++)
        kith_copy_scaled(cells_of(&ridge->slopes[t]), ridge->terms[t]->scale,
                         ridge->slopes[t].values, ridge->slopes[t].values);
    return KITH_OK;
}
