#ifndef KITH_GRAPH_CSR_H
#define KITH_GRAPH_CSR_H

#include <stdint.h>

/* Each row's neighbours, in rising order, without repeats and without the row itself. A graph over
 * one cohort is symmetric. It does not own its arrays. */
typedef struct {
    int32_t rows;
    int64_t *offsets; /* rows + 1: row i's links are offsets[i] to offsets[i + 1] - 1 */
    int32_t *neighbors;
    float *weights; /* positive, one for each link; NULL when all are 1 */
} kith_csr;

static inline int32_t kith_degree(const kith_csr *graph, int32_t row) {
    return (int32_t)(graph->offsets[row + 1] - graph->offsets[row]);
}

#endif
