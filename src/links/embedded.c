/* Scores from one embedding. AROPE's two factors multiply to a proximity. For any other method, a
 * logistic regression weighs the product of the two vectors in each dimension, and each vector
 * itself, since the product hides how popular a node is. */
#include <math.h>

#include "base/random.h"
#include "eval/one_vs_rest.h"
#include "kernels/dense.h"
#include "links/sampling.h"
#include "links/scorer.h"
#include "links/search.h"

enum { MOST_NODES = 40000, NEARBY = 500000, EXAMPLE_VALUES = 1 << 23 /* of each class */ };

typedef struct {
    kith_factors factors;
    float constant;
} bilinear;

static kith_status score(const kith_scorer *scorer, const kith_links *links, float *scores,
                         kith_link_context context) {
    (void)context;
    const bilinear *form = scorer->fitted;
    const int32_t columns = form->factors.vectors.columns;
#pragma omp parallel for if (links->count > 10000)
    for (int32_t i = 0; i < links->count; i++)
        scores[i] =
            form->constant + kith_factor_product(&form->factors, links->items[i], 0, columns);
    return KITH_OK;
}

static kith_status shortlist(const kith_scorer *scorer, int32_t wanted, kith_links *out,
                             bool *exact, kith_link_context context) {
    const bilinear *form = scorer->fitted;
    kith_best best;
    kith_paths paths;
    kith_links parts[2] = {{0}};
    kith_start_best(&best, wanted, context.arena);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    KITH_TRY(kith_search_products(scorer->network, &form->factors, MOST_NODES, &best, context));
    if (!(*exact = best.exact)) {
        KITH_TRY(kith_prepare_paths(scorer->network, &paths, context));
        KITH_TRY(kith_search_neighborhoods(&paths, wanted + NEARBY, &parts[1], context));
    }
    parts[0] = kith_links_of_best(&best, context.arena);
    if (!context.arena->failed) *out = kith_join_links(context.arena, 2, parts);
    return context.arena->failed ? kith_out_of_memory(context.error) : KITH_OK;
}

/* Where the weights of a node's own vector start. Those of the products come first. */
static int32_t own_columns(const kith_network *network, int32_t dimensions, int32_t node) {
    return dimensions * (network->second_side && node >= network->second_side ? 2 : 1);
}

/* Writes a weight for each column, and then the constant. */
static kith_status weigh(const kith_network *network, const kith_matrix *vectors, uint64_t key,
                         int32_t columns, float *weights, kith_link_context context) {
    const int32_t dimensions = vectors->columns;
    kith_arena *arena = context.arena;
    kith_links parts[2] = {kith_known_links(network, arena)};
    parts[0] = kith_some_links(&parts[0], EXAMPLE_VALUES / columns, kith_derive(key, 0), arena);
    KITH_TRY(kith_draw_unlinked(network, parts[0].count, kith_derive(key, 1), &parts[1], context));
    const kith_links pairs = kith_join_links(arena, 2, parts);
    const kith_matrix rows = kith_new_matrix(arena, pairs.count, columns);
    const kith_sparse_matrix linked = {1, pairs.count, (int64_t[]){0, parts[0].count},
                                       KITH_NEW(arena, int32_t, parts[0].count)};
    if (arena->failed) return kith_out_of_memory(context.error);
    if (parts[1].count == 0) return KITH_OK; /* every pair is linked */
    for (int32_t i = 0; i < pairs.count; i++) {
        const int32_t first = kith_end(pairs.items[i], 0), second = kith_end(pairs.items[i], 1);
        const float *a = kith_row(vectors, first), *b = kith_row(vectors, second);
        float *row = kith_row(&rows, i);
        for (int32_t d = 0; d < dimensions; d++) {
            row[d] = a[d] * b[d];
            row[own_columns(network, dimensions, first) + d] = a[d];
            row[own_columns(network, dimensions, second) + d] += b[d];
        }
        if (i < parts[0].count) linked.indices[i] = i;
    }
    kith_one_vs_rest fit;
    KITH_TRY(kith_fit_one_vs_rest(&rows, &linked, arena, &fit, context.monitor, context.error));
    for (int32_t c = 0; c < columns; c++) weights[c] = kith_row(&fit.weights, c)[0];
    weights[columns] = fit.bias[0];
    return KITH_OK;
}

/* Finds the weights, and moves all but their signs into the factors. Two further columns give the
 * sum of the ends' own terms, as p + q = ((p + 1)(q + 1) - (p - 1)(q - 1)) / 2. */
static kith_status factorise(const kith_network *network, const kith_matrix *vectors, uint64_t key,
                             float *signs, bilinear *form, kith_link_context context) {
    const int32_t dimensions = vectors->columns;
    const int32_t columns = own_columns(network, dimensions, vectors->rows - 1) + dimensions;
    const kith_matrix factors = kith_new_matrix(context.arena, vectors->rows, dimensions + 2);
    float *weights = KITH_NEW(context.arena, float, columns + 1);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = weigh(network, vectors, key, columns, weights, context);
    kith_arena_free(&scratch);
    for (int32_t a = 0; a < vectors->rows; a++) {
        const float *vector = kith_row(vectors, a);
        const float own =
            kith_dense()->dot(dimensions, weights + own_columns(network, dimensions, a), vector);
        float *row = kith_row(&factors, a);
        for (int32_t d = 0; d < dimensions; d++) row[d] = vector[d] * sqrtf(fabsf(weights[d]));
        row[dimensions] = (own + 1) * sqrtf(0.5f);
        row[dimensions + 1] = (own - 1) * sqrtf(0.5f);
    }
    for (int32_t d = 0; d < dimensions; d++) signs[d] = weights[d] < 0 ? -1 : 1;
    signs[dimensions] = 1;
    signs[dimensions + 1] = -1;
    *form = (bilinear){{factors, signs}, weights[columns]};
    return status;
}

kith_status kith_fit_embedding(const kith_network *network, const kith_link_method *method,
                               uint64_t key, kith_scorer *out, kith_link_context context) {
    const int32_t dimensions = method->settings.dimensions;
    const kith_embed_problem problem = {.graph = &network->graph,
                                        .settings = method->settings,
                                        .key = kith_derive_named(key, "embedding"),
                                        .monitor = context.monitor};
    kith_embedding embedding = {0};
    bilinear *form = KITH_NEW(context.arena, bilinear, 1);
    float *signs = KITH_NEW(context.arena, float, dimensions + 2);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    KITH_TRY(method->method->embed(&problem, context.arena, &embedding, context.error));
    *form = (bilinear){{embedding.vectors, signs}};
    for (int32_t d = 0; embedding.proximities && d < dimensions; d++)
        signs[d] = embedding.proximities[d] < 0 ? -1 : 1;
    if (!embedding.proximities)
        KITH_TRY(factorise(network, &embedding.vectors, key, signs, form, context));
    *out = (kith_scorer){method->method->name,        network, form, score, shortlist,
                         .vectors = embedding.vectors};
    return KITH_OK;
}
