/* Stochastic gradient descent on rows of tables, on all threads, with the same result on any number
 * of them.
 *
 * The tasks of a round each train their own copies of the rows that they borrow. Then the changes
 * to each row are added up in the order of the tasks. */
#ifndef KITH_EMBED_ROUNDS_H
#define KITH_EMBED_ROUNDS_H

#include "base/matrix.h"
#include "kith/status.h"

typedef struct kith_loans kith_loans;

/* Where the task's copy of a row will lie, after kith_fetch. Borrowing it again gives the same
 * copy. `load` is the learning rate times the number of pairs that the row is to be trained on:
 * where tasks load a row heavily, each takes it all the way, so their changes are averaged. */
float *kith_borrow(kith_loans *loans, int table, int32_t row, float load);

/* Fills the copies that were borrowed since the last call. Many at once hide the wait for memory.
 */
void kith_fetch(kith_loans *loans);

typedef struct {
    kith_matrix tables[2]; /* of one stride; the second may be empty */
    int64_t tasks;
    int64_t most_rows; /* that a task borrows */
    double crowding;   /* a task's examples for each row in training; it sets the size of a round */
    /* `scratch` belongs to the thread, and must carry nothing from one task to the next. */
    void (*train)(const void *user, int64_t task, kith_loans *loans, void *scratch);
    const void *user;
    size_t scratch_bytes;
    const char *stage; /* for progress */
} kith_rounds;

kith_status kith_run_rounds(const kith_rounds *rounds, const kith_monitor *monitor,
                            kith_error *error);

/* The share of the first learning rate that is left at a task: it falls in a line, to almost 0. */
static inline float kith_rate_left(int64_t task, int64_t tasks) {
    return (float)(1 - (double)task / (double)tasks);
}

/* Small random numbers to start from. */
void kith_scatter_rows(const kith_matrix *table, uint64_t key);

/* Zeroes the rows that are still as kith_scatter_rows left them: nothing is known of them. */
void kith_clear_untrained_rows(const kith_matrix *table, uint64_t key);

#endif
