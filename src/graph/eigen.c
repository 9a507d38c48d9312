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
#include "graph/panels.h"
#include "kernels/symmetric.h"

enum { MOST_ROUNDS = 60, HIGHEST_DEGREE = 400, FIRST_DEGREE = 2, LEAST_SPARE = 12 };
static const double USUAL_TOLERANCE = 2e-5;
static const double NOISE = 1e-6;       /* in a residual, as a share of the largest value */
static const double ROUNDING = 1e-7;    /* how much of any vector there is in any other */
static const double MOST_SWAMPING = 30; /* of a vector by the leading ones, after a filter */
static const double DEPENDENT = 1e-5, WELL_APART = 0.05; /* shares of a squared length */
static const double LEAST_GAIN = 3; /* the logarithm of what a filter does for the last pair */
static const double TIE = 2e-5;
/* A long sum at a hub rounds more than NOISE allows for: so near the goal, no progress ends it. */
enum { NEAR_ENOUGH = 100, MOST_STALLS = 3 };

typedef struct {
    double value, residual;
    /* What the order goes by. By magnitude it is |Ax|, since a mixture of a positive and a
     * negative pair has a value near 0. */
    double merit;
    int32_t column;
} estimate;

typedef struct {
    const kith_eigen_problem *problem;
    const kith_monitor *monitor;
    kith_error *error;
    kith_arena *kept, lasting, sized; /* the last holds what follows the basis's width */
    kith_random random;
    kith_panels basis;
    int32_t width, wanted;
    float *image, *spare, *older; /* panels */
    estimate *pairs;              /* leading first, with columns in the basis */
    double *gram, *small, *values, *scratch;
    kith_matrix turn;
    double scale;     /* the largest magnitude */
    bool orthonormal; /* to single precision */
} solver;

/* Small from centre - radius to centre + radius. */
typedef struct {
    double centre, radius;
    int32_t degree;
    int32_t deflated; /* the first vectors, which are finished and would swamp the others */
} filter;

static void apply(const solver *s, float *x, float *y) {
    const int32_t rows = s->basis.rows;
    s->problem->apply(s->problem->user, &(kith_matrix){rows, KITH_PAD, KITH_PAD, x},
                      &(kith_matrix){rows, KITH_PAD, KITH_PAD, y});
}

static float *column_of(float *const *panels, int32_t column) {
    return panels[column / KITH_PAD] + column % KITH_PAD;
}

static kith_panels first_panels(const solver *s, int32_t count) {
    return (kith_panels){s->basis.rows, count, s->basis.panels};
}

static void randomise(solver *s, int32_t first, int32_t end) {
    const uint64_t key = kith_derive(s->random.key, s->random.drawn++);
#pragma omp parallel for if (s->basis.rows > 4000)
    for (int64_t r = 0; r < s->basis.rows; r++)
        for (int32_t c = first; c < end; c++)
            column_of(s->basis.panels, c)[r * KITH_PAD] =
                (float)(int32_t)kith_derive(key, (uint64_t)(r * end + c)) * 0x1p-31f;
}

/* Spare vectors keep the unwanted values away from the wanted. A basis that would be half of the
 * whole space may as well be all of it, which takes one round. */
static int32_t width_for(const solver *s, int32_t wanted) {
    const int32_t width = kith_padded(wanted + (int32_t)kith_max(LEAST_SPARE, wanted / 6));
    return 2 * (int64_t)width >= s->basis.rows ? s->basis.rows : width;
}

static kith_status widen(solver *s, int32_t width) {
    const int32_t rows = s->basis.rows, count = (int32_t)kith_pieces(width, KITH_PAD);
    float **panels = KITH_NEW(s->kept, float *, count);
    for (int32_t p = 0; panels && p < count; p++)
        panels[p] = p < s->basis.count ? s->basis.panels[p]
                                       : KITH_NEW(s->kept, float, (int64_t)rows *KITH_PAD);
    kith_arena_free(&s->sized);
    s->pairs = KITH_NEW(&s->sized, estimate, width);
    s->gram = KITH_NEW(&s->sized, double, (int64_t)width *width);
    s->small = KITH_NEW(&s->sized, double, (int64_t)width *width);
    s->values = KITH_NEW(&s->sized, double, width);
    s->scratch = KITH_NEW(&s->sized, double, (int64_t)count *KITH_OVERLAP_SCRATCH);
    s->turn = kith_new_matrix(&s->sized, width, width);
    if (!panels || s->kept->failed || s->sized.failed) return kith_out_of_memory(s->error);
    s->basis = (kith_panels){rows, count, panels};
    if (width < rows) randomise(s, s->width, width);
    for (int32_t c = 0; width == rows && c < width; c++)
        for (int64_t r = 0; r < rows; r++) column_of(panels, c)[r * KITH_PAD] = r == c ? 1 : 0;
    s->width = width;
    return KITH_OK;
}

/* ---- The best vectors within the basis ---- */

/* Fills panel p's rows and columns of a symmetric matrix, up to the diagonal, with basis' y. */
static void enter_overlaps(const solver *s, int32_t p, const float *y, double *matrix) {
    const kith_panels earlier = first_panels(s, p + 1);
    const double *overlaps = kith_panel_overlaps(&earlier, y, s->scratch);
    for (int64_t r = (int64_t)p * KITH_PAD; r < kith_min((p + 1) * KITH_PAD, s->width); r++)
        for (int64_t c = 0; c <= r; c++)
            matrix[r * s->width + c] = matrix[c * s->width + r] =
                overlaps[c * KITH_PAD + r % KITH_PAD];
}

/* Factors the Gram matrix. A vector that the earlier ones have swamped starts afresh. */
static kith_status factor_basis(solver *s) {
    for (int32_t attempt = 0; attempt < MOST_ROUNDS; attempt++) {
        for (int32_t p = 0; p < s->basis.count; p++)
            enter_overlaps(s, p, s->basis.panels[p], s->gram);
        for (int64_t c = 0; c < s->width; c++) s->values[c] = s->gram[c * s->width + c];
        /* Many barely independent vectors can make a sound one look dependent. */
        kith_symmetric()->factor(s->width, s->gram, fmin(DEPENDENT * pow(10, attempt), WELL_APART));
        bool whole = s->orthonormal = true;
        for (int32_t c = 0; c < s->width; c++) {
            const double pivot = s->gram[(int64_t)c * s->width + c];
            s->orthonormal &= pivot * pivot > WELL_APART * s->values[c];
            whole &= pivot > 0;
            if (!(pivot > 0)) randomise(s, c, c + 1);
        }
        if (whole) return KITH_OK;
    }
    return kith_fail(s->error, KITH_ERR_INPUT, "the eigenvectors cannot be told apart");
}

static int by_falling_merit(const void *first, const void *second) {
    const estimate *a = first, *b = second;
    return a->merit != b->merit ? (a->merit < b->merit ? 1 : -1) : a->column - b->column;
}

static void sort_pairs(const solver *s) {
    for (estimate *pair = s->pairs; pair < s->pairs + s->width; pair++) {
        /* Of a value and its negative, the positive one leads, whatever the rounding. */
        const double magnitude =
            hypot(pair->value, pair->residual) * (pair->value > 0 ? 1 + TIE / 8 : 1);
        pair->merit = s->problem->by_magnitude ? magnitude : pair->value;
    }
    qsort(s->pairs, (size_t)s->width, sizeof *s->pairs, by_falling_merit);
}

static void measure_residuals(solver *s) {
    for (int32_t p = 0; p < s->basis.count; p++) {
        estimate *pairs = s->pairs + p * KITH_PAD;
        const int32_t count = (int32_t)kith_min(KITH_PAD, s->width - p * KITH_PAD);
        float shifts[KITH_PAD] = {0};
        for (int32_t c = 0; c < count; c++) shifts[c] = (float)-pairs[c].value;
        apply(s, s->basis.panels[p], s->image);
        kith_mix_panels(s->basis.rows, shifts, s->basis.panels[p], 1, s->image, 0, NULL);
        const double *squares =
            kith_panel_overlaps(&(kith_panels){s->basis.rows, 1, &s->image}, s->image, s->scratch);
        for (int32_t c = 0; c < count; c++) {
            pairs[c].residual = sqrt(squares[c * KITH_PAD + c]);
            pairs[c].column = p * KITH_PAD + c;
            s->scale = fmax(s->scale, hypot(pairs[c].value, pairs[c].residual));
        }
    }
}

static kith_status find_best_vectors(solver *s) {
    KITH_TRY(factor_basis(s));
    for (int32_t p = 0; p < s->basis.count; p++) {
        KITH_TRY(kith_poll(s->monitor, s->error));
        apply(s, s->basis.panels[p], s->image);
        enter_overlaps(s, p, s->image, s->small);
    }
    kith_symmetric()->decompose_beside(s->width, s->small, s->gram, s->values, s->scratch);
    for (int32_t c = 0; c < s->width; c++) s->pairs[c] = (estimate){s->values[c], .column = c};
    sort_pairs(s);
    for (int32_t c = 0; c < s->width; c++)
        for (int32_t r = 0; r < s->width; r++)
            kith_row(&s->turn, r)[c] = (float)s->small[(int64_t)s->pairs[c].column * s->width + r];
    KITH_TRY(kith_turn_panels(&s->basis, &s->turn, s->error));
    measure_residuals(s);
    sort_pairs(s);
    return KITH_OK;
}

/* ---- The filter ---- */

/* A pair's residual over the one allowed. */
static double excess(const solver *s, const estimate *pair) {
    const double tolerance = s->problem->tolerance > 0 ? s->problem->tolerance : USUAL_TOLERANCE;
    return pair->residual / (tolerance * fabs(pair->value) + NOISE * s->scale + 1e-30);
}

/* The logarithm of what each degree multiplies a vector by. */
static double growth(const filter *f, double merit) {
    return acosh(fmax(1, (merit - f->centre) / f->radius));
}

static void place_edge(const solver *s, int32_t degree, filter *f) {
    const kith_eigen_problem *problem = s->problem;
    const double last = s->pairs[s->wanted - 1].merit, least = NOISE * s->scale + 1e-30;
    /* Where the spare values equal the last wanted one, an edge at them would do nothing. */
    const double ratio = cosh(LEAST_GAIN / degree), spare = s->pairs[s->width - 1].merit;
    if (problem->by_magnitude) {
        f->radius = fmax(fmin(spare, last / ratio), least);
    } else {
        f->radius = fmin((spare - problem->lowest) / 2, (last - problem->lowest) / (1 + ratio));
        f->radius = fmax(f->radius, least);
        f->centre = problem->lowest + f->radius;
    }
}

/* The degree that would finish the wanted vectors of a panel, or of all with -1. */
static double degree_to_finish(const solver *s, const filter *f, int32_t panel) {
    double degree = 0;
    for (const estimate *pair = s->pairs; pair < s->pairs + s->wanted; pair++)
        if ((panel < 0 || pair->column / KITH_PAD == panel) && excess(s, pair) > 1)
            degree = fmax(degree, log(8 * excess(s, pair)) / fmax(growth(f, pair->merit), 1e-9));
    return degree;
}

/* What is left of a leading vector in the others grows faster than they do. That limits the degree,
 * unless the vector is finished and can be taken out at each step. */
static filter choose_filter(const solver *s, int32_t highest) {
    filter f = {0};
    place_edge(s, (int32_t)kith_max(highest, 16), &f);
    double degree = fmin(highest, degree_to_finish(s, &f, -1));
    int32_t finished = 0;
    while (finished < s->wanted && excess(s, &s->pairs[finished]) <= 1) finished++;
    for (const estimate *pair = s->pairs + finished; pair < s->pairs + s->width; pair++) {
        const double left = fmin(1, pair->residual / (fabs(pair->merit - f.centre) + 1e-30));
        degree = fmin(degree, log(MOST_SWAMPING / fmax(left, ROUNDING)) /
                                  fmax(growth(&f, pair->merit), 1e-9));
    }
    f.degree = (int32_t)fmax(1, ceil(degree - 0.5));
    for (const estimate *pair = s->pairs; pair < s->pairs + finished; pair++)
        if (f.degree * growth(&f, pair->merit) > log(MOST_SWAMPING / NOISE))
            f.deflated = (int32_t)kith_max(f.deflated, pair->column + 1);
    return f;
}

/* Takes the first `count` vectors out of a panel. */
static void deflate(const solver *s, int32_t count, float *y) {
    if (count == 0) return;
    const kith_panels leading = first_panels(s, (int32_t)kith_pieces(count, KITH_PAD));
    const double *overlaps = kith_panel_overlaps(&leading, y, s->scratch);
    float *weights = s->turn.values;
    for (int32_t i = 0; i < leading.count * KITH_PAD * KITH_PAD; i++)
        weights[i] = i < count * KITH_PAD ? (float)-overlaps[i] : 0;
    kith_add_panels(&leading, weights, y);
}

static kith_status filter_panel(const solver *s, const filter *f, int32_t p, int32_t degree) {
    const int32_t rows = s->basis.rows;
    float *panel = s->basis.panels[p], *now = s->spare, *before = s->older, factors[KITH_PAD];
    memcpy(now, panel, (size_t)rows * KITH_PAD * sizeof(float));
    memset(before, 0, (size_t)rows * KITH_PAD * sizeof(float));
    for (int32_t step = 0; step < degree; step++) {
        KITH_TRY(kith_poll(s->monitor, s->error));
        const double factor = (step ? 2 : 1) / f->radius;
        for (int32_t c = 0; c < KITH_PAD; c++) factors[c] = (float)factor;
        apply(s, now, s->image);
        deflate(s, f->deflated, s->image);
        kith_mix_panels(rows, factors, s->image, -1, before, (float)(-factor * f->centre), now);
        float *next = before;
        before = now;
        now = next;
    }
    const int32_t first = (int32_t)kith_max(0, f->deflated - p * KITH_PAD);
    for (int64_t at = first; at < (int64_t)rows * KITH_PAD; at += KITH_PAD)
        memcpy(panel + at, now + at, (size_t)(KITH_PAD - first) * sizeof(float));
    return KITH_OK;
}

/* No filter by magnitude parts a value from its negative, so where more vectors share a magnitude
 * than the basis holds, they stay mixtures. Ax + |Ax| x is such a mixture's positive part. */
static void part_mixtures(const solver *s) {
    const double last = s->pairs[s->wanted - 1].merit;
    if (!s->problem->by_magnitude || last - s->pairs[s->width - 1].merit > TIE * last) return;
    for (int32_t p = 0; p < s->basis.count; p++) {
        apply(s, s->basis.panels[p], s->image);
        for (const estimate *pair = s->pairs; pair < s->pairs + s->width; pair++) {
            if (pair->column / KITH_PAD != p || pair->merit - last > TIE * last ||
                excess(s, pair) <= 1)
                continue;
            const float factor = (float)((pair->value < -0.95 * last ? -1 : 1) / pair->merit);
            for (int64_t at = pair->column % KITH_PAD; at < (int64_t)s->basis.rows * KITH_PAD;
                 at += KITH_PAD)
                s->basis.panels[p][at] += factor * s->image[at];
        }
    }
}

static kith_status filter_basis(const solver *s, int32_t highest) {
    part_mixtures(s);
    const filter f = choose_filter(s, highest);
    /* From the last, so that the vectors that are taken out stay as they are. */
    for (int32_t p = s->basis.count - 1; p >= f.deflated / KITH_PAD; p--) {
        const bool has_spares = (p + 1) * KITH_PAD > s->wanted;
        const double enough = has_spares ? f.degree : ceil(degree_to_finish(s, &f, p));
        if (enough > 0) KITH_TRY(filter_panel(s, &f, p, (int32_t)fmin(enough, f.degree)));
    }
    return KITH_OK;
}

/* ---- The rounds ---- */

static double worst_excess(const solver *s) {
    double worst = 0;
    for (int32_t c = 0; c < s->wanted; c++) worst = fmax(worst, excess(s, &s->pairs[c]));
    return worst;
}

/* Asks how many pairs are needed, once the values are roughly right. */
static kith_status review_count(solver *s, bool *widened) {
    const kith_eigen_problem *problem = s->problem;
    const estimate *last = &s->pairs[s->wanted - 1];
    *widened = false;
    if (!problem->needed || (last->residual > 0.3 * fabs(last->merit) && excess(s, last) > 1))
        return KITH_OK;
    for (int32_t c = 0; c < s->width; c++) {
        const estimate *pair = &s->pairs[c];
        s->values[c] = problem->by_magnitude ? copysign(pair->merit, pair->value) : pair->value;
    }
    const int32_t needed = problem->needed(problem->user, s->values, s->width);
    s->wanted = (int32_t)kith_min(kith_max(s->wanted, needed), s->basis.rows);
    *widened = s->width < s->basis.rows && s->wanted + LEAST_SPARE > s->width;
    return *widened ? widen(s, width_for(s, s->wanted)) : KITH_OK;
}

static kith_status solve(solver *s, kith_eigen_pairs *out) {
    const int64_t entries = (int64_t)s->basis.rows * KITH_PAD;
    s->image = KITH_NEW(&s->lasting, float, entries);
    s->spare = KITH_NEW(&s->lasting, float, entries);
    s->older = KITH_NEW(&s->lasting, float, entries);
    if (s->lasting.failed) return kith_out_of_memory(s->error);
    KITH_TRY(widen(s, width_for(s, s->wanted)));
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
        out->converged = s->width == s->basis.rows || (settled && s->orthonormal);
        if (out->converged || round >= MOST_ROUNDS) break;
        const double progress = fmax(0, 1 - log(worst + 1) / -log(USUAL_TOLERANCE));
        KITH_TRY(kith_progress(s->monitor, "eigenvectors", progress, s->error));
        if (!settled) KITH_TRY(filter_basis(s, highest));
        highest = (int32_t)kith_min(2 * highest, HIGHEST_DEGREE);
    }
    out->count = s->wanted;
    out->panels = s->basis.panels;
    out->values = KITH_NEW(s->kept, double, s->wanted);
    out->columns = KITH_NEW(s->kept, int32_t, s->wanted);
    if (s->kept->failed) return kith_out_of_memory(s->error);
    for (int32_t c = 0; c < s->wanted; c++) {
        out->values[c] = s->pairs[c].value;
        out->columns[c] = s->pairs[c].column;
    }
    return KITH_OK;
}

kith_status kith_find_eigenpairs(const kith_eigen_problem *problem, kith_arena *arena,
                                 kith_eigen_pairs *out, const kith_monitor *monitor,
                                 kith_error *error) {
    *out = (kith_eigen_pairs){.size = problem->size, .converged = true};
    solver s = {problem,
                monitor,
                error,
                arena,
                .random = {problem->key},
                .basis = {problem->size},
                .wanted = (int32_t)kith_min(problem->count, problem->size)};
    const kith_status status = s.wanted > 0 ? solve(&s, out) : KITH_OK;
    kith_arena_free(&s.lasting);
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
