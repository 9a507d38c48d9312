/* The spectral filters of the Lanczos networks. Their matrices have a row for each Lanczos step. */
#include <math.h>

#include "kernels/products.h"
#include "kernels/symmetric.h"
#include "nn/op.h"
#include "nn/ops/lanczos.h"

enum { X, OUT, POWERS, D_POWER, FILTERS = POWERS, FIRST = POWERS, SECOND, HIDDEN };

/* ---- Eigenpairs ---- */

static void decompose(const kith_call *call) {
    enum { MOST = KITH_MOST_LANCZOS_STEPS };
    const kith_scales *scales = call->settings;
    const int32_t size = call->value[X].rows;
    double a[MOST * MOST], values[MOST], scratch[2 * MOST];
    for (int32_t i = 0; i < size * size; i++) a[i] = kith_row(&call->value[X], i / size)[i % size];
    kith_symmetric()->decompose(size, a, values, scratch);
    for (int32_t r = 0; r < size; r++) {
        for (int32_t c = 0; c < size; c++)
            kith_row(&call->value[OUT], r)[c] = (float)a[c * size + r];
        for (int32_t s = 0; s < scales->count; s++)
            kith_row(&call->value[POWERS], r)[s] = (float)pow(values[r], scales->powers[s]);
    }
}

kith_spectrum kith_eigenpairs(kith_tape *tape, kith_tensor *matrix, kith_scales scales) {
    static const kith_op_type type = {.forward = {{decompose, KITH_ONCE, .reads = VALUE(X),
                                                   .writes = VALUE(OUT) | VALUE(POWERS)}}};
    kith_tensor *vectors = kith_tensor_like(tape, matrix);
    kith_tensor *powers = kith_shared_tensor(tape, matrix->rows, scales.count);
    kith_record(tape, &(kith_op){&type, {matrix, vectors, powers}, KITH_SETTINGS(scales)});
    return (kith_spectrum){vectors, powers};
}

/* ---- Powers. POWERS stacks them all from the 0th, and D_POWER their gradients. ---- */

static kith_matrix power_of(const kith_call *call, int operand, int32_t power) {
    const int32_t size = call->value[X].rows;
    return kith_rows_of(call->value[operand], power * size, size);
}

static int32_t highest_power(const kith_scales *scales) {
    return scales->powers[scales->count - 1];
}

static void raise_powers(const kith_call *call) {
    const kith_scales *scales = call->settings;
    const int32_t size = call->value[X].rows;
    for (int32_t r = 0; r < size; r++) kith_row(&call->value[POWERS], r)[r] = 1;
    for (int32_t p = 1; p <= highest_power(scales); p++)
        kith_multiply(power_of(call, POWERS, p - 1), call->value[X], NULL,
                      power_of(call, POWERS, p), KITH_REPLACE);
    for (int32_t r = 0; r < scales->count * size; r++)
        memcpy(call->value[OUT].values + r * size,
               kith_row(&call->value[POWERS], scales->powers[r / size] * size + r % size),
               (size_t)size * sizeof(float));
}

static void raise_powers_backward(const kith_call *call) {
    const kith_scales *scales = call->settings;
    const int32_t size = call->value[X].rows;
    kith_clear(call->value[D_POWER]);
    for (int32_t r = 0; r < scales->count * size; r++)
        memcpy(kith_row(&call->value[D_POWER], scales->powers[r / size] * size + r % size),
               call->gradient[OUT].values + r * size, (size_t)size * sizeof(float));
    for (int32_t p = highest_power(scales); p >= 1; p--) {
        const kith_matrix d_power = power_of(call, D_POWER, p);
        kith_multiply(power_of(call, POWERS, p - 1), d_power, NULL, call->gradient[X], KITH_ADD);
        kith_multiply(d_power, call->value[X], NULL, power_of(call, D_POWER, p - 1), KITH_ADD);
    }
}

kith_tensor *kith_flat_powers(kith_tape *tape, kith_tensor *matrix, kith_scales scales) {
    static const kith_op_type type = {
        .forward = {{raise_powers, KITH_ONCE, .reads = VALUE(X),
                     .writes = VALUE(OUT) | VALUE(POWERS)}},
        .backward = {{raise_powers_backward, KITH_ONCE,
                      .reads = VALUE(X) | VALUE(POWERS) | GRADIENT(OUT),
                      .writes = VALUE(D_POWER) | GRADIENT(X)}}};
    const int32_t size = matrix->rows;
    kith_tensor *out = kith_shared_tensor(tape, 1, scales.count * size * size);
    kith_tensor *powers = kith_shared_tensor(tape, (highest_power(&scales) + 1) * size, size);
    kith_record(tape, &(kith_op){&type,
                                 {matrix, out, powers, kith_tensor_like(tape, powers)},
                                 KITH_SETTINGS(scales)});
    return out;
}

/* ---- The perceptron ---- */

static void apply_affine(kith_matrix x, kith_matrix map, kith_matrix out) {
    kith_multiply(x, map, kith_row(&map, x.columns), out, KITH_REPLACE);
}

/* With so few rows, transposing the map would cost more than the products. */
static void affine_backward(kith_matrix x, kith_matrix map, kith_matrix d_out, kith_matrix d_x,
                            kith_matrix d_map) {
    kith_multiply(x, d_out, NULL, d_map, KITH_TRANSPOSE_A | KITH_ADD);
    for (int32_t r = 0; r < x.rows; r++) {
        const float *d_row = kith_row(&d_out, r);
        kith_dense()->add_scaled(map.columns, 1, d_row, kith_row(&d_map, x.columns));
        for (int32_t c = 0; c < x.columns; c++)
            kith_row(&d_x, r)[c] += kith_dense()->dot(map.columns, d_row, kith_row(&map, c));
    }
}

static void perceive(const kith_call *call) {
    const kith_matrix hidden = call->value[HIDDEN];
    apply_affine(call->value[X], call->value[FIRST], hidden);
    for (int64_t i = 0; i < kith_floats(&hidden); i++)
        hidden.values[i] = fmaxf(hidden.values[i], 0);
    apply_affine(hidden, call->value[SECOND], call->value[OUT]);
}

static void perceive_backward(const kith_call *call) {
    const kith_matrix hidden = call->value[HIDDEN], d_hidden = call->gradient[HIDDEN];
    affine_backward(hidden, call->value[SECOND], call->gradient[OUT], d_hidden,
                    call->gradient[SECOND]);
    for (int64_t i = 0; i < kith_floats(&hidden); i++)
        if (hidden.values[i] == 0) d_hidden.values[i] = 0;
    affine_backward(call->value[X], call->value[FIRST], d_hidden, call->gradient[X],
                    call->gradient[FIRST]);
}

kith_tensor *kith_perceptron(kith_tape *tape, kith_tensor *x, kith_tensor *first,
                             kith_tensor *second) {
    enum { INPUTS = VALUE(X) | VALUE(FIRST) | VALUE(SECOND) };
    static const kith_op_type type = {
        .forward = {{perceive, KITH_ONCE, .reads = INPUTS, .writes = VALUE(OUT) | VALUE(HIDDEN)}},
        .backward = {{perceive_backward, KITH_ONCE, .reads = INPUTS | VALUE(HIDDEN) | GRADIENT(OUT),
                      .writes = GRADIENTS_OF(INPUTS | VALUE(HIDDEN))}}};
    kith_tensor *out = kith_shared_tensor(tape, x->rows, second->columns);
    kith_tensor *hidden = kith_shared_tensor(tape, x->rows, first->columns);
    kith_record(tape, &(kith_op){&type, {x, out, first, second, hidden}});
    return out;
}

/* ---- Filtering ---- */

/* An entry of a filter is the mean of the two stored ones at these places. */
typedef struct {
    int64_t one, other;
} entry;

/* False for an entry that is always zero. */
static bool find_entry(const kith_call *call, int32_t scale, int32_t row, int32_t column,
                       entry *found) {
    const kith_matrix *filters = &call->value[FILTERS];
    const int32_t size = call->value[X].rows;
    if (filters->rows == size) {
        found->one = found->other = row * filters->stride + scale;
        return row == column;
    }
    *found = (entry){(scale * size + row) * size + column, (scale * size + column) * size + row};
    return true;
}

/* One body for both directions. */
static void visit_entries(const kith_call *call, bool backward) {
    const kith_dense_kernels *dense = kith_dense();
    const kith_matrix *x = &call->value[X];
    const float *filters = call->value[FILTERS].values;
    const float share = 0.5f / (float)x->rows;
    const int32_t width = call->op->operands[OUT]->columns;
    for (int32_t scale = 0; scale < x->columns / width; scale++)
        for (int32_t pair = 0; pair < x->rows * x->rows; pair++) {
            const int32_t row = pair / x->rows, column = pair % x->rows;
            entry at;
            if (!find_entry(call, scale, row, column, &at)) continue;
            const float weight = share * (filters[at.one] + filters[at.other]);
            const float *from = kith_row(x, column) + scale * width;
            if (!backward) {
                dense->add_scaled(width, weight, from, kith_row(&call->value[OUT], row));
                continue;
            }
            const float *d_out = kith_row(&call->gradient[OUT], row);
            const float d_entry = share * dense->dot(width, d_out, from);
            call->gradient[FILTERS].values[at.one] += d_entry;
            call->gradient[FILTERS].values[at.other] += d_entry;
            dense->add_scaled(width, weight, d_out,
                              kith_row(&call->gradient[X], column) + scale * width);
        }
}

static void filter(const kith_call *call) {
    kith_clear(call->value[OUT]);
    visit_entries(call, false);
}

static void filter_backward(const kith_call *call) {
    visit_entries(call, true);
}

kith_tensor *kith_filter(kith_tape *tape, kith_tensor *filters, kith_tensor *x, int32_t scales) {
    enum { INPUTS = VALUE(X) | VALUE(FILTERS) };
    static const kith_op_type type = {
        .forward = {{filter, KITH_ONCE, .reads = INPUTS, .writes = VALUE(OUT)}},
        .backward = {{filter_backward, KITH_ONCE, .reads = INPUTS | GRADIENT(OUT),
                      .writes = GRADIENTS_OF(INPUTS)}}};
    kith_tensor *out = kith_shared_tensor(tape, x->rows, x->columns / scales);
    kith_record(tape, &(kith_op){&type, {x, out, filters}});
    return out;
}
