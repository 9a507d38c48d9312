#include "links/support.h"

#include "graph/shortlist.h"
#include "links/reach.h"

typedef struct {
    kith_paths paths;
    kith_support *out;
} inquiry;

static void offer_by_rarity(const kith_csr *graph, int32_t node, uint64_t *rarest) {
    kith_offer(rarest, KITH_PATHS_SHOWN, kith_entry((float)kith_degree(graph, node), node));
}

static void add_path(kith_support *support, bool forwards, uint64_t near, uint64_t far) {
    if (near == KITH_NO_ENTRY || support->count == KITH_PATHS_SHOWN) return;
    support->middles[support->count][!forwards] = kith_entry_row(near);
    support->middles[support->count++][forwards] = kith_entry_row(far);
}

/* Each of the nodes `alike` gives its rarest path before any gives a second. */
static void add_threes(const kith_csr *graph, const kith_reach *reach, int32_t other,
                       const uint64_t *alike, kith_support *support) {
    uint64_t between[KITH_PATHS_SHOWN][KITH_PATHS_SHOWN];
    for (int32_t i = 0; i < KITH_PATHS_SHOWN; i++) {
        kith_clear_entries(between[i], KITH_PATHS_SHOWN);
        if (alike[i] == KITH_NO_ENTRY) continue;
        const int32_t node = kith_entry_row(alike[i]);
        for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
            if (reach->near[graph->neighbors[at]] && graph->neighbors[at] != other)
                offer_by_rarity(graph, graph->neighbors[at], between[i]);
    }
    for (int32_t round = 0; round < KITH_PATHS_SHOWN; round++)
        for (int32_t i = 0; i < KITH_PATHS_SHOWN; i++)
            add_path(support, reach->source < other, between[i][round], alike[i]);
}

static void find(kith_reach *reach, int32_t other, int32_t index, void *user) {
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
        if (reach->near[node]) offer_by_rarity(graph, node, shared);
        if (threes <= 0) continue;
        support->threes += (int64_t)threes;
        kith_offer(alike, KITH_PATHS_SHOWN,
                   kith_entry(1 / (threes * job->paths.roots[node]), node));
    }
    for (int32_t i = 0; i < KITH_PATHS_SHOWN; i++) add_path(support, true, shared[i], shared[i]);
    if (support->count < KITH_PATHS_SHOWN) add_threes(graph, reach, other, alike, support);
}

kith_status kith_find_support(const kith_network *network, const kith_links *links,
                              kith_support *out, kith_link_context context) {
    inquiry job = {.out = out};
    KITH_TRY(kith_prepare_paths(network, &job.paths, context));
    return kith_visit_links(&job.paths, links, false, find, &job, context);
}
