/* A planned tape: what plan.c and place.c make, and run.c follows.
 *
 * Phases alternate. An even one runs steps on shared tensors, one after another. An odd one is a
 * sweep: each block of rows goes through all its steps while it is in the cache. */
#ifndef KITH_NN_SCHEDULE_H
#define KITH_NN_SCHEDULE_H

#include <stdatomic.h>

#include "nn/op.h"

typedef enum { ACCESS_READ, ACCESS_GATHER, ACCESS_WRITE, ACCESS_SUM } kith_access_kind;

typedef struct {
    kith_buffer *buffer;
    kith_access_kind kind;
    int32_t operand;
    bool gradient;
    bool clears;       /* the first use of a gradient over rows, which zeroes it block by block */
    int64_t sum_place; /* of a sum: where it lies in each chunk's partial sums */
} kith_access;

/* Tasks that threads take one at a time. */
typedef struct {
    atomic_int taken, done;
} kith_stage;

typedef struct kith_step {
    kith_op *op;
    const kith_step_type *type;
    int32_t begin, end; /* rows, or parts */
    bool forward;       /* and not run again for the backward pass */
    int32_t phase;
    int32_t access_count;
    kith_access *accesses;
    kith_stage parts;
} kith_step;

/* The rows that a thread takes at a time. */
typedef struct {
    int32_t begin, end;
    int32_t partial; /* which set of partial sums it fills, or -1 */
} kith_chunk;

typedef struct {
    int32_t step_count;
    kith_step *steps;
    int32_t chunk_count, partial_count, sum_count;
    kith_chunk *chunks;
    const kith_access **sums; /* one for each buffer that the sweep sums into */
    int64_t partial_floats;
    kith_stage sweeping, summing;
} kith_phase;

typedef struct kith_schedule {
    int32_t phase_count;
    int32_t constant_phases; /* the first ones, which run once */
    kith_phase *phases;
    int32_t step_count;
    kith_step *steps; /* by phase */
    int32_t threads;
    int64_t scratch_floats; /* for each thread */
    float *scratch, *partials;
    int64_t passing_floats; /* of the memory that holds nothing between runs */
    float *passing;
} kith_schedule;

/* What planning has learned about a buffer. */
typedef struct kith_usage {
    bool wanted, written, summed, gathered, placed;
    int32_t after[2][2];           /* [reaches past its own rows][writes]: the latest phase + 1 */
    const kith_step *first, *last; /* NULL if unused */
    kith_buffer *bequeather;       /* NULL, or the buffer whose memory it takes over */
} kith_usage;

static inline bool kith_is_sweep(int32_t phase) {
    return phase % 2 == 1;
}

/* Cuts each sweep into chunks, and gives every buffer its memory. Check tape->arena.failed. */
void kith_place(kith_tape *tape);

kith_status kith_run_phases(const kith_tape *tape, int32_t first, int32_t end, uint64_t key,
                            const kith_monitor *monitor, kith_error *error);

#endif
