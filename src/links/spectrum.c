/* The eigenvalues of two sides come in pairs of opposite sign, of which one is enough. Their
 * squares are those of a step across and back, so only the smaller side is solved for. */
#include "links/spectrum.h"

#include <math.h>

#include "graph/eigen.h"
#include "graph/panels.h"
#include "kernels/algebra.h"
#include "kernels/dense.h"
#include "kernels/principal.h"

/* Added to each degree, so that small components do not take the leading eigenvectors. */
static const float REGULARISER = 4;
static const double LEAST_SQUARE = 1e-5; /* one below it is rounding */

typedef struct {
    int32_t first;
    kith_sparse_matrix rows; /* of the normalised matrix, from the first on */
} side;

typedef struct {
    side solved, other; /* the other is empty if there is one side */
} stepper;

/* On two sides. The scratch is a panel with a row for each node. */
static void step_across_and_back(const void *user, const float *x, float *y, void *scratch) {
    const stepper *by = user;
    float *panel = scratch;
    memcpy(panel + (int64_t)by->solved.first * KITH_PAD, x,
           (size_t)by->solved.rows.rows * KITH_PAD * sizeof(float));
    kith_spread_panel(&by->other.rows, NULL, panel, panel + (int64_t)by->other.first * KITH_PAD);
    kith_spread_panel(&by->solved.rows, NULL, panel, y);
}

static side side_of(const kith_csr *graph, float *values, int32_t first, int32_t end) {
    return (side){first,
                  {end - first, graph->rows, graph->offsets + first, graph->neighbors, values}};
}

/* One step across, over the eigenvalues. */
static void extend(const side *other, const float *inverses, const kith_matrix *vectors) {
    const kith_sparse_matrix *rows = &other->rows;
#pragma omp parallel for schedule(dynamic, 256) if (rows->rows > 4000)
    for (int32_t r = 0; r < rows->rows; r++) {
        const kith_sparse_row links = kith_sparse_row_of(rows, r);
        float *vector = kith_row(vectors, other->first + r);
        for (int32_t i = 0; i < links.count; i++)
            kith_dense()->add_scaled(vectors->columns, links.values[i],
                                     kith_row(vectors, links.indices[i]), vector);
        for (int32_t c = 0; c < vectors->columns; c++) vector[c] *= inverses[c];
    }
}

kith_status kith_embed_spectrally(const kith_network *network, double tolerance, uint64_t key,
                                  const kith_matrix *vectors, float *signs,
                                  kith_link_context context) {
    const kith_csr *graph = &network->graph;
    const int32_t nodes = graph->rows, second = network->second_side;
    float *values = KITH_NEW(context.arena, float, graph->offsets[nodes]);
    float *sizes = KITH_NEW(context.arena, float, nodes);
    float *scales = KITH_NEW(context.arena, float, vectors->columns);
    float *inverses = KITH_NEW(context.arena, float, vectors->columns);
    if (context.arena->failed) return kith_out_of_memory(context.error);
    for (int32_t a = 0; a < nodes; a++)
        sizes[a] = sqrtf((float)kith_degree(graph, a) + REGULARISER);
    for (int32_t a = 0; a < nodes; a++)
        for (int64_t at = graph->offsets[a]; at < graph->offsets[a + 1]; at++)
            values[at] = 1 / (sizes[a] * sizes[graph->neighbors[at]]);

    const side sides[] = {side_of(graph, values, 0, second), side_of(graph, values, second, nodes)};
    const bool later = !second || nodes - second < second;
    const stepper by = {sides[later], sides[!later]};
    kith_eigen_problem problem = {by.solved.rows.rows,
                                  kith_apply_sparse,
                                  &by.solved.rows,
                                  vectors->columns,
                                  .by_magnitude = !second,
                                  .tolerance = second ? 2 * tolerance : tolerance,
                                  .key = key};
    if (second) {
        problem.apply = step_across_and_back;
        problem.user = &by;
        problem.scratch_bytes = (size_t)nodes * KITH_PAD * sizeof(float);
    }
    kith_eigen_pairs pairs;
    KITH_TRY(kith_find_eigenpairs(&problem, context.arena, &pairs, context.monitor, context.error));
    for (int32_t c = 0; c < pairs.count; c++) {
        if (second && pairs.values[c] < LEAST_SQUARE) continue;
        const double value = second ? sqrt(pairs.values[c]) : pairs.values[c];
        scales[c] = (float)sqrt(fabs(value) / (second ? 2 : 1));
        inverses[c] = second ? (float)(1 / value) : 0;
        signs[c] = value < 0 ? -1 : 1;
    }
    const kith_matrix solved = kith_some_rows(vectors, by.solved.first, by.solved.rows.rows);
    kith_eigenvectors(&pairs, pairs.count, NULL, scales, &solved);
    extend(&by.other, inverses, vectors);
    for (int32_t a = 0; a < nodes; a++)
        kith_scale(vectors->columns, sizes[a], kith_row(vectors, a));
    return KITH_OK;
}
