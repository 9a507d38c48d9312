#include "eval/homophily.h"

#include <math.h>

#include "eval/performance.h"

kith_homophily kith_measure_homophily(const kith_csr *graph, const kith_examples *known,
                                      int32_t class_count, kith_arena *arena) {
    kith_homophily found = {.alike = {NAN, NAN, NAN}, .chance = NAN};
    int32_t *classes = KITH_NEW(arena, int32_t, graph->rows); /* plus 1 */
    double *ends = KITH_NEW(arena, double, class_count), all = 0, alike = 0;
    if (arena->failed) return found;
    for (int32_t i = 0; i < known->count; i++) classes[known->rows[i]] = known->classes[i] + 1;
    for (int32_t i = 0; i < known->count; i++) {
        const int32_t node = known->rows[i];
        const double before = all;
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++) {
            all += classes[graph->neighbors[link]] > 0;
            alike += classes[graph->neighbors[link]] == classes[node];
        }
        ends[known->classes[i]] += all - before;
        found.nodes += all > before;
    }
    if (all == 0) return found;
    found.links = (int64_t)all / 2;
    found.alike = kith_wilson_interval(alike / all, all / 2);
    found.chance = 0;
    for (int32_t k = 0; k < class_count; k++) found.chance += pow(ends[k] / all, 2);
    return found;
}
