/* Made-up inputs for the tests of models. */
#ifndef KITH_TESTS_COHORTS_H
#define KITH_TESTS_COHORTS_H

#include "base/matrix.h"
#include "base/random.h"
#include "graph/csr.h"

kith_matrix normal_matrix(kith_arena *arena, kith_random *random, int32_t rows, int32_t columns);

/* About `edges` edges between random rows. */
kith_csr random_graph(kith_arena *arena, kith_random *random, int32_t rows, int32_t edges);

#endif
