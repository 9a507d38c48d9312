/* DIFFormer's all-pair term without Q, K or V.
 *
 * All three are affine in z, so every sum over the cohort follows from z's mean m and covariance S.
 * With W the rows of a map without its bias, and c = 1 / (|Q| |K|), one head gives row i
 *
 *     mean(v) + c q_i (W_k' S W_v) / (1 + c q_i . mean(k))
 *
 * The second term is about a millionth of the first in a large cohort. Written this way it is never
 * added to it before the end, and so survives in single precision, as do its gradients. */
#include <math.h>

#include "kernels/algebra.h"
#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"

/* ---- The moments of z: (d + 1) x (d + 1), S with the row (m, 1) below it. ---- */

enum { Z, MOMENTS, GRAM, PULL };

static void sum_gram(const kith_call *call) {
    const kith_matrix z = call->value[Z], gram = call->value[GRAM];
    kith_multiply_thinned(z, call->op->operands[Z]->zeros, z, NULL, gram,
                          KITH_TRANSPOSE_A | KITH_ADD);
    kith_rowwise()->sum_columns(&z, NULL, kith_row(&gram, z.columns), NULL);
}

static void centre_gram(const kith_call *call) {
    const kith_matrix *gram = &call->value[GRAM], *moments = &call->value[MOMENTS];
    const int32_t d = gram->columns;
    const float share = kith_member_share(call), *sums = kith_row(gram, d);
    float *mean = kith_row(moments, d);
    for (int32_t c = 0; c < d; c++) mean[c] = share * sums[c];
    mean[d] = 1;
    for (int32_t r = 0; r < d; r++)
        kith_rowwise()->mix(d, share, kith_row(gram, r), -mean[r], mean, kith_row(moments, r));
}

/* The gradient at a row is affine in it: (z - m)(dS + dS') / n + dm / n. */
static void make_pull(const kith_call *call) {
    const kith_matrix *d_moments = &call->gradient[MOMENTS], *pull = &call->value[PULL];
    const int32_t d = pull->columns;
    const float share = kith_member_share(call), *mean = kith_row(&call->value[MOMENTS], d);
    float *bias = kith_row(pull, d);
    kith_transpose(kith_columns_of(kith_rows_of(*d_moments, 0, d), 0, d), *pull);
    for (int32_t c = 0; c < d; c++) bias[c] = share * kith_row(d_moments, d)[c];
    for (int32_t r = 0; r < d; r++) {
        float *row = kith_row(pull, r);
        kith_rowwise()->mix(d, share, row, share, kith_row(d_moments, r), row);
        kith_dense()->add_scaled(d, -mean[r], row, bias);
    }
}

static void apply_pull(const kith_call *call) {
    const kith_matrix z = call->value[Z], pull = call->value[PULL];
    kith_multiply_thinned(z, call->op->operands[Z]->zeros, pull, kith_row(&pull, z.columns),
                          call->gradient[Z], KITH_ADD);
}

static kith_tensor *moments_of(kith_tape *tape, kith_tensor *z) {
    static const kith_op_type type = {
        .forward = {{sum_gram, KITH_OVER_MEMBERS, .reads = VALUE(Z), .writes = VALUE(GRAM)},
                    {centre_gram, KITH_ONCE, .reads = VALUE(GRAM), .writes = VALUE(MOMENTS)}},
        .backward = {{make_pull, KITH_ONCE, .reads = VALUE(MOMENTS) | GRADIENT(MOMENTS),
                      .writes = VALUE(PULL)},
                     {apply_pull, KITH_OVER_MEMBERS, .reads = VALUE(Z) | VALUE(PULL),
                      .writes = GRADIENT(Z)}}};
    const int32_t d = z->columns;
    kith_tensor *moments = kith_shared_tensor(tape, d + 1, d + 1);
    kith_tensor *gram = kith_shared_tensor(tape, d + 1, d), *pull = kith_tensor_like(tape, gram);
    kith_record(tape, &(kith_op){&type, {z, moments, gram, pull}});
    return moments;
}

/* ---- The affine map from a row to each head's numerator, and then to each c q . mean(k). ----
 *
 * QUERY_MOMENTS is the moments times the query map: S W_q above mean(q). KEY_MOMENTS likewise. */

enum { QUERY, KEY, VALUES, QUERY_MOMENTS, KEY_MOMENTS, MAP, NORMS, INNER, D_INNER, SPACE };

/* Weight decay drives the maps towards 0. */
static const double least_norm = 1e-12;

static double norm_of(const kith_call *call, int map, int moments) {
    const kith_matrix *weights = &call->value[map], *product = &call->value[moments];
    const int32_t d = weights->rows - 1;
    const double mean_square =
        kith_dense()->dot((int64_t)d * weights->stride, weights->values, product->values) +
        kith_dense()->dot(product->columns, kith_row(product, d), kith_row(product, d));
    return fmax(sqrt(fmax(mean_square, 0) / kith_member_share(call)), least_norm);
}

static void measure_norms(const kith_call *call) {
    call->value[NORMS].values[0] = (float)norm_of(call, QUERY, QUERY_MOMENTS);
    call->value[NORMS].values[1] = (float)norm_of(call, KEY, KEY_MOMENTS);
}

/* This part's head of a matrix with d + 1 rows: with its last row, or without. */
static kith_matrix head_of(const kith_call *call, kith_matrix all) {
    return kith_columns_of(all, call->begin * (all.rows - 1), all.rows - 1);
}

static kith_matrix square_of(const kith_call *call, kith_matrix all) {
    return kith_rows_of(head_of(call, all), 0, all.rows - 1);
}

static void scale_square(kith_matrix square, float factor) {
    for (int32_t r = 0; r < square.rows; r++)
        kith_scale(square.columns, factor, kith_row(&square, r));
}

static float inverse_norms(const kith_call *call) {
    return 1 / (call->value[NORMS].values[0] * call->value[NORMS].values[1]);
}

static void make_map(const kith_call *call) {
    const kith_matrix query = head_of(call, call->value[QUERY]), *map = &call->value[MAP];
    const kith_matrix key_moments = head_of(call, call->value[KEY_MOMENTS]);
    const kith_matrix inner = square_of(call, call->value[INNER]);
    const int32_t d = query.columns, last = call->op->parts * d + call->begin;
    const float c = inverse_norms(call);
    kith_multiply(kith_rows_of(key_moments, 0, d), square_of(call, call->value[VALUES]), NULL,
                  inner, KITH_TRANSPOSE_A);
    scale_square(inner, c);
    kith_multiply(query, inner, NULL, head_of(call, *map), KITH_REPLACE);
    for (int32_t r = 0; r <= d; r++)
        kith_row(map, r)[last] =
            c * kith_dense()->dot(d, kith_row(&query, r), kith_row(&key_moments, d));
}

static void make_map_backward(const kith_call *call) {
    const kith_matrix query = head_of(call, call->value[QUERY]);
    const kith_matrix d_query = head_of(call, call->gradient[QUERY]);
    const kith_matrix key_moments = head_of(call, call->value[KEY_MOMENTS]);
    const kith_matrix d_key_moments = head_of(call, call->gradient[KEY_MOMENTS]);
    const kith_matrix d_map = head_of(call, call->gradient[MAP]);
    const kith_matrix d_inner = square_of(call, call->value[D_INNER]);
    const kith_matrix space = square_of(call, call->value[SPACE]);
    const int32_t d = query.columns, last = call->op->parts * d + call->begin;
    const float c = inverse_norms(call);

    kith_multiply(d_map, kith_transpose(square_of(call, call->value[INNER]), space), NULL, d_query,
                  KITH_ADD);
    kith_multiply(query, d_map, NULL, d_inner, KITH_TRANSPOSE_A);
    scale_square(d_inner, c);
    kith_multiply(kith_rows_of(key_moments, 0, d), d_inner, NULL,
                  square_of(call, call->gradient[VALUES]), KITH_ADD);
    kith_multiply(square_of(call, call->value[VALUES]), kith_transpose(d_inner, space), NULL,
                  d_key_moments, KITH_ADD);
    for (int32_t r = 0; r <= d; r++) {
        const float d_last = c * kith_row(&call->gradient[MAP], r)[last];
        kith_dense()->add_scaled(d, d_last, kith_row(&key_moments, d), kith_row(&d_query, r));
        kith_dense()->add_scaled(d, d_last, kith_row(&query, r), kith_row(&d_key_moments, d));
    }
}

static void norm_backward(const kith_call *call, int map, int moments, double norm,
                          double d_log_norm) {
    if (norm <= 1.5 * least_norm) return;
    const kith_matrix *weights = &call->value[map], *product = &call->value[moments];
    const kith_matrix *d_product = &call->gradient[moments];
    const int32_t d = weights->rows - 1;
    const int64_t square = (int64_t)d * weights->stride;
    const float d_mean_square = (float)(d_log_norm / (2 * norm * norm * kith_member_share(call)));
    kith_dense()->add_scaled(square, d_mean_square, product->values, call->gradient[map].values);
    kith_dense()->add_scaled(square, d_mean_square, weights->values, d_product->values);
    kith_dense()->add_scaled(product->columns, 2 * d_mean_square, kith_row(product, d),
                             kith_row(d_product, d));
}

static void measure_norms_backward(const kith_call *call) {
    const kith_matrix *map = &call->value[MAP];
    const float *norms = call->value[NORMS].values;
    /* The whole map is proportional to c. */
    const double d_log_c =
        kith_dense()->dot(kith_floats(map), map->values, call->gradient[MAP].values);
    norm_backward(call, QUERY, QUERY_MOMENTS, norms[0], -d_log_c);
    norm_backward(call, KEY, KEY_MOMENTS, norms[1], -d_log_c);
}

static kith_tensor *map_of(kith_tape *tape, kith_tensor *moments, kith_tensor *query,
                           kith_tensor *key, kith_tensor *value, int32_t heads) {
    enum {
        OF_NORMS = VALUE(QUERY) | VALUE(KEY) | VALUE(QUERY_MOMENTS) | VALUE(KEY_MOMENTS),
        OF_MAP = VALUE(QUERY) | VALUE(VALUES) | VALUE(KEY_MOMENTS)
    };
    static const kith_op_type type = {
        .forward = {{measure_norms, KITH_ONCE, .reads = OF_NORMS, .writes = VALUE(NORMS)},
                    {make_map, KITH_OVER_PARTS, .reads = OF_MAP | VALUE(NORMS),
                     .writes = VALUE(MAP) | VALUE(INNER)}},
        .backward = {{make_map_backward, KITH_OVER_PARTS,
                      .reads = OF_MAP | VALUE(NORMS) | VALUE(INNER) | GRADIENT(MAP),
                      .writes = GRADIENTS_OF(OF_MAP) | VALUE(D_INNER) | VALUE(SPACE)},
                     {measure_norms_backward, KITH_ONCE,
                      .reads = OF_NORMS | VALUE(NORMS) | VALUE(MAP) | GRADIENT(MAP),
                      .writes = GRADIENTS_OF(OF_NORMS)}}};
    kith_op op = {&type, {query, key, value}, .parts = heads};
    op.operands[QUERY_MOMENTS] = kith_shared_product(tape, moments, query);
    op.operands[KEY_MOMENTS] = kith_shared_product(tape, moments, key);
    op.operands[MAP] = kith_shared_tensor(tape, query->rows, query->columns + heads);
    op.operands[NORMS] = kith_shared_tensor(tape, 1, 2);
    for (int i = INNER; i <= SPACE; i++) op.operands[i] = kith_tensor_like(tape, query);
    kith_record(tape, &op);
    return op.operands[MAP];
}

/* ---- The rows. ---- */

enum { MAPPED, MEAN_VALUE, OUT };

static void divide(const kith_call *call) {
    kith_rowwise()->mean_ratio(&call->value[MAPPED], call->op->parts,
                               call->value[MEAN_VALUE].values, &call->value[OUT]);
}

static void divide_backward(const kith_call *call) {
    const kith_matrix *d_out = &call->gradient[OUT];
    kith_rowwise()->mean_ratio_backward(&call->value[MAPPED], call->op->parts, d_out,
                                        &call->gradient[MAPPED]);
    kith_rowwise()->sum_columns(d_out, NULL, call->gradient[MEAN_VALUE].values, NULL);
}

kith_tensor *kith_all_pair(kith_tape *tape, kith_tensor *z, kith_tensor *query, kith_tensor *key,
                           kith_tensor *value, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{divide, .reads = VALUE(MAPPED) | VALUE(MEAN_VALUE), .writes = VALUE(OUT)}},
        .backward = {{divide_backward, .reads = VALUE(MAPPED) | GRADIENT(OUT),
                      .writes = GRADIENT(MAPPED) | GRADIENT(MEAN_VALUE)}}};
    const int32_t d = z->columns;
    kith_tensor *moments = moments_of(tape, z);
    kith_tensor *mean = kith_shared_rows(tape, moments, d, 1);
    kith_tensor *mean_value =
        kith_shared_product(tape, mean, kith_mean_heads(tape, value, heads, 0, d + 1));
    kith_tensor *map = map_of(tape, moments, query, key, value, heads);
    kith_tensor *mapped = kith_cheap_to_remake(tape, kith_linear(tape, z, map));
    kith_tensor *out = kith_tensor_like(tape, z);
    kith_record(tape, &(kith_op){&type, {mapped, mean_value, out}, .parts = heads});
    return out;
}
