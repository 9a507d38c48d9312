/* Both norms end in the same operation: a scale and a shift for each column. */
#include <math.h>

#include "nn/op.h"
#include "nn/ops.h"

enum { X, OUT, SCALES, LINE = SCALES, RUNNING };

/* The rows of a line, and of a tensor of moments or of running statistics. */
enum { SCALE, SHIFT };
enum { SQUARES, SUMS };
enum { VARIANCE, MEAN };

/* Ones above zeros. */
static const kith_start unit_start = {.drawn_rows = 1, .centre = 1};

static void apply_line(const kith_call *call) {
    const kith_matrix *line = &call->value[LINE];
    kith_rowwise()->scale_columns(&call->value[X], kith_row(line, SCALE), kith_row(line, SHIFT),
                                  &call->value[OUT], false);
}

static void apply_line_backward(const kith_call *call) {
    const kith_matrix *d_out = &call->gradient[OUT], *d_line = &call->gradient[LINE];
    kith_rowwise()->sum_columns(d_out, &call->value[X], kith_row(d_line, SHIFT),
                                kith_row(d_line, SCALE));
    kith_rowwise()->scale_columns(d_out, kith_row(&call->value[LINE], SCALE), NULL,
                                  &call->gradient[X], true);
}

static kith_tensor *scale_and_shift(kith_tape *tape, kith_tensor *x, kith_tensor *line) {
    static const kith_op_type type = {
        .forward = {{apply_line, .reads = VALUE(X) | VALUE(LINE), .writes = VALUE(OUT)}},
        .backward = {{apply_line_backward, .reads = VALUE(X) | VALUE(LINE) | GRADIENT(OUT),
                      .writes = GRADIENT(X) | GRADIENT(LINE)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out, line}});
    return out;
}

static kith_tensor *learned_line(kith_tape *tape, const char *owner, int32_t columns) {
    return kith_parameter(tape, kith_name(tape, owner, "norm"), 2, columns, unit_start);
}

static void standardise(const kith_call *call) {
    kith_rowwise()->standardise(&call->value[X], &call->value[OUT], &call->value[SCALES]);
}

static void standardise_backward(const kith_call *call) {
    kith_rowwise()->standardise_backward(&call->value[OUT], &call->value[SCALES],
                                         &call->gradient[OUT], &call->gradient[X]);
}

kith_tensor *kith_layer_norm(kith_tape *tape, const char *owner, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{standardise, .reads = VALUE(X), .writes = VALUE(OUT) | VALUE(SCALES)}},
        .backward = {{standardise_backward, .reads = VALUE(OUT) | VALUE(SCALES) | GRADIENT(OUT),
                      .writes = GRADIENT(X)}}};
    kith_tensor *out = kith_tensor_like(tape, x);
    kith_record(tape, &(kith_op){&type, {x, out, kith_row_tensor(tape, 1)}});
    return scale_and_shift(tape, out, learned_line(tape, owner, x->columns));
}

static void sum_moments(const kith_call *call) {
    const kith_matrix *x = &call->value[X], *moments = &call->value[OUT];
    kith_rowwise()->sum_columns(x, x, kith_row(moments, SUMS), kith_row(moments, SQUARES));
}

/* The squares' gradient arrives doubled, which is what x is multiplied by. */
static void sum_moments_backward(const kith_call *call) {
    const kith_matrix *d_moments = &call->gradient[OUT];
    kith_rowwise()->scale_columns(&call->value[X], kith_row(d_moments, SQUARES),
                                  kith_row(d_moments, SUMS), &call->gradient[X], true);
}

typedef struct {
    double count, mean, variance;
} column_statistics;

static column_statistics statistics_of(const kith_call *call, int32_t column) {
    const kith_matrix *moments = &call->value[X];
    const double count = call->view->rows - call->view->guests;
    const double mean = kith_row(moments, SUMS)[column] / count;
    return (column_statistics){count, mean,
                               fmax(kith_row(moments, SQUARES)[column] / count - mean * mean, 0)};
}

static void set_line(const kith_call *call, int32_t column, double mean, double variance) {
    const kith_matrix *learned = &call->value[LINE], *out = &call->value[OUT];
    const double scale = kith_row(learned, SCALE)[column] / sqrt(variance + KITH_NORM_EPSILON);
    kith_row(out, SCALE)[column] = (float)scale;
    kith_row(out, SHIFT)[column] = (float)(kith_row(learned, SHIFT)[column] - scale * mean);
}

static void line_from_batch(const kith_call *call) {
    const double momentum = 0.1;
    float *means = kith_row(&call->value[RUNNING], MEAN);
    float *variances = kith_row(&call->value[RUNNING], VARIANCE);
    for (int32_t c = 0; c < call->value[OUT].columns; c++) {
        const column_statistics batch = statistics_of(call, c);
        set_line(call, c, batch.mean, batch.variance);
        const double unbiased = batch.variance * batch.count / fmax(batch.count - 1, 1);
        means[c] += (float)(momentum * (batch.mean - means[c]));
        variances[c] += (float)(momentum * (unbiased - variances[c]));
    }
}

static void line_from_batch_backward(const kith_call *call) {
    const kith_matrix *d_out = &call->gradient[OUT], *d_learned = &call->gradient[LINE];
    const kith_matrix *d_moments = &call->gradient[X];
    for (int32_t c = 0; c < d_out->columns; c++) {
        const column_statistics batch = statistics_of(call, c);
        const double inverse = 1 / sqrt(batch.variance + KITH_NORM_EPSILON);
        const double scale = kith_row(&call->value[OUT], SCALE)[c];
        const double d_shift = kith_row(d_out, SHIFT)[c];
        const double d_scale = kith_row(d_out, SCALE)[c] - d_shift * batch.mean;
        const double d_variance = -0.5 * d_scale * scale * inverse * inverse;
        kith_row(d_learned, SCALE)[c] += (float)(d_scale * inverse);
        kith_row(d_learned, SHIFT)[c] += (float)d_shift;
        kith_row(d_moments, SQUARES)[c] += (float)(2 * d_variance / batch.count);
        kith_row(d_moments, SUMS)[c] +=
            (float)((-d_shift * scale - 2 * batch.mean * d_variance) / batch.count);
    }
}

static void line_from_running(const kith_call *call) {
    const kith_matrix *running = &call->value[RUNNING];
    for (int32_t c = 0; c < running->columns; c++)
        set_line(call, c, kith_row(running, MEAN)[c], kith_row(running, VARIANCE)[c]);
}

kith_tensor *kith_batch_norm(kith_tape *tape, const char *owner, kith_tensor *x) {
    static const kith_op_type moments_type = {
        .forward = {{sum_moments, KITH_OVER_MEMBERS, .reads = VALUE(X), .writes = VALUE(OUT)}},
        .backward = {{sum_moments_backward, KITH_OVER_MEMBERS, .reads = VALUE(X) | GRADIENT(OUT),
                      .writes = GRADIENT(X)}}};
    static const kith_op_type from_batch = {
        .forward = {{line_from_batch, KITH_ONCE, .reads = VALUE(X) | VALUE(LINE),
                     .writes = VALUE(OUT) | VALUE(RUNNING)}},
        .backward = {{line_from_batch_backward, KITH_ONCE,
                      .reads = VALUE(X) | VALUE(OUT) | GRADIENT(OUT),
                      .writes = GRADIENT(X) | GRADIENT(LINE)}}};
    static const kith_op_type from_running = {
        .forward = {{line_from_running, KITH_ONCE, .reads = VALUE(LINE) | VALUE(RUNNING),
                     .writes = VALUE(OUT)}}};
    kith_tensor *learned = learned_line(tape, owner, x->columns);
    kith_tensor *running =
        kith_state(tape, kith_name(tape, owner, "running"), 2, x->columns, unit_start);
    kith_tensor *line = kith_tensor_like(tape, learned), *moments = NULL;
    if (tape->training) {
        moments = kith_tensor_like(tape, learned);
        kith_record(tape, &(kith_op){&moments_type, {x, moments}});
    }
    kith_record(tape, &(kith_op){tape->training ? &from_batch : &from_running,
                                 {moments, line, learned, running}});
    return scale_and_shift(tape, x, line);
}
