/* NodeFormer's edge loss. The attention along a link is (query . key) / (query . all keys), and the
 * divisor is the same for all links of a row, so the loss is the difference of two sums of logs. */
#include "kernels/products.h"
#include "kernels/random_features.h"
#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/nodeformer.h"

/* ---- The members' total of the keys, with each head in a column of its own. ---- */

enum { KEYS, TOTAL, COLUMNS };

static void sum_keys(const kith_call *call) {
    kith_rowwise()->sum_columns(&call->value[KEYS], NULL, call->value[TOTAL].values, NULL);
}

static void part_heads(const kith_call *call) {
    const kith_matrix *columns = &call->value[COLUMNS];
    for (int32_t r = 0; r < columns->rows; r++)
        kith_row(columns, r)[r / KITH_FEATURE_ROOM] = call->value[TOTAL].values[r];
}

static void part_heads_backward(const kith_call *call) {
    const kith_matrix *d_columns = &call->gradient[COLUMNS];
    for (int32_t r = 0; r < d_columns->rows; r++)
        call->gradient[TOTAL].values[r] += kith_row(d_columns, r)[r / KITH_FEATURE_ROOM];
}

static void sum_keys_backward(const kith_call *call) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *d_keys = &call->gradient[KEYS];
    for (int32_t r = 0; r < d_keys->rows; r++)
        dense->add_scaled(d_keys->columns, 1, call->gradient[TOTAL].values, kith_row(d_keys, r));
}

kith_tensor *kith_total_keys(kith_tape *tape, kith_tensor *keys, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{sum_keys, KITH_OVER_MEMBERS, .reads = VALUE(KEYS), .writes = VALUE(TOTAL)},
                    {part_heads, KITH_ONCE, .reads = VALUE(TOTAL), .writes = VALUE(COLUMNS)}},
        .backward = {
            {part_heads_backward, KITH_ONCE, .reads = GRADIENT(COLUMNS), .writes = GRADIENT(TOTAL)},
            {sum_keys_backward, KITH_OVER_MEMBERS, .reads = GRADIENT(TOTAL),
             .writes = GRADIENT(KEYS)}}};
    kith_tensor *total = kith_shared_tensor(tape, 1, keys->columns);
    kith_tensor *columns = kith_shared_tensor(tape, keys->columns, heads);
    kith_record(tape, &(kith_op){&type, {keys, total, columns}});
    return columns;
}

/* ---- The sum over members and columns of log(x), averaged over a member's links if any. ---- */

enum { X, SUM, SLOPES };

static void sum_logs(const kith_call *call) {
    const kith_tensor *x = call->op->operands[X];
    const kith_matrix *slopes = &call->value[SLOPES];
    float *weights = slopes->values;
    kith_clear(*slopes);
    for (int32_t row = call->begin; row < call->end; row++) {
        const int64_t count = kith_stored_rows(x, row + 1) - kith_stored_rows(x, row);
        const float weight = 1 / (float)count;
        for (int64_t i = 0; i < count; i++, weights += slopes->stride)
            for (int32_t c = 0; c < slopes->columns; c++) weights[c] = weight;
    }
    call->value[SUM].values[0] += kith_random_features()->sum_logs(
        kith_floats(slopes), call->value[X].values, slopes->values);
}

static void sum_logs_backward(const kith_call *call) {
    const kith_matrix *slopes = &call->value[SLOPES];
    kith_dense()->add_scaled(kith_floats(slopes), call->gradient[SUM].values[0], slopes->values,
                             call->gradient[X].values);
}

static void add_logs_to_loss(kith_tape *tape, kith_tensor *x, float weight) {
    static const kith_op_type type = {
        .forward = {{sum_logs, KITH_OVER_MEMBERS, .reads = VALUE(X),
                     .writes = VALUE(SUM) | VALUE(SLOPES)}},
        .backward = {{sum_logs_backward, KITH_OVER_MEMBERS, .reads = VALUE(SLOPES) | GRADIENT(SUM),
                      .writes = GRADIENT(X)}}};
    kith_tensor *sum = kith_shared_tensor(tape, 1, 1);
    kith_record(tape, &(kith_op){&type, {x, sum, kith_tensor_like(tape, x)}});
    kith_add_loss(sum, weight);
}

void kith_add_edge_loss(kith_tape *tape, kith_tensor *queries, kith_tensor *keys,
                        kith_tensor *total, float weight) {
    const int32_t heads = total->columns;
    const kith_links *links = kith_tape_links(tape);
    if (tape->arena.failed) return;
    const float share = weight / ((float)heads * (float)links->offsets[tape->view.rows]);
    add_logs_to_loss(tape, kith_linear(tape, queries, total), share);
    add_logs_to_loss(tape, kith_link_dots(tape, links, queries, keys, heads), -share);
}
