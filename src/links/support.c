#include "links/support.h"

#include "graph/shortlist.h"
#include "links/reach.h"

typedef struct {
    kith_paths paths;
    kith_support *out;
} inquiry;

/* The rarest neighbour that the source shares with `node`, other than `barred`. */
static int32_t rarest_between(const kith_csr *graph, const kith_reach *reach, int32_t node,
                              int32_t barred) {
    int32_t rarest = -1;
    for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++) {
        const int32_t middle = graph->neighbors[at];
        if (reach->near[middle] && middle != barred &&
            (rarest < 0 || kith_degree(graph, middle) < kith_degree(graph, rarest)))
            rarest = middle;
    }
    return rarest;
}

static void find(const kith_reach *reach, int32_t other, int32_t index, void *user) {
    const inquiry *job = user;
    const kith_csr *graph = &job->paths.network->graph;
    kith_support *support = &job->out[index];
    /* A pair's own link is on no path. */
    const bool own = reach->near[other] && kith_degree(graph, other) <= job->paths.most_degree;
    uint64_t shared[KITH_PATHS_SHOWN], alike[KITH_PATHS_SHOWN];
    kith_clear_entries(shared, KITH_PATHS_SHOWN);
    kith_clear_entries(alike, KITH_PATHS_SHOWN);
    for (int64_t at = graph->offsets[other]; at < graph->offsets[other + 1]; at++) {
        const int32_t node = graph->neighbors[at];
        const float threes = reach->tallies[node].count - (float)own;
        support->twos += reach->near[node];
        if (reach->near[node])
            kith_offer(shared, KITH_PATHS_SHOWN, kith_entry((float)kith_degree(graph, node), node));
        if (threes <= 0) continue;
        support->threes += (int64_t)threes;
        kith_offer(alike, KITH_PATHS_SHOWN,
                   kith_entry(1 / (threes * job->paths.roots[node]), node));
    }
    for (int32_t i = 0; i < 2 * KITH_PATHS_SHOWN && support->count < KITH_PATHS_SHOWN; i++) {
        const uint64_t entry = i < KITH_PATHS_SHOWN ? shared[i] : alike[i - KITH_PATHS_SHOWN];
        if (entry == KITH_NO_ENTRY) continue;
        const int32_t node = kith_entry_row(entry), last = reach->source < other;
        int32_t *middles = support->middles[support->count++];
        middles[last] = node;
        middles[!last] = i < KITH_PATHS_SHOWN ? node : rarest_between(graph, reach, node, other);
    }
}

kith_status kith_find_support(const kith_network *network, const kith_links *links,
                              kith_support *out, kith_link_context context) {
    inquiry job = {.out = out};
    KITH_TRY(kith_prepare_paths(network, &job.paths, context));
    return kith_visit_links(&job.paths, links, false, find, &job, context);
}
