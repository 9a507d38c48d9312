/* How to write an operation for the tape.
 *
 * An operation is a few forward and backward steps over numbered operands. Each step declares what
 * it reads and writes; the planner derives the pruning, the fusion and the barriers from that
 * alone.
 *
 * - A step replaces the values of the rows it writes, padding included (with zeros).
 * - A step adds to gradients. They start from zero.
 * - A step over rows that writes a shared tensor adds to it: that is a sum over the rows, which the
 *   tape takes in a fixed order. Such a tensor starts from zero.
 * - A step runs only if something reads what it writes. Working space is an operand that no other
 *   step reads. */
#ifndef KITH_NN_OP_H
#define KITH_NN_OP_H

#include "nn/tape.h"

enum { KITH_MAX_OPERANDS = 12, KITH_MAX_STEPS = 4 };

/* The most rows in one call. A multiple of every tile's height, and of KITH_PAD. */
enum { KITH_BLOCK_ROWS = 96 };

#define VALUE(operand) (1u << (operand))
#define GRADIENTS_OF(values) ((uint32_t)(values) << KITH_MAX_OPERANDS)
#define GRADIENT(operand) GRADIENTS_OF(VALUE(operand))

typedef enum {
    KITH_OVER_ROWS,    /* the rows at which the operation's results are needed */
    KITH_OVER_SOURCES, /* the rows that those read: through op->links, or else all */
    KITH_OVER_MEMBERS, /* every row but the guests */
    KITH_OVER_PARTS,   /* op->parts calls, maybe at once, on shared tensors: one a head, say */
    KITH_ONCE          /* one call, on shared tensors */
} kith_span;

typedef struct kith_op kith_op;

/* What a step is given. Of a tensor that it reads or writes, it sees the block's rows (or their
 * links) only; of one that it gathers from, and of a shared one, it sees all. */
typedef struct {
    const kith_op *op;
    const void *settings;
    const kith_view *view;
    int32_t begin, end; /* the block's rows, or `begin` is the part */
    uint64_t key;       /* for this operation's noise in this run */
    kith_matrix value[KITH_MAX_OPERANDS], gradient[KITH_MAX_OPERANDS];
} kith_call;

typedef struct {
    void (*run)(const kith_call *call);
    kith_span span;
    uint32_t reads, gathers, writes; /* of VALUE and GRADIENT bits */
} kith_step_type;

typedef struct {
    kith_step_type forward[KITH_MAX_STEPS], backward[KITH_MAX_STEPS];
    /* May be NULL. Called once op->rows is known, in the order of recording, to build indexes. */
    void (*get_ready)(kith_tape *tape, kith_op *op);
} kith_op_type;

struct kith_op {
    const kith_op_type *type;
    kith_tensor *operands[KITH_MAX_OPERANDS];
    const kith_links *links;
    const void *settings; /* copied by kith_record */
    size_t settings_size;
    int32_t parts;
    int32_t rows; /* the least that it runs for; planning raises it */
    bool noisy;   /* draws from call->key, so it is never constant */

    bool constant;
    int32_t number;
    kith_op *previous;
};

#define KITH_SETTINGS(variable) .settings = &(variable), .settings_size = sizeof(variable)

void kith_record(kith_tape *tape, const kith_op *op);

kith_tensor *kith_row_tensor(kith_tape *tape, int32_t columns);
kith_tensor *kith_link_tensor(kith_tape *tape, const kith_links *links, int32_t columns);
kith_tensor *kith_link_column(kith_tape *tape, const kith_links *links); /* without padding */
kith_tensor *kith_shared_tensor(kith_tape *tape, int32_t rows, int32_t columns);
kith_tensor *kith_tensor_like(kith_tape *tape, const kith_tensor *model);

/* How many rows of its memory the first `rows` of the view take in a tensor. */
static inline int64_t kith_stored_rows(const kith_tensor *tensor, int32_t rows) {
    return tensor->layout == KITH_PER_LINK ? tensor->links->offsets[rows] : rows;
}

/* What each member counts for in a mean over them. */
static inline float kith_member_share(const kith_call *call) {
    return 1.0f / (float)kith_member_count(call->view);
}

/* The floats of a block, padding included. */
static inline int64_t kith_floats(const kith_matrix *matrix) {
    return (int64_t)matrix->rows * matrix->stride;
}

#endif
