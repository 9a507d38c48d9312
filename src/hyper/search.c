/* The tuples that could exist are as many as the product of the columns' sizes. Past a budget, the
 * search scores a shortlist of tuples that differ from a known one in one member, and then climbs:
 * it opens each place of the best so far to every node. */
#include "hyper/search.h"

#include "base/random.h"
#include "base/sort.h"

enum { SMALLEST_BUDGET = 200000, PER_WANTED = 10, CLIMBS = 4 };

typedef struct {
    const kith_tuple_search *search;
    kith_tuple_set tried;
    int32_t limit, scored;
    float *scores;
    uint64_t *order; /* of the scored ones, best first; as much again to sort in */
} candidates;

static bool is_new(const kith_tuple_search *search, const int32_t *tuple) {
    const kith_tuple_set *known = &search->graph->known;
    return kith_find_tuple(known, tuple) < 0 &&
           !kith_is_known_reversed(&search->twins, known, tuple) &&
           (search->twins.may_meet || !kith_meets_itself(&search->twins, tuple));
}

static void offer(candidates *pool, const int32_t *tuple) {
    if (pool->tried.list.count < pool->limit && is_new(pool->search, tuple))
        kith_add_tuple(&pool->tried, tuple);
}

static void offer_all(candidates *pool, const int32_t *pattern) {
    const kith_node_ranges *ranges = &pool->search->graph->ranges;
    int32_t tuple[KITH_MAX_ARITY] = {0};
    for (int32_t c = 0; c < ranges->arity; c++)
        tuple[c] = pattern[c] == KITH_OPEN ? ranges->first[c] : pattern[c];
    for (int32_t c = 0; c >= 0 && pool->tried.list.count < pool->limit;) {
        offer(pool, tuple);
        for (c = ranges->arity - 1; c >= 0; c--) {
            if (pattern[c] != KITH_OPEN) continue;
            if (++tuple[c] < ranges->first[c + 1]) break;
            tuple[c] = ranges->first[c];
        }
    }
}

static int32_t random_tuple_of(const kith_hypergraph *graph, int32_t node, kith_random *random) {
    const int64_t first = graph->incidence.offsets[node];
    return graph->incidence.indices[first + kith_below(random, kith_tuple_degree(graph, node))];
}

/* Takes a known tuple, and replaces a member by that of another tuple which shares one with it. So
 * nodes turn up as often as they meet the rest. */
static void offer_neighbours(candidates *pool) {
    const kith_hypergraph *graph = pool->search->graph;
    const kith_tuples *known = &graph->known.list;
    const int32_t *pattern = pool->search->pattern, arity = known->arity;
    int32_t anchor = KITH_OPEN;
    for (int32_t c = 0; c < arity; c++)
        if (pattern[c] != KITH_OPEN && kith_tuple_degree(graph, pattern[c])) anchor = pattern[c];
    kith_random random = {0};
    for (int64_t tries = 0;
         tries < 4 * (int64_t)pool->limit && pool->tried.list.count < pool->limit; tries++) {
        const int32_t *start =
            kith_tuple(known, anchor == KITH_OPEN ? kith_below(&random, known->count)
                                                  : random_tuple_of(graph, anchor, &random));
        const int32_t changed = kith_below(&random, arity);
        const int32_t shared = start[(changed + 1 + kith_below(&random, arity - 1)) % arity];
        int32_t tuple[KITH_MAX_ARITY];
        kith_copy_tuple(arity, start, tuple);
        tuple[changed] = kith_tuple(known, random_tuple_of(graph, shared, &random))[changed];
        for (int32_t c = 0; c < arity; c++)
            if (pattern[c] != KITH_OPEN) tuple[c] = pattern[c];
        offer(pool, tuple);
    }
}

/* Ties go to the one that was offered first. */
static kith_status rank(candidates *pool, kith_error *error) {
    const kith_tuples *all = &pool->tried.list;
    const kith_tuples fresh = {all->arity, all->count - pool->scored,
                               kith_tuple(all, pool->scored)};
    KITH_TRY(kith_score_tuples(pool->search->model, &fresh, pool->scores + pool->scored,
                               pool->search->monitor, error));
    for (; pool->scored < all->count; pool->scored++)
        pool->order[pool->scored] = kith_keyed(-pool->scores[pool->scored], (uint32_t)pool->scored);
    kith_sort_keyed(all->count, pool->order, pool->order + all->count);
    return KITH_OK;
}

/* `opened` holds the patterns that have been filled in every way. */
static void climb(candidates *pool, kith_tuple_set *opened, int32_t most_opened) {
    const int32_t arity = pool->tried.list.arity;
    for (int32_t i = 0; i < pool->scored && pool->tried.list.count < pool->limit; i++)
        for (int32_t c = 0; c < arity && opened->list.count < most_opened; c++) {
            int32_t *pattern =
                kith_tuple(&opened->list, opened->list.count); /* the next free one */
            kith_copy_tuple(arity, kith_tuple(&pool->tried.list, kith_item_of(pool->order[i])),
                            pattern);
            pattern[c] = KITH_OPEN;
            if (pool->search->pattern[c] == KITH_OPEN && kith_add_tuple(opened, pattern))
                offer_all(pool, pattern);
        }
}

static kith_status shortlist(candidates *pool, kith_arena *scratch, kith_error *error) {
    const int32_t budget = pool->limit;
    kith_tuple_set opened = kith_new_tuple_set(scratch, pool->tried.list.arity, budget);
    if (scratch->failed) return kith_out_of_memory(error);
    pool->limit = budget / 2;
    offer_neighbours(pool);
    if (pool->tried.list.count == 0) offer_all(pool, pool->search->pattern);
    for (int32_t left = CLIMBS; left > 0; left--) {
        KITH_TRY(rank(pool, error));
        pool->limit = pool->scored + (budget - pool->scored) / left;
        climb(pool, &opened, budget);
    }
    return KITH_OK;
}

static kith_status find(const kith_tuple_search *search, kith_arena *arena, kith_arena *scratch,
                        kith_found_tuples *out, kith_error *error) {
    const kith_node_ranges *ranges = &search->graph->ranges;
    double possible = 1;
    int32_t open = 0;
    for (int32_t c = 0; c < ranges->arity; c++) {
        open += search->pattern[c] == KITH_OPEN;
        if (search->pattern[c] == KITH_OPEN) possible *= kith_column_size(ranges, c);
    }
    const int32_t budget = (int32_t)kith_max(SMALLEST_BUDGET, PER_WANTED * (int64_t)search->wanted);
    out->shortlisted = open > 1 && possible > budget;
    const int32_t room = out->shortlisted ? budget : (int32_t)possible;
    candidates pool = {search, kith_new_tuple_set(scratch, ranges->arity, room), room,
                       .scores = KITH_NEW(scratch, float, room),
                       .order = KITH_NEW(scratch, uint64_t, 2 * (int64_t)room)};
    if (scratch->failed) return kith_out_of_memory(error);
    if (out->shortlisted)
        KITH_TRY(shortlist(&pool, scratch, error));
    else
        offer_all(&pool, search->pattern);
    KITH_TRY(rank(&pool, error));

    const int32_t count = (int32_t)kith_min(search->wanted, pool.scored);
    out->tuples = kith_new_tuples(arena, ranges->arity, count);
    out->scores = KITH_NEW(arena, float, count);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t i = 0; i < count; i++) {
        out->scores[i] = pool.scores[kith_item_of(pool.order[i])];
        kith_push_tuple(&out->tuples, kith_tuple(&pool.tried.list, kith_item_of(pool.order[i])));
    }
    return KITH_OK;
}

kith_status kith_search_tuples(const kith_tuple_search *search, kith_arena *arena,
                               kith_found_tuples *out, kith_error *error) {
    kith_arena scratch = {0};
    const kith_status status = find(search, arena, &scratch, out, error);
    kith_arena_free(&scratch);
    return status;
}
