#include "links/scorer.h"

#include "base/monitor.h"
#include "links/sampling.h"

enum { BATCH = 1 << 19, FEW_CANDIDATES = 20000 };

kith_status kith_fit_link_method(const kith_network *network, const kith_link_method *method,
                                 uint64_t key, kith_scorer *out, kith_link_context context) {
    return method->method ? kith_fit_embedding(network, method, key, out, context)
                          : kith_fit_blend(network, method->rule, key, out, context);
}

kith_status kith_score_links(const kith_scorer *scorer, const kith_links *links, float *scores,
                             kith_link_context context) {
    for (int64_t first = 0; first < links->count; first += BATCH) {
        const kith_links batch = {(int32_t)kith_min(BATCH, links->count - first),
                                  links->items + first};
        KITH_TRY(kith_poll(context.monitor, context.error));
        kith_arena scratch = {0};
        context.arena = &scratch;
        const kith_status status = scorer->score(scorer, &batch, scores + first, context);
        kith_arena_free(&scratch);
        KITH_TRY(status);
    }
    return KITH_OK;
}

static kith_status offer(const kith_scorer *scorer, const kith_links *links, float *scores,
                         kith_best *best, kith_link_context context) {
    KITH_TRY(kith_score_links(scorer, links, scores, context));
    for (int32_t i = 0; i < links->count; i++) kith_offer_link(best, links->items[i], scores[i]);
    return KITH_OK;
}

static kith_status offer_from(const kith_scorer *scorer, const bool *origins, kith_best *best,
                              kith_link_context context) {
    const int32_t nodes = scorer->network->graph.rows;
    const int64_t room = kith_min(BATCH + nodes, kith_pair_count(scorer->network));
    kith_links links = {0, KITH_NEW(context.arena, kith_link, room)};
    float *scores = KITH_NEW(context.arena, float, room);
    int32_t *listed = KITH_NEW(context.arena, int32_t, nodes), count = 0;
    if (context.arena->failed) return kith_out_of_memory(context.error);
    best->exact = true;
    for (int32_t a = 0; a < nodes; a++)
        if (origins[a]) listed[count++] = a;
    /* A node meets all the origins in one batch, so that its paths are followed once. */
    for (int32_t a = 0; a < nodes; a++) {
        for (int32_t i = 0; i < count && !(origins[a] && listed[i] >= a); i++)
            if (kith_is_candidate(scorer->network, a, listed[i]))
                links.items[links.count++] = kith_link_of(a, listed[i]);
        if (links.count < BATCH && a + 1 < nodes) continue;
        KITH_TRY(offer(scorer, &links, scores, best, context));
        links.count = 0;
    }
    return KITH_OK;
}

static kith_status offer_shortlist(const kith_scorer *scorer, const kith_links *also, float *scores,
                                   kith_best *best, kith_link_context context) {
    const int32_t affordable = FEW_CANDIDATES + 4 * best->capacity;
    const bool all = best->exact = kith_unlinked_count(scorer->network) <= affordable;
    kith_links links;
    KITH_TRY(all ? kith_draw_unlinked(scorer->network, affordable, 0, &links, context)
                 : scorer->shortlist(scorer, best->capacity, &links, &best->exact, context));
    if (links.count < best->capacity && !all) { /* the rest have no path between them */
        kith_links parts[2] = {links};
        KITH_TRY(kith_draw_unlinked(scorer->network, best->capacity, 0, &parts[1], context));
        links = kith_join_links(context.arena, 2, parts);
    }
    if (context.arena->failed || !kith_sort_links(&links)) return kith_out_of_memory(context.error);
    const kith_links both = kith_join_links(context.arena, 2, (kith_links[]){links, *also});
    float *found = KITH_NEW(context.arena, float, both.count);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    KITH_TRY(kith_score_links(scorer, &both, found, context));
    for (int32_t i = 0; i < links.count; i++) kith_offer_link(best, links.items[i], found[i]);
    for (int32_t i = 0; i < also->count; i++) scores[i] = found[links.count + i];
    return KITH_OK;
}

static kith_status find_best(const kith_scorer *scorer, const bool *origins, int32_t wanted,
                             const kith_links *also, float *scores, kith_best *out,
                             kith_link_context context) {
    kith_start_best(out, wanted, context.arena);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    kith_arena scratch = {0};
    context.arena = &scratch;
    const kith_status status = origins ? offer_from(scorer, origins, out, context)
                                       : offer_shortlist(scorer, also, scores, out, context);
    kith_arena_free(&scratch);
    kith_sort_best(out);
    return status;
}

kith_status kith_best_links(const kith_scorer *scorer, const bool *origins, int32_t wanted,
                            kith_best *out, kith_link_context context) {
    return find_best(scorer, origins, wanted, &(kith_links){0}, NULL, out, context);
}

kith_status kith_score_beside_best(const kith_scorer *scorer, const kith_links *links,
                                   float *scores, int32_t wanted, kith_best *out,
                                   kith_link_context context) {
    return find_best(scorer, NULL, wanted, links, scores, out, context);
}
