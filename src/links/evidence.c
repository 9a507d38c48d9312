#include "links/evidence.h"

#include <math.h>

#include "kernels/dense.h"
#include "links/spectrum.h"

enum { MOST_SCANNED = 1024, MOST_NODES = 2048, RANKS = 3, LARGE_GRAPH = 200000 };
static const float VOTER_FLOOR = 1e-3f;

/* The columns of one end. Its voters are the other end's neighbours, and count by their likeness
 * to it. */
enum {
    DEGREE,
    NEIGHBOR_DEGREE,
    CLUSTERING,
    MEAN_WEIGHT,
    CLOSEST,
    KINSHIP,
    BEST_VOTER,
    MEAN_VOTER,
    VOTE_SHARE, /* of the nodes like it, how many are voters */
    VOTE_LEVEL,
    VOTERS_REACHED,
    NEAR_VOTERS,
    LENGTH, /* of its vector */
    END_COLUMNS
};

enum {
    CONSTANT,
    COMMON,
    RARE,
    DAMPED,
    HEAVY,
    LIKENESS,
    CONTAINED,
    THREES,
    RARE_THREES,
    DAMPED_THREES,
    HEAVY_THREES,
    DENSITY, /* of the links between the two neighbourhoods */
    REBUILT, /* the pair's entry in the adjacency matrix, at each rank */
    REBUILT_LEVEL = REBUILT + RANKS,
    ANGLE = REBUILT_LEVEL + RANKS,
    FIRST_END = ANGLE + RANKS, /* on two sides the first column's, otherwise the less busy */
    COLUMNS = FIRST_END + 2 * END_COLUMNS
};
_Static_assert((int)COLUMNS < KITH_EVIDENCE_COLUMNS, "a row must have a column to spare");

void kith_usual_weights(const kith_network *network, float weights[KITH_EVIDENCE_COLUMNS]) {
    const double share = (double)kith_link_count(network) / (double)kith_pair_count(network);
    weights[CONSTANT] = (float)log(share / 10) - 2;
    weights[RARE] = weights[RARE_THREES] = 0.4f;
}

kith_status kith_gather_evidence(const kith_network *network, float share, uint64_t key,
                                 kith_evidence *out, kith_link_context context) {
    const int32_t nodes = network->graph.rows;
    const int32_t rank = nodes > LARGE_GRAPH ? 32 : (int32_t)kith_min(8 * (1 + nodes / 64), 64);
    float *signs = KITH_NEW(context.arena, float, rank);
    *out = (kith_evidence){.share = share,
                           .factors = {kith_new_matrix(context.arena, nodes, rank), signs}};
    KITH_TRY(kith_prepare_paths(network, &out->paths, context));
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = kith_embed_spectrally(network, nodes > LARGE_GRAPH ? 0.15 : 0.1, key,
                                                     &out->factors.vectors, signs, context);
    kith_arena_free(&scratch);
    return status;
}

/* Like a logarithm above `floor`, and 0 at 0. */
static float level(float value, float floor) {
    return logf(1 + value / floor);
}

typedef struct {
    float best, squares, fourths, reached, near, count;
} votes;

typedef int32_t quad_bits __attribute__((vector_size(sizeof(kith_quad))));

static float sum_of(kith_quad four) {
    return (four[0] + four[1]) + (four[2] + four[3]);
}

/* Four voters at a time. A hub's are sampled at even steps. */
static votes poll_voters(const kith_csr *graph, const kith_reach *reach, int32_t other) {
    const int32_t *voters = graph->neighbors + graph->offsets[other];
    const int64_t degree = kith_degree(graph, other), step = kith_pieces(degree, MOST_SCANNED);
    const float *likes = reach->likes;
    kith_quad squares = {0}, fourths = {0}, near = {0}, best = {0};
    quad_bits reached = {0};
    for (int64_t at = 0; at < degree; at += 4 * step) {
        kith_quad like = {0};
        if (at + 3 * step < degree)
            like = (kith_quad){likes[voters[at]], likes[voters[at + step]],
                               likes[voters[at + 2 * step]], likes[voters[at + 3 * step]]};
        else
            like = (kith_quad){likes[voters[at]], at + step < degree ? likes[voters[at + step]] : 0,
                               at + 2 * step < degree ? likes[voters[at + 2 * step]] : 0};
        const kith_quad square = like * like;
        for (int32_t i = 0; i < 4; i++) best[i] = square[i] > best[i] ? square[i] : best[i];
        squares += square;
        fourths += square * square;
        reached -= like != 0;
        near -= (kith_quad)((quad_bits)like & (like < 0));
    }
    const float scale = (float)degree / (float)kith_pieces(degree, step);
    float top = 0;
    for (int32_t i = 0; i < 4; i++) top = best[i] > top ? best[i] : top;
    return (votes){sqrtf(top),
                   scale * sum_of(squares),
                   scale * sum_of(fourths),
                   scale * (float)(reached[0] + reached[1] + reached[2] + reached[3]),
                   scale * sum_of(near),
                   (float)degree};
}

/* The paths of three links, through the same voters. */
static kith_tally tally_threes(const kith_paths *paths, const kith_reach *reach, int32_t other) {
    const kith_csr *graph = &paths->network->graph;
    const int64_t degree = kith_degree(graph, other), step = kith_pieces(degree, MOST_SCANNED);
    kith_quad sum = {0};
    for (int64_t at = graph->offsets[other], end = at + degree; at < end; at += step) {
        const int32_t voter = graph->neighbors[at];
        kith_quad last = paths->middles[voter];
        if (graph->weights) last[3] *= graph->weights[at] * paths->per_mean_weight;
        sum += ((const kith_quad *)reach->tallies)[voter] * last;
    }
    sum *= (float)degree / (float)kith_pieces(degree, step);
    return (kith_tally){sum[0], sum[1], sum[2], sum[3]};
}

static float squared_length(const kith_evidence *evidence, int32_t node, int32_t rank) {
    const float *vector = kith_row(&evidence->factors.vectors, node);
    return kith_dense()->dot(rank, vector, vector);
}

/* At an eighth, a half and all of the rank. */
static void describe_vectors(const kith_evidence *evidence, kith_link link, float *row) {
    static const int32_t DIVISORS[RANKS] = {8, 2, 1};
    float product = 0;
    for (int32_t r = 0, first = 0; r < RANKS; r++) {
        const int32_t rank = evidence->factors.vectors.columns / DIVISORS[r];
        product += kith_factor_product(&evidence->factors, link, first, rank);
        row[REBUILT + r] = product / evidence->share;
        row[REBUILT_LEVEL + r] = copysignf(level(fabsf(row[REBUILT + r]), 0.01f), product);
        row[ANGLE + r] =
            product / sqrtf((squared_length(evidence, kith_end(link, 0), rank) + 1e-12f) *
                            (squared_length(evidence, kith_end(link, 1), rank) + 1e-12f));
        first = rank;
    }
}

/* In both of these, `one` and `two` are the shares in view of links and of paths of two. */
static void describe_end(const kith_evidence *evidence, const kith_reach *reach, const votes *sum,
                         float *end) {
    const kith_paths *paths = &evidence->paths;
    const int32_t source = reach->source, rank = evidence->factors.vectors.columns;
    const float one = evidence->share, two = one * one;
    const float degree = (float)kith_degree(&paths->network->graph, source);
    end[DEGREE] = logf(degree / one);
    end[NEIGHBOR_DEGREE] = level(reach->paths / one, degree);
    end[CLUSTERING] = reach->closed / (degree * degree * one);
    if (paths->network->graph.weights)
        end[MEAN_WEIGHT] = level(paths->strengths[source], 0.1f * degree);
    end[CLOSEST] = reach->closest / one;
    end[KINSHIP] = level(reach->kinship / (two * two), 0.01f);
    end[BEST_VOTER] = sum->best / one;
    end[MEAN_VOTER] = level(sum->squares / two, VOTER_FLOOR * sum->count);
    end[VOTE_SHARE] = sum->fourths / (reach->kinship + 1e-12f) / one;
    end[VOTE_LEVEL] = level(end[VOTE_SHARE], 1e-3f);
    end[VOTERS_REACHED] = sum->reached / sum->count;
    end[NEAR_VOTERS] = level(sum->near / (two * one), 0.1f);
    end[LENGTH] = level(squared_length(evidence, source, rank), 1e-3f * degree);
}

static void describe_paths(const kith_evidence *evidence, const kith_reach *reach, int32_t other,
                           const votes *sum, float *row) {
    const kith_csr *graph = &evidence->paths.network->graph;
    const kith_tally twos = reach->tallies[other],
                     threes = tally_threes(&evidence->paths, reach, other);
    const float one = evidence->share, two = one * one;
    row[COMMON] = level(twos.count / two, 1);
    row[RARE] = level(twos.rare / one, 0.01f);
    row[DAMPED] = level(twos.damped / (one * sqrtf(one)), 0.1f);
    if (graph->weights) row[HEAVY] = level(twos.heavy / one, 0.01f);
    row[LIKENESS] = kith_likeness(&evidence->paths, reach, other) / one;
    row[CONTAINED] = twos.count / (sum->count * one);
    row[THREES] = level(threes.count / (two * one), 1);
    row[RARE_THREES] = level(threes.rare / one, 1e-3f);
    row[DAMPED_THREES] = level(threes.damped / two, 0.03f);
    if (graph->weights) row[HEAVY_THREES] = level(threes.heavy / one, 1e-3f);
    row[DENSITY] = threes.count / ((float)kith_degree(graph, reach->source) * sum->count * one);
}

typedef struct {
    const kith_evidence *evidence;
    float *rows;
} description;

/* What both ends share is written from the busier, whose voters are the fewer. */
static void describe(kith_reach *reach, int32_t other, int32_t index, void *user) {
    const description *job = user;
    const kith_network *network = job->evidence->paths.network;
    const kith_link link = kith_link_of(reach->source, other);
    const bool busier = kith_end(link, kith_busier_end(&network->graph, link)) == reach->source;
    const bool second = network->second_side ? reach->source > other : busier;
    kith_sum_up_reach(&job->evidence->paths, reach);
    const votes sum = poll_voters(&network->graph, reach, other);
    float *row = job->rows + (int64_t)index * KITH_EVIDENCE_COLUMNS;
    describe_end(job->evidence, reach, &sum, row + FIRST_END + second * END_COLUMNS);
    if (!busier) return;
    row[CONSTANT] = 1;
    describe_paths(job->evidence, reach, other, &sum, row);
    describe_vectors(job->evidence, link, row);
}

kith_status kith_describe_links(const kith_evidence *evidence, const kith_links *links, float *rows,
                                kith_link_context context) {
    return kith_visit_links(&evidence->paths, links, true, describe, &(description){evidence, rows},
                            context);
}

float kith_count_witnesses(const float *row) {
    const float *first = row + FIRST_END, *second = first + END_COLUMNS;
    return VOTER_FLOOR * (expm1f(first[MEAN_VOTER]) * expf(second[DEGREE]) +
                          expm1f(second[MEAN_VOTER]) * expf(first[DEGREE]));
}

kith_status kith_promising_links(const kith_evidence *evidence, int32_t each, kith_links *out,
                                 kith_link_context context) {
    kith_links parts[2];
    kith_best best;
    kith_start_best(&best, each, context.arena);
    KITH_TRY(kith_search_neighborhoods(&evidence->paths, each, &parts[0], context));
    KITH_TRY(kith_search_products(evidence->paths.network, &evidence->factors, MOST_NODES, &best,
                                  context));
    parts[1] = kith_links_of_best(&best, context.arena);
    if (!context.arena->failed) *out = kith_join_links(context.arena, 2, parts);
    return !context.arena->failed && kith_sort_links(out) ? KITH_OK
                                                          : kith_out_of_memory(context.error);
}
