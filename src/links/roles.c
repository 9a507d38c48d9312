#include "links/roles.h"

#include <math.h>

#include "base/error.h"
#include "base/random.h"
#include "graph/lookup.h"

enum { MOST_PATHS = 100000, PATHS_PER_LINE = 4, FEWEST_LOOPS = 3 };

/* For each column, the ids that stand beside each of its own. */
typedef struct {
    kith_csr beside[2];
} columns;

static bool has_line(const columns *list, int32_t first, int32_t second) {
    return kith_find_link(&list->beside[0], first, second) >= 0;
}

/* How many paths of three links have their ends linked, and how many would by chance. */
typedef struct {
    double paths, closed, expected;
} closure;

/* An id beside this one, or -1. */
static int32_t step(const kith_csr *beside, int32_t id, kith_random *random) {
    const int32_t degree = kith_degree(beside, id);
    return degree ? beside->neighbors[beside->offsets[id] + kith_below(random, degree)] : -1;
}

static bool are_linked(const columns *list, int32_t a, int32_t b) {
    return has_line(list, a, b) || has_line(list, b, a);
}

/* A path goes along a line, back to a fellow of its start, and on from where that stands in
 * `column`. Chance is its start against the end of the path before, which is as popular. */
static closure close_paths(const columns *list, const kith_pairs *lines, int32_t column) {
    kith_random random = {0};
    closure sum = {0};
    int32_t other_end = -1;
    for (int64_t left = kith_min(MOST_PATHS, PATHS_PER_LINE * lines->count); left > 0; left--) {
        const int32_t line = kith_below(&random, (int32_t)lines->count);
        const int32_t start = lines->from[line], middle = lines->to[line];
        const int32_t fellow = step(&list->beside[1], middle, &random);
        const int32_t end = step(&list->beside[column], fellow, &random);
        if (fellow == start || end < 0 || end == middle) continue;
        sum.paths++;
        sum.closed += are_linked(list, start, end);
        sum.expected += other_end >= 0 && are_linked(list, start, other_end);
        other_end = end;
    }
    return sum;
}

/* The ratio of the closed paths to chance, moved by so many standard errors. */
static double lift(closure paths, double errors) {
    const double closed = paths.closed + 1, expected = paths.expected + 1;
    return closed / expected * exp(errors * sqrt(1 / closed + 1 / expected));
}

/* Paths that change columns at an id have, for sure, under a third of the others' excess. */
static bool are_unrelated(closure staying, closure changing) {
    const double within = lift(staying, -2) - 1, across = lift(changing, 2) - 1;
    return within > 0.1 && fabs(across) < within / 3;
}

/* Whether more of some pairs are lines than, for sure, of those that close a path. However two
 * kinds are numbered, the numbers do not pick out likelier pairs than shared links do. */
static bool beats_closure(double found, double pairs, closure staying) {
    const double most = pairs * (staying.closed + 1) / (staying.paths + 1);
    return found > most + 4 * sqrt(2 * most + 1);
}

static bool meet_by_chance(const columns *list, closure staying) {
    const kith_csr *first = &list->beside[0];
    const double lines = (double)first->offsets[first->rows];
    double loops = 0, expected = 0, reversed = 0;
    for (int32_t id = 0; id < first->rows; id++) {
        loops += has_line(list, id, id);
        expected += (double)kith_degree(first, id) * kith_degree(&list->beside[1], id) / lines;
    }
    if (loops < fmax(FEWEST_LOOPS, expected / 2) || loops > 20 * expected) return false;
    for (int32_t id = 0; id < first->rows; id++)
        for (int64_t at = first->offsets[id]; at < first->offsets[id + 1]; at++)
            reversed += has_line(list, first->neighbors[at], id);
    return reversed > loops && reversed < 0.9 * lines &&
           !beats_closure(reversed - loops, lines, staying) &&
           !beats_closure(loops, first->rows, staying);
}

kith_status kith_compare_roles(int32_t ids, const kith_pairs *lines, kith_roles *out,
                               kith_error *error) {
    const kith_pairs ways[] = {{lines->count, lines->from, lines->to},
                               {lines->count, lines->to, lines->from}};
    kith_arena arena = {0};
    columns list;
    kith_status status = KITH_OK;
    for (int32_t c = 0; c < 2 && status == KITH_OK; c++)
        status = kith_links_from_pairs(ids, ids, &ways[c], &arena, &list.beside[c], error);
    if (status == KITH_OK) {
        const closure staying = close_paths(&list, lines, 0);
        *out = (kith_roles){meet_by_chance(&list, staying),
                            are_unrelated(staying, close_paths(&list, lines, 1))};
    }
    kith_arena_free(&arena);
    return status;
}
