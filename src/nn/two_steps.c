#include "nn/two_steps.h"

enum { MOST_LINKS = 1 << 28 };

typedef struct {
    int32_t *seen_by; /* for each member: the last row that reached it, counted from 1 */
    int32_t *listed;  /* NULL while counting */
    int64_t count;
    const int32_t *twins; /* NULL, or the member that each row is, and so does not reach */
    const int32_t *place; /* NULL, or -1 for the rows that need no links */
} walk;

static void reach_neighbors(walk *self, const kith_csr *graph, int32_t from, int32_t mark) {
    for (int64_t link = graph->offsets[from]; link < graph->offsets[from + 1]; link++) {
        const int32_t member = graph->neighbors[link];
        if (self->listed) self->listed[self->count] = member;
        self->count += self->seen_by[member] != mark;
        self->seen_by[member] = mark;
    }
}

static void walk_rows(walk *self, const kith_csr *first, const kith_csr *graph, int64_t *offsets) {
    for (int32_t row = 0; row < first->rows && self->count <= MOST_LINKS; row++) {
        offsets[row + 1] = self->count;
        if (self->place && self->place[row] < 0) continue;
        if (first == graph || self->twins)
            self->seen_by[self->twins ? self->twins[row] : row] = row + 1;
        reach_neighbors(self, first, row, row + 1);
        for (int64_t link = first->offsets[row]; link < first->offsets[row + 1]; link++)
            reach_neighbors(self, graph, first->neighbors[link], row + 1);
        offsets[row + 1] = self->count;
    }
}

/* A step along `first`, and maybe another along `graph`. The neighbours come in no order. */
static kith_csr two_steps(kith_arena *arena, const kith_csr *first, const kith_csr *graph,
                          const int32_t *twins, const int32_t *place) {
    kith_csr result = {first->rows, KITH_NEW(arena, int64_t, first->rows + 1)};
    walk counting = {
        .seen_by = KITH_NEW(arena, int32_t, graph->rows), .twins = twins, .place = place};
    if (arena->failed) return result;
    walk_rows(&counting, first, graph, result.offsets);
    arena->failed = counting.count > MOST_LINKS;
    if (arena->failed) return result;
    result.neighbors = KITH_NEW(arena, int32_t, counting.count + 1); /* a repeat is written too */
    walk listing = {KITH_NEW(arena, int32_t, graph->rows), result.neighbors, .twins = twins,
                    .place = place};
    if (!arena->failed) walk_rows(&listing, first, graph, result.offsets);
    return result;
}

const kith_links *kith_two_step_links(kith_tape *tape) {
    const kith_population *population = &tape->view.population;
    if (!population->graph) return kith_tape_links(tape);
    kith_arena temporary = {0};
    const kith_csr members =
        two_steps(&temporary, population->graph, population->graph, NULL, tape->view.place);
    kith_csr guests = {0};
    if (population->guest_links)
        guests = two_steps(&temporary, population->guest_links, population->graph,
                           population->twins, NULL);
    kith_links *links = KITH_NEW(&tape->arena, kith_links, 1);
    tape->arena.failed |= temporary.failed;
    if (!tape->arena.failed)
        *links =
            kith_make_links(&tape->arena, &tape->view, &members,
                            population->guest_links ? &guests : NULL, kith_runs_backward(tape));
    kith_arena_free(&temporary);
    return tape->arena.failed ? NULL : links;
}
