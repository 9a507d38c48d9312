/* Two operations that are each other's gradient. Both relate a value for each link and head to the
 * row that reads the link and the row that is its source. */
#include "kernels/products.h"
#include "nn/ops.h"
#include "nn/ops/link_blocks.h"
#include "nn/probe.h"

enum { LINK, READER, SOURCE, BIAS };

static void gather_from_sources(const kith_call *call, const kith_matrix *weights,
                                const kith_matrix *to, bool accumulate) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->gather(&links, call->settings, weights, &call->value[SOURCE], to, accumulate);
}

static void gather_from_readers(const kith_call *call, const kith_matrix *weights,
                                const kith_matrix *readers) {
    kith_link_block links = kith_links_read_by(call);
    kith_matrix by_link = *weights;
    if (by_link.values == call->op->links->weights) { /* their copy needs no random reads */
        by_link.values = call->op->links->reader_weights + links.offsets[0];
        links.numbers = NULL;
    }
    const kith_heads *heads = call->settings;
    const kith_heads reversed = {heads->count, heads->width, heads->other_step, heads->own_step};
    kith_sparse()->gather(&links, &reversed, &by_link, readers, &call->gradient[SOURCE], true);
}

static void add_dots(const kith_call *call, const kith_matrix *readers, const kith_matrix *to) {
    const kith_link_block links = kith_links_read(call);
    kith_sparse()->dots(&links, call->settings, readers, &call->value[SOURCE], to);
}

/* One head takes the padding along, so that it works in whole vectors. */
static kith_heads heads_of(int32_t count, int32_t width, bool shared_source) {
    if (count == 1) return (kith_heads){1, kith_padded(width), 0, 0};
    return (kith_heads){count, width, width, shared_source ? 0 : width};
}

static void spread(const kith_call *call) {
    const kith_heads *heads = call->settings;
    const kith_matrix *out = &call->value[READER];
    if (heads->count * heads->width < out->stride) kith_clear(*out);
    gather_from_sources(call, &call->value[LINK], out, false);
}

static void spread_onto_bias(const kith_call *call) {
    const kith_matrix *out = &call->value[READER];
    for (int32_t r = 0; r < out->rows; r++)
        memcpy(kith_row(out, r), call->value[BIAS].values, (size_t)out->stride * sizeof(float));
    gather_from_sources(call, &call->value[LINK], out, true);
}

static void spread_bias_backward(const kith_call *call) {
    kith_rowwise()->sum_columns(&call->gradient[READER], NULL, call->gradient[BIAS].values, NULL);
}

static void spread_weights_backward(const kith_call *call) {
    add_dots(call, &call->gradient[READER], &call->gradient[LINK]);
}

static void spread_sources_backward(const kith_call *call) {
    gather_from_readers(call, &call->value[LINK], &call->gradient[READER]);
}

#define SPREAD_BACKWARD                                                                            \
    {spread_weights_backward, .reads = GRADIENT(READER), .gathers = VALUE(SOURCE),                 \
     .writes = GRADIENT(LINK)},                                                                    \
    {                                                                                              \
        spread_sources_backward, KITH_OVER_SOURCES, .gathers = VALUE(LINK) | GRADIENT(READER),     \
                                                    .writes = GRADIENT(SOURCE)                     \
    }

kith_tensor *kith_spread(kith_tape *tape, kith_tensor *weights, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{spread, .reads = VALUE(LINK), .gathers = VALUE(SOURCE),
                     .writes = VALUE(READER)}},
        .backward = {SPREAD_BACKWARD}};
    weights = kith_scaled_links(tape, weights);
    const kith_heads heads = heads_of(weights->columns, x->columns, true);
    kith_tensor *out = kith_row_tensor(tape, weights->columns * x->columns);
    kith_record(tape, &(kith_op){&type, {weights, out, x}, weights->links, KITH_SETTINGS(heads)});
    return out;
}

kith_tensor *kith_spread_by_head(kith_tape *tape, kith_tensor *weights, kith_tensor *x,
                                 kith_tensor *bias) {
    static const kith_op_type type = {
        .forward = {{spread_onto_bias, .reads = VALUE(LINK) | VALUE(BIAS), .gathers = VALUE(SOURCE),
                     .writes = VALUE(READER)}},
        .backward = {{spread_bias_backward, .reads = GRADIENT(READER), .writes = GRADIENT(BIAS)},
                     SPREAD_BACKWARD}};
    weights = kith_scaled_links(tape, weights);
    const kith_heads heads = heads_of(weights->columns, x->columns / weights->columns, false);
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape,
                &(kith_op){&type, {weights, out, x, bias}, weights->links, KITH_SETTINGS(heads)});
    return out;
}

/* Spreads x and then applies the map, so that a neighbour's row is read once for all heads. The
 * weights of a row's links do not sum to 1, so their total scales the map's bias. */
kith_tensor *kith_spread_values(kith_tape *tape, kith_tensor *weights, kith_tensor *x,
                                kith_tensor *map, int32_t heads) {
    kith_tensor *(*const arrange)(kith_tape *, kith_tensor *, int32_t, int32_t, int32_t) =
        weights->columns == 1 ? kith_mean_heads : kith_stack_heads;
    kith_tensor *slopes = arrange(tape, map, heads, 0, x->columns);
    kith_tensor *bias = arrange(tape, map, heads, x->columns, 1);
    kith_tensor *mapped = kith_linear(tape, kith_spread(tape, weights, x), slopes);
    return kith_add(
        tape, mapped,
        kith_linear(tape, kith_link_totals(tape, kith_scaled_links(tape, weights)), bias));
}

static void dots(const kith_call *call) {
    kith_clear(call->value[LINK]);
    add_dots(call, &call->value[READER], &call->value[LINK]);
}

static void dots_readers_backward(const kith_call *call) {
    gather_from_sources(call, &call->gradient[LINK], &call->gradient[READER], true);
}

static void dots_sources_backward(const kith_call *call) {
    gather_from_readers(call, &call->gradient[LINK], &call->value[READER]);
}

kith_tensor *kith_link_dots(kith_tape *tape, const kith_links *links, kith_tensor *own,
                            kith_tensor *other, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{dots, .reads = VALUE(READER), .gathers = VALUE(SOURCE),
                     .writes = VALUE(LINK)}},
        .backward = {{dots_readers_backward, .reads = GRADIENT(LINK), .gathers = VALUE(SOURCE),
                      .writes = GRADIENT(READER)},
                     {dots_sources_backward, KITH_OVER_SOURCES,
                      .gathers = GRADIENT(LINK) | VALUE(READER), .writes = GRADIENT(SOURCE)}}};
    const kith_heads layout = heads_of(heads, own->columns / heads, false);
    kith_tensor *out = kith_link_tensor(tape, links, heads);
    kith_record(tape, &(kith_op){&type, {out, own, other}, links, KITH_SETTINGS(layout)});
    return out;
}
