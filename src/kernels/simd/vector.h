/* The vector types of the level being compiled. Only sources in this folder include it. */
#ifndef KITH_KERNELS_SIMD_VECTOR_H
#define KITH_KERNELS_SIMD_VECTOR_H

#include <sleef.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#ifdef __AVX2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define LANES 16
#define SLEEF(function) Sleef_##function##f16_u10avx512f
#elif defined(__AVX2__)
#define LANES 8
#define SLEEF(function) Sleef_##function##f8_u10avx2
#else
#define LANES 4
#define SLEEF(function) Sleef_##function##f4_u10
#endif

/* Starts the definition of this level's table for a topic. */
#define DEFINE_KERNELS(topic) DEFINE_KERNELS_AT(topic, KITH_LEVEL)
#define DEFINE_KERNELS_AT(topic, level) DEFINE_KERNELS_NAMED(topic, level)
#define DEFINE_KERNELS_NAMED(topic, level) const kith_##topic##_kernels kith_##topic##_##level

/* For bodies whose loop bounds become constants in their callers, so that tiles stay in registers.
 */
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")

typedef float vector __attribute__((vector_size(LANES * 4)));
typedef int32_t int_vector __attribute__((vector_size(LANES * 4))); /* comparisons give 0 or -1 */
typedef uint32_t bit_vector __attribute__((vector_size(LANES * 4)));
typedef float quad __attribute__((vector_size(16)));

static inline vector load(const float *from) {
    vector value;
    memcpy(&value, from, sizeof value);
    return value;
}

static inline void store(float *to, vector value) {
    memcpy(to, &value, sizeof value);
}

/* For the ragged end of an array: only the first `count` lanes, if there are fewer than all. */
static inline vector load_some(const float *from, int64_t count) {
    if (__builtin_expect(count >= LANES, 1)) return load(from);
    float lanes[LANES] = {0};
    memcpy(lanes, from, (size_t)count * sizeof(float));
    return load(lanes);
}

static inline void store_some(float *to, vector value, int64_t count) {
    if (__builtin_expect(count >= LANES, 1)) {
        store(to, value);
        return;
    }
    float lanes[LANES];
    store(lanes, value);
    memcpy(to, lanes, (size_t)count * sizeof(float));
}

static inline void add_to(float *to, vector value) {
    store(to, load(to) + value);
}

static inline vector splat(float value) {
    return value - (vector){0};
}

static inline vector choose(int_vector condition, vector if_true, vector if_false) {
    return (vector)((condition & (int_vector)if_true) | (~condition & (int_vector)if_false));
}

static inline vector larger(vector a, vector b) {
#if LANES == 16
    return _mm512_max_ps(a, b);
#elif LANES == 8
    return _mm256_max_ps(a, b);
#else
    return choose(a > b, a, b);
#endif
}

static inline vector smaller(vector a, vector b) {
#if LANES == 16
    return _mm512_min_ps(a, b);
#elif LANES == 8
    return _mm256_min_ps(a, b);
#else
    return choose(a < b, a, b);
#endif
}

/* 0, 1, 2, ... */
static inline int_vector lane_numbers(void) {
    static const int32_t numbers[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    int_vector lanes;
    memcpy(&lanes, numbers, sizeof lanes);
    return lanes;
}

/* The sum of a vector's groups of four lanes. */
static inline quad fold(vector value) {
#if LANES == 4
    return value;
#else
    typedef float octet __attribute__((vector_size(32)));
#if LANES == 16
    const union {
        vector whole;
        octet half[2];
    } wide = {value};
    const octet narrowed = wide.half[0] + wide.half[1];
#else
    const octet narrowed = value;
#endif
    const union {
        octet whole;
        quad half[2];
    } narrow = {narrowed};
    return narrow.half[0] + narrow.half[1];
#endif
}

static inline float sum_lanes(vector value) {
    const quad folded = fold(value);
    return (folded[0] + folded[2]) + (folded[1] + folded[3]);
}

/* Four sums of lanes at once share their last two rounds of shuffles. */
SPECIALISED quad sum_four(const vector values[4]) {
    const quad a = fold(values[0]), b = fold(values[1]), c = fold(values[2]), d = fold(values[3]);
    const quad ab = (quad){a[0], b[0], a[1], b[1]} + (quad){a[2], b[2], a[3], b[3]};
    const quad cd = (quad){c[0], d[0], c[1], d[1]} + (quad){c[2], d[2], c[3], d[3]};
    return (quad){ab[0], ab[1], cd[0], cd[1]} + (quad){ab[2], ab[3], cd[2], cd[3]};
}

/* Transposes 4 x 4 floats. */
static inline void transpose_quads(const float *from, ptrdiff_t from_stride, float *to,
                                   ptrdiff_t to_stride) {
    quad in[4];
    UNROLLED for (int r = 0; r < 4; r++) memcpy(&in[r], from + r * from_stride, sizeof(quad));
    UNROLLED for (int c = 0; c < 4; c++) {
        const quad out = {in[0][c], in[1][c], in[2][c], in[3][c]};
        memcpy(to + c * to_stride, &out, sizeof out);
    }
}

static inline float largest_lane(vector value) {
#if LANES == 16
    return _mm512_reduce_max_ps(value);
#else
    float top = value[0];
    UNROLLED for (int i = 1; i < LANES; i++) top = top > value[i] ? top : value[i];
    return top;
#endif
}

/* Within 3e-7 of exp, and inline, for loops that a call would slow. It clamps to 80 either way. */
static inline vector bounded_exp(vector value) {
    const vector x = smaller(splat(80), larger(splat(-80), value));
    const vector rounded = x * 0x1.715476p0f + 0x1.8p23f; /* its low bits are x / ln 2 */
    const vector twos = rounded - 0x1.8p23f;
    const vector r = (x - twos * 0x1.62e4p-1f) - twos * 0x1.7f7d1cp-20f;
    vector power = splat(1.0f / 720);
    power =
        (((((power * r + 1.0f / 120) * r + 1.0f / 24) * r + 1.0f / 6) * r + 0.5f) * r + 1) * r + 1;
    return (vector)((bit_vector)power + ((bit_vector)rounded << 23));
}

static inline vector logistic(vector score) {
    return 1 / (1 + bounded_exp(-score));
}

/* Random bits for the entries numbered from `number`: a hash of the key and each one's number. */
static inline bit_vector random_lanes(uint64_t key, uint32_t number) {
    bit_vector bits = ((bit_vector)lane_numbers() + number + (uint32_t)key) * 0x9e3779b1u;
    bits = ((bits ^ bits >> 16) + (uint32_t)(key >> 32)) * 0x21f0aaadu;
    return (bits ^ bits >> 15) * 0x735a2d97u;
}

#endif
