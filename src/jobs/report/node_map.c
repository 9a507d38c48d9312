#include "jobs/report/node_map.h"

#include <math.h>

#include "base/random.h"
#include "graph/tsne.h"
#include "kernels/dense.h"
#include "kernels/principal.h"

enum { MOST_DOTS = 1000 };

/* A random sample, of which half has a colour if that many do. The grey ones come first, and so are
 * drawn below. Returns its size; *drawable counts the nodes that it was drawn from. */
static int32_t choose_nodes(const kith_run *run, const kith_matrix *vectors,
                            const kith_node_colours *colours, int32_t *order, int32_t *chosen,
                            int32_t *drawable) {
    int32_t available[2] = {0};
    for (int32_t node = 0; node < vectors->rows; node++) {
        const float *row = kith_row(vectors, node);
        if (kith_dense()->dot(vectors->columns, row, row) == 0) continue;
        order[(*drawable)++] = node;
        available[colours->of_nodes[node] >= 0]++;
    }
    kith_shuffle(&(kith_random){kith_derive_named((uint64_t)run->options->seed, "map")}, order,
                 *drawable);
    const int64_t count = kith_min(MOST_DOTS, *drawable);
    const int64_t coloured =
        kith_min(available[1],
                 kith_max(count / 2, kith_pieces(count * available[1], kith_max(*drawable, 1))));
    int64_t next[2] = {0, count - coloured};
    const int64_t end[2] = {count - coloured, count};
    for (int32_t i = 0; i < *drawable; i++) {
        const int part = colours->of_nodes[order[i]] >= 0;
        if (next[part] < end[part]) chosen[next[part]++] = order[i];
    }
    return (int32_t)count;
}

static void colour_dots(const kith_node_colours *colours, const int32_t *chosen, double *values,
                        kith_map *map) {
    map->values = values;
    map->kind_count = colours->kind_count;
    memcpy((void *)map->kinds, (const void *)colours->kinds, sizeof map->kinds);
    map->scale = (kith_colour_scale){"Links of the node, as a power of 2", 2};
    for (int32_t i = 0; i < map->layout->count; i++) {
        const int32_t value = colours->of_nodes[chosen[i]];
        values[i] = colours->kind_count ? value : log2(fmax(value, 1));
        map->scale.limit = fmax(map->scale.limit, 2 * ceil(values[i] / 2));
    }
}

kith_status kith_map_nodes(kith_run *run, const kith_matrix *vectors,
                           const kith_node_colours *colours, kith_node_map *out) {
    kith_arena *arena = &run->arena;
    int32_t *order = KITH_NEW(arena, int32_t, vectors->rows), drawable = 0;
    int32_t *chosen = KITH_NEW(arena, int32_t, MOST_DOTS);
    double *values = KITH_NEW(arena, double, MOST_DOTS);
    double(*places)[2] = kith_arena_allocate(arena, MOST_DOTS, sizeof *places);
    kith_group_layout *layout = KITH_NEW(arena, kith_group_layout, 1);
    kith_map *map = KITH_NEW(arena, kith_map, 1);
    if (arena->failed) return kith_out_of_memory(run->error);
    *out = (kith_node_map){{"map.svg"}};
    const int32_t count = choose_nodes(run, vectors, colours, order, chosen, &drawable);
    if (count < 2) return KITH_OK;

    const kith_matrix rows = kith_pick_rows(arena, vectors, chosen, count);
    const char *subtitle =
        count < drawable ? kith_arena_format(arena, "A random %d of %d nodes", count, drawable)
                         : kith_arena_format(arena, "%d nodes", count);
    if (arena->failed) return kith_out_of_memory(run->error);
    kith_set_lengths(&rows, 1);
    const kith_monitor silent = kith_silenced(run->monitor);
    KITH_TRY(kith_tsne(&rows, places, &silent, run->error));
    *layout = (kith_group_layout){count, .places = places};
    *map = (kith_map){"Map of the embedding", subtitle, .layout = layout};
    colour_dots(colours, chosen, values, map);
    out->picture.map = map;
    out->caption = "Each dot is a node, placed by t-SNE beside those whose vectors point most "
                   "nearly its way. The axes, and the gaps between groups, mean nothing.";
    return KITH_OK;
}
