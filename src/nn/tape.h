/* A network as a tape of operations, recorded once and run at every epoch.
 *
 * A model records operations from ops.h. Planning then works out which rows each one is needed for,
 * drops the work that nothing reads, and fuses the rest into a few sweeps over blocks of rows. A
 * tensor that lives within one sweep never leaves the cache. Running allocates nothing, and gives
 * the same bits at any number of threads. op.h says how to write an operation.
 *
 * Recording never fails on the spot: it yields a placeholder, and kith_plan reports the failure. */
#ifndef KITH_NN_TAPE_H
#define KITH_NN_TAPE_H

#include "base/store.h"
#include "kith/status.h"
#include "nn/view.h"

typedef enum {
    KITH_PER_ROW,  /* a row for each row of the view */
    KITH_PER_LINK, /* a row for each link, padded to a multiple of four columns */
    KITH_SHARED    /* a small matrix: parameters, or a summary of the cohort */
} kith_layout;

typedef struct kith_tensor kith_tensor;

/* The memory of a tensor's value or gradient. */
typedef struct {
    kith_tensor *tensor;
    float *memory;            /* NULL when it lives in each thread's scratch */
    int64_t scratch_place;    /* and then where */
    struct kith_usage *usage; /* the planner's notes */
} kith_buffer;

struct kith_tensor {
    kith_layout layout;
    int32_t rows; /* of a shared tensor; otherwise how many of the view's rows are needed */
    int32_t columns, stride;
    const kith_links *links; /* of a per-link tensor */
    kith_tensor *entries;    /* of sparse features: their non-zeros, which kith_linear reads */
    bool constant;           /* the same at every run, so computed once */
    bool kept;               /* its value is read after a run */
    bool learned;            /* a parameter: its gradient is read after a run */
    bool undecayed;          /* a parameter that the weight decay spares */
    bool frozen;             /* a shared tensor that holds another tape's value */
    float zeros;             /* the share of its values that is expected to be 0 */
    float loss_weight;       /* not 0: its first value is a term of the loss */
    const char *name;        /* of a parameter or other stored tensor */
    struct kith_op *maker;   /* see kith_cheap_to_remake */
    kith_buffer value, gradient, remade;
    kith_tensor *next;
};

typedef struct kith_tape {
    kith_arena arena;
    kith_view view;
    bool training;
    bool frugal; /* it spends a little time to save memory, and gives the same bits */
    /* NULL, or a planned tape that never runs at the same time, and so can share its memory. */
    const struct kith_tape *lender;
    const kith_store *store; /* the parameters, which the tapes of one network share */
    kith_store *creates_in;  /* the same store, to start those it lacks; NULL makes that an error */
    uint64_t seed;

    struct kith_probe *probe; /* NULL, or see probe.h */
    float *const *frozen;     /* while a probe records: the values of the shared tensors */

    const kith_links *links; /* see kith_tape_links */
    kith_tensor *tensors;    /* newest first */
    struct kith_op *ops;     /* newest first */
    int32_t op_count, shared_count;
    const char *absent; /* a parameter that the store lacks */
    kith_tensor placeholder;
    struct kith_schedule *schedule;
} kith_tape;

static inline bool kith_runs_backward(const kith_tape *tape) {
    return tape->training || tape->probe;
}

/* The view's own graph, or self-links alone if it has none. NULL when out of memory. */
const kith_links *kith_tape_links(kith_tape *tape);

/* Asks for a tensor's value at the view's targets after each run. */
void kith_keep(kith_tape *tape, kith_tensor *tensor);

/* For the result of the latest operation, whose one forward step writes nothing else. A frugal tape
 * computes it again for the backward pass, instead of keeping it. Returns the tensor. */
kith_tensor *kith_cheap_to_remake(kith_tape *tape, kith_tensor *tensor);

/* Adds weight x a 1 x 1 tensor to the loss. A run then leaves the loss's gradient in each
 * parameter. */
void kith_add_loss(kith_tensor *term, float weight);

/* Ends the recording, and computes the constant tensors. */
kith_status kith_plan(kith_tape *tape, const kith_monitor *monitor, kith_error *error);

/* `key` sets the dropout masks and other noise. Fails only when cancelled. */
kith_status kith_run(kith_tape *tape, uint64_t key, const kith_monitor *monitor, kith_error *error);

/* After a run. */
double kith_loss(const kith_tape *tape);

static inline kith_matrix kith_matrix_of(const kith_buffer *buffer) {
    const kith_tensor *tensor = buffer->tensor;
    return (kith_matrix){tensor->rows, tensor->columns, tensor->stride, buffer->memory};
}

void kith_tape_free(kith_tape *tape);

#endif
