#include "kernels/routing.h"

#include <math.h>

#include "kernels/simd/vector.h"

/* No function here is called from another file, so how it would pass wide vectors is of no concern.
 */
#pragma GCC diagnostic ignored "-Wpsabi"

/* A number for each channel. */
typedef float channels __attribute__((vector_size(KITH_CHANNELS * 4), aligned(4), may_alias));
typedef int32_t channel_bits __attribute__((vector_size(KITH_CHANNELS * 4)));

enum { ROUNDS = KITH_ROUTING_ROUNDS, DEEPEST = KITH_WIDEST_ROUTED / KITH_CHANNELS };

static inline channels *channels_at(const kith_matrix *matrix, int64_t row) {
    return (channels *)kith_row(matrix, row);
}

SPECIALISED channels dot(const int depth, const channels *a, const channels *b) {
    channels even = {0}, odd = {0};
    UNROLLED for (int d = 0; d < depth; d += 2) {
        even += a[d] * b[d];
        odd += a[d + 1] * b[d + 1];
    }
    return even + odd;
}

/* The sum over the channels, in each of them. */
SPECIALISED channels total(const channels *of) {
    channels x = *of;
    x += __builtin_shufflevector(x, x, 4, 5, 6, 7, 0, 1, 2, 3);
    x += __builtin_shufflevector(x, x, 2, 3, 0, 1, 6, 7, 4, 5);
    return x + __builtin_shufflevector(x, x, 1, 0, 3, 2, 5, 4, 7, 6);
}

/* 0 for a channel that dropout has emptied. A floor under its length would give it a gradient so
 * steep that a few layers overflow. */
SPECIALISED channels inverse_lengths(const int depth, const channels *x) {
    const channels squares = dot(depth, x, x);
    channels lengths = squares + 1e-24f;
    for (int k = 0; k < KITH_CHANNELS; k++) lengths[k] = sqrtf(lengths[k]);
    return (channels)((channel_bits)(1 / lengths) & (squares > 1e-24f));
}

/* The softmax of a neighbour's agreement with the centre. Products of unit vectors lie within 1 of
 * zero, where a short series gives the exponential of their half to the last bit. */
SPECIALISED channels shares_of(const int depth, const channels *other, const channels *centre) {
    const channels x = 0.5f * dot(depth, other, centre), x2 = x * x;
    const channels low = (1 + x) + x2 * (0.5f + x * (1.0f / 6));
    const channels high = (1.0f / 24 + x * (1.0f / 120)) + x2 * (1.0f / 720 + x * (1.0f / 5040));
    const channels root = low + x2 * x2 * high, power = root * root;
    return power / total(&power);
}

static void normalise(const kith_matrix *x, const kith_matrix *y) {
    const int depth = x->stride / KITH_CHANNELS;
    for (int32_t r = 0; r < x->rows; r++) {
        const channels *in = channels_at(x, r), scale = inverse_lengths(depth, in);
        for (int d = 0; d < depth; d++) channels_at(y, r)[d] = scale * in[d];
    }
}

static void normalise_backward(const kith_matrix *x, const kith_matrix *dy, const kith_matrix *dx) {
    const int depth = x->stride / KITH_CHANNELS;
    for (int32_t r = 0; r < x->rows; r++) {
        const channels *in = channels_at(x, r), *d_out = channels_at(dy, r);
        const channels scale = inverse_lengths(depth, in);
        const channels along = dot(depth, in, d_out) * scale * scale;
        for (int d = 0; d < depth; d++) channels_at(dx, r)[d] += scale * (d_out[d] - along * in[d]);
    }
}

/* One row's links, numbered within the block. */
typedef struct {
    const kith_routes *routes;
    int64_t self, end;
    const int32_t *sources;
} row_links;

static inline row_links links_of(const kith_routes *routes, int32_t row) {
    const int64_t *offsets = routes->links.offsets;
    return (row_links){routes, offsets[row] - offsets[0], offsets[row + 1] - offsets[0],
                       routes->links.others + offsets[0]};
}

static inline const channels *source_of(const row_links *row, int64_t link) {
    return channels_at(&row->routes->units, row->sources[link]);
}

static inline float strength_of(const row_links *row, int64_t link) {
    return *kith_row(&row->routes->strengths, link);
}

/* A row's centre before each round and after the last, and what each round's sum was scaled by. */
typedef struct {
    channels centres[ROUNDS + 1][DEEPEST], scales[ROUNDS];
} history;

/* Notes each link's shares in each round, unless `notes` is NULL. */
SPECIALISED void run_rounds(const int depth, const row_links *row, const kith_matrix *notes,
                            history *past) {
    const channels *own = source_of(row, row->self);
    for (int64_t link = row->end; link < row->end + KITH_LINKS_AHEAD / 2; link++)
        UNROLLED for (int d = 0; d < depth; d += 2) __builtin_prefetch(source_of(row, link) + d);
    UNROLLED for (int d = 0; d < depth; d++) past->centres[0][d] = own[d];
    for (int round = 0; round < ROUNDS; round++) {
        channels sum[DEEPEST] = {0};
        UNROLLED for (int d = 0; d < depth; d++) sum[d] = own[d];
        for (int64_t link = row->self + 1; link < row->end; link++) {
            const channels *other = source_of(row, link);
            const channels shares = shares_of(depth, other, past->centres[round]);
            if (notes) channels_at(notes, link)[round] = shares;
            const channels weights = strength_of(row, link) * shares;
            UNROLLED for (int d = 0; d < depth; d++) sum[d] += weights * other[d];
        }
        const channels scale = past->scales[round] = inverse_lengths(depth, sum);
        UNROLLED for (int d = 0; d < depth; d++) past->centres[round + 1][d] = scale * sum[d];
    }
}

SPECIALISED void route_rows(const int depth, const kith_routes *routes, const kith_matrix *y) {
    history past;
    for (int32_t r = 0; r < routes->links.rows; r++) {
        const row_links row = links_of(routes, r);
        run_rounds(depth, &row, NULL, &past);
        memcpy(kith_row(y, r), past.centres[ROUNDS], (size_t)depth * sizeof(channels));
    }
}

/* The usual widths get loops of their own. */
static void route(const kith_routes *routes, const kith_matrix *y) {
    const int depth = y->stride / KITH_CHANNELS;
    if (depth == DEEPEST)
        route_rows(DEEPEST, routes, y);
    else if (depth == DEEPEST / 2)
        route_rows(DEEPEST / 2, routes, y);
    else
        route_rows(depth, routes, y);
}

/* Takes the gradient of a round's sum to the centre before it. Each link's note of its shares
 * becomes its weights, and beside it goes the gradient of its agreement with the centre. */
SPECIALISED void round_backward(const int depth, const row_links *row, int round,
                                const channels *d_sum, const kith_matrix *notes,
                                const kith_matrix *d_strengths, channels *d_centre) {
    UNROLLED for (int d = 0; d < depth; d++) d_centre[d] = (channels){0};
    for (int64_t link = row->self + 1; link < row->end; link++) {
        const channels *other = source_of(row, link);
        channels *note = channels_at(notes, link);
        const channels d_weights = dot(depth, other, d_sum), terms = note[round] * d_weights;
        const channels d_strength = total(&terms);
        *kith_row(d_strengths, link) += d_strength[0];
        note[round] *= strength_of(row, link);
        const channels d_agreement = note[ROUNDS + round] = note[round] * (d_weights - d_strength);
        UNROLLED for (int d = 0; d < depth; d++) d_centre[d] += d_agreement * other[d];
    }
}

SPECIALISED void route_rows_backward(const int depth, const kith_routes *routes,
                                     const kith_matrix *dy, const kith_matrix *notes,
                                     const kith_matrix *returns, const kith_matrix *d_strengths) {
    history past;
    channels d_centre[DEEPEST] = {0}, d_sums[ROUNDS][DEEPEST];
    for (int32_t r = 0; r < routes->links.rows; r++) {
        const row_links row = links_of(routes, r);
        run_rounds(depth, &row, notes, &past);
        UNROLLED for (int d = 0; d < depth; d++) d_centre[d] = channels_at(dy, r)[d];
        for (int round = ROUNDS - 1; round >= 0; round--) {
            const channels *centre = past.centres[round + 1], along = dot(depth, centre, d_centre);
            UNROLLED for (int d = 0; d < depth; d++) {
                d_sums[round][d] = past.scales[round] * (d_centre[d] - along * centre[d]);
            }
            round_backward(depth, &row, round, d_sums[round], notes, d_strengths, d_centre);
        }
        for (int d = 0; d < depth; d++) {
            UNROLLED for (int round = 0; round < ROUNDS; round++) d_centre[d] += d_sums[round][d];
            channels_at(returns, row.self)[d] = d_centre[d];
        }
        for (int64_t link = row.self + 1; link < row.end; link++) {
            channels note[2 * ROUNDS];
            UNROLLED for (int i = 0; i < 2 * ROUNDS; i++) note[i] = channels_at(notes, link)[i];
            for (int d = 0; d < depth; d++) {
                channels through_sums = {0}, through_shares = {0};
                UNROLLED for (int round = 0; round < ROUNDS; round++) {
                    through_sums += note[round] * d_sums[round][d];
                    through_shares += note[ROUNDS + round] * past.centres[round][d];
                }
                channels_at(returns, link)[d] = through_sums + through_shares;
            }
        }
    }
}

static void route_backward(const kith_routes *routes, const kith_matrix *dy,
                           const kith_matrix *notes, const kith_matrix *returns,
                           const kith_matrix *d_strengths) {
    const int depth = dy->stride / KITH_CHANNELS;
    if (depth == DEEPEST)
        route_rows_backward(DEEPEST, routes, dy, notes, returns, d_strengths);
    else if (depth == DEEPEST / 2)
        route_rows_backward(DEEPEST / 2, routes, dy, notes, returns, d_strengths);
    else
        route_rows_backward(depth, routes, dy, notes, returns, d_strengths);
}

DEFINE_KERNELS(routing) = {normalise, normalise_backward, route, route_backward};
