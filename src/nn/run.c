/* Running a planned tape. */
#include <omp.h>
#include <sched.h>
#include <string.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/random.h"
#include "kernels/products.h"
#include "nn/schedule.h"

typedef struct {
    const kith_tape *tape;
    uint64_t key;
    const kith_monitor *monitor;
    float *scratch, *partials; /* this thread's, and its chunk's */
} worker;

static kith_matrix resolve(const worker *self, const kith_access *access, int32_t begin,
                           int32_t end) {
    const kith_buffer *buffer = access->buffer;
    const kith_tensor *tensor = buffer->tensor;
    kith_matrix matrix = kith_matrix_of(buffer);
    if (access->kind == ACCESS_SUM) matrix.values = self->partials + access->sum_place;
    if (tensor->layout == KITH_SHARED || access->kind == ACCESS_GATHER) return matrix;
    const int64_t first = kith_stored_rows(tensor, begin);
    matrix.rows = (int32_t)(kith_stored_rows(tensor, end) - first);
    matrix.values =
        buffer->memory ? kith_row(&matrix, first) : self->scratch + buffer->scratch_place;
    return matrix;
}

static void call_step(const worker *self, const kith_step *step, int32_t begin, int32_t end) {
    kith_call call; /* not zeroed: a step touches only the operands that it declared */
    call.op = step->op;
    call.settings = step->op->settings;
    call.view = &self->tape->view;
    call.begin = begin;
    call.end = end;
    call.key = kith_derive(self->key, (uint64_t)step->op->number);
    for (const kith_access *a = step->accesses; a < step->accesses + step->access_count; a++)
        (a->gradient ? call.gradient : call.value)[a->operand] = resolve(self, a, begin, end);
    step->type->run(&call);
}

static void sweep_block(const worker *self, const kith_phase *phase, int32_t begin, int32_t end) {
    for (const kith_step *step = phase->steps; step < phase->steps + phase->step_count; step++) {
        for (const kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
            const int32_t rows = a->buffer->tensor->rows;
            if (!a->clears || begin >= rows) continue;
            kith_clear(resolve(self, a, begin, (int32_t)kith_min(end, rows)));
        }
        if (begin >= step->begin && begin < step->end)
            call_step(self, step, begin, (int32_t)kith_min(end, step->end));
    }
}

static void sweep_chunk(worker *self, const kith_phase *phase, const kith_chunk *chunk) {
    if (chunk->partial >= 0) {
        self->partials = self->tape->schedule->partials + chunk->partial * phase->partial_floats;
        memset(self->partials, 0, (size_t)phase->partial_floats * sizeof(float));
    }
    for (int32_t begin = chunk->begin; begin < chunk->end && !kith_cancelled(self->monitor);
         begin += KITH_BLOCK_ROWS)
        sweep_block(self, phase, begin, (int32_t)kith_min(begin + KITH_BLOCK_ROWS, chunk->end));
}

/* Adds one slice of each sum's partial sums to its buffer, in the order of the chunks. */
static void add_partial_sums(const kith_schedule *schedule, const kith_phase *phase, int32_t slice,
                             int32_t slices) {
    for (int32_t s = 0; s < phase->sum_count; s++) {
        const kith_matrix total = kith_matrix_of(phase->sums[s]->buffer);
        const float *partials = schedule->partials + phase->sums[s]->sum_place;
        const int64_t lines = kith_floats(&total) / KITH_PAD;
        const int64_t first = lines * slice / slices * KITH_PAD;
        const int64_t end = lines * (slice + 1) / slices * KITH_PAD;
        for (int32_t p = 0; p < phase->partial_count; p++)
            kith_dense()->add_scaled(end - first, 1, partials + p * phase->partial_floats + first,
                                     total.values + first);
    }
}

/* Yields the next of a stage's tasks, after noting that the last one is done. Once none is left, it
 * waits for those under way and returns false.
 *
 * An OpenMP barrier would also wait for threads that hold no task, and spin on the core that they
 * need. With one other busy process that made an epoch twenty times slower. */
static bool next_task(kith_stage *stage, int32_t count, int32_t *task) {
    if (*task >= 0) atomic_fetch_add(&stage->done, 1);
    *task = atomic_fetch_add(&stage->taken, 1);
    if (*task < count) return true;
    while (atomic_load(&stage->done) < count) sched_yield();
    return false;
}

static void sweep(worker *self, kith_phase *phase) {
    const kith_schedule *schedule = self->tape->schedule;
    for (int32_t chunk = -1; next_task(&phase->sweeping, phase->chunk_count, &chunk);)
        sweep_chunk(self, phase, &phase->chunks[chunk]);
    if (phase->sum_count == 0) return;
    const int32_t slices = schedule->threads;
    for (int32_t slice = -1; next_task(&phase->summing, slices, &slice);)
        add_partial_sums(schedule, phase, slice, slices);
}

static void run_in_parts(const worker *self, const kith_phase *phase) {
    for (kith_step *step = phase->steps; step < phase->steps + phase->step_count; step++)
        for (int32_t part = -1; next_task(&step->parts, step->end, &part);)
            call_step(self, step, part, part + 1);
}

static void reset_stages(const kith_schedule *schedule) {
    for (int32_t p = 0; p < schedule->phase_count; p++)
        schedule->phases[p].sweeping = schedule->phases[p].summing = (kith_stage){0};
    for (int32_t s = 0; s < schedule->step_count; s++) schedule->steps[s].parts = (kith_stage){0};
}

/* Zeroes the shared buffers that steps add to, and seeds the gradients of the loss. */
static void reset_buffers(const kith_tape *tape, int32_t first_phase) {
    for (const kith_tensor *tensor = tape->tensors; tensor; tensor = tensor->next) {
        if (tensor->layout != KITH_SHARED) continue;
        const kith_usage *usage = tensor->value.usage;
        const kith_matrix value = kith_matrix_of(&tensor->value);
        const kith_matrix gradient = kith_matrix_of(&tensor->gradient);
        if (usage->summed && usage->first->phase >= first_phase) kith_clear(value);
        if (!gradient.values) continue;
        kith_clear(gradient);
        gradient.values[0] = tensor->loss_weight;
    }
}

kith_status kith_run_phases(const kith_tape *tape, int32_t first, int32_t end, uint64_t key,
                            const kith_monitor *monitor, kith_error *error) {
    const kith_schedule *schedule = tape->schedule;
    reset_stages(schedule);
    reset_buffers(tape, first);
#pragma omp parallel num_threads(schedule->threads)
    {
        const uint64_t float_mode = kith_flush_denormals();
        worker self = {tape, key, monitor,
                       schedule->scratch + omp_get_thread_num() * schedule->scratch_floats,
                       schedule->partials};
        for (int32_t p = first; p < end; p++) {
            if (kith_is_sweep(p))
                sweep(&self, &schedule->phases[p]);
            else
                run_in_parts(&self, &schedule->phases[p]);
        }
        kith_restore_float_mode(float_mode);
    }
    return kith_cancelled(monitor) ? kith_fail(error, KITH_CANCELLED, "cancelled") : KITH_OK;
}

kith_status kith_run(kith_tape *tape, uint64_t key, const kith_monitor *monitor,
                     kith_error *error) {
    const kith_schedule *schedule = tape->schedule;
    return kith_run_phases(tape, schedule->constant_phases, schedule->phase_count, key, monitor,
                           error);
}
