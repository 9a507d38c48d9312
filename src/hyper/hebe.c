/* HEBE (Gui et al. 2016): each member of a tuple is to be told from noise by the mean vector of the
 * others. Every step builds on the one before, so it runs on one thread. */
#include "base/alias.h"
#include "base/monitor.h"
#include "base/random.h"
#include "hyper/pairwise.h"
#include "kernels/tuples.h"

enum { DRAWS_PER_TUPLE = 200, FEWEST_DRAWS = 1000000, MOST_DRAWS_PER_TUPLE = 2000 };
enum { NOISE = KITH_HEBE_NOISE, BATCH = 256, AHEAD = 2, CACHED_FLOATS = 1 << 17 };

typedef struct {
    int32_t tuple[KITH_MAX_ARITY], target, noise[NOISE];
} draw;

typedef struct {
    const kith_hypergraph *graph;
    kith_alias *noise[KITH_MAX_ARITY];
    kith_matrix vectors;
    uint64_t key;
} sampler;

/* Many at once, so that their reads from memory overlap. */
static void make_draws(const sampler *from, int64_t first, draw draws[BATCH]) {
    const kith_node_ranges *ranges = &from->graph->ranges;
    const kith_tuples *known = &from->graph->known.list;
    for (int32_t i = 0; i < BATCH; i++) {
        const uint64_t key = kith_derive(from->key, (uint64_t)(first + i));
        const int32_t target = draws[i].target = kith_draw_evenly(ranges->arity, key << 32);
        kith_copy_tuple(ranges->arity, kith_tuple(known, kith_draw_evenly(known->count, key)),
                        draws[i].tuple);
        for (int32_t n = 0; n < NOISE; n++)
            draws[i].noise[n] =
                ranges->first[target] + kith_draw_alias(from->noise[target],
                                                        kith_column_size(ranges, target),
                                                        kith_derive(key, n));
    }
}

static inline __attribute__((always_inline)) void prefetch(const kith_matrix *vectors,
                                                           int32_t count, const int32_t *rows) {
    for (int32_t i = 0; i < vectors->stride; i += KITH_PAD)
        for (int32_t r = 0; r < count; r++) __builtin_prefetch(kith_row(vectors, rows[r]) + i);
}

static kith_status train(const sampler *from, float *room, const kith_monitor *monitor,
                         kith_error *error) {
    const kith_tuple_loops_kernels *loops = kith_tuple_loops();
    const kith_matrix *vectors = &from->vectors;
    const int32_t arity = from->graph->ranges.arity;
    const int64_t tuples = from->graph->known.list.count;
    const int64_t total =
        kith_max(DRAWS_PER_TUPLE * tuples, kith_min(FEWEST_DRAWS, MOST_DRAWS_PER_TUPLE * tuples));
    const bool far = (int64_t)vectors->rows * vectors->stride > CACHED_FLOATS;
    for (int64_t done = 0; done < total; done += BATCH) {
        const float share = (float)done / (float)total;
        KITH_TRY(kith_progress(monitor, "hebe", share, error));
        draw draws[BATCH];
        make_draws(from, done, draws);
        for (const draw *at = draws; at < draws + BATCH; at++) {
            if (far && at < draws + BATCH - AHEAD) {
                prefetch(vectors, arity, at[AHEAD].tuple);
                prefetch(vectors, NOISE, at[AHEAD].noise);
            }
            loops->prefer_member(vectors, arity, at->tuple, at->target, at->noise,
                                 0.025f * (1.0001f - share), room);
        }
    }
    return KITH_OK;
}

static kith_status fit(const kith_hyper_problem *problem, kith_arena *arena, kith_arena *scratch,
                       kith_hyper_model *out, kith_error *error) {
    const kith_node_ranges *ranges = &problem->graph->ranges;
    const int32_t nodes = kith_node_count(ranges), width = kith_hyper_dimensions(problem);
    sampler from = {problem->graph, .vectors = kith_new_matrix(arena, nodes, width),
                    .key = kith_derive_named(problem->key, "draws")};
    double *degrees = KITH_NEW(scratch, double, nodes);
    float *room = KITH_NEW(scratch, float, from.vectors.stride);
    if (arena->failed || scratch->failed) return kith_out_of_memory(error);
    kith_random random = {.key = kith_derive_named(problem->key, "start")};
    for (int32_t i = 0; i < nodes; i++) {
        degrees[i] = kith_tuple_degree(problem->graph, i);
        for (int32_t d = 0; d < width; d++)
            kith_row(&from.vectors, i)[d] = (float)((kith_uniform(&random) - 0.5) / width);
    }
    for (int32_t c = 0; c < ranges->arity; c++)
        from.noise[c] =
            kith_new_alias(scratch, kith_column_size(ranges, c), degrees + ranges->first[c], 0.75);
    if (scratch->failed) return kith_out_of_memory(error);
    /* The mean of a member's product with the others' mean is the mean product of the pairs. */
    *out = (kith_hyper_model){from.vectors, kith_score_by_mean_pair};
    return train(&from, room, problem->monitor, error);
}

const kith_hyper_method kith_hebe_method = {
    "hebe", "each member of a tuple is predicted from the others (Gui et al. 2016)", fit};
