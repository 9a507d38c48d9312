#include "links/evidence.h"

#include <math.h>

#include "graph/eigen.h"
#include "graph/panels.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"

enum { MOST_SCANNED = 1024, MOST_NODES = 8192, RANKS = 3, LARGE_GRAPH = 200000 };
/* Added to each degree, so that small components do not take the leading eigenvectors. */
static const float REGULARISER = 4;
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

static void apply(void *user, const kith_matrix *x, const kith_matrix *y) {
    kith_spread_panel(user, NULL, x->values, y->values);
}

/* The leading eigenpairs of the normalised adjacency matrix, scaled back. Those of two sides come
 * in pairs of opposite sign, of which one is enough. */
static kith_status embed(const kith_network *network, uint64_t key, const kith_matrix *vectors,
                         float *signs, kith_link_context context) {
    const kith_csr *graph = &network->graph;
    kith_sparse_matrix scaled = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                                 KITH_NEW(context.arena, float, graph->offsets[graph->rows])};
    float *sizes = KITH_NEW(context.arena, float, graph->rows);
    float *scales = KITH_NEW(context.arena, float, vectors->columns);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    for (int32_t a = 0; a < graph->rows; a++)
        sizes[a] = sqrtf((float)kith_degree(graph, a) + REGULARISER);
    for (int32_t a = 0; a < graph->rows; a++)
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            scaled.values[at] = 1 / (sizes[a] * sizes[graph->neighbors[at]]);
    const kith_eigen_problem problem = {graph->rows,
                                        apply,
                                        &scaled,
                                        vectors->columns,
                                        .by_magnitude = !network->second_side,
                                        .lowest = -1,
                                        .tolerance = graph->rows > LARGE_GRAPH ? 0.15 : 0.05,
                                        .key = key};
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&problem, context.arena, &pairs, context.monitor, context.error));
    for (int32_t c = 0; c < pairs.count; c++) {
        scales[c] = (float)sqrt(fabs(pairs.values[c]));
        signs[c] = pairs.values[c] < 0 ? -1 : 1;
    }
    kith_eigenvectors(&pairs, pairs.count, NULL, scales, vectors);
    for (int32_t a = 0; a < graph->rows; a++)
        kith_scale(vectors->columns, sizes[a], kith_row(vectors, a));
    return KITH_OK;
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
    const kith_status status = embed(network, key, &out->factors.vectors, signs, context);
    kith_arena_free(&scratch);
    return status;
}

/* Like a logarithm above `floor`, and 0 at 0. */
static float level(float value, float floor) {
    return logf(1 + value / floor);
}

typedef struct {
    kith_tally threes;
    float best, squares, fourths, reached, near, count;
} votes;

/* A hub's neighbours are sampled at even steps. */
static votes poll_voters(const kith_paths *paths, const kith_reach *reach, int32_t other) {
    const kith_csr *graph = &paths->network->graph;
    const int32_t degree = kith_degree(graph, other),
                  step = (int32_t)kith_pieces(degree, MOST_SCANNED);
    const float own = paths->roots[reach->source];
    votes sum = {{0}};
    for (int64_t at = graph->offsets[other], end = at + degree; at < end; at += step) {
        const int32_t voter = graph->neighbors[at];
        const kith_tally tally = reach->tallies[voter];
        const float root = paths->roots[voter], like = tally.count * root * own;
        sum.threes.count += tally.count;
        sum.threes.rare += tally.rare * root * root;
        sum.threes.damped += tally.damped * root;
        if (graph->weights)
            sum.threes.heavy += tally.heavy * (graph->weights[at] * paths->per_mean_weight) /
                                paths->strengths[voter];
        sum.best = like > sum.best ? like : sum.best;
        sum.squares += like * like;
        sum.fourths += like * like * (like * like);
        sum.reached += tally.count < 1 ? tally.count : 1;
        sum.near += (float)reach->near[voter] * like;
    }
    const float scale = (float)degree / (float)kith_pieces(degree, step);
    return (votes){{scale * sum.threes.count, scale * sum.threes.rare, scale * sum.threes.damped,
                    scale * sum.threes.heavy},
                   sum.best,
                   scale * sum.squares,
                   scale * sum.fourths,
                   scale * sum.reached,
                   scale * sum.near,
                   (float)degree};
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
    const kith_tally twos = reach->tallies[other], threes = sum->threes;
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
    row[HEAVY_THREES] = level(threes.heavy / one, 1e-3f);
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
    const votes sum = poll_voters(&job->evidence->paths, reach, other);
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
