#include "nn/ops/grand.h"

#include "kernels/products.h"
#include "kernels/rowwise.h"
#include "nn/op.h"

enum { X, OUT, MEAN, TARGET = MEAN, RATE };

typedef struct {
    const bool *is_source; /* for each row of the view */
    float share;           /* 1 / their number */
} sources;

/* For each source in the block: to += weight x from. A shared matrix has the one row for all. */
static void add_at_sources(const kith_call *call, float weight, kith_matrix from, kith_matrix to) {
    const sources *set = call->settings;
    for (int32_t row = call->begin; row < call->end; row++)
        if (set->is_source[row])
            kith_dense()->add_scaled(to.columns, weight, kith_row(&from, row - call->begin),
                                     kith_row(&to, row - call->begin));
}

static kith_matrix for_every_row(kith_matrix shared) {
    shared.stride = 0;
    return shared;
}

static void average(const kith_call *call) {
    const sources *set = call->settings;
    add_at_sources(call, set->share, call->value[X], for_every_row(call->value[MEAN]));
}

static void average_backward(const kith_call *call) {
    const sources *set = call->settings;
    add_at_sources(call, set->share, for_every_row(call->gradient[MEAN]), call->gradient[X]);
}

static void centre(const kith_call *call) {
    kith_clear(call->value[OUT]);
    add_at_sources(call, 1, call->value[X], call->value[OUT]);
    add_at_sources(call, -1, for_every_row(call->value[MEAN]), call->value[OUT]);
}

static void centre_backward(const kith_call *call) {
    add_at_sources(call, 1, call->gradient[OUT], call->gradient[X]);
    add_at_sources(call, -1, call->gradient[OUT], for_every_row(call->gradient[MEAN]));
}

kith_tensor *kith_source_term(kith_tape *tape, kith_tensor *x, const int32_t *members,
                              int32_t count) {
    static const kith_op_type average_type = {
        .forward = {{average, .reads = VALUE(X), .writes = VALUE(MEAN)}},
        .backward = {{average_backward, .reads = GRADIENT(MEAN), .writes = GRADIENT(X)}}};
    static const kith_op_type centre_type = {
        .forward = {{centre, .reads = VALUE(X) | VALUE(MEAN), .writes = VALUE(OUT)}},
        .backward = {
            {centre_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X) | GRADIENT(MEAN)}}};
    const kith_view *view = &tape->view;
    bool *listed = KITH_NEW(&tape->arena, bool, view->population.features->rows);
    bool *is_source = KITH_NEW(&tape->arena, bool, view->rows);
    int32_t end = 0;
    for (int32_t i = 0; !tape->arena.failed && i < count; i++) listed[members[i]] = true;
    for (int32_t place = view->guests; !tape->arena.failed && place < view->rows; place++) {
        is_source[place] = listed[view->member[place]];
        if (is_source[place]) end = place + 1;
    }
    const int32_t *twins = view->population.twins;
    for (int32_t guest = 0; !tape->arena.failed && twins && guest < view->guests; guest++)
        is_source[guest] = listed[twins[guest]];
    const sources set = {is_source, 1.0f / (float)count};
    kith_tensor *mean = kith_shared_tensor(tape, 1, x->columns), *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&average_type, {x, NULL, mean}, KITH_SETTINGS(set), .rows = end});
    kith_record(tape, &(kith_op){&centre_type, {x, out, mean}, KITH_SETTINGS(set)});
    return out;
}

static void link_mean(const kith_call *call) {
    const kith_matrix x = call->value[X], out = call->value[OUT];
    const float share = 1.0f / (float)x.columns;
    kith_clear(out);
    for (int32_t link = 0; link < x.rows; link++) {
        float sum = 0;
        for (int32_t c = 0; c < x.columns; c++) sum += kith_row(&x, link)[c];
        *kith_row(&out, link) = share * sum;
    }
}

static void link_mean_backward(const kith_call *call) {
    const kith_matrix d_x = call->gradient[X], d_out = call->gradient[OUT];
    const float share = 1.0f / (float)d_x.columns;
    for (int32_t link = 0; link < d_x.rows; link++) {
        const float passed = share * *kith_row(&d_out, link);
        for (int32_t c = 0; c < d_x.columns; c++) kith_row(&d_x, link)[c] += passed;
    }
}

kith_tensor *kith_link_mean(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{link_mean, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{link_mean_backward, .reads = GRADIENT(OUT), .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_link_tensor(tape, x->links, 1);
    kith_record(tape, &(kith_op){&type, {x, out}, x->links});
    return out;
}

static float rate_of(const kith_call *call) {
    return kith_logistic(call->value[RATE].values[0]);
}

static void relax(const kith_call *call) {
    const float a = rate_of(call);
    const kith_matrix *out = &call->value[OUT];
    kith_rowwise()->mix(kith_floats(out), 1 - a, call->value[X].values, a,
                        call->value[TARGET].values, out->values);
}

static void relax_backward(const kith_call *call) {
    const kith_dense_kernels *dense = kith_dense();
    const float a = rate_of(call), *d_out = call->gradient[OUT].values;
    const int64_t count = kith_floats(&call->gradient[OUT]);
    dense->add_scaled(count, 1 - a, d_out, call->gradient[X].values);
    dense->add_scaled(count, a, d_out, call->gradient[TARGET].values);
    call->gradient[RATE].values[0] += a * (1 - a) *
                                      (dense->dot(count, d_out, call->value[TARGET].values) -
                                       dense->dot(count, d_out, call->value[X].values));
}

kith_tensor *kith_relax(kith_tape *tape, kith_tensor *z, kith_tensor *target, kith_tensor *rate) {
    enum { INPUTS = VALUE(X) | VALUE(TARGET) | VALUE(RATE) };
    static const kith_op_type type = {.forward = {{relax, .reads = INPUTS, .writes = VALUE(OUT)}},
                                      .backward = {{relax_backward, .reads = INPUTS | GRADIENT(OUT),
                                                    .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *out = kith_tensor_like(tape, z);
    kith_record(tape, &(kith_op){&type, {z, out, target, rate}});
    return out;
}
