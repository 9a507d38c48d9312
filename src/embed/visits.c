#include "embed/visits.h"

#include <math.h>

#include "graph/panels.h"
#include "kernels/logarithm.h"

/* What a visit counts at each step. The first says little but that a node has this one link. */
static const float STEP_WEIGHTS[] = {0.3f, 1, 1, 1, 1, 1, 1, 1};
enum { STEPS = KITH_COUNT(STEP_WEIGHTS), BLOCK = 1024, ROWS_FOR_THREADS = 4000 };

static double strength_of(const kith_csr *graph, int32_t node) {
    if (!graph->weights) return kith_degree(graph, node);
    double sum = 0;
    for (int64_t at = graph->offsets[node]; at < graph->offsets[node + 1]; at++)
        sum += graph->weights[at];
    return sum;
}

static void fill_steps(const kith_csr *graph, const kith_visits *visits) {
    for (int32_t node = 0; node < graph->rows; node++) {
        const double strength = strength_of(graph, node);
        visits->factors[node] = graph->weights || strength == 0 ? 1 : (float)(1 / strength);
        for (int64_t at = graph->offsets[node]; graph->weights && at < graph->offsets[node + 1];
             at++)
            visits->steps.values[at] = (float)(graph->weights[at] / strength);
    }
}

static kith_sparse_matrix list_members(const kith_csr *graph, kith_regions regions,
                                       kith_arena *scratch, kith_arena *arena) {
    const kith_sparse_matrix places =
        kith_new_sparse(scratch, graph->rows, regions.count, graph->rows);
    double *volumes = KITH_NEW(scratch, double, regions.count), total = 0, counted = 0;
    if (scratch->failed) return (kith_sparse_matrix){0};
    for (int32_t step = 0; step < STEPS; step++) counted += STEP_WEIGHTS[step];
    for (int32_t node = 0; node < graph->rows; node++) {
        const int32_t region = regions.of_nodes[node];
        places.offsets[node + 1] = places.offsets[node] + (region >= 0);
        if (region < 0) continue;
        places.indices[places.offsets[node]] = region;
        const double strength = strength_of(graph, node);
        volumes[region] += strength;
        total += strength;
    }
    for (int64_t at = 0; at < kith_entry_count(&places); at++)
        places.values[at] = (float)fmin(2 * total / volumes[places.indices[at]] / counted, 1e25);
    return kith_transpose_sparse(arena, &places);
}

kith_visits kith_prepare_visits(const kith_csr *graph, kith_regions regions, kith_arena *arena) {
    const int32_t nodes = graph->rows;
    kith_visits visits = {{nodes, nodes, graph->offsets, graph->neighbors,
                           graph->weights ? KITH_NEW(arena, float, graph->offsets[nodes]) : NULL},
                          KITH_NEW(arena, float, nodes),
                          .panel = kith_new_matrix(arena, nodes, KITH_PAD).values,
                          .spare = kith_new_matrix(arena, nodes, KITH_PAD).values};
    kith_arena scratch = {0};
    visits.members = list_members(graph, regions, &scratch, arena);
    arena->failed |= scratch.failed;
    kith_arena_free(&scratch);
    if (!arena->failed) fill_steps(graph, &visits);
    return visits;
}

/* By Horner's rule, from the last step back. */
kith_matrix kith_measure_visits(const kith_visits *visits, int32_t first) {
    const int64_t nodes = visits->steps.rows;
    const int32_t count = (int32_t)kith_min(KITH_PAD, visits->members.rows - first);
    float *sum = visits->panel, *next = visits->spare;
    memset(sum, 0, (size_t)nodes * KITH_PAD * sizeof *sum);
    for (int32_t step = STEPS - 1; step >= 0; step--) {
        for (int32_t c = 0; c < count; c++) {
            const kith_sparse_row members = kith_sparse_row_of(&visits->members, first + c);
            for (int32_t i = 0; i < members.count; i++)
                sum[(int64_t)members.indices[i] * KITH_PAD + c] +=
                    STEP_WEIGHTS[step] * members.values[i];
        }
        kith_spread_panel(&visits->steps, visits->factors, sum, next);
        float *old = sum;
        sum = next;
        next = old;
    }
#pragma omp parallel for if (nodes > ROWS_FOR_THREADS)
    for (int64_t node = 0; node < nodes; node += BLOCK)
        kith_logarithm()->of_one_plus(kith_min(BLOCK, nodes - node) * KITH_PAD,
                                      sum + node * KITH_PAD);
    return (kith_matrix){(int32_t)nodes, count, KITH_PAD, sum};
}

/* rows = near x (rows + their means over one step) + their means over two steps. */
static void mix_two_steps(const kith_visits *visits, float near, const kith_matrix *rows) {
    for (int32_t first = 0; first < rows->columns; first += KITH_PAD) {
        for (int64_t r = 0; r < rows->rows; r++)
            memcpy(visits->panel + r * KITH_PAD, kith_row(rows, r) + first,
                   KITH_PAD * sizeof(float));
        kith_spread_panel(&visits->steps, visits->factors, visits->panel, visits->spare);
        kith_spread_panel(&visits->steps, visits->factors, visits->spare, visits->panel);
        for (int64_t r = 0; r < rows->rows; r++)
            for (int32_t c = 0; c < KITH_PAD; c++)
                kith_row(rows, r)[first + c] =
                    near * (kith_row(rows, r)[first + c] + visits->spare[r * KITH_PAD + c]) +
                    visits->panel[r * KITH_PAD + c];
    }
}

void kith_smooth_rows(const kith_visits *visits, const kith_matrix *rows) {
    mix_two_steps(visits, 1, rows);
}

void kith_step_twice(const kith_visits *visits, const kith_matrix *rows) {
    mix_two_steps(visits, 0, rows);
}
