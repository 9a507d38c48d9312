/* NodeFormer's sums over the cohort.
 *
 * At a temperature of 1/4, a member's Gumbel weight is an exponential variate to the power -4, so
 * the r-th heaviest weighs about r^-4 of the heaviest. All but a few hundred terms of a sum are
 * then too small to change it in single precision, and those are never computed. */
#include <math.h>

#include "kernels/algebra.h"
#include "kernels/products.h"
#include "kernels/random_features.h"
#include "nn/op.h"
#include "nn/ops.h"
#include "nn/ops/nodeformer.h"

enum { SAMPLES = 10 };

/* Adding less than this share of a float to it leaves it as it is. */
static const float negligible = 0x1p-25f;

enum { NOISE, KEYS, Z, PRODUCTS, TOTALS, LIMITS, PEAKS, TRANSPOSED, SPACE, BACKWARD_SPACE };

/* The rows of LIMITS, which has a column for each head and sample. */
enum { LEAST_DRAW, CUTOFF };

static int32_t samples_of(const kith_call *call) {
    return call->op->operands[NOISE] ? SAMPLES : 1;
}

static void draw_noise(const kith_call *call) {
    const kith_matrix *noise = &call->value[NOISE];
    kith_random_features()->draw_exponentials(call->key, (uint32_t)call->begin * noise->stride,
                                              kith_floats(noise), noise->values);
    for (int32_t r = 0; r < noise->rows; r++)
        for (int32_t c = noise->columns; c < noise->stride; c++) kith_row(noise, r)[c] = 0;
}

/* The fourth root of each head's largest feature. */
static void find_peaks(const kith_call *call) {
    const kith_matrix *peaks = &call->value[PEAKS];
    kith_clear(*peaks);
    kith_random_features()->peaks(&call->value[KEYS], peaks->columns, peaks);
    for (int32_t r = 0; r < peaks->rows; r++)
        for (int32_t h = 0; h < peaks->columns; h++)
            kith_row(peaks, r)[h] = sqrtf(sqrtf(kith_row(peaks, r)[h]));
}

/* The heaviest member gets a weight of 1, so no total is below that member's least feature. A term
 * is negligible beside that once its draw passes the cutoff times its peak. */
static void find_limits(const kith_call *call) {
    const int32_t first = call->begin * KITH_PAD, guests = call->view->guests;
    const kith_matrix noise = kith_rows_of(call->value[NOISE], guests, call->view->rows - guests);
    const kith_matrix part = kith_columns_of(noise, first, KITH_PAD);
    int32_t heaviest[KITH_PAD];
    kith_random_features()->find_least(&part, heaviest);
    for (int32_t sum = first; sum < kith_min(first + KITH_PAD, noise.columns); sum++) {
        const int32_t row = heaviest[sum - first], head = sum / SAMPLES;
        const float *key = kith_row(&call->value[KEYS], guests + row) + head * KITH_FEATURE_ROOM;
        const float draw = kith_row(&noise, row)[sum];
        float smallest = key[0];
        for (int32_t m = 1; m < KITH_FEATURES; m++) smallest = fminf(smallest, key[m]);
        kith_row(&call->value[LIMITS], LEAST_DRAW)[sum] = draw;
        kith_row(&call->value[LIMITS], CUTOFF)[sum] = draw / sqrtf(sqrtf(negligible * smallest));
    }
}

/* The rows of a block that count in one sum. A sample of them is copied together. */
typedef struct {
    int32_t rows[KITH_BLOCK_ROWS];
    float weights[KITH_BLOCK_ROWS];
    kith_matrix keys, z; /* the keys are weighted */
} terms;

static int32_t choose_rows(const kith_call *call, int32_t head, int32_t sample, terms *chosen) {
    const int32_t rows = call->end - call->begin, column = head * SAMPLES + sample;
    if (!call->op->operands[NOISE]) {
        for (int32_t r = 0; r < rows; r++) chosen->rows[r] = r, chosen->weights[r] = 1;
        return rows;
    }
    const kith_matrix noise = call->value[NOISE], peaks = call->value[PEAKS];
    const float cutoff = kith_row(&call->value[LIMITS], CUTOFF)[column];
    int32_t count = 0;
    for (int32_t r = 0; r < rows; r++) {
        chosen->rows[count] = r;
        count += kith_row(&noise, r)[column] <= cutoff * kith_row(&peaks, r)[head];
    }
    const float least = kith_row(&call->value[LIMITS], LEAST_DRAW)[column];
    for (int32_t i = 0; i < count; i++) {
        const float ratio = least / kith_row(&noise, chosen->rows[i])[column];
        chosen->weights[i] = (ratio * ratio) * (ratio * ratio);
    }
    return count;
}

/* Returns whether there are any. */
static bool gather_terms(const kith_call *call, int32_t head, int32_t sample, kith_matrix space,
                         terms *chosen) {
    const int32_t d = call->value[Z].columns;
    space.rows = choose_rows(call, head, sample, chosen);
    if (!call->op->operands[NOISE]) {
        chosen->keys = kith_columns_of(call->value[KEYS], head * KITH_FEATURE_ROOM, KITH_FEATURES);
        chosen->z = call->value[Z];
        return true;
    }
    chosen->keys = kith_columns_of(space, 0, KITH_FEATURES);
    chosen->z = kith_columns_of(space, KITH_FEATURE_ROOM, d);
    for (int32_t i = 0; i < space.rows; i++) {
        const float *key = kith_row(&call->value[KEYS], chosen->rows[i]) + head * KITH_FEATURE_ROOM;
        kith_copy_scaled(KITH_FEATURE_ROOM, chosen->weights[i], key, kith_row(&chosen->keys, i));
        memcpy(kith_row(&chosen->z, i), kith_row(&call->value[Z], chosen->rows[i]),
               (size_t)d * sizeof(float));
    }
    return space.rows > 0;
}

static kith_matrix products_of(const kith_call *call, kith_matrix all, int32_t head,
                               int32_t sample) {
    return kith_rows_of(kith_head_of(all, KITH_STACKED, call->op->parts, head),
                        sample * KITH_FEATURES, KITH_FEATURES);
}

static void add_terms(const kith_call *call) {
    const int32_t samples = samples_of(call);
    terms chosen = {0};
    for (int32_t sum = 0; sum < call->op->parts * samples; sum++) {
        const int32_t head = sum / samples, sample = sum % samples;
        if (!gather_terms(call, head, sample, call->value[SPACE], &chosen)) continue;
        kith_multiply(chosen.keys, chosen.z, NULL,
                      products_of(call, call->value[PRODUCTS], head, sample),
                      KITH_TRANSPOSE_A | KITH_ADD);
        kith_rowwise()->sum_columns(&chosen.keys, NULL, kith_row(&call->value[TOTALS], sum), NULL);
    }
}

/* TRANSPOSED stacks a d x KITH_FEATURES matrix for each head and sample. */
static void transpose_gradient(const kith_call *call) {
    const int32_t samples = samples_of(call), d = call->gradient[PRODUCTS].columns;
    for (int32_t s = 0; s < samples; s++)
        kith_transpose(products_of(call, call->gradient[PRODUCTS], call->begin, s),
                       kith_rows_of(call->value[TRANSPOSED], (call->begin * samples + s) * d, d));
}

static void scatter(const terms *chosen, kith_matrix from, bool weighted, kith_matrix to) {
    const kith_dense_kernels *dense = kith_dense();
    for (int32_t i = 0; i < from.rows; i++)
        dense->add_scaled(kith_padded(from.columns), weighted ? chosen->weights[i] : 1,
                          kith_row(&from, i), kith_row(&to, chosen->rows[i]));
}

static void add_terms_backward(const kith_call *call) {
    const kith_matrix space = call->value[BACKWARD_SPACE];
    const int32_t samples = samples_of(call), d = call->value[Z].columns;
    terms chosen = {0};
    for (int32_t sum = 0; sum < call->op->parts * samples; sum++) {
        const int32_t head = sum / samples, sample = sum % samples;
        if (!gather_terms(call, head, sample, space, &chosen)) continue;
        /* The keys' gradient takes the place of their copies. */
        const kith_matrix used = kith_rows_of(space, 0, chosen.z.rows);
        const kith_matrix d_keys = kith_columns_of(used, 0, KITH_FEATURES);
        const kith_matrix dz = kith_columns_of(used, KITH_FEATURE_ROOM + d, d);
        kith_multiply(chosen.keys, products_of(call, call->gradient[PRODUCTS], head, sample), NULL,
                      dz, KITH_REPLACE);
        scatter(&chosen, dz, false, call->gradient[Z]);
        kith_multiply(chosen.z, kith_rows_of(call->value[TRANSPOSED], sum * d, d),
                      kith_row(&call->gradient[TOTALS], sum), d_keys, KITH_REPLACE);
        scatter(&chosen, d_keys, true,
                kith_columns_of(call->gradient[KEYS], head * KITH_FEATURE_ROOM, KITH_FEATURES));
    }
}

static void record_sampling(kith_tape *tape, kith_op *sums) {
    static const kith_op_type noise = {
        .forward = {{draw_noise, KITH_OVER_MEMBERS, .writes = VALUE(NOISE)}}};
    static const kith_op_type limits = {
        .forward = {{find_peaks, KITH_OVER_MEMBERS, .reads = VALUE(KEYS), .writes = VALUE(PEAKS)},
                    {find_limits, KITH_OVER_PARTS, .gathers = VALUE(KEYS) | VALUE(NOISE),
                     .writes = VALUE(LIMITS)}}};
    sums->operands[NOISE] = kith_row_tensor(tape, sums->parts * SAMPLES);
    sums->operands[LIMITS] = kith_shared_tensor(tape, 2, sums->parts * SAMPLES);
    sums->operands[PEAKS] = kith_row_tensor(tape, sums->parts);
    kith_record(tape, &(kith_op){&noise, {sums->operands[NOISE]}, .noisy = true});
    kith_op op = *sums;
    op.type = &limits;
    op.parts = (int32_t)kith_pieces(sums->parts * SAMPLES, KITH_PAD);
    kith_record(tape, &op);
}

#define SUMS_TYPE(inputs)                                                                          \
    {                                                                                              \
        .forward = {{add_terms, KITH_OVER_MEMBERS, .reads = (inputs),                              \
                     .writes = VALUE(PRODUCTS) | VALUE(TOTALS) | VALUE(SPACE)}},                   \
        .backward = {                                                                              \
            {transpose_gradient, KITH_OVER_PARTS, .reads = GRADIENT(PRODUCTS),                     \
             .writes = VALUE(TRANSPOSED)},                                                         \
            {add_terms_backward, KITH_OVER_MEMBERS,                                                \
             .reads = (inputs) | VALUE(TRANSPOSED) | GRADIENT(PRODUCTS) | GRADIENT(TOTALS),        \
             .writes = GRADIENT(KEYS) | GRADIENT(Z) | VALUE(BACKWARD_SPACE)}                       \
        }                                                                                          \
    }

kith_key_sums kith_sum_keys(kith_tape *tape, kith_tensor *keys, kith_tensor *z, int32_t heads) {
    static const kith_op_type plain = SUMS_TYPE(VALUE(KEYS) | VALUE(Z));
    static const kith_op_type sampled =
        SUMS_TYPE(VALUE(KEYS) | VALUE(Z) | VALUE(NOISE) | VALUE(LIMITS) | VALUE(PEAKS));
    const int32_t samples = tape->training ? SAMPLES : 1, d = z->columns;
    const int32_t head_rows = kith_padded((samples - 1) * KITH_FEATURES + KITH_FEATURE_ROOM);
    kith_op op = {tape->training ? &sampled : &plain, {[KEYS] = keys, [Z] = z}, .parts = heads};
    op.operands[PRODUCTS] = kith_shared_tensor(tape, heads * head_rows, d);
    op.operands[TOTALS] = kith_shared_tensor(tape, heads * samples, KITH_FEATURES);
    op.operands[TRANSPOSED] = kith_shared_tensor(tape, heads * samples * d, KITH_FEATURES);
    op.operands[SPACE] = kith_row_tensor(tape, KITH_FEATURE_ROOM + d);
    op.operands[BACKWARD_SPACE] = kith_row_tensor(tape, KITH_FEATURE_ROOM + 2 * d);
    if (tape->training) record_sampling(tape, &op);
    kith_record(tape, &op);
    return (kith_key_sums){op.operands[PRODUCTS], op.operands[TOTALS]};
}
