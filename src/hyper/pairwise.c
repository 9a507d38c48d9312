#include "hyper/pairwise.h"

#include <math.h>

#include "kernels/dense.h"

static float combine_pairs(const kith_hyper_model *model, int32_t arity, const int32_t *tuple,
                           bool by_minimum) {
    const kith_matrix *vectors = &model->vectors;
    const float *scales = model->state;
    float sum = 0, least = INFINITY;
    for (int32_t i = 0; i < arity; i++)
        for (int32_t j = 0; j < i; j++) {
            float value = kith_dense()->dot(vectors->stride, kith_row(vectors, tuple[i]),
                                            kith_row(vectors, tuple[j]));
            if (scales) value = value * scales[tuple[i]] * scales[tuple[j]];
            sum += value;
            least = fminf(least, value);
        }
    return by_minimum ? least : 2 * sum / (float)(arity * (arity - 1));
}

void kith_score_by_mean_pair(const kith_hyper_model *model, const kith_tuples *tuples,
                             float *scores, void *scratch) {
    (void)scratch;
    for (int32_t t = 0; t < tuples->count; t++)
        scores[t] = combine_pairs(model, tuples->arity, kith_tuple(tuples, t), false);
}

static void score_by_least_pair(const kith_hyper_model *model, const kith_tuples *tuples,
                                float *scores, void *scratch) {
    (void)scratch;
    for (int32_t t = 0; t < tuples->count; t++)
        scores[t] = combine_pairs(model, tuples->arity, kith_tuple(tuples, t), true);
}

kith_hyper_model kith_cosine_model(kith_matrix vectors, kith_arena *arena) {
    float *scales = KITH_NEW(arena, float, vectors.rows);
    for (int32_t i = 0; scales && i < vectors.rows; i++) {
        const float *row = kith_row(&vectors, i);
        const float square = kith_dense()->dot(vectors.stride, row, row);
        scales[i] = square > 0 ? 1 / sqrtf(square) : 0;
    }
    return (kith_hyper_model){vectors, kith_score_by_mean_pair, score_by_least_pair,
                              .state = scales};
}

/* The walks are those with which Tu et al. (2018) compared. */
static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    (void)scratch;
    const kith_csr cliques = kith_clique_expansion(problem->graph);
    kith_embed_problem plain = {.graph = &cliques,
                                .settings = problem->settings,
                                .key = problem->key,
                                .monitor = problem->monitor};
    plain.settings.dimensions = kith_hyper_dimensions(problem);
    if (!plain.settings.walks) plain.settings.walks = 10;
    if (!plain.settings.length) plain.settings.length = 40;
    if (!plain.settings.window) plain.settings.window = 10;
    kith_embedding embedding = {0};
    KITH_TRY(kith_find_embed_method(problem->method)->embed(&plain, arena, &embedding, error));
    *out = kith_cosine_model(embedding.vectors, arena);
    out->rough = embedding.rough;
    return KITH_OK;
}

const kith_hyper_method kith_pairwise_method = {
    .summary = "the cosines of a tuple's pairs, in an embedding of the clique expansion",
    .fit = fit,
    .by_pairs = true};
