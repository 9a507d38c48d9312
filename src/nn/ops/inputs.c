#include <string.h>

#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/sparse_features.h"
#include "nn/probe.h"

static void copy_features(const kith_call *call) {
    const kith_matrix *out = &call->value[0];
    for (int32_t r = 0; r < out->rows; r++)
        memcpy(kith_row(out, r), kith_features_at(call->view, call->begin + r),
               (size_t)out->stride * sizeof(float));
}

kith_tensor *kith_features(kith_tape *tape) {
    static const kith_op_type type = {.forward = {{copy_features, .writes = VALUE(0)}}};
    if (tape->view.population.sparse) return kith_sparse_features(tape);
    if (tape->probe) return kith_scaled_features(tape);
    kith_tensor *out = kith_row_tensor(tape, tape->view.population.features->columns);
    kith_record(tape, &(kith_op){&type, {out}});
    return out;
}

kith_tensor *kith_link_weights(kith_tape *tape, const kith_links *links) {
    kith_tensor *weights = kith_link_column(tape, links);
    weights->constant = true;
    weights->value.memory = links ? links->weights : NULL;
    return weights;
}
