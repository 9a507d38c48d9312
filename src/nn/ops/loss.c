#include <math.h>

#include "kernels/dense.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { LOGITS, LOSS, SLOPES };

static void cross_entropy(const kith_call *call) {
    const int32_t *classes = *(const int32_t *const *)call->settings + call->begin;
    const kith_matrix *logits = &call->value[LOGITS];
    const float share = 1.0f / (float)call->view->targets;
    for (int32_t r = 0; r < logits->rows; r++) {
        const float *row = kith_row(logits, r);
        float *slopes = kith_row(&call->value[SLOPES], r), top = row[0], sum = 0;
        for (int32_t c = 1; c < logits->columns; c++) top = row[c] > top ? row[c] : top;
        for (int32_t c = 0; c < logits->stride; c++) {
            slopes[c] = c < logits->columns ? expf(row[c] - top) : 0;
            sum += slopes[c];
        }
        for (int32_t c = 0; c < logits->columns; c++) slopes[c] *= share / sum;
        slopes[classes[r]] -= share;
        call->value[LOSS].values[0] += share * (logf(sum) + top - row[classes[r]]);
    }
}

static void cross_entropy_backward(const kith_call *call) {
    const kith_matrix *slopes = &call->value[SLOPES];
    kith_dense()->add_scaled(kith_floats(slopes), call->gradient[LOSS].values[0], slopes->values,
                             call->gradient[LOGITS].values);
}

kith_tensor *kith_cross_entropy(kith_tape *tape, kith_tensor *logits, const int32_t *classes) {
    static const kith_op_type type = {
        .forward = {{cross_entropy, .reads = VALUE(LOGITS), .writes = VALUE(LOSS) | VALUE(SLOPES)}},
        .backward = {{cross_entropy_backward, .reads = VALUE(SLOPES) | GRADIENT(LOSS),
                      .writes = GRADIENT(LOGITS)}}};
    kith_tensor *loss = kith_shared_tensor(tape, 1, 1);
    kith_record(tape, &(kith_op){&type,
                                 {logits, loss, kith_tensor_like(tape, logits)},
                                 KITH_SETTINGS(classes),
                                 .rows = tape->view.targets});
    return loss;
}

static const float *weights_of(const kith_call *call, const kith_matrix *logits, int32_t row) {
    return *(const float *const *)call->settings + (int64_t)(call->begin + row) * logits->columns;
}

static void contrast(const kith_call *call) {
    const kith_matrix *logits = &call->value[LOGITS];
    for (int32_t r = 0; r < logits->rows; r++)
        call->value[LOSS].values[0] +=
            kith_dense()->dot(logits->columns, kith_row(logits, r), weights_of(call, logits, r));
}

static void contrast_backward(const kith_call *call) {
    const kith_matrix *d_logits = &call->gradient[LOGITS];
    for (int32_t r = 0; r < d_logits->rows; r++)
        kith_dense()->add_scaled(d_logits->columns, call->gradient[LOSS].values[0],
                                 weights_of(call, d_logits, r), kith_row(d_logits, r));
}

kith_tensor *kith_contrast(kith_tape *tape, kith_tensor *logits, const float *weights) {
    static const kith_op_type type = {
        .forward = {{contrast, .reads = VALUE(LOGITS), .writes = VALUE(LOSS)}},
        .backward = {{contrast_backward, .reads = GRADIENT(LOSS), .writes = GRADIENT(LOGITS)}}};
    kith_tensor *loss = kith_shared_tensor(tape, 1, 1);
    kith_record(
        tape,
        &(kith_op){&type, {logits, loss}, KITH_SETTINGS(weights), .rows = tape->view.targets});
    return loss;
}
