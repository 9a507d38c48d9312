/* HEBE (Gui et al. 2016): each member of a tuple is to be told from noise by the mean vector of the
 * others. Every step builds on the one before, so it runs on one thread. */
#include "base/alias.h"
#include "base/monitor.h"
#include "base/random.h"
#include "hyper/pairwise.h"
#include "kernels/tuples.h"

enum { NOISE = 5, DRAWS_PER_TUPLE = 200, FEWEST_DRAWS = 1000000, MOST_DRAWS_PER_TUPLE = 2000 };
enum { AHEAD = 4, BETWEEN_REPORTS = 1 << 16 };

typedef struct {
    const int32_t *tuple;
    int32_t target, noise[NOISE];
} draw;

typedef struct {
    const kith_hypergraph *graph;
    kith_alias *noise[KITH_MAX_ARITY];
    kith_matrix vectors;
    uint64_t key;
} sampler;

static const int32_t *tuple_of(const sampler *from, int64_t number) {
    const kith_tuples *known = &from->graph->known.list;
    return kith_tuple(known, kith_draw_evenly(known->count, kith_derive(from->key, number)));
}

static inline __attribute__((always_inline)) void prefetch(const kith_matrix *vectors,
                                                           int32_t row) {
    for (int32_t i = 0; i < vectors->stride; i += KITH_PAD)
        __builtin_prefetch(kith_row(vectors, row) + i);
}

/* It also asks the cache for the vectors that the draw will need. */
static draw make_draw(const sampler *from, int64_t number) {
    const kith_node_ranges *ranges = &from->graph->ranges;
    const uint64_t key = kith_derive(from->key, number);
    draw made = {tuple_of(from, number), kith_draw_evenly(ranges->arity, key << 32)};
    __builtin_prefetch(tuple_of(from, number + AHEAD));
    for (int32_t n = 0; n < NOISE; n++) {
        made.noise[n] = ranges->first[made.target] +
                        kith_draw_alias(from->noise[made.target],
                                        kith_column_size(ranges, made.target), kith_derive(key, n));
        prefetch(&from->vectors, made.noise[n]);
    }
    for (int32_t c = 0; c < ranges->arity; c++) prefetch(&from->vectors, made.tuple[c]);
    return made;
}

static kith_status train(const sampler *from, float *room, const kith_monitor *monitor,
                         kith_error *error) {
    const kith_tuple_loops_kernels *loops = kith_tuple_loops();
    const int64_t tuples = from->graph->known.list.count;
    const int64_t total =
        kith_max(DRAWS_PER_TUPLE * tuples, kith_min(FEWEST_DRAWS, MOST_DRAWS_PER_TUPLE * tuples));
    draw coming[AHEAD];
    for (int32_t i = 0; i < AHEAD; i++) coming[i] = make_draw(from, i);
    for (int64_t done = 0; done < total; done++) {
        const float share = (float)done / (float)total;
        if (done % BETWEEN_REPORTS == 0) KITH_TRY(kith_progress(monitor, "hebe", share, error));
        draw *next = &coming[done % AHEAD];
        loops->prefer_member(&from->vectors, from->graph->ranges.arity, next->tuple, next->target,
                             NOISE, next->noise, 0.025f * (1.0001f - share), room);
        *next = make_draw(from, done + AHEAD);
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
    float *room = KITH_NEW(scratch, float, 2 * from.vectors.stride);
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
