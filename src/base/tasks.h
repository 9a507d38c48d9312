/* Independent tasks on all threads, with progress and cancellation. */
#ifndef KITH_BASE_TASKS_H
#define KITH_BASE_TASKS_H

#include <stddef.h>
#include <stdint.h>

#include "kith/status.h"

typedef struct {
    int64_t count;
    /* `scratch` belongs to the thread: zeroed at first, and then as its last task left it. */
    kith_status (*run)(void *user, int64_t task, void *scratch, kith_error *error);
    void *user;
    size_t scratch_bytes;
    const char *stage; /* for progress, counted in tasks; NULL reports none */
    bool light;        /* too little work to be worth waking other threads for */
} kith_tasks;

/* Starts the tasks in order, each on the next free thread, and starts no more after a failure. */
kith_status kith_run_tasks(const kith_tasks *tasks, const kith_monitor *monitor, kith_error *error);

/* A forked child has none of libgomp's threads, and would wait for them for ever. After this call
 * they end before a fork, and both processes start new ones when they need them. */
void kith_prepare_for_forks(void);

#endif
