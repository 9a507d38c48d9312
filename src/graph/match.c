#include "graph/match.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/random.h"
#include "graph/lookup.h"

/* Surroundings are compared up to this many links away. */
enum { DEPTH = 3 };

typedef struct {
    uint64_t colour;
    int32_t node;
} coloured;

typedef struct {
    const kith_csr *graph;
    const int32_t *kinds;
    uint64_t *colours[DEPTH + 1]; /* a hash of all within that many links of each node */
    int32_t *partners;
    coloured *waiting;
} side;

/* Weisfeiler and Leman's refinement, blind to nodes of no kind. Check arena->failed before use. */
static side colour_nodes(const kith_csr *graph, const int32_t *kinds, kith_arena *arena) {
    side nodes = {.graph = graph,
                  .kinds = kinds,
                  .partners = KITH_NEW(arena, int32_t, graph->rows),
                  .waiting = KITH_NEW(arena, coloured, graph->rows)};
    for (int depth = 0; depth <= DEPTH; depth++)
        nodes.colours[depth] = KITH_NEW(arena, uint64_t, graph->rows);
    if (arena->failed) return nodes;
    for (int32_t node = 0; node < graph->rows; node++) {
        nodes.colours[0][node] = kith_derive(0, (uint64_t)kinds[node]);
        nodes.partners[node] = -1;
    }
    for (int depth = 0; depth < DEPTH; depth++) {
        for (int32_t node = 0; node < graph->rows; node++) {
            uint64_t around = 0;
            for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++)
                if (kinds[graph->neighbors[link]] >= 0)
                    around += nodes.colours[depth][graph->neighbors[link]];
            nodes.colours[depth + 1][node] =
                kith_derive(kith_derive(nodes.colours[depth][node], 0), around);
        }
    }
    return nodes;
}

static int by_colour(const void *left, const void *right) {
    const coloured *a = left, *b = right;
    return a->colour != b->colour ? (a->colour > b->colour ? 1 : -1) : a->node - b->node;
}

static int32_t line_up_unmatched(const side *nodes, int depth) {
    int32_t count = 0;
    for (int32_t node = 0; node < nodes->graph->rows; node++)
        if (nodes->kinds[node] >= 0 && nodes->partners[node] < 0)
            nodes->waiting[count++] = (coloured){nodes->colours[depth][node], node};
    qsort(nodes->waiting, (size_t)count, sizeof *nodes->waiting, by_colour);
    return count;
}

static void match_colours(const side *stored, const side *given, int depth) {
    const coloured *a = stored->waiting, *a_end = a + line_up_unmatched(stored, depth);
    const coloured *b = given->waiting, *b_end = b + line_up_unmatched(given, depth);
    while (a < a_end && b < b_end) {
        if (a->colour == b->colour) {
            stored->partners[a->node] = b->node;
            given->partners[b++->node] = a++->node;
        } else if (a->colour < b->colour) {
            a++;
        } else {
            b++;
        }
    }
}

/* By how many of a matched node's links to other matched ones the stored graph lacks more than it
 * has. */
static int32_t contradictions(const side *stored, const side *given, int32_t node) {
    const kith_csr *known = stored->graph, *graph = given->graph;
    const int32_t partner = given->partners[node];
    int32_t excess = 0;
    for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
        const int32_t other = given->partners[graph->neighbors[link]];
        if (other < 0) continue;
        excess += kith_find_link(known, partner, other) >= 0 ? -1 : 1;
    }
    return excess;
}

kith_status kith_match_nodes(const kith_csr *stored, const int32_t *stored_kinds,
                             const kith_csr *given, const int32_t *given_kinds, int32_t *matches,
                             kith_error *error) {
    kith_arena arena = {0};
    const side known = colour_nodes(stored, stored_kinds, &arena);
    const side others = colour_nodes(given, given_kinds, &arena);
    if (arena.failed) {
        kith_arena_free(&arena);
        return kith_out_of_memory(error);
    }
    for (int depth = DEPTH; depth >= 0; depth--) match_colours(&known, &others, depth);

    /* A false match casts doubt on its neighbours too, so the plainest go first, and of two that
     * contradict each other the later. */
    for (int32_t least = 2; least >= 1; least--)
        for (int32_t node = given->rows - 1; node >= 0; node--)
            if (others.partners[node] >= 0 && contradictions(&known, &others, node) >= least)
                others.partners[node] = -1;
    for (int32_t node = 0; node < given->rows; node++) matches[node] = others.partners[node];
    kith_arena_free(&arena);
    return KITH_OK;
}
