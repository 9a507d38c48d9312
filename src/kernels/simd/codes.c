/* Column c is paired with column c + stride / 2. A sheet has 64 bytes for each pair: 16 words, with
 * member i's two codes in the low half of word i, and member 16 + i's in its high half. A query has
 * one word for each pair, with its two codes in both halves. */
#include "kernels/codes.h"

#include <math.h>

#include "kernels/simd/lane_bits.h"

enum {
    LARGEST = 90, /* a member's codes are raised by this, and two products then fit 16 bits */
    GAP = 255,
    SQUARED_LENGTH = 30000,
    MARGIN = 180, /* 2.5 standard deviations of a product's error */
    SQUARE_SHIFT = 5,
    PAIR_BYTES = 2 * KITH_SHEET,
    HALF = KITH_SHEET / 2,
    VECTORS = HALF / LANES
};

typedef uint16_t short_vector __attribute__((vector_size(LANES * 4)));

/* In each 16 bits, the products of two unsigned bytes and two signed ones, added. */
static inline short_vector multiply_pairs(short_vector members, short_vector query) {
#if LANES == 16
    return (short_vector)_mm512_maddubs_epi16((__m512i)members, (__m512i)query);
#elif LANES == 8
    return (short_vector)_mm256_maddubs_epi16((__m256i)members, (__m256i)query);
#else
    typedef int16_t signed_vector __attribute__((vector_size(LANES * 4)));
    return (members & 255) * (short_vector)((signed_vector)(query << 8) >> 8) +
           (members >> 8) * (short_vector)((signed_vector)query >> 8);
#endif
}

/* The nearest whole number, modulo 2^22. */
static inline uint32_t rounded(float value) {
    const float shifted = value + 0x1.8p23f;
    uint32_t bits;
    memcpy(&bits, &shifted, sizeof bits);
    return bits;
}

static inline uint32_t query_word(uint32_t first, uint32_t second) {
    const uint32_t pair = (first & 255) | (second & 255) << 8;
    return pair | pair << 16;
}

typedef struct {
    float norm, largest, stretch;
} row_size;

/* `values` gets the row, with 0 for its gaps. */
static inline row_size measure_row(int32_t stride, const float *row, float *values) {
    vector norms = splat(0), largest = splat(0);
    for (int32_t c = 0; c < stride; c += LANES) {
        const vector whole = load(row + c);
        const vector kept = choose(whole != whole, splat(0), whole); // NOLINT(misc-redundant-*)
        store(values + c, kept);
        norms += kept * kept;
        largest = larger(largest, kept * kept);
    }
    row_size size = {sum_lanes(norms), largest_lane(largest)};
    /* Rounding lengthens a code by stride / 12. */
    const float length = (float)(SQUARED_LENGTH - kith_min(stride / 8, SQUARED_LENGTH / 2));
    const float by_norm = size.norm / length, by_largest = size.largest / (LARGEST * LARGEST);
    size.stretch = 1 / sqrtf((by_norm > by_largest ? by_norm : by_largest) + 1e-30f);
    return size;
}

static void code_member(int32_t stride, const float *row, float *values, uint8_t *sheet,
                        kith_sheet_figures *figures, int32_t lane) {
    const row_size size = measure_row(stride, row, values);
    figures->norms[lane] = size.norm;
    figures->units[lane] = 1 / size.stretch;
    const int32_t pairs = stride / 2;
    uint8_t *codes = sheet + lane % HALF * 4 + lane / HALF * 2;
    for (int32_t p = 0; p < pairs; p++, codes += PAIR_BYTES)
        for (int32_t side = 0, c = p; side < 2; side++, c += pairs)
            codes[side] =
                isnan(row[c]) ? GAP : (uint8_t)(rounded(values[c] * size.stretch) + LARGEST);
}

static inline row_size code_values(int32_t stride, const float *row, float *values,
                                   kith_coded_query *query) {
    const row_size size = measure_row(stride, row, values);
    const int32_t pairs = stride / 2;
    uint32_t sum = 0, *words = query->words;
#pragma omp simd reduction(+ : sum)
    for (int32_t p = 0; p < pairs; p++) {
        const uint32_t first = rounded(values[p] * size.stretch);
        const uint32_t second = rounded(values[p + pairs] * size.stretch);
        words[p] = query_word(first, second);
        sum += first + second;
    }
    query->norm = size.norm;
    query->unit = 2 / size.stretch;
    query->offset = (int16_t)(MARGIN - LARGEST * sum);
    return size;
}

static void code_query(int32_t stride, const float *row, float *values, kith_coded_query *query) {
    code_values(stride, row, values, query);
}

static void make_sheet(int32_t stride, kith_coded_query *const *queries, int32_t count,
                       uint8_t *sheet, kith_sheet_figures *figures) {
    typedef uint32_t word_quad __attribute__((vector_size(16)));
    typedef uint8_t byte_quad __attribute__((vector_size(16)));
    const uint32_t *words[KITH_SHEET];
    for (int32_t lane = 0; lane < KITH_SHEET; lane++) {
        const kith_coded_query *query = queries[lane < count ? lane : 0];
        words[lane] = query->words;
        figures->norms[lane] = lane < count ? query->norm : NAN;
        figures->units[lane] = query->unit / 2;
    }
    for (int lane = 0; lane < HALF; lane += 4) {
        for (int64_t p = 0; p < stride / 2; p += 4) {
            word_quad in[4], high;
            UNROLLED for (int i = 0; i < 4; i++) {
                memcpy(&in[i], words[lane + i] + p, sizeof high);
                memcpy(&high, words[HALF + lane + i] + p, sizeof high);
                in[i] = (word_quad)((byte_quad)(in[i] >> 16 | high << 16) + LARGEST);
            }
            transpose_quads((const float *)in, 4, (float *)sheet + p * HALF + lane, HALF);
        }
    }
}

/* With a and b the two rows, a pair is within reach if the sum over shared columns of
 * (a^2 - reach) + b^2 - 2 a b is not positive. Its first term is the sum over all of the query's
 * columns, less the member's gaps; its second, the member's norm, less the query's gaps. */
static void code_gapped_query(int32_t columns, const float *row, float *values,
                              kith_coded_query *query) {
    const int32_t stride = kith_padded(columns), pairs = stride / 2;
    const row_size size = code_values(stride, row, values, query);
    const float reach = isinf(query->reach) ? 0 : query->reach;
    const float by_sum = (size.norm + reach * (float)columns) / SQUARED_LENGTH;
    const float by_largest = (size.largest > reach ? size.largest : reach) / INT8_MAX;
    query->gap_unit = (by_sum > by_largest ? by_sum : by_largest) + 1e-30f;
    const float stretch = 1 / query->gap_unit;
    uint32_t gaps = 0, *weights = query->words + pairs, *flags = weights + pairs;
#pragma omp simd reduction(+ : gaps)
    for (int32_t p = 0; p < pairs; p++) {
        const uint32_t first = isnan(row[p]) != 0, second = isnan(row[p + pairs]) != 0;
        const float a = values[p], b = values[p + pairs];
        weights[p] = query_word(rounded((a * a - reach) * stretch) & (first - 1),
                                rounded((b * b - reach) * stretch) & (second - 1));
        flags[p] = query_word(first, second);
        gaps += first + second;
    }
    query->norm -= query->reach * (float)(columns - (int32_t)gaps);
}

/* The planes are the codes, the gaps, and the squares. Those are rounded against a pattern, so that
 * the small ones of a wide table do not all vanish. */
static void unfold(int32_t stride, const uint8_t *sheet, uint8_t *planes) {
    const int64_t bytes = (int64_t)KITH_SHEET * stride;
    for (int64_t at = 0; at < bytes; at += PAIR_BYTES) {
        const uint16_t dither = (uint16_t)(at / PAIR_BYTES * 13 % (1 << SQUARE_SHIFT));
#pragma omp simd
        for (int64_t i = at; i < at + PAIR_BYTES; i++) {
            const uint8_t gap = sheet[i] == GAP, code = gap ? LARGEST : sheet[i];
            const int16_t value = (int16_t)(code - LARGEST);
            planes[i] = code;
            planes[bytes + i] = gap;
            planes[2 * bytes + i] = (uint8_t)((uint16_t)(value * value + dither) >> SQUARE_SHIFT);
        }
    }
}

typedef struct {
    short_vector of[KITH_QUERY_GROUP][VECTORS];
} products;

/* Sums may wrap round on the way, as only the last one needs to fit. Inlined, they would spill. */
static __attribute__((noinline)) void multiply_plane(const kith_sheet_screen *s,
                                                     kith_coded_query *const *queries, int plane,
                                                     products *out) {
    const int64_t pairs = s->stride / KITH_PAD * (KITH_PAD / 2);
    const uint8_t *codes = s->sheet + plane * pairs * PAIR_BYTES;
    const uint32_t *words[KITH_QUERY_GROUP];
    products sums;
    UNROLLED for (int q = 0; q < KITH_QUERY_GROUP; q++) {
        words[q] = queries[q]->words + plane * pairs;
        const uint16_t start = plane == 0 ? (uint16_t)queries[q]->offset : 0;
        UNROLLED for (int v = 0; v < VECTORS; v++) sums.of[q][v] = (short_vector){0} + start;
    }
#pragma GCC unroll 2
    for (int64_t p = 0; p < pairs; p++, codes += PAIR_BYTES) {
        short_vector members[VECTORS];
        UNROLLED for (int v = 0; v < VECTORS; v++) {
            memcpy(&members[v], codes + v * sizeof(short_vector), sizeof(short_vector));
        }
        UNROLLED for (int q = 0; q < KITH_QUERY_GROUP; q++) {
            const short_vector query = (short_vector)((bit_vector){0} + words[q][p]);
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                sums.of[q][v] += multiply_pairs(members[v], query);
            }
        }
    }
    UNROLLED for (int q = 0; q < KITH_QUERY_GROUP; q++) {
        UNROLLED for (int v = 0; v < VECTORS; v++) out->of[q][v] = sums.of[q][v];
    }
}

/* One query's products with the members from `lane` on. */
SPECIALISED vector product_at(const products *sums, const int query, const int lane) {
    const bit_vector words = (bit_vector)sums->of[query][lane % HALF / LANES];
    return __builtin_convertvector((int_vector)(lane < HALF ? words << 16 : words) >> 16, vector);
}

static int32_t screen(const kith_sheet_screen *given, int32_t *hits) {
    const kith_sheet_screen s = *given;
    int32_t count = 0;
    for (int32_t first = 0; first < s.count; first += KITH_QUERY_GROUP) {
        products sums;
        multiply_plane(given, s.queries + first, 0, &sums);
        UNROLLED for (int q = 0; q < KITH_QUERY_GROUP; q++) {
            const kith_coded_query *query = s.queries[first + q];
            uint64_t bits = 0;
            UNROLLED for (int lane = 0; lane < KITH_SHEET; lane += LANES) {
                const vector distance =
                    query->norm + load(s.figures->norms + lane) -
                    query->unit * load(s.figures->units + lane) * product_at(&sums, q, lane);
                vector reach = splat(query->reach);
                if (s.member_reach) reach = larger(reach, load(s.member_reach + lane));
                bits |= at_most(distance, reach) << lane;
            }
            if (first + q < s.count) count = list_bits(bits, (first + q) * KITH_SHEET, hits, count);
        }
    }
    return count;
}

static int32_t screen_gapped(const kith_sheet_screen *given, int32_t *hits) {
    const kith_sheet_screen s = *given;
    int32_t count = 0;
    for (int32_t first = 0; first < s.count; first += KITH_QUERY_GROUP) {
        products shared, own, theirs;
        multiply_plane(given, s.queries + first, 0, &shared);
        multiply_plane(given, s.queries + first, 1, &own);
        multiply_plane(given, s.queries + first, 2, &theirs);
        UNROLLED for (int q = 0; q < KITH_QUERY_GROUP; q++) {
            const kith_coded_query *query = s.queries[first + q];
            uint64_t bits = 0;
            UNROLLED for (int lane = 0; lane < KITH_SHEET; lane += LANES) {
                const vector unit = load(s.figures->units + lane);
                const vector taken =
                    query->gap_unit * product_at(&own, q, lane) +
                    unit * (query->unit * product_at(&shared, q, lane) +
                            unit * (1 << SQUARE_SHIFT) * product_at(&theirs, q, lane));
                bits |= at_most(query->norm + load(s.figures->norms + lane), taken) << lane;
            }
            if (first + q < s.count) count = list_bits(bits, (first + q) * KITH_SHEET, hits, count);
        }
    }
    return count;
}

DEFINE_KERNELS(codes) = {code_member,       code_query, make_sheet,   screen,
                         code_gapped_query, unfold,     screen_gapped};
