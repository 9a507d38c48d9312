#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { X, OUT, OTHER };

/* Entries are numbered through the whole tensor, so a mask does not depend on the pruning. */
static kith_activation activation_of(const kith_call *call) {
    const kith_tensor *x = call->op->operands[X];
    kith_activation how = *(const kith_activation *)call->settings;
    how.key = call->key;
    how.first_number = (uint32_t)(kith_stored_rows(x, call->begin) * x->stride);
    return how;
}

static void activate(const kith_call *call) {
    const kith_activation how = activation_of(call);
    const kith_matrix *x = &call->value[X];
    kith_rowwise()->activate(&how, kith_floats(x), x->values, call->value[OUT].values);
}

static void activate_backward(const kith_call *call) {
    const kith_activation how = activation_of(call);
    const kith_matrix *d_out = &call->gradient[OUT];
    const float *out = how.nonlinearity == KITH_IDENTITY ? NULL : call->value[OUT].values;
    kith_rowwise()->activate_backward(&how, kith_floats(d_out), out, d_out->values,
                                      call->gradient[X].values);
}

kith_tensor *kith_activate(kith_tape *tape, kith_tensor *x, kith_nonlinearity nonlinearity,
                           float dropout) {
    static const kith_op_type nonlinear = {
        .forward = {{activate, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {
            {activate_backward, .reads = VALUE(OUT) | GRADIENT(OUT), .writes = GRADIENT(X)}}};
    static const kith_op_type dropout_alone = {
        .forward = {{activate, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{activate_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    const kith_activation how = {.nonlinearity = nonlinearity,
                                 .dropout = tape->training ? dropout : 0};
    if (nonlinearity == KITH_IDENTITY && how.dropout == 0) return x;
    if (nonlinearity == KITH_IDENTITY && x->entries) return kith_drop_by_head(tape, x, dropout, 1);
    kith_tensor *out = kith_tensor_like(tape, x);
    out->zeros = 1 - (1 - how.dropout) * (nonlinearity == KITH_RELU ? 0.5f : 1);
    kith_record(tape, &(kith_op){nonlinearity == KITH_IDENTITY ? &dropout_alone : &nonlinear,
                                 {x, out},
                                 KITH_SETTINGS(how),
                                 .noisy = how.dropout > 0});
    return out;
}

static void mix(const kith_call *call) {
    const float *weights = call->settings;
    const kith_matrix *out = &call->value[OUT];
    kith_rowwise()->mix(kith_floats(out), weights[0], call->value[X].values, weights[1],
                        call->value[OTHER].values, out->values);
}

static void pass_gradient(const kith_call *call, float weight, int operand) {
    const kith_matrix *d_out = &call->gradient[OUT];
    kith_dense()->add_scaled(kith_floats(d_out), weight, d_out->values,
                             call->gradient[operand].values);
}

static void mix_backward(const kith_call *call) {
    const float *weights = call->settings;
    pass_gradient(call, weights[0], X);
    pass_gradient(call, weights[1], OTHER);
}

kith_tensor *kith_mix(kith_tape *tape, float a_weight, kith_tensor *a, float b_weight,
                      kith_tensor *b) {
    static const kith_op_type type = {
        .forward = {{mix, .reads = VALUE(X) | VALUE(OTHER), .writes = VALUE(OUT)}},
        .backward = {
            {mix_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X) | GRADIENT(OTHER)}}};
    const float weights[] = {a_weight, b_weight};
    kith_tensor *out = kith_tensor_like(tape, a);
    kith_record(tape, &(kith_op){&type, {a, out, b}, KITH_SETTINGS(weights)});
    return out;
}

static void add_bias(const kith_call *call) {
    const kith_matrix *x = &call->value[X];
    for (int32_t r = 0; r < x->rows; r++)
        kith_rowwise()->mix(x->stride, 1, kith_row(x, r), 1, call->value[OTHER].values,
                            kith_row(&call->value[OUT], r));
}

static void add_bias_backward(const kith_call *call) {
    pass_gradient(call, 1, X);
    kith_rowwise()->sum_columns(&call->gradient[OUT], NULL, call->gradient[OTHER].values, NULL);
}

kith_tensor *kith_add_bias(kith_tape *tape, kith_tensor *x, kith_tensor *bias) {
    static const kith_op_type type = {
        .forward = {{add_bias, .reads = VALUE(X) | VALUE(OTHER), .writes = VALUE(OUT)}},
        .backward = {
            {add_bias_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X) | GRADIENT(OTHER)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out, bias}});
    return out;
}
