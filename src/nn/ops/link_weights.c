#include "nn/ops/link_weights.h"

#include <math.h>

#include "nn/op.h"

/* One over the row's degree. */
static float own_weight(const kith_links *links, int32_t row) {
    return links->weights[links->offsets[row]];
}

static float weight_of(const kith_links *links, kith_weighting weighting, int32_t row,
                       int64_t link) {
    const float weight = links->weights[link], own = own_weight(links, row);
    if (weighting == KITH_SQUARES) return weight * weight;
    if (weighting == KITH_STRENGTHS)
        return weight / sqrtf(own * own_weight(links, links->sources[link]));
    return link == links->offsets[row] || own == 1 ? 0 : weight / (1 - own);
}

static void weigh(const kith_call *call) {
    const kith_links *links = call->op->links;
    float *out = call->value[0].values;
    for (int32_t row = call->begin; row < call->end; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++)
            *out++ = weight_of(links, *(const kith_weighting *)call->settings, row, link);
}

kith_tensor *kith_weighted_links(kith_tape *tape, kith_weighting weighting) {
    static const kith_op_type type = {.forward = {{weigh, .writes = VALUE(0)}}};
    kith_tensor *out = kith_link_column(tape, kith_tape_links(tape));
    kith_record(tape, &(kith_op){&type, {out}, out->links, KITH_SETTINGS(weighting)});
    return out;
}
