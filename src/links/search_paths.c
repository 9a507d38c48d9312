#include <math.h>

#include "base/numbers.h"
#include "base/sort.h"
#include "base/tasks.h"
#include "graph/shortlist.h"
#include "links/search.h"

enum { BLOCK = 16, VOTERS = 16 };
static const double MOST_STEPS = 1e9;

/* Sums over nodes' neighbours, beside a reach in one thread's scratch. */
typedef struct {
    int32_t count, *nodes;
    float *sums;
} ballot;

typedef struct sweep sweep;
struct sweep {
    const kith_paths *paths;
    void (*search)(const sweep *job, const kith_reach *reach, ballot *votes);
    kith_best *best[2];
    bool bounded;    /* no pair scores above the promise of its source */
    float *promises; /* for each node; 0 if it is no source */
    double *steps;   /* for each node: about how long its search takes */
    uint64_t *order;
    int32_t count; /* of sources within the limit */
};

static void cast(const kith_csr *graph, int32_t voter, float weight, ballot *votes) {
    int32_t count = votes->count;
    for (int64_t at = graph->offsets[voter], end = graph->offsets[voter + 1]; at < end; at++) {
        const int32_t node = graph->neighbors[at];
        votes->nodes[count] = node;
        count += votes->sums[node] <= 0;
        votes->sums[node] += weight;
    }
    votes->count = count;
}

/* Offers the pairs that got votes, and clears the ballot. */
static void count_votes(const kith_reach *reach, ballot *votes, kith_best *best) {
    for (int32_t i = 0; i < votes->count; i++) {
        const int32_t node = votes->nodes[i];
        if (votes->sums[node] >= best->least && !reach->near[node] && node != reach->source)
            kith_offer_link(best, kith_link_of(reach->source, node), votes->sums[node]);
        votes->sums[node] = 0;
    }
    votes->count = 0;
}

static void offer_reached(const kith_reach *reach, bool by_rarity, kith_best *best) {
    for (int32_t i = 0; i < reach->count; i++) {
        const int32_t node = reach->reached[i];
        const float score = by_rarity ? reach->tallies[node].rare : reach->tallies[node].count;
        if (score >= best->least && node > reach->source && !reach->near[node])
            kith_offer_link(best, kith_link_of(reach->source, node), score);
    }
}

static void search_counts(const sweep *job, const kith_reach *reach, ballot *votes) {
    const kith_network *network = job->paths->network;
    if (!network->second_side) offer_reached(reach, false, job->best[0]);
    for (int32_t i = 0; network->second_side && i < reach->count; i++)
        cast(&network->graph, reach->reached[i], reach->tallies[reach->reached[i]].count, votes);
    count_votes(reach, votes, job->best[0]);
}

static void search_neighborhood(const sweep *job, const kith_reach *reach, ballot *votes) {
    const kith_paths *paths = job->paths;
    const kith_csr *graph = &paths->network->graph;
    if (!paths->network->second_side) offer_reached(reach, true, job->best[1]);
    uint64_t voters[VOTERS];
    kith_clear_entries(voters, VOTERS);
    float least = 0; /* a little above the last voter's likeness, so that ties pass quickly */
    for (int32_t i = 0; i < reach->count; i++) {
        const int32_t node = reach->reached[i];
        const float like = kith_likeness(paths, reach, node);
        /* A node whose links the source all has can propose nothing. */
        if (like < least || reach->tallies[node].count >= (float)kith_degree(graph, node)) continue;
        kith_offer(voters, VOTERS, kith_entry(1 / like, node));
        least = 1.0001f / kith_entry_distance(voters[VOTERS - 1]);
    }
    /* Likeness counts for little where it rests on few links. */
    const float degree = (float)kith_degree(graph, reach->source), trust = degree / (degree + 4);
    for (int32_t v = 0; v < VOTERS && voters[v] != KITH_NO_ENTRY; v++) {
        const int32_t voter = kith_entry_row(voters[v]);
        cast(graph, voter, trust / kith_entry_distance(voters[v]) / sqrtf((float)v + 1), votes);
    }
    count_votes(reach, votes, job->best[0]);
}

static kith_status search_block(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)error;
    const sweep *job = user;
    float *sums = (float *)((char *)scratch + kith_reach_bytes(job->paths));
    ballot votes = {0, (int32_t *)(sums + job->paths->network->graph.rows), sums};
    for (int64_t i = block * BLOCK; i < kith_min((block + 1) * BLOCK, job->count); i++) {
        const int32_t source = kith_item_of(job->order[i]);
        if (job->bounded && job->promises[source] < job->best[0]->least) break;
        job->search(job, kith_reach_from(job->paths, source, scratch), &votes);
    }
    return KITH_OK;
}

/* Sets each node's steps to those of its reach, and its promise to its degree. */
static kith_status start_sweep(sweep *job, kith_link_context context) {
    const kith_csr *graph = &job->paths->network->graph;
    job->promises = KITH_NEW(context.arena, float, graph->rows);
    job->steps = KITH_NEW(context.arena, double, graph->rows);
    job->order = KITH_NEW(context.arena, uint64_t, 2 * (int64_t)graph->rows);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    for (int32_t a = 0; a < graph->rows; a++) {
        job->promises[a] = (float)kith_degree(graph, a);
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++) {
            const int32_t degree = kith_degree(graph, graph->neighbors[at]);
            job->steps[a] += degree <= job->paths->most_degree ? degree : 1;
        }
    }
    return KITH_OK;
}

static kith_status run_sweep(sweep *job, kith_link_context context) {
    const int32_t nodes = job->paths->network->graph.rows;
    for (int32_t a = 0; a < nodes; a++) job->order[a] = kith_keyed(-job->promises[a], (uint32_t)a);
    kith_sort_keyed(nodes, job->order, job->order + nodes);
    float passed_over = 0; /* the highest promise beyond the limit */
    for (double steps = 0; job->count < nodes; job->count++) {
        const int32_t source = kith_item_of(job->order[job->count]);
        if (steps > MOST_STEPS) passed_over = job->promises[source];
        if (steps > MOST_STEPS || job->promises[source] == 0) break;
        steps += job->steps[source];
    }
    const kith_tasks tasks = {
        kith_pieces(job->count, BLOCK), search_block, job,
        kith_reach_bytes(job->paths) + (2 * (size_t)nodes + 1) * sizeof(float), "searching"};
    KITH_TRY(kith_run_tasks(&tasks, context.monitor, context.error));
    kith_trim_best(job->best[0]);
    if (job->best[1]) kith_trim_best(job->best[1]);
    job->best[0]->exact = job->bounded && job->paths->whole &&
                          (passed_over == 0 || passed_over < job->best[0]->least);
    return KITH_OK;
}

kith_status kith_search_counts(const kith_paths *paths, kith_best *best,
                               kith_link_context context) {
    const kith_csr *graph = &paths->network->graph;
    const int32_t second = paths->network->second_side;
    sweep job = {paths, search_counts, {best}, .bounded = true};
    KITH_TRY(start_sweep(&job, context));
    /* The smaller side searches. A pair has no more paths of three than its end has of two. */
    for (int32_t a = 0; second && a < graph->rows; a++) {
        if ((a < second) != (2 * second < graph->rows)) {
            job.promises[a] = 0;
            continue;
        }
        double onward = 0;
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            onward += job.steps[graph->neighbors[at]];
        job.promises[a] = (float)job.steps[a];
        job.steps[a] += fmin(onward, (double)kith_link_count(paths->network));
    }
    return run_sweep(&job, context);
}

kith_status kith_search_neighborhoods(const kith_paths *paths, int32_t each, kith_links *out,
                                      kith_link_context context) {
    kith_best best[2];
    sweep job = {paths, search_neighborhood, {&best[0], &best[1]}};
    for (int32_t i = 0; i < 2; i++) kith_start_best(&best[i], each, context.arena);
    KITH_TRY(start_sweep(&job, context));
    for (int32_t a = 0; a < paths->network->graph.rows; a++)
        job.steps[a] += VOTERS * (double)job.promises[a];
    KITH_TRY(run_sweep(&job, context));
    const kith_links parts[] = {kith_links_of_best(&best[0], context.arena),
                                kith_links_of_best(&best[1], context.arena)};
    if (!context.arena->failed) *out = kith_join_links(context.arena, 2, parts);
    return context.arena->failed ? kith_out_of_memory(context.error) : KITH_OK;
}
