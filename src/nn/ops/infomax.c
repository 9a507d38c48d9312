#include "nn/ops/infomax.h"

#include <math.h>

#include "kernels/prelu.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { X, OUT, SLOPE, SUMS = SLOPE, DIRECTION = SLOPE, OFFSET, ERRORS };

static void rectify(const kith_call *call) {
    const kith_matrix *x = &call->value[X];
    kith_prelu()->forward(kith_floats(x), call->value[SLOPE].values[0], x->values,
                          call->value[OUT].values);
}

static void rectify_backward(const kith_call *call) {
    const kith_matrix *x = &call->value[X];
    call->gradient[SLOPE].values[0] +=
        kith_prelu()->backward(kith_floats(x), call->value[SLOPE].values[0], x->values,
                               call->gradient[OUT].values, call->gradient[X].values);
}

kith_tensor *kith_sloped_relu(kith_tape *tape, kith_tensor *x, kith_tensor *slope) {
    enum { INPUTS = VALUE(X) | VALUE(SLOPE) };
    static const kith_op_type type = {
        .forward = {{rectify, .reads = INPUTS, .writes = VALUE(OUT)}},
        .backward = {
            {rectify_backward, .reads = INPUTS | GRADIENT(OUT), .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out, slope}});
    return out;
}

static void sum_rows(const kith_call *call) {
    kith_rowwise()->sum_columns(&call->value[X], NULL, call->value[SUMS].values, NULL);
}

static void squash(const kith_call *call) {
    for (int32_t c = 0; c < call->value[OUT].columns; c++)
        call->value[OUT].values[c] =
            kith_logistic(kith_member_share(call) * call->value[SUMS].values[c]);
}

static void squash_backward(const kith_call *call) {
    const float *out = call->value[OUT].values;
    for (int32_t c = 0; c < call->value[OUT].columns; c++)
        call->gradient[SUMS].values[c] +=
            call->gradient[OUT].values[c] * out[c] * (1 - out[c]) * kith_member_share(call);
}

static void sum_rows_backward(const kith_call *call) {
    const kith_matrix *d_x = &call->gradient[X];
    for (int32_t r = 0; r < d_x->rows; r++)
        kith_dense()->add_scaled(d_x->stride, 1, call->gradient[SUMS].values, kith_row(d_x, r));
}

kith_tensor *kith_summarise(kith_tape *tape, kith_tensor *z) {
    static const kith_op_type type = {
        .forward = {{sum_rows, KITH_OVER_MEMBERS, .reads = VALUE(X), .writes = VALUE(SUMS)},
                    {squash, KITH_ONCE, .reads = VALUE(SUMS), .writes = VALUE(OUT)}},
        .backward = {{squash_backward, KITH_ONCE, .reads = VALUE(OUT) | GRADIENT(OUT),
                      .writes = GRADIENT(SUMS)},
                     {sum_rows_backward, KITH_OVER_MEMBERS, .reads = GRADIENT(SUMS),
                      .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_shared_tensor(tape, 1, z->columns);
    kith_record(tape, &(kith_op){&type, {z, out, kith_tensor_like(tape, out)}});
    return out;
}

/* ERRORS holds the loss's slope in each row's log-odds. */
static void discriminate(const kith_call *call) {
    const kith_matrix *z = &call->value[X];
    const float sign = *(const bool *)call->settings ? -1 : 1, share = kith_member_share(call);
    float sum = 0;
    kith_clear(call->value[ERRORS]);
    for (int32_t r = 0; r < z->rows; r++) {
        const float product =
            kith_dense()->dot(z->stride, kith_row(z, r), call->value[DIRECTION].values);
        const float wrong = sign * (product + call->value[OFFSET].values[0]);
        const float tail = expf(-fabsf(wrong));
        sum += fmaxf(wrong, 0) + log1pf(tail);
        *kith_row(&call->value[ERRORS], r) = sign * share * (wrong > 0 ? 1 : tail) / (1 + tail);
    }
    call->value[OUT].values[0] += share * sum;
}

static float error_at(const kith_call *call, int32_t row) {
    return call->gradient[OUT].values[0] * *kith_row(&call->value[ERRORS], row);
}

static void discriminator_backward(const kith_call *call) {
    const kith_matrix *z = &call->value[X];
    for (int32_t r = 0; r < z->rows; r++) {
        kith_dense()->add_scaled(z->stride, error_at(call, r), kith_row(z, r),
                                 call->gradient[DIRECTION].values);
        call->gradient[OFFSET].values[0] += error_at(call, r);
    }
}

static void discriminated_backward(const kith_call *call) {
    const kith_matrix *d_z = &call->gradient[X];
    for (int32_t r = 0; r < d_z->rows; r++)
        kith_dense()->add_scaled(d_z->stride, error_at(call, r), call->value[DIRECTION].values,
                                 kith_row(d_z, r));
}

kith_tensor *kith_discriminate(kith_tape *tape, kith_tensor *z, kith_tensor *direction,
                               kith_tensor *offset, bool real) {
    enum { LINE = VALUE(DIRECTION) | VALUE(OFFSET), SLOPES = VALUE(ERRORS) | GRADIENT(OUT) };
    static const kith_op_type type = {
        .forward = {{discriminate, KITH_OVER_MEMBERS, .reads = VALUE(X) | LINE,
                     .writes = VALUE(OUT) | VALUE(ERRORS)}},
        .backward = {{discriminator_backward, KITH_OVER_MEMBERS, .reads = VALUE(X) | SLOPES,
                      .writes = GRADIENTS_OF(LINE)},
                     {discriminated_backward, KITH_OVER_MEMBERS, .reads = VALUE(DIRECTION) | SLOPES,
                      .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_shared_tensor(tape, 1, 1), *errors = kith_row_tensor(tape, 1);
    kith_record(tape, &(kith_op){&type, {z, out, direction, offset, errors}, KITH_SETTINGS(real)});
    return out;
}
