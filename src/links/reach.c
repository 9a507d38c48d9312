#include "links/reach.h"

#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "base/tasks.h"

enum { BLOCK = 2048, STEPS_PER_LINK = 100 };
static const double FREE_STEPS = 2e9;

/* `counts` has a zero for each node. */
static void limit_degree(kith_paths *paths, int32_t *counts) {
    const kith_csr *graph = &paths->network->graph;
    double steps = FREE_STEPS + STEPS_PER_LINK * (double)kith_link_count(paths->network);
    for (int32_t a = 0; a < graph->rows; a++) counts[kith_degree(graph, a)]++;
    int32_t degree = 0;
    while (degree < graph->rows && (steps -= (double)degree * degree * counts[degree]) >= 0)
        degree++;
    paths->most_degree = degree - 1;
    paths->whole = degree == graph->rows;
}

kith_status kith_prepare_paths(const kith_network *network, kith_paths *out,
                               kith_link_context context) {
    const kith_csr *graph = &network->graph;
    const int64_t entries = graph->offsets[graph->rows];
    *out = (kith_paths){network, .roots = KITH_NEW(context.arena, float, graph->rows),
                        .strengths = KITH_NEW(context.arena, float, graph->rows),
                        .middles = KITH_NEW(context.arena, kith_quad, graph->rows)};
    int32_t *counts = KITH_NEW(context.arena, int32_t, graph->rows);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    limit_degree(out, counts);
    double total = 0;
    for (int64_t at = 0; at < entries; at++) total += graph->weights ? graph->weights[at] : 1;
    out->per_mean_weight = (float)((double)entries / total);
    for (int32_t a = 0; a < graph->rows; a++) {
        double strength = 0;
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            strength += graph->weights ? graph->weights[at] : 1;
        out->strengths[a] = (float)fmax(strength * out->per_mean_weight, 1e-20);
        const float root = out->roots[a] = 1 / sqrtf((float)kith_degree(graph, a));
        out->middles[a] = (kith_quad){1, root * root, root, 1 / out->strengths[a]};
    }
    return KITH_OK;
}

size_t kith_reach_bytes(const kith_paths *paths) {
    const size_t nodes = (size_t)kith_pieces(paths->network->graph.rows + 1, 16) * 16;
    return sizeof(kith_reach) +
           nodes * (sizeof(kith_tally) + sizeof(float) + sizeof(int32_t) + sizeof(bool));
}

static void mark_neighbors(const kith_csr *graph, const kith_reach *reach, bool mark) {
    for (int64_t at = graph->offsets[reach->source]; at < graph->offsets[reach->source + 1]; at++)
        reach->near[graph->neighbors[at]] = mark;
}

/* The source's link number `link` leads to the middle. */
static inline void pass_through(const kith_paths *paths, int64_t link, bool listing,
                                kith_reach *reach) {
    const kith_csr *graph = &paths->network->graph;
    const int32_t middle = graph->neighbors[link], *neighbors = graph->neighbors;
    const float unit = paths->per_mean_weight, *weights = graph->weights;
    const float heavy = (weights ? weights[link] * unit : 1) / paths->strengths[middle];
    kith_quad *tallies = (kith_quad *)reach->tallies, step = paths->middles[middle];
    const int64_t first = graph->offsets[middle], end = graph->offsets[middle + 1];
    if (!listing && !weights) {
#pragma GCC unroll 4
        for (int64_t at = first; at < end; at++) tallies[neighbors[at]] += step;
        return;
    }
    int32_t count = reach->count, *reached = reach->reached;
    for (int64_t at = first; at < end; at++) {
        const int32_t node = neighbors[at];
        const kith_quad old = tallies[node];
        if (weights) step[3] = heavy * (weights[at] * unit);
        tallies[node] = old + step;
        if (!listing) continue;
        reached[count] = node;
        count += old[0] < 1;
    }
    reach->count = count;
}

/* Where the paths outnumber the nodes that they can end at, it is quicker to list those afterwards.
 */
static void follow_paths(const kith_paths *paths, kith_reach *reach) {
    const kith_csr *graph = &paths->network->graph;
    const int32_t source = reach->source, second = paths->network->second_side;
    const int32_t first = source < second ? 0 : second,
                  end = source < second ? second : graph->rows;
    int64_t steps = 0;
    for (int64_t at = graph->offsets[source]; at < graph->offsets[source + 1]; at++)
        if (kith_degree(graph, graph->neighbors[at]) <= paths->most_degree)
            steps += kith_degree(graph, graph->neighbors[at]);
    const bool listing = steps < end - first;
    reach->tallies[source].count = 1; /* so that it is never listed */
    for (int64_t at = graph->offsets[source]; at < graph->offsets[source + 1]; at++)
        if (kith_degree(graph, graph->neighbors[at]) <= paths->most_degree)
            pass_through(paths, at, listing, reach);
    reach->tallies[source] = (kith_tally){0};
    if (listing) return;
    int32_t count = 0, *reached = reach->reached;
    const kith_tally *tallies = reach->tallies;
    for (int32_t node = first; node < end; node++) {
        reached[count] = node;
        count += tallies[node].count > 0;
    }
    reach->count = count;
}

void kith_sum_up_reach(const kith_paths *paths, kith_reach *reach) {
    if (reach->summed) return;
    reach->summed = true;
    float all = 0, closed = 0, closest = 0, kinship = 0;
    const float own = paths->roots[reach->source];
    for (int32_t i = 0; i < reach->count; i++) {
        const int32_t node = reach->reached[i];
        const float count = reach->tallies[node].count, like = count * paths->roots[node] * own;
        reach->likes[node] = like;
        all += count;
        closest = like > closest ? like : closest;
        kinship += like * like * (like * like);
    }
    const kith_csr *graph = &paths->network->graph;
    for (int64_t at = graph->offsets[reach->source]; at < graph->offsets[reach->source + 1]; at++) {
        const int32_t node = graph->neighbors[at];
        closed += reach->tallies[node].count;
        if (reach->tallies[node].count > 0) reach->likes[node] = -reach->likes[node];
    }
    reach->paths = all;
    reach->closed = closed;
    reach->closest = closest;
    reach->kinship = kinship;
}

kith_reach *kith_reach_from(const kith_paths *paths, int32_t source, void *scratch) {
    const kith_csr *graph = &paths->network->graph;
    kith_reach *reach = scratch;
    if (reach->tallies && reach->source == source) return reach;
    if (reach->tallies) {
        mark_neighbors(graph, reach, false);
        const int32_t count = reach->count, *reached = reach->reached;
        kith_quad *tallies = (kith_quad *)reach->tallies;
        float *likes = reach->likes;
        for (int32_t i = 0; i < count; i++) tallies[reached[i]] = (kith_quad){0};
        for (int32_t i = 0, set = reach->summed ? count : 0; i < set; i++) likes[reached[i]] = 0;
    } else {
        reach->tallies = (kith_tally *)(reach + 1);
        reach->likes = (float *)(reach->tallies + graph->rows);
        reach->reached = (int32_t *)(reach->likes + graph->rows);
        reach->near = (bool *)(reach->reached + graph->rows + 1);
    }
    reach->source = source;
    reach->count = 0;
    reach->summed = false;
    mark_neighbors(graph, reach, true);
    follow_paths(paths, reach);
    return reach;
}

typedef struct {
    const kith_paths *paths;
    const kith_links *links;
    int32_t count;
    const uint64_t *visits; /* a source above a link's index, by source */
    kith_link_visitor *visit;
    void *user;
} tour;

static kith_status visit_block(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)error;
    const tour *job = user;
    for (int64_t i = block * BLOCK; i < kith_min((block + 1) * BLOCK, job->count); i++) {
        const int32_t source = (int32_t)(job->visits[i] >> 32),
                      index = kith_item_of(job->visits[i]);
        const kith_link link = job->links->items[index];
        job->visit(kith_reach_from(job->paths, source, scratch),
                   kith_end(link, kith_end(link, 0) == source), index, job->user);
    }
    return KITH_OK;
}

kith_status kith_visit_links(const kith_paths *paths, const kith_links *links, bool both_ends,
                             kith_link_visitor *visit, void *user, kith_link_context context) {
    const int32_t count = links->count * (1 + both_ends);
    uint64_t *visits = KITH_ALLOCATE(uint64_t, 2 * (int64_t)count);
    if (!visits) return kith_out_of_memory(context.error);
    for (int32_t v = 0; v < count; v++) {
        const int32_t index = v % links->count;
        const kith_link link = links->items[index];
        const int32_t end = kith_busier_end(&paths->network->graph, link) != (v > index);
        visits[v] = (uint64_t)kith_end(link, end) << 32 | (uint32_t)index;
    }
    kith_sort_keyed(count, visits, visits + count);
    tour job = {paths, links, count, visits, visit, user};
    const kith_tasks tasks = {kith_pieces(count, BLOCK), visit_block, &job, kith_reach_bytes(paths),
                              "following paths"};
    const kith_status status = kith_run_tasks(&tasks, context.monitor, context.error);
    free(visits);
    return status;
}
