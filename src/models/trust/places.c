/* Subspace iteration towards the eigenvectors of the balanced links whose values are largest in
 * size. So classes that shun their own kind stand out as well as communities do; the methods of
 * src/embed keep neighbours close, and would miss them. A linear classifier needs only the vectors'
 * span, and that roughly: graph/eigen.h would spend ten times as long on telling them apart. */
#include "models/trust/places.h"

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "graph/panels.h"
#include "kernels/principal.h"
#include "kernels/symmetric.h"
#include "models/trust/smoothing.h"

/* In the end a direction counts by how much of it survives a round. The first is shorter, as the
 * leading direction is still in every vector, and would swamp the others. */
enum { STEPS = 4, FIRST_STEPS = 2 };

/* A random vector's share of a community falls with the size of the graph. So past this many nodes,
 * each doubling adds two rounds. */
enum { USUAL_NODES = 16384 };

/* Without it, small components and dangling paths take the leading directions (Qin and Rohe 2013).
 */
static const double extra_strength = 1;

/* The share of a vector's squared length that rounding may have made. */
static const double rounding = 1e-5;

typedef struct {
    kith_sparse_matrix links;
    kith_panels basis;
    float *spare;
    double *gram, *scratch;
    kith_matrix turn;
} iteration;

static void advance(const iteration *self, int32_t steps) {
    for (int32_t p = 0; p < self->basis.count; p++)
        for (int32_t step = 0; step < steps; step += 2) {
            kith_spread_panel(&self->links, NULL, self->basis.panels[p], self->spare);
            kith_spread_panel(&self->links, NULL, self->spare, self->basis.panels[p]);
        }
}

/* By the inverse of the Gram matrix's Cholesky factor. */
static kith_status make_orthonormal(const iteration *self, kith_error *error) {
    const int64_t width = self->turn.rows;
    for (int32_t p = 0; p < self->basis.count; p++) {
        const kith_panels earlier = {self->basis.rows, p + 1, self->basis.panels};
        const double *overlaps = kith_panel_overlaps(&earlier, earlier.panels[p], self->scratch);
        for (int64_t r = (int64_t)p * KITH_PAD; r < (int64_t)earlier.count * KITH_PAD; r++)
            for (int64_t c = 0; c <= r; c++)
                self->gram[r * width + c] =
                    overlaps[c * KITH_PAD + r % KITH_PAD] * (c == r ? 1 + rounding : 1);
    }
    kith_symmetric()->factor((int32_t)width, self->gram, rounding / 2);
    for (int64_t r = 0; r < width; r++) {
        float *row = kith_row(&self->turn, r);
        for (int64_t c = r; c < width; c++) {
            const double *lower = self->gram + c * width;
            double rest = r == c;
            for (int64_t k = r; k < c; k++) rest -= lower[k] * row[k];
            row[c] = lower[c] > 1e-18 ? (float)(rest / lower[c]) : 0;
        }
    }
    return kith_turn_panels(&self->basis, &self->turn, error);
}

static kith_status iterate(const kith_csr *graph, int32_t rounds, uint64_t key,
                           const kith_matrix *places, kith_arena *arena,
                           const kith_monitor *monitor, kith_error *error) {
    const int32_t width = places->columns, count = width / KITH_PAD;
    const int64_t cells = (int64_t)graph->rows * KITH_PAD;
    const iteration self = {kith_balanced_links(graph, extra_strength, arena),
                            {graph->rows, count, KITH_NEW(arena, float *, count)},
                            KITH_NEW(arena, float, cells),
                            KITH_NEW(arena, double, (int64_t)width *width),
                            KITH_NEW(arena, double, (int64_t)count *KITH_OVERLAP_SCRATCH),
                            kith_new_matrix(arena, width, width)};
    float *values = KITH_NEW(arena, float, count *cells);
    if (arena->failed) return kith_out_of_memory(error);
    for (int32_t p = 0; p < count; p++) self.basis.panels[p] = values + p * cells;
    for (int64_t i = 0; i < count * cells; i++)
        values[i] = (float)(int32_t)kith_derive(key, (uint64_t)i) * 0x1p-31f;
    for (int32_t round = 0; round < rounds; round++) {
        KITH_TRY(kith_poll(monitor, error));
        advance(&self, round ? STEPS : FIRST_STEPS);
        KITH_TRY(make_orthonormal(&self, error));
    }
    advance(&self, STEPS);
    for (int64_t node = 0; node < graph->rows; node++)
        for (int64_t p = 0; p < count; p++)
            memcpy(kith_row(places, node) + p * KITH_PAD, self.basis.panels[p] + node * KITH_PAD,
                   KITH_PAD * sizeof(float));
    kith_set_lengths(places, 1);
    return KITH_OK;
}

kith_status kith_find_places(const kith_csr *graph, int32_t rounds, uint64_t seed,
                             const kith_matrix *places, const kith_monitor *monitor,
                             kith_error *error) {
    kith_arena arena = {0};
    rounds += (int32_t)ceil(2 * log2(fmax((double)graph->rows / USUAL_NODES, 1)));
    const kith_status status =
        iterate(graph, rounds, kith_derive_named(seed, "places"), places, &arena, monitor, error);
    kith_arena_free(&arena);
    return status;
}
