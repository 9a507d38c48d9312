/* Operations on a few numbers for each link: one for each head. */
#include "kernels/products.h"
#include "nn/ops.h"
#include "nn/ops/link_blocks.h"

enum { X, OUT, VECTORS };

static void total(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    kith_clear(call->value[OUT]);
    kith_sparse()->sum_links(&links, &call->value[X], &call->value[OUT]);
}

static void total_backward(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->add_ends(&links, &call->gradient[OUT], NULL, &call->gradient[X]);
}

/* For a kith_link_column, which the kernel cannot read. */
static void total_weights(const kith_call *call) {
    const int64_t *offsets = call->op->links->offsets;
    kith_clear(call->value[OUT]);
    for (int32_t row = call->begin; row < call->end; row++)
        for (int64_t link = offsets[row]; link < offsets[row + 1]; link++)
            *kith_row(&call->value[OUT], row - call->begin) +=
                call->value[X].values[link - offsets[call->begin]];
}

kith_tensor *kith_link_totals(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{total, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{total_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    static const kith_op_type unpadded = {
        .forward = {{total_weights, .reads = VALUE(X), .writes = VALUE(OUT)}}};
    kith_tensor *out = kith_row_tensor(tape, x->columns);
    kith_record(tape, &(kith_op){x->stride == 1 ? &unpadded : &type, {x, out}, x->links});
    return out;
}

static void softmax(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->softmax(&links, &call->value[X], &call->value[OUT]);
}

static void softmax_backward(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->softmax_backward(&links, &call->value[OUT], &call->gradient[OUT],
                                    &call->gradient[X]);
}

kith_tensor *kith_link_softmax(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{softmax, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {
            {softmax_backward, .reads = VALUE(OUT) | GRADIENT(OUT), .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out}, x->links});
    return out;
}

static const float *block_weights(const kith_call *call) {
    return call->op->links->weights + call->op->links->offsets[call->begin];
}

static void weigh(const kith_call *call) {
    kith_sparse()->scale_links(&call->value[X], block_weights(call), &call->value[OUT], false);
}

static void weigh_backward(const kith_call *call) {
    kith_sparse()->scale_links(&call->gradient[OUT], block_weights(call), &call->gradient[X], true);
}

kith_tensor *kith_weigh_links(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{weigh, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{weigh_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out}, x->links});
    return out;
}

/* A score is linear in the two rows, so each row is reduced to two numbers a head before any link
 * is visited: as a reader, x . (W a), in the first half of the columns, and as a source in the
 * second. */
static void fold_vectors(const kith_call *call) {
    const int32_t heads = call->op->parts, h = call->begin;
    const kith_matrix *weights = &call->value[X], *out = &call->value[OUT];
    const int32_t width = weights->columns / heads, half = out->columns / 2;
    for (int32_t r = 0; r < weights->rows; r++)
        for (int32_t end = 0; end < 2; end++)
            kith_row(out, r)[end * half + h] =
                kith_dense()->dot(width, kith_row(weights, r) + h * width,
                                  kith_row(&call->value[VECTORS], end) + h * width);
}

static void fold_vectors_backward(const kith_call *call) {
    const int32_t heads = call->op->parts, h = call->begin;
    const kith_matrix *weights = &call->value[X], *d_out = &call->gradient[OUT];
    const int32_t width = weights->columns / heads, half = d_out->columns / 2;
    for (int32_t r = 0; r < weights->rows; r++)
        for (int32_t end = 0; end < 2; end++) {
            const float d = kith_row(d_out, r)[end * half + h];
            kith_dense()->add_scaled(width, d, kith_row(&call->value[VECTORS], end) + h * width,
                                     kith_row(&call->gradient[X], r) + h * width);
            kith_dense()->add_scaled(width, d, kith_row(weights, r) + h * width,
                                     kith_row(&call->gradient[VECTORS], end) + h * width);
        }
}

static kith_matrix as_source(kith_matrix halves) {
    return kith_columns_of(halves, halves.columns / 2, halves.columns / 2);
}

static void score(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    const kith_matrix own = kith_rows_of(call->value[X], call->begin, links.rows);
    const kith_matrix sources = as_source(call->value[X]);
    kith_clear(call->value[OUT]);
    kith_sparse()->add_ends(&links, &own, &sources, &call->value[OUT]);
}

static void score_readers_backward(const kith_call *call) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->sum_links(&links, &call->gradient[OUT], &call->gradient[X]);
}

static void score_sources_backward(const kith_call *call) {
    const kith_link_block links = kith_links_read_by(call);
    const kith_matrix d_sources = as_source(call->gradient[X]);
    kith_sparse()->sum_links(&links, &call->gradient[OUT], &d_sources);
}

/* `halves` has each row's scores as a reader, and then as a source. */
static kith_tensor *share_out(kith_tape *tape, kith_tensor *halves, kith_tensor *scores) {
    static const kith_op_type type = {
        .forward = {{score, .gathers = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{score_readers_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)},
                     {score_sources_backward, KITH_OVER_SOURCES, .gathers = GRADIENT(OUT),
                      .writes = GRADIENT(X)}}};
    kith_record(tape, &(kith_op){&type, {halves, scores}, scores->links});
    kith_cheap_to_remake(tape, scores);
    scores = kith_cheap_to_remake(tape, kith_activate(tape, scores, KITH_LEAKY_RELU, 0));
    return kith_cheap_to_remake(tape, kith_link_softmax(tape, scores));
}

kith_tensor *kith_attention(kith_tape *tape, const kith_links *links, kith_tensor *x,
                            kith_tensor *weights, kith_tensor *vectors, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{fold_vectors, KITH_OVER_PARTS, .reads = VALUE(X) | VALUE(VECTORS),
                     .writes = VALUE(OUT)}},
        .backward = {{fold_vectors_backward, KITH_OVER_PARTS,
                      .reads = VALUE(X) | VALUE(VECTORS) | GRADIENT(OUT),
                      .writes = GRADIENT(X) | GRADIENT(VECTORS)}}};
    kith_tensor *scores = kith_link_tensor(tape, links, heads);
    kith_tensor *folded = kith_shared_tensor(tape, weights->rows, 2 * scores->stride);
    kith_record(tape, &(kith_op){&type, {weights, folded, vectors}, .parts = heads});
    return share_out(tape, kith_linear(tape, x, folded), scores);
}

/* Folding the vectors into an identity only moves each of their numbers to its head's column. */
static void transfer_vectors(int32_t heads, kith_matrix vectors, kith_matrix folded,
                             bool backward) {
    const int32_t width = vectors.columns / heads, half = folded.columns / 2;
    for (int32_t r = 0; r < folded.rows; r++)
        for (int32_t end = 0; end < 2; end++) {
            float *from = kith_row(&vectors, end) + r,
                  *to = kith_row(&folded, r) + end * half + r / width;
            if (backward)
                *from += *to;
            else
                *to = *from;
        }
}

static void place_vectors(const kith_call *call) {
    transfer_vectors(call->op->parts, call->value[VECTORS], call->value[OUT], false);
}

static void place_vectors_backward(const kith_call *call) {
    transfer_vectors(call->op->parts, call->gradient[VECTORS], call->gradient[OUT], true);
}

kith_tensor *kith_projected_attention(kith_tape *tape, const kith_links *links,
                                      kith_tensor *projected, kith_tensor *vectors, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{place_vectors, KITH_ONCE, .reads = VALUE(VECTORS), .writes = VALUE(OUT)}},
        .backward = {{place_vectors_backward, KITH_ONCE, .reads = GRADIENT(OUT),
                      .writes = GRADIENT(VECTORS)}}};
    kith_tensor *scores = kith_link_tensor(tape, links, heads);
    kith_tensor *folded = kith_shared_tensor(tape, projected->columns, 2 * scores->stride);
    kith_record(tape, &(kith_op){&type, {NULL, folded, vectors}, .parts = heads});
    return share_out(tape, kith_linear(tape, projected, folded), scores);
}
