/* Where a planned tape keeps its buffers, and how its sweeps are shared among threads. */
#include <omp.h>
#include <stdlib.h>

#include "nn/schedule.h"

/* A sweep's sums are taken over this many chunks, whatever the number of threads. Each costs a copy
 * of the sums, so only long sweeps get the most. */
enum { FEWEST_CHUNKS = 16, MOST_CHUNKS = 64, BLOCKS_PER_CHUNK = 6 };

/* A stretch of memory, in use from time `first` to time `last`. */
typedef struct {
    kith_buffer *buffer;
    int64_t first, last;
    int64_t place, floats;
} lease;

typedef struct {
    lease *leases; /* by place */
    int32_t count;
    int64_t floats;
} pool;

/* Takes the lowest place that is free for the whole time. */
static void take(pool *from, lease wanted) {
    wanted.floats = kith_pieces(wanted.floats, KITH_PAD) * KITH_PAD;
    for (const lease *other = from->leases; other < from->leases + from->count; other++) {
        if (other->last < wanted.first || other->first > wanted.last) continue;
        if (other->place >= wanted.place + wanted.floats) break;
        wanted.place = kith_max(wanted.place, other->place + other->floats);
    }
    int32_t i = from->count++;
    for (; i > 0 && from->leases[i - 1].place > wanted.place; i--)
        from->leases[i] = from->leases[i - 1];
    from->leases[i] = wanted;
    from->floats = kith_max(from->floats, wanted.place + wanted.floats);
}

static int32_t note_uses(kith_schedule *schedule) {
    int32_t buffers = 0;
    for (kith_step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        for (kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
            kith_usage *usage = a->buffer->usage;
            if (!usage->first) {
                usage->first = step;
                a->clears = a->gradient && a->buffer->tensor->layout != KITH_SHARED;
                buffers++;
            }
            usage->last = step;
            usage->gathered |= a->kind == ACCESS_GATHER;
            usage->summed |= a->kind == ACCESS_SUM;
        }
    return buffers;
}

/* The most that one block holds. Blocks start afresh at the first member. */
static int64_t block_floats(const kith_view *view, const kith_tensor *tensor) {
    int64_t most = 0;
    for (int32_t begin = 0, end; begin < tensor->rows; begin = end) {
        const int32_t limit = begin < view->guests ? view->guests : view->rows;
        end = (int32_t)kith_min(begin + KITH_BLOCK_ROWS, limit);
        most = kith_max(most, kith_stored_rows(tensor, end) - kith_stored_rows(tensor, begin));
    }
    return most * tensor->stride;
}

static bool is_lasting(const kith_schedule *schedule, const kith_buffer *buffer) {
    const kith_tensor *tensor = buffer->tensor;
    const kith_usage *usage = buffer->usage;
    return (buffer == &tensor->gradient ? tensor->learned : tensor->kept) ||
           (usage->first->phase < schedule->constant_phases &&
            usage->last->phase >= schedule->constant_phases);
}

/* Whether a buffer can take over, block by block, the memory of one that its first sweep is the
 * last to use. That memory is then in the cache, too. */
static bool can_inherit(const kith_buffer *heir, const kith_buffer *earlier) {
    const kith_tensor *a = heir->tensor, *b = earlier->tensor;
    const kith_usage *old = earlier->usage;
    const kith_step *first = heir->usage->first;
    const bool gathered_then = old->after[true][false] > first->phase;
    return old->last < first && old->last->phase == first->phase && !gathered_then &&
           a->layout == b->layout && a->links == b->links && a->stride == b->stride;
}

/* The lease's buffer becomes the latest of those that share it. */
static void pass_on_or_add(pool *wanted, lease next) {
    for (lease *l = wanted->leases; l < wanted->leases + wanted->count; l++) {
        if (!can_inherit(next.buffer, l->buffer)) continue;
        next.buffer->usage->bequeather = l->buffer;
        *l = (lease){next.buffer, l->first, next.last, .floats = kith_max(l->floats, next.floats)};
        return;
    }
    wanted->leases[wanted->count++] = next;
}

static void place_buffer(kith_tape *tape, kith_buffer *buffer, pool *scratch, pool *wanted) {
    const kith_schedule *schedule = tape->schedule;
    const kith_tensor *tensor = buffer->tensor;
    const kith_usage *usage = buffer->usage;
    if (buffer->memory) return;
    const int64_t floats = kith_stored_rows(tensor, tensor->rows) * tensor->stride;
    const int32_t first = usage->first->phase, last = usage->last->phase;
    if (tensor->layout == KITH_SHARED || is_lasting(schedule, buffer))
        buffer->memory = KITH_NEW(&tape->arena, float, floats);
    else if (first == last && !usage->gathered)
        take(scratch, (lease){buffer, usage->first - schedule->steps, usage->last - schedule->steps,
                              .floats = block_floats(&tape->view, tensor)});
    else
        pass_on_or_add(wanted, (lease){buffer, first, last, .floats = floats});
}

static int by_falling_size(const void *first, const void *second) {
    const lease *a = first, *b = second;
    return a->floats != b->floats ? (a->floats < b->floats ? 1 : -1) : (int)(a->first - b->first);
}

static void place_buffers(kith_tape *tape, int32_t buffers) {
    kith_schedule *schedule = tape->schedule;
    pool scratch = {.leases = KITH_NEW(&tape->arena, lease, buffers)};
    pool wanted = {.leases = KITH_NEW(&tape->arena, lease, buffers)};
    pool passing = {.leases = KITH_NEW(&tape->arena, lease, buffers)};
    if (tape->arena.failed) return;
    for (kith_step *step = schedule->steps; step < schedule->steps + schedule->step_count; step++)
        for (kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
            if (a->buffer->usage->placed) continue;
            a->buffer->usage->placed = true;
            place_buffer(tape, a->buffer, &scratch, &wanted);
        }
    qsort(wanted.leases, (size_t)wanted.count, sizeof(lease), by_falling_size);
    for (int32_t i = 0; i < wanted.count; i++) take(&passing, wanted.leases[i]);

    const kith_schedule *lender = tape->lender ? tape->lender->schedule : NULL;
    schedule->scratch_floats = scratch.floats;
    schedule->scratch = KITH_NEW(&tape->arena, float, scratch.floats * schedule->threads);
    schedule->passing_floats = passing.floats;
    schedule->passing = lender && lender->passing_floats >= passing.floats
                            ? lender->passing
                            : KITH_NEW(&tape->arena, float, passing.floats);
    if (tape->arena.failed) return;
    for (const lease *l = scratch.leases; l < scratch.leases + scratch.count; l++)
        l->buffer->scratch_place = l->place;
    for (const lease *l = passing.leases; l < passing.leases + passing.count; l++)
        for (kith_buffer *buffer = l->buffer; buffer; buffer = buffer->usage->bequeather)
            buffer->memory = schedule->passing + l->place;
}

static void place_sum(kith_phase *phase, kith_access *access) {
    for (int32_t i = 0; i < phase->sum_count; i++)
        if (phase->sums[i]->buffer == access->buffer) {
            access->sum_place = phase->sums[i]->sum_place;
            return;
        }
    const kith_tensor *tensor = access->buffer->tensor;
    access->sum_place = phase->partial_floats;
    phase->partial_floats += (int64_t)tensor->rows * tensor->stride;
    phase->sums[phase->sum_count++] = access;
}

/* Cuts the rows from `begin` to `end`, of which those before `summed_end` add to sums. */
static void cut_rows(kith_phase *phase, int32_t begin, int32_t summed_end, int32_t end) {
    const int64_t blocks = kith_pieces(kith_max(summed_end - begin, 0), KITH_BLOCK_ROWS);
    const int64_t wanted = kith_max(FEWEST_CHUNKS, blocks / BLOCKS_PER_CHUNK);
    const int64_t count = kith_min(blocks, kith_min(wanted, MOST_CHUNKS)), first = begin;
    for (int64_t c = 1; c <= count; c++) {
        const int32_t next = (int32_t)kith_min(first + c * blocks / count * KITH_BLOCK_ROWS, end);
        phase->chunks[phase->chunk_count++] = (kith_chunk){begin, next, phase->partial_count++};
        begin = next;
    }
    for (; begin < end; begin += KITH_BLOCK_ROWS)
        phase->chunks[phase->chunk_count++] =
            (kith_chunk){begin, (int32_t)kith_min(begin + KITH_BLOCK_ROWS, end), -1};
}

/* The members' chunks that are summed over depend on the summed rows alone: not on the threads, the
 * guests or the other steps of the sweep. */
static void cut_sweep(kith_tape *tape, kith_phase *phase) {
    const int32_t guests = tape->view.guests;
    int32_t rows = 0, summed_rows = 0, summed_guests = 0, accesses = 0;
    for (int32_t s = 0; s < phase->step_count; s++) accesses += phase->steps[s].access_count;
    phase->sums = KITH_NEW(&tape->arena, const kith_access *, accesses);
    if (!phase->sums) return;
    for (kith_step *step = phase->steps; step < phase->steps + phase->step_count; step++) {
        rows = (int32_t)kith_max(rows, step->end);
        for (kith_access *a = step->accesses; a < step->accesses + step->access_count; a++) {
            if (a->clears) rows = (int32_t)kith_max(rows, a->buffer->tensor->rows);
            if (a->kind != ACCESS_SUM) continue;
            summed_rows = (int32_t)kith_max(summed_rows, step->end);
            if (step->begin < guests) summed_guests = guests;
            place_sum(phase, a);
        }
    }
    phase->chunks = KITH_NEW(&tape->arena, kith_chunk, rows / KITH_BLOCK_ROWS + 2);
    if (!phase->chunks) return;
    cut_rows(phase, guests, summed_rows, rows);
    cut_rows(phase, 0, summed_guests, (int32_t)kith_min(guests, rows));
}

/* One inside a parallel region, such as a study's, and one where waking others would cost more than
 * they could do. */
static int32_t count_threads(const kith_schedule *schedule) {
    enum { ROWS_WORTH_A_THREAD = 4096 };
    int64_t rows = 0;
    for (int32_t s = 0; s < schedule->step_count; s++)
        if (!schedule->steps[s].op->constant) rows += schedule->steps[s].end;
    if (omp_in_parallel()) return 1;
    return (int32_t)kith_min(omp_get_max_threads(), 1 + rows / ROWS_WORTH_A_THREAD);
}

void kith_place(kith_tape *tape) {
    kith_schedule *schedule = tape->schedule;
    schedule->threads = count_threads(schedule);
    place_buffers(tape, note_uses(schedule));
    int64_t partial_floats = 0;
    for (int32_t p = 1; p < schedule->phase_count; p += 2) {
        kith_phase *phase = &schedule->phases[p];
        cut_sweep(tape, phase);
        partial_floats = kith_max(partial_floats, phase->partial_floats * phase->partial_count);
    }
    schedule->partials = KITH_NEW(&tape->arena, float, partial_floats);
}
