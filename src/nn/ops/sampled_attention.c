/* NodeFormer's all-pair term. Dividing the queries instead of the results makes all the samples of
 * a head one deep product, and no result for a single sample is ever held. */
#include "kernels/products.h"
#include "kernels/random_features.h"
#include "nn/op.h"
#include "nn/ops/nodeformer.h"

enum { QUERIES, PRODUCTS, TOTALS, OUT, TOTALS_T, PRODUCTS_T, SPACE, BACKWARD_SPACE };

static kith_matrix head_of(const kith_call *call, kith_matrix stacked, int32_t head) {
    return kith_head_of(stacked, KITH_STACKED, call->op->parts, head);
}

static void transpose_totals(const kith_call *call) {
    kith_transpose(head_of(call, call->value[TOTALS], call->begin),
                   head_of(call, call->value[TOTALS_T], call->begin));
}

static void transpose_products(const kith_call *call) {
    kith_transpose(head_of(call, call->value[PRODUCTS], call->begin),
                   head_of(call, call->value[PRODUCTS_T], call->begin));
}

typedef struct {
    kith_matrix queries, divisors, divided;
} head_rows;

static head_rows divide_queries(const kith_call *call, int32_t head, kith_matrix space) {
    const kith_matrix totals = head_of(call, call->value[TOTALS_T], head);
    const head_rows rows = {
        kith_columns_of(call->value[QUERIES], head * KITH_FEATURE_ROOM, KITH_FEATURES),
        kith_columns_of(space, 0, totals.columns),
        kith_columns_of(space, KITH_PAD, totals.columns * KITH_FEATURES)};
    kith_multiply(rows.queries, totals, NULL, rows.divisors, KITH_REPLACE);
    kith_random_features()->divide(&rows.queries, &rows.divisors, &rows.divided);
    return rows;
}

static void forward(const kith_call *call) {
    for (int32_t h = 0; h < call->op->parts; h++)
        kith_multiply(divide_queries(call, h, call->value[SPACE]).divided,
                      head_of(call, call->value[PRODUCTS], h), NULL, call->value[OUT],
                      h == 0 ? KITH_REPLACE : KITH_ADD);
}

static void backward(const kith_call *call) {
    const kith_matrix d_out = call->gradient[OUT];
    for (int32_t h = 0; h < call->op->parts; h++) {
        const head_rows rows = divide_queries(call, h, call->value[BACKWARD_SPACE]);
        const kith_matrix d_queries =
            kith_columns_of(call->gradient[QUERIES], h * KITH_FEATURE_ROOM, KITH_FEATURES);
        kith_multiply(rows.divided, d_out, NULL, head_of(call, call->gradient[PRODUCTS], h),
                      KITH_TRANSPOSE_A | KITH_ADD);
        /* From here on, the divided queries and the divisors give way to their gradients. */
        kith_multiply(d_out, head_of(call, call->value[PRODUCTS_T], h), NULL, rows.divided,
                      KITH_REPLACE);
        kith_random_features()->divide_backward(&rows.queries, &rows.divisors, &rows.divided,
                                                &d_queries);
        kith_multiply(rows.divisors, head_of(call, call->value[TOTALS], h), NULL, d_queries,
                      KITH_ADD);
        kith_multiply(rows.divisors, rows.queries, NULL, head_of(call, call->gradient[TOTALS], h),
                      KITH_TRANSPOSE_A | KITH_ADD);
    }
}

kith_tensor *kith_sampled_attention(kith_tape *tape, kith_tensor *queries, kith_key_sums sums,
                                    int32_t heads) {
    static const kith_op_type type = {
        .forward = {{transpose_totals, KITH_OVER_PARTS, .reads = VALUE(TOTALS),
                     .writes = VALUE(TOTALS_T)},
                    {forward, .reads = VALUE(QUERIES) | VALUE(PRODUCTS) | VALUE(TOTALS_T),
                     .writes = VALUE(OUT) | VALUE(SPACE)}},
        .backward = {{transpose_products, KITH_OVER_PARTS, .reads = VALUE(PRODUCTS),
                      .writes = VALUE(PRODUCTS_T)},
                     {backward,
                      .reads = VALUE(QUERIES) | VALUE(TOTALS) | VALUE(TOTALS_T) |
                               VALUE(PRODUCTS_T) | GRADIENT(OUT),
                      .writes = GRADIENT(QUERIES) | GRADIENT(PRODUCTS) | GRADIENT(TOTALS) |
                                VALUE(BACKWARD_SPACE)}}};
    const int32_t d = sums.products->columns, depth = sums.products->rows / heads;
    kith_op op = {&type, {queries, sums.products, sums.totals}, .parts = heads};
    op.operands[OUT] = kith_row_tensor(tape, d);
    op.operands[TOTALS_T] =
        kith_shared_tensor(tape, heads * KITH_FEATURES, sums.totals->rows / heads);
    op.operands[PRODUCTS_T] = kith_shared_tensor(tape, heads * d, depth);
    op.operands[SPACE] = kith_row_tensor(tape, KITH_PAD + depth);
    op.operands[BACKWARD_SPACE] = kith_tensor_like(tape, op.operands[SPACE]);
    kith_record(tape, &op);
    return op.operands[OUT];
}
