#ifndef KITH_HYPER_TENSOR_H
#define KITH_HYPER_TENSOR_H

#include "hyper/method.h"

/* The CP decomposition of the tensor that is 1 at the known tuples and 0 elsewhere, by at most
 * `sweeps` of alternating least squares. The model lives in `arena`. */
kith_status kith_decompose_tensor(const kith_hyper_problem *problem, int32_t rank, int32_t sweeps,
                                  kith_arena *arena, kith_hyper_model *out, kith_error *error);

#endif
