#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/sparse_features.h"

enum { X, WEIGHTS, OUT, TRANSPOSED };

static void transpose_weights(const kith_call *call) {
    const kith_matrix space = call->value[TRANSPOSED];
    kith_transpose(kith_rows_of(call->value[WEIGHTS], 0, space.columns), space);
}

static float *bias_of(const kith_matrix *weights, const kith_matrix *x) {
    return weights->rows > x->columns ? kith_row(weights, x->columns) : NULL;
}

static void forward(const kith_call *call) {
    const kith_matrix x = call->value[X], weights = call->value[WEIGHTS];
    kith_multiply_thinned(x, call->op->operands[X]->zeros, weights, bias_of(&weights, &x),
                          call->value[OUT], KITH_REPLACE);
}

static void weights_backward(const kith_call *call) {
    const kith_matrix x = call->value[X], d_out = call->gradient[OUT];
    const kith_matrix d_weights = call->gradient[WEIGHTS];
    kith_multiply_thinned(x, call->op->operands[X]->zeros, d_out, NULL, d_weights,
                          KITH_TRANSPOSE_A | KITH_ADD);
    float *d_bias = bias_of(&d_weights, &x);
    if (d_bias) kith_rowwise()->sum_columns(&d_out, NULL, d_bias, NULL);
}

static void x_backward(const kith_call *call) {
    kith_multiply(call->gradient[OUT], call->value[TRANSPOSED], NULL, call->gradient[X], KITH_ADD);
}

kith_tensor *kith_linear(kith_tape *tape, kith_tensor *x, kith_tensor *weights) {
    static const kith_op_type type = {
        .forward = {{forward, .reads = VALUE(X) | VALUE(WEIGHTS), .writes = VALUE(OUT)}},
        .backward = {
            {transpose_weights, KITH_ONCE, .reads = VALUE(WEIGHTS), .writes = VALUE(TRANSPOSED)},
            {weights_backward, .reads = VALUE(X) | GRADIENT(OUT), .writes = GRADIENT(WEIGHTS)},
            {x_backward, .reads = VALUE(TRANSPOSED) | GRADIENT(OUT), .writes = GRADIENT(X)}}};
    if (x->entries) return kith_sparse_product(tape, x, weights);
    kith_tensor *out = kith_row_tensor(tape, weights->columns);
    kith_tensor *transposed = kith_shared_tensor(tape, weights->columns, x->columns);
    kith_record(tape, &(kith_op){&type, {x, weights, out, transposed}});
    return out;
}

/* A product of shared tensors is cut into parts by the rows of whatever a step writes. */
typedef struct {
    int32_t first, count;
} slice;

static slice slice_of(const kith_call *call, int32_t rows) {
    const int32_t size = (int32_t)kith_pieces(kith_pieces(rows, call->op->parts), 6) * 6;
    const int32_t first = (int32_t)kith_min(call->begin * size, rows);
    return (slice){first, (int32_t)kith_min(size, rows - first)};
}

static void multiply_slice(const kith_call *call, kith_matrix a, kith_matrix b, kith_matrix c,
                           int how) {
    const slice part = slice_of(call, c.rows);
    a = how & KITH_TRANSPOSE_A ? kith_columns_of(a, part.first, part.count)
                               : kith_rows_of(a, part.first, part.count);
    kith_multiply(a, b, NULL, kith_rows_of(c, part.first, part.count), how);
}

static void shared_forward(const kith_call *call) {
    multiply_slice(call, call->value[X], call->value[WEIGHTS], call->value[OUT], KITH_REPLACE);
}

static void shared_backward(const kith_call *call) {
    const kith_matrix d_out = call->gradient[OUT];
    multiply_slice(call, call->value[X], d_out, call->gradient[WEIGHTS],
                   KITH_TRANSPOSE_A | KITH_ADD);
    multiply_slice(call, d_out, call->value[TRANSPOSED], call->gradient[X], KITH_ADD);
}

kith_tensor *kith_shared_product(kith_tape *tape, kith_tensor *a, kith_tensor *b) {
    static const kith_op_type type = {
        .forward = {{shared_forward, KITH_OVER_PARTS, .reads = VALUE(X) | VALUE(WEIGHTS),
                     .writes = VALUE(OUT)}},
        .backward = {
            {transpose_weights, KITH_ONCE, .reads = VALUE(WEIGHTS), .writes = VALUE(TRANSPOSED)},
            {shared_backward, KITH_OVER_PARTS,
             .reads = VALUE(X) | VALUE(TRANSPOSED) | GRADIENT(OUT),
             .writes = GRADIENT(X) | GRADIENT(WEIGHTS)}}};
    kith_tensor *out = kith_shared_tensor(tape, a->rows, b->columns);
    kith_tensor *transposed = kith_shared_tensor(tape, b->columns, b->rows);
    kith_record(tape, &(kith_op){&type, {a, b, out, transposed}, .parts = 4});
    return out;
}
