#include <math.h>

#include "base/random.h"
#include "nn/op.h"
#include "nn/ops.h"

kith_start kith_glorot(int32_t drawn_rows, int32_t inputs, int32_t outputs) {
    return (kith_start){.drawn_rows = drawn_rows, .bound = sqrt(6.0 / (inputs + outputs))};
}

/* Drawn from the name, so that a parameter starts the same whatever else the network has. */
static kith_matrix create(kith_tape *tape, const kith_tensor *tensor, kith_start start) {
    const kith_matrix matrix =
        kith_store_add_matrix(tape->creates_in, tensor->name, tensor->rows, tensor->columns);
    tape->arena.failed |= !matrix.values;
    kith_random random = {.key = kith_derive_named(tape->seed, tensor->name)};
    for (int32_t r = 0; matrix.values && r < start.drawn_rows; r++)
        for (int32_t c = 0; c < matrix.columns; c++)
            kith_row(&matrix, r)[c] =
                (float)(start.normal
                            ? kith_normal(&random)
                            : start.centre + start.bound * (2 * kith_uniform(&random) - 1));
    return matrix;
}

kith_tensor *kith_state(kith_tape *tape, const char *name, int32_t rows, int32_t columns,
                        kith_start start) {
    kith_tensor *tensor = kith_shared_tensor(tape, rows, columns);
    tensor->name = name;
    if (tape->arena.failed) return tensor;
    kith_matrix matrix = kith_store_get_matrix(tape->store, name, rows, columns);
    if (!matrix.values && tape->creates_in) matrix = create(tape, tensor, start);
    if (!matrix.values) tape->absent = name;
    tensor->value.memory = matrix.values;
    return tensor;
}

kith_tensor *kith_parameter(kith_tape *tape, const char *name, int32_t rows, int32_t columns,
                            kith_start start) {
    kith_tensor *tensor = kith_state(tape, name, rows, columns, start);
    tensor->learned = !tensor->frozen;
    return tensor;
}

kith_tensor *kith_constant(kith_tape *tape, const kith_store *store, const char *name, int32_t rows,
                           int32_t columns) {
    kith_tensor *tensor = kith_shared_tensor(tape, rows, columns);
    tensor->constant = true;
    tensor->value.memory = kith_store_get_matrix(store, name, rows, columns).values;
    if (!tensor->value.memory) tape->absent = name;
    return tensor;
}

kith_tensor *kith_glorot_weights(kith_tape *tape, const char *name, int32_t inputs,
                                 int32_t outputs) {
    return kith_parameter(tape, name, inputs, outputs, kith_glorot(inputs, inputs, outputs));
}

kith_tensor *kith_affine(kith_tape *tape, const char *name, int32_t inputs, int32_t outputs) {
    const kith_start start = {.drawn_rows = inputs + 1, .bound = 1 / sqrt(inputs)};
    return kith_parameter(tape, name, inputs + 1, outputs, start);
}

const char *kith_name(kith_tape *tape, const char *owner, const char *part) {
    const char *name = kith_arena_format(&tape->arena, "%s.%s", owner, part);
    return name ? name : "";
}

const char *kith_layer_name(kith_tape *tape, int32_t number) {
    const char *name = kith_arena_format(&tape->arena, "layer%d", number);
    return name ? name : "";
}
