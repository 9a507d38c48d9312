/* AdaLanczosNet's learned matrix. It is a summary of the cohort, so guests take no part in it. */
#include <math.h>

#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops/lanczos.h"

/* KERNEL is for each link, and SCALES, one over the root of the degree, for each row. CENTRE holds
 * the mean of x above the kernel's squared width. */
enum { X, STRENGTHS, OUT, KERNEL, SCALES, CENTRE, D_DEGREES, D_X };
enum { WIDTH = KITH_PAD };

static const kith_links *links_of(const kith_call *call) {
    return call->op->operands[STRENGTHS]->links;
}

static float squared_distance(const float *a, const float *b) {
    float sums[4] = {0};
    for (int c = 0; c < WIDTH; c += 4)
        for (int k = 0; k < 4; k++) sums[k] += (a[c + k] - b[c + k]) * (a[c + k] - b[c + k]);
    return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

/* to += factor x (a - b) */
static void add_difference(float factor, const float *a, const float *b, float *restrict to) {
    for (int c = 0; c < WIDTH; c++) to[c] += factor * (a[c] - b[c]);
}

/* The squared width is the mean squared distance over all pairs. */
static void measure(const kith_call *call) {
    const kith_view *view = call->view;
    const kith_matrix *x = &call->value[X];
    const double count = kith_member_count(view);
    double sums[WIDTH] = {0}, squares = 0;
    float *mean = call->value[CENTRE].values;
    for (int32_t row = view->guests; row < view->rows; row++)
        for (int c = 0; c < WIDTH; c++) sums[c] += kith_row(x, row)[c];
    for (int c = 0; c < WIDTH; c++) mean[c] = (float)(sums[c] / count);
    for (int32_t row = view->guests; row < view->rows; row++)
        squares += squared_distance(kith_row(x, row), mean);
    *kith_row(&call->value[CENTRE], 1) = (float)fmax(2 * squares / count, 1e-20);
}

static void weigh(const kith_call *call) {
    const kith_links *links = links_of(call);
    const kith_matrix *x = &call->value[X];
    const float sharpness = 1 / *kith_row(&call->value[CENTRE], 1);
    float *kernel = call->value[KERNEL].values, *scales = call->value[SCALES].values;
    for (int32_t row = call->view->guests; row < call->view->rows; row++) {
        float degree = 0;
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const float distance =
                squared_distance(kith_row(x, row), kith_row(x, links->sources[link]));
            kernel[link] = call->value[STRENGTHS].values[link] * expf(-sharpness * distance);
            degree += kernel[link];
        }
        scales[row] = 1 / sqrtf(degree);
    }
    for (int32_t row = call->view->guests; row < call->view->rows; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++)
            call->value[OUT].values[link] =
                kernel[link] * scales[row] * scales[links->sources[link]];
}

static void degrees_backward(const kith_call *call) {
    const kith_links *links = links_of(call);
    const float *scales = call->value[SCALES].values;
    float *d_degrees = call->value[D_DEGREES].values;
    kith_clear(call->value[D_DEGREES]);
    for (int32_t row = call->view->guests; row < call->view->rows; row++)
        for (int64_t link = links->offsets[row]; link < links->offsets[row + 1]; link++) {
            const int32_t source = links->sources[link];
            const float half = call->gradient[OUT].values[link] * call->value[OUT].values[link] / 2;
            d_degrees[row] -= half * scales[row] * scales[row];
            d_degrees[source] -= half * scales[source] * scales[source];
        }
}

static void weigh_backward(const kith_call *call) {
    const kith_links *links = links_of(call);
    const kith_view *view = call->view;
    const kith_matrix *x = &call->value[X], *d_x = &call->value[D_X];
    const float sharpness = 1 / *kith_row(&call->value[CENTRE], 1);
    double d_width = 0;
    kith_clear(*d_x);
    for (int32_t row = view->guests; row < view->rows; row++)
        for (int64_t link = links->offsets[row] + 1; link < links->offsets[row + 1]; link++) {
            const float *own = kith_row(x, row), *other = kith_row(x, links->sources[link]);
            const float d_exponent =
                call->gradient[OUT].values[link] * call->value[OUT].values[link] +
                call->value[D_DEGREES].values[row] * call->value[KERNEL].values[link];
            const float pull = 2 * sharpness * d_exponent;
            add_difference(pull, other, own, kith_row(d_x, row));
            add_difference(pull, own, other, kith_row(d_x, links->sources[link]));
            d_width += (double)d_exponent * squared_distance(own, other) * sharpness * sharpness;
        }
    const float push = (float)(4 * d_width / kith_member_count(view));
    for (int32_t row = view->guests; row < view->rows; row++)
        add_difference(push, kith_row(x, row), call->value[CENTRE].values, kith_row(d_x, row));
}

static void pass_gradient(const kith_call *call) {
    const kith_matrix *d_x = &call->gradient[X];
    kith_dense()->add_scaled(kith_floats(d_x), 1, kith_row(&call->value[D_X], call->begin),
                             d_x->values);
}

kith_tensor *kith_affinities(kith_tape *tape, kith_tensor *strengths, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{measure, KITH_ONCE, .gathers = VALUE(X), .writes = VALUE(CENTRE)},
                    {weigh, KITH_ONCE, .reads = VALUE(CENTRE),
                     .gathers = VALUE(X) | VALUE(STRENGTHS),
                     .writes = VALUE(OUT) | VALUE(KERNEL) | VALUE(SCALES)}},
        .backward = {
            {degrees_backward, KITH_ONCE, .reads = VALUE(OUT) | VALUE(SCALES) | GRADIENT(OUT),
             .writes = VALUE(D_DEGREES)},
            {weigh_backward, KITH_ONCE,
             .reads = VALUE(OUT) | VALUE(KERNEL) | VALUE(CENTRE) | VALUE(D_DEGREES) | GRADIENT(OUT),
             .gathers = VALUE(X), .writes = VALUE(D_X)},
            {pass_gradient, KITH_OVER_MEMBERS, .reads = VALUE(D_X), .writes = GRADIENT(X)}}};
    const int32_t rows = tape->view.rows;
    const int32_t count = strengths->links ? (int32_t)strengths->links->offsets[rows] : 0;
    kith_op op = {&type, {x, strengths}};
    op.operands[OUT] = kith_shared_tensor(tape, 1, count);
    op.operands[KERNEL] = kith_shared_tensor(tape, 1, count);
    op.operands[SCALES] = kith_shared_tensor(tape, 1, rows);
    op.operands[CENTRE] = kith_shared_tensor(tape, 2, WIDTH);
    op.operands[D_DEGREES] = kith_shared_tensor(tape, 1, rows);
    op.operands[D_X] = kith_shared_tensor(tape, rows, WIDTH);
    kith_record(tape, &op);
    return op.operands[OUT];
}
