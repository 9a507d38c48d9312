/* From recorded operations to phases of steps. */
#include <stdlib.h>

#include "base/error.h"
#include "nn/schedule.h"

static bool over_rows(kith_span span) {
    return span != KITH_OVER_PARTS && span != KITH_ONCE;
}

static int32_t sources_of(const kith_tape *tape, const kith_op *op, int32_t rows) {
    return op->links ? op->links->reach[rows] : tape->view.rows;
}

static kith_step make_step(kith_tape *tape, kith_op *op, const kith_step_type *type, bool forward) {
    const uint32_t touched = type->reads | type->gathers | type->writes;
    kith_step step = {.op = op, .type = type, .forward = forward};
    step.accesses = KITH_NEW(&tape->arena, kith_access, __builtin_popcount(touched));
    for (int bit = 0; step.accesses && bit < 2 * KITH_MAX_OPERANDS; bit++) {
        if (!(touched >> bit & 1)) continue;
        kith_access access = {.operand = bit % KITH_MAX_OPERANDS,
                              .gradient = bit >= KITH_MAX_OPERANDS};
        kith_tensor *tensor = op->operands[access.operand];
        access.buffer = access.gradient             ? &tensor->gradient
                        : tensor->maker && !forward ? &tensor->remade
                                                    : &tensor->value;
        const bool shared = tensor->layout == KITH_SHARED;
        if (type->writes >> bit & 1)
            access.kind = shared && over_rows(type->span) ? ACCESS_SUM : ACCESS_WRITE;
        else
            access.kind = shared || type->gathers >> bit & 1 ? ACCESS_GATHER : ACCESS_READ;
        step.accesses[step.access_count++] = access;
    }
    return step;
}

static bool is_write(const kith_access *access) {
    return access->kind == ACCESS_WRITE || access->kind == ACCESS_SUM;
}

/* Whether a gradient reaches an operation. If so, it passes on to the operation's inputs. */
static bool pass_gradient(const kith_op *op) {
    uint32_t reads = 0, writes = 0;
    for (int s = 0; s < KITH_MAX_STEPS; s++) {
        reads |= op->type->backward[s].reads | op->type->backward[s].gathers;
        writes |= op->type->backward[s].writes;
    }
    bool reached = false;
    for (int i = 0; i < KITH_MAX_OPERANDS; i++)
        if (reads & GRADIENT(i)) reached |= op->operands[i]->gradient.usage->written;
    for (int i = 0; reached && i < KITH_MAX_OPERANDS; i++)
        if (writes & GRADIENT(i))
            op->operands[i]->gradient.usage->written = !op->operands[i]->frozen;
    return reached;
}

/* Adds a step of the backward pass, after those that remake what it reads. */
static void add_backward_step(kith_tape *tape, kith_op *op, const kith_step_type *type) {
    for (int i = 0; i < KITH_MAX_OPERANDS; i++) {
        const kith_tensor *input =
            (type->reads | type->gathers) & VALUE(i) ? op->operands[i] : NULL;
        if (!input || !input->maker || input->remade.usage->written) continue;
        input->remade.usage->written = true;
        add_backward_step(tape, input->maker, input->maker->type->forward);
    }
    tape->schedule->steps[tape->schedule->step_count++] = make_step(tape, op, type, false);
}

/* Constant steps, the other forward steps, and then the backward ones. */
static void list_steps(kith_tape *tape, kith_schedule *schedule) {
    kith_op **ops = KITH_NEW(&tape->arena, kith_op *, tape->op_count);
    schedule->steps = KITH_NEW(&tape->arena, kith_step, tape->op_count * (2 * KITH_MAX_STEPS + 1));
    if (tape->arena.failed) return;
    for (kith_op *op = tape->ops; op; op = op->previous) ops[op->number] = op;
    for (int constant = 1; constant >= 0; constant--)
        for (int32_t i = 0; i < tape->op_count; i++)
            for (int s = 0; s < KITH_MAX_STEPS; s++)
                if (ops[i]->constant == constant && ops[i]->type->forward[s].run)
                    schedule->steps[schedule->step_count++] =
                        make_step(tape, ops[i], &ops[i]->type->forward[s], true);
    for (kith_op *op = tape->ops; op; op = op->previous) {
        if (op->constant || !pass_gradient(op)) continue;
        for (int s = 0; s < KITH_MAX_STEPS && op->type->backward[s].run; s++)
            add_backward_step(tape, op, &op->type->backward[s]);
    }
}

/* Keeps the steps that lead to a kept value or to a parameter's gradient. */
static void drop_unread_steps(kith_schedule *schedule) {
    kith_step *const end = schedule->steps + schedule->step_count, *kept = end;
    for (int32_t s = schedule->step_count - 1; s >= 0; s--) {
        const kith_step step = schedule->steps[s];
        bool wanted = false;
        for (const kith_access *a = step.accesses; a < step.accesses + step.access_count; a++)
            wanted |= is_write(a) && a->buffer->usage->wanted;
        if (!wanted) continue;
        for (const kith_access *a = step.accesses; a < step.accesses + step.access_count; a++)
            a->buffer->usage->wanted |= !is_write(a) && !a->buffer->tensor->frozen;
        *--kept = step;
    }
    schedule->steps = kept;
    schedule->step_count = (int32_t)(end - kept);
}

static void set_span(const kith_tape *tape, kith_step *step) {
    const kith_op *op = step->op;
    const int32_t ends[] = {[KITH_OVER_ROWS] = op->rows,
                            [KITH_OVER_SOURCES] = sources_of(tape, op, op->rows),
                            [KITH_OVER_MEMBERS] = tape->view.rows,
                            [KITH_OVER_PARTS] = op->parts,
                            [KITH_ONCE] = 1};
    step->begin = step->type->span == KITH_OVER_MEMBERS ? tape->view.guests : 0;
    step->end = ends[step->type->span];
}

/* Raises the rows of each tensor that a step touches to what the step needs. */
static void claim_rows(const kith_tape *tape, kith_step *step) {
    set_span(tape, step);
    for (const kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
        kith_tensor *tensor = a->buffer->tensor;
        if (tensor->layout == KITH_SHARED) continue;
        int32_t rows = step->end;
        if (a->kind == ACCESS_GATHER)
            rows = step->forward ? sources_of(tape, step->op, step->end) : 0;
        tensor->rows = (int32_t)kith_max(tensor->rows, rows);
    }
}

static void raise_to_results(kith_op *op) {
    for (const kith_step_type *s = op->type->forward; s < op->type->forward + KITH_MAX_STEPS; s++)
        for (int i = 0; i < KITH_MAX_OPERANDS; i++)
            if (s->span == KITH_OVER_ROWS && s->writes & VALUE(i) &&
                op->operands[i]->layout != KITH_SHARED)
                op->rows = (int32_t)kith_max(op->rows, op->operands[i]->rows);
}

/* From the results back to the features: an operation runs for the rows that its readers need. */
static void prune_rows(const kith_tape *tape, kith_schedule *schedule) {
    for (int32_t s = schedule->step_count - 1; s >= 0; s--) {
        kith_step *step = &schedule->steps[s];
        if (!step->forward) continue;
        raise_to_results(step->op);
        claim_rows(tape, step);
    }
    for (int32_t s = 0; s < schedule->step_count; s++)
        if (!schedule->steps[s].forward) claim_rows(tape, &schedule->steps[s]);
}

static void get_ready(kith_tape *tape, const kith_schedule *schedule) {
    for (const kith_step *s = schedule->steps; s < schedule->steps + schedule->step_count; s++)
        if (s->forward && s->type == s->op->type->forward && s->op->type->get_ready &&
            !tape->arena.failed)
            s->op->type->get_ready(tape, s->op);
}

/* The first phase from `phase` on that keeps a step behind the earlier uses of its buffers. Two
 * uses may share a sweep if each keeps to its own rows, and additions to a shared gradient need no
 * order. */
static int32_t earliest_phase(const kith_step *step, int32_t phase) {
    const bool sweeps = over_rows(step->type->span);
    for (const kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
        if (a->gradient && is_write(a) && a->buffer->tensor->layout == KITH_SHARED) continue;
        for (int far = 0; far < 2; far++)
            for (int wrote = !is_write(a); wrote < 2; wrote++) {
                const bool together = !sweeps || (!far && a->kind != ACCESS_GATHER);
                phase = (int32_t)kith_max(phase, a->buffer->usage->after[far][wrote] - together);
            }
    }
    return phase + (kith_is_sweep(phase) != sweeps);
}

/* Steps over rows keep their order, so that each stays beside the step whose results it takes. The
 * others go as early as they can, and so split no sweep. */
static void assign_phases(kith_schedule *schedule) {
    int32_t sweep = 0;
    for (kith_step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++) {
        const bool sweeps = over_rows(step->type->span);
        const int32_t start = step->op->constant ? 0 : schedule->constant_phases;
        step->phase = earliest_phase(step, sweeps ? (int32_t)kith_max(sweep, start) : start);
        if (sweeps) sweep = step->phase;
        for (const kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
            int32_t *after = &a->buffer->usage->after[a->kind == ACCESS_GATHER][is_write(a)];
            *after = (int32_t)kith_max(*after, step->phase + 1);
        }
        schedule->phase_count = (int32_t)kith_max(schedule->phase_count, step->phase + 1);
        if (step->op->constant) schedule->constant_phases = schedule->phase_count;
    }
}

static void group_by_phase(kith_tape *tape, kith_schedule *schedule) {
    kith_step *sorted = KITH_NEW(&tape->arena, kith_step, schedule->step_count);
    schedule->phases = KITH_NEW(&tape->arena, kith_phase, schedule->phase_count);
    if (tape->arena.failed) return;
    kith_step *next = sorted;
    for (int32_t p = 0; p < schedule->phase_count; p++) {
        schedule->phases[p].steps = next;
        for (int32_t s = 0; s < schedule->step_count; s++)
            if (schedule->steps[s].phase == p) *next++ = schedule->steps[s];
        schedule->phases[p].step_count = (int32_t)(next - schedule->phases[p].steps);
    }
    schedule->steps = sorted;
}

static void start_usage(kith_tape *tape) {
    for (kith_tensor *tensor = tape->tensors; tensor; tensor = tensor->next) {
        kith_usage *usage = KITH_NEW(&tape->arena, kith_usage, 3);
        if (!usage) return;
        tensor->value.usage = &usage[0];
        tensor->gradient.usage = &usage[1];
        tensor->remade.usage = &usage[2];
        usage[0].wanted = tensor->kept;
        usage[1].wanted = tensor->learned;
        usage[1].written = tensor->loss_weight != 0;
    }
}

kith_status kith_plan(kith_tape *tape, const kith_monitor *monitor, kith_error *error) {
    kith_schedule *schedule = tape->schedule = KITH_NEW(&tape->arena, kith_schedule, 1);
    start_usage(tape);
    if (tape->arena.failed) return kith_out_of_memory(error);
    if (tape->absent)
        return kith_fail(error, KITH_ERR_INPUT,
                         "the model is damaged: its weights \"%s\" are absent or of another size",
                         tape->absent);
    list_steps(tape, schedule);
    if (tape->arena.failed) return kith_out_of_memory(error);
    drop_unread_steps(schedule);
    prune_rows(tape, schedule);
    get_ready(tape, schedule);
    assign_phases(schedule);
    group_by_phase(tape, schedule);
    if (!tape->arena.failed) kith_place(tape);
    if (tape->arena.failed) return kith_out_of_memory(error);
    return kith_run_phases(tape, 0, schedule->constant_phases, 0, monitor, error);
}
