#include "graph/panels.h"

#include "base/tasks.h"
#include "kernels/dense.h"
#include "kernels/sparse_product.h"

/* Sums over a chunk of rows are made in single precision, and those of chunks in double. */
enum { CHUNK = 192, TURN_ROWS = 96, SQUARE = KITH_PAD * KITH_PAD, ROWS_FOR_THREADS = 4000 };

kith_sparse_matrix kith_adjacency(const kith_csr *graph, kith_arena *arena, double *unit) {
    const int64_t links = graph->weights ? graph->offsets[graph->rows] : 0;
    const kith_sparse_matrix a = {graph->rows, graph->rows, graph->offsets, graph->neighbors,
                                  links ? KITH_NEW(arena, float, links) : NULL};
    float largest = links ? 0 : 1;
    for (int64_t at = 0; at < links; at++)
        if (graph->weights[at] > largest) largest = graph->weights[at];
    for (int64_t at = 0; a.values && at < links; at++) a.values[at] = graph->weights[at] / largest;
    *unit = largest;
    return a;
}

void kith_spread_panel(const kith_sparse_matrix *a, const float *factors, const float *x,
                       float *y) {
    enum { BLOCK = 256, ENTRIES_FOR_THREADS = 50000 };
#pragma omp parallel for schedule(dynamic) if (kith_entry_count(a) > ENTRIES_FOR_THREADS)
    for (int32_t first = 0; first < a->rows; first += BLOCK)
        kith_sparse_product()->spread(a, factors, first, (int32_t)kith_min(first + BLOCK, a->rows),
                                      x, y);
}

static void add_overlaps(const kith_panels *x, const float *y, int64_t first, double *sums) {
    for (int32_t p = 0; p < x->count; p++, sums += SQUARE) {
        float part[SQUARE];
        kith_dense()->multiply(&(kith_product){.rows = KITH_PAD,
                                               .columns = KITH_PAD,
                                               .depth = (int32_t)kith_min(CHUNK, x->rows - first),
                                               .a = x->panels[p] + first * KITH_PAD,
                                               .a_row_step = 1,
                                               .a_depth_step = KITH_PAD,
                                               .b = y + first * KITH_PAD,
                                               .b_stride = KITH_PAD,
                                               .c = part,
                                               .c_stride = KITH_PAD});
        for (int32_t i = 0; i < SQUARE; i++) sums[i] += part[i];
    }
}

const double *kith_panel_overlaps(const kith_panels *x, const float *y, double *scratch) {
    const int64_t size = (int64_t)x->count * SQUARE, chunks = kith_pieces(x->rows, CHUNK);
    const int64_t segments = kith_min(KITH_PANEL_SEGMENTS, kith_pieces(chunks, 4));
#pragma omp parallel for if (x->rows > ROWS_FOR_THREADS)
    for (int64_t s = 0; s < segments; s++) {
        double *sums = memset(scratch + s * size, 0, (size_t)size * sizeof *sums);
        for (int64_t chunk = chunks * s / segments; chunk < chunks * (s + 1) / segments; chunk++)
            add_overlaps(x, y, chunk * CHUNK, sums);
    }
    for (int64_t s = 1; s < segments; s++)
        for (int64_t i = 0; i < size; i++) scratch[i] += scratch[s * size + i];
    return scratch;
}

void kith_add_panels(const kith_panels *x, const float *weights, float *y) {
#pragma omp parallel for if (x->rows > ROWS_FOR_THREADS)
    for (int64_t first = 0; first < x->rows; first += CHUNK)
        for (int32_t p = 0; p < x->count; p++)
            kith_dense()->multiply(
                &(kith_product){.rows = (int32_t)kith_min(CHUNK, x->rows - first),
                                .columns = KITH_PAD,
                                .depth = KITH_PAD,
                                .a = x->panels[p] + first * KITH_PAD,
                                .a_row_step = KITH_PAD,
                                .a_depth_step = 1,
                                .b = weights + p * SQUARE,
                                .b_stride = KITH_PAD,
                                .c = y + first * KITH_PAD,
                                .c_stride = KITH_PAD,
                                .accumulate = true});
}

void kith_mix_panels(int32_t rows, const float *a, const float *x, float b, float *y, float c,
                     const float *z) {
    const float *third = z ? z : x;
#pragma omp parallel for if (rows > ROWS_FOR_THREADS)
    for (int64_t at = 0; at < (int64_t)rows * KITH_PAD; at += KITH_PAD) {
#pragma omp simd
        for (int32_t i = 0; i < KITH_PAD; i++)
            y[at + i] = a[i] * x[at + i] + b * y[at + i] + c * third[at + i];
    }
}

typedef struct {
    const kith_panels *x;
    const kith_matrix *turn;
} turning;

static kith_status turn_rows(void *user, int64_t task, void *scratch, kith_error *error) {
    (void)error;
    const kith_panels *x = ((const turning *)user)->x;
    const kith_matrix *turn = ((const turning *)user)->turn;
    const int64_t first = task * TURN_ROWS;
    const kith_matrix old = {(int32_t)kith_min(TURN_ROWS, x->rows - first), turn->rows,
                             turn->stride, scratch};
    for (int32_t p = 0; p < x->count; p++)
        for (int32_t r = 0; r < old.rows; r++)
            memcpy(kith_row(&old, r) + p * KITH_PAD, x->panels[p] + (first + r) * KITH_PAD,
                   KITH_PAD * sizeof(float));
    for (int32_t p = 0; p < x->count; p++)
        kith_dense()->multiply(&(kith_product){.rows = old.rows,
                                               .columns = KITH_PAD,
                                               .depth = turn->rows,
                                               .a = old.values,
                                               .a_row_step = old.stride,
                                               .a_depth_step = 1,
                                               .b = turn->values + p * KITH_PAD,
                                               .b_stride = turn->stride,
                                               .c = x->panels[p] + first * KITH_PAD,
                                               .c_stride = KITH_PAD});
    return KITH_OK;
}

kith_status kith_turn_panels(const kith_panels *x, const kith_matrix *turn, kith_error *error) {
    const kith_tasks tasks = {.count = kith_pieces(x->rows, TURN_ROWS),
                              .run = turn_rows,
                              .user = &(turning){x, turn},
                              .scratch_bytes = (size_t)TURN_ROWS * turn->stride * sizeof(float),
                              .light = x->rows < ROWS_FOR_THREADS};
    return kith_run_tasks(&tasks, NULL, error);
}
