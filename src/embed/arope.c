/* AROPE (Zhang et al. 2018). A polynomial F of the adjacency matrix has its eigenvectors, and the
 * values F(value); so the best factorisation of F(A) follows without forming it. */
#include <math.h>

#include "base/error.h"
#include "embed/method.h"
#include "graph/eigen.h"
#include "graph/panels.h"
#include "graph/regions.h"

static const kith_proximity USUAL = {3, {1, 0.1, 0.01}};
static const double TIE = 1e-4, NOISE = 2e-6;
enum { MOST_PAIRS_PER_DIMENSION = 8 };

typedef struct {
    kith_sparse_matrix adjacency; /* first, so that a search serves kith_apply_sparse() */
    double unit;
    const kith_proximity *proximity;
    int32_t dimensions;
} search;

static double reweighed(const kith_proximity *proximity, double value) {
    if (proximity->katz > 0) return value / (1 - proximity->katz * value);
    double sum = 0;
    for (int32_t i = proximity->order - 1; i >= 0; i--) sum = (sum + proximity->weights[i]) * value;
    return sum;
}

/* How many of the first values no later one can outweigh: |F(value)| <= F(|value|), which rises. */
static int32_t count_safe(const search *s, const double *values, int32_t count) {
    const double next = s->unit * fabs(values[count - 1]) * (1 - TIE);
    int32_t safe = 0;
    for (int32_t i = 0; i < count; i++)
        safe += values[i] > 0 ||
                fabs(reweighed(s->proximity, s->unit * values[i])) >= reweighed(s->proximity, next);
    return safe;
}

static bool suffice(const search *s, const double *values, int32_t count) {
    return fabs(values[count - 1]) <= NOISE * fabs(values[0]) ||
           count_safe(s, values, count) >= s->dimensions;
}

static int32_t most_pairs(const search *s) {
    return MOST_PAIRS_PER_DIMENSION * s->dimensions + 64;
}

static int32_t pairs_needed(const void *user, const double *values, int32_t known) {
    const search *s = user;
    for (int32_t count = s->dimensions; count <= known; count++)
        if (suffice(s, values, count)) return count;
    /* A clique has one positive value, and is not to be searched for others to its end. */
    const int64_t guess =
        (int64_t)known * s->dimensions / kith_max(1, count_safe(s, values, known));
    return (int32_t)kith_min(kith_max(guess, known + 1), most_pairs(s));
}

/* Odd powers alone treat both signs alike. Otherwise some negative pairs are found to no purpose.
 */
static int32_t first_guess(const search *s) {
    bool favours_positive = s->proximity->katz > 0;
    for (int32_t i = 1; i < s->proximity->order; i += 2)
        favours_positive |= s->proximity->weights[i] > 0;
    return favours_positive ? s->dimensions * 3 / 2 : s->dimensions;
}

/* The leading eigenpairs of the adjacency matrix, by magnitude: as many as the proximity needs. */
static kith_status find_spectrum(const kith_embed_problem *problem, const kith_proximity *proximity,
                                 kith_arena *arena, kith_eigen_pairs *out, kith_error *error) {
    kith_arena scratch = {0};
    search s = {.proximity = proximity, .dimensions = problem->settings.dimensions};
    s.adjacency = kith_adjacency(problem->graph, &scratch, &s.unit);
    const kith_eigen_problem eigen = {.size = problem->graph->rows,
                                      .apply = kith_apply_sparse,
                                      .user = &s,
                                      .count = first_guess(&s),
                                      .by_magnitude = true,
                                      .needed = pairs_needed,
                                      .key = problem->key};
    const kith_status status =
        scratch.failed ? kith_out_of_memory(error)
                       : kith_find_eigenpairs(&eigen, arena, out, problem->monitor, error);
    kith_arena_free(&scratch);
    KITH_TRY(status);
    if (out->count >= most_pairs(&s) && out->count < out->size)
        out->converged &= suffice(&s, out->values, out->count);
    for (int32_t i = 0; i < out->count; i++) out->values[i] *= s.unit;
    const double largest = fabs(out->values[0]);
    if (proximity->katz * largest < 1 - TIE / 10) return KITH_OK;
    return kith_fail(error, KITH_ERR_USAGE,
                     "--katz is %g, and the sum over all paths is then infinite; on this graph it "
                     "must be below %.4g",
                     proximity->katz, 1 / largest);
}

/* Lists the pairs by falling |F(value)|, the earlier first among equals. */
static void order_pairs(const kith_eigen_pairs *spectrum, const kith_proximity *proximity,
                        int32_t *picks, double *weights) {
    for (int32_t i = 0; i < spectrum->count; i++) {
        const double value = spectrum->values[i];
        const double weight =
            fabs(value) > NOISE * fabs(spectrum->values[0]) ? reweighed(proximity, value) : 0;
        int32_t at = i;
        for (; at > 0 && fabs(weights[at - 1]) < fabs(weight); at--) {
            weights[at] = weights[at - 1];
            picks[at] = picks[at - 1];
        }
        weights[at] = weight;
        picks[at] = i;
    }
}

static kith_status factorise(const kith_embed_problem *problem, const kith_eigen_pairs *spectrum,
                             const kith_proximity *proximity, kith_arena *arena,
                             kith_arena *scratch, kith_embedding *out, kith_error *error) {
    const int32_t dimensions = problem->settings.dimensions;
    *out = (kith_embedding){.vectors = kith_new_matrix(arena, spectrum->size, dimensions),
                            .rough = !spectrum->converged,
                            .eigenvalues = KITH_NEW(arena, double, dimensions),
                            .proximities = KITH_NEW(arena, double, dimensions)};
    int32_t *picks = KITH_NEW(scratch, int32_t, spectrum->count);
    double *weights = KITH_NEW(scratch, double, spectrum->count);
    float *scales = KITH_NEW(scratch, float, spectrum->count);
    if (arena->failed || scratch->failed) return kith_out_of_memory(error);
    order_pairs(spectrum, proximity, picks, weights);
    if (!(fabs(weights[0]) < 1e36))
        return kith_fail(error, KITH_ERR_INPUT,
                         "AROPE's proximities are too large for single precision; divide the "
                         "edges' weights by a constant, or give fewer --order-weights");
    const int32_t count = (int32_t)kith_min(dimensions, spectrum->count);
    for (int32_t c = 0; c < count; c++) scales[c] = (float)sqrt(fabs(weights[c]));
    kith_eigenvectors(spectrum, count, picks, scales, &out->vectors);
    for (int32_t c = 0; c < count; c++) {
        out->eigenvalues[c] = spectrum->values[picks[c]];
        out->proximities[c] = weights[c];
    }
    const kith_regions components = kith_find_components(problem->graph, scratch);
    kith_clear_faint_components(components, &out->vectors, scratch);
    return scratch->failed ? kith_out_of_memory(error) : KITH_OK;
}

static kith_status embed(const kith_embed_problem *problem, kith_arena *arena, kith_embedding *out,
                         kith_error *error) {
    const kith_proximity *given = &problem->settings.proximity;
    const kith_proximity *proximity = given->order || given->katz > 0 ? given : &USUAL;
    kith_arena scratch = {0};
    kith_eigen_pairs spectrum;
    kith_status status = find_spectrum(problem, proximity, &scratch, &spectrum, error);
    if (status == KITH_OK)
        status = factorise(problem, &spectrum, proximity, arena, &scratch, out, error);
    kith_arena_free(&scratch);
    return status;
}

const kith_embed_method kith_embed_arope = {
    "arope", "the best factorisation of a weighted count of paths (Zhang et al. 2018)", false,
    embed};
