/* Rearranges a tensor whose heads lie side by side. */
#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"

enum { X, OUT };

typedef struct {
    int32_t heads, first, count;
    int32_t step; /* rows of the result from one head to the next: 0 adds them up */
} selection;

static void transfer(const selection *from, kith_matrix wide, kith_matrix tall, bool backward) {
    const float share = 1.0f / (float)from->heads;
    for (int32_t h = 0; h < from->heads; h++)
        for (int32_t r = 0; r < from->count; r++) {
            float *in = kith_row(&wide, from->first + r) + h * tall.columns;
            float *out = kith_row(&tall, h * from->step + r);
            kith_dense()->add_scaled(tall.columns, share, backward ? out : in, backward ? in : out);
        }
}

static void forward(const kith_call *call) {
    kith_clear(call->value[OUT]);
    transfer(call->settings, call->value[X], call->value[OUT], false);
}

static void backward(const kith_call *call) {
    transfer(call->settings, call->gradient[X], call->gradient[OUT], true);
}

static kith_tensor *record(kith_tape *tape, kith_tensor *x, selection from) {
    static const kith_op_type type = {
        .forward = {{forward, KITH_ONCE, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{backward, KITH_ONCE, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    const int32_t rows = (from.heads - 1) * from.step + from.count;
    kith_tensor *out = kith_shared_tensor(tape, rows, x->columns / from.heads);
    kith_record(tape, &(kith_op){&type, {x, out}, KITH_SETTINGS(from)});
    return out;
}

kith_tensor *kith_mean_heads(kith_tape *tape, kith_tensor *x, int32_t heads, int32_t first,
                             int32_t count) {
    return record(tape, x, (selection){heads, first, count, 0});
}

kith_tensor *kith_stack_heads(kith_tape *tape, kith_tensor *x, int32_t heads, int32_t first,
                              int32_t count) {
    return record(tape, x, (selection){heads, first, count, count});
}

static void average(const kith_call *call) {
    const kith_matrix *out = &call->value[OUT];
    kith_clear(*out);
    transfer(&(selection){*(const int32_t *)call->settings, 0, out->rows}, call->value[X], *out,
             false);
}

static void average_backward(const kith_call *call) {
    const kith_matrix *d_out = &call->gradient[OUT];
    transfer(&(selection){*(const int32_t *)call->settings, 0, d_out->rows}, call->gradient[X],
             *d_out, true);
}

kith_tensor *kith_average_heads(kith_tape *tape, kith_tensor *x, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{average, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{average_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_row_tensor(tape, x->columns / heads);
    kith_record(tape, &(kith_op){&type, {x, out}, KITH_SETTINGS(heads)});
    return out;
}
