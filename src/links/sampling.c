#include "links/sampling.h"

#include "base/numbers.h"
#include "base/random.h"
#include "base/sort.h"

kith_links kith_known_links(const kith_network *network, kith_arena *arena) {
    const kith_csr *graph = &network->graph;
    kith_links links = {0, KITH_NEW(arena, kith_link, kith_link_count(network))};
    for (int32_t a = 0; links.items && a < graph->rows; a++)
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            if (graph->neighbors[at] > a)
                links.items[links.count++] = kith_link_of(a, graph->neighbors[at]);
    return links;
}

/* `hidden` is sorted, so each node meets its hidden links in the order of its neighbours. */
static void copy_rest(const kith_csr *graph, const kith_links *hidden, const kith_csr *rest,
                      int64_t *read, int64_t *written) {
    for (int32_t a = 0; a < graph->rows; a++) {
        read[a] = graph->offsets[a];
        written[a] = rest->offsets[a];
    }
    for (int64_t i = 0, ends = 2 * (int64_t)hidden->count; i < ends + graph->rows; i++) {
        const int32_t a = i < ends ? kith_end(hidden->items[i / 2], i % 2) : (int32_t)(i - ends);
        const int32_t skipped = i < ends ? kith_end(hidden->items[i / 2], !(i % 2)) : -1;
        int64_t at = read[a];
        for (; at < graph->offsets[a + 1] && graph->neighbors[at] != skipped; at++) {
            if (graph->weights) rest->weights[written[a]] = graph->weights[at];
            rest->neighbors[written[a]++] = graph->neighbors[at];
        }
        read[a] = at + 1;
    }
}

static bool hide(const kith_network *network, int32_t part, int32_t parts, uint64_t key,
                 kith_hiding *out, kith_arena *arena, kith_arena *scratch) {
    const kith_csr *graph = &network->graph;
    const kith_links known = kith_known_links(network, scratch);
    const int32_t wanted = (known.count + parts / 2) / parts, nodes = graph->rows;
    int32_t *order = KITH_NEW(scratch, int32_t, known.count);
    int64_t *left = KITH_NEW(scratch, int64_t, nodes), *written = KITH_NEW(scratch, int64_t, nodes);
    kith_links hidden = {0, KITH_NEW(arena, kith_link, wanted)};
    if (scratch->failed || arena->failed) return false;
    for (int32_t a = 0; a < nodes; a++) left[a] = kith_degree(graph, a);
    for (int32_t i = 0; i < known.count; i++) order[i] = i;
    kith_shuffle(&(kith_random){.key = key}, order, known.count);
    for (int64_t i = 0; i < known.count && hidden.count < wanted; i++) {
        const kith_link link = known.items[order[(i + (int64_t)part * wanted) % known.count]];
        if (left[kith_end(link, 0)] == 1 || left[kith_end(link, 1)] == 1) continue;
        left[kith_end(link, 0)]--;
        left[kith_end(link, 1)]--;
        hidden.items[hidden.count++] = link;
    }
    const int64_t entries = 2 * (int64_t)(known.count - hidden.count);
    const kith_csr rest = {nodes, KITH_NEW(arena, int64_t, nodes + 1),
                           KITH_NEW(arena, int32_t, entries),
                           graph->weights ? KITH_NEW(arena, float, entries) : NULL};
    if (arena->failed || !kith_sort_links(&hidden)) return false;
    for (int32_t a = 0; a < nodes; a++) rest.offsets[a + 1] = rest.offsets[a] + left[a];
    copy_rest(graph, &hidden, &rest, left, written);
    *out = (kith_hiding){{rest, network->second_side}, hidden};
    return true;
}

kith_status kith_hide_links(const kith_network *network, int32_t part, int32_t parts, uint64_t key,
                            kith_hiding *out, kith_link_context context) {
    kith_arena scratch = {0};
    const bool done = hide(network, part, parts, key, out, context.arena, &scratch);
    kith_arena_free(&scratch);
    return done ? KITH_OK : kith_out_of_memory(context.error);
}

/* Selection sampling: whether to take the next of `left` items, of which `wanted` are still due. */
static bool is_taken(kith_random *random, int64_t wanted, int64_t left) {
    return kith_uniform(random) * (double)left < (double)wanted;
}

kith_links kith_some_links(const kith_links *links, int32_t wanted, uint64_t key,
                           kith_arena *arena) {
    kith_random random = {.key = key};
    kith_links some = {0, KITH_NEW(arena, kith_link, kith_min(wanted, links->count))};
    for (int32_t i = 0; some.items && i < links->count; i++)
        if (is_taken(&random, wanted - some.count, links->count - i))
            some.items[some.count++] = links->items[i];
    return some;
}

static void pick_among_all(const kith_network *network, int32_t wanted, kith_random *random,
                           kith_links *out) {
    const int32_t nodes = network->graph.rows, second = network->second_side;
    int64_t left = kith_unlinked_count(network);
    for (int32_t a = 0; a < (second ? second : nodes); a++)
        for (int32_t b = second ? second : a + 1; b < nodes; b++)
            if (!kith_is_linked(&network->graph, a, b) &&
                is_taken(random, wanted - out->count, left--))
                out->items[out->count++] = kith_link_of(a, b);
}

kith_status kith_draw_unlinked(const kith_network *network, int32_t wanted, uint64_t key,
                               kith_links *out, kith_link_context context) {
    const int32_t nodes = network->graph.rows, second = network->second_side;
    kith_random random = {.key = key};
    wanted = (int32_t)kith_min(wanted, kith_unlinked_count(network));
    *out = (kith_links){0, KITH_NEW(context.arena, kith_link, wanted)};
    if (!out->items) return kith_out_of_memory(context.error);
    /* Where the candidates are scarce, most draws would be refused. */
    if (kith_pair_count(network) <= 4 * (kith_link_count(network) + wanted))
        pick_among_all(network, wanted, &random, out);
    while (out->count < wanted) {
        while (out->count < wanted) {
            const int32_t a = kith_below(&random, second ? second : nodes);
            const int32_t b = second + kith_below(&random, nodes - second);
            if (kith_is_candidate(network, a, b)) out->items[out->count++] = kith_link_of(a, b);
        }
        if (!kith_sort_links(out)) return kith_out_of_memory(context.error);
    }
    return KITH_OK;
}

/* The nodes by side and then by degree, and for each node the run of its equals. */
typedef struct {
    const kith_network *network;
    uint64_t *words;
    int32_t *first, *end;
} ladder;

/* An equal of the node, or one up to `slack` places from them on its side. */
static int32_t draw_like(const ladder *nodes, int32_t node, int32_t slack, kith_random *random) {
    const int32_t second = nodes->network->second_side;
    const int32_t low = (int32_t)kith_max(nodes->first[node] - slack, node < second ? 0 : second);
    const int32_t high = (int32_t)kith_min(nodes->end[node] + slack,
                                           node < second ? second : nodes->network->graph.rows);
    return kith_item_of(nodes->words[low + kith_below(random, high - low)]);
}

static void climb(const kith_csr *seen, const ladder *nodes) {
    uint64_t *words = nodes->words;
    for (int32_t a = 0; a < seen->rows; a++)
        words[a] = (uint64_t)(a >= nodes->network->second_side) << 63 |
                   (uint64_t)kith_degree(seen, a) << 32 | (uint32_t)a;
    kith_sort_keyed(seen->rows, words, words + seen->rows);
    for (int32_t first = 0, end = 0; first < seen->rows; first = end) {
        while (end < seen->rows && words[end] >> 32 == words[first] >> 32) end++;
        for (int32_t i = first; i < end; i++) {
            nodes->first[kith_item_of(words[i])] = first;
            nodes->end[kith_item_of(words[i])] = end;
        }
    }
}

kith_status kith_draw_matched(const kith_network *network, const kith_csr *seen,
                              const kith_links *links, uint64_t key, kith_links *out,
                              kith_link_context context) {
    /* The slack widens as draws are refused. Only a nearly complete graph exhausts the tries. */
    enum { MOST_TRIES = 200, TRIES_PER_PLACE = 4 };
    kith_arena *arena = context.arena;
    const ladder nodes = {network, KITH_NEW(arena, uint64_t, 2 * (int64_t)seen->rows),
                          KITH_NEW(arena, int32_t, seen->rows),
                          KITH_NEW(arena, int32_t, seen->rows)};
    *out = (kith_links){links->count, KITH_NEW(arena, kith_link, links->count)};
    if (arena->failed) return kith_out_of_memory(context.error);
    kith_links spare;
    KITH_TRY(kith_draw_unlinked(network, links->count, kith_derive(key, 0), &spare, context));
    climb(seen, &nodes);
    kith_random random = {.key = kith_derive(key, 1)};
    for (int32_t i = 0; i < links->count; i++) {
        out->items[i] = spare.items[i % kith_max(spare.count, 1)];
        for (int32_t tries = 0; tries < MOST_TRIES; tries++) {
            const int32_t slack = tries / TRIES_PER_PLACE;
            const int32_t a = draw_like(&nodes, kith_end(links->items[i], 0), slack, &random);
            const int32_t b = draw_like(&nodes, kith_end(links->items[i], 1), slack, &random);
            if (!kith_is_candidate(network, a, b)) continue;
            out->items[i] = kith_link_of(a, b);
            break;
        }
    }
    return KITH_OK;
}
