#include "hyper/evidence.h"

#include <math.h>

#include "base/sort.h"
#include "base/tasks.h"
#include "hyper/tensor.h"

enum { NEAR = 32, FAR = 64, FEW = 24, SWEEPS = 8, BLOCK = 256, PER_PAIR = 4 };
static const int32_t RANKS[KITH_EVIDENCE_TENSORS] = {4, 16, 64};

typedef struct {
    int32_t node;
    float weight;
} step;

/* The heaviest walks of one and of two steps from a node. A step weighs the tuples that its ends
 * share over the root of their degrees, so that a hub passes little on. */
typedef struct kith_surroundings {
    int32_t near_count, far_count;
    step near[NEAR], far[FAR];
} surroundings;

typedef struct {
    float near, far;
} reach;

/* Keeps the heaviest of `count` words, which hold minus a weight and a node. */
static int32_t keep_heaviest(int32_t count, uint64_t *words, int32_t most) {
    if (count > most) kith_sort_keyed(count, words, words + count);
    return (int32_t)kith_min(count, most);
}

static float step_weight(const kith_hypergraph *graph, int32_t from, kith_sparse_row row,
                         int32_t e) {
    return row.values[e] / sqrtf((float)kith_tuple_degree(graph, from) *
                                 (float)kith_tuple_degree(graph, row.indices[e]));
}

static kith_status find_near(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const kith_tuple_evidence *evidence = user;
    const kith_hypergraph *graph = evidence->graph;
    uint64_t *words = scratch;
    for (int32_t i = (int32_t)task * BLOCK; i < kith_min((task + 1) * BLOCK, graph->pairs.rows);
         i++) {
        const kith_sparse_row row = kith_sparse_row_of(&graph->pairs, i);
        surroundings *own = &evidence->surroundings[i];
        for (int32_t e = 0; e < row.count; e++)
            words[e] = kith_keyed(-step_weight(graph, i, row, e), (uint32_t)e);
        own->near_count = keep_heaviest(row.count, words, NEAR);
        for (int32_t n = 0; n < own->near_count; n++) {
            const int32_t e = kith_item_of(words[n]);
            own->near[n] = (step){row.indices[e], step_weight(graph, i, row, e)};
        }
    }
    return KITH_OK;
}

static void find_far_of(const kith_tuple_evidence *evidence, int32_t node, uint64_t *words,
                        float *sums) {
    surroundings *own = &evidence->surroundings[node];
    int32_t count = 0;
    for (const step *first = own->near; first < own->near + own->near_count; first++) {
        const surroundings *next = &evidence->surroundings[first->node];
        for (const step *second = next->near; second < next->near + next->near_count; second++) {
            if (second->node == node) continue;
            if (sums[second->node] == 0) words[count++] = (uint64_t)second->node;
            sums[second->node] += first->weight * second->weight;
        }
    }
    for (int32_t n = 0; n < count; n++) words[n] = kith_keyed(-sums[words[n]], (uint32_t)words[n]);
    own->far_count = keep_heaviest(count, words, FAR);
    for (int32_t n = 0; n < count; n++) {
        const int32_t other = kith_item_of(words[n]);
        if (n < FAR) own->far[n] = (step){other, sums[other]};
        sums[other] = 0;
    }
}

static kith_status find_far(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const kith_tuple_evidence *evidence = user;
    uint64_t *words = scratch;
    for (int64_t i = task * BLOCK; i < kith_min((task + 1) * BLOCK, evidence->graph->pairs.rows);
         i++)
        find_far_of(evidence, (int32_t)i, words, (float *)(words + 2 * NEAR * NEAR));
    return KITH_OK;
}

/* The traits are a count for each column, and then one for each node of the small columns. */
static void fill_traits(kith_tuple_evidence *evidence, kith_arena *arena) {
    const kith_hypergraph *graph = evidence->graph;
    const kith_node_ranges *ranges = &graph->ranges;
    int32_t starts[KITH_MAX_ARITY] = {0}, count = ranges->arity;
    for (int32_t c = 0; c < ranges->arity; c++) {
        if (count - ranges->arity + kith_column_size(ranges, c) > FEW) continue;
        starts[c] = count;
        count += kith_column_size(ranges, c);
    }
    evidence->trait_count = count;
    evidence->traits = KITH_NEW(arena, float, (int64_t)count *kith_node_count(ranges));
    for (int32_t i = 0; i < kith_node_count(ranges) && !arena->failed; i++) {
        float *traits = evidence->traits + (int64_t)i * count;
        for (int32_t c = 0; c < ranges->arity; c++) {
            const kith_sparse_row row = kith_partners(graph, i, c);
            const bool own = c == kith_column_of(ranges, i);
            traits[c] = log1pf((float)(own ? kith_tuple_degree(graph, i) : row.count));
            if (starts[c] && own) traits[starts[c] + i - ranges->first[c]] = 1;
            for (int32_t e = 0; starts[c] && e < row.count; e++)
                traits[starts[c] + row.indices[e] - ranges->first[c]] = log1pf(row.values[e]);
        }
    }
}

kith_status kith_gather_tuple_evidence(const kith_hyper_problem *problem, kith_arena *arena,
                                       kith_tuple_evidence *out, kith_error *error) {
    const int32_t arity = problem->graph->ranges.arity, nodes = problem->graph->pairs.rows;
    *out =
        (kith_tuple_evidence){problem->graph, .surroundings = KITH_NEW(arena, surroundings, nodes)};
    fill_traits(out, arena);
    if (arena->failed) return kith_out_of_memory(error);
    kith_tasks tasks = {kith_pieces(nodes, BLOCK), find_near, out,
                        2 * sizeof(uint64_t) * (size_t)(nodes + NEAR * NEAR)};
    KITH_TRY(kith_run_tasks(&tasks, problem->monitor, error));
    tasks.run = find_far;
    KITH_TRY(kith_run_tasks(&tasks, problem->monitor, error));
    for (int32_t i = 0; i < KITH_EVIDENCE_TENSORS; i++)
        KITH_TRY(kith_decompose_tensor(problem, RANKS[i], SWEEPS, arena, &out->tensors[i], error));
    out->width =
        arity * out->trait_count + arity * (arity - 1) / 2 * PER_PAIR + KITH_EVIDENCE_TENSORS;
    out->scratch_bytes = sizeof(reach) * (size_t)nodes + sizeof(float) * KITH_HYPER_DIMENSIONS;
    return KITH_OK;
}

static void spread(const surroundings *from, float factor, reach *reached) {
    for (int32_t n = 0; n < from->near_count; n++)
        reached[from->near[n].node].near = factor * from->near[n].weight;
    for (int32_t n = 0; n < from->far_count; n++)
        reached[from->far[n].node].far = factor * from->far[n].weight;
}

static reach meet(int32_t count, const step *steps, const reach *reached) {
    reach sum = {0};
    for (int32_t n = 0; n < count; n++) {
        sum.near += steps[n].weight * reached[steps[n].node].near;
        sum.far += steps[n].weight * reached[steps[n].node].far;
    }
    return sum;
}

/* Spreads out small values, and keeps their sign. */
static float stretched(float value) {
    return copysignf(logf(1 + 1e4f * fabsf(value)), value);
}

void kith_describe_tuple(const kith_tuple_evidence *evidence, const int32_t *tuple, float *row,
                         void *scratch) {
    const kith_hypergraph *graph = evidence->graph;
    const int32_t arity = graph->ranges.arity;
    reach *reached = scratch;
    for (int32_t c = 0; c < arity; c++, row += evidence->trait_count)
        memcpy(row, evidence->traits + (int64_t)tuple[c] * evidence->trait_count,
               (size_t)evidence->trait_count * sizeof *row);
    for (int32_t c = 1; c < arity; c++) {
        spread(&evidence->surroundings[tuple[c]], 1, reached);
        for (int32_t d = 0; d < c; d++, row += PER_PAIR) {
            const surroundings *other = &evidence->surroundings[tuple[d]];
            const reach near = meet(other->near_count, other->near, reached);
            const reach far = meet(other->far_count, other->far, reached);
            row[0] = logf(1 + kith_shared_tuples(graph, tuple[c], tuple[d]));
            row[1] = stretched(near.near);
            row[2] = stretched(near.far + far.near);
            row[3] = stretched(far.far);
        }
        spread(&evidence->surroundings[tuple[c]], 0, reached);
    }
    const kith_tuples one = {arity, 1, (int32_t *)tuple};
    for (int32_t i = 0; i < KITH_EVIDENCE_TENSORS; i++) {
        const kith_hyper_model *tensor = &evidence->tensors[i];
        tensor->score(tensor, &one, row + i, reached + graph->pairs.rows);
        row[i] = stretched(row[i]);
    }
}
