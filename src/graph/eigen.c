/* Subspace iteration with Chebyshev filters (Rutishauser 1970; Zhou and Saad 2006). A round passes
 * a basis through a polynomial of the operator that is small on the unwanted part of the spectrum,
 * and then finds the best vectors within it (Rayleigh-Ritz). It multiplies more often than Lanczos
 * does, but 16 vectors at a time; and a basis of random vectors misses no repeated eigenvalue. */
#include "graph/eigen.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "graph/subspace.h"
#include "kernels/symmetric.h"

enum { MOST_ROUNDS = 60, HIGHEST_DEGREE = 400, FIRST_DEGREE = 2, LEAST_SPARE = 12 };
static const double USUAL_TOLERANCE = 2e-5;
static const double DEPENDENT = 1e-5, WELL_APART = 0.05; /* shares of a squared length */
/* A long sum at a hub rounds more than the noise allowed: so near the goal, no progress ends it. */
enum { NEAR_ENOUGH = 100, MOST_STALLS = 8 };

typedef struct {
    kith_subspace space;
    kith_error *error;
    kith_arena *kept, sized; /* the last holds what follows the basis's width */
    kith_random random;
    double *gram, *small, *values, *scratch;
    kith_matrix turn;
    bool orthonormal; /* to single precision */
} solver;

static float *column_of(float *const *panels, int32_t column) {
    return panels[column / KITH_PAD] + column % KITH_PAD;
}

static void randomise(solver *s, int32_t first, int32_t end) {
    const uint64_t key = kith_derive(s->random.key, s->random.drawn++);
#pragma omp parallel for if (s->space.basis.rows > 4000)
    for (int64_t r = 0; r < s->space.basis.rows; r++)
        for (int32_t c = first; c < end; c++)
            column_of(s->space.basis.panels, c)[r * KITH_PAD] =
                (float)(int32_t)kith_derive(key, (uint64_t)(r * end + c)) * 0x1p-31f;
}

/* Spare vectors keep the unwanted values away from the wanted. A basis that would be half of the
 * whole space may as well be all of it, which takes one round. */
static int32_t width_for(const solver *s, int32_t wanted) {
    const int32_t width = kith_padded(wanted + (int32_t)kith_max(LEAST_SPARE, wanted / 6));
    return 2 * (int64_t)width >= s->space.basis.rows ? s->space.basis.rows : width;
}

static kith_status widen(solver *s, int32_t width) {
    const int32_t rows = s->space.basis.rows, count = (int32_t)kith_pieces(width, KITH_PAD);
    float **panels = KITH_NEW(s->kept, float *, count);
    for (int32_t p = 0; panels && p < count; p++)
        panels[p] = p < s->space.basis.count ? s->space.basis.panels[p]
                                             : KITH_NEW(s->kept, float, (int64_t)rows *KITH_PAD);
    kith_arena_free(&s->sized);
    s->space.pairs = KITH_NEW(&s->sized, kith_ritz_pair, width);
    s->gram = KITH_NEW(&s->sized, double, (int64_t)width *width);
    s->small = KITH_NEW(&s->sized, double, (int64_t)width *width);
    s->values = KITH_NEW(&s->sized, double, width);
    s->scratch = KITH_NEW(&s->sized, double, 2 * width);
    s->turn = kith_new_matrix(&s->sized, width, width);
    if (!panels || s->kept->failed || s->sized.failed) return kith_out_of_memory(s->error);
    s->space.basis = (kith_panels){rows, count, panels};
    if (width < rows) randomise(s, s->space.width, width);
    for (int32_t c = 0; width == rows && c < width; c++)
        for (int64_t r = 0; r < rows; r++) column_of(panels, c)[r * KITH_PAD] = r == c ? 1 : 0;
    s->space.width = width;
    return KITH_OK;
}

/* ---- The best vectors within the basis ---- */

static kith_status on_each_panel(solver *s, kith_panel_work work) {
    return kith_work_on_panels(&s->space, 0, s->space.basis.count, work, s->error);
}

/* Fills the panel's rows and columns of a symmetric matrix, up to the diagonal, with basis' y. */
static void enter_overlaps(const kith_panel_desk *desk, const float *y, double *matrix) {
    const int64_t p = desk->number, width = desk->space->width;
    const kith_panels earlier = kith_first_panels(desk->space, desk->number + 1);
    const double *overlaps = kith_panel_overlaps(&earlier, y, desk->overlaps);
    for (int64_t r = p * KITH_PAD; r < kith_min((p + 1) * KITH_PAD, width); r++)
        for (int64_t c = 0; c <= r; c++)
            matrix[r * width + c] = matrix[c * width + r] = overlaps[c * KITH_PAD + r % KITH_PAD];
}

static kith_status enter_gram(const kith_panel_desk *desk, void *matrix, kith_error *error) {
    (void)error;
    enter_overlaps(desk, desk->panel, matrix);
    return KITH_OK;
}

static kith_status enter_operator(const kith_panel_desk *desk, void *matrix, kith_error *error) {
    (void)error;
    kith_apply_operator(desk, desk->panel, desk->spares[0]);
    enter_overlaps(desk, desk->spares[0], matrix);
    return KITH_OK;
}

/* Factors the Gram matrix. A vector that the earlier ones have swamped starts afresh. */
static kith_status factor_basis(solver *s) {
    for (int32_t attempt = 0; attempt < MOST_ROUNDS; attempt++) {
        KITH_TRY(on_each_panel(s, (kith_panel_work){enter_gram, s->gram}));
        for (int64_t c = 0; c < s->space.width; c++) s->values[c] = s->gram[c * s->space.width + c];
        /* Many barely independent vectors can make a sound one look dependent. */
        kith_symmetric()->factor(s->space.width, s->gram,
                                 fmin(DEPENDENT * pow(10, attempt), WELL_APART));
        bool whole = s->orthonormal = true;
        for (int32_t c = 0; c < s->space.width; c++) {
            const double pivot = s->gram[(int64_t)c * s->space.width + c];
            s->orthonormal &= pivot * pivot > WELL_APART * s->values[c];
            whole &= pivot > 0;
            if (!(pivot > 0)) randomise(s, c, c + 1);
        }
        if (whole) return KITH_OK;
    }
    return kith_fail(s->error, KITH_ERR_INPUT, "the eigenvectors cannot be told apart");
}

static int by_falling_merit(const void *first, const void *second) {
    const kith_ritz_pair *a = first, *b = second;
    return a->merit != b->merit ? (a->merit < b->merit ? 1 : -1) : a->column - b->column;
}

static void sort_pairs(const solver *s) {
    for (kith_ritz_pair *pair = s->space.pairs; pair < s->space.pairs + s->space.width; pair++) {
        /* Of a value and its negative, the positive one leads, whatever the rounding. */
        const double magnitude =
            hypot(pair->value, pair->residual) * (pair->value > 0 ? 1 + KITH_EIGEN_TIE / 8 : 1);
        pair->merit = s->space.problem->by_magnitude ? magnitude : pair->value;
    }
    qsort(s->space.pairs, (size_t)s->space.width, sizeof *s->space.pairs, by_falling_merit);
}

static kith_status measure_residuals(const kith_panel_desk *desk, void *user, kith_error *error) {
    (void)user, (void)error;
    const kith_subspace *space = desk->space;
    const int32_t first = desk->number * KITH_PAD, rows = space->basis.rows;
    const int32_t count = (int32_t)kith_min(KITH_PAD, space->width - first);
    float shifts[KITH_PAD] = {0}, *image = desk->spares[0];
    for (int32_t c = 0; c < count; c++) shifts[c] = (float)-space->pairs[first + c].value;
    kith_apply_operator(desk, desk->panel, image);
    kith_mix_panels(rows, shifts, desk->panel, 1, image, 0, NULL);
    const double *squares =
        kith_panel_overlaps(&(kith_panels){rows, 1, &image}, image, desk->overlaps);
    for (int32_t c = 0; c < count; c++)
        space->pairs[first + c].residual = sqrt(squares[c * KITH_PAD + c]);
    return KITH_OK;
}

static kith_status find_best_vectors(solver *s) {
    const bool whole = s->space.width == s->space.basis.rows; /* the basis is then the identity */
    if (!whole) KITH_TRY(factor_basis(s));
    KITH_TRY(on_each_panel(s, (kith_panel_work){enter_operator, s->small, 1}));
    if (whole)
        kith_symmetric()->decompose(s->space.width, s->small, s->values, s->scratch);
    else
        kith_symmetric()->decompose_beside(s->space.width, s->small, s->gram, s->values,
                                           s->scratch);
    for (int32_t c = 0; c < s->space.width; c++)
        s->space.pairs[c] = (kith_ritz_pair){s->values[c], .column = c};
    sort_pairs(s);
    for (int32_t c = 0; c < s->space.width; c++) {
        for (int32_t r = 0; r < s->space.width; r++)
            kith_row(&s->turn, r)[c] =
                (float)s->small[(int64_t)s->space.pairs[c].column * s->space.width + r];
        s->space.pairs[c].column = c;
    }
    KITH_TRY(kith_turn_panels(&s->space.basis, &s->turn, s->error));
    if (!whole) KITH_TRY(on_each_panel(s, (kith_panel_work){measure_residuals, NULL, 1}));
    for (int32_t c = 0; c < s->space.width; c++)
        s->space.scale =
            fmax(s->space.scale, hypot(s->space.pairs[c].value, s->space.pairs[c].residual));
    sort_pairs(s);
    return KITH_OK;
}

/* ---- The rounds ---- */

static double worst_excess(const solver *s) {
    double worst = 0;
    for (int32_t c = 0; c < s->space.wanted; c++)
        worst = fmax(worst, kith_excess(&s->space, &s->space.pairs[c]));
    return worst;
}

/* Asks how many pairs are needed, once the values are roughly right. */
static kith_status review_count(solver *s, bool *widened) {
    const kith_eigen_problem *problem = s->space.problem;
    const kith_ritz_pair *last = &s->space.pairs[s->space.wanted - 1];
    *widened = false;
    if (!problem->needed ||
        (last->residual > 0.3 * fabs(last->merit) && kith_excess(&s->space, last) > 1))
        return KITH_OK;
    for (int32_t c = 0; c < s->space.width; c++) {
        const kith_ritz_pair *pair = &s->space.pairs[c];
        s->values[c] = problem->by_magnitude ? copysign(pair->merit, pair->value) : pair->value;
    }
    const int32_t needed = problem->needed(problem->user, s->values, s->space.width);
    s->space.wanted = (int32_t)kith_min(needed, s->space.basis.rows);
    *widened =
        s->space.width < s->space.basis.rows && s->space.wanted + LEAST_SPARE > s->space.width;
    return *widened ? widen(s, width_for(s, s->space.wanted)) : KITH_OK;
}

static kith_status solve(solver *s, kith_eigen_pairs *out) {
    KITH_TRY(widen(s, width_for(s, s->space.wanted)));
    int32_t highest = FIRST_DEGREE, stalls = 0;
    double best = INFINITY;
    for (int32_t round = 1;; round++) {
        KITH_TRY(find_best_vectors(s));
        bool widened = false;
        if (round < MOST_ROUNDS) KITH_TRY(review_count(s, &widened));
        if (widened) continue;
        const double worst = worst_excess(s);
        stalls = worst < NEAR_ENOUGH && worst > 0.7 * best ? stalls + 1 : 0;
        best = worst < NEAR_ENOUGH ? fmin(best, worst) : INFINITY;
        const bool settled = worst <= 1 || stalls >= MOST_STALLS;
        out->converged = s->space.width == s->space.basis.rows || (settled && s->orthonormal);
        if (out->converged || round >= MOST_ROUNDS) break;
        const double progress = fmax(0, 1 - log(worst + 1) / -log(USUAL_TOLERANCE));
        KITH_TRY(kith_progress(s->space.monitor, "eigenvectors", progress, s->error));
        if (!settled) KITH_TRY(kith_filter_basis(&s->space, highest, s->error));
        highest = (int32_t)kith_min(2 * highest, HIGHEST_DEGREE);
    }
    out->count = s->space.wanted;
    out->panels = s->space.basis.panels;
    out->values = KITH_NEW(s->kept, double, s->space.wanted);
    out->columns = KITH_NEW(s->kept, int32_t, s->space.wanted);
    if (s->kept->failed) return kith_out_of_memory(s->error);
    for (int32_t c = 0; c < s->space.wanted; c++) {
        out->values[c] = s->space.pairs[c].value;
        out->columns[c] = s->space.pairs[c].column;
    }
    return KITH_OK;
}

void kith_apply_sparse(const void *matrix, const float *x, float *y, void *scratch) {
    (void)scratch;
    kith_spread_panel(matrix, NULL, x, y);
}

kith_status kith_find_eigenpairs(const kith_eigen_problem *problem, kith_arena *arena,
                                 kith_eigen_pairs *out, const kith_monitor *monitor,
                                 kith_error *error) {
    *out = (kith_eigen_pairs){.size = problem->size, .converged = true};
    const int32_t wanted = (int32_t)kith_min(problem->count, problem->size);
    solver s = {{problem,
                 monitor,
                 {problem->size},
                 .wanted = wanted,
                 .tolerance = problem->tolerance > 0 ? problem->tolerance : USUAL_TOLERANCE},
                error,
                arena,
                .random = {problem->key}};
    const kith_status status = wanted > 0 ? solve(&s, out) : KITH_OK;
    kith_arena_free(&s.sized);
    return status;
}

void kith_eigenvectors(const kith_eigen_pairs *pairs, int32_t count, const int32_t *picks,
                       const float *scales, const kith_matrix *out) {
#pragma omp parallel for if (pairs->size > 4000)
    for (int32_t first = 0; first < count; first += KITH_PAD) {
        const int32_t width = (int32_t)kith_min(KITH_PAD, count - first);
        const float *from[KITH_PAD];
        float largest[KITH_PAD] = {0}, factors[KITH_PAD];
        for (int32_t c = 0; c < width; c++)
            from[c] =
                column_of(pairs->panels, pairs->columns[picks ? picks[first + c] : first + c]);
        for (int64_t r = 0; r < pairs->size; r++)
            for (int32_t c = 0; c < width; c++)
                if (fabsf(from[c][r * KITH_PAD]) > fabsf(largest[c]))
                    largest[c] = from[c][r * KITH_PAD];
        for (int32_t c = 0; c < width; c++)
            factors[c] = copysignf(1, largest[c]) * (scales ? scales[first + c] : 1);
        for (int64_t r = 0; r < pairs->size; r++)
            for (int32_t c = 0; c < width; c++)
                kith_row(out, r)[first + c] = factors[c] * from[c][r * KITH_PAD];
    }
}
