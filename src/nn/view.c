#include "nn/view.h"

#include <math.h>

typedef struct {
    int32_t count;
    const int32_t *members;
    const float *weights;
} neighborhood;

static neighborhood neighbors_at(const kith_view *view, const kith_csr *graph,
                                 const kith_csr *guest_links, int32_t place) {
    const bool guest = place < view->guests;
    const kith_csr *table = guest ? guest_links : graph;
    if (!table) return (neighborhood){0};
    const int32_t row = guest ? place : view->member[place];
    const int64_t first = table->offsets[row];
    return (neighborhood){kith_degree(table, row), table->neighbors + first,
                          table->weights ? table->weights + first : NULL};
}

static kith_view unplaced_view(kith_arena *arena, const kith_population *population) {
    const int32_t members = population->features->rows;
    const int32_t guests = population->guests ? population->guests->rows : 0;
    const kith_view view = {.population = *population,
                            .rows = guests + members,
                            .guests = guests,
                            .member = KITH_NEW(arena, int32_t, guests + members),
                            .place = KITH_NEW(arena, int32_t, members)};
    if (arena->failed) return view;
    for (int32_t guest = 0; guest < guests; guest++) view.member[guest] = -1;
    for (int32_t row = 0; row < members; row++) view.place[row] = -1;
    return view;
}

static void visit(kith_view *view, int32_t row, int32_t *placed) {
    if (view->place[row] >= 0) return;
    view->place[row] = *placed;
    view->member[(*placed)++] = row;
}

kith_view kith_view_in_order(kith_arena *arena, const kith_population *population) {
    kith_view view = unplaced_view(arena, population);
    view.targets = population->guests ? view.guests : view.rows;
    for (int32_t row = 0, placed = view.guests; !arena->failed && placed < view.rows; row++)
        visit(&view, row, &placed);
    return view;
}

/* Breadth first from the targets, and then from each row that they do not reach. As a side effect
 * neighbours end up near each other in memory. */
kith_view kith_view_from_targets(kith_arena *arena, const kith_population *population,
                                 const int32_t *members, int32_t count) {
    kith_view view = unplaced_view(arena, population);
    if (arena->failed) return view;
    view.targets = view.guests + count;
    int32_t placed = view.guests, unreached = 0;
    for (int32_t i = 0; i < count; i++) visit(&view, members[i], &placed);
    for (int32_t next = 0; next < view.rows; next++) {
        while (next == placed) visit(&view, unreached++, &placed);
        const neighborhood near =
            neighbors_at(&view, population->graph, population->guest_links, next);
        for (int32_t i = 0; i < near.count; i++) visit(&view, near.members[i], &placed);
    }
    return view;
}

kith_view kith_view_around_guests(kith_arena *arena, const kith_population *population,
                                  int32_t hops, int32_t most_rows, int32_t *places) {
    const int32_t guests = population->guests->rows;
    int32_t *members = KITH_NEW(arena, int32_t, kith_max(guests, most_rows));
    kith_view view = {*population, guests, guests, guests, members, places};
    if (!members) return view;
    for (int32_t guest = 0; guest < guests; guest++) members[guest] = -1;
    for (int32_t hop = 0, next = 0; hop < hops; hop++)
        for (const int32_t end = view.rows; next < end; next++) {
            const neighborhood near =
                neighbors_at(&view, population->graph, population->guest_links, next);
            for (int32_t i = 0; i < near.count && view.rows < most_rows; i++)
                visit(&view, near.members[i], &view.rows);
        }
    return view;
}

kith_link_block kith_links_by_source(kith_arena *arena, const kith_links *links, int32_t rows,
                                     int32_t sources) {
    const int64_t count = links->offsets[rows];
    int64_t *offsets = KITH_NEW(arena, int64_t, sources + 2); /* one on while they are cursors */
    int32_t *readers = KITH_NEW(arena, int32_t, count + KITH_LINKS_AHEAD);
    int32_t *numbers = KITH_NEW(arena, int32_t, count);
    if (arena->failed) return (kith_link_block){0};
    for (int64_t link = 0; link < count; link++) offsets[links->sources[link] + 2]++;
    for (int32_t source = 0; source < sources; source++) offsets[source + 2] += offsets[source + 1];
    for (int32_t row = 0; row < rows; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const int64_t slot = offsets[links->sources[link] + 1]++;
            readers[slot] = row;
            numbers[slot] = (int32_t)link;
        }
    return (kith_link_block){sources, offsets, readers, numbers};
}

static void list_readers(kith_arena *arena, kith_links *links, int32_t rows) {
    const int64_t count = links->offsets[rows];
    links->reader_weights = KITH_NEW(arena, float, count);
    links->readers = kith_links_by_source(arena, links, rows, rows);
    for (int64_t slot = 0; !arena->failed && slot < count; slot++)
        links->reader_weights[slot] = links->weights[links->readers.numbers[slot]];
}

kith_links kith_make_links(kith_arena *arena, const kith_view *view, const kith_csr *graph,
                           const kith_csr *guest_links, bool with_readers) {
    const int32_t rows = view->rows;
    int64_t count = rows;
    for (int32_t row = 0; row < rows; row++)
        count += neighbors_at(view, graph, guest_links, row).count;
    if (count > INT32_MAX) { /* over 30 GB of links */
        arena->failed = true;
        return (kith_links){0};
    }
    kith_links links = {.offsets = KITH_NEW(arena, int64_t, rows + 1),
                        .sources = KITH_NEW(arena, int32_t, count + KITH_LINKS_AHEAD),
                        .weights = KITH_NEW(arena, float, count),
                        .reach = KITH_NEW(arena, int32_t, rows + 1)};
    double *scale = KITH_NEW(arena, double, rows);
    if (arena->failed) return links;

    int64_t link = 0;
    for (int32_t row = 0; row < rows; row++) {
        const neighborhood near = neighbors_at(view, graph, guest_links, row);
        double degree = 0;
        links.reach[row + 1] = links.reach[row];
        for (int32_t i = -1; i < near.count; i++) {
            const int32_t source = i < 0 ? row : view->place[near.members[i]];
            const float weight = i < 0 || !near.weights ? 1 : near.weights[i];
            degree += weight;
            if (source < 0) continue;
            links.sources[link] = source;
            links.weights[link++] = weight;
            links.reach[row + 1] = (int32_t)kith_max(links.reach[row + 1], source + 1);
        }
        links.offsets[row + 1] = link;
        scale[row] = 1 / sqrt(degree);
    }
    for (int32_t row = 0; row < rows; row++)
        for (link = links.offsets[row]; link < links.offsets[row + 1]; link++)
            links.weights[link] =
                (float)(links.weights[link] * scale[row] * scale[links.sources[link]]);
    if (with_readers) list_readers(arena, &links, rows);
    return links;
}
