/* Recording. */
#include "nn/tape.h"

#include <string.h>

#include "nn/op.h"

static kith_tensor *add_tensor(kith_tape *tape, kith_tensor shape) {
    kith_tensor *tensor = KITH_NEW(&tape->arena, kith_tensor, 1);
    if (!tensor) return &tape->placeholder;
    *tensor = shape;
    tensor->value.tensor = tensor->gradient.tensor = tensor->remade.tensor = tensor;
    tensor->next = tape->tensors;
    tape->tensors = tensor;
    return tensor;
}

kith_tensor *kith_row_tensor(kith_tape *tape, int32_t columns) {
    const kith_tensor shape = {
        .layout = KITH_PER_ROW, .columns = columns, .stride = kith_padded(columns)};
    return add_tensor(tape, shape);
}

kith_tensor *kith_link_tensor(kith_tape *tape, const kith_links *links, int32_t columns) {
    const int32_t stride = (int32_t)kith_pieces(columns, 4) * 4;
    const kith_tensor shape = {
        .layout = KITH_PER_LINK, .columns = columns, .stride = stride, .links = links};
    return add_tensor(tape, shape);
}

kith_tensor *kith_link_column(kith_tape *tape, const kith_links *links) {
    const kith_tensor shape = {.layout = KITH_PER_LINK, .columns = 1, .stride = 1, .links = links};
    return add_tensor(tape, shape);
}

kith_tensor *kith_shared_tensor(kith_tape *tape, int32_t rows, int32_t columns) {
    kith_tensor shape = {
        .layout = KITH_SHARED, .rows = rows, .columns = columns, .stride = kith_padded(columns)};
    if (tape->frozen && !tape->arena.failed) shape.value.memory = tape->frozen[tape->shared_count];
    shape.frozen = shape.value.memory != NULL;
    tape->shared_count++;
    return add_tensor(tape, shape);
}

kith_tensor *kith_tensor_like(kith_tape *tape, const kith_tensor *model) {
    if (model->layout == KITH_PER_ROW) return kith_row_tensor(tape, model->columns);
    if (model->layout == KITH_PER_LINK) return kith_link_tensor(tape, model->links, model->columns);
    return kith_shared_tensor(tape, model->rows, model->columns);
}

/* An operation is constant if all that it takes from others is, and then so are its results. */
static void infer_constant(kith_op *op) {
    uint32_t taken = 0, made = 0;
    for (int s = 0; s < KITH_MAX_STEPS; s++) {
        const kith_step_type *step = &op->type->forward[s];
        taken |= (step->reads | step->gathers) & ~made;
        made |= step->writes;
    }
    op->constant = !op->noisy;
    for (int i = 0; i < KITH_MAX_OPERANDS; i++)
        if (taken & VALUE(i)) op->constant &= op->operands[i]->constant;
    for (int i = 0; i < KITH_MAX_OPERANDS; i++)
        if (made & VALUE(i)) op->operands[i]->constant = op->constant;
}

void kith_record(kith_tape *tape, const kith_op *op) {
    kith_op *copy = KITH_NEW(&tape->arena, kith_op, 1);
    void *settings = kith_arena_allocate(&tape->arena, 1, op->settings_size);
    if (tape->arena.failed) return;
    *copy = *op;
    if (op->settings) copy->settings = memcpy(settings, op->settings, op->settings_size);
    copy->number = tape->op_count++;
    copy->previous = tape->ops;
    tape->ops = copy;
    infer_constant(copy);
}

const kith_links *kith_tape_links(kith_tape *tape) {
    if (tape->links || tape->arena.failed) return tape->links;
    const kith_population *population = &tape->view.population;
    kith_links *links = KITH_NEW(&tape->arena, kith_links, 1);
    if (links)
        *links = kith_make_links(&tape->arena, &tape->view, population->graph,
                                 population->guest_links, kith_runs_backward(tape));
    if (!tape->arena.failed) tape->links = links;
    return tape->links;
}

void kith_keep(kith_tape *tape, kith_tensor *tensor) {
    tensor->kept = true;
    if (tensor->layout != KITH_SHARED) tensor->rows = tape->view.targets;
}

kith_tensor *kith_cheap_to_remake(kith_tape *tape, kith_tensor *tensor) {
    if (tape->frugal && !tensor->constant) tensor->maker = tape->ops;
    return tensor;
}

void kith_add_loss(kith_tensor *term, float weight) {
    term->kept = true;
    term->loss_weight = weight;
}

double kith_loss(const kith_tape *tape) {
    double loss = 0;
    for (const kith_tensor *tensor = tape->tensors; tensor; tensor = tensor->next)
        if (tensor->loss_weight != 0) loss += tensor->loss_weight * tensor->value.memory[0];
    return loss;
}

void kith_tape_free(kith_tape *tape) {
    kith_arena_free(&tape->arena);
}
