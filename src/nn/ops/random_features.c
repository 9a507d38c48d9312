#include "kernels/random_features.h"

#include <math.h>

#include "base/random.h"
#include "kernels/algebra.h"
#include "kernels/products.h"
#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/nodeformer.h"

/* ---- The directions, from a row of normal draws for each. ---- */

enum { DRAWS, BASIS, DIRECTION_METRIC, ROWS };

static const float temperature = 0.25f;

static void draw_normals(const kith_call *call) {
    const kith_matrix *draws = &call->value[DRAWS];
    kith_random random = {.key = call->key};
    for (int64_t i = 0; i < kith_floats(draws); i++) draws->values[i] = (float)kith_normal(&random);
}

/* Gram-Schmidt, in blocks of as many rows as there are columns. Each row keeps its own length,
 * which is independent of all the directions. Rounding would leave the last rows of a block askew
 * after one pass, so there are two. */
static void orthogonalise(const kith_call *call) {
    const kith_matrix *draws = &call->value[DRAWS], *rows = &call->value[ROWS];
    const kith_dense_kernels *dense = kith_dense();
    const int32_t d = draws->columns;
    const float scale_squared = 1 / (temperature * sqrtf((float)d));
    float *metric = call->value[DIRECTION_METRIC].values;
    for (int32_t r = 0; r < draws->rows; r++) {
        float *row = memcpy(kith_row(rows, r), kith_row(draws, r), (size_t)d * sizeof(float));
        const float length_squared = dense->dot(d, row, row);
        for (int pass = 0; pass < 2; pass++)
            for (int32_t other = r - r % d; other < r; other++) {
                const float *earlier = kith_row(rows, other);
                const float along = dense->dot(d, row, earlier) * (metric[other] / scale_squared);
                dense->add_scaled(d, -along, earlier, row);
            }
        const float factor = sqrtf(scale_squared * length_squared / dense->dot(d, row, row));
        kith_scale(d, factor, row);
        metric[r] = 1 / length_squared;
    }
    for (int32_t r = d; r < draws->rows; r++) metric[r] = 0; /* the first block spans the space */
    kith_transpose(*rows, call->value[BASIS]);
}

kith_directions kith_random_directions(kith_tape *tape, const char *owner, int32_t width) {
    static const kith_op_type noise = {
        .forward = {{draw_normals, KITH_ONCE, .writes = VALUE(DRAWS)}}};
    static const kith_op_type type = {
        .forward = {{orthogonalise, KITH_ONCE, .reads = VALUE(DRAWS),
                     .writes = VALUE(BASIS) | VALUE(DIRECTION_METRIC) | VALUE(ROWS)}}};
    const int32_t count = (int32_t)kith_max(width, KITH_FEATURE_ROOM);
    kith_tensor *draws = kith_state(tape, kith_name(tape, owner, "directions"), count, width,
                                    (kith_start){.drawn_rows = count, .normal = true});
    if (tape->training) {
        draws = kith_tensor_like(tape, draws);
        kith_record(tape, &(kith_op){&noise, {draws}, .noisy = true});
    }
    const kith_directions result = {kith_shared_tensor(tape, width, count),
                                    kith_shared_tensor(tape, 1, count)};
    kith_tensor *rows = kith_tensor_like(tape, draws);
    kith_record(tape, &(kith_op){&type, {draws, result.basis, result.metric, rows}});
    return result;
}

/* ---- The keys' shift: each head's largest coordinate among the members. ---- */

enum { COORDINATES, SHIFTS, PEAKS, PLACES, METRIC, FEATURES };

static void find_peaks(const kith_call *call) {
    kith_clear(call->value[PEAKS]);
    kith_random_features()->peaks(&call->value[COORDINATES], call->op->parts, &call->value[PEAKS]);
}

static void find_shift(const kith_call *call) {
    const kith_matrix *peaks = &call->value[PEAKS];
    int32_t place = call->view->guests;
    float top = -INFINITY;
    for (int32_t r = place; r < call->view->rows; r++)
        if (kith_row(peaks, r)[call->begin] > top) {
            top = kith_row(peaks, r)[call->begin];
            place = r;
        }
    call->value[SHIFTS].values[call->begin] = top;
    memcpy(call->value[PLACES].values + call->begin, &place, sizeof place);
}

/* The floor under the features keeps the shift from cancelling, so it has a gradient. */
static void shift_backward(const kith_call *call) {
    const kith_matrix *x = &call->value[COORDINATES];
    for (int32_t h = 0; h < call->op->parts; h++) {
        int32_t place;
        memcpy(&place, call->value[PLACES].values + h, sizeof place);
        if (place < call->begin || place >= call->end) continue;
        const int32_t first = h * (x->columns / call->op->parts);
        const float *row = kith_row(x, place - call->begin);
        int32_t top = first;
        for (int32_t c = first; c < first + KITH_FEATURES; c++) top = row[c] > row[top] ? c : top;
        kith_row(&call->gradient[COORDINATES], place - call->begin)[top] +=
            call->gradient[SHIFTS].values[h];
    }
}

static kith_tensor *shifts_of(kith_tape *tape, kith_tensor *coordinates, int32_t heads) {
    static const kith_op_type type = {
        .forward = {{find_peaks, KITH_OVER_MEMBERS, .reads = VALUE(COORDINATES),
                     .writes = VALUE(PEAKS)},
                    {find_shift, KITH_OVER_PARTS, .gathers = VALUE(PEAKS),
                     .writes = VALUE(SHIFTS) | VALUE(PLACES)}},
        .backward = {{shift_backward, KITH_OVER_MEMBERS,
                      .reads = VALUE(COORDINATES) | VALUE(PLACES) | GRADIENT(SHIFTS),
                      .writes = GRADIENT(COORDINATES)}}};
    kith_tensor *shifts = kith_shared_tensor(tape, 1, heads);
    kith_tensor *peaks = kith_row_tensor(tape, heads), *places = kith_tensor_like(tape, shifts);
    kith_record(tape, &(kith_op){&type, {coordinates, shifts, peaks, places}, .parts = heads});
    return shifts;
}

/* ---- The features. ---- */

static kith_feature_map map_of(const kith_call *call) {
    const float *shifts = call->op->operands[SHIFTS] ? call->value[SHIFTS].values : NULL;
    return (kith_feature_map){call->op->parts, call->value[METRIC].columns,
                              call->value[METRIC].values, shifts};
}

static void forward(const kith_call *call) {
    const kith_feature_map map = map_of(call);
    kith_random_features()->map(&map, &call->value[COORDINATES], &call->value[FEATURES]);
}

static void backward(const kith_call *call) {
    const kith_feature_map map = map_of(call);
    kith_random_features()->map_backward(&map, &call->value[COORDINATES], &call->value[FEATURES],
                                         &call->gradient[FEATURES], &call->gradient[COORDINATES],
                                         map.shifts ? call->gradient[SHIFTS].values : NULL);
}

static kith_tensor *features_of(kith_tape *tape, kith_tensor *z, kith_tensor *map, int32_t heads,
                                kith_directions directions, bool common_shift) {
    enum {
        INPUTS = VALUE(COORDINATES) | VALUE(METRIC),
        RESULTS = VALUE(FEATURES) | GRADIENT(FEATURES)
    };
    static const kith_op_type own = {
        .forward = {{forward, .reads = INPUTS, .writes = VALUE(FEATURES)}},
        .backward = {{backward, .reads = INPUTS | RESULTS, .writes = GRADIENT(COORDINATES)}}};
    static const kith_op_type common = {
        .forward = {{forward, .reads = INPUTS | VALUE(SHIFTS), .writes = VALUE(FEATURES)}},
        .backward = {{backward, .reads = INPUTS | VALUE(SHIFTS) | RESULTS,
                      .writes = GRADIENT(COORDINATES) | GRADIENT(SHIFTS)}}};
    kith_op op = {common_shift ? &common : &own, .parts = heads};
    op.operands[COORDINATES] = kith_linear(
        tape, z, kith_head_product(tape, map, KITH_BESIDE, directions.basis, KITH_COMMON, heads));
    if (common_shift) op.operands[SHIFTS] = shifts_of(tape, op.operands[COORDINATES], heads);
    op.operands[METRIC] = directions.metric;
    op.operands[FEATURES] = kith_row_tensor(tape, heads * KITH_FEATURE_ROOM);
    kith_record(tape, &op);
    return op.operands[FEATURES];
}

kith_tensor *kith_query_features(kith_tape *tape, kith_tensor *z, kith_tensor *map, int32_t heads,
                                 kith_directions directions) {
    return features_of(tape, z, map, heads, directions, false);
}

kith_tensor *kith_key_features(kith_tape *tape, kith_tensor *z, kith_tensor *map, int32_t heads,
                               kith_directions directions) {
    return features_of(tape, z, map, heads, directions, true);
}
