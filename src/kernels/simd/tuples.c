#include "kernels/tuples.h"

#include <math.h>

#include "kernels/simd/vector.h"

enum { AHEAD = 8, GROUP = 32, PANEL_VECTORS = LANES == 16 ? 4 : 8 };

static inline vector hyperbolic_tangent(vector x) {
    return 1 - 2 / (1 + bounded_exp(2 * x));
}

static inline float dot(int32_t width, const float *a, const float *b) {
    vector sums[KITH_PAD / LANES] = {0};
    for (int32_t i = 0; i < width; i += KITH_PAD) {
        UNROLLED for (int v = 0; v < KITH_PAD / LANES; v++) {
            sums[v] += load(a + i + v * LANES) * load(b + i + v * LANES);
        }
    }
    UNROLLED for (int v = 1; v < KITH_PAD / LANES; v++) sums[0] += sums[v];
    return sum_lanes(sums[0]);
}

SPECIALISED void prefetch_row(const kith_matrix *matrix, int32_t row) {
    for (int32_t i = 0; i < matrix->stride; i += KITH_PAD)
        __builtin_prefetch(kith_row(matrix, row) + i);
}

static void add_and_tanh(int32_t width, const float *bias, float *x) {
    for (int32_t i = 0; i < width; i += LANES)
        store(x + i, hyperbolic_tangent(load(x + i) + load(bias + i)));
}

static void tanh_backward(int32_t width, const float *y, float *dy) {
    for (int32_t i = 0; i < width; i += LANES)
        store(dy + i, load(dy + i) * (1 - load(y + i) * load(y + i)));
}

/* Works in groups of entries, whose rows are still in the cache when they are read again. */
static void reconstruct(kith_sparse_row x, const float *code, const kith_matrix *decoder,
                        const float *biases, float scale, float *slopes, float *d_code) {
    const kith_matrix rows = *decoder;
    for (int32_t i = 0; i < rows.stride; i += LANES) store(d_code + i, splat(0));
    for (int32_t first = 0; first < x.count; first += GROUP) {
        const int32_t count = (int32_t)kith_min(GROUP, x.count - first), *at = x.indices + first;
        float group[GROUP] = {0}, wanted[GROUP] = {0};
        for (int32_t e = 0; e < count; e++) {
            if (first + e + AHEAD < x.count) prefetch_row(&rows, at[e + AHEAD]);
            group[e] = dot(rows.stride, code, kith_row(&rows, at[e])) + biases[at[e]];
            wanted[e] = x.values[first + e];
        }
        for (int32_t e = 0; e < count; e += LANES) {
            const vector y = logistic(load(group + e));
            store(group + e, 2 * scale * (y - load(wanted + e)) * (y - y * y));
        }
        for (int32_t e = 0; e < count; e++) slopes[first + e] = group[e];
        for (int32_t i = 0; i < rows.stride; i += KITH_PAD) {
            vector sums[KITH_PAD / LANES] = {0};
            for (int32_t e = 0; e < count; e++) {
                UNROLLED for (int v = 0; v < KITH_PAD / LANES; v++) {
                    sums[v] += group[e] * load(kith_row(&rows, at[e]) + i + v * LANES);
                }
            }
            UNROLLED for (int v = 0; v < KITH_PAD / LANES; v++) {
                add_to(d_code + i + v * LANES, sums[v]);
            }
        }
    }
}

static float judge(const kith_dhne_head *head, const kith_matrix *shares, int32_t arity,
                   const int32_t *tuple, float *hidden) {
    vector logit = splat(0);
    for (int32_t i = 0; i < KITH_DHNE_HIDDEN; i += LANES) {
        vector sum = load(head->bias + i);
        for (int32_t c = 0; c < arity; c++) sum += load(kith_row(shares, tuple[c]) + i);
        const vector unit = hyperbolic_tangent(sum);
        store(hidden + i, unit);
        logit += unit * load(head->weights + i);
    }
    return sum_lanes(logit) + head->offset;
}

static void judge_backward(const kith_dhne_head *head, const float *hidden, float slope,
                           int32_t arity, const int32_t *tuple, kith_dhne_head *d_head,
                           const kith_matrix *d_shares) {
    d_head->offset += slope;
    for (int32_t i = 0; i < KITH_DHNE_HIDDEN; i += LANES) {
        const vector unit = load(hidden + i);
        const vector d_sum = slope * load(head->weights + i) * (1 - unit * unit);
        add_to(d_head->weights + i, slope * unit);
        add_to(d_head->bias + i, d_sum);
        for (int32_t c = 0; c < arity; c++) add_to(kith_row(d_shares, tuple[c]) + i, d_sum);
    }
}

static void rmsprop(const kith_rmsprop_step *step, int64_t count, const float *gradient,
                    float *squares, float *values) {
    const kith_rmsprop_step how = *step;
#pragma omp simd
    for (int64_t i = 0; i < count; i++) {
        squares[i] = how.kept * squares[i] + 0.1f * gradient[i] * gradient[i];
        values[i] -= how.rate * gradient[i] / (sqrtf(squares[i]) + how.epsilon);
    }
}

SPECIALISED void sum_panel(const float *factors, ptrdiff_t stride, const int size,
                           const int32_t *groups, const int64_t *offsets, int32_t rows, float *to,
                           const int vectors) {
    for (int32_t r = 0; r < rows; r++, to += stride) {
        vector sums[PANEL_VECTORS];
        UNROLLED for (int v = 0; v < vectors; v++) sums[v] = splat(0);
        for (int64_t at = offsets[r]; at < offsets[r + 1]; at++) {
            const int32_t *group = groups + at * size;
            const int32_t *later = groups + kith_min(at + AHEAD, offsets[rows] - 1) * size;
            UNROLLED for (int i = 0; i < vectors * LANES; i += KITH_PAD) {
                __builtin_prefetch(factors + later[0] * stride + i);
                __builtin_prefetch(factors + later[1] * stride + i);
            }
            UNROLLED for (int v = 0; v < vectors; v++) {
                vector product = load(factors + group[0] * stride + v * LANES);
                for (int c = 1; c < size; c++)
                    product *= load(factors + group[c] * stride + v * LANES);
                sums[v] += product;
            }
        }
        UNROLLED for (int v = 0; v < vectors; v++) store(to + v * LANES, sums[v]);
    }
}

static void sum_products(const kith_matrix *factors, int32_t size, const int32_t *groups,
                         const int64_t *offsets, const kith_matrix *sums) {
    const int32_t stride = factors->stride;
    for (int32_t i = 0; i < stride;) {
        const bool wide = size == 2 && stride - i >= PANEL_VECTORS * LANES;
        if (wide)
            sum_panel(factors->values + i, stride, 2, groups, offsets, sums->rows, sums->values + i,
                      PANEL_VECTORS);
        else
            sum_panel(factors->values + i, stride, size, groups, offsets, sums->rows,
                      sums->values + i, KITH_PAD / LANES);
        i += wide ? PANEL_VECTORS * LANES : KITH_PAD;
    }
}

/* The noise may repeat, and may be the member itself. */
SPECIALISED void prefer(const kith_matrix *vectors, const int arity, const int32_t *tuple,
                        int32_t target, const int32_t *noise, float rate, float *mean) {
    enum { NOISE = KITH_HEBE_NOISE };
    const kith_matrix rows = *vectors;
    const float share = 1 / (float)(arity - 1);
    float *own = kith_row(&rows, tuple[target]), *rivals[NOISE], steps[KITH_PAD] = {0}, total = 0;
    vector leads[NOISE] = {0};
    UNROLLED for (int n = 0; n < NOISE; n++) rivals[n] = kith_row(&rows, noise[n]);
    for (int32_t i = 0; i < rows.stride; i += LANES) {
        vector context = splat(0);
        for (int c = 0; c < arity - 1; c++)
            context += share * load(kith_row(&rows, tuple[c + (target <= c)]) + i);
        store(mean + i, context);
        const vector a = load(own + i);
        UNROLLED for (int n = 0; n < NOISE; n++) leads[n] += (a - load(rivals[n] + i)) * context;
    }
    UNROLLED for (int first = 0; first < NOISE; first += LANES) {
        vector some = splat(0);
        UNROLLED for (int n = first; n < kith_min(first + LANES, NOISE); n++) {
            some[n - first] = sum_lanes(leads[n]);
        }
        store(steps + first, rate / (1 + bounded_exp(some)));
    }
    UNROLLED for (int n = 0; n < NOISE; n++) total += steps[n];
    for (int32_t i = 0; i < rows.stride; i += LANES) {
        const vector context = load(mean + i);
        vector move = total * load(own + i);
        UNROLLED for (int n = 0; n < NOISE; n++) move -= steps[n] * load(rivals[n] + i);
        UNROLLED for (int n = 0; n < NOISE; n++) add_to(rivals[n] + i, -steps[n] * context);
        add_to(own + i, total * context);
        for (int c = 0; c < arity - 1; c++)
            add_to(kith_row(&rows, tuple[c + (target <= c)]) + i, share * move);
    }
}

static void prefer_member(const kith_matrix *vectors, int32_t arity, const int32_t *tuple,
                          int32_t target, const int32_t *noise, float rate, float *mean) {
    if (arity == 3)
        prefer(vectors, 3, tuple, target, noise, rate, mean);
    else
        prefer(vectors, arity, tuple, target, noise, rate, mean);
}

DEFINE_KERNELS(tuple_loops) = {add_and_tanh,   tanh_backward, reconstruct,  judge,
                               judge_backward, rmsprop,       sum_products, prefer_member};
