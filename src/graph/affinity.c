#include "graph/affinity.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/sort.h"

enum { MOST_EDGES_PER_ROW = 200 };

static const double threshold = 1e-9;

void kith_measure_spreads(const kith_nearest *nearest, int32_t k, double *spreads) {
    k = (int32_t)kith_min(k, nearest->k);
    for (int64_t r = 0; r < nearest->rows; r++) {
        double sum = 0;
        for (int32_t n = 0; n < k; n++) sum += nearest->distances[r * nearest->k + n];
        spreads[r] = (k ? sum / k : 0) + DBL_EPSILON; /* keeps duplicate rows finite */
    }
}

static double local_scale(double spreads, double distance) {
    return (spreads + distance) / 3 + DBL_EPSILON;
}

/* How many widths out the density falls to the threshold. */
static double widths_to_threshold(double sigma) {
    return sqrt(fmax(0, -2 * log(threshold * sigma * sqrt(2 * M_PI))));
}

static double spreads_of(const kith_affinity *kernel, kith_link link) {
    return kernel->member_spreads[link.member] + kernel->guest_spreads[link.guest];
}

static bool passes(const void *rule, kith_link link) {
    const kith_affinity *kernel = rule;
    const double sigma = kernel->mu * local_scale(spreads_of(kernel, link), link.distance);
    return link.distance < sigma * widths_to_threshold(sigma);
}

/* A pair passes at every mu above this one. The fixed point is reached within a few steps. */
static double critical_mu(const kith_affinity *kernel, kith_link link) {
    const double scale = local_scale(spreads_of(kernel, link), link.distance);
    double mu = 0.2;
    for (int step = 0; step < 8 && mu > 0; step++)
        mu = link.distance / scale / widths_to_threshold(mu * scale);
    return mu;
}

/* No pair passes beyond the reach of whichever of its rows has the larger spread. Such a pair has
 * sigma >= mu spread / 3, which caps its widths, and d < widths mu (2 spread + d) / 3. */
static float *measure_reach(double mu, const double *spreads, int32_t rows, kith_arena *arena) {
    float *reach = KITH_NEW(arena, float, rows);
    for (int32_t r = 0; reach && r < rows; r++) {
        const double slope = 1.0001 * mu * widths_to_threshold(mu * spreads[r] / 3) / 3;
        const double spread = spreads[r] + 2 * DBL_EPSILON;
        reach[r] = slope < 1 ? (float)fmin(2 * spread * slope / (1 - slope), FLT_MAX) : INFINITY;
    }
    return reach;
}

static kith_status find_links(const kith_affinity *kernel, const kith_matrix *cohort,
                              const kith_matrix *guests, size_t most, kith_links *links,
                              const kith_monitor *monitor, kith_error *error) {
    kith_arena arena = {0};
    kith_sweep sweep = {.cohort = cohort,
                        .guests = guests,
                        .index = kernel->index,
                        .accept = passes,
                        .rule = kernel,
                        .links = links,
                        .most_links = most};
    sweep.member_reach = measure_reach(kernel->mu, kernel->member_spreads, cohort->rows, &arena);
    if (guests)
        sweep.guest_reach = measure_reach(kernel->mu, kernel->guest_spreads, guests->rows, &arena);
    const kith_status status = arena.failed ? kith_out_of_memory(error)
                                            : kith_sweep_pairs(&sweep, NULL, NULL, monitor, error);
    kith_arena_free(&arena);
    return status;
}

kith_status kith_affinity_links(const kith_affinity *kernel, const kith_matrix *cohort,
                                const kith_matrix *guests, kith_links *links,
                                const kith_monitor *monitor, kith_error *error) {
    const size_t most = guests ? 0 : (size_t)cohort->rows * MOST_EDGES_PER_ROW;
    const kith_status status = find_links(kernel, cohort, guests, most, links, monitor, error);
    if (status != KITH_ERR_USAGE || guests) return status;
    return kith_fail(error, KITH_ERR_USAGE,
                     "a kernel width of %g gives over %d edges for each patient; use a smaller "
                     "one, or leave it to kith",
                     kernel->mu, MOST_EDGES_PER_ROW);
}

int32_t kith_nearest_for_budget(int32_t rows, int64_t edges) {
    return rows > 1 ? (int32_t)kith_min(kith_pieces(2 * (edges + 1), rows), rows - 1) : 0;
}

/* A mu at which more than `edges` pairs pass. A pair is listed twice at most among the nearest. */
static kith_status overshoot(const kith_affinity *kernel, const kith_nearest *nearest,
                             int64_t edges, double *mu, kith_error *error) {
    const int32_t k =
        (int32_t)kith_min(nearest->k, 2 * kith_nearest_for_budget(nearest->rows, edges));
    const int64_t count = (int64_t)nearest->rows * k;
    double *critical = KITH_ALLOCATE(double, count);
    if (!critical) return kith_out_of_memory(error);
    for (int32_t r = 0; r < nearest->rows; r++)
        for (int32_t n = 0; n < k; n++) {
            const int64_t at = (int64_t)r * nearest->k + n;
            const kith_link link = {r, nearest->neighbors[at], nearest->distances[at]};
            critical[(int64_t)r * k + n] = critical_mu(kernel, link);
        }
    qsort(critical, (size_t)count, sizeof *critical, kith_by_rising_double);
    *mu = 2 * edges < count ? fmin(critical[2 * edges] * (1 + 1e-6) + DBL_EPSILON, 1) : 1;
    free(critical);
    return KITH_OK;
}

static kith_status trim(kith_affinity *kernel, int64_t edges, kith_links *links,
                        kith_error *error) {
    if (links->count <= (size_t)edges) return KITH_OK;
    double *critical = KITH_ALLOCATE(double, links->count);
    if (!critical) return kith_out_of_memory(error);
    for (size_t i = 0; i < links->count; i++) critical[i] = critical_mu(kernel, links->items[i]);
    qsort(critical, links->count, sizeof *critical, kith_by_rising_double);
    kernel->mu = (critical[edges - 1] + critical[edges]) / 2;
    free(critical);
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++)
        if (critical_mu(kernel, links->items[i]) < kernel->mu)
            links->items[kept++] = links->items[i];
    links->count = kept;
    return KITH_OK;
}

kith_status kith_affinity_within_budget(kith_affinity *kernel, const kith_matrix *cohort,
                                        const kith_nearest *nearest, int64_t edges,
                                        kith_links *links, const kith_monitor *monitor,
                                        kith_error *error) {
    KITH_TRY(overshoot(kernel, nearest, edges, &kernel->mu, error));
    const size_t most = (size_t)(edges + cohort->rows) * MOST_EDGES_PER_ROW;
    kith_status status = find_links(kernel, cohort, NULL, most, links, monitor, error);
    if (status == KITH_OK) status = trim(kernel, edges, links, error);
    if (status == KITH_ERR_USAGE || (status == KITH_OK && kernel->mu == 0))
        return kith_fail(error, KITH_ERR_INPUT,
                         "too many patients are alike in every feature for the kernel graph to "
                         "keep to %lld edges; use the knn graph",
                         (long long)edges);
    return status;
}
