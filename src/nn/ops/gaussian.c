#include "nn/ops/gaussian.h"

#include <math.h>

#include "base/random.h"
#include "kernels/gaussian.h"
#include "kernels/products.h"
#include "nn/op.h"

/* Variances follow their means. */
enum { MEANS, VARIANCES, OUT, OUT_VARIANCES, NOISE = OUT_VARIANCES, WHOLE = OUT };
enum { INPUTS = VALUE(MEANS) | VALUE(VARIANCES), OUTPUTS = VALUE(OUT) | VALUE(OUT_VARIANCES) };

static kith_gaussian_entries entries_of(const kith_matrix *means) {
    return (kith_gaussian_entries){means[0].values, means[1].values};
}

static void split(const kith_call *call) {
    for (int half = MEANS; half <= VARIANCES; half++) {
        const kith_matrix *out = &call->value[half];
        if (out->columns < out->stride) kith_clear(*out);
        for (int32_t r = 0; r < out->rows; r++)
            memcpy(kith_row(out, r), kith_row(&call->value[WHOLE], r) + half * out->columns,
                   (size_t)out->columns * sizeof(float));
    }
}

static void split_backward(const kith_call *call) {
    const kith_dense_kernels *dense = kith_dense();
    for (int half = MEANS; half <= VARIANCES; half++) {
        const kith_matrix *d_out = &call->gradient[half];
        for (int32_t r = 0; r < d_out->rows; r++)
            dense->add_scaled(d_out->columns, 1, kith_row(d_out, r),
                              kith_row(&call->gradient[WHOLE], r) + half * d_out->columns);
    }
}

kith_gaussians kith_halves(kith_tape *tape, kith_tensor *x) {
    static const kith_op_type type = {
        .forward = {{split, .reads = VALUE(WHOLE), .writes = INPUTS}},
        .backward = {{split_backward, .reads = GRADIENTS_OF(INPUTS), .writes = GRADIENT(WHOLE)}}};
    const kith_gaussians out = {kith_row_tensor(tape, x->columns / 2),
                                kith_row_tensor(tape, x->columns / 2)};
    kith_record(tape, &(kith_op){&type, {out.means, out.variances, x}});
    return out;
}

static void attenuate(const kith_call *call) {
    kith_gaussian()->attenuate(kith_floats(&call->value[MEANS]), entries_of(&call->value[MEANS]),
                               entries_of(&call->value[OUT]));
}

static void attenuate_backward(const kith_call *call) {
    kith_gaussian()->attenuate_backward(
        kith_floats(&call->value[MEANS]), entries_of(&call->value[MEANS]),
        entries_of(&call->gradient[OUT]), entries_of(&call->gradient[MEANS]));
}

kith_gaussians kith_attenuate(kith_tape *tape, kith_gaussians x) {
    static const kith_op_type type = {
        .forward = {{attenuate, .reads = INPUTS, .writes = OUTPUTS}},
        .backward = {{attenuate_backward, .reads = INPUTS | GRADIENTS_OF(OUTPUTS),
                      .writes = GRADIENTS_OF(INPUTS)}}};
    const kith_gaussians out = {kith_tensor_like(tape, x.means), kith_tensor_like(tape, x.means)};
    kith_record(tape, &(kith_op){&type, {x.means, x.variances, out.means, out.variances}});
    return out;
}

static void diverge(const kith_call *call) {
    const kith_matrix *x = &call->value[MEANS];
    call->value[OUT].values[0] += kith_gaussian()->divergence(kith_floats(x), entries_of(x));
}

static void diverge_backward(const kith_call *call) {
    const kith_matrix *x = &call->value[MEANS];
    kith_gaussian()->divergence_backward(kith_floats(x), entries_of(x),
                                         call->gradient[OUT].values[0],
                                         entries_of(&call->gradient[MEANS]));
}

kith_tensor *kith_divergence(kith_tape *tape, kith_gaussians x) {
    static const kith_op_type type = {
        .forward = {{diverge, KITH_OVER_MEMBERS, .reads = INPUTS, .writes = VALUE(OUT)}},
        .backward = {{diverge_backward, KITH_OVER_MEMBERS, .reads = INPUTS | GRADIENT(OUT),
                      .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *out = kith_shared_tensor(tape, 1, 1);
    kith_record(tape, &(kith_op){&type, {x.means, x.variances, out}});
    return out;
}

static void draw_normals(const kith_call *call) {
    const kith_matrix *noise = &call->value[0];
    kith_clear(*noise);
    for (int32_t r = 0; r < noise->rows; r++) {
        kith_random random = {.key = kith_derive(call->key, (uint64_t)call->begin + r)};
        for (int32_t c = 0; c < noise->columns; c++)
            kith_row(noise, r)[c] = (float)kith_normal(&random);
    }
}

static float deviation_at(const kith_call *call, int64_t entry) {
    return sqrtf(call->value[VARIANCES].values[entry] + KITH_VARIANCE_FLOOR);
}

static void sample(const kith_call *call) {
    const float *means = call->value[MEANS].values, *noise = call->value[NOISE].values;
    for (int64_t i = 0; i < kith_floats(&call->value[OUT]); i++)
        call->value[OUT].values[i] = means[i] + noise[i] * deviation_at(call, i);
}

static void sample_backward(const kith_call *call) {
    const float *d_out = call->gradient[OUT].values, *noise = call->value[NOISE].values;
    for (int64_t i = 0; i < kith_floats(&call->gradient[OUT]); i++) {
        call->gradient[MEANS].values[i] += d_out[i];
        call->gradient[VARIANCES].values[i] += d_out[i] * noise[i] / (2 * deviation_at(call, i));
    }
}

kith_tensor *kith_sample_gaussians(kith_tape *tape, kith_gaussians x) {
    static const kith_op_type noise_type = {.forward = {{draw_normals, .writes = VALUE(0)}}};
    static const kith_op_type type = {
        .forward = {{sample, .reads = INPUTS | VALUE(NOISE), .writes = VALUE(OUT)}},
        .backward = {{sample_backward, .reads = VALUE(VARIANCES) | VALUE(NOISE) | GRADIENT(OUT),
                      .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *noise = kith_tensor_like(tape, x.means), *out = kith_tensor_like(tape, x.means);
    kith_record(tape, &(kith_op){&noise_type, {noise}, .noisy = true});
    kith_record(tape, &(kith_op){&type, {x.means, x.variances, out, noise}});
    return out;
}
