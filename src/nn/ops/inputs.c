#include <string.h>

#include "nn/op.h"
#include "nn/ops.h"

static void copy_features(const kith_call *call) {
    const kith_view *view = call->view;
    const kith_matrix *out = &call->value[0];
    for (int32_t place = call->begin; place < call->end; place++) {
        const float *row = place < view->guests
                               ? kith_row(view->population.guests, place)
                               : kith_row(view->population.features, view->member[place]);
        memcpy(kith_row(out, place - call->begin), row, (size_t)out->stride * sizeof(float));
    }
}

kith_tensor *kith_features(kith_tape *tape) {
    static const kith_op_type type = {.forward = {{copy_features, .writes = VALUE(0)}}};
    kith_tensor *out = kith_row_tensor(tape, tape->view.population.features->columns);
    kith_record(tape, &(kith_op){&type, {out}});
    return out;
}

kith_tensor *kith_link_weights(kith_tape *tape, const kith_links *links) {
    kith_tensor *weights = kith_link_tensor(tape, links, 1);
    weights->stride = 1;
    weights->constant = true;
    weights->value.memory = links ? links->weights : NULL;
    return weights;
}
