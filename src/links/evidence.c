#include "links/evidence.h"

#include <math.h>
#include <stdlib.h>

#include "graph/eigen.h"
#include "graph/panels.h"
#include "kernels/dense.h"
#include "links/search.h"

enum { MOST_SCANNED = 1024, MOST_NODES = 8192, RANKS = 3 };

/* Of one end. "Like" nodes share its neighbours; "voters" are the other end's neighbours. */
enum {
    DEGREE,
    NEIGHBOR_DEGREE,
    CLUSTERING,
    MEAN_WEIGHT,
    CLOSEST,
    KINSHIP,
    BEST_VOTER,
    MEAN_VOTER,
    VOTE_SHARE,
    VOTERS_REACHED,
    NEAR_VOTERS,
    LENGTH,
    END_COLUMNS
};

enum {
    CONSTANT,
    COMMON,
    RARE,
    DAMPED,
    HEAVY,
    LIKENESS,
    THREES,
    RARE_THREES,
    DAMPED_THREES,
    HEAVY_THREES,
    REBUILT,
    ANGLE = REBUILT + RANKS,
    FIRST_END = ANGLE + RANKS,
    COLUMNS = FIRST_END + 2 * END_COLUMNS
};
_Static_assert((int)COLUMNS <= KITH_EVIDENCE_COLUMNS, "the columns must fit a row");

void kith_usual_weights(const kith_network *network, float weights[KITH_EVIDENCE_COLUMNS]) {
    const double share = (double)kith_link_count(network) / (double)kith_pair_count(network);
    weights[CONSTANT] = (float)log(share / 10) - 2;
    weights[RARE] = weights[RARE_THREES] = 0.4f;
}

static void apply(void *user, const kith_matrix *x, const kith_matrix *y) {
    kith_spread_panel(user, NULL, x->values, y->values);
}

static kith_status embed(uint64_t key, kith_evidence *out, kith_link_context context) {
    const kith_network *network = out->paths.network;
    const kith_csr *graph = &network->graph;
    const int32_t rank = out->places.columns;
    kith_sparse_matrix scaled = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                                 KITH_NEW(context.arena, float, graph->offsets[graph->rows])};
    float *sizes = KITH_NEW(context.arena, float, graph->rows);
    float *scales = KITH_NEW(context.arena, float, rank);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    const float tau = 4, alpha = 0.4;
    for (int32_t a = 0; a < graph->rows; a++)
        sizes[a] = powf((float)kith_degree(graph, a) + tau, alpha);
    for (int32_t a = 0; a < graph->rows; a++)
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            scaled.values[at] = 1 / (sizes[a] * sizes[graph->neighbors[at]]);
    const kith_eigen_problem problem = {graph->rows,
                                        apply,
                                        &scaled,
                                        rank,
                                        .by_magnitude = !network->second_side,
                                        .lowest = -2.5,
                                        .tolerance = 0.05,
                                        .key = key};
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&problem, context.arena, &pairs, context.monitor, context.error));
    for (int32_t c = 0; c < pairs.count; c++) scales[c] = (float)sqrt(fabs(pairs.values[c]));
    kith_eigenvectors(&pairs, pairs.count, NULL, scales, &out->left);
    for (int32_t a = 0; a < graph->rows; a++) {
        float *left = kith_row(&out->left, a), *right = kith_row(&out->right, a);
        for (int32_t c = 0; c < pairs.count; c++) {
            left[c] *= sizes[a];
            right[c] = pairs.values[c] < 0 ? -left[c] : left[c];
        }
    }
    return KITH_OK;
}

kith_status kith_gather_evidence(const kith_network *network, uint64_t key, kith_evidence *out,
                                 kith_link_context context) {
    const int32_t nodes = network->graph.rows, rank = 64;
    out->left = kith_new_matrix(context.arena, nodes, rank);
    out->right = kith_new_matrix(context.arena, nodes, rank);
    out->places = out->left;
    KITH_TRY(kith_prepare_paths(network, &out->paths, context));
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = embed(key, out, context);
    kith_arena_free(&scratch);
    return status;
}

/* Like a logarithm above `floor`, and 0 at 0. */
static float level(float value, float floor) {
    return logf(1 + value / floor);
}

typedef struct {
    kith_tally threes;
    float best, squares, fourths, reached, near;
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
                   scale * sum.near};
}

static void compare_places(const kith_evidence *evidence, int32_t a, int32_t b, float *row) {
    const float *left = kith_row(&evidence->left, a), *right = kith_row(&evidence->right, b);
    float product = 0, lengths[2] = {1e-12f, 1e-12f};
    for (int32_t r = 0, first = 0; r < RANKS; r++) {
        const int32_t end = evidence->left.columns >> (r == 0 ? 3 : RANKS - 1 - r),
                      count = end - first;
        product += kith_dense()->dot(count, left + first, right + first);
        lengths[0] += kith_dense()->dot(count, left + first, left + first);
        lengths[1] += kith_dense()->dot(count, right + first, right + first);
        row[REBUILT + r] = copysignf(level(fabsf(product), 0.01f), product);
        row[ANGLE + r] = product / sqrtf(lengths[0] * lengths[1]);
        first = end;
    }
}

typedef struct {
    const kith_evidence *evidence;
    const kith_links *links;
    float *rows;
} description;

static void describe(const kith_reach *reach, int32_t other, int32_t index, void *user) {
    const description *job = user;
    const kith_paths *paths = &job->evidence->paths;
    const kith_csr *graph = &paths->network->graph;
    const kith_link link = job->links->items[index];
    const int32_t source = reach->source;
    const bool busier = kith_end(link, kith_busier_end(graph, link)) == source;
    float *row = job->rows + (int64_t)index * KITH_EVIDENCE_COLUMNS;
    float *end =
        row + FIRST_END + END_COLUMNS * (paths->network->second_side ? source > other : busier);
    const float degree = (float)kith_degree(graph, source),
                voters = (float)kith_degree(graph, other);
    const votes sum = poll_voters(paths, reach, other);
    end[DEGREE] = logf(degree);
    end[NEIGHBOR_DEGREE] = level(reach->paths, degree);
    end[CLUSTERING] = reach->closed / (degree * degree);
    if (graph->weights) end[MEAN_WEIGHT] = level(paths->strengths[source], 0.1f * degree);
    end[CLOSEST] = reach->closest;
    end[KINSHIP] = level(reach->kinship, 0.01f);
    end[BEST_VOTER] = sum.best;
    end[MEAN_VOTER] = level(sum.squares, 1e-3f * voters);
    end[VOTE_SHARE] = level(sum.fourths, 1e-3f * reach->kinship + 1e-12f);
    end[VOTERS_REACHED] = sum.reached / voters;
    end[NEAR_VOTERS] = level(sum.near, 0.1f);
    const float *place = kith_row(&job->evidence->left, source);
    end[LENGTH] =
        level(kith_dense()->dot(job->evidence->left.columns, place, place), 1e-3f * degree);
    if (!busier) return;

    const kith_tally twos = reach->tallies[other];
    row[CONSTANT] = 1;
    row[COMMON] = level(twos.count, 1);
    row[RARE] = level(twos.rare, 0.01f);
    row[DAMPED] = level(twos.damped, 0.1f);
    if (graph->weights) row[HEAVY] = level(twos.heavy, 0.01f);
    row[LIKENESS] = kith_likeness(paths, reach, other);
    row[THREES] = level(sum.threes.count, 1);
    row[RARE_THREES] = level(sum.threes.rare, 1e-3f);
    row[DAMPED_THREES] = level(sum.threes.damped, 0.03f);
    row[HEAVY_THREES] = level(sum.threes.heavy, 1e-3f);
    compare_places(job->evidence, source, other, row);
}

kith_status kith_describe_links(const kith_evidence *evidence, const kith_links *links, float *rows,
                                kith_link_context context) {
    return kith_visit_links(&evidence->paths, links, true, describe,
                            &(description){evidence, links, rows}, context);
}

kith_status kith_promising_links(const kith_evidence *evidence, int32_t each, kith_links *out,
                                 kith_link_context context) {
    kith_links parts[2];
    kith_best best;
    kith_start_best(&best, each, context.arena);
    KITH_TRY(kith_search_neighborhoods(&evidence->paths, each, &parts[0], context));
    KITH_TRY(kith_search_products(evidence->paths.network, &evidence->left, &evidence->right,
                                  MOST_NODES, &best, context));
    parts[1] = kith_links_of_best(&best, context.arena);
    if (!context.arena->failed) *out = kith_join_links(context.arena, 2, parts);
    return !context.arena->failed && kith_sort_links(out) ? KITH_OK
                                                          : kith_out_of_memory(context.error);
}
