#include "kernels/distance.h"

#include <math.h>

#include "kernels/simd/lane_bits.h"

enum { PANEL_VECTORS = KITH_PANEL / LANES, RECEIVER_VECTORS = KITH_RECEIVERS / LANES };

static inline int_vector is_gap(vector value) {
    return (int_vector)value == INT32_MIN;
}

static float between(int32_t stride, const float *a, const float *b) {
    vector sums[KITH_PAD / LANES] = {0};
    for (int32_t c = 0; c < stride; c += KITH_PAD) {
        UNROLLED for (int v = 0; v < KITH_PAD / LANES; v++) {
            const vector step = load(a + c + v * LANES) - load(b + c + v * LANES);
            sums[v] += step * step;
        }
    }
    UNROLLED for (int v = 1; v < KITH_PAD / LANES; v++) sums[0] += sums[v];
    return sum_lanes(sums[0]);
}

static float between_observed(int32_t columns, const float *a, const float *b) {
    vector sums = splat(0);
    int_vector missing = {0};
    for (int32_t c = 0; c < columns; c += LANES) {
        const vector step = load(a + c) - load(b + c);
        const int_vector gap = step != step; // NOLINT(misc-redundant-expression)
        const vector kept = choose(gap, splat(0), step);
        sums += kept * kept;
        missing -= gap;
    }
    const float shared = (float)columns - sum_lanes(__builtin_convertvector(missing, vector));
    return shared > 0 ? sum_lanes(sums) / shared : NAN;
}

SPECIALISED int32_t screen_lanes(const kith_screen s, int32_t *hits, const int lanes) {
    int32_t count = 0;
    for (int32_t r = 0; r < s.rows; r++) {
        const vector norm = splat(s.row_norms[r]), reach = splat(s.row_reach[r]);
        uint64_t bits = 0;
        UNROLLED for (int lane = 0; lane < lanes; lane += LANES) {
            const vector bound =
                norm + load(s.lane_norms + lane) - 2 * load(s.products + r * KITH_PANEL + lane);
            bits |= at_most(bound, larger(reach, load(s.lane_reach + lane))) << lane;
        }
        count = list_bits(bits, r * KITH_PANEL, hits, count);
    }
    return count;
}

static int32_t screen(const kith_screen *s, int32_t *hits) {
    return s->lanes == KITH_PANEL ? screen_lanes(*s, hits, KITH_PANEL)
                                  : screen_lanes(*s, hits, s->lanes);
}

/* For each receiver and donor, the receiver's squares in the columns that the donor misses. The
 * sums run across receivers, and are turned to run across donors. */
static void sum_donor_gaps(const kith_gap_tile *t, float unshared[KITH_RECEIVERS][KITH_PANEL]) {
    for (int first = 0; first < KITH_PANEL; first += 4) {
        _Alignas(64) float sums[4][KITH_RECEIVERS];
        for (int d = 0; d < 4; d++) {
            vector sum[RECEIVER_VECTORS] = {0};
            const int64_t *offsets = t->donors.offsets + first + d;
            for (int64_t g = offsets[0]; g < offsets[1]; g++) {
                const float *squares = t->squares + (int64_t)t->donors.gaps[g] * KITH_RECEIVERS;
                UNROLLED for (int v = 0; v < RECEIVER_VECTORS; v++) {
                    sum[v] += load(squares + v * LANES);
                }
            }
            UNROLLED for (int v = 0; v < RECEIVER_VECTORS; v++) store(sums[d] + v * LANES, sum[v]);
        }
        UNROLLED for (int r = 0; r < KITH_RECEIVERS; r += 4) {
            transpose_quads(&sums[0][r], KITH_RECEIVERS, &unshared[r][first], KITH_PANEL);
        }
    }
}

/* Rows miss few columns as a rule, so taking those out of the norms costs far less than the two
 * further products that masks would need. */
static void bound_observed(const kith_gap_tile *tile) {
    enum { VECTORS = 4 };
    const kith_gap_tile t = *tile;
    _Alignas(64) float unshared[KITH_RECEIVERS][KITH_PANEL];
    sum_donor_gaps(&t, unshared);
    for (int r = 0; r < KITH_RECEIVERS; r++) {
        const int64_t first = t.receivers.offsets[r], end = t.receivers.offsets[r + 1];
        for (int lane = 0; lane < KITH_PANEL; lane += VECTORS * LANES) {
            vector excess[VECTORS];
            int_vector both_miss[VECTORS] = {0};
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                excess[v] = load(&unshared[r][lane + v * LANES]);
            }
            for (int64_t g = first; g < end; g++) {
                const float *column = t.panel + (int64_t)t.receivers.gaps[g] * KITH_PANEL + lane;
                UNROLLED for (int v = 0; v < VECTORS; v++) {
                    const vector value = load(column + v * LANES);
                    excess[v] += value * value;
                    both_miss[v] -= is_gap(value);
                }
            }
            UNROLLED for (int v = 0; v < VECTORS; v++) {
                const int at = lane + v * LANES;
                float *bounds = t.bounds + r * t.bounds_stride + at;
                const vector sum =
                    t.receivers.norms[r] + load(t.donors.norms + at) - 2 * load(bounds) - excess[v];
                const vector shared = load(t.observed + at) - (float)(end - first) +
                                      __builtin_convertvector(both_miss[v], vector);
                store(bounds, choose(shared > 0, sum / shared, splat(INFINITY)));
            }
        }
    }
}

/* Each lane's least bound belongs to another donor, so the rank-th of those will do. */
static float cutoff(int32_t panels, const float *bounds, const float *column, ptrdiff_t panel_step,
                    int32_t rank) {
    vector least[PANEL_VECTORS];
    UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) least[v] = splat(INFINITY);
    for (int32_t p = 0; p < panels; p++, bounds += KITH_PANEL, column += panel_step) {
        UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
            const vector bound = load(bounds + v * LANES);
            const int_vector lower = (bound < least[v]) & ~is_gap(load(column + v * LANES));
            least[v] = choose(lower, bound, least[v]);
        }
    }
    float values[KITH_PANEL], best = INFINITY;
    memcpy(values, least, sizeof values);
    int_vector below[PANEL_VECTORS] = {0};
    for (int lane = 0; lane < KITH_PANEL; lane++) {
        UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) below[v] -= values[lane] <= least[v];
    }
    UNROLLED for (int v = 0; v < PANEL_VECTORS; v++) {
        store(values + v * LANES, choose(below[v] >= rank, least[v], splat(INFINITY)));
    }
    for (int lane = 0; lane < KITH_PANEL; lane++) best = values[lane] < best ? values[lane] : best;
    return best;
}

static int32_t select_bounds(int32_t panels, const float *bounds, float low, float high,
                             int32_t *places) {
    int32_t count = 0;
    for (int32_t p = 0; p < panels; p++, bounds += KITH_PANEL) {
        uint64_t bits = 0;
        UNROLLED for (int lane = 0; lane < KITH_PANEL; lane += LANES) {
            const vector bound = load(bounds + lane);
            bits |= (at_most(bound, splat(high)) & ~at_most(bound, splat(low))) << lane;
        }
        count = list_bits(bits, p * KITH_PANEL, places, count);
    }
    return count;
}

DEFINE_KERNELS(distance) = {between,        between_observed, screen,
                            bound_observed, cutoff,           select_bounds};
