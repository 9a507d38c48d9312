#include <math.h>

#include "base/sort.h"
#include "base/tasks.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "links/search.h"

enum { ROWS = 96, COLUMNS = 256 };
/* Allows for rounding in the bound that two lengths set on a product. */
static const float SLACK = 1.001f;

/* The longest vectors of one side, longest first. */
typedef struct {
    int32_t count, *nodes;
    float *lengths; /* count + 1: the last is that of the longest left out, or 0 */
} rank;

typedef struct {
    const kith_network *network;
    rank sides[2];
    kith_matrix left, right; /* the first side's rows, and the second's columns */
    kith_best *best;
} search;

static rank rank_nodes(const kith_matrix *vectors, int32_t first, int32_t end, int32_t most,
                       kith_arena *arena) {
    const int32_t nodes = end - first, count = (int32_t)kith_min(nodes, most);
    const rank out = {count, KITH_NEW(arena, int32_t, count), KITH_NEW(arena, float, count + 1)};
    uint64_t *words = KITH_NEW(arena, uint64_t, 2 * (int64_t)nodes);
    float *lengths = KITH_NEW(arena, float, nodes);
    if (arena->failed) return out;
    for (int32_t i = 0; i < nodes; i++) {
        const float *row = kith_row(vectors, first + i);
        lengths[i] = SLACK * sqrtf(kith_dense()->dot(vectors->columns, row, row));
        words[i] = kith_keyed(-lengths[i], (uint32_t)i);
    }
    kith_sort_keyed(nodes, words, words + nodes);
    for (int32_t i = 0; i < count; i++) out.nodes[i] = first + kith_item_of(words[i]);
    for (int32_t i = 0; i < kith_min(count + 1, nodes); i++)
        out.lengths[i] = lengths[kith_item_of(words[i])];
    return out;
}

static void offer_row(const search *job, int32_t row, int32_t first, const float *scores) {
    const int32_t a = job->sides[0].nodes[row];
    const int32_t end = (int32_t)kith_min(first + COLUMNS, job->sides[1].count);
    const float least = job->best->least;
    for (int32_t c = job->network->second_side ? first : (int32_t)kith_max(first, row + 1); c < end;
         c++) {
        const int32_t b = job->sides[1].nodes[c];
        if (scores[c - first] >= least && !kith_is_linked(&job->network->graph, a, b))
            kith_offer_link(job->best, kith_link_of(a, b), scores[c - first]);
    }
}

static kith_status search_rows(void *user, int64_t block, void *scratch, kith_error *error) {
    (void)error;
    const search *job = user;
    const int32_t row = (int32_t)block * ROWS, rows = (int32_t)kith_min(ROWS, job->left.rows - row);
    float *scores = scratch;
    for (int32_t first = job->network->second_side ? 0 : row; first < job->right.columns;
         first += COLUMNS) {
        if (job->sides[0].lengths[row] * job->sides[1].lengths[first] < job->best->least) break;
        kith_dense()->multiply(
            &(kith_product){rows, (int32_t)kith_min(COLUMNS, job->right.stride - first),
                            job->left.columns, kith_row(&job->left, row), job->left.stride, 1,
                            job->right.values + first, job->right.stride, scores, COLUMNS});
        for (int32_t r = 0; r < rows; r++) offer_row(job, row + r, first, scores + r * COLUMNS);
    }
    return KITH_OK;
}

static kith_status run(search *job, const kith_factors *factors, int32_t most_nodes,
                       kith_link_context context) {
    const int32_t second = job->network->second_side;
    const kith_matrix *vectors = &factors->vectors;
    kith_arena *arena = context.arena;
    rank *sides = job->sides;
    sides[1] = rank_nodes(vectors, second, vectors->rows, most_nodes, arena);
    sides[0] = second ? rank_nodes(vectors, 0, second, most_nodes, arena) : sides[1];
    if (arena->failed) return kith_out_of_memory(context.error);
    job->left = kith_pick_rows(arena, vectors, sides[0].nodes, sides[0].count);
    job->right = kith_pick_rows(arena, vectors, sides[1].nodes, sides[1].count);
    if (!arena->failed) job->right = kith_transposed(arena, &job->right);
    if (arena->failed) return kith_out_of_memory(context.error);
    for (int32_t c = 0; c < vectors->columns; c++)
        kith_scale(job->right.columns, factors->signs[c], kith_row(&job->right, c));
    const kith_tasks tasks = {kith_pieces(sides[0].count, ROWS), search_rows, job,
                              sizeof(float) * ROWS * COLUMNS, "searching"};
    KITH_TRY(kith_run_tasks(&tasks, context.monitor, context.error));
    kith_trim_best(job->best);
    const float beyond = fmaxf(sides[0].lengths[0] * sides[1].lengths[sides[1].count],
                               sides[1].lengths[0] * sides[0].lengths[sides[0].count]);
    job->best->exact = beyond < job->best->least ||
                       sides[1].count + (second ? sides[0].count : 0) == vectors->rows;
    return KITH_OK;
}

kith_status kith_search_products(const kith_network *network, const kith_factors *factors,
                                 int32_t most_nodes, kith_best *best, kith_link_context context) {
    kith_arena scratch = {0};
    context.arena = &scratch;
    search job = {network, .best = best};
    const kith_status status = run(&job, factors, most_nodes, context);
    kith_arena_free(&scratch);
    return status;
}
