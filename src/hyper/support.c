#include "hyper/support.h"

#include <math.h>

#include "kernels/dense.h"

/* Of a hub's tuples only the first are read, so that a long list of tuples is quick. */
enum { MOST_READ = 5000 };

static float cosine(const kith_matrix *vectors, int32_t a, int32_t b) {
    const kith_dense_kernels *dense = kith_dense();
    const float *x = kith_row(vectors, a), *y = kith_row(vectors, b);
    const float norms =
        sqrtf(dense->dot(vectors->stride, x, x) * dense->dot(vectors->stride, y, y));
    return norms > 0 ? dense->dot(vectors->stride, x, y) / norms : 0;
}

/* 0 if they share fewer than two members. A shared one outweighs any likeness of the others. */
static float likeness(const kith_matrix *vectors, int32_t arity, const int32_t *a,
                      const int32_t *b) {
    int32_t shared = 0;
    for (int32_t c = 0; c < arity; c++) shared += a[c] == b[c];
    if (shared < 2) return 0;
    float sum = 2 * KITH_MAX_ARITY * (float)shared;
    for (int32_t c = 0; c < arity; c++)
        if (a[c] != b[c]) sum += cosine(vectors, a[c], b[c]);
    return sum;
}

int32_t kith_find_supporting_tuples(const kith_hypergraph *graph, const kith_matrix *vectors,
                                    const int32_t *tuple, int32_t numbers[KITH_MAX_ARITY]) {
    const int32_t arity = graph->ranges.arity;
    float best[KITH_MAX_ARITY] = {0};
    int32_t chosen[KITH_MAX_ARITY] = {0}, largest = 0, count = 0;
    for (int32_t c = 1; c < arity; c++)
        if (kith_tuple_degree(graph, tuple[c]) > kith_tuple_degree(graph, tuple[largest]))
            largest = c;
    /* A tuple that shares two members is on the list of one that is not the largest. */
    for (int32_t from = 0; from < arity; from++) {
        const kith_sparse_row list = kith_sparse_row_of(&graph->incidence, tuple[from]);
        for (int32_t e = 0; from != largest && e < kith_min(list.count, MOST_READ); e++) {
            const int32_t *other = kith_tuple(&graph->known.list, list.indices[e]);
            const float value = likeness(vectors, arity, tuple, other);
            for (int32_t c = 0; c < arity; c++) {
                if (other[c] == tuple[c] || value <= best[c]) continue;
                best[c] = value;
                chosen[c] = list.indices[e];
            }
        }
    }
    for (int32_t c = 0; c < arity; c++) {
        bool fresh = best[c] > 0;
        for (int32_t i = 0; i < count; i++) fresh &= numbers[i] != chosen[c];
        if (fresh) numbers[count++] = chosen[c];
    }
    return count;
}
