/* Products of shared tensors, head by head. */
#include "kernels/algebra.h"
#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { A, B, OUT, TRANSPOSED };

static kith_matrix head_of(const kith_call *call, const kith_matrix *all, int operand) {
    const kith_head_layout *layouts = call->settings;
    return kith_head_of(all[operand], layouts[operand], call->op->parts, call->begin);
}

static void multiply(const kith_call *call) {
    kith_multiply(head_of(call, call->value, A), head_of(call, call->value, B), NULL,
                  head_of(call, call->value, OUT), KITH_REPLACE);
}

static void a_backward(const kith_call *call) {
    const kith_matrix d_a = head_of(call, call->gradient, A);
    const kith_matrix b = kith_rows_of(head_of(call, call->value, B), 0, d_a.columns);
    kith_multiply(head_of(call, call->gradient, OUT),
                  kith_transpose(b, head_of(call, call->value, TRANSPOSED)), NULL, d_a, KITH_ADD);
}

static void b_backward(const kith_call *call) {
    kith_multiply(head_of(call, call->value, A), head_of(call, call->gradient, OUT), NULL,
                  head_of(call, call->gradient, B), KITH_TRANSPOSE_A | KITH_ADD);
}

kith_tensor *kith_head_product(kith_tape *tape, kith_tensor *a, kith_head_layout a_layout,
                               kith_tensor *b, kith_head_layout b_layout, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{multiply, KITH_OVER_PARTS, .reads = VALUE(A) | VALUE(B),
                     .writes = VALUE(OUT)}},
        .backward = {{a_backward, KITH_OVER_PARTS, .reads = VALUE(B) | GRADIENT(OUT),
                      .writes = GRADIENT(A) | VALUE(TRANSPOSED)},
                     {b_backward, KITH_OVER_PARTS, .reads = VALUE(A) | GRADIENT(OUT),
                      .writes = GRADIENT(B)}}};
    const kith_head_layout layouts[] = {a_layout, b_layout, a_layout, KITH_STACKED};
    const int32_t beside = a_layout == KITH_BESIDE ? heads : 1;
    const int32_t columns = b_layout == KITH_BESIDE ? b->columns / heads : b->columns;
    kith_tensor *out = kith_shared_tensor(tape, a->rows, beside * columns);
    kith_tensor *transposed = kith_shared_tensor(tape, heads * columns, a->columns / beside);
    kith_record(tape,
                &(kith_op){&type, {a, b, out, transposed}, KITH_SETTINGS(layouts), .parts = heads});
    return out;
}

enum { X, GATES };

static float opening(const kith_call *call) {
    return kith_logistic(call->value[GATES].values[call->begin]);
}

static kith_matrix gated_head(const kith_call *call, kith_matrix all) {
    return kith_head_of(all, KITH_BESIDE, call->op->parts, call->begin);
}

static void gate(const kith_call *call) {
    const kith_matrix x = gated_head(call, call->value[X]);
    const kith_matrix out = gated_head(call, call->value[OUT]);
    const float factor = (float)call->op->parts * opening(call);
    for (int32_t r = 0; r < x.rows; r++)
        kith_copy_scaled(x.columns, factor, kith_row(&x, r), kith_row(&out, r));
}

static void gate_backward(const kith_call *call) {
    const kith_matrix x = gated_head(call, call->value[X]);
    const kith_matrix dx = gated_head(call, call->gradient[X]);
    const kith_matrix d_out = gated_head(call, call->gradient[OUT]);
    const float open = opening(call), factor = (float)call->op->parts * open;
    float along = 0;
    for (int32_t r = 0; r < x.rows; r++) {
        along += kith_dense()->dot(x.columns, kith_row(&x, r), kith_row(&d_out, r));
        kith_dense()->add_scaled(x.columns, factor, kith_row(&d_out, r), kith_row(&dx, r));
    }
    call->gradient[GATES].values[call->begin] += along * factor * (1 - open);
}

kith_tensor *kith_gate_heads(kith_tape *tape, kith_tensor *x, kith_tensor *gates) {
    static const kith_op_type type = {
        .forward = {{gate, KITH_OVER_PARTS, .reads = VALUE(X) | VALUE(GATES),
                     .writes = VALUE(OUT)}},
        .backward = {{gate_backward, KITH_OVER_PARTS,
                      .reads = VALUE(X) | VALUE(GATES) | GRADIENT(OUT),
                      .writes = GRADIENT(X) | GRADIENT(GATES)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, gates, out}, .parts = gates->columns});
    return out;
}
