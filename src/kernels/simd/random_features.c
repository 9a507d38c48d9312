#include "kernels/random_features.h"

#include <math.h>

#include "kernels/simd/vector.h"

enum { VECTORS = KITH_FEATURE_ROOM / LANES };

static const float least_feature = 1e-6f;

/* Vector v of a head, with `filler` in the lanes past its features. */
SPECIALISED vector fill_room(const int v, vector value, float filler) {
    if ((v + 1) * LANES <= KITH_FEATURES) return value;
    return choose(lane_numbers() < KITH_FEATURES - v * LANES, value, splat(filler));
}

static inline float peak_of(const float *head) {
    vector top = load(head);
    UNROLLED for (int v = 1; v < VECTORS; v++) {
        top = larger(top, fill_room(v, load(head + v * LANES), -INFINITY));
    }
    return largest_lane(top);
}

static void peaks(const kith_matrix *x, int32_t heads, const kith_matrix *result) {
    const int32_t width = x->columns / heads;
    for (int32_t r = 0; r < x->rows; r++) {
        const float *in = kith_row(x, r);
        float *out = kith_row(result, r);
        for (int32_t h = 0; h < heads; h++) out[h] = peak_of(in + h * width);
    }
}

/* Two passes, because in one the exponentials would wait for each head's sums across lanes. */
static void map(const kith_feature_map *settings, const kith_matrix *x,
                const kith_matrix *features) {
    const kith_feature_map how = *settings;
    const int32_t rows = x->rows;
    const float *in = x->values;
    float *out = features->values;
    for (int32_t r = 0; r < rows; r++)
        for (int32_t h = 0; h < how.heads; h++, in += how.width, out += KITH_FEATURE_ROOM) {
            vector squares = splat(0);
            for (int32_t c = 0; c < how.width; c += LANES)
                squares += load(how.metric + c) * load(in + c) * load(in + c);
            const float shift = how.shifts ? how.shifts[h] : peak_of(in);
            const float offset = shift + sum_lanes(squares) / 2;
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                store(out + v * LANES, load(in + v * LANES) - offset);
            }
        }
    for (float *head = features->values; head < out; head += KITH_FEATURE_ROOM) {
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            const vector feature = bounded_exp(load(head + v * LANES)) + least_feature;
            store(head + v * LANES, fill_room(v, feature, 0));
        }
    }
}

/* Takes `total` from the slopes of the largest coordinates, in equal shares if they tie. */
static inline void charge_peak(const float *head, float total, vector slopes[VECTORS]) {
    const float peak = peak_of(head);
    vector at_peak[VECTORS], ties = splat(0);
    UNROLLED for (int v = 0; v < VECTORS; v++) {
        at_peak[v] = fill_room(v, choose(load(head + v * LANES) == peak, splat(1), splat(0)), 0);
        ties += at_peak[v];
    }
    const float share = total / sum_lanes(ties);
    UNROLLED for (int v = 0; v < VECTORS; v++) slopes[v] -= share * at_peak[v];
}

static void map_backward(const kith_feature_map *settings, const kith_matrix *x,
                         const kith_matrix *features, const kith_matrix *d_features,
                         const kith_matrix *dx, float *d_shifts) {
    const kith_feature_map how = *settings;
    const int32_t rows = x->rows;
    const float *in = x->values, *out = features->values, *from = d_features->values;
    float *to = dx->values;
    for (int32_t r = 0; r < rows; r++)
        for (int32_t h = 0; h < how.heads; h++) {
            vector slopes[VECTORS], sums = splat(0);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                const vector power = load(out + v * LANES) - least_feature;
                slopes[v] = fill_room(v, load(from + v * LANES) * power, 0);
                sums += slopes[v];
            }
            const float total = sum_lanes(sums);
            if (how.shifts)
                d_shifts[h] -= total;
            else
                charge_peak(in, total, slopes);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                const int c = v * LANES;
                add_to(to + c, slopes[v] - total * load(how.metric + c) * load(in + c));
            }
            for (int32_t c = KITH_FEATURE_ROOM; c < how.width; c += LANES)
                add_to(to + c, -total * load(how.metric + c) * load(in + c));
            in += how.width, to += how.width;
            out += KITH_FEATURE_ROOM, from += KITH_FEATURE_ROOM;
        }
}

/* The lanes past the last sample come out infinite, and are not read. */
static inline void invert(const float *divisors, int32_t samples, float shares[KITH_PAD]) {
    UNROLLED for (int c = 0; c < KITH_PAD; c += LANES) {
        store(shares + c, 1 / ((float)samples * load(divisors + c)));
    }
}

/* Each sample's zeros are overwritten by the next sample. */
static void divide(const kith_matrix *features, const kith_matrix *divisors, const kith_matrix *y) {
    const int32_t samples = divisors->columns;
    for (int32_t r = 0; r < features->rows; r++) {
        float shares[KITH_PAD], *out = kith_row(y, r);
        invert(kith_row(divisors, r), samples, shares);
        vector head[VECTORS];
        UNROLLED for (int v = 0; v < VECTORS; v++) head[v] =
            load(kith_row(features, r) + v * LANES);
        for (int32_t s = 0; s < samples; s++, out += KITH_FEATURES) {
            UNROLLED for (int v = 0; v < VECTORS; v++) store(out + v * LANES, shares[s] * head[v]);
        }
    }
}

static void divide_backward(const kith_matrix *features, const kith_matrix *divisors,
                            const kith_matrix *dy, const kith_matrix *d_features) {
    const int32_t samples = divisors->columns;
    for (int32_t r = 0; r < features->rows; r++) {
        const float *from = kith_row(dy, r);
        float shares[KITH_PAD], *divisor = kith_row(divisors, r), *to = kith_row(d_features, r);
        invert(divisor, samples, shares);
        vector head[VECTORS], sums[VECTORS] = {{0}};
        UNROLLED for (int v = 0; v < VECTORS; v++) head[v] =
            load(kith_row(features, r) + v * LANES);
        for (int32_t s = 0; s < samples; s++, from += KITH_FEATURES) {
            vector along = splat(0);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                const vector passed = shares[s] * load(from + v * LANES);
                sums[v] += passed;
                along += passed * head[v];
            }
            divisor[s] = sum_lanes(along) * shares[s] * (float)-samples;
        }
        UNROLLED for (int v = 0; v < VECTORS; v++) add_to(to + v * LANES, sums[v]);
    }
}

static void draw_exponentials(uint64_t key, uint32_t first, int64_t count, float *draws) {
    for (int64_t i = 0; i < count; i += LANES) {
        const int_vector bits = (int_vector)(random_lanes(key, first + (uint32_t)i) >> 1);
        /* Strictly between 0 and 1, and finest near 0: the smallest draws matter most. */
        const vector uniform = (__builtin_convertvector(bits, vector) + 0.5f) * 0x1.fffffep-32f;
        store(draws + i, -(vector)SLEEF(log1p)(-uniform));
    }
}

static void find_least(const kith_matrix *x, int32_t *rows) {
    for (int32_t c = 0; c < KITH_PAD; c += LANES) {
        vector least = splat(INFINITY);
        int_vector found = {0};
        for (int32_t r = 0; r < x->rows; r++) {
            const vector value = load(kith_row(x, r) + c);
            const int_vector lower = value < least;
            found = (lower & r) | (~lower & found);
            least = smaller(value, least);
        }
        memcpy(rows + c, &found, sizeof found);
    }
}

static float sum_logs(int64_t count, const float *x, float *weights) {
    vector sums = splat(0);
    for (int64_t i = 0; i < count; i += LANES) {
        const vector weight = load_some(weights + i, count - i);
        const vector value = choose(weight != 0, load_some(x + i, count - i), splat(1));
        sums += weight * (vector)SLEEF(log)(value);
        store_some(weights + i, weight / value, count - i);
    }
    return sum_lanes(sums);
}

DEFINE_KERNELS(random_features) = {
    peaks, map, map_backward, divide, divide_backward, draw_exponentials, find_least, sum_logs};
