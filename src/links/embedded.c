/* Scores from one embedding. AROPE's two factors multiply to a proximity. For any other method, a
 * logistic regression weighs the product of the two vectors in each dimension. */
#include <math.h>

#include "base/random.h"

#include "links/regression.h"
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

/* Writes a weight for each dimension, and then the constant. */
static kith_status weigh(const kith_network *network, const kith_matrix *vectors, uint64_t key,
                         float *weights, kith_link_context context) {
    const int32_t dimensions = vectors->columns;
    kith_arena *arena = context.arena;
    kith_links parts[2] = {kith_known_links(network, arena)};
    parts[0] = kith_some_links(&parts[0], EXAMPLE_VALUES / dimensions, kith_derive(key, 0), arena);
    KITH_TRY(kith_draw_unlinked(network, parts[0].count, kith_derive(key, 1), &parts[1], context));
    const kith_links pairs = kith_join_links(arena, 2, parts);
    float *targets = KITH_NEW(arena, float, pairs.count);
    const kith_regression problem = {kith_new_matrix(arena, dimensions + 1, pairs.count), targets,
                                     KITH_NEW(arena, float, kith_padded(pairs.count)), .ridge = 1};
    if (arena->failed) return kith_out_of_memory(context.error);
    for (int32_t i = 0; i < pairs.count; i++) {
        const float *a = kith_row(vectors, kith_end(pairs.items[i], 0));
        const float *b = kith_row(vectors, kith_end(pairs.items[i], 1));
        for (int32_t d = 0; d < dimensions; d++) kith_row(&problem.columns, d)[i] = a[d] * b[d];
        kith_row(&problem.columns, dimensions)[i] = 1;
        targets[i] = i < parts[0].count;
    }
    return kith_regress(&problem, weights, context);
}

/* Finds the weights, and moves all but their signs into the vectors. */
static kith_status factorise(const kith_network *network, const kith_matrix *vectors, uint64_t key,
                             float *weights, kith_link_context context) {
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = weigh(network, vectors, key, weights, context);
    kith_arena_free(&scratch);
    for (int32_t a = 0; a < vectors->rows; a++)
        for (int32_t d = 0; d < vectors->columns; d++)
            kith_row(vectors, a)[d] *= sqrtf(fabsf(weights[d]));
    return status;
}

kith_status kith_fit_embedding(const kith_network *network, const kith_link_method *method,
                               uint64_t key, kith_scorer *out, kith_link_context context) {
    const int32_t dimensions = method->settings.dimensions;
    const kith_embed_problem problem = {.graph = &network->graph,
                                        .settings = method->settings,
                                        .key = kith_derive_named(key, "embedding"),
                                        .monitor = context.monitor,
                                        .vectors_only = true};
    kith_embedding embedding = {0};
    bilinear *form = KITH_NEW(context.arena, bilinear, 1);
    float *weights = KITH_NEW(context.arena, float, dimensions + 1);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    KITH_TRY(method->method->embed(&problem, context.arena, &embedding, context.error));
    if (!embedding.proximities)
        KITH_TRY(factorise(network, &embedding.vectors, key, weights, context));
    for (int32_t d = 0; d < dimensions; d++)
        weights[d] = (embedding.proximities ? embedding.proximities[d] : weights[d]) < 0 ? -1 : 1;
    *form = (bilinear){{embedding.vectors, weights}, weights[dimensions]};
    *out = (kith_scorer){method->method->name,        network, form, score, shortlist,
                         .vectors = embedding.vectors};
    return KITH_OK;
}
