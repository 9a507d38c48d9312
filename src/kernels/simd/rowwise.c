#include "kernels/rowwise.h"

#include <math.h>

#include "kernels/simd/vector.h"

static const float leaky_slope = 0.2f, barely_leaky_slope = 0.01f;

typedef struct {
    uint64_t key;
    uint32_t threshold;
    float boost;
} dropout_mask;

static dropout_mask make_mask(const kith_activation *how) {
    return (dropout_mask){how->key, (uint32_t)(how->dropout * 0x1p32), 1 / (1 - how->dropout)};
}

/* 0 or the boost, for the entries numbered from `number`. */
static inline vector mask_at(const dropout_mask *mask, uint32_t number) {
    const bit_vector bits = random_lanes(mask->key, number);
    return choose(bits >= mask->threshold, splat(mask->boost), splat(0));
}

SPECIALISED vector nonlinear(const kith_nonlinearity kind, vector x) {
    if (kind == KITH_RELU) return choose(x > 0, x, splat(0));
    if (kind == KITH_LEAKY_RELU) return choose(x > 0, x, leaky_slope * x);
    if (kind == KITH_ELU) return choose(x > 0, x, bounded_exp(x) - 1);
    if (kind == KITH_BARELY_LEAKY_RELU) return choose(x > 0, x, barely_leaky_slope * x);
    return x;
}

/* The derivative, from the nonlinearity's result. */
SPECIALISED vector slope(const kith_nonlinearity kind, vector y) {
    if (kind == KITH_RELU) return choose(y > 0, splat(1), splat(0));
    if (kind == KITH_LEAKY_RELU) return choose(y > 0, splat(1), splat(leaky_slope));
    if (kind == KITH_BARELY_LEAKY_RELU) return choose(y > 0, splat(1), splat(barely_leaky_slope));
    if (kind == KITH_ELU) return choose(y > 0, splat(1), y + 1);
    return splat(1);
}

/* One body for both directions: `dy` is NULL going forward, and `from` is y going back. */
SPECIALISED void activate_as(const kith_nonlinearity kind, const kith_activation *how,
                             int64_t count, const float *from, const float *dy, float *to) {
    const dropout_mask mask = make_mask(how);
    const float survival = 1 - how->dropout;
    const uint32_t first = how->first_number;
    for (int64_t i = 0; i < count; i += LANES) {
        const int64_t left = count - i;
        const vector kept = mask.threshold ? mask_at(&mask, first + (uint32_t)i) : splat(1);
        if (!dy) {
            store_some(to + i, nonlinear(kind, load_some(from + i, left)) * kept, left);
            continue;
        }
        const vector y = kind == KITH_IDENTITY ? splat(0) : load_some(from + i, left) * survival;
        const vector passed = load_some(dy + i, left) * kept * slope(kind, y);
        store_some(to + i, load_some(to + i, left) + passed, left);
    }
}

SPECIALISED void activate_either_way(const kith_activation *how, int64_t count, const float *from,
                                     const float *dy, float *to) {
    const kith_nonlinearity kind = how->nonlinearity;
    if (kind == KITH_IDENTITY) activate_as(KITH_IDENTITY, how, count, from, dy, to);
    if (kind == KITH_RELU) activate_as(KITH_RELU, how, count, from, dy, to);
    if (kind == KITH_LEAKY_RELU) activate_as(KITH_LEAKY_RELU, how, count, from, dy, to);
    if (kind == KITH_BARELY_LEAKY_RELU)
        activate_as(KITH_BARELY_LEAKY_RELU, how, count, from, dy, to);
    if (kind == KITH_ELU) activate_as(KITH_ELU, how, count, from, dy, to);
}

static void activate(const kith_activation *how, int64_t count, const float *x, float *y) {
    activate_either_way(how, count, x, NULL, y);
}

__attribute__((nonnull(4))) static void activate_backward(const kith_activation *how, int64_t count,
                                                          const float *y, const float *dy,
                                                          float *dx) {
    activate_either_way(how, count, y, dy, dx);
}

static void mix(int64_t count, float a_weight, const float *a, float b_weight, const float *b,
                float *y) {
    for (int64_t i = 0; i < count; i += LANES) {
        const int64_t left = count - i;
        store_some(y + i, a_weight * load_some(a + i, left) + b_weight * load_some(b + i, left),
                   left);
    }
}

static void standardise(const kith_matrix *x, const kith_matrix *y, const kith_matrix *scales) {
    const int32_t width = x->columns;
    const float share = 1.0f / (float)width;
    for (int32_t r = 0; r < x->rows; r++) {
        const float *in = kith_row(x, r);
        float *out = kith_row(y, r), *factor = kith_row(scales, r);
        vector sum = splat(0), squares = splat(0);
        for (int32_t c = 0; c < width; c += LANES) sum += load(in + c);
        const float mean = sum_lanes(sum) * share;
        for (int32_t c = 0; c < width; c += LANES) {
            const vector centred = load(in + c) - mean;
            squares += centred * centred;
        }
        const float scale = 1 / sqrtf(sum_lanes(squares) * share + KITH_NORM_EPSILON);
        for (int32_t c = 0; c < width; c += LANES) store(out + c, (load(in + c) - mean) * scale);
        store(factor, splat(scale));
    }
}

static void standardise_backward(const kith_matrix *y, const kith_matrix *scales,
                                 const kith_matrix *dy, const kith_matrix *dx) {
    const int32_t width = y->columns;
    const float share = 1.0f / (float)width;
    for (int32_t r = 0; r < y->rows; r++) {
        const float *out = kith_row(y, r), *from = kith_row(dy, r), scale = *kith_row(scales, r);
        float *to = kith_row(dx, r);
        vector sum = splat(0), products = splat(0);
        for (int32_t c = 0; c < width; c += LANES) {
            sum += load(from + c);
            products += load(from + c) * load(out + c);
        }
        const float mean = sum_lanes(sum) * share, along = sum_lanes(products) * share;
        for (int32_t c = 0; c < width; c += LANES)
            add_to(to + c, scale * (load(from + c) - mean - along * load(out + c)));
    }
}

static void scale_columns(const kith_matrix *x, const float *scale, const float *shift,
                          const kith_matrix *y, bool accumulate) {
    const int32_t rows = x->rows, stride = x->stride;
    const float *in = x->values;
    float *out = y->values;
    for (int32_t r = 0; r < rows; r++, in += stride, out += stride)
        for (int32_t c = 0; c < stride; c += LANES) {
            const vector start = shift ? load(shift + c) : splat(0);
            const vector value = load(in + c) * load(scale + c) + start;
            store(out + c, accumulate ? load(out + c) + value : value);
        }
}

SPECIALISED void sum_panel(const kith_matrix *a, const kith_matrix *b, int32_t column,
                           const int vectors, float *sums, float *products) {
    vector sum[4] = {{0}}, product[4] = {{0}};
    for (int32_t r = 0; r < a->rows; r++) {
        UNROLLED for (int v = 0; v < vectors; v++) {
            const vector value = load(kith_row(a, r) + column + v * LANES);
            sum[v] += value;
            if (b) product[v] += value * load(kith_row(b, r) + column + v * LANES);
        }
    }
    UNROLLED for (int v = 0; v < vectors; v++) {
        add_to(sums + column + v * LANES, sum[v]);
        if (b) add_to(products + column + v * LANES, product[v]);
    }
}

static void sum_columns(const kith_matrix *a, const kith_matrix *b, float *sums, float *products) {
    const int32_t width = kith_padded(a->columns);
    int32_t c = 0;
    for (; c + 4 * LANES <= width; c += 4 * LANES) sum_panel(a, b, c, 4, sums, products);
    for (; c < width; c += LANES) sum_panel(a, b, c, 1, sums, products);
}

static void mean_ratio(const kith_matrix *x, int32_t heads, const float *offset,
                       const kith_matrix *y) {
    const int32_t width = y->columns;
    for (int32_t r = 0; r < x->rows; r++) {
        const float *in = kith_row(x, r);
        float *out = kith_row(y, r);
        for (int32_t h = 0; h < heads; h++) {
            const float weight = 1 / ((float)heads * (1 + in[heads * width + h]));
            const float *sum = h == 0 ? offset : out;
            for (int32_t c = 0; c < width; c += LANES)
                store(out + c, load(sum + c) + weight * load(in + h * width + c));
        }
    }
}

static void mean_ratio_backward(const kith_matrix *x, int32_t heads, const kith_matrix *dy,
                                const kith_matrix *dx) {
    const int32_t width = dy->columns;
    for (int32_t r = 0; r < x->rows; r++) {
        const float *in = kith_row(x, r), *from = kith_row(dy, r);
        float *to = kith_row(dx, r);
        for (int32_t h = 0; h < heads; h++) {
            const float weight = 1 / ((float)heads * (1 + in[heads * width + h]));
            vector along = splat(0);
            for (int32_t c = 0; c < width; c += LANES) {
                along += load(from + c) * load(in + h * width + c);
                add_to(to + h * width + c, weight * load(from + c));
            }
            to[heads * width + h] -= sum_lanes(along) * weight * weight * (float)heads;
        }
    }
}

static void adam(const kith_adam_step *step, int64_t count, const float *gradient, float *first,
                 float *second, float *values) {
    const float rate = step->rate / step->first_correction, decay = step->decay;
    const float unbias = 1 / step->second_correction, epsilon = 1e-8f;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        const float g = gradient[i] + decay * values[i];
        first[i] += (float)(1 - KITH_ADAM_BETA1) * (g - first[i]);
        second[i] += (float)(1 - KITH_ADAM_BETA2) * (g * g - second[i]);
        values[i] -= rate * first[i] / (sqrtf(second[i] * unbias) + epsilon);
    }
}

DEFINE_KERNELS(rowwise) = {
    activate,      activate_backward, mix,        standardise,         standardise_backward,
    scale_columns, sum_columns,       mean_ratio, mean_ratio_backward, adam};
