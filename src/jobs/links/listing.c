#include "jobs/links/listing.h"

#include <math.h>

#include "links/support.h"

typedef struct {
    kith_link_status status;
    bool reversed; /* its higher node is written first */
    int32_t link;  /* its place among the scored, if it is new or known */
} line;

typedef struct {
    const kith_link_input *input;
    bool as_chances;
    line *lines;
    kith_links links;
    float *scores;
    kith_support *supports;
} listing;

static void add_path(const listing *list, const line *at, const int32_t middles[2],
                     kith_proposal *out) {
    const kith_link link = list->links.items[at->link];
    const int32_t nodes[] = {kith_end(link, 0), middles[0], middles[1], kith_end(link, 1)};
    const char *names[KITH_COUNT(nodes)];
    int32_t count = 0;
    for (int32_t i = 0; i < KITH_COUNT(nodes); i++)
        if (i != 2 || middles[0] != middles[1])
            names[count++] = kith_node_name(list->input, nodes[at->reversed ? 3 - i : i]);
    kith_add_support(out, count, names, " - ");
}

static void add_paths(const listing *list, const line *at, kith_proposal *out) {
    const kith_support *support = &list->supports[at->link];
    for (int32_t p = 0; p < support->count; p++) add_path(list, at, support->middles[p], out);
    const long long twos = support->twos, threes = support->threes;
    char words[100] = "no path of two or three links";
    if (support->count && twos + threes <= support->count) return;
    if (twos)
        snprintf(words, sizeof words, "in all %lld path%s of two links and %lld of three", twos,
                 kith_plural(twos), threes);
    else if (threes)
        snprintf(words, sizeof words, "in all %lld paths of three links", threes);
    kith_add_support(out, 1, &(const char *){words}, "");
}

static void fill_proposal(const void *user, int64_t index, kith_proposal *out) {
    const listing *list = user;
    const line *at = &list->lines[index];
    const kith_edge_list *asked = &list->input->asked;
    for (int32_t c = 0; c < 2; c++)
        out->ids[c] = asked->edges.count
                          ? kith_dictionary_text(&asked->ids,
                                                 (c ? asked->edges.to : asked->edges.from)[index])
                          : kith_node_name(list->input,
                                           kith_end(list->links.items[index], c != at->reversed));
    out->status = at->status;
    if (at->status >= KITH_UNKNOWN_ID) return;
    const double score = list->scores[at->link];
    out->score = list->as_chances ? 1 / (1 + exp(-score)) : score;
    add_paths(list, at, out);
}

static void make_room(listing *list, int64_t count, kith_arena *arena) {
    list->lines = KITH_NEW(arena, line, count);
    list->links.items = KITH_NEW(arena, kith_link, count);
    list->scores = KITH_NEW(arena, float, count);
    list->supports = KITH_NEW(arena, kith_support, count);
}

static kith_link_status status_of(const kith_network *network, int32_t a, int32_t b) {
    if (a < 0 || b < 0) return KITH_UNKNOWN_ID;
    if (!kith_may_link(network, a, b)) return a == b ? KITH_SAME_NODE : KITH_SAME_SIDE;
    return kith_is_linked(&network->graph, a, b) ? KITH_KNOWN_LINK : KITH_NEW_LINK;
}

static kith_status list_asked(kith_run *run, const kith_scorer *scorer, listing *list,
                              kith_link_context context) {
    const kith_link_input *input = list->input;
    make_room(list, input->asked.edges.count, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int64_t i = 0; i < input->asked.edges.count; i++) {
        const int32_t a = kith_asked_node(input, i, 0), b = kith_asked_node(input, i, 1);
        const kith_link_status status = status_of(&input->network, a, b);
        list->lines[i] = (line){status, a > b, list->links.count};
        if (status < KITH_UNKNOWN_ID) list->links.items[list->links.count++] = kith_link_of(a, b);
    }
    return kith_score_links(scorer, &list->links, list->scores, context);
}

static kith_status list_best(kith_run *run, const kith_scorer *scorer, const bool *origins,
                             listing *list, kith_link_context context) {
    kith_best best;
    KITH_TRY(kith_best_links(scorer, origins, run->options->top, &best, context));
    make_room(list, best.count, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int32_t i = 0; i < best.count; i++) {
        const kith_link link = list->links.items[list->links.count++] = best.items[i].link;
        list->scores[i] = best.items[i].score;
        list->lines[i] =
            (line){KITH_NEW_LINK,
                   origins && !scorer->network->second_side && !origins[kith_end(link, 0)], i};
    }
    kith_put(run, run->summary, "shortlisted", json_boolean(!best.exact));
    if (best.count < run->options->top)
        kith_remark(run, "Of the pairs that could be listed, %d %s not linked yet", best.count,
                    best.count == 1 ? "is" : "are");
    return KITH_OK;
}

kith_status kith_list_links(kith_run *run, const kith_link_input *input, const kith_scorer *scorer,
                            const bool *origins, kith_proposals *out) {
    const kith_link_context context = {&run->arena, run->monitor, run->error};
    const bool asked = run->options->pairs != NULL;
    listing *list = KITH_NEW(&run->arena, listing, 1);
    if (!list) return kith_out_of_memory(run->error);
    out->fill = fill_proposal;
    out->user = list;
    *list = (listing){input, scorer->gives_log_odds};
    KITH_TRY(asked ? list_asked(run, scorer, list, context)
                   : list_best(run, scorer, origins, list, context));
    out->count = asked ? input->asked.edges.count : list->links.count;
    return kith_find_support(&input->network, &list->links, list->supports, context);
}
