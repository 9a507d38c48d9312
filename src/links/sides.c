#include "links/sides.h"

/* In a graph of one kind, each cycle is odd about half of the time. */
enum { FEWEST_CYCLES = 16 };

int32_t kith_mark_columns(const kith_pairs *lines, uint8_t *columns) {
    int32_t shared = 0;
    for (int64_t i = 0; i < 2 * lines->count; i++) {
        if (lines->from[i / 2] == lines->to[i / 2]) continue;
        uint8_t *marks = &columns[i % 2 ? lines->to[i / 2] : lines->from[i / 2]];
        const uint8_t own = i % 2 ? KITH_IN_SECOND : KITH_IN_FIRST;
        shared += *marks == (own ^ KITH_IN_BOTH);
        *marks |= own;
    }
    return shared;
}

bool kith_find_sides(const kith_csr *graph, const kith_pairs *lines, uint8_t *columns,
                     kith_arena *arena) {
    uint8_t *sides = KITH_NEW(arena, uint8_t, graph->rows);
    int32_t *queue = KITH_NEW(arena, int32_t, graph->rows);
    int32_t *roots = KITH_NEW(arena, int32_t, graph->rows);
    int64_t *votes = KITH_NEW(arena, int64_t, graph->rows);
    if (arena->failed) return false;
    int64_t cycles = graph->offsets[graph->rows] / 2 - graph->rows;
    for (int32_t root = 0, head = 0, tail = 0; root < graph->rows; root++) {
        if (sides[root]) continue;
        cycles++;
        sides[queue[tail++] = root] = KITH_IN_FIRST;
        for (; head < tail; head++) {
            const int32_t a = queue[head];
            roots[a] = root;
            for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++) {
                const int32_t b = graph->neighbors[at];
                if (sides[b] == sides[a]) return false;
                if (!sides[b]) sides[queue[tail++] = b] = sides[a] ^ KITH_IN_BOTH;
            }
        }
    }
    if (cycles < FEWEST_CYCLES) return false;
    for (int64_t i = 0; i < lines->count; i++)
        votes[roots[lines->from[i]]] += sides[lines->from[i]] == KITH_IN_FIRST ? 1 : -1;
    for (int32_t a = 0; a < graph->rows; a++)
        columns[a] = votes[roots[a]] < 0 ? sides[a] ^ KITH_IN_BOTH : sides[a];
    return true;
}

/* Each side keeps its order, and a node's neighbours are of one side, so they stay sorted. */
kith_network kith_arrange_network(const kith_csr *graph, const uint8_t *sides, int32_t *numbers,
                                  kith_arena *arena) {
    int32_t *order = KITH_NEW(arena, int32_t, graph->rows), count = 0, second = 0;
    if (!order) return (kith_network){0};
    for (int32_t a = 0; a < graph->rows; a++) numbers[a] = -1;
    for (int32_t side = KITH_IN_FIRST; side <= (sides ? KITH_IN_SECOND : KITH_IN_FIRST); side++) {
        second = count;
        for (int32_t a = 0; a < graph->rows; a++)
            if (kith_degree(graph, a) > 0 && (!sides || sides[a] == side))
                order[numbers[a] = count++] = a;
    }
    const kith_csr picked = kith_pick_links(arena, graph, order, count);
    for (int64_t at = 0; !arena->failed && at < picked.offsets[count]; at++)
        picked.neighbors[at] = numbers[picked.neighbors[at]];
    return (kith_network){picked, second};
}
