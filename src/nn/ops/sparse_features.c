/* Sparse features on the tape. Their non-zeros are a per-link tensor, whose links lead from each
 * row to its features, so a product with weights is a spread from the weights' rows. */
#include "nn/ops/sparse_features.h"

#include "kernels/sparse.h"
#include "nn/op.h"
#include "nn/probe.h"

enum { ENTRIES, OUT, WEIGHTS };

static kith_link_block block_of(const kith_call *call) {
    const kith_links *links = call->op->operands[ENTRIES]->links;
    return (kith_link_block){call->end - call->begin, links->offsets + call->begin, links->sources};
}

static void list_features(kith_tape *tape, kith_op *op) {
    kith_links *links = (kith_links *)op->operands[ENTRIES]->links;
    links->sources = KITH_NEW(&tape->arena, int32_t, links->offsets[op->rows] + KITH_LINKS_AHEAD);
    for (int32_t place = 0; links->sources && place < op->rows; place++) {
        const kith_sparse_row row = kith_sparse_features_at(&tape->view, place);
        memcpy(links->sources + links->offsets[place], row.indices,
               (size_t)row.count * sizeof(int32_t));
    }
}

static void copy_entries(const kith_call *call) {
    float *to = call->value[ENTRIES].values;
    for (int32_t place = call->begin; place < call->end; place++) {
        const kith_sparse_row row = kith_sparse_features_at(call->view, place);
        to = mempcpy(to, row.values, (size_t)row.count * sizeof(float));
    }
}

static void scatter(const kith_call *call) {
    const kith_link_block links = block_of(call);
    const kith_matrix *entries = &call->value[ENTRIES], *out = &call->value[OUT];
    kith_clear(*out);
    for (int32_t r = 0; r < links.rows; r++)
        for (int64_t link = links.offsets[r]; link < links.offsets[r + 1]; link++)
            kith_row(out, r)[links.others[link]] = *kith_row(entries, link - links.offsets[0]);
}

static void scatter_backward(const kith_call *call) {
    const kith_link_block links = block_of(call);
    for (int32_t r = 0; r < links.rows; r++)
        for (int64_t link = links.offsets[r]; link < links.offsets[r + 1]; link++)
            *kith_row(&call->gradient[ENTRIES], link - links.offsets[0]) +=
                kith_row(&call->gradient[OUT], r)[links.others[link]];
}

/* The zeros are written out only if some operation other than a product reads them. */
static kith_tensor *with_entries(kith_tape *tape, kith_tensor *entries) {
    static const kith_op_type type = {
        .forward = {{scatter, .reads = VALUE(ENTRIES), .writes = VALUE(OUT)}},
        .backward = {{scatter_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(ENTRIES)}}};
    kith_tensor *out = kith_row_tensor(tape, tape->view.population.sparse->columns);
    kith_record(tape, &(kith_op){&type, {entries, out}});
    if (!tape->arena.failed) out->entries = entries;
    return out;
}

kith_tensor *kith_sparse_features(kith_tape *tape) {
    static const kith_op_type type = {.forward = {{copy_entries, .writes = VALUE(ENTRIES)}},
                                      .get_ready = list_features};
    kith_links *links = KITH_NEW(&tape->arena, kith_links, 1);
    int64_t *offsets = KITH_NEW(&tape->arena, int64_t, tape->view.rows + 1);
    if (tape->arena.failed) return &tape->placeholder;
    for (int32_t place = 0; place < tape->view.rows; place++)
        offsets[place + 1] = offsets[place] + kith_sparse_features_at(&tape->view, place).count;
    links->offsets = offsets;
    kith_tensor *entries = kith_link_column(tape, links);
    kith_record(tape, &(kith_op){&type, {entries}});
    return with_entries(tape, tape->probe ? kith_scaled_entries(tape, entries) : entries);
}

static void drop(const kith_call *call) {
    const kith_matrix in = call->value[ENTRIES], out = call->value[OUT];
    const kith_activation how = {
        KITH_IDENTITY, *(const float *)call->settings, call->key,
        (uint32_t)(kith_stored_rows(call->op->operands[OUT], call->begin) * out.stride)};
    for (int32_t i = 0; out.stride > 1 && i < out.rows; i++) {
        const float value = *kith_row(&in, i), four[] = {value, value, value, value};
        for (int32_t h = 0; h < out.stride; h += 4)
            memcpy(kith_row(&out, i) + h, four, sizeof four);
    }
    kith_rowwise()->activate(&how, kith_floats(&out), out.stride > 1 ? out.values : in.values,
                             out.values);
}

kith_tensor *kith_drop_by_head(kith_tape *tape, kith_tensor *x, float dropout, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{drop, .reads = VALUE(ENTRIES), .writes = VALUE(OUT)}}};
    if (!x->entries) return kith_activate(tape, x, KITH_IDENTITY, dropout);
    if (!tape->training || dropout == 0) return x;
    const kith_links *links = x->entries->links;
    kith_tensor *kept =
        heads == 1 ? kith_link_column(tape, links) : kith_link_tensor(tape, links, heads);
    kith_record(tape, &(kith_op){&type, {x->entries, kept}, KITH_SETTINGS(dropout), .noisy = true});
    return with_entries(tape, kept);
}

typedef struct {
    kith_heads heads;
    int32_t features;
    kith_link_block by_feature; /* the rows that have each feature, for the weights' gradient */
} product;

static void list_rows_by_feature(kith_tape *tape, kith_op *op) {
    if (!tape->training) return;
    product *self = (product *)op->settings;
    self->by_feature =
        kith_links_by_source(&tape->arena, op->operands[ENTRIES]->links, op->rows, self->features);
}

static void multiply(const kith_call *call) {
    const product *self = call->settings;
    const kith_link_block links = block_of(call);
    const kith_matrix *weights = &call->value[WEIGHTS], *out = &call->value[OUT];
    const bool biased = weights->rows > self->features;
    if (self->heads.count * self->heads.width < out->stride) kith_clear(*out);
    for (int32_t r = 0; biased && r < out->rows; r++)
        memcpy(kith_row(out, r), kith_row(weights, self->features),
               (size_t)out->stride * sizeof(float));
    kith_sparse()->gather(&links, &self->heads, &call->value[ENTRIES], weights, out, biased);
}

/* Each part gathers for some of the features. Summing over blocks of rows would take a copy of the
 * whole gradient for each, which is far larger than the few rows of it that a block touches. */
static void weights_backward(const kith_call *call) {
    const product *self = call->settings;
    const kith_matrix *d_out = &call->gradient[OUT], *d_weights = &call->gradient[WEIGHTS];
    const int64_t first = (int64_t)self->features * call->begin / call->op->parts;
    kith_link_block links = self->by_feature;
    links.offsets += first;
    links.rows = (int32_t)((int64_t)self->features * call->end / call->op->parts - first);
    const kith_matrix part = kith_rows_of(*d_weights, (int32_t)first, links.rows);
    kith_sparse()->gather(&links, &self->heads, &call->value[ENTRIES], d_out, &part, true);
    if (call->begin == 0 && d_weights->rows > self->features)
        kith_rowwise()->sum_columns(d_out, NULL, kith_row(d_weights, self->features), NULL);
}

static void entries_backward(const kith_call *call) {
    const product *self = call->settings;
    const kith_link_block links = block_of(call);
    kith_sparse()->dots(&links, &self->heads, &call->gradient[OUT], &call->value[WEIGHTS],
                        &call->gradient[ENTRIES]);
}

kith_tensor *kith_sparse_product(kith_tape *tape, kith_tensor *x, kith_tensor *weights) {
    enum { PARTS = 16 };
    static const kith_op_type type = {
        .forward = {{multiply, .reads = VALUE(ENTRIES) | VALUE(WEIGHTS), .writes = VALUE(OUT)}},
        .backward = {{entries_backward, .reads = VALUE(WEIGHTS) | GRADIENT(OUT),
                      .writes = GRADIENT(ENTRIES)},
                     {weights_backward, KITH_OVER_PARTS, .gathers = VALUE(ENTRIES) | GRADIENT(OUT),
                      .writes = GRADIENT(WEIGHTS)}},
        .get_ready = list_rows_by_feature};
    const int32_t heads = x->entries->columns, width = weights->columns / heads;
    const product self = {heads == 1 ? (kith_heads){1, kith_padded(width), 0, 0}
                                     : (kith_heads){heads, width, width, width},
                          x->columns};
    kith_tensor *out = kith_row_tensor(tape, weights->columns);
    kith_record(tape,
                &(kith_op){&type, {x->entries, out, weights}, KITH_SETTINGS(self), .parts = PARTS});
    return out;
}
