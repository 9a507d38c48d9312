#include "support/cohorts.h"

#include "graph/build.h"
#include "support/check.h"

kith_matrix normal_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns) {
    const kith_matrix matrix = kith_new_matrix(arena, rows, columns);
    assert_false(arena->failed);
    for (int32_t r = 0; r < rows; r++)
        for (int32_t c = 0; c < columns; c++) kith_row(&matrix, r)[c] = (float)kith_normal(random);
    return matrix;
}

kith_csr random_graph(kith_arena *arena, kith_random *random, int32_t rows, int32_t edges) {
    int32_t *ends = KITH_NEW(arena, int32_t, 2 * edges);
    assert_non_null(ends);
    for (int32_t i = 0; i < 2 * edges; i++) ends[i] = kith_below(random, rows);
    kith_csr graph;
    kith_error error;
    assert_ok(kith_graph_from_pairs(rows, &(kith_pairs){edges, ends, ends + edges}, arena, &graph,
                                    &error),
              error);
    return graph;
}
