/* What a method has to beat. Neither reads the weights. */
#include "links/scorer.h"
#include "links/search.h"

enum { MOST_NODES = 20000 };

static kith_status score_degrees(const kith_scorer *scorer, const kith_links *links, float *scores,
                                 kith_link_context context) {
    (void)context;
    const kith_csr *graph = &scorer->network->graph;
    for (int32_t i = 0; i < links->count; i++)
        scores[i] = (float)kith_degree(graph, kith_end(links->items[i], 0)) *
                    (float)kith_degree(graph, kith_end(links->items[i], 1));
    return KITH_OK;
}

static kith_status take_best(const kith_best *best, kith_links *out, bool *exact,
                             kith_link_context context) {
    *exact = best->exact;
    *out = kith_links_of_best(best, context.arena);
    return out->items ? KITH_OK : kith_out_of_memory(context.error);
}

static kith_status shortlist_degrees(const kith_scorer *scorer, int32_t wanted, kith_links *out,
                                     bool *exact, kith_link_context context) {
    const kith_csr *graph = &scorer->network->graph;
    const kith_matrix degrees = {graph->rows, 1, 1, KITH_NEW(context.arena, float, graph->rows)};
    kith_best best;
    kith_start_best(&best, wanted, context.arena);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    for (int32_t a = 0; a < graph->rows; a++) degrees.values[a] = (float)kith_degree(graph, a);
    const kith_factors factors = {degrees, &(float){1}};
    KITH_TRY(kith_search_products(scorer->network, &factors, MOST_NODES, &best, context));
    return take_best(&best, out, exact, context);
}

kith_status kith_fit_degrees(const kith_network *network, kith_scorer *out,
                             kith_link_context context) {
    (void)context;
    *out = (kith_scorer){"degree", network, NULL, score_degrees, shortlist_degrees};
    return KITH_OK;
}

typedef struct {
    const kith_network *network;
    float *scores;
} counting;

static void count_paths(kith_reach *reach, int32_t other, int32_t index, void *user) {
    const counting *job = user;
    const kith_csr *graph = &job->network->graph;
    float count = reach->tallies[other].count;
    if (job->network->second_side)
        for (int64_t at = graph->offsets[other]; at < graph->offsets[other + 1]; at++)
            count += reach->tallies[graph->neighbors[at]].count;
    job->scores[index] = count;
}

static kith_status score_counts(const kith_scorer *scorer, const kith_links *links, float *scores,
                                kith_link_context context) {
    return kith_visit_links(scorer->fitted, links, false, count_paths,
                            &(counting){scorer->network, scores}, context);
}

static kith_status shortlist_counts(const kith_scorer *scorer, int32_t wanted, kith_links *out,
                                    bool *exact, kith_link_context context) {
    kith_best best;
    kith_start_best(&best, wanted, context.arena);
    KITH_TRY(kith_search_counts(scorer->fitted, &best, context));
    return take_best(&best, out, exact, context);
}

kith_status kith_fit_path_counts(const kith_network *network, kith_scorer *out,
                                 kith_link_context context) {
    kith_paths *paths = KITH_NEW(context.arena, kith_paths, 1);
    if (!paths) return kith_out_of_memory(context.error);
    *out = (kith_scorer){network->second_side ? "paths of three" : "common neighbours", network,
                         paths, score_counts, shortlist_counts};
    return kith_prepare_paths(network, paths, context);
}
