#include "models/trust/smoothing.h"

#include "base/tasks.h"
#include "kernels/rowwise.h"
#include "kernels/sparse_product.h"

static double weight_of(const kith_csr *links, int64_t link) {
    return links->weights ? links->weights[link] : 1;
}

static double strength_of(const kith_csr *links, int32_t row) {
    if (!links->weights) return kith_degree(links, row);
    double sum = 0;
    for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++)
        sum += links->weights[link];
    return sum;
}

double kith_mean_divisor(const kith_csr *links, int32_t row) {
    return kith_degree(links, row) ? strength_of(links, row) : 1;
}

kith_sparse_matrix kith_mean_links(const kith_csr *links, const int32_t *rows, int32_t count,
                                   int32_t nodes, kith_arena *arena) {
    int64_t entries = 0, at = 0;
    for (int32_t i = 0; i < count; i++) entries += kith_degree(links, rows ? rows[i] : i);
    const kith_sparse_matrix means = kith_new_sparse(arena, count, nodes, entries);
    for (int32_t i = 0; i < count && !arena->failed; i++) {
        const int32_t row = rows ? rows[i] : i;
        const double share = 1 / kith_mean_divisor(links, row);
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            means.indices[at] = links->neighbors[link];
            means.values[at++] = (float)(share * weight_of(links, link));
        }
        means.offsets[i + 1] = at;
    }
    return means;
}

kith_sparse_matrix kith_balanced_links(const kith_csr *graph, double extra, kith_arena *arena) {
    const kith_sparse_matrix links = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                                      KITH_NEW(arena, float, graph->offsets[graph->rows])};
    double *factors = KITH_NEW(arena, double, graph->rows), total = 0;
    if (arena->failed) return links;
    for (int32_t node = 0; node < graph->rows; node++)
        total += factors[node] = strength_of(graph, node);
    for (int32_t node = 0; node < graph->rows; node++)
        factors[node] = 1 / sqrt(factors[node] + extra * total / graph->rows + 1e-300);
    for (int32_t node = 0; node < graph->rows; node++)
        for (int64_t link = graph->offsets[node]; link < graph->offsets[node + 1]; link++)
            links.values[link] =
                (float)(weight_of(graph, link) * factors[node] * factors[graph->neighbors[link]]);
    return links;
}

static const kith_matrix *smooth(const kith_smoother *smoother, kith_sight sight, int32_t skipped,
                                 const kith_matrix *values, const kith_matrix spares[2]) {
    const int32_t steps[KITH_SIGHT_COUNT] = {0, 1, 2, smoother->steps};
    const float own = kith_own_share(sight);
    const kith_matrix *now = values;
    for (int32_t step = skipped; step < steps[sight]; step++) {
        const kith_matrix *next = &spares[step % 2];
        kith_multiply_sparse(&smoother->means, now, next);
        if (own > 0)
            kith_rowwise()->mix((int64_t)next->rows * next->stride, 1 - own, next->values, own,
                                values->values, next->values);
        now = next;
    }
    return now;
}

const kith_matrix *kith_seen(const kith_smoother *smoother, kith_sight sight,
                             const kith_matrix *values, const kith_matrix spares[2]) {
    return smooth(smoother, sight, 0, values, spares);
}

const kith_matrix *kith_passed_on(const kith_smoother *smoother, kith_sight sight,
                                  const kith_matrix *values, const kith_matrix spares[2]) {
    return smooth(smoother, sight, 1, values, spares);
}

typedef struct {
    const kith_smoother *smoother;
    kith_sight sight;
    const kith_matrix *table, *out;
    const kith_sparse_matrix *means;
} gathering;

static kith_status gather_panel(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const gathering *self = user;
    const int32_t nodes = self->table->rows;
    kith_matrix panels[3], out = *self->out;
    for (int64_t i = 0; i < KITH_COUNT(panels); i++)
        panels[i] =
            (kith_matrix){nodes, KITH_PAD, KITH_PAD, (float *)scratch + i * nodes * KITH_PAD};
    for (int32_t node = 0; node < nodes; node++)
        memcpy(kith_row(panels, node), kith_row(self->table, node) + task * KITH_PAD,
               KITH_PAD * sizeof(float));
    out.values += task * KITH_PAD;
    kith_multiply_sparse(self->means,
                         kith_passed_on(self->smoother, self->sight, panels, panels + 1), &out);
    return KITH_OK;
}

kith_status kith_gather_passed(const kith_smoother *smoother, kith_sight sight,
                               const kith_matrix *table, const kith_sparse_matrix *means,
                               const kith_matrix *out, const kith_monitor *monitor,
                               kith_error *error) {
    if (sight == KITH_NEAR_SIGHT) { /* the table itself is passed on */
        kith_multiply_sparse(means, table, out);
        return KITH_OK;
    }
    const kith_tasks panels = {table->stride / KITH_PAD, gather_panel,
                               &(gathering){smoother, sight, table, out, means},
                               .scratch_bytes = 3 * (size_t)table->rows * KITH_PAD * sizeof(float)};
    return kith_run_tasks(&panels, monitor, error);
}
