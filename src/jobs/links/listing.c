#include "jobs/links/listing.h"

#include <math.h>

#include "links/support.h"

typedef enum { NEW, KNOWN, UNKNOWN_ID, SAME_NODE, SAME_SIDE, STATUS_COUNT } pair_status;
static const char *const STATUSES[] = {"new", "known", "unknown id", "same node", "same side"};

typedef struct {
    pair_status status;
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
    const char *ids[2];
    char *text; /* with room for any support */
} listing;

static char *spell_path(const listing *list, const line *at, const int32_t middles[2], char *end) {
    const kith_link link = list->links.items[at->link];
    const int32_t nodes[] = {kith_end(link, 0), middles[0], middles[1], kith_end(link, 1)};
    for (int32_t i = 0; i < KITH_COUNT(nodes); i++) {
        if (i == 2 && middles[0] == middles[1]) continue;
        end = stpcpy(stpcpy(end, i ? " - " : ""),
                     kith_node_name(list->input, nodes[at->reversed ? 3 - i : i]));
    }
    return end;
}

static const char *spell_support(const listing *list, const line *at) {
    const kith_support *support = &list->supports[at->link];
    char *end = stpcpy(list->text, support->count ? "" : "no path of two or three links");
    for (int32_t p = 0; p < support->count; p++)
        end = spell_path(list, at, support->middles[p], stpcpy(end, p ? "; " : ""));
    const long long twos = support->twos, threes = support->threes;
    if (twos + threes > support->count && twos)
        sprintf(end, "; in all %lld path%s of two links and %lld of three", twos, kith_plural(twos),
                threes);
    else if (threes > support->count)
        sprintf(end, "; in all %lld paths of three links", threes);
    return list->text;
}

static kith_proposal proposal_at(void *user, int64_t index) {
    listing *list = user;
    const line *at = &list->lines[index];
    const kith_edge_list *asked = &list->input->asked;
    for (int32_t c = 0; c < 2; c++)
        list->ids[c] = asked->edges.count
                           ? kith_dictionary_text(&asked->ids,
                                                  (c ? asked->edges.to : asked->edges.from)[index])
                           : kith_node_name(list->input,
                                            kith_end(list->links.items[index], c != at->reversed));
    if (at->status > KNOWN) return (kith_proposal){list->ids, NAN, STATUSES[at->status]};
    const double score = list->scores[at->link];
    return (kith_proposal){list->ids, list->as_chances ? 1 / (1 + exp(-score)) : score,
                           STATUSES[at->status], spell_support(list, at)};
}

static void make_room(listing *list, int64_t count, kith_arena *arena) {
    const kith_dictionary *ids = &list->input->list.ids;
    int64_t longest = 0;
    for (int32_t id = 0; id < ids->count; id++)
        longest = kith_max(longest, (int64_t)(ids->starts[id + 1] - ids->starts[id]));
    list->text = KITH_NEW(arena, char, 4 * KITH_PATHS_SHOWN * (longest + 3) + 100);
    list->lines = KITH_NEW(arena, line, count);
    list->links.items = KITH_NEW(arena, kith_link, count);
    list->scores = KITH_NEW(arena, float, count);
    list->supports = KITH_NEW(arena, kith_support, count);
}

static pair_status status_of(const kith_network *network, int32_t a, int32_t b) {
    if (a < 0 || b < 0) return UNKNOWN_ID;
    if (!kith_may_link(network, a, b)) return a == b ? SAME_NODE : SAME_SIDE;
    return kith_is_linked(&network->graph, a, b) ? KNOWN : NEW;
}

static void account_for(kith_run *run, const int64_t counts[STATUS_COUNT]) {
    static const char *const REASONS[] = {[UNKNOWN_ID] = "an id has no link in the edge list",
                                          [SAME_NODE] = "both ids are the same",
                                          [SAME_SIDE] = "both ids are on one side"};
    json_t *object = kith_put(run, run->summary, "pairs", json_object());
    for (int32_t s = 0; s < STATUS_COUNT; s++) {
        kith_put(run, object, STATUSES[s], json_integer(counts[s]));
        if (s > KNOWN && counts[s])
            kith_warn(run, "No score for %lld of the pairs, in which %s", (long long)counts[s],
                      REASONS[s]);
    }
    if (counts[KNOWN])
        kith_remark(run,
                    "Already in the edge list: %lld of the pairs. The method has seen those, so "
                    "their scores do not test it",
                    (long long)counts[KNOWN]);
}

static kith_status list_asked(kith_run *run, const kith_scorer *scorer, listing *list,
                              kith_link_context context) {
    const kith_link_input *input = list->input;
    int64_t counts[STATUS_COUNT] = {0};
    make_room(list, input->asked.edges.count, &run->arena);
    if (run->arena.failed) return kith_out_of_memory(run->error);
    for (int64_t i = 0; i < input->asked.edges.count; i++) {
        const int32_t a = kith_asked_node(input, i, 0), b = kith_asked_node(input, i, 1);
        const pair_status status = status_of(&input->network, a, b);
        counts[status]++;
        list->lines[i] = (line){status, a > b, list->links.count};
        if (status <= KNOWN) list->links.items[list->links.count++] = kith_link_of(a, b);
    }
    account_for(run, counts);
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
            (line){NEW, origins && !scorer->network->second_side && !origins[kith_end(link, 0)], i};
    }
    kith_put(run, run->summary, "shortlisted", json_boolean(!best.exact));
    if (best.count < run->options->top)
        kith_remark(run, "Of the pairs that could be listed, %d %s not linked yet", best.count,
                    best.count == 1 ? "is" : "are");
    return KITH_OK;
}

kith_status kith_list_links(kith_run *run, const kith_link_input *input, const kith_scorer *scorer,
                            const bool *origins, kith_proposals *out) {
    static const char *const HEADINGS[] = {"from", "to"};
    const kith_link_context context = {&run->arena, run->monitor, run->error};
    const bool asked = run->options->pairs != NULL;
    listing *list = KITH_NEW(&run->arena, listing, 1);
    if (!list) return kith_out_of_memory(run->error);
    *out = (kith_proposals){2, HEADINGS, 0, asked, proposal_at, list};
    if (!scorer) return KITH_OK;
    *list = (listing){input, scorer->gives_log_odds};
    KITH_TRY(asked ? list_asked(run, scorer, list, context)
                   : list_best(run, scorer, origins, list, context));
    out->count = asked ? input->asked.edges.count : list->links.count;
    return kith_find_support(&input->network, &list->links, list->supports, context);
}
